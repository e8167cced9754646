//! Changes to zones in a running server: one at a time for each zone, and held while players are in it.
//!
//! No master takes an order to reload from us. A later DLU's master reloads a zone as soon as its files
//! change, so all that can be held back is the change itself.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::Deserialize;
use ugc_core::zones::ListedZone;
use utoipa::ToSchema;

use super::change::Target;
use super::runner::Runner;
use super::status::{State, Status};
use super::statuses::Statuses;
use super::{Change, Records, Workshop, ZoneError};
use crate::link::Census;
use crate::platform::blocking;
use crate::settings::SettingsReceiver;
use crate::zone_access::Actor;

const RECOUNT_INTERVAL: Duration = Duration::from_secs(2);

const WITH_MASTER: &str = "This server cannot order or prevent a reload. Unless its \
    world_watch_seconds is 0, DLU's master restarts the zone's worlds within seconds and moves their \
    players, if a file has changed that they have read. Worlds that start later load the zone as it is \
    now.";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum IfPlayersPresent {
    #[default]
    Hold,
    Move,
}

#[derive(Clone, Copy)]
pub struct Wish {
    pub reload: bool,
    pub if_players_present: IfPlayersPresent,
}

pub struct Publisher {
    settings: SettingsReceiver,
    census: Census,
    pub records: Records,
    pub workshop: Runner,
    pub statuses: Statuses,
    books: Mutex<Books>,
}

/// A zone is known by the path of its `.luz`, since several may share one.
#[derive(Default)]
struct Books {
    claimed: HashSet<String>,
    held: HashMap<String, Held>,
}

struct Held {
    change: Change,
    actor: Actor,
}

/// No other change to the zone is received or applied while this lasts.
pub struct Claim {
    publisher: Arc<Publisher>,
    path: String,
}

#[derive(Clone, Copy)]
struct Presence {
    instances: usize,
    players: u32,
}

impl Publisher {
    pub fn new(settings: SettingsReceiver, census: Census, records: Records) -> Arc<Self> {
        Arc::new(Self {
            workshop: Runner::new(settings.clone()),
            settings,
            census,
            records,
            statuses: Statuses::default(),
            books: Mutex::default(),
        })
    }

    pub fn is_on(&self) -> bool {
        self.settings.current().zones.is_on()
    }

    /// A mistake in this part of the set-up is no reason to keep players from their models.
    pub async fn recover(self: Arc<Self>) {
        if self.is_on()
            && let Err(error) = self.workshop.run(Workshop::recover).await
        {
            tracing::warn!("{error}. No zone can be published until that is mended");
        }
    }

    pub fn claim(self: &Arc<Self>, zone: &ListedZone) -> Result<Claim, ZoneError> {
        let path = zone.path.as_str().to_owned();
        if !self.books().claimed.insert(path.clone()) {
            return Err(ZoneError::InProgress);
        }
        let publisher = self.clone();
        Ok(Claim { publisher, path })
    }

    /// Whether [`Publisher::submit`] would hold the change now. The change is dropped.
    pub async fn try_out(&self, change: Change, wish: Wish) -> Result<bool, ZoneError> {
        let presence = self.count(&change.target).await;
        discard(change).await;
        self.must_hold(presence, wish)
    }

    /// Applies or holds the change. It takes the place of one that is held for the zone.
    pub async fn submit(
        self: &Arc<Self>,
        claim: Claim,
        change: Change,
        wish: Wish,
        actor: &Actor,
    ) -> Result<Status, ZoneError> {
        let presence = self.count(&change.target).await;
        let must_hold = self.must_hold(presence, wish)?;
        let id = change.id().to_owned();
        let zone = change.target.zone.clone();
        self.statuses.add_as_held(&change);
        self.note_presence(&id, presence);

        let superseded = if must_hold {
            actix::spawn(self.clone().keep_trying(zone.clone(), id.clone()));
            let actor = actor.clone();
            self.books()
                .held
                .insert(claim.path.clone(), Held { change, actor })
        } else {
            self.apply(change, presence, actor).await?;
            self.books().held.remove(&claim.path)
        };
        if let Some(held) = superseded {
            self.give_up(held, &ZoneError::Superseded).await;
        }
        self.statuses.get(zone.id, &id)
    }

    async fn keep_trying(self: Arc<Self>, zone: ListedZone, id: String) {
        loop {
            tokio::time::sleep(RECOUNT_INTERVAL).await;
            // A failure is in its status and in the logs.
            let outcome = self.go_on(&zone, &id, IfPlayersPresent::Hold).await;
            if let Err(ZoneError::NotHeld | ZoneError::UnknownChange) = outcome {
                return;
            }
        }
    }

