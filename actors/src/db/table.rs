//! The two tables that are the queue, `ugc` and `ugc_modular_build`, for building queries.
//!
//! They have no sea-orm entities, because which of their columns exist depends on DLU's version.

use std::sync::Arc;

use sea_orm::sea_query::{Condition, Expr, ExprTrait, Func, Query, SelectStatement};
use sea_orm::{ConnectionTrait, DbBackend, DbErr, Value};
use ugc_core::make::MakeError;
use ugc_migrations::Schema;

use crate::item::{Kind, State};

/// The columns that we use. The names are DLU's, apart from those that differ between the tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    /// `id` or `ugc_id`.
    Id,
    /// `lxfml` or `ldf_config`.
    Source,
    CharacterId,
    /// The row's [`State`].
    IsOptimized,
    BakeAo,

    // We add these where DLU has not.
    ProcessedAt,
    ProcessAttempts,
    ProcessError,

    // Only a DLU with UGC support has these.
    ProcessAfter,
    Priority,
    Queued,
    ProcessOptions,
    MadeOptions,
    BrickCount,
    TriangleCount,
    TriangleCountBefore,
    ProcessMs,
    ProcessCpuMs,
    ProcessMemoryKb,
    CombinationId,
}

impl Column {
    fn name(self, kind: Kind) -> &'static str {
        match (self, kind) {
            (Self::Id, Kind::Model) => "id",
            (Self::Id, Kind::Modular) => "ugc_id",
            (Self::Source, Kind::Model) => "lxfml",
            (Self::Source, Kind::Modular) => "ldf_config",
            (Self::CharacterId, _) => "character_id",
            (Self::IsOptimized, _) => "is_optimized",
            (Self::BakeAo, _) => "bake_ao",
            (Self::ProcessedAt, _) => "processed_at",
            (Self::ProcessAttempts, _) => "process_attempts",
            (Self::ProcessError, _) => "process_error",
            (Self::ProcessAfter, _) => "process_after",
            (Self::Priority, _) => "priority",
            (Self::Queued, _) => "queued",
            (Self::ProcessOptions, _) => "process_options",
            (Self::MadeOptions, _) => "made_options",
            (Self::BrickCount, _) => "brick_count",
            (Self::TriangleCount, _) => "triangle_count",
            (Self::TriangleCountBefore, _) => "triangle_count_before",
            (Self::ProcessMs, _) => "process_ms",
            (Self::ProcessCpuMs, _) => "process_cpu_ms",
            (Self::ProcessMemoryKb, _) => "process_memory_kb",
            (Self::CombinationId, _) => "combination_id",
        }
    }
}

/// New values for some of a row's columns.
#[derive(Clone, Default)]
pub struct Changes(Vec<(Column, Value)>);

impl Changes {
    pub fn set(mut self, column: Column, value: impl Into<Value>) -> Self {
        self.0.retain(|(earlier, _)| *earlier != column);
        self.0.push((column, value.into()));
        self
    }
}

/// One of the two tables, on one engine and at one schema level.
pub struct QueueTable {
    kind: Kind,
    backend: DbBackend,
    schema: Arc<Schema>,
}

impl QueueTable {
    pub fn new(kind: Kind, backend: DbBackend, schema: Arc<Schema>) -> Self {
        Self {
            kind,
            backend,
            schema,
        }
    }

    fn name(&self) -> &'static str {
        match self.kind {
            Kind::Model => "ugc",
            Kind::Modular => "ugc_modular_build",
        }
    }

    pub fn exists(&self) -> bool {
        self.schema.has_table(self.name())
    }

    pub fn has(&self, column: Column) -> bool {
        self.schema.has_column(self.name(), column.name(self.kind))
    }

    /// The name is qualified by the table's, because SQLite reads a bare name that it does not know
    /// as a string instead of failing.
    pub fn column(&self, column: Column) -> Expr {
        Expr::col((self.name(), column.name(self.kind)))
    }

    /// A column that decodes as an `i64`, even where MySQL has it unsigned or as a boolean, or a
    /// SQLite row has its number as text.
    pub fn integer(&self, column: Column) -> Expr {
        cast_to_integer(self.column(column), self.backend)
    }

    /// The source as bytes, even where a SQLite row has it as text.
    pub fn source_bytes(&self) -> Expr {
        let source = self.column(Column::Source);
        match self.backend {
            DbBackend::Sqlite => source.cast_as("BLOB"),
            _ => source,
        }
    }

    /// A build's list of modules. A model has none, and its source is too large to read in passing.
    pub fn modules(&self) -> Expr {
        match self.kind {
            Kind::Model => Expr::null(),
            Kind::Modular => self.column(Column::Source),
        }
    }

    pub fn is_in_state(&self, state: State) -> Expr {
        self.column(Column::IsOptimized).eq(state.number())
    }

    /// As people are told it. An early schema has no empty state, and there a model without bricks
    /// is marked failed.
    pub fn counts_as(&self, state: State) -> Expr {
        if !self.has(Column::ProcessError) {
            return self.is_in_state(state);
        }
        let error = self.column(Column::ProcessError);
        let no_bricks = MakeError::NoBricks.to_string();
        let is_marked_failed = self.is_in_state(State::Failed);
        match state {
            State::Failed => is_marked_failed.and(error.ne(no_bricks)),
            State::Empty => self
                .is_in_state(state)
                .or(is_marked_failed.and(error.eq(no_bricks))),
            State::Pending | State::Done => self.is_in_state(state),
        }
    }

    /// The column as an integer, or `default` where the schema lacks it.
    pub fn integer_or(&self, column: Column, default: i64) -> Expr {
        if self.has(column) {
            self.integer(column)
        } else {
            cast_to_integer(default.into(), self.backend)
        }
    }

    /// In bytes. Both engines have this function, and SQLite answers it without reading the blob.
    pub fn source_size(&self) -> Expr {
        Func::cust("OCTET_LENGTH")
            .arg(self.column(Column::Source))
            .into()
    }

    pub fn has_id(&self, id: i64) -> Expr {
        self.column(Column::Id).eq(id)
    }

    pub fn has_id_among(&self, ids: &[i64]) -> Expr {
        self.column(Column::Id).is_in(ids.iter().copied())
    }

    /// A `SELECT` from this table, as yet of no column.
    pub fn select(&self) -> SelectStatement {
        Query::select().from(self.name()).take()
    }

    pub fn select_ids(&self) -> SelectStatement {
        self.select().expr_as(self.column(Column::Id), "id").take()
    }

    /// Writes those of the changed columns that this schema level has. Returns how many rows met
    /// the condition.
    pub async fn update(
        &self,
        connection: &impl ConnectionTrait,
        changes: &Changes,
        condition: Condition,
    ) -> Result<u64, DbErr> {
        let mut update = Query::update();
        update.table(self.name()).cond_where(condition);
        for (column, value) in &changes.0 {
            if self.has(*column) {
                update.value(column.name(self.kind), value.clone());
            }
        }
        if update.get_values().is_empty() {
            return Ok(0);
        }
        Ok(connection.execute(&update).await?.rows_affected())
    }
}

pub fn cast_to_integer(value: Expr, backend: DbBackend) -> Expr {
    match backend {
        DbBackend::Sqlite => value.cast_as("INTEGER"),
        _ => value.cast_as("SIGNED"),
    }
}
