//! What is waiting: how many pending models are not due yet, how large the others are, and how many
//! icons are to be drawn again.

use sea_orm::sea_query::{Condition, ExprTrait};
use sea_orm::{DbErr, FromQueryResult};

use super::due::is_due;
use super::table::{Column, QueueTable};
use super::{Db, Gate};
use crate::item::Kind;
use crate::status::Backlog;

/// MySQL reads a blob to measure it, so of more models than this only a sample is measured.
const MAX_MEASURED: u64 = 300;

impl Db {
    pub async fn backlog(&self, gate: Gate) -> Result<Backlog, DbErr> {
        let icons = self.count_redraws().await?;
        let table = self.table(Kind::Model);
        let pending = self.count(&table, is_due(&table, Gate::Open)).await?;
        if pending == 0 {
            return Ok(Backlog {
                icons,
                ..Backlog::default()
            });
        }
        let mut past_their_wait = pending;
        if table.has(Column::ProcessAfter) {
            past_their_wait = self.count(&table, is_due(&table, Gate::Waited)).await?;
        }
        let mut due = past_their_wait;
        if gate == Gate::Queued {
            due = self.count(&table, is_due(&table, gate)).await?;
        }
        Ok(Backlog {
            just_saved: pending.saturating_sub(past_their_wait),
            not_queued: past_their_wait.saturating_sub(due),
            mean_source_bytes: self.mean_size(&table, gate, due).await?,
            icons,
        })
    }

    async fn mean_size(&self, table: &QueueTable, gate: Gate, due: u64) -> Result<u64, DbErr> {
        // Odd, because ids may all be even.
        let step = due.div_ceil(MAX_MEASURED) as i64 | 1;
        let is_in_sample = table.column(Column::Id).modulo(step).eq(0);
        let mut sizes = self
            .sizes(table, is_due(table, gate).add(is_in_sample))
            .await?;
        if sizes.is_empty() {
            sizes = self.sizes(table, is_due(table, gate)).await?;
        }
        let total: u64 = sizes.iter().sum();
        Ok(total.checked_div(sizes.len() as u64).unwrap_or(0))
    }

    async fn sizes(&self, table: &QueueTable, condition: Condition) -> Result<Vec<u64>, DbErr> {
        #[derive(FromQueryResult)]
        struct Row {
            size: Option<i64>,
        }

        let mut query = table.select();
        query
            .expr_as(table.source_size(), "size")
            .cond_where(condition)
            .limit(MAX_MEASURED);
        let rows = self.select::<Row>(&query).await?;
        Ok(rows
            .iter()
            .map(|row| row.size.unwrap_or(0) as u64)
            .collect())
    }
}
