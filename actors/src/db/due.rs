//! Which rows are due, and in which order. Polls read ids and owners, never blobs.

use std::collections::HashSet;

use sea_orm::sea_query::{Condition, ExprTrait, Order, SelectStatement};
use sea_orm::{DbErr, FromQueryResult};

use super::Db;
use super::table::{Column, QueueTable};
use crate::item::{Item, Kind, Owner, State, unix_now};

/// When a few owners fill a poll, it looks past them for the rows of others, until it has seen this
/// many owners or has made this many queries.
const ENOUGH_OWNERS: usize = 16;
const MAX_QUERIES_PER_PART: usize = 16;

/// Which pending models are due.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    /// Those whose wait after a save is over.
    Waited,
    /// Of those, the ones that a world has queued.
    Queued,
    /// All of them, because someone is waiting.
    Open,
}

#[derive(Clone, Copy, Debug)]
pub struct DueRow {
    pub item: Item,
    pub owner: Owner,
    pub rank: Rank,
}

/// A row's priority, the highest first. A car or rocket takes a hundredth of a model's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    AskedForByStaff,
    Build,
    BuildTriedBefore,
    Model,
    ModelTriedBefore,
}

/// A poll reads these parts of the queue in turn. Each is one run of an index, where a single
/// `ORDER BY` over them all would sort the whole backlog.
#[derive(Clone, Copy, PartialEq, Eq)]
enum QueuePart {
    WithPriority,
    Untried,
    TriedBefore,
}

impl QueuePart {
    const IN_ORDER: [Self; 3] = [Self::WithPriority, Self::Untried, Self::TriedBefore];

    /// `None` if the schema lacks the column that tells this part from the others.
    fn select(self, table: &QueueTable) -> Option<SelectStatement> {
        let attempts = table.column(Column::ProcessAttempts);
        let mut query = table.select_ids();
        query.expr_as(table.integer(Column::CharacterId), "owner");
        match self {
            Self::WithPriority if table.has(Column::Priority) => query
                .cond_where(table.column(Column::Priority).gt(0))
                .order_by_expr(table.column(Column::Priority), Order::Desc)
                .order_by_expr(attempts, Order::Asc),
            Self::Untried if table.has(Column::ProcessAttempts) => query.cond_where(attempts.eq(0)),
            Self::TriedBefore if table.has(Column::ProcessAttempts) => query
                .cond_where(attempts.clone().ne(0))
                .order_by_expr(attempts, Order::Asc),
            _ => return None,
        };
        query.order_by_expr(table.column(Column::Id), Order::Desc);
        Some(query)
    }

    fn rank(self, kind: Kind) -> Rank {
        match (self, kind) {
            (Self::WithPriority, _) => Rank::AskedForByStaff,
            (Self::Untried, Kind::Modular) => Rank::Build,
            (Self::TriedBefore, Kind::Modular) => Rank::BuildTriedBefore,
            (Self::Untried, Kind::Model) => Rank::Model,
            (Self::TriedBefore, Kind::Model) => Rank::ModelTriedBefore,
        }
    }
}

#[derive(FromQueryResult)]
struct OwnedRow {
    id: i64,
    owner: Owner,
}

pub(super) fn is_due(table: &QueueTable, gate: Gate) -> Condition {
    let mut condition = Condition::all().add(table.is_in_state(State::Pending));
    if gate != Gate::Open && table.has(Column::ProcessAfter) {
        condition = condition.add(table.column(Column::ProcessAfter).lte(unix_now()));
    }
    if gate == Gate::Queued && table.has(Column::Queued) {
        condition = condition.add(table.column(Column::Queued).eq(1));
    }
    condition
}

impl Db {
    /// The head of the queue: rows with priority first, then by fewest attempts and highest id. If
    /// there are fewer than `limit`, they are all that are due.
    pub async fn due_rows(
        &self,
        kind: Kind,
        gate: Gate,
        limit: usize,
    ) -> Result<Vec<DueRow>, DbErr> {
        let table = self.table(kind);
        let mut rows = Vec::new();
        let mut ids = HashSet::new();
        for part in QueuePart::IN_ORDER {
            if rows.len() >= limit {
                break;
            }
            for row in self.head_of_part(&table, part, gate, limit).await? {
                // A row with priority is also in one of the later parts.
                if ids.insert(row.id) {
                    rows.push(DueRow {
                        item: kind.item(row.id),
                        owner: row.owner,
                        rank: part.rank(kind),
                    });
                }
            }
        }
        Ok(rows)
    }

    /// The first `limit` rows, then the first of the owners who have none among those, and so on.
    async fn head_of_part(
        &self,
        table: &QueueTable,
        part: QueuePart,
        gate: Gate,
        limit: usize,
    ) -> Result<Vec<OwnedRow>, DbErr> {
        let mut rows: Vec<OwnedRow> = Vec::new();
        let Some(mut whole_part) = part.select(table) else {
            return Ok(rows);
        };
        whole_part
            .cond_where(is_due(table, gate))
            .limit(limit as u64);

        let mut query = whole_part.clone();
        for _ in 0..MAX_QUERIES_PER_PART {
            let found = self.select_readable::<OwnedRow>(&query).await?;
            let is_exhausted = found.len() < limit;
            rows.extend(found);
            let owners: HashSet<i64> = rows.iter().map(|row| row.owner.0).collect();
            if is_exhausted || owners.len() >= ENOUGH_OWNERS {
                break;
            }
            query = whole_part.clone();
            query.cond_where(table.column(Column::CharacterId).is_not_in(owners));
            // This part may be huge. It is in the order of its ids, so none need be passed twice.
            if part == QueuePart::Untried
                && let Some(last) = rows.last()
            {
                query.cond_where(table.column(Column::Id).lt(last.id));
            }
        }
        Ok(rows)
    }
}
