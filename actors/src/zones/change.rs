//! A change to a zone's set. It is prepared in staging, and applied under the folder's lock, perhaps
//! much later.

use std::path::PathBuf;

use ugc_core::zones::{self, Layered, ListedZone, Report, SentFile, Set, ZoneFiles};

use super::files::{FileMap, digest_of};
use super::folder::{Manifest, NewSet, PublishedFile, Staging};
use super::status::Action;
use super::{Workshop, ZoneError};
use crate::item::unix_now;

const MAX_NOTE_BYTES: usize = 500;

const WITH_SECOND_CLIENT: &str = "Worlds that start from now on load the zone as it is now. On a stock \
    DLU a running world keeps what it has until it ends, after 30 minutes without players or at \
    /shutdown.";
const WITH_STALE_SECOND_CLIENT: &str = "The worlds of a stock DLU go on loading the old files until \
    `UgcServer zone link` has succeeded.";
const WITHOUT_SECOND_CLIENT: &str = "The worlds of a stock DLU do not read the override folder: run \
    `UgcServer zone link` once. A later DLU with the same zone_override_dir reloads the zone by itself.";

/// A zone, and how it stood when a change to it was begun. That change must undo no later one.
#[derive(Clone)]
pub struct Target {
    pub zone: ListedZone,
    /// Every zone that loads the same files, this one too.
    pub zone_ids: Vec<u32>,
    /// The ids of their sets and backups.
    history: Vec<String>,
}

/// Files on their way in.
pub struct Upload {
    target: Target,
    files: FileMap,
    sent: Vec<SentFile>,
    staging: Staging,
}

/// All is ready for it, and nothing has changed yet.
pub struct Change {
    pub target: Target,
    pub action: Action,
    pub warnings: Vec<String>,
    pub(super) set: Option<NewSet>,
    staging: Staging,
}

/// What has become of an upload.
pub struct Checked {
    pub report: Report,
    /// `None` if the report has errors.
    pub change: Option<Change>,
}

pub struct Applied {
    pub backup_id: Option<String>,
    /// The change's own, and more.
    pub warnings: Vec<String>,
    /// What worlds do about it, as far as that is known without a master.
    pub outlook: &'static str,
}

impl Upload {
    /// Where the next file is to be written.
    pub fn next_place(&self) -> PathBuf {
        self.staging.numbered_file(self.sent.len())
    }

    /// Once that has been done.
    pub fn add(&mut self, file: SentFile) {
        let place = self.next_place();
        self.files
            .0
            .entry(file.name.to_ascii_lowercase())
            .or_insert(place);
        self.sent.push(file);
    }
}

impl Change {
    pub fn id(&self) -> &str {
        &self.staging.id
    }

    pub fn files(&self) -> &[PublishedFile] {
        self.set.as_ref().map_or(&[], |set| &set.manifest.files)
    }
}

impl Workshop {
    pub fn begin_upload(&self, zone: &ListedZone) -> Result<Upload, ZoneError> {
        let (target, staging) = self.begin_change(zone)?;
        Ok(Upload {
            target,
            files: FileMap::default(),
            sent: Vec::new(),
            staging,
        })
    }

    fn begin_change(&self, zone: &ListedZone) -> Result<(Target, Staging), ZoneError> {
        let zone_ids = self.table()?.ids_at(&zone.path);
        let writing = self.overrides.begin_writing()?;
        writing.check_folder_of(zone)?;
        let target = Target {
            zone: zone.clone(),
            history: self.history_of(zone, &zone_ids)?,
            zone_ids,
        };
        Ok((target, writing.stage()?))
    }

    fn history_of(&self, zone: &ListedZone, zone_ids: &[u32]) -> Result<Vec<String>, ZoneError> {
        let mut ids = Vec::from_iter(self.sets_of(zone, zone_ids)?.into_iter().map(|set| set.id));
        for &zone_id in zone_ids {
            ids.extend(self.overrides.backup_ids(zone_id)?);
        }
        Ok(ids)
    }

    pub fn check_is_unchanged(&self, target: &Target) -> Result<(), ZoneError> {
        if self.history_of(&target.zone, &target.zone_ids)? != target.history {
            return Err(ZoneError::Superseded);
        }
        Ok(())
    }

    /// A dry run goes through this too, and drops the change. So it finds all that a publish would.
    pub fn prepare_publish(
        &self,
        upload: Upload,
        who: &str,
        note: &str,
    ) -> Result<Checked, ZoneError> {
        let set = Set {
            zone: &upload.target.zone.path,
            sent: &upload.sent,
            content: &upload.files,
        };
        let report = zones::check(&set, Some(self.client()), &self.limits);
        let mut change = None;
        if report.ok {
            change = Some(self.change_to(upload, &report, who, note)?);
        }
        Ok(Checked { report, change })
    }

