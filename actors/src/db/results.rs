//! Writing a job's result to its row, unless the row has moved on since the claim.

use std::time::Duration;

use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::sea_query::ExprTrait;
use sea_orm::{DatabaseTransaction, DbErr, EntityTrait};
use ugc_core::make::MakeError;
use ugc_core::stats::Stats;
use ugc_migrations::entities::process_run;

use super::claim::is_pending_at_attempt;
use super::optional::OptionalUse;
use super::table::{Changes, Column};
use super::{Claimed, Db, source};
use crate::item::{FileChecksum, Item, Kind, ModelCounts, State, Weighed, unix_now};
use crate::platform::logging::one_line;
use crate::store::NewVersion;

/// Our back end's name. The dashboard groups runs by it.
const OPTIONS_USED: &str = "native";
/// `process_error` holds 1,024 characters in MySQL.
const MAX_ERROR_BYTES: usize = 1000;

#[derive(Clone, Debug)]
pub enum Outcome {
    Made(Made),
    NoBricks,
    /// Trying again would not help.
    Failed {
        reason: String,
    },
    /// The job crashed. The row is tried again while it has attempts left.
    Crashed {
        reason: String,
    },
}

#[derive(Clone, Debug)]
pub struct Made {
    /// The model itself, or the build's combination.
    pub folder: Item,
    pub checksums: Vec<FileChecksum>,
    /// `None` for a build.
    pub stats: Option<Box<Stats>>,
    /// `None` for a build.
    pub weighed: Option<Weighed>,
    pub has_baked_light: bool,
    /// Whether a model's mesh has another MD5 or size than the one that clients may have.
    pub has_new_mesh: bool,
    /// `None` for a build whose combination already had its icon.
    pub cost: Option<Cost>,
    pub notes: Vec<String>,
    /// With an object store, a model's files there. They count once this outcome is written.
    pub version: Option<Box<NewVersion>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub wall_time: Duration,
    pub cpu_time: Duration,
    /// Estimated.
    pub memory_bytes: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Recorded {
    Written,
    /// The row was reset, rewritten or deleted meanwhile.
    RowMovedOn,
    /// Another server took this one for dead. Its id is known while it holds the lease.
    TakenOver {
        by: Option<i64>,
    },
}

impl Db {
    /// Ends the claim with its outcome. `source_md5` is of the LXFML that the outcome is of.
    pub async fn record(
        &self,
        claim: &Claimed,
        outcome: &Outcome,
        source_md5: Option<&str>,
        max_attempts: i64,
    ) -> Result<Recorded, DbErr> {
        let item = claim.lease.item;
        let transaction = self.begin().await?;
        if !self.has_store {
            self.describe_files_of(&transaction, outcome).await?;
        }
        if !claim.lease.release(&transaction).await? {
            transaction.commit().await?;
            return self.explain_lost_lease(claim).await;
        }

        let mut is_outdated = false;
        if let Some(md5) = source_md5 {
            let source = self.source_for_update(&transaction, item).await?;
            is_outdated = source::has_changed(source, md5).await;
        }
        let changes = if is_outdated {
            Changes::default().set(Column::ProcessAttempts, 0)
        } else {
            self.changes_for(claim, outcome, max_attempts)
        };
        let is_changed = self.change_claimed(&transaction, claim, &changes).await?;
        let is_written = is_changed && !is_outdated;
        if is_written && let Outcome::Made(made) = outcome {
            self.insert_run(&transaction, item.id, made).await?;
        }
        if is_written && self.has_store {
            self.put_in_force(&transaction, item, outcome).await?;
        }
        transaction.commit().await?;
        Ok(if is_written {
            Recorded::Written
        } else {
            Recorded::RowMovedOn
        })
    }

    /// A lease is also lost when a backup of the database is put back, or when the answer to an
    /// earlier try at recording was lost.
    async fn explain_lost_lease(&self, claim: &Claimed) -> Result<Recorded, DbErr> {
        let item = claim.lease.item;
        let by = self.lease(item).await?.map(|lease| lease.owner);
        let table = self.table(item.kind);
        let mut tried_since = table.select_ids();
        tried_since
            .and_where(table.has_id(item.id))
            .and_where(table.integer(Column::ProcessAttempts).gt(claim.attempt));
        if by.is_some() || !self.select_ids(&tried_since).await?.is_empty() {
            return Ok(Recorded::TakenOver { by });
        }
        Ok(Recorded::RowMovedOn)
    }

    /// Ends the claim, and leaves the row as it was before.
    pub async fn abandon(&self, claim: &Claimed) -> Result<(), DbErr> {
        let changes = Changes::default()
            .set(Column::ProcessAttempts, claim.attempt - 1)
            .set(Column::ProcessedAt, claim.processed_before);
        let transaction = self.begin().await?;
        if claim.lease.release(&transaction).await? {
            self.change_claimed(&transaction, claim, &changes).await?;
        }
        transaction.commit().await
    }

    /// Changes the row if it is still as the claim left it. Returns whether it was.
    async fn change_claimed(
        &self,
        transaction: &DatabaseTransaction,
        claim: &Claimed,
        changes: &Changes,
    ) -> Result<bool, DbErr> {
        let item = claim.lease.item;
        let table = self.table(item.kind);
        let unchanged = is_pending_at_attempt(&table, item.id, claim.attempt);
        Ok(table.update(transaction, changes, unchanged).await? > 0)
    }

