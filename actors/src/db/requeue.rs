//! Putting rows back in the queue, moving them forward in it, and taking them out for good.

use std::collections::HashSet;
use std::time::Duration;

use sea_orm::DbErr;
use sea_orm::sea_query::{Condition, ExprTrait};

use super::table::{Changes, Column};
use super::{Db, in_time};
use crate::item::{Kind, State};

/// Writes are short, with a pause between them, so that a world never waits long for its turn.
const ROWS_PER_WRITE: usize = 50;
const PAUSE_BETWEEN_WRITES: Duration = Duration::from_millis(3);
const ROWS_PER_READ: usize = 1000;

/// The error of a row whose files were deleted, and are never to be made again.
pub const DELETED_FOR_GOOD: &str = "Deleted from the dashboard";

impl Db {
    /// Makes rows pending again: all of these, or only those in one state. Returns how many it did.
    pub async fn reset(
        &self,
        kind: Kind,
        ids: &[i64],
        only_in: Option<State>,
    ) -> Result<u64, DbErr> {
        let changes = Changes::default()
            .set(Column::IsOptimized, State::Pending.number())
            .set(Column::ProcessAttempts, 0)
            .set(Column::ProcessAfter, 0)
            .set(Column::ProcessError, "")
            .set(Column::Queued, 1);
        let in_state = only_in.map(|state| self.table(kind).counts_as(state));
        let condition = Condition::all().add_option(in_state);
        self.update_rows(kind, ids, &changes, condition).await
    }

    /// [`Db::reset`] for every row of a kind.
    pub async fn reset_all(
        &self,
        kind: Kind,
        only_in: Option<State>,
        revives_deleted: bool,
    ) -> Result<u64, DbErr> {
        let mut after = i64::MIN;
        let mut total = 0;
        loop {
            let mut ids = in_time(self.ids_after(kind, only_in, after, ROWS_PER_READ)).await?;
            let Some(&last) = ids.last() else {
                return Ok(total);
            };
            if !revives_deleted {
                let deleted = in_time(self.deleted_for_good(kind, &ids)).await?;
                ids.retain(|id| !deleted.contains(id));
            }
            total += self.reset(kind, &ids, only_in).await?;
            after = last;
        }
    }

    /// Those of the rows that no remake of many brings back.
    pub async fn deleted_for_good(&self, kind: Kind, ids: &[i64]) -> Result<HashSet<i64>, DbErr> {
        let table = self.table(kind);
        let mut deleted = HashSet::new();
        if !table.has(Column::ProcessError) {
            return Ok(deleted);
        }
        for ids in ids.chunks(ROWS_PER_READ) {
            let mut query = table.select_ids();
            query
                .and_where(table.has_id_among(ids))
                .and_where(table.is_in_state(State::Failed))
                .and_where(table.column(Column::ProcessError).eq(DELETED_FOR_GOOD));
            deleted.extend(self.select_ids(&query).await?);
        }
        Ok(deleted)
    }

    /// Ends the wait after a save, since a client wants these models now.
    pub async fn end_wait(&self, model_ids: &[i64]) -> Result<(), DbErr> {
        let table = self.table(Kind::Model);
        let mut is_waiting = Condition::any();
        if table.has(Column::ProcessAfter) {
            is_waiting = is_waiting.add(table.column(Column::ProcessAfter).ne(0));
        }
        if table.has(Column::Queued) {
            is_waiting = is_waiting.add(table.column(Column::Queued).eq(0));
        }
        let condition = Condition::all()
            .add(table.is_in_state(State::Pending))
            .add(is_waiting);
        let changes = Changes::default()
            .set(Column::ProcessAfter, 0)
            .set(Column::Queued, 1);
        self.update_rows(Kind::Model, model_ids, &changes, condition)
            .await?;
        Ok(())
    }

    /// Marks rows as failed for good, so that their files are not made again.
    pub async fn mark_failed(
        &self,
        kind: Kind,
        ids: &[i64],
        attempts: i64,
        reason: &str,
    ) -> Result<(), DbErr> {
        let changes = Changes::default()
            .set(Column::IsOptimized, State::Failed.number())
            .set(Column::ProcessAttempts, attempts)
            .set(Column::ProcessError, reason);
        self.update_rows(kind, ids, &changes, Condition::all())
            .await?;
        Ok(())
    }

    /// Changes those of the rows that meet the condition, and returns how many did.
    pub(super) async fn update_rows(
        &self,
        kind: Kind,
        ids: &[i64],
        changes: &Changes,
        condition: Condition,
    ) -> Result<u64, DbErr> {
        let table = self.table(kind);
        let mut total = 0;
        for (index, ids) in ids.chunks(ROWS_PER_WRITE).enumerate() {
            if index > 0 {
                tokio::time::sleep(PAUSE_BETWEEN_WRITES).await;
            }
            let condition = condition.clone().add(table.has_id_among(ids));
            total += in_time(table.update(&self.writer, changes, condition)).await?;
        }
        Ok(total)
    }
}
