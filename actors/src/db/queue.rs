//! Reading the queue: what waits, and in which order. Polls read ids, never blobs.

use sea_orm::sea_query::{Asterisk, Condition, Expr, ExprTrait, Order, SelectStatement};
use sea_orm::{DbErr, FromQueryResult};
use ugc_core::modular::Combination;

use super::Db;
use super::table::{Column, QueueTable};
use super::values::Text;
use crate::item::{Item, Kind, RowCounts, State, StateCounts, unix_now};

/// Well below what either engine allows in one statement.
const MAX_IDS_PER_QUERY: usize = 1000;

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

pub struct DueRow {
    pub item: Item,
    /// Whether staff asked for it on the dashboard.
    pub has_priority: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct RowState {
    pub item: Item,
    pub state: State,
    /// The folder of a build's combination. `None` for a model, and for a build whose list of
    /// modules cannot be read.
    pub combination: Option<Item>,
}

impl RowState {
    pub fn folders(&self) -> impl Iterator<Item = Item> + use<> {
        self.item.folders(self.combination.map(|folder| folder.id))
    }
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
    fn select_ids(self, table: &QueueTable) -> Option<SelectStatement> {
        let attempts = table.column(Column::ProcessAttempts);
        let mut query = table.select_ids();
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
    /// Up to `limit` due rows: those with priority first, then by fewest attempts and highest id.
    pub async fn due_rows(
        &self,
        kind: Kind,
        gate: Gate,
        limit: usize,
    ) -> Result<Vec<DueRow>, DbErr> {
        let table = self.table(kind);
        let mut rows: Vec<DueRow> = Vec::new();
        for part in QueuePart::IN_ORDER {
            if rows.len() >= limit {
                break;
            }
            let Some(mut query) = part.select_ids(&table) else {
                continue;
            };
            query.cond_where(is_due(&table, gate)).limit(limit as u64);
            for id in self.select_ids(&query).await? {
                // A row with priority is also in one of the later parts.
                if rows.iter().all(|row| row.item.id != id) {
                    rows.push(DueRow {
                        item: kind.item(id),
                        has_priority: part == QueuePart::WithPriority,
                    });
                }
            }
        }
        rows.truncate(limit);
        Ok(rows)
    }

    /// The state of each of these rows that exists.
    pub async fn states(&self, kind: Kind, ids: &[i64]) -> Result<Vec<RowState>, DbErr> {
        #[derive(FromQueryResult)]
        struct Row {
            id: i64,
            state: State,
            modules: Text,
        }

        let table = self.table(kind);
        if !table.has(Column::IsOptimized) {
            return Ok(Vec::new());
        }
        let mut states = Vec::new();
        for ids in ids.chunks(MAX_IDS_PER_QUERY) {
            let mut query = table.select();
            query
                .expr_as(table.column(Column::Id), "id")
                .expr_as(table.integer(Column::IsOptimized), "state")
                .expr_as(table.modules(), "modules")
                .cond_where(table.has_id_among(ids));
            for row in self.select::<Row>(&query).await? {
                states.push(RowState {
                    item: kind.item(row.id),
                    state: row.state,
                    combination: Combination::id_of(&row.modules.0).map(|id| kind.item(id)),
                });
            }
        }
        Ok(states)
    }

    /// The lowest ids above `after`, ascending: of the rows in one state, or of all.
    pub async fn ids_after(
        &self,
        kind: Kind,
        state: Option<State>,
        after: i64,
        limit: usize,
    ) -> Result<Vec<i64>, DbErr> {
        let table = self.table(kind);
        if !table.has(Column::IsOptimized) {
            return Ok(Vec::new());
        }
        let mut query = table.select_ids();
        query
            .and_where_option(state.map(|state| table.is_in_state(state)))
            .and_where(table.column(Column::Id).gt(after))
            .order_by_expr(table.column(Column::Id), Order::Asc)
            .limit(limit as u64);
        self.select_ids(&query).await
    }

    /// A model's `lxfml` or a build's `ldf_config`, as stored. `None` if there is no such row.
    pub async fn source(&self, item: Item) -> Result<Option<Vec<u8>>, DbErr> {
        #[derive(FromQueryResult)]
        struct Row {
            source: Option<Vec<u8>>,
        }

        let table = self.table(item.kind);
        let mut query = table.select();
        query
            .expr_as(table.source_bytes(), "source")
            .cond_where(table.has_id(item.id));
        let row = self.select::<Row>(&query).await?.pop();
        Ok(row.map(|row| row.source.unwrap_or_default()))
    }

    pub async fn counts(&self) -> Result<RowCounts, DbErr> {
        Ok(RowCounts {
            model: self.counts_of_kind(Kind::Model).await?,
            modular: self.counts_of_kind(Kind::Modular).await?,
        })
    }

    async fn counts_of_kind(&self, kind: Kind) -> Result<StateCounts, DbErr> {
        #[derive(FromQueryResult)]
        struct Group {
            state: Option<State>,
            size: i64,
        }

        let table = self.table(kind);
        let mut counts = StateCounts::default();
        if !table.exists() {
            return Ok(counts);
        }
        let mut query = table.select();
        query.expr_as(Expr::col(Asterisk).count(), "size");
        if table.has(Column::IsOptimized) {
            query
                .expr_as(table.integer(Column::IsOptimized), "state")
                .add_group_by([table.column(Column::IsOptimized)]);
        } else {
            query.expr_as(Expr::null(), "state");
        }
        for group in self.select::<Group>(&query).await? {
            // The builds of a stock DLU have no state until we add the column, and all wait.
            counts.add(group.state.unwrap_or(State::Pending), group.size as u64);
        }
        Ok(counts)
    }
}
