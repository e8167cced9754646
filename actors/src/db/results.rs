//! Writing a job's result to its row, unless the row has moved on since the claim.

use std::time::Duration;

use sea_orm::{ActiveValue::NotSet, ActiveValue::Set, DbErr, EntityTrait, Value};
use ugc_core::formats::checksum::Checksum;
use ugc_core::make::MakeError;
use ugc_core::stats::{Milliseconds, Stats};
use ugc_migrations::entities::process_run;

use super::leases::{Claimed, release};
use super::{Db, matched};
use crate::item::{Item, Kind, State, unix_now};

/// The dashboard groups runs by these words.
const OPTIONS_USED: &str = "native";
const MAX_ERROR_BYTES: usize = 1000;

#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub wall: Duration,
    pub cpu: Duration,
    /// Estimated.
    pub memory_bytes: u64,
}

#[derive(Clone, Debug)]
pub struct Made {
    /// The model itself, or the build's combination.
    pub folder: Item,
    pub checksums: Vec<(&'static str, Checksum)>,
    /// For a model.
    pub stats: Option<Box<Stats>>,
    pub baked_light: bool,
    /// `None` for a build whose combination already had its icon.
    pub cost: Option<Cost>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Made(Made),
    NoBricks,
    Failed {
        reason: String,
        may_retry: bool,
    },
    /// Stopped through no fault of the item's, which costs it no attempt.
    Abandoned,
}

impl Db {
    /// Ends the claim. `source_changed` means that the result is of LXFML which the row no longer holds.
    /// Returns whether the row took the result.
    pub async fn record(
        &self,
        claim: &Claimed,
        outcome: &Outcome,
        source_changed: bool,
        max_attempts: i64,
    ) -> Result<bool, DbErr> {
        let Item { kind, id } = claim.item;
        let columns = match outcome {
            _ if source_changed => vec![("process_attempts", 0.into())],
            Outcome::Abandoned => {
                vec![
                    ("process_attempts", (claim.attempt - 1).into()),
                    ("processed_at", claim.processed_before.into()),
                ]
            }
            Outcome::Made(made) => {
                [self.leaving_queue(State::Done, ""), made_columns(made)].concat()
            }
            Outcome::NoBricks if self.has(Kind::Model, "brick_count") => {
                [self.leaving_queue(State::Empty, ""), count_columns([0; 3])].concat()
            }
            Outcome::NoBricks => {
                self.leaving_queue(State::Failed, &MakeError::NoBricks.to_string())
            }
            Outcome::Failed {
                reason,
                may_retry: true,
            } if claim.attempt < max_attempts => failure_columns(reason),
            Outcome::Failed { reason, .. } => self.leaving_queue(State::Failed, reason),
        };
        let transaction = self.begin().await?;
        // The files are in place whether or not the row takes the result, and the checksums go with the files.
        if let Outcome::Made(made) = outcome {
            self.upsert_checksums(&transaction, made.folder, &made.checksums)
                .await?;
        }
        let taken = release(&transaction, claim.item, claim.owner).await?
            && matched(
                &transaction,
                self.update(
                    kind,
                    columns,
                    &self.is_at_attempt(claim.item, claim.attempt),
                ),
            )
            .await?
                > 0
            && !source_changed;
        if let Outcome::Made(Made {
            stats: Some(stats),
            cost: Some(cost),
            ..
        }) = outcome
            && taken
            && self.schema().has_table("ugc_process_runs")
        {
            process_run::Entity::insert(run_row(id, stats, cost))
                .exec_without_returning(&transaction)
                .await?;
        }
        transaction.commit().await?;
        Ok(taken)
    }

    pub(super) fn leaving_queue(&self, state: State, error: &str) -> Vec<(&'static str, Value)> {
        let mut columns = failure_columns(error);
        // A success says for itself whether it baked light.
        columns.retain(|(column, _)| state != State::Done || *column != "bake_ao");
        columns.extend([
            ("is_optimized", (state as i32).into()),
            ("priority", 0.into()),
            ("process_options", "".into()),
        ]);
        columns
    }

    /// Those of the models whose counts are unset, where the schema has counts.
    pub async fn lacking_counts(&self, ids: &[i64]) -> Result<Vec<i64>, DbErr> {
        let unset: Vec<String> = count_columns([0; 3])
            .iter()
            .filter(|(column, _)| self.has(Kind::Model, column))
            .map(|(column, _)| format!("{column} = 0"))
            .collect();
        if unset.is_empty() {
            return Ok(Vec::new());
        }
        Ok(self
            .integers::<1>(
                &format!(
                    "SELECT id FROM ugc WHERE id IN ({}) AND ({})",
                    super::id_list(ids),
                    unset.join(" OR ")
                ),
                [],
            )
            .await?
            .concat())
    }

