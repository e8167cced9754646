//! The game client and the override folder together. All that is done with them blocks, and must not be
//! called from async code.

use std::sync::Arc;

use ugc_core::client::Client;
use ugc_core::zones::{Limits, ListedZone, ZoneFiles, ZoneTable};

use super::folder::{Manifest, OverrideFolder, Writing};
use super::{LinkedClient, ZoneError};
use crate::game_client::GameClient;
use crate::settings::Settings;

pub struct Workshop {
    game: GameClient,
    pub overrides: OverrideFolder,
    pub limits: Limits,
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
        find_zone(&*self.table()?, id)
    }

    /// Those whose `.luz` the client has.
    pub fn shipped_zones(&self) -> Result<Vec<ListedZone>, ZoneError> {
        let is_shipped = |zone: &&ListedZone| self.client().has(zone.path.as_str());
        Ok(self.table()?.all().filter(is_shipped).cloned().collect())
    }

    /// The zone's own set, or else that of a zone which loads the same files.
    pub fn set_in_use(&self, zone: &ListedZone) -> Result<Option<Manifest>, ZoneError> {
        let zone_ids = self.table()?.ids_at(&zone.path);
        self.set_in_use_among(zone, &zone_ids)
    }

    /// For a caller that has the table, since getting it means looking for changes in the client.
    pub fn set_in_use_among(
        &self,
        zone: &ListedZone,
        zone_ids: &[u32],
    ) -> Result<Option<Manifest>, ZoneError> {
        Ok(self.sets_of(zone, zone_ids)?.into_iter().next())
    }

    /// The zone's own first.
    pub(super) fn sets_of(
        &self,
        zone: &ListedZone,
        zone_ids: &[u32],
    ) -> Result<Vec<Manifest>, ZoneError> {
        let mut sets = Vec::new();
        for &id in zone_ids {
            sets.extend(self.overrides.manifest(id, &zone.path)?);
        }
        sets.sort_by_key(|set| set.zone_id != zone.id);
        Ok(sets)
    }

    /// Finishes or undoes what a writer has left that died.
    pub fn recover(&self) -> Result<(), ZoneError> {
        self.relink(&self.overrides.begin_writing()?)
    }

    pub(super) fn relink(&self, writing: &Writing) -> Result<(), ZoneError> {
        let linked = self.linked_client();
        if linked.exists() && linked.find_stale()?.is_some() {
            linked.build(writing)?;
        }
        Ok(())
    }
}

pub fn find_zone(table: &ZoneTable, id: u32) -> Result<ListedZone, ZoneError> {
    table.get(id).cloned().ok_or(ZoneError::UnknownZone { id })
}