    /// `report` is of this upload, and has no error.
    fn change_to(
        &self,
        upload: Upload,
        report: &Report,
        who: &str,
        note: &str,
    ) -> Result<Change, ZoneError> {
        let now = unix_now();
        let mut files = Vec::new();
        for file in &report.files {
            let place = &upload.files.0[&file.path];
            upload.staging.flush_file(place)?;
            files.push(PublishedFile {
                path: file.path.clone(),
                bytes: file.bytes,
                sha256: digest_of(place).map_err(ZoneError::at(place))?.sha256,
                version: file.version,
                who: who.to_owned(),
                when: now,
            });
        }
        let set = NewSet {
            manifest: new_manifest(&upload.target, &upload.staging, who, note, files),
            files: upload.files,
        };
        self.change(upload.target, Action::Publish, Some(set), upload.staging)
    }

    pub fn prepare_restore(
        &self,
        zone: &ListedZone,
        id: &str,
        who: &str,
    ) -> Result<Change, ZoneError> {
        let (target, staging) = self.begin_change(zone)?;
        let mut set = self.overrides.stage_backup(zone, id, &staging)?;
        let note = format!("restored {id}");
        set.manifest = new_manifest(&target, &staging, who, &note, set.manifest.files);
        self.change(target, Action::Restore, Some(set), staging)
    }

    pub fn prepare_clear(&self, zone: &ListedZone) -> Result<Change, ZoneError> {
        let (target, staging) = self.begin_change(zone)?;
        self.change(target, Action::Clear, None, staging)
    }

    fn change(
        &self,
        target: Target,
        action: Action,
        set: Option<NewSet>,
        staging: Staging,
    ) -> Result<Change, ZoneError> {
        let no_files = FileMap::default();
        let new_files = set.as_ref().map_or(&no_files, |set| &set.files);
        let in_use = self.overrides.files_in_use()?;
        let replaced = self.sets_of(&target.zone, &target.zone_ids)?;
        let is_replaced = |path: &String| {
            replaced
                .iter()
                .flat_map(|set| &set.files)
                .any(|file| file.path == *path)
        };
        let mut paths = new_files.0.keys();
        if let Some(path) = paths.find(|path| in_use.0.contains_key(*path) && !is_replaced(path)) {
            return Err(ZoneError::Occupied { path: path.clone() });
        }

        let mut warnings = self.warnings_of_lockout(&target.zone, action, [&in_use, new_files]);
        for other in target.zone_ids.iter().filter(|&&id| id != target.zone.id) {
            let mut warning = format!("zone {other} loads the same files, and so changes too");
            if replaced.iter().any(|set| set.zone_id == *other) {
                warning += "; its set goes to its own backups";
            }
            warnings.push(warning);
        }
        Ok(Change {
            target,
            action,
            warnings,
            set,
            staging,
        })
    }

    fn warnings_of_lockout(
        &self,
        zone: &ListedZone,
        action: Action,
        old_and_new: [&dyn ZoneFiles; 2],
    ) -> Vec<String> {
        let checksum = |files| zones::checksum_of(&zone.path, &Layered(vec![files, self.client()]));
        let clients = zones::checksum_of(&zone.path, self.client());
        let mut warnings = Vec::new();
        let [old, Some(new)] = old_and_new.map(checksum) else {
            return warnings;
        };
        if let Some(old) = old.filter(|&old| old != new && Some(old) != clients) {
            warnings.push(format!(
                "checksum_changed: the zone's checksum goes from {old} to {new}, so players who have \
                 the files of the present set are thrown out until they change them too"
            ));
        }
        // The check says so of a set that is published.
        if action == Action::Restore && Some(new) != clients {
            warnings.push(format!(
                "checksum_changed: the checksum {new} is not the client's, so players need the files \
                 of this set to get in"
            ));
        }
        warnings
    }

    /// After an error the zone has the set that it had.
    pub fn apply(&self, change: Change) -> Result<Applied, ZoneError> {
        let writing = self.overrides.begin_writing()?;
        // Declared after the lock, so that it is cleared up while that is still held.
        let staging = change.staging;
        self.check_is_unchanged(&change.target)?;
        let zone = &change.target.zone;
        let replaced = self.sets_of(zone, &change.target.zone_ids)?;
        let backup_id = writing.swap(zone, &replaced, change.set.as_ref(), &staging)?;

        let mut warnings = change.warnings;
        let outlook = match self.relink(&writing) {
            Ok(()) if self.linked_client().exists() => WITH_SECOND_CLIENT,
            Ok(()) => WITHOUT_SECOND_CLIENT,
            Err(error) => {
                warnings.push(format!(
                    "the second client still has the old files: {error}"
                ));
                WITH_STALE_SECOND_CLIENT
            }
        };
        Ok(Applied {
            backup_id: backup_id.filter(|_| replaced[0].zone_id == zone.id),
            warnings,
            outlook,
        })
    }
}

fn new_manifest(
    target: &Target,
    staging: &Staging,
    who: &str,
    note: &str,
    files: Vec<PublishedFile>,
) -> Manifest {
    Manifest {
        zone_id: target.zone.id,
        id: staging.id.clone(),
        who: who.to_owned(),
        note: note[..note.floor_char_boundary(MAX_NOTE_BYTES)].to_owned(),
        time: unix_now(),
        files,
        replaced_at: None,
    }
}