    /// Bricks, triangles, and triangles as built.
    pub async fn set_counts(&self, id: i64, counts: [i64; 3]) -> Result<(), DbErr> {
        self.update_rows(
            Kind::Model,
            &[id],
            count_columns(counts),
            "AND is_optimized = 1",
        )
        .await
        .map(drop)
    }

    /// Builds whose combination nobody has worked out yet, where the schema keeps it.
    pub async fn lacking_combination(&self, ids: &[i64]) -> Result<Vec<i64>, DbErr> {
        if !self.has(Kind::Modular, "combination_id") {
            return Ok(Vec::new());
        }
        let sql = format!(
            "SELECT ugc_id FROM ugc_modular_build WHERE ugc_id IN ({}) AND combination_id = 0",
            super::id_list(ids)
        );
        Ok(self.integers::<1>(&sql, []).await?.concat())
    }

    /// `None` for a build without usable modules.
    pub async fn set_combination(&self, build: i64, combination: Option<i64>) -> Result<(), DbErr> {
        self.update_rows(
            Kind::Modular,
            &[build],
            vec![("combination_id", combination.unwrap_or(-1).into())],
            "",
        )
        .await
        .map(drop)
    }
}

fn failure_columns(reason: &str) -> Vec<(&'static str, Value)> {
    // ASCII, since DLU sets no character set and an old MySQL table would refuse anything beyond Latin-1.
    let escaped = |character: char| {
        if character.is_ascii() {
            character.to_string()
        } else {
            character.escape_unicode().to_string()
        }
    };
    let mut text: String = crate::platform::logging::one_line(reason)
        .chars()
        .take(MAX_ERROR_BYTES)
        .map(escaped)
        .collect();
    text.truncate(MAX_ERROR_BYTES);
    vec![
        ("process_error", text.into()),
        ("processed_at", unix_now().into()),
        ("bake_ao", 0.into()),
    ]
}

fn counts(stats: &Stats) -> [i64; 3] {
    let nearest = &stats.lods[0];
    [
        stats.bricks,
        nearest.opaque_after + nearest.transparent,
        nearest.opaque_before + nearest.transparent,
    ]
    .map(|count| count as i64)
}

fn count_columns(counts: [i64; 3]) -> Vec<(&'static str, Value)> {
    ["brick_count", "triangle_count", "triangle_count_before"]
        .into_iter()
        .zip(counts.map(Value::from))
        .collect()
}

/// Within an unsigned 32-bit column.
fn milliseconds(duration: Duration) -> i64 {
    duration.as_millis().min(u32::MAX.into()) as i64
}

fn made_columns(made: &Made) -> Vec<(&'static str, Value)> {
    let mut columns = vec![
        ("bake_ao", i32::from(made.baked_light).into()),
        ("made_options", OPTIONS_USED.into()),
        ("combination_id", made.folder.id.into()),
    ];
    columns.extend(
        made.stats
            .iter()
            .flat_map(|stats| count_columns(counts(stats))),
    );
    if let Some(cost) = made.cost {
        let figures = [
            milliseconds(cost.wall),
            milliseconds(cost.cpu),
            (cost.memory_bytes >> 10) as i64,
        ];
        columns.extend(
            ["process_ms", "process_cpu_ms", "process_memory_kb"]
                .into_iter()
                .zip(figures.map(Value::from)),
        );
    }
    columns
}

fn run_row(id: i64, stats: &Stats, cost: &Cost) -> process_run::ActiveModel {
    let ([bricks, triangles, triangles_before], stage) =
        (counts(stats).map(Set), |time: Milliseconds| {
            Set(milliseconds(time.0))
        });
    process_run::ActiveModel {
        id: NotSet,
        ugc_id: Set(id),
        made_at: Set(unix_now()),
        options: Set(OPTIONS_USED.into()),
        process_ms: Set(milliseconds(cost.wall)),
        process_cpu_ms: Set(milliseconds(cost.cpu)),
        hsr_ms: stage(stats.ms.hidden_surfaces),
        ao_ms: stage(stats.ms.ambient_occlusion),
        icon_ms: stage(stats.ms.icon),
        bricks,
        triangles_before,
        triangles,
    }
}