    /// A model's files in the object store change only here, in the transaction that has found its
    /// lease and its row as they were. So a result that comes late changes nothing.
    async fn put_in_force(
        &self,
        transaction: &DatabaseTransaction,
        item: Item,
        outcome: &Outcome,
    ) -> Result<(), DbErr> {
        match outcome {
            Outcome::Made(Made {
                version: Some(version),
                has_new_mesh,
                ..
            }) => {
                self.publish_model(transaction, version, *has_new_mesh)
                    .await?;
                self.describe_files_of(transaction, outcome).await
            }
            Outcome::NoBricks => self.withdraw_within(transaction, item.into(), None).await,
            _ => Ok(()),
        }
    }

    /// The checksums and the weight go with the files. In an output folder, those are in place
    /// whatever becomes of the row.
    async fn describe_files_of(
        &self,
        transaction: &DatabaseTransaction,
        outcome: &Outcome,
    ) -> Result<(), DbErr> {
        let Outcome::Made(made) = outcome else {
            return Ok(());
        };
        if let Some(weighed) = made.weighed {
            self.upsert_weight(transaction, made.folder.into(), Ok(weighed))
                .await?;
        }
        self.upsert_checksums(transaction, made.folder, &made.checksums)
            .await
    }

    fn changes_for(&self, claim: &Claimed, outcome: &Outcome, max_attempts: i64) -> Changes {
        match outcome {
            Outcome::Made(made) => success(made),
            // The schema level that brought this column also brought the empty state.
            Outcome::NoBricks if self.has_column(Kind::Model, Column::BrickCount) => {
                with_counts(leaving_queue(State::Empty, ""), ModelCounts::default())
            }
            Outcome::NoBricks => leaving_queue(State::Failed, &MakeError::NoBricks.to_string()),
            Outcome::Crashed { reason } if claim.attempt < max_attempts => ended_attempt(reason),
            Outcome::Crashed { reason } | Outcome::Failed { reason } => {
                leaving_queue(State::Failed, reason)
            }
        }
    }

    /// Adds a model's run to the dashboard's history, where the schema has one.
    async fn insert_run(
        &self,
        transaction: &DatabaseTransaction,
        model_id: i64,
        made: &Made,
    ) -> Result<(), DbErr> {
        let (Some(stats), Some(cost)) = (&made.stats, made.cost) else {
            return Ok(());
        };
        if !self.schema().has_table("ugc_process_runs") {
            return Ok(());
        }
        let counts = model_counts(stats);
        let run = process_run::ActiveModel {
            id: NotSet,
            ugc_id: Set(model_id),
            made_at: Set(unix_now()),
            options: Set(OPTIONS_USED.into()),
            process_ms: Set(milliseconds(cost.wall_time)),
            process_cpu_ms: Set(milliseconds(cost.cpu_time)),
            hsr_ms: Set(milliseconds(stats.ms.hidden_surfaces.0)),
            ao_ms: Set(milliseconds(stats.ms.ambient_occlusion.0)),
            icon_ms: Set(milliseconds(stats.ms.icon.0)),
            bricks: Set(counts.bricks),
            triangles_before: Set(counts.triangles_before),
            triangles: Set(counts.triangles),
        };
        let insert = process_run::Entity::insert(run);
        let written = insert.exec_without_returning(transaction).await;
        self.unless_broken(OptionalUse::WriteRuns, written)?;
        Ok(())
    }
}

/// `error` is empty if nothing went wrong.
fn ended_attempt(error: &str) -> Changes {
    Changes::default()
        .set(Column::ProcessError, storable_error(error))
        .set(Column::ProcessedAt, unix_now())
        .set(Column::BakeAo, 0)
}

pub(super) fn leaving_queue(state: State, error: &str) -> Changes {
    ended_attempt(error)
        .set(Column::IsOptimized, state.number())
        .set(Column::Priority, 0)
        .set(Column::ProcessOptions, "")
}

fn success(made: &Made) -> Changes {
    let mut changes = leaving_queue(State::Done, "")
        .set(Column::BakeAo, i32::from(made.has_baked_light))
        .set(Column::MadeOptions, OPTIONS_USED)
        .set(Column::CombinationId, made.folder.id);
    if let Some(stats) = &made.stats {
        changes = with_counts(changes, model_counts(stats));
    }
    if let Some(cost) = made.cost {
        changes = changes
            .set(Column::ProcessMs, milliseconds(cost.wall_time))
            .set(Column::ProcessCpuMs, milliseconds(cost.cpu_time))
            .set(Column::ProcessMemoryKb, (cost.memory_bytes / 1024) as i64);
    }
    changes
}

pub(super) fn with_counts(changes: Changes, counts: ModelCounts) -> Changes {
    changes
        .set(Column::BrickCount, counts.bricks)
        .set(Column::TriangleCount, counts.triangles)
        .set(Column::TriangleCountBefore, counts.triangles_before)
}

fn model_counts(stats: &Stats) -> ModelCounts {
    let nearest = &stats.lods[0];
    ModelCounts {
        bricks: stats.bricks as i64,
        triangles: (nearest.opaque_after + nearest.transparent_after) as i64,
        triangles_before: (nearest.opaque_before + nearest.transparent) as i64,
    }
}

/// One line of ASCII, since DLU sets no character set and an old MySQL table would refuse anything
/// beyond Latin-1.
pub(super) fn storable_error(error: &str) -> String {
    let mut text = String::new();
    for character in one_line(error).chars().take(MAX_ERROR_BYTES) {
        if character.is_ascii() {
            text.push(character);
        } else {
            text.extend(character.escape_unicode());
        }
    }
    text.truncate(MAX_ERROR_BYTES);
    text
}

/// At most what an unsigned 32-bit column holds.
fn milliseconds(duration: Duration) -> i64 {
    duration.as_millis().min(u32::MAX.into()) as i64
}
