//! How a zone differs from the client's own, as a list and as a map.

use ugc_core::zones::{self, Difference, Layered, ListedZone, Map, Zone, ZoneFiles};

use super::{Change, FileMap, Workshop, ZoneError};

/// For a page. `zone diff` lists more.
const MAX_LISTED_CHANGES: usize = 200;
const MAP_SIDE: u32 = 1024;

impl Workshop {
    /// Of the files that are in use.
    pub fn difference(&self, zone: &ListedZone) -> Result<Difference, ZoneError> {
        self.difference_with(zone, &self.overrides.files_in_use()?)
    }

    /// As it would be after the change.
    pub fn difference_after(&self, change: &Change) -> Result<Difference, ZoneError> {
        let no_files = FileMap::default();
        let files = change.set.as_ref().map_or(&no_files, |set| &set.files);
        self.difference_with(&change.target.zone, files)
    }

    pub fn difference_with(
        &self,
        zone: &ListedZone,
        files: &dyn ZoneFiles,
    ) -> Result<Difference, ZoneError> {
        let layered = Layered(vec![files, self.client()]);
        self.compare_with_client(zone, &Zone::load(&zone.path, &layered)?)
    }

    /// Of the files that are in use.
    pub fn map(&self, zone: &ListedZone) -> Result<Map, ZoneError> {
        let files = self.overrides.files_in_use()?;
        let layered = Layered(vec![&files, self.client()]);
        let loaded = Zone::load(&zone.path, &layered)?;
        let difference = self.compare_with_client(zone, &loaded)?;
        Ok(zones::draw_map(&loaded, Some(&difference), MAP_SIDE)?)
    }

    fn compare_with_client(&self, zone: &ListedZone, new: &Zone) -> Result<Difference, ZoneError> {
        let old = Zone::load(&zone.path, self.client())?;
        Ok(zones::compare(&old, new, MAX_LISTED_CHANGES)?)
    }
}
