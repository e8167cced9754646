//! Claiming a row. The attempt is counted and a lease taken before any work, so that a model which kills the process
//! is not tried for ever, and two servers never make the same one.

use sea_orm::{
    ActiveValue::Set, ColumnTrait, ConnectionTrait, DatabaseTransaction, DbErr, EntityTrait,
    QueryFilter,
};
use sea_orm::{SqlErr, SqliteTransactionMode, TransactionOptions, TransactionTrait};
use ugc_migrations::entities::lease;

use super::{Db, Gate, integer_at, matched, text_at};
use crate::item::{Item, Kind, State, unix_now};
use crate::storage::Presence;

pub enum Claim {
    Granted(Claimed),
    /// The row is not due, another server has it, or it was interrupted and must wait until it can run alone.
    Declined,
    /// It took the server down once too often, and is now marked failed.
    GaveUp(String),
}

#[derive(Clone, Debug)]
pub struct Claimed {
    pub item: Item,
    pub(super) owner: i64,
    /// `process_attempts` with this attempt counted. A reset changes it, which is how a result knows that it is stale.
    pub attempt: i64,
    /// When it was last tried before; 0 for never.
    pub processed_before: i64,
    /// The dashboard's words for back ends.
    pub options: String,
}

impl Db {
    /// Each leased item with the server that holds it.
    pub async fn leases(&self) -> Result<Vec<(Item, i64)>, DbErr> {
        let leases = lease::Entity::find().all(&self.reader).await?;
        Ok(leases
            .into_iter()
            .filter_map(|lease| {
                Some((
                    Kind::ALL.get(lease.kind as usize)?.item(lease.item_id),
                    lease.owner,
                ))
            })
            .collect())
    }

    pub(super) async fn begin(&self) -> Result<DatabaseTransaction, DbErr> {
        // A SQLite transaction that reads first fails at once if another writer gets between.
        let options = TransactionOptions {
            sqlite_transaction_mode: Some(SqliteTransactionMode::Immediate),
            ..Default::default()
        };
        self.writer.begin_with_options(options).await
    }

    pub async fn claim(
        &self,
        item: Item,
        gate: Gate,
        alone: bool,
        max_attempts: i64,
        presence: &Presence,
    ) -> Result<Claim, DbErr> {
        let Item { kind, id } = item;
        let held = lease::Entity::find_by_id((kind as i32, id))
            .one(&self.reader)
            .await?;
        // A lease of our own on a job that is not running is left from a claim whose answer was lost.
        let interrupted = held.as_ref().filter(|held| held.owner != presence.id());
        if interrupted.is_some_and(|held| !alone || presence.is_alive(held.owner)) {
            return Ok(Claim::Declined);
        }
        let (due, values) = self.is_due(kind, if held.is_some() { Gate::Open } else { gate });
        let options = if self.has(kind, "process_options") {
            "process_options"
        } else {
            "NULL"
        };
        let (attempts, processed_at) = (
            self.integer("process_attempts"),
            self.integer("processed_at"),
        );
        let sql = format!(
            "SELECT {attempts}, {processed_at}, {options} FROM {} WHERE {due} AND {} = ?",
            kind.table(),
            kind.id_column()
        );
        let row = self
            .rows(&sql, values.into_iter().chain([id.into()]))
            .await?
            .pop();
        if row.is_none() && held.is_none() {
            return Ok(Claim::Declined);
        }

        let transaction = self.begin().await?;
        if let Some(held) = &held
            && !release(&transaction, item, held.owner).await?
        {
            return Ok(Claim::Declined);
        }
        let Some(row) = row else {
            return transaction.commit().await.map(|()| Claim::Declined);
        };
        let attempts = integer_at(&row, 0);
        let unchanged = self.is_at_attempt(item, attempts);
        if attempts >= max_attempts && interrupted.is_some_and(|held| held.alone != 0) {
            let reason = format!(
                "the server stopped without warning while making this, the last of {attempts} attempts with no other job running; it may have run out of memory"
            );
            matched(
                &transaction,
                self.update(kind, self.leaving_queue(State::Failed, &reason), &unchanged),
            )
            .await?;
            return transaction.commit().await.map(|()| Claim::GaveUp(reason));
        }
        // A job that died in company may not have been the cause, so it gets its run alone even with no attempt left.
        let attempt = if held.is_some() && interrupted.is_none() {
            attempts.max(1)
        } else {
            attempts.clamp(0, max_attempts - 1) + 1
        };
        let lease = lease::ActiveModel {
            kind: Set(kind as i32),
            item_id: Set(id),
            owner: Set(presence.id()),
            alone: Set(alone.into()),
        };
        match lease::Entity::insert(lease)
            .exec_without_returning(&transaction)
            .await
        {
            Err(error) if matches!(error.sql_err(), Some(SqlErr::UniqueConstraintViolation(_))) => {
                return Ok(Claim::Declined);
            }
            other => other?,
        };
        if matched(
            &transaction,
            self.update(
                kind,
                vec![
                    ("process_attempts", attempt.into()),
                    ("processed_at", unix_now().into()),
                ],
                &unchanged,
            ),
        )
        .await?
            == 0
        {
            return Ok(Claim::Declined);
        }
        transaction.commit().await?;
        Ok(Claim::Granted(Claimed {
            item,
            owner: presence.id(),
            attempt,
            processed_before: integer_at(&row, 1),
            options: text_at(&row, 2),
        }))
    }

    pub(super) fn is_at_attempt(&self, item: Item, attempts: i64) -> String {
        format!(
            "{} = {} AND is_optimized = 0 AND {} = {attempts}",
            item.kind.id_column(),
            item.id,
            self.integer("process_attempts")
        )
    }
}

/// Returns whether that server still held the lease.
pub(super) async fn release(
    connection: &impl ConnectionTrait,
    item: Item,
    owner: i64,
) -> Result<bool, DbErr> {
    let delete = lease::Entity::delete_by_id((item.kind as i32, item.id))
        .filter(lease::Column::Owner.eq(owner));
    Ok(delete.exec(connection).await?.rows_affected > 0)
}
