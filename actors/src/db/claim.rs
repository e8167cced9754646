//! Claiming a row. The attempt is counted and a lease is taken before any work, so that a model
//! which kills the process is not tried for ever, and two servers never make the same one.

use sea_orm::sea_query::{Condition, Expr, ExprTrait};
use sea_orm::{DatabaseTransaction, DbErr, FromQueryResult};

use super::claim_rules::{Decision, Holder, Situation, decide};
use super::due::is_due;
use super::results::leaving_queue;
use super::table::{Changes, Column, QueueTable};
use super::values::Text;
use super::{Db, Gate, Lease};
use crate::item::{Item, Owner, State, unix_now};

pub struct ClaimRequest {
    /// The lease that we would like to hold.
    pub wanted: Lease,
    /// The lease that is on the row now, and who holds it.
    pub existing: Option<Lease>,
    pub holder: Holder,
    pub gate: Gate,
    pub max_attempts: i64,
}

pub enum Claim {
    Granted(Claimed),
    /// The row is not due, another server has it, or it must wait until it can run alone.
    Declined,
    /// The row is now marked failed.
    GaveUp {
        reason: String,
    },
}

#[derive(Clone, Debug)]
pub struct Claimed {
    pub lease: Lease,
    pub owner: Owner,
    /// Empty if the character is gone.
    pub owner_name: String,
    /// `process_attempts` with this attempt counted. A reset changes the column, which is how a
    /// result knows that it is stale.
    pub attempt: i64,
    /// When the row was last tried before, in Unix seconds; 0 for never.
    pub processed_before: i64,
    /// The back ends that the dashboard asked for, in its own words.
    pub options: String,
}

#[derive(FromQueryResult)]
struct ClaimableRow {
    owner: Owner,
    owner_name: Text,
    attempts: i64,
    processed_at: i64,
    options: Text,
}

impl Db {
    pub async fn claim(&self, request: &ClaimRequest) -> Result<Claim, DbErr> {
        // A job that has begun once does not wait at the gate again.
        let gate = match request.existing {
            Some(_) => Gate::Open,
            None => request.gate,
        };
        let row = self.row_if_due(request.wanted.item, gate).await?;
        let decision = decide(Situation {
            holder: request.holder,
            attempts: row.as_ref().map(|row| row.attempts),
            max_attempts: request.max_attempts,
            runs_alone: request.wanted.ran_alone,
        });
        if decision == Decision::Decline {
            return Ok(Claim::Declined);
        }

        // Each write below checks that what was read still holds. If it does not, another server or
        // DLU got between, and returning without the commit rolls everything back.
        let transaction = self.begin().await?;
        if let Some(existing) = request.existing
            && !existing.release(&transaction).await?
        {
            return Ok(Claim::Declined);
        }
        let claim = match (decision, row) {
            (Decision::Take { attempt }, Some(row)) => {
                match self
                    .take(&transaction, request.wanted, row, attempt)
                    .await?
                {
                    Some(claimed) => Claim::Granted(claimed),
                    None => return Ok(Claim::Declined),
                }
            }
            (Decision::GiveUp, Some(row)) => {
                self.fail_after_deaths(&transaction, request.wanted.item, row.attempts)
                    .await?
            }
            _ => Claim::Declined,
        };
        transaction.commit().await?;
        Ok(claim)
    }

    async fn row_if_due(&self, item: Item, gate: Gate) -> Result<Option<ClaimableRow>, DbErr> {
        let table = self.table(item.kind);
        let options = if table.has(Column::ProcessOptions) {
            table.column(Column::ProcessOptions)
        } else {
            Expr::null()
        };
        let mut query = table.select();
        query
            .expr_as(table.integer(Column::CharacterId), "owner")
            .expr_as(self.owner_name(&table), "owner_name")
            .expr_as(table.integer(Column::ProcessAttempts), "attempts")
            .expr_as(table.integer(Column::ProcessedAt), "processed_at")
            .expr_as(options, "options")
            .cond_where(is_due(&table, gate).add(table.has_id(item.id)));
        Ok(self.select(&query).await?.pop())
    }

    /// Takes the lease and counts the attempt. `None` if either has changed since it was read.
    async fn take(
        &self,
        transaction: &DatabaseTransaction,
        lease: Lease,
        row: ClaimableRow,
        attempt: i64,
    ) -> Result<Option<Claimed>, DbErr> {
        if !lease.take(transaction).await? {
            return Ok(None);
        }
        let table = self.table(lease.item.kind);
        let changes = Changes::default()
            .set(Column::ProcessAttempts, attempt)
            .set(Column::ProcessedAt, unix_now());
        let unchanged = is_pending_at_attempt(&table, lease.item.id, row.attempts);
        if table.update(transaction, &changes, unchanged).await? == 0 {
            return Ok(None);
        }
        Ok(Some(Claimed {
            lease,
            owner: row.owner,
            owner_name: row.owner_name.0,
            attempt,
            processed_before: row.processed_at,
            options: row.options.0,
        }))
    }

    async fn fail_after_deaths(
        &self,
        transaction: &DatabaseTransaction,
        item: Item,
        attempts: i64,
    ) -> Result<Claim, DbErr> {
        let reason = format!(
            "the server stopped without warning while making this, the last of {attempts} attempts \
             with no other job running; it may have run out of memory"
        );
        let table = self.table(item.kind);
        let changes = leaving_queue(State::Failed, &reason);
        let unchanged = is_pending_at_attempt(&table, item.id, attempts);
        table.update(transaction, &changes, unchanged).await?;
        Ok(Claim::GaveUp { reason })
    }
}

pub(super) fn is_pending_at_attempt(table: &QueueTable, id: i64, attempts: i64) -> Condition {
    Condition::all()
        .add(table.has_id(id))
        .add(table.is_in_state(State::Pending))
        .add(table.integer(Column::ProcessAttempts).eq(attempts))
}
