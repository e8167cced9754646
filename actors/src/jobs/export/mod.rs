//! Properties as a zip file, which is sent while it is written.
//!
//! An export is a series of steps, each on one model. In a server each step is a job of its own,
//! within the limits of any other, so that no worker ever waits for a slow download.

mod archive;
mod meshes;
mod report;

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ugc_core::formats::lxfml::Merger;
use ugc_core::formats::source;
use ugc_core::make::BASE_JOB_BYTES;
use ugc_core::settings::MakeSettings;
use ugc_core::supervisor::Supervisor;

pub use self::archive::file_name_part;
use self::archive::{Archive, Packing};
use self::report::Report;
use super::{Blame, JobError};
use crate::game_client::GameClient;
use crate::item::Folder;
use crate::property::{Contents, Layout};
use crate::storage::StoredFiles;
use crate::worker::WorkError;

/// Deflate gives at most about this many bytes for one.
const MAX_INFLATION: usize = 1032;

/// Where an export runs: in the server, or on the command line.
pub trait Host {
    /// `None` if there is no such property.
    async fn contents(&self, property_id: i64) -> Result<Option<Contents>, JobError>;

    /// A model's `lxfml`, as stored. `None` if there is no such row.
    async fn source(&self, model_id: i64) -> Result<Option<Vec<u8>>, JobError>;

