//! `upload`: puts the items of the output folder into the object store. It changes nothing in that
//! folder, and a server may run meanwhile.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use clap::Args;
use futures_util::{StreamExt, stream};
use indicatif::ProgressBar;

use super::error::UploadError;
use super::{CommandError, runtime, say};
use crate::db::{Db, Publication, in_time};
use crate::item::Folder;
use crate::platform::blocking;
use crate::platform::machine::MIB;
use crate::settings::Settings;
use crate::storage::integrity::{self, Check, Depth};
use crate::storage::{StoredFiles, Summary, copied_record, layout, read_folder};
use crate::store::{BlobStore, Files, Identity, NewVersion, Pointer, Pointers, Record};

const FOLDERS_AT_ONCE: usize = 4;

#[derive(Args)]
pub struct Arguments {
    /// Forget what the database's last store held, and begin anew with this one. What no output
    /// folder has is then made again
    #[arg(long)]
    new_store: bool,
    /// Do so even if the last store held items that this output folder lacks
    #[arg(long, requires = "new_store")]
    force: bool,
}

pub fn run(arguments: &Arguments) -> Result<(), CommandError> {
    let settings = Settings::load()?;
    settings.check_guarding_keys()?;
    runtime()?.block_on(async {
        let store = BlobStore::open(&settings.machines)?.ok_or(UploadError::NoStore)?;
        let db = Db::open(&settings).await?;
        let result = upload_all(&db, store, settings, arguments).await;
        db.close().await;
        result
    })?;
    Ok(())
}

async fn upload_all(
    db: &Db,
    store: BlobStore,
    settings: Settings,
    arguments: &Arguments,
) -> Result<(), UploadError> {
    let settings = settings.with_dashboard_values(db.web_values().await?);
    db.upgrade().await?;
    let files = StoredFiles::at(settings.output_folder());
    if arguments.new_store && !arguments.force {
        check_that_nothing_is_forgotten(db, &files).await?;
    }
    join(db, &store, arguments.new_store).await?;
    let uploader = Uploader {
        db,
        store,
        pointers: db.all_pointers().await?,
        files,
    };
    uploader.store.check(uploader.pointers.identity).await?;

    let folders: Vec<Folder> = uploader.files.all_folders().collect();
    say(format!(
        "Items in {}: {}",
        settings.output_folder().display(),
        folders.len()
    ));
    let progress = ProgressBar::new(folders.len() as u64);
    let mut totals = Totals::default();
    let uploads = stream::iter(folders).map(async |folder| (folder, uploader.upload(folder).await));
    let mut uploads = uploads.buffer_unordered(FOLDERS_AT_ONCE);
    while let Some((folder, outcome)) = uploads.next().await {
        progress.suspend(|| outcome.map(|outcome| totals.add(folder, outcome)))?;
        progress.inc(1);
    }
    progress.finish_and_clear();
    totals.finish()
}

async fn check_that_nothing_is_forgotten(db: &Db, files: &StoredFiles) -> Result<(), UploadError> {
    let pointers = db.all_pointers().await?;
    let folders = pointers.after(None).map(|(folder, _)| folder);
    match folders.filter(|&folder| !files.is_stored(folder)).count() {
        0 => Ok(()),
        count => Err(UploadError::WouldForget { count }),
    }
}

async fn join(db: &Db, store: &BlobStore, is_new_store: bool) -> Result<(), UploadError> {
    let Identity { database, .. } = db.identify().await?;
    if is_new_store {
        store.remove_marks().await?;
        db.replace_store(store.offer_to(database).await?).await?;
    } else if !db.store_state().await?.identity().has_store() {
        db.accept_store(store.offer_to(database).await?).await?;
    }
    Ok(())
}

struct Uploader<'a> {
    db: &'a Db,
    store: BlobStore,
    pointers: Pointers,
    files: StoredFiles,
}

enum Outcome {
    Uploaded {
        bytes: u64,
    },
    /// The store has this version, or a later one, or has had the folder deleted since.
    NotNeeded,
    Unusable {
        reason: String,
    },
}

impl Uploader<'_> {
    async fn upload(&self, folder: Folder) -> Result<Outcome, UploadError> {
        let path = self.files.path_of(folder);
        let pointer = self.pointers.by_folder.get(&folder);
        if pointer.is_some_and(|pointer| !is_newer(&path, pointer)) {
            return Ok(Outcome::NotNeeded);
        }
        let files = match blocking::run(|| read_if_whole(path)).await {
            Ok(files) => files,
            // A running server has evicted it.
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Outcome::NotNeeded),
            Err(error) => {
                let reason = error.to_string();
                return Ok(Outcome::Unusable { reason });
            }
        };
        let record = Record::of(&files);
        if self.pointers.record_of(folder) == Some(record.digest()) {
            return Ok(Outcome::NotNeeded);
        }

        let summary = Summary::default().with(&files);
        let identity = self.pointers.identity;
        let nothing_kept = Default::default();
        let writing = self
            .store
            .write_version(identity, folder, files, nothing_kept);
        let publication = Publication {
            version: NewVersion {
                folder,
                record: writing.await?,
                summary: summary.to_bytes(),
            },
            follows_change: self.pointers.change_of(folder),
            checksums: summary.checksums,
        };
        if !in_time(self.db.publish(&publication)).await? {
            return Ok(Outcome::NotNeeded);
        }
        let bytes = record.bytes();
        Ok(Outcome::Uploaded { bytes })
    }
}

/// Whether the folder was made here after the store's last change to it, as when the store was
/// switched off for a while.
fn is_newer(folder: &Path, pointer: &Pointer) -> bool {
    let made_at = changed_at(folder).unwrap_or(SystemTime::UNIX_EPOCH);
    copied_record(folder).is_none() && made_at > pointer.time()
}

/// Every change to a folder of ours writes its manifest. Those of DLU's own server have none.
fn changed_at(folder: &Path) -> Option<SystemTime> {
    let modified = |name| folder.join(name).metadata().ok()?.modified().ok();
    modified(layout::MANIFEST).or_else(|| modified(layout::ICON))
}

fn read_if_whole(folder: PathBuf) -> io::Result<Files> {
    let changed_before = changed_at(&folder);
    let damages = Check::without_pauses(&folder, Depth::Thorough).damages()?;
    if !damages.is_empty() {
        return Err(io::Error::other(integrity::describe(&damages)));
    }
    let files = read_folder(&folder)?;
    if !files.contains_key(layout::ICON) {
        return Err(io::Error::other(format!("{} is missing", layout::ICON)));
    }
    if changed_at(&folder) != changed_before {
        return Err(io::Error::other("it was replaced while it was being read"));
    }
    Ok(files)
}

#[derive(Default)]
struct Totals {
    uploaded: u64,
    bytes: u64,
    not_needed: u64,
    unusable: u64,
}

impl Totals {
    fn add(&mut self, folder: Folder, outcome: Outcome) {
        match outcome {
            Outcome::Uploaded { bytes } => {
                self.uploaded += 1;
                self.bytes += bytes;
            }
            Outcome::NotNeeded => self.not_needed += 1,
            Outcome::Unusable { reason } => {
                self.unusable += 1;
                eprintln!("left out: {folder}: {reason}");
            }
        }
    }

    fn finish(self) -> Result<(), UploadError> {
        say(format!(
            "Uploaded: {} ({} MiB). Up to date in the store: {}.",
            self.uploaded,
            self.bytes.div_ceil(MIB),
            self.not_needed
        ));
        match self.unusable {
            0 => Ok(()),
            count => Err(UploadError::LeftOut { count }),
        }
    }
}
