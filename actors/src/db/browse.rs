//! Rows for the console's lists, paged by id so that a late page costs no more than the first.

use std::cmp::Reverse;

use sea_orm::sea_query::{Condition, Expr, ExprTrait, LikeExpr, Order, Query};
use sea_orm::{DbErr, DeriveIden, FromQueryResult};

use super::Db;
use super::table::{Column, QueueTable};
use super::values::Text;
use crate::item::{Item, Kind, State};

/// A search looks at the items of at most this many characters.
const MAX_OWNERS_SEARCHED: u64 = 2000;

/// DLU's table of characters.
#[derive(DeriveIden)]
enum Charinfo {
    Table,
    Id,
    Name,
}

#[derive(Clone, Debug, Default)]
pub struct RowFilter {
    pub kind: Option<Kind>,
    pub state: Option<State>,
    /// An id, or part of an owner's name. Empty for every row.
    pub search: String,
    /// Only ids below this.
    pub before: Option<i64>,
}

#[derive(Clone, Debug)]
pub struct ListedRow {
    pub item: Item,
    /// The character's name; empty if the character is gone.
    pub owner: String,
    pub state: State,
    pub attempts: i64,
    /// In Unix seconds; 0 for never.
    pub processed_at: i64,
    pub error: String,
    /// A build's `ldf_config`; empty for a model.
    pub modules: String,
}

impl Db {
    /// The rows that pass the filter, highest id first.
    pub async fn list(&self, filter: &RowFilter, limit: usize) -> Result<Vec<ListedRow>, DbErr> {
        let mut rows = Vec::new();
        for kind in Kind::ALL {
            let is_wanted = filter.kind.is_none_or(|wanted| wanted == kind);
            if is_wanted && self.has_column(kind, Column::ProcessError) {
                rows.extend(self.list_kind(kind, filter, limit).await?);
            }
        }
        rows.sort_by_key(|row| Reverse(row.item.id));
        rows.truncate(limit);
        Ok(rows)
    }

    async fn list_kind(
        &self,
        kind: Kind,
        filter: &RowFilter,
        limit: usize,
    ) -> Result<Vec<ListedRow>, DbErr> {
        #[derive(FromQueryResult)]
        struct Row {
            id: i64,
            owner: Text,
            state: State,
            attempts: i64,
            processed_at: i64,
            error: Text,
            modules: Text,
        }

        let table = self.table(kind);
        let mut query = table.select();
        query
            .expr_as(table.column(Column::Id), "id")
            .expr_as(self.owner_name(&table), "owner")
            .expr_as(table.integer(Column::IsOptimized), "state")
            .expr_as(table.integer(Column::ProcessAttempts), "attempts")
            .expr_as(table.integer(Column::ProcessedAt), "processed_at")
            .expr_as(table.column(Column::ProcessError), "error")
            .expr_as(table.modules(), "modules")
            .cond_where(self.passes(&table, filter).await?)
            .order_by_expr(table.column(Column::Id), Order::Desc)
            .limit(limit as u64);
        let rows = self.select_readable::<Row>(&query).await?;
        let listed = rows.into_iter().map(|row| ListedRow {
            item: kind.item(row.id),
            owner: row.owner.0,
            state: row.state,
            attempts: row.attempts,
            processed_at: row.processed_at,
            error: row.error.0,
            modules: row.modules.0,
        });
        Ok(listed.collect())
    }

    async fn passes(&self, table: &QueueTable, filter: &RowFilter) -> Result<Condition, DbErr> {
        let mut condition = Condition::all();
        if let Some(state) = filter.state {
            condition = condition.add(table.is_in_state(state));
        }
        if let Some(before) = filter.before {
            condition = condition.add(table.column(Column::Id).lt(before));
        }
        let search = filter.search.trim();
        if !search.is_empty() {
            let owners = self.characters_named(search).await?;
            let mut is_found = Condition::any();
            if let Ok(id) = search.parse() {
                is_found = is_found.add(table.has_id(id));
            }
            if !owners.is_empty() {
                is_found = is_found.add(table.column(Column::CharacterId).is_in(owners));
            }
            condition = condition.add(is_found);
        }
        Ok(condition)
    }

    fn has_character_names(&self) -> bool {
        self.schema().has_column("charinfo", "name")
    }

    fn owner_name(&self, table: &QueueTable) -> Expr {
        if !self.has_character_names() {
            return Expr::null();
        }
        let character_id = Expr::col((Charinfo::Table, Charinfo::Id));
        let mut name = Query::select();
        name.from(Charinfo::Table)
            .column((Charinfo::Table, Charinfo::Name))
            .and_where(character_id.eq(table.column(Column::CharacterId)));
        name.into()
    }

    /// The ids of the characters that have `part` in their name.
    async fn characters_named(&self, part: &str) -> Result<Vec<i64>, DbErr> {
        if !self.has_character_names() {
            return Ok(Vec::new());
        }
        // Not a backslash, which the two engines quote differently.
        let escaped = part
            .replace('!', "!!")
            .replace('%', "!%")
            .replace('_', "!_");
        let pattern = LikeExpr::new(format!("%{escaped}%")).escape('!');
        let mut query = Query::select();
        query
            .from(Charinfo::Table)
            .expr_as(Expr::col((Charinfo::Table, Charinfo::Id)), "id")
            .and_where(Expr::col((Charinfo::Table, Charinfo::Name)).like(pattern))
            .limit(MAX_OWNERS_SEARCHED);
        self.select_ids(&query).await
    }
}
