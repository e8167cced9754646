//! The database as the queue: what waits, in which order, and putting rows back in. Polls read ids, never blobs.

use std::time::Duration;

use sea_orm::{DbErr, Value};

use super::{Db, id_list, integer_at, matched, text_at};
use crate::item::{Item, Kind, State, unix_now};

/// Rows in one write, so that a world never waits long for its turn.
const ROWS_PER_WRITE: usize = 50;
const PAUSE_BETWEEN_WRITES: Duration = Duration::from_millis(3);

/// Rows by kind and state.
pub type Counts = [[u64; 4]; 2];

/// Which pending models are due.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gate {
    /// Those whose wait after a save is over.
    Waited,
    /// Of those, the ones that a world has queued.
    Queued,
    /// All: someone is waiting for it.
    Open,
}

impl Db {
    pub(super) fn is_due(&self, kind: Kind, gate: Gate) -> (String, Vec<Value>) {
        let (mut condition, mut values) = (String::from("is_optimized = 0"), Vec::new());
        if gate != Gate::Open && self.has(kind, "process_after") {
            condition += " AND process_after <= ?";
            values.push(unix_now().into());
        }
        if gate == Gate::Queued && self.has(kind, "queued") {
            condition += " AND queued = 1";
        }
        (condition, values)
    }

    /// Up to `limit` due rows, each with whether staff asked for it: those first, then by fewest attempts and highest id.
    pub async fn pending(
        &self,
        kind: Kind,
        gate: Gate,
        limit: usize,
    ) -> Result<Vec<(Item, bool)>, DbErr> {
        let (table, id, (due, values)) = (kind.table(), kind.id_column(), self.is_due(kind, gate));
        // Each of these reads one run of an index. A single ORDER BY would sort the whole backlog.
        let runs = [
            (
                "priority",
                "priority > 0",
                format!("priority DESC, process_attempts, {id} DESC"),
            ),
            (
                "process_attempts",
                "process_attempts = 0",
                format!("{id} DESC"),
            ),
            (
                "process_attempts",
                "process_attempts <> 0",
                format!("process_attempts, {id} DESC"),
            ),
        ];
        let mut found: Vec<(Item, bool)> = Vec::new();
        for (column, run, order) in runs {
            if found.len() < limit && self.has(kind, column) {
                let sql = format!(
                    "SELECT {id} FROM {table} WHERE {due} AND {run} ORDER BY {order} LIMIT {limit}"
                );
                for [id] in self.integers(&sql, values.clone()).await? {
                    found.extend(
                        (!found.iter().any(|(item, _)| item.id == id))
                            .then_some((kind.item(id), column == "priority")),
                    );
                }
            }
        }
        found.truncate(limit);
        Ok(found)
    }

    /// The state of each of the rows that exists, and for builds their module list.
    pub async fn states(
        &self,
        kind: Kind,
        ids: &[i64],
    ) -> Result<Vec<(i64, State, String)>, DbErr> {
        if ids.is_empty() || !self.has(kind, "is_optimized") {
            return Ok(Vec::new());
        }
        let (table, id, state) = (kind.table(), kind.id_column(), self.integer("is_optimized"));
        let modules = if kind == Kind::Modular {
            "ldf_config"
        } else {
            "NULL"
        };
        let rows = self
            .rows(
                &format!(
                    "SELECT {id}, {state}, {modules} FROM {table} WHERE {id} IN ({})",
                    id_list(ids)
                ),
                [],
            )
            .await?;
        Ok(rows
            .iter()
            .map(|row| {
                (
                    integer_at(row, 0),
                    State::from_column(integer_at(row, 1)),
                    text_at(row, 2),
                )
            })
            .collect())
    }

    /// The next ids after `cursor`, ascending, of one state or of all.
    pub async fn ids_after(
        &self,
        kind: Kind,
        state: Option<State>,
        cursor: i64,
        limit: usize,
    ) -> Result<Vec<i64>, DbErr> {
        if !self.has(kind, "is_optimized") {
            return Ok(Vec::new());
        }
        let (table, id) = (kind.table(), kind.id_column());
        let in_state = state
            .map(|state| format!("is_optimized = {} AND", state as i32))
            .unwrap_or_default();
        let sql = format!(
            "SELECT {id} FROM {table} WHERE {in_state} {id} > ? ORDER BY {id} LIMIT {limit}"
        );
        Ok(self.integers::<1>(&sql, [cursor.into()]).await?.concat())
    }

