//! All that is done with zones, between the game client and the override folder. Everything here
//! blocks, and must not be called from async code.

use std::path::PathBuf;
use std::sync::Arc;

use ugc_core::client::Client;
use ugc_core::zones::{
    self, Difference, Layered, Limits, ListedZone, Map, Report, SentFile, Set, Zone, ZoneFiles,
    ZoneTable,
};

use super::files::{FileMap, digest_of};
use super::folder::{Manifest, NewSet, OverrideFolder, PublishedFile, Staging, Writing};
use super::status::Action;
use super::{LinkedClient, ZoneError};
use crate::game_client::GameClient;
use crate::item::unix_now;
use crate::settings::Settings;

const MAX_NOTE_BYTES: usize = 500;
/// For a page or an answer. The commands list more.
const MAX_LISTED_CHANGES: usize = 200;
const MAP_SIDE: u32 = 1024;

pub struct Workshop {
    game: GameClient,
    pub overrides: OverrideFolder,
    pub limits: Limits,
}

/// Files on their way in.
pub struct Upload {
    staging: Staging,
    sent: Vec<SentFile>,
    files: FileMap,
}

/// All is ready for it, and nothing has changed yet.
pub struct Change {
    pub zone: ListedZone,
    pub action: Action,
    /// Every zone that loads the same files, this one too.
    pub zone_ids: Vec<u32>,
    /// The ids of the sets that were in use when it was prepared.
    follows: Vec<String>,
    set: Option<NewSet>,
    staging: Staging,
}

pub struct Applied {
    pub backup_id: Option<String>,
    pub warnings: Vec<String>,
    /// Whether there is a second client for a stock DLU's worlds.
    pub is_linked: bool,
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
    pub fn open(settings: &Settings) -> Result<Self, ZoneError> {
        let own = &settings.zones;
        if !own.is_on() {
            return Err(ZoneError::Off);
        }
        let game = GameClient::open(settings)?;
        let root = settings.path(&own.zone_override_dir);
        let res = game.library.client().res();
        Ok(Self {
            overrides: OverrideFolder::at(&root, res, own.zone_publish_max_backups)?,
            game,
            limits: own.limits(),
        })
    }

    pub fn client(&self) -> &Client {
        self.game.library.client()
    }

