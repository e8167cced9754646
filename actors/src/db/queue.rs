//! Reading the rows of the queue: their states, their sources, and how many there are.

use sea_orm::sea_query::{Asterisk, Condition, Expr, ExprTrait, Order, SelectStatement};
use sea_orm::{ConnectionTrait, DatabaseTransaction, DbErr, FromQueryResult};
use ugc_core::modular::Combination;

use super::table::{Column, QueueTable};
use super::values::Text;
use super::{Db, in_time};
use crate::item::{Item, Kind, Owner, RowCounts, State, StateCounts};

/// Well below what either engine allows in one statement.
const MAX_IDS_PER_QUERY: usize = 1000;

#[derive(Clone, Copy, Debug)]
pub struct RowState {
    pub item: Item,
    pub state: State,
    pub owner: Owner,
    /// When a job for it last ended, in Unix seconds.
    pub processed_at: i64,
    /// The folder of a build's combination. `None` for a model, and for a build whose list of
    /// modules cannot be read.
    pub combination: Option<Item>,
}

impl RowState {
    pub fn folders(&self) -> impl Iterator<Item = Item> + use<> {
        self.item.folders(self.combination.map(|folder| folder.id))
    }
}

impl Db {
    /// The state of each of these rows that exists.
    pub async fn states(&self, kind: Kind, ids: &[i64]) -> Result<Vec<RowState>, DbErr> {
        #[derive(FromQueryResult)]
        struct Row {
            id: i64,
            state: State,
            owner: Owner,
            processed_at: Option<i64>,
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
                .expr_as(table.integer(Column::CharacterId), "owner")
                .expr_as(table.integer_or(Column::ProcessedAt, 0), "processed_at")
                .expr_as(table.modules(), "modules")
                .cond_where(table.has_id_among(ids));
            for row in self.select::<Row>(&query).await? {
                states.push(RowState {
                    item: kind.item(row.id),
                    state: row.state,
                    owner: row.owner,
                    processed_at: row.processed_at.unwrap_or(0),
                    combination: Combination::id_of(&row.modules.0).map(|id| kind.item(id)),
                });
            }
        }
        Ok(states)
    }

    /// All rows in one state, or all rows. They are read in many short queries.
    pub async fn all_rows(&self, kind: Kind, state: Option<State>) -> Result<Vec<RowState>, DbErr> {
        let mut rows = Vec::new();
        let mut after = i64::MIN;
        loop {
            let ids = in_time(self.ids_after(kind, state, after, MAX_IDS_PER_QUERY)).await?;
            let Some(&last) = ids.last() else {
                return Ok(rows);
            };
            rows.extend(in_time(self.states(kind, &ids)).await?);
            after = last;
        }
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
            .and_where_option(state.map(|state| table.counts_as(state)))
            .and_where(table.column(Column::Id).gt(after))
            .order_by_expr(table.column(Column::Id), Order::Asc)
            .limit(limit as u64);
        self.select_ids(&query).await
    }

    /// A model's `lxfml` or a build's `ldf_config`, as stored. `None` if there is no such row.
    pub async fn source(&self, item: Item) -> Result<Option<Vec<u8>>, DbErr> {
        read_source(&self.reader, &self.select_source(item)).await
    }

    /// As [`Db::source`], and nobody can change the row until the transaction ends.
    pub(super) async fn source_for_update(
        &self,
        transaction: &DatabaseTransaction,
        item: Item,
    ) -> Result<Option<Vec<u8>>, DbErr> {
        // SQLite has no such clause, and needs none: our transactions lock the whole file.
        read_source(transaction, self.select_source(item).lock_exclusive()).await
    }

    fn select_source(&self, item: Item) -> SelectStatement {
        let table = self.table(item.kind);
        let mut query = table.select();
        query
            .expr_as(table.source_bytes(), "source")
            .cond_where(table.has_id(item.id));
        query
    }

    /// In bytes; 0 if there is no such row.
    pub async fn source_size(&self, item: Item) -> Result<u64, DbErr> {
        #[derive(FromQueryResult)]
        struct Row {
            size: Option<i64>,
        }

        let table = self.table(item.kind);
        let mut query = table.select();
        query
            .expr_as(table.source_size(), "size")
            .cond_where(table.has_id(item.id));
        let row = self.select::<Row>(&query).await?.pop();
        Ok(row.and_then(|row| row.size).unwrap_or(0) as u64)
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
        if counts.failed > 0 {
            let is_empty = Condition::all()
                .add(table.is_in_state(State::Failed))
                .add(table.counts_as(State::Empty));
            let without_bricks = self.count(&table, is_empty).await?;
            let without_bricks = Ord::min(without_bricks, counts.failed);
            counts.failed -= without_bricks;
            counts.empty += without_bricks;
        }
        Ok(counts)
    }

    pub(super) async fn count(
        &self,
        table: &QueueTable,
        condition: Condition,
    ) -> Result<u64, DbErr> {
        #[derive(FromQueryResult)]
        struct Row {
            size: i64,
        }

        let mut query = table.select();
        query
            .expr_as(Expr::col(Asterisk).count(), "size")
            .cond_where(condition);
        let row = self.select::<Row>(&query).await?.pop();
        Ok(row.map_or(0, |row| row.size as u64))
    }
}

async fn read_source(
    connection: &impl ConnectionTrait,
    query: &SelectStatement,
) -> Result<Option<Vec<u8>>, DbErr> {
    let Some(row) = connection.query_one(query).await? else {
        return Ok(None);
    };
    let source: Option<Vec<u8>> = row.try_get("", "source")?;
    Ok(Some(source.unwrap_or_default()))
}
