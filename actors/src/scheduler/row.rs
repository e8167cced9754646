//! Making a pending row: claim, make, store, record. The files are in place before the row says so.

use std::sync::Once;
use std::time::{Duration, Instant};

use ugc_core::formats::checksum::Checksum;
use ugc_core::make::{self, MakeError};
use ugc_core::modular::Combination;
use ugc_core::supervisor::Cancelled;

use super::flow::Flow;
use crate::db::{Claim, Claimed, Cost, Made, Outcome};
use crate::item::{Item, Kind, unix_now, unix_seconds};
use crate::poller::{ClaimRow, Record};
use crate::settings::back_end_notice;
use crate::shared::lock;
use crate::status::Recent;
use crate::storage::layout::{self, FileSet};
use crate::storage::{Change, RememberBuild, Remove};
use crate::worker::JobError;
use crate::worker::jobs::{self, Overlay};

/// Ids that the master link has yet to pass on; without a link nobody takes them.
const MAX_UNANNOUNCED: usize = 4096;

impl Flow {
    pub(super) async fn make_row(&self, item: Item) -> Result<(), JobError> {
        let (actors, started) = (self.shared.actors(), Instant::now());
        let claim = actors
            .poller
            .send(ClaimRow {
                item,
                alone: self.start.alone,
                requested: self.start.requested,
            })
            .await;
        let claim = match claim.map_err(|_| MakeError::from(Cancelled))?? {
            Claim::Granted(claim) => claim,
            Claim::Declined => return Ok(()),
            Claim::GaveUp { reason } => {
                self.report(item, &Outcome::Failed { reason }, Duration::ZERO);
                return Ok(());
            }
        };
        if !matches!(claim.options.trim(), "" | "native" | "default" | "-") {
            static NOTICE: Once = Once::new();
            NOTICE.call_once(|| {
                tracing::info!(
                    "Notice: {}",
                    back_end_notice(&format!("the options {:?} of {item}", claim.options))
                )
            });
        }

        let mut source_md5 = None;
        let result = match item.kind {
            Kind::Model => self.make_model(item, started, &mut source_md5).await,
            Kind::Modular => self.make_build(&claim, started).await,
        };
        let outcome = match result.clone() {
            Ok(made) => Outcome::Made(made),
            Err(JobError::Make(MakeError::NoBricks)) => {
                // Whatever is stored is of a model that no longer is.
                let _ = actors
                    .storage
                    .send(Remove {
                        items: vec![item],
                        ..Remove::default()
                    })
                    .await;
                Outcome::NoBricks
            }
            Err(JobError::Make(MakeError::Input(reason))) => Outcome::Failed { reason },
            Err(JobError::Broke(reason)) => Outcome::Crashed { reason },
            Err(JobError::Make(MakeError::Machine(_) | MakeError::Cancelled(_))) => {
                Outcome::Abandoned
            }
        };
        let took = started.elapsed();
        // A job that may have killed the process before stays alone until it is cleared, and a fault holds the next back.
        if !self.start.alone && !matches!(outcome, Outcome::Abandoned) {
            self.free_worker();
        }
        match actors
            .poller
            .send(Record {
                claim,
                outcome: outcome.clone(),
                source_md5,
            })
            .await
        {
            Ok(true) => self.report(item, &outcome, took),
            _ if matches!(outcome, Outcome::Abandoned) => {}
            _ => tracing::info!(
                "{item} was reset, rewritten or deleted while it was being made, so its row is left as it is"
            ),
        }
        result.map(drop)
    }

    /// A row that has vanished ends the job as if it had been stopped.
    async fn source(&self, item: Item) -> Result<Vec<u8>, JobError> {
        Ok(self
            .db()
            .source(item)
            .await?
            .ok_or(MakeError::from(Cancelled))?)
    }

    fn cost(&self, started: Instant) -> Option<Cost> {
        Some(Cost {
            wall_time: started.elapsed(),
            cpu_time: self.control.cpu_time(),
            memory_bytes: self.control.memory_bytes(),
        })
    }