    /// A model's `lxfml` or a build's `ldf_config`, as stored.
    pub async fn source(&self, item: Item) -> Result<Option<Vec<u8>>, DbErr> {
        let column = if item.kind == Kind::Model {
            "lxfml"
        } else {
            "ldf_config"
        };
        let cast = if self.is_sqlite() {
            format!("CAST({column} AS BLOB)")
        } else {
            column.into()
        };
        let rows = self
            .rows(
                &format!(
                    "SELECT {cast} FROM {} WHERE {} = ?",
                    item.kind.table(),
                    item.kind.id_column()
                ),
                [item.id.into()],
            )
            .await?;
        rows.first()
            .map(|row| {
                Ok(row
                    .try_get_by_index::<Option<Vec<u8>>>(0)?
                    .unwrap_or_default())
            })
            .transpose()
    }

    pub async fn counts(&self) -> Result<Counts, DbErr> {
        let mut counts = Counts::default();
        for kind in Kind::ALL
            .into_iter()
            .filter(|kind| self.schema().has_table(kind.table()))
        {
            let sql = match self.has(kind, "is_optimized") {
                true => format!(
                    "SELECT {}, COUNT(*) FROM {} GROUP BY is_optimized",
                    self.integer("is_optimized"),
                    kind.table()
                ),
                false => format!("SELECT 0, COUNT(*) FROM {}", kind.table()),
            };
            for [state, rows] in self.integers(&sql, []).await? {
                counts[kind as usize][State::from_column(state) as usize] += rows as u64;
            }
        }
        Ok(counts)
    }

    /// Puts rows back in the queue, if they are in the given state. Returns how many were.
    pub async fn reset(
        &self,
        kind: Kind,
        ids: &[i64],
        only_if: Option<State>,
    ) -> Result<u64, DbErr> {
        let zeroed =
            ["is_optimized", "process_attempts", "process_after"].map(|column| (column, 0.into()));
        let columns = zeroed
            .into_iter()
            .chain([("process_error", "".into()), ("queued", 1.into())])
            .collect();
        self.update_rows(
            kind,
            ids,
            columns,
            &only_if
                .map(|state| format!("AND is_optimized = {}", state as i32))
                .unwrap_or_default(),
        )
        .await
    }

    /// [`Db::reset`] for every row of a kind.
    pub async fn reset_all(&self, kind: Kind, only_if: Option<State>) -> Result<u64, DbErr> {
        let (mut cursor, mut total) = (i64::MIN, 0);
        loop {
            let ids = self
                .ids_after(kind, only_if, cursor, 20 * ROWS_PER_WRITE)
                .await?;
            let Some(&last) = ids.last() else {
                return Ok(total);
            };
            (cursor, total) = (last, total + self.reset(kind, &ids, only_if).await?);
        }
    }

    /// Ends the wait after a save, since a client wants these models now.
    pub async fn end_wait(&self, ids: &[i64]) -> Result<(), DbErr> {
        let waits = [
            ("process_after", "process_after <> 0"),
            ("queued", "queued = 0"),
        ]
        .into_iter()
        .filter(|(column, _)| self.has(Kind::Model, column));
        let waits: Vec<&str> = waits.map(|(_, condition)| condition).collect();
        let columns = vec![("process_after", 0.into()), ("queued", 1.into())];
        self.update_rows(
            Kind::Model,
            ids,
            columns,
            &format!("AND is_optimized = 0 AND ({})", waits.join(" OR ")),
        )
        .await
        .map(drop)
    }

    /// Marks rows as failed for good, so that their files are not made again.
    pub async fn give_up(
        &self,
        kind: Kind,
        ids: &[i64],
        attempts: i64,
        reason: &str,
    ) -> Result<u64, DbErr> {
        let columns = vec![
            ("is_optimized", (State::Failed as i32).into()),
            ("process_attempts", attempts.into()),
            ("process_error", reason.into()),
        ];
        self.update_rows(kind, ids, columns, "").await
    }

    pub(super) async fn update_rows(
        &self,
        kind: Kind,
        ids: &[i64],
        columns: Vec<(&str, Value)>,
        further_condition: &str,
    ) -> Result<u64, DbErr> {
        let mut total = 0;
        for (index, ids) in ids.chunks(ROWS_PER_WRITE).enumerate() {
            if index > 0 {
                tokio::time::sleep(PAUSE_BETWEEN_WRITES).await;
            }
            let condition = format!(
                "{} IN ({}) {further_condition}",
                kind.id_column(),
                id_list(ids)
            );
            total += matched(&self.writer, self.update(kind, columns.clone(), &condition)).await?;
        }
        Ok(total)
    }
}
