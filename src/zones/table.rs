//! The zones that the client's database lists.

use std::collections::BTreeMap;

use super::ZonePath;
use crate::client::database;
use crate::formats::fdb::Row;

const TABLE: &str = "ZoneTable";

/// Those whose row names a `.luz` in a folder. Many of these files do not exist.
#[derive(Default)]
pub struct ZoneTable(BTreeMap<u32, ListedZone>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedZone {
    pub id: u32,
    pub path: ZonePath,
    /// It may be empty.
    pub title: String,
}

impl ZoneTable {
    /// `select` gives some columns of all rows of a table.
    pub fn read<Error>(
        mut select: impl FnMut(&'static str, &[&'static str]) -> Result<Vec<Row>, Error>,
    ) -> Result<Self, Error> {
        let names = select(TABLE, &["zoneID", "zoneName"])?;
        let titles = select(TABLE, &["zoneID", "DisplayDescription"]).unwrap_or_default();
        let titles = database::by_id(&titles);
        let mut zones = BTreeMap::new();
        for (id, row) in database::by_id(&names) {
            let title = titles.get(&id).map(|row| database::text(&row[1]));
            if let Ok(id) = u32::try_from(id)
                && let Some(path) = ZonePath::from_table(&database::text(&row[1]))
            {
                let title = title.unwrap_or_default();
                zones.insert(id, ListedZone { id, path, title });
            }
        }
        Ok(Self(zones))
    }

    pub fn get(&self, id: u32) -> Option<&ListedZone> {
        self.0.get(&id)
    }

    /// By ascending id.
    pub fn all(&self) -> impl Iterator<Item = &ListedZone> {
        self.0.values()
    }

    /// All zones that load this `.luz`. There can be several.
    pub fn ids_at(&self, path: &ZonePath) -> Vec<u32> {
        let at_path = self.all().filter(|zone| zone.path == *path);
        at_path.map(|zone| zone.id).collect()
    }
}
