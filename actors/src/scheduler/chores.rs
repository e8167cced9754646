//! Jobs that add to a stored item and leave its row and its mesh as they are.

use serde_json::{Value, json};
use ugc_core::formats::checksum::Checksum;
use ugc_core::make::{self, MakeError};
use ugc_core::modular::Combination;

use super::flow::Flow;
use crate::item::{Item, Kind, State};
use crate::poller::RecordChecksums;
use crate::storage::Change;
use crate::storage::layout::{self, CombinationFile, FileSet, Manifest};
use crate::worker::JobError;
use crate::worker::jobs::{self, Overlay};

/// Beyond this the list starts afresh, which costs each model on it one more try.
const MAX_WITHOUT_PHYSICS: usize = 4096;

impl Flow {
    pub(super) async fn add_physics(&self, id: i64) -> Result<(), JobError> {
        let result = self.try_adding_physics(Kind::Model.item(id)).await;
        if let Err(
            error
            @ (JobError::Broke(_) | JobError::Make(MakeError::Input(_) | MakeError::NoBricks)),
        ) = &result
        {
            tracing::warn!("model {id} gets no physics file: {error}");
            let without = &mut self.shared.board().without_physics;
            if without.len() == MAX_WITHOUT_PHYSICS {
                without.clear();
            }
            without.insert(id);
        }
        result
    }

    async fn try_adding_physics(&self, item: Item) -> Result<(), JobError> {
        let layout = &self.shared.layout;
        if !layout.is_stored(item)
            || layout
                .folder(item)
                .join(format!("{}.gz", layout::PHYSICS))
                .exists()
        {
            return Ok(());
        }
        let source = self
            .db()
            .source(item)
            .await?
            .ok_or_else(|| MakeError::Input("its row is gone".into()))?;
        let made_from = layout
            .read_json::<Manifest>(item, layout::MANIFEST)
            .and_then(|manifest| manifest.source_md5);
        if made_from.is_some_and(|md5| md5 != Checksum::of(&source).md5)
            && self
                .db()
                .reset(Kind::Model, &[item.id], Some(State::Done))
                .await?
                > 0
        {
            // The stored mesh is of an older model, so all of it is made again.
            return Ok(());
        }
        let settings = self.shared.settings();
        let physics = self
            .work(move |control| {
                make::physics(
                    &control.shared.client.library,
                    &source,
                    &settings.make,
                    control,
                )
            })
            .await?;
        let mut files = FileSet::default().with_download(layout::PHYSICS, physics.hkx);
        if let Some(Value::Object(mut stats)) = layout.read_json(item, layout::STATS) {
            stats.insert("physics".into(), json!(physics.stats));
            if let (Some(note), Value::Array(notes)) =
                (physics.note, stats.entry("notes").or_insert(json!([])))
            {
                notes.push(note.into());
            }
            files = files.with_json(layout::STATS, &stats);
        }
        self.store(item, Change::Amend, files).await
    }

    pub(super) async fn redraw_icon(&self, folder: Item) -> Result<(), JobError> {
        let result = self.try_redrawing_icon(folder).await;
        if let Err(error) = &result {
            tracing::warn!("the icon of {folder} stays as it is: {error}");
        }
        result
    }

    async fn try_redrawing_icon(&self, folder: Item) -> Result<(), JobError> {
        let (layout, mut settings) = (
            &self.shared.layout,
            self.shared.settings().make.icon.clone(),
        );
        if !layout.is_stored(folder) {
            return Ok(());
        }
        let icon = if folder.kind == Kind::Model {
            let (target, path) = (jobs::model_target(folder.id), layout.folder(folder));
            Overlay::Presets(self.db().icon_presets(&target).await?)
                .apply(&mut settings, &[target]);
            self.work(move |control| jobs::draw_stored_model(&path, &settings, control))
                .await?
        } else {
            let key = layout
                .read_json::<CombinationFile>(folder, layout::COMBINATION)
                .map(|file| file.key)
                .unwrap_or_default();
            let combination = Combination::from_key(&key)?;
            let overlay = Overlay::Presets(
                self.db()
                    .icon_presets(&jobs::combination_target(&combination))
                    .await?,
            );
            self.work(move |control| {
                jobs::draw_build(
                    &control.shared.client,
                    &combination,
                    settings,
                    &overlay,
                    control,
                )
            })
            .await?
            .files
        };
        let files = FileSet::of_icon(icon);
        let checksums = files.checksums.clone();
        // It may have been evicted while its icon was drawn.
        if layout.is_stored(folder) {
            self.store(folder, Change::Amend, files).await?;
            self.free_worker();
            let _ = self
                .shared
                .actors()
                .poller
                .send(RecordChecksums { folder, checksums })
                .await;
        }
        Ok(())
    }
}