    pub fn linked_client(&self) -> LinkedClient<'_> {
        LinkedClient {
            overrides: &self.overrides,
            client: self.client(),
        }
    }

    pub fn table(&self) -> Result<Arc<ZoneTable>, ZoneError> {
        self.game.follow_changes();
        Ok(self.game.zone_table()?)
    }

    pub fn zone(&self, id: u32) -> Result<ListedZone, ZoneError> {
        self.table()?
            .get(id)
            .cloned()
            .ok_or(ZoneError::UnknownZone { id })
    }

    /// Those whose `.luz` the client has.
    pub fn shipped_zones(&self) -> Result<Vec<ListedZone>, ZoneError> {
        let is_shipped = |zone: &&ListedZone| {
            let name = format!("maps/{}", zone.path.as_str());
            self.client().file_size(&name).is_some()
        };
        Ok(self.table()?.all().filter(is_shipped).cloned().collect())
    }

    /// The zone's own set, or else that of a zone which loads the same files.
    pub fn set_in_use(&self, zone: &ListedZone) -> Result<Option<Manifest>, ZoneError> {
        Ok(self
            .sets_of(zone, &self.table()?.ids_at(&zone.path))?
            .into_iter()
            .next())
    }

    /// The zone's own first.
    fn sets_of(&self, zone: &ListedZone, zone_ids: &[u32]) -> Result<Vec<Manifest>, ZoneError> {
        let mut sets = Vec::new();
        for &id in zone_ids {
            sets.extend(self.overrides.manifest(id, &zone.path)?);
        }
        sets.sort_by_key(|set| set.zone_id != zone.id);
        Ok(sets)
    }

    pub fn begin_upload(&self) -> Result<Upload, ZoneError> {
        Ok(Upload {
            staging: self.overrides.begin_writing()?.stage()?,
            sent: Vec::new(),
            files: FileMap::default(),
        })
    }

    pub fn check(&self, zone: &ListedZone, upload: &Upload) -> Report {
        let set = Set {
            zone: &zone.path,
            sent: &upload.sent,
            content: &upload.files,
        };
        zones::check(&set, Some(self.client()), &self.limits)
    }

    /// `report` is of this upload, and has no error.
    pub fn prepare_publish(
        &self,
        zone: &ListedZone,
        upload: Upload,
        report: &Report,
        who: &str,
        note: &str,
    ) -> Result<Change, ZoneError> {
        let now = unix_now();
        let mut files = Vec::new();
        for file in &report.files {
            let place = &upload.files.0[&file.path];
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
            manifest: new_manifest(zone, &upload.staging, who, note, files),
            files: upload.files,
        };
        self.change(zone, Action::Publish, Some(set), upload.staging)
    }

    pub fn prepare_restore(
        &self,
        zone: &ListedZone,
        id: &str,
        who: &str,
    ) -> Result<Change, ZoneError> {
        let staging = self.overrides.begin_writing()?.stage()?;
        let mut set = self.overrides.stage_backup(zone, id, &staging)?;
        let note = format!("restored {id}");
        set.manifest = new_manifest(zone, &staging, who, &note, set.manifest.files);
        self.change(zone, Action::Restore, Some(set), staging)
    }

    pub fn prepare_clear(&self, zone: &ListedZone) -> Result<Change, ZoneError> {
        let staging = self.overrides.begin_writing()?.stage()?;
        self.change(zone, Action::Clear, None, staging)
    }

    fn change(
        &self,
        zone: &ListedZone,
        action: Action,
        set: Option<NewSet>,
        staging: Staging,
    ) -> Result<Change, ZoneError> {
        let zone_ids = self.table()?.ids_at(&zone.path);
        let in_use = self.sets_of(zone, &zone_ids)?;
        Ok(Change {
            zone: zone.clone(),
            action,
            zone_ids,
            follows: in_use.into_iter().map(|set| set.id).collect(),
            set,
            staging,
        })
    }

    /// After an error the zone has the set that it had.
    pub fn apply(&self, change: Change) -> Result<Applied, ZoneError> {
        let writing = self.overrides.begin_writing()?;
        // Declared after the lock, so that it is cleared up while that is still held.
        let staging = change.staging;
        let zone = &change.zone;
        let replaced = self.sets_of(zone, &change.zone_ids)?;
        if !replaced.iter().map(|set| &set.id).eq(&change.follows) {
            return Err(ZoneError::Superseded);
        }
        let backup_id = writing.swap(zone, &replaced, change.set.as_ref(), &staging)?;

        let mut warnings = Vec::new();
        for other in change.zone_ids.iter().filter(|&&id| id != zone.id) {
            let mut warning = format!("zone {other} loads the same files, and so has changed too");
            if backup_id.is_some() && replaced.iter().any(|set| set.zone_id == *other) {
                warning += "; its set is among its own backups";
            }
            warnings.push(warning);
        }
        if let Err(error) = self.relink(&writing) {
            warnings.push(format!(
                "the second client still has the old files; run `UgcServer zone link`: {error}"
            ));
        }
        Ok(Applied {
            backup_id: backup_id.filter(|_| replaced[0].zone_id == zone.id),
            warnings,
            is_linked: self.linked_client().exists(),
        })
    }

    /// Finishes or undoes what a writer has left that died.
    pub fn recover(&self) -> Result<(), ZoneError> {
        self.relink(&self.overrides.begin_writing()?)
    }

    fn relink(&self, writing: &Writing) -> Result<(), ZoneError> {
        let linked = self.linked_client();
        if linked.exists() && linked.find_stale()?.is_some() {
            linked.build(writing)?;
        }
        Ok(())
    }

    /// Of what worlds load now, from the client's own files.
    pub fn difference(&self, zone: &ListedZone) -> Result<Difference, ZoneError> {
        self.compare_with_client(zone, &self.overrides.files_in_use()?)
    }

    pub fn difference_of(
        &self,
        zone: &ListedZone,
        upload: &Upload,
    ) -> Result<Difference, ZoneError> {
        self.compare_with_client(zone, &upload.files)
    }

    fn compare_with_client(
        &self,
        zone: &ListedZone,
        files: &dyn ZoneFiles,
    ) -> Result<Difference, ZoneError> {
        let layered = Layered(vec![files, self.client()]);
        let old = Zone::load(&zone.path, self.client())?;
        let new = Zone::load(&zone.path, &layered)?;
        Ok(zones::compare(&old, &new, MAX_LISTED_CHANGES)?)
    }

    /// Of what worlds load now, with marks where that is not the client's.
    pub fn map(&self, zone: &ListedZone) -> Result<Map, ZoneError> {
        let files = self.overrides.files_in_use()?;
        let difference = self.compare_with_client(zone, &files)?;
        let layered = Layered(vec![&files, self.client()]);
        let loaded = Zone::load(&zone.path, &layered)?;
        Ok(zones::draw_map(&loaded, Some(&difference), MAP_SIDE)?)
    }
}

fn new_manifest(
    zone: &ListedZone,
    staging: &Staging,
    who: &str,
    note: &str,
    files: Vec<PublishedFile>,
) -> Manifest {
    Manifest {
        zone_id: zone.id,
        id: staging.id.clone(),
        who: who.to_owned(),
        note: note[..note.floor_char_boundary(MAX_NOTE_BYTES)].to_owned(),
        time: unix_now(),
        files,
        replaced_at: None,
    }
}

impl Applied {
    /// What worlds do about it, for a server that no master has told anything.
    pub fn outlook(&self) -> &'static str {
        if self.is_linked {
            "Worlds that start from now on load the zone as it is now. On a stock DLU a running world \
             keeps what it has until it ends, after 30 minutes without players or at /shutdown."
        } else {
            "The worlds of a stock DLU do not read the override folder: run `UgcServer zone link` \
             once. A later DLU with the same zone_override_dir reloads the zone by itself."
        }
    }
}
