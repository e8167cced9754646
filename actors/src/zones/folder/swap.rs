//! Replacing a zone's set whole. Its folder is built anew in staging, with all that belongs to other
//! zones, and takes the old one's place in one step.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use ugc_core::zones::ListedZone;

use super::staging::real_place;
use super::{BACKUP_FILES, BACKUP_MANIFEST, BACKUPS, MAPS, Manifest, Staging, Writing};
use crate::item::unix_now;
use crate::zones::ZoneError;
use crate::zones::files::{FileMap, sorted_entries};

pub struct NewSet {
    pub manifest: Manifest,
    /// In staging, and flushed.
    pub files: FileMap,
}

impl Writing<'_> {
    /// Fails if a link on the way to the zone's folder could lead outside.
    pub fn check_folder_of(&self, zone: &ListedZone) -> Result<(), ZoneError> {
        real_place(&self.folder.root, &place_of(zone))?;
        Ok(())
    }

    /// `replaced` are the sets that go, each to its own zone's backups. Without a new set the zone is
    /// the client's again. Returns the id of those backups, if any are kept.
    pub fn swap(
        &self,
        zone: &ListedZone,
        replaced: &[Manifest],
        new: Option<&NewSet>,
        staging: &Staging,
    ) -> Result<Option<String>, ZoneError> {
        let place = place_of(zone);
        let present = real_place(&self.folder.root, &place)?;
        let built = staging.path("new");
        carry_over(&present, &built, &self.paths_of(zone, replaced), staging)?;
        if let Some(new) = new {
            add_set(zone, new, &built, staging)?;
        }

        let now = unix_now();
        let backup_id = format!("{now}-{}", staging.id);
        let backed_up = if self.folder.max_backups > 0 {
            replaced
        } else {
            &[]
        };
        let result = backed_up
            .iter()
            .try_for_each(|set| self.back_up(set, &backup_id, now, staging))
            .and_then(|()| staging.put_in_place(&built, &place));
        for set in replaced {
            match result {
                Ok(()) => self.prune_backups(set.zone_id, zone),
                Err(_) => self.delete_backup(set.zone_id, &backup_id),
            }
        }
        result?;
        Ok((!backed_up.is_empty()).then_some(backup_id))
    }

    /// With their manifests.
    fn paths_of(&self, zone: &ListedZone, sets: &[Manifest]) -> HashSet<PathBuf> {
        let maps = self.folder.maps();
        let mut paths = HashSet::new();
        for set in sets {
            paths.insert(maps.join(zone.path.beside(&Manifest::file_name(set.zone_id))));
            paths.extend(set.files.iter().map(|file| maps.join(&file.path)));
        }
        paths
    }

    fn back_up(
        &self,
        set: &Manifest,
        id: &str,
        now: i64,
        staging: &Staging,
    ) -> Result<(), ZoneError> {
        let built = staging.path(&format!("backup-{}", set.zone_id));
        staging.create_folder(&built)?;
        for file in &set.files {
            let source = self.folder.maps().join(&file.path);
            // A set that has lost a file must not keep a good one from taking its place.
            if source.exists() {
                staging.link(&source, &built.join(BACKUP_FILES).join(&file.path))?;
            }
        }
        let manifest = Manifest {
            replaced_at: Some(now),
            ..set.clone()
        };
        staging.write(&built.join(BACKUP_MANIFEST), &manifest.to_json())?;
        staging.put_in_place(&built, &format!("{BACKUPS}/{}/{id}", set.zone_id))
    }

    fn prune_backups(&self, zone_id: u32, zone: &ListedZone) {
        let backups = self.folder.backups(zone_id, &zone.path).unwrap_or_default();
        for backup in backups.iter().skip(self.folder.max_backups) {
            self.delete_backup(zone_id, &backup.id);
        }
    }

    /// One that stays does no harm. Its manifest goes first, so that half of one is never listed.
    fn delete_backup(&self, zone_id: u32, id: &str) {
        let Ok(folder) = real_place(&self.folder.root, &format!("{BACKUPS}/{zone_id}/{id}")) else {
            return;
        };
        if fs::remove_file(folder.join(BACKUP_MANIFEST)).is_ok() {
            let _ = fs::remove_dir_all(folder);
        }
    }
}

fn place_of(zone: &ListedZone) -> String {
    format!("{MAPS}/{}", zone.path.folder())
}

/// Links all that is under `from`, except what is `left_out`.
fn carry_over(
    from: &Path,
    to: &Path,
    left_out: &HashSet<PathBuf>,
    staging: &Staging,
) -> Result<(), ZoneError> {
    staging.create_folder(to)?;
    for entry in staging.attempt(from, || sorted_entries(from))? {
        let source = entry.path();
        let target = to.join(entry.file_name());
        if entry.file_type().map_err(ZoneError::at(&source))?.is_dir() {
            carry_over(&source, &target, left_out, staging)?;
        } else if !left_out.contains(&source) {
            staging.link(&source, &target)?;
        }
    }
    Ok(())
}

fn add_set(
    zone: &ListedZone,
    set: &NewSet,
    built: &Path,
    staging: &Staging,
) -> Result<(), ZoneError> {
    let folder_length = zone.path.beside("").len();
    for (path, staged) in &set.files.0 {
        let target = real_place(built, &path[folder_length..])?;
        if target.exists() {
            return Err(ZoneError::Occupied { path: path.clone() });
        }
        staging.link(staged, &target)?;
    }
    let manifest = built.join(Manifest::file_name(zone.id));
    staging.write(&manifest, &set.manifest.to_json())
}