    async fn work<T: Send + 'static>(
        &self,
        step: impl FnOnce(&GameClient, &dyn Supervisor) -> Result<T, WorkError> + Send + 'static,
    ) -> Result<T, JobError>;

    /// The next bytes of the zip file.
    async fn send(&self, bytes: Vec<u8>) -> io::Result<()>;
}

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error(transparent)]
    Job(#[from] JobError),
    #[error("cannot write the zip file: {0}")]
    Write(#[from] io::Error),
    #[error("property {0} was deleted during the export")]
    PropertyIsGone(i64),
    #[error("{0} was changed or evicted during the export; export again")]
    Changed(Folder),
}

/// What was written of one property.
pub struct Exported {
    pub folder: String,
    pub models: usize,
    /// What its files leave out, a sentence each.
    pub notes: Vec<String>,
}

pub struct Export<H> {
    host: H,
    stored_files: StoredFiles,
    settings: Arc<MakeSettings>,
    archive: Shared<Archive>,
}

/// What the steps hand on to each other. Only one runs at a time.
struct Shared<T>(Arc<Mutex<T>>);

impl<T> Shared<T> {
    fn new(value: T) -> Self {
        Self(Arc::new(Mutex::new(value)))
    }

    fn share(&self) -> Self {
        Self(self.0.clone())
    }

    fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<H: Host> Export<H> {
    pub fn new(host: H, stored_files: StoredFiles, settings: MakeSettings) -> Self {
        Self {
            host,
            stored_files,
            settings: Arc::new(settings),
            archive: Shared::new(Archive::new()),
        }
    }

    /// Writes the whole zip file, with a folder for each property.
    pub async fn run(self, property_ids: &[i64]) -> Result<Vec<Exported>, ExportError> {
        let mut exported = Vec::new();
        for &id in property_ids {
            let contents = self.host.contents(id).await?;
            exported.push(
                self.add(&contents.ok_or(ExportError::PropertyIsGone(id))?)
                    .await?,
            );
        }
        self.archive.lock().finish()?;
        self.send_what_is_written().await?;
        Ok(exported)
    }

    async fn add(&self, contents: &Contents) -> Result<Exported, ExportError> {
        let folder = self.archive.lock().enter_folder_of(&contents.property);
        let layout = Layout::of(&contents.placed);
        let mut report = Report::new(contents, &layout, &self.stored_files);
        self.add_own_lxfml_files(contents, &mut report).await?;
        self.add_merged_lxfml(&layout, &mut report).await?;
        self.add_glb_and_picture(contents, &layout, &mut report)
            .await?;
        self.add_file("placements.json", Packing::Text, report.to_json())
            .await?;
        Ok(Exported {
            folder,
            models: contents.placed.len(),
            notes: report.summary(),
        })
    }

    async fn add_own_lxfml_files(
        &self,
        contents: &Contents,
        report: &mut Report,
    ) -> Result<(), ExportError> {
        let max_bytes = self.settings.limits.max_lxfml_bytes();
        for model_id in contents.model_ids() {
            let Some(blob) = self.host.source(model_id).await? else {
                continue;
            };
            let archive = self.archive.share();
            let step = self.host.work(move |_, supervisor| {
                let inflated_bytes = max_bytes.min(MAX_INFLATION * blob.len());
                supervisor
                    .reserve_memory(BASE_JOB_BYTES + 2 * (blob.len() + inflated_bytes) as u64)?;
                let (name, content) = match source::unwrap(&blob, max_bytes) {
                    Ok(lxfml) => (format!("models/{model_id}.lxfml"), lxfml),
                    // Its owner needs the blob as it is to mend it.
                    Err(_) => (format!("models/{model_id}.bin"), blob.as_slice().into()),
                };
                let mut archive = archive.lock();
                archive.start_file(&name, Packing::Text)?;
                archive.write(&content, supervisor)?;
                Ok(name)
            });
            report.set_file(model_id, step.await?);
            self.send_what_is_written().await?;
        }
        Ok(())
    }

    async fn add_merged_lxfml(
        &self,
        layout: &Layout,
        report: &mut Report,
    ) -> Result<(), ExportError> {
        self.add_file("property.lxfml", Packing::Text, Merger::HEAD.into())
            .await?;
        let max_bytes = self.settings.limits.max_lxfml_bytes();
        let merger = Shared::new(Merger::default());
        for mesh in &layout.meshes {
            let Some(model) = mesh.folder.item() else {
                continue;
            };
            let Some(blob) = self.host.source(model.id).await? else {
                continue;
            };
            let blob = Arc::new(blob);
            for &copy in &mesh.copies {
                let blob = blob.clone();
                let merger = merger.share();
                let archive = self.archive.share();
                let step = self.host.work(move |_, supervisor| {
                    let bricks =
                        merger
                            .lock()
                            .add(&blob, max_bytes, &copy.placement, supervisor)?;
                    archive.lock().write(bricks.as_bytes(), supervisor)
                });
                if let Some(error) = fault_of_the_model(step.await)? {
                    report.add_note(copy.row, format!("it is not in property.lxfml: {error}"));
                }
                self.send_what_is_written().await?;
            }
        }
        self.append(Merger::TAIL.into()).await
    }

    /// Later steps may append to it.
    async fn add_file(
        &self,
        name: &'static str,
        packing: Packing,
        content: Vec<u8>,
    ) -> Result<(), ExportError> {
        self.archive
            .lock()
            .start_file(name, packing)
            .map_err(JobError::from)?;
        self.append(content).await
    }

    async fn append(&self, content: Vec<u8>) -> Result<(), ExportError> {
        let archive = self.archive.share();
        let step = self
            .host
            .work(move |_, supervisor| archive.lock().write(&content, supervisor));
        step.await?;
        self.send_what_is_written().await
    }

    async fn send_what_is_written(&self) -> Result<(), ExportError> {
        let bytes = self.archive.lock().take_written();
        Ok(self.host.send(bytes).await?)
    }
}

/// Such a fault costs the export one model. Any other ends it.
fn fault_of_the_model(result: Result<(), JobError>) -> Result<Option<JobError>, JobError> {
    match result {
        Ok(()) => Ok(None),
        Err(error) if is_about_its_input(&error) => Ok(Some(error)),
        Err(error) => Err(error),
    }
}

/// A step that has run out of CPU time may have written half of something.
fn is_about_its_input(error: &JobError) -> bool {
    let is_cut_off = matches!(error, JobError::Work(WorkError::OverCpuLimit { .. }));
    error.blame() == Blame::Item && !is_cut_off
}