    /// Applies a held change, unless it is to be held still.
    pub async fn go_on(
        self: &Arc<Self>,
        zone: &ListedZone,
        id: &str,
        if_players_present: IfPlayersPresent,
    ) -> Result<Status, ZoneError> {
        let target = self.target_of_held(zone, id)?;
        let looked_at = target.clone();
        let look = self
            .workshop
            .run(move |workshop| workshop.check_is_unchanged(&looked_at));
        // A command or DLU's dashboard may have changed the zone.
        if let Err(error @ ZoneError::Superseded) = look.await {
            self.give_up(self.take_held(zone, id)?, &error).await;
            return Err(error);
        }

        let presence = self.count(&target).await;
        self.note_presence(id, presence);
        let wish = Wish {
            reload: true,
            if_players_present,
        };
        if !self.must_hold(presence, wish)? {
            let _claim = self.claim(zone)?;
            let Held { change, actor } = self.take_held(zone, id)?;
            let applied = self.apply(change, presence, &actor).await;
            self.audit(&actor, zone.id, id).await;
            applied?;
        }
        self.statuses.get(zone.id, id)
    }

    pub async fn cancel(&self, zone: &ListedZone, id: &str) -> Result<Status, ZoneError> {
        self.give_up(self.take_held(zone, id)?, &ZoneError::Cancelled)
            .await;
        self.statuses.get(zone.id, id)
    }

    /// `None` without an answer, or without a master.
    async fn count(&self, target: &Target) -> Option<Presence> {
        if !self.settings.current().links_to_master() {
            return None;
        }
        let mut instances = self.census.ask().await?;
        instances.retain(|instance| target.zone_ids.contains(&instance.zone_id.into()));
        let players = instances.iter().map(|instance| instance.players);
        Some(Presence {
            instances: instances.len(),
            players: players.fold(0, u32::saturating_add),
        })
    }

    /// Without a master there is nothing to wait for: a stock world never reads its files again.
    fn must_hold(&self, presence: Option<Presence>, wish: Wish) -> Result<bool, ZoneError> {
        let wants_hold = wish.reload && wish.if_players_present == IfPlayersPresent::Hold;
        if !wants_hold || !self.settings.current().links_to_master() {
            return Ok(false);
        }
        Ok(presence.ok_or(ZoneError::MasterUnavailable)?.players > 0)
    }

    async fn apply(
        &self,
        change: Change,
        presence: Option<Presence>,
        actor: &Actor,
    ) -> Result<(), ZoneError> {
        let id = change.id().to_owned();
        let zone_id = change.target.zone.id;
        let action = change.action.name();
        self.statuses
            .update(&id, |status| status.state = State::Applying);
        match self.workshop.run(|workshop| workshop.apply(change)).await {
            Ok(mut applied) => {
                tracing::info!("Zone {zone_id}: {action} {id} by {:?}", actor.name);
                if presence.is_some() {
                    applied.outlook = WITH_MASTER;
                }
                self.statuses.finish(&id, applied);
                Ok(())
            }
            Err(error) => {
                tracing::warn!("zone {zone_id} stays as it was, after a failed {action}: {error}");
                self.statuses.fail(&id, &error);
                Err(error)
            }
        }
    }

    async fn give_up(&self, Held { change, actor }: Held, reason: &ZoneError) {
        let id = change.id().to_owned();
        let zone_id = change.target.zone.id;
        discard(change).await;
        self.statuses.fail(&id, reason);
        self.audit(&actor, zone_id, &id).await;
    }

    /// The end of a change that was held, long after the request for it.
    async fn audit(&self, actor: &Actor, zone_id: u32, id: &str) {
        if let Ok(status) = self.statuses.get(zone_id, id) {
            let entry = actor.did(zone_id, status.action.name(), &status.summary());
            self.records.audit(entry).await;
        }
    }

    fn target_of_held(&self, zone: &ListedZone, id: &str) -> Result<Target, ZoneError> {
        self.statuses.get(zone.id, id)?;
        match self.books().held.get(zone.path.as_str()) {
            Some(held) if held.change.id() == id => Ok(held.change.target.clone()),
            _ => Err(ZoneError::NotHeld),
        }
    }

    fn take_held(&self, zone: &ListedZone, id: &str) -> Result<Held, ZoneError> {
        self.statuses.get(zone.id, id)?;
        match self.books().held.entry(zone.path.as_str().to_owned()) {
            Entry::Occupied(held) if held.get().change.id() == id => Ok(held.remove()),
            _ => Err(ZoneError::NotHeld),
        }
    }

    fn note_presence(&self, id: &str, presence: Option<Presence>) {
        if let Some(Presence { instances, players }) = presence {
            self.statuses.update(id, |status| {
                status.players = players;
                status.reload.instances = instances;
            });
        }
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// That deletes its files.
async fn discard(change: Change) {
    blocking::run(|| drop(change)).await;
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.publisher.books().claimed.remove(&self.path);
    }
}
