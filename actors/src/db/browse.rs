//! Rows for the console's lists, paged by id so that a page stays the same while rows are added.

use std::cmp::Reverse;

use sea_orm::sea_query::{Condition, ExprTrait, Order};
use sea_orm::{DbErr, FromQueryResult};
use ugc_core::make::MakeError;

use super::Db;
use super::table::{Column, QueueTable};
use super::values::Text;
use crate::item::{Item, Kind, State, parse_id};

/// A search looks at the items of at most this many characters.
const MAX_OWNERS_SEARCHED: usize = 2000;
/// A search that finds no more rows than this goes on by their ids.
const FEW_ROWS: usize = 2000;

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
    /// When the wait after its save ends, in Unix seconds.
    pub due_at: i64,
    /// Whether a world has queued it. Always so where the schema has no such column.
    pub is_queued: bool,
}

pub struct RowPage {
    /// Highest id first.
    pub rows: Vec<ListedRow>,
    /// The rows on all pages, and on those before this one.
    pub total: u64,
    pub offset: u64,
    /// The `before` of the next page. `None` on the last.
    pub next: Option<i64>,
    /// The `before` of the page before. `None` if that is the first, or if this is.
    pub previous: Option<i64>,
    /// Whether the search matched more owners than it looked at.
    pub has_more_owners: bool,
}

/// The rows of one table that pass a filter, on any page.
struct Matches {
    kind: Kind,
    table: QueueTable,
    condition: Condition,
}

struct Search {
    matches: Vec<Matches>,
    has_more_owners: bool,
}

impl Db {
    /// The rows that pass the filter, highest id first.
    pub async fn list(&self, filter: &RowFilter, limit: usize) -> Result<Vec<ListedRow>, DbErr> {
        let search = self.search(filter).await?;
        self.rows_below(&search, filter.before, limit).await
    }

    /// At most `size` rows.
    pub async fn page(&self, filter: &RowFilter, size: usize) -> Result<RowPage, DbErr> {
        let search = self.search(filter).await?;
        // One row more than fits shows whether there is a next page.
        let mut rows = self.rows_below(&search, filter.before, size + 1).await?;
        let mut next = None;
        if let Some(first_left_out) = rows.get(size).map(|row| row.item.id) {
            // A model and a car may have one id. Both go on the next page, which starts at an id.
            rows.retain(|row| row.item.id != first_left_out);
            next = rows.last().map(|row| row.item.id);
        }

        let mut page = RowPage {
            rows,
            total: 0,
            offset: 0,
            next,
            previous: None,
            has_more_owners: search.has_more_owners,
        };
        let mut ids_above = Vec::new();
        for Matches {
            table, condition, ..
        } in &search.matches
        {
            page.total += self.count(table, condition.clone()).await?;
            if let Some(before) = filter.before {
                let is_above = condition.clone().add(table.column(Column::Id).gte(before));
                page.offset += self.count(table, is_above.clone()).await?;
                ids_above.extend(self.lowest_ids(table, is_above, size + 1).await?);
            }
        }
        ids_above.sort_unstable();
        page.previous = ids_above.get(size).copied();
        Ok(page)
    }

    async fn search(&self, filter: &RowFilter) -> Result<Search, DbErr> {
        let text = filter.search.trim();
        let characters = self.characters_with(text).await?;
        let owners = characters.iter().take(MAX_OWNERS_SEARCHED);
        let owners: Vec<i64> = owners.map(|character| character.id.0).collect();

        let mut matches = Vec::new();
        for kind in Kind::ALL {
            let table = self.table(kind);
            let is_wanted = filter.kind.is_none_or(|wanted| wanted == kind);
            if !is_wanted || !table.has(Column::ProcessError) {
                continue;
            }
            let mut condition = Condition::all();
            if let Some(state) = filter.state {
                condition = condition.add(table.counts_as(state));
            }
            if !text.is_empty() {
                let is_found = Condition::any()
                    .add_option(parse_id(text).map(|id| table.has_id(id)))
                    .add(table.column(Column::CharacterId).is_in(owners.clone()));
                condition = self.as_ids_if_few(&table, condition.add(is_found)).await?;
            }
            matches.push(Matches {
                kind,
                table,
                condition,
            });
        }
        Ok(Search {
            matches,
            has_more_owners: characters.len() > owners.len(),
        })
    }

    /// In the order of their ids, a few rows are found only by reading the whole table. In no
    /// order they are found in an index.
    async fn as_ids_if_few(
        &self,
        table: &QueueTable,
        condition: Condition,
    ) -> Result<Condition, DbErr> {
        let mut query = table.select_ids();
        query
            .cond_where(condition.clone())
            .limit(FEW_ROWS as u64 + 1);
        let ids = self.select_ids(&query).await?;
        if ids.len() > FEW_ROWS {
            return Ok(condition);
        }
        Ok(Condition::all().add(table.has_id_among(&ids)))
    }

    async fn lowest_ids(
        &self,
        table: &QueueTable,
        condition: Condition,
        limit: usize,
    ) -> Result<Vec<i64>, DbErr> {
        let mut query = table.select_ids();
        query
            .cond_where(condition)
            .order_by_expr(table.column(Column::Id), Order::Asc)
            .limit(limit as u64);
        self.select_ids(&query).await
    }

    async fn rows_below(
        &self,
        search: &Search,
        before: Option<i64>,
        limit: usize,
    ) -> Result<Vec<ListedRow>, DbErr> {
        let mut rows = Vec::new();
        for matches in &search.matches {
            rows.extend(self.rows_of_table(matches, before, limit).await?);
        }
        rows.sort_by_key(|row| Reverse(row.item.id));
        rows.truncate(limit);
        Ok(rows)
    }

    async fn rows_of_table(
        &self,
        matches: &Matches,
        before: Option<i64>,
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
            due_at: Option<i64>,
            queued: Option<i64>,
        }

        let table = &matches.table;
        let is_below = before.map(|before| table.column(Column::Id).lt(before));
        let mut query = table.select();
        query
            .expr_as(table.column(Column::Id), "id")
            .expr_as(self.owner_name(table), "owner")
            .expr_as(table.integer(Column::IsOptimized), "state")
            .expr_as(table.integer(Column::ProcessAttempts), "attempts")
            .expr_as(table.integer(Column::ProcessedAt), "processed_at")
            .expr_as(table.column(Column::ProcessError), "error")
            .expr_as(table.modules(), "modules")
            .expr_as(table.integer_or(Column::ProcessAfter, 0), "due_at")
            .expr_as(table.integer_or(Column::Queued, 1), "queued")
            .cond_where(matches.condition.clone().add_option(is_below))
            .order_by_expr(table.column(Column::Id), Order::Desc)
            .limit(limit as u64);
        let rows = self.select_readable::<Row>(&query).await?;
        let listed = rows.into_iter().map(|row| ListedRow {
            item: matches.kind.item(row.id),
            owner: row.owner.0,
            state: state_as_told(row.state, &row.error.0),
            attempts: row.attempts,
            processed_at: row.processed_at,
            error: row.error.0,
            modules: row.modules.0,
            due_at: row.due_at.unwrap_or(0),
            is_queued: row.queued == Some(1),
        });
        Ok(listed.collect())
    }
}

/// The state that [`QueueTable::counts_as`] selects the row for.
fn state_as_told(state: State, error: &str) -> State {
    if state == State::Failed && error == MakeError::NoBricks.to_string() {
        State::Empty
    } else {
        state
    }
}
