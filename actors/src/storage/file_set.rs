//! The files for an item's folder, under their stored names.

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde::Serialize;
use ugc_core::make::{Download, IconFiles, ModelFiles, UnlitForm};
use ugc_core::settings::{IconSettings, MakeSettings};

use super::inspection;
use super::layout::{self, CombinationFile};
use super::manifest::{FileRecord, Manifest};
use crate::item::{FileChecksum, Weighed, unix_milliseconds};

#[derive(Default)]
pub struct FileSet {
    /// Contents by name.
    files: BTreeMap<String, Vec<u8>>,
    manifest: Manifest,
    checksums: Vec<FileChecksum>,
}

impl FileSet {
    /// `source_md5` is of the LXFML that the model was made from.
    pub fn of_model(
        model: ModelFiles,
        unlit_form: UnlitForm,
        source_md5: String,
        settings: &MakeSettings,
    ) -> Self {
        let mut set = Self::of_models_icon(model.icon, &settings.icon);
        set.add_download(layout::MESH, model.nif);
        let unlit_name = match unlit_form {
            UnlitForm::Gzip => layout::gzipped(layout::UNLIT_MESH),
            UnlitForm::Delta => layout::delta_of(layout::UNLIT_MESH),
        };
        set.add(unlit_name, model.unlit_nif);
        set.add_json(layout::STATS, &model.stats);
        if let Some(hkx) = model.hkx {
            set.add_download(layout::PHYSICS, hkx);
        }
        set.manifest.source_md5 = Some(source_md5);
        set.manifest.mesh_recipe = Some(settings.mesh_recipe());
        set
    }

    pub fn of_combination(icon: IconFiles, recipe: String, description: &CombinationFile) -> Self {
        let mut set = Self::of_icon(icon, recipe);
        set.add_json(layout::COMBINATION, description);
        set
    }

    pub fn of_models_icon(icon: IconFiles, settings: &IconSettings) -> Self {
        let is_posed = false;
        Self::of_icon(icon, settings.recipe(is_posed))
    }

    /// `ground` is a GLB file.
    pub fn of_picture(png: Vec<u8>, ground: Option<Vec<u8>>, recipe: String) -> Self {
        let mut set = Self::default();
        set.manifest.icon_recipe = Some(recipe);
        set.add(layout::ICON.into(), png);
        if let Some(ground) = ground {
            set.add(layout::GROUND.into(), ground);
        }
        set
    }

    fn of_icon(icon: IconFiles, recipe: String) -> Self {
        let mut set = Self::default();
        set.manifest.icon_recipe = Some(recipe);
        set.add(layout::ICON.into(), icon.png);
        set.add_download(layout::GAME_ICON, icon.dds);
        set
    }

    pub fn add_download(&mut self, name: &str, download: Download) {
        let checksum_file = download.checksum.to_xml().into_bytes();
        self.add(layout::gzipped(name), download.gzip);
        self.add(layout::checksum_of(name), checksum_file);
        self.manifest
            .sd0_chunks
            .insert(name.into(), download.chunks);
        if layout::ANNOUNCED_DOWNLOADS.contains(&name) {
            self.checksums.push(FileChecksum {
                file: name.into(),
                checksum: download.checksum,
            });
        }
    }

    pub fn add_json(&mut self, name: &str, value: &impl Serialize) {
        let json = serde_json::to_vec(value).expect("our own types serialise");
        self.add(name.into(), json);
    }

    fn add(&mut self, name: String, content: Vec<u8>) {
        let record = FileRecord::of(&name, &content);
        self.manifest.files.insert(name.clone(), record);
        self.files.insert(name, content);
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.files.contains_key(name)
    }

    pub(super) fn record_of(&self, name: &str) -> Option<FileRecord> {
        self.manifest.files.get(name).copied()
    }

    /// For a file that comes along from the stored version.
    pub(super) fn record_kept_file(&mut self, name: String, record: FileRecord) {
        self.manifest.files.insert(name, record);
    }

    /// Of a model's files, which are taken to be made now.
    pub fn weigh(&self) -> Option<Weighed> {
        let size_of = |name: &str| Some(self.files.get(name)?.len() as u64);
        Some(Weighed {
            weight: inspection::weigh(self.files.get(layout::STATS)?, size_of)?,
            made_at: unix_milliseconds(SystemTime::now()),
        })
    }

    /// Of the downloads that a world tells clients about.
    pub fn checksums(&self) -> Vec<FileChecksum> {
        self.checksums.clone()
    }

    pub(super) fn mark_requested(&mut self) {
        self.files.insert(layout::REQUESTED.into(), Vec::new());
    }

    /// For files that join a stored version: its manifest goes on describing the files that stay.
    pub(super) fn extend_manifest(&mut self, stored: &Manifest) {
        let own = &mut self.manifest;
        own.source_md5 = stored.source_md5.clone();
        own.mesh_recipe = stored.mesh_recipe.clone();
        if own.icon_recipe.is_none() {
            own.icon_recipe = stored.icon_recipe.clone();
        }
        for (download, chunks) in &stored.sd0_chunks {
            let entry = own.sd0_chunks.entry(download.clone());
            entry.or_insert_with(|| chunks.clone());
        }
    }

    /// Contents by name, with the manifest among them.
    pub fn into_files(mut self) -> BTreeMap<String, Vec<u8>> {
        let manifest = self.manifest.to_bytes();
        self.files.insert(layout::MANIFEST.into(), manifest);
        self.files
    }
}