    async fn make_model(
        &self,
        item: Item,
        started: Instant,
        source_md5: &mut Option<String>,
    ) -> Result<Made, JobError> {
        let (source, target) = (self.source(item).await?, jobs::model_target(item.id));
        let mut settings = self.shared.settings().make.clone();
        Overlay::Presets(self.db().icon_presets(&target).await?)
            .apply(&mut settings.icon, &[target]);
        let (baked_light, timings, md5) = (
            settings.model.bake_ao,
            self.timings.clone(),
            source_md5.insert(Checksum::of(&source).md5).clone(),
        );
        let (files, stats) = self
            .work(move |control| {
                let model = make::model(
                    &control.shared.client.library,
                    &source,
                    item.id,
                    &settings,
                    control,
                )?;
                // A full channel costs one sample of the metrics.
                let _ = timings.try_send(model.stats.ms);
                let stats = Box::new(model.stats.clone());
                Ok((FileSet::of_model(model, md5), stats))
            })
            .await?;
        let (checksums, cost) = (files.checksums.clone(), self.cost(started));
        self.store(item, Change::Replace, files).await?;
        Ok(Made {
            folder: item,
            checksums,
            notes: stats.remarks(),
            stats: Some(stats),
            has_baked_light: baked_light,
            cost,
        })
    }

    async fn make_build(&self, claim: &Claimed, started: Instant) -> Result<Made, JobError> {
        let combination = Combination::parse(&String::from_utf8_lossy(
            &self.source(claim.lease.item).await?,
        ));
        self.db()
            .set_combination(
                claim.lease.item.id,
                combination.as_ref().ok().map(Combination::id),
            )
            .await?;
        let combination = combination?;
        let folder = Kind::Modular.item(combination.id());
        let mut made = Made {
            folder,
            checksums: self.shared.layout.checksums(folder),
            stats: None,
            has_baked_light: false,
            cost: None,
            notes: Vec::new(),
        };

        // A build that was made before and is pending again has been reset: somebody wants a newer icon than it had.
        let drawn_at = self
            .shared
            .layout
            .folder(folder)
            .join(layout::ICON)
            .metadata()
            .and_then(|icon| icon.modified());
        if made.checksums.is_empty()
            || !drawn_at.is_ok_and(|time| unix_seconds(time) > claim.processed_before)
        {
            let overlay = Overlay::Presets(
                self.db()
                    .icon_presets(&jobs::combination_target(&combination))
                    .await?,
            );
            let (settings, drawn) = (
                self.shared.settings().make.icon.clone(),
                combination.clone(),
            );
            let icon = self
                .work(move |control| {
                    jobs::draw_build(&control.shared.client, &drawn, settings, &overlay, control)
                })
                .await?;
            let files = FileSet::of_combination(icon.files, &combination, icon.build_type);
            (made.checksums, made.cost, made.notes) =
                (files.checksums.clone(), self.cost(started), icon.notes);
            self.store(folder, Change::Replace, files).await?;
        }
        let _ = self
            .shared
            .actors()
            .storage
            .send(RememberBuild {
                build: claim.lease.item.id,
                combination: folder.id,
            })
            .await;
        Ok(made)
    }

    fn report(&self, item: Item, outcome: &Outcome, took: Duration) {
        let mut board = self.shared.board();
        let (ok, message) = match outcome {
            Outcome::Made(made) => {
                board.totals.made += 1;
                board.totals.reused += u64::from(made.cost.is_none());
                (true, made.notes.join("; "))
            }
            Outcome::NoBricks => {
                board.totals.empty += 1;
                (true, MakeError::NoBricks.to_string())
            }
            Outcome::Failed { reason } | Outcome::Crashed { reason } => {
                board.totals.failed += 1;
                (false, reason.clone())
            }
            Outcome::Abandoned | Outcome::Outdated { .. } => return,
        };
        let (ms, message) = (
            took.as_millis() as u64,
            message[..message.floor_char_boundary(1000)].to_owned(),
        );
        board.add_recent(Recent {
            kind: item.kind,
            id: item.id.to_string(),
            ok,
            ms,
            message: message.clone(),
            time: unix_now(),
        });
        drop(board);

        match outcome {
            Outcome::Made(_) => {
                tracing::info!(
                    "Made {item} in {ms} ms{}{message}",
                    if message.is_empty() { "" } else { ": " }
                )
            }
            Outcome::NoBricks => tracing::info!("Nothing to make of {item}: {message}"),
            _ => tracing::warn!("{item} failed: {message}"),
        }
        let mut unannounced = lock(&self.shared.made_models);
        if matches!(outcome, Outcome::Made(_))
            && item.kind == Kind::Model
            && unannounced.len() < MAX_UNANNOUNCED
        {
            unannounced.push_back(item.id);
        }
    }
}
