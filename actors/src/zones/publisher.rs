//! Changes to zones in a running server: one at a time for each zone, and held while players are in it.
//!
//! No master takes an order to reload from us. A later DLU's master reloads a zone as soon as its files
//! change, so all that can be held back is the change itself.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::Deserialize;
use ugc_core::zones::ListedZone;
use utoipa::ToSchema;

use super::status::{Reload, State, Status};
use super::{Change, Records, Workshop, ZoneError};
use crate::item::unix_now;
use crate::link::Census;
use crate::platform::blocking;
use crate::settings::SettingsReceiver;
use crate::zone_access::Actor;

const MAX_STATUSES: usize = 500;
const RECOUNT_INTERVAL: Duration = Duration::from_secs(2);

const WHILE_HELD: &str = "Nothing has changed yet. The files go in when the last player has left the \
    zone, or when you say so. A restart of this server drops them.";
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
    /// It is opened when first needed. Whoever works with it holds the lock, so that the memory and
    /// the core for that are spent only once.
    workshop: Arc<tokio::sync::Mutex<Option<Workshop>>>,
    books: Mutex<Books>,
}

/// A zone is known by the path of its `.luz`, since several may share one.
#[derive(Default)]
struct Books {
    claimed: HashSet<String>,
    held: HashMap<String, Held>,
    /// The oldest first.
    statuses: VecDeque<Status>,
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
            settings,
            census,
            records,
            workshop: Arc::default(),
            books: Mutex::default(),
        })
    }

    pub fn is_on(&self) -> bool {
        self.settings.current().zones.is_on()
    }

    /// A mistake in this part of the set-up is no reason to keep players from their models.
    pub async fn recover(self: Arc<Self>) {
        if self.is_on()
            && let Err(error) = self.work(Workshop::recover).await
        {
            tracing::warn!("{error}. No zone can be published until that is mended");
        }
    }

    /// On a thread that may block.
    pub async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Workshop) -> Result<T, ZoneError> + Send + 'static,
    ) -> Result<T, ZoneError> {
        let settings = self.settings.current();
        let mut slot = self.workshop.clone().lock_owned().await;
        blocking::run(move || {
            let workshop = match slot.take() {
                Some(workshop) => workshop,
                None => Workshop::open(&settings)?,
            };
            work(slot.insert(workshop))
        })
        .await
    }

    pub fn claim(self: &Arc<Self>, zone: &ListedZone) -> Result<Claim, ZoneError> {
        let path = zone.path.as_str().to_owned();
        if !self.books().claimed.insert(path.clone()) {
            return Err(ZoneError::InProgress);
        }
        let publisher = self.clone();
        Ok(Claim { publisher, path })
    }

    /// Whether [`Publisher::submit`] would hold the change now.
    pub async fn would_hold(&self, change: &Change, wish: Wish) -> bool {
        let presence = self.count(&change.zone_ids).await;
        matches!(self.must_hold(presence, wish), Ok(true))
    }

    /// Applies or holds the change. It takes the place of one that is held for the zone.
    pub async fn submit(
        self: &Arc<Self>,
        claim: Claim,
        change: Change,
        wish: Wish,
        actor: &Actor,
    ) -> Result<Status, ZoneError> {
        let presence = self.count(&change.zone_ids).await;
        let must_hold = self.must_hold(presence, wish)?;
        let id = change.id().to_owned();
        self.add_status(&change);
        self.note_presence(&id, presence);
        if !must_hold {
            let status = self.apply(change, presence, actor).await?;
            self.drop_held(&claim.path, &ZoneError::Superseded).await;
            return Ok(status);
        }
        self.drop_held(&claim.path, &ZoneError::Superseded).await;
        let zone = change.zone.clone();
        let actor = actor.clone();
        self.books()
            .held
            .insert(claim.path.clone(), Held { change, actor });
        actix::spawn(
            self.clone()
                .wait_for_players_to_leave(zone.clone(), id.clone()),
        );
        self.status(zone.id, &id)
    }

    async fn wait_for_players_to_leave(self: Arc<Self>, zone: ListedZone, id: String) {
        loop {
            tokio::time::sleep(RECOUNT_INTERVAL).await;
            // A failure is in its status and in the logs.
            if let Err(ZoneError::NotHeld | ZoneError::UnknownChange) =
                self.go_on(&zone, &id, IfPlayersPresent::Hold).await
            {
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
        let zone_ids = self.with_held(zone, id, |held| held.get().change.zone_ids.clone())?;
        let presence = self.count(&zone_ids).await;
        self.note_presence(id, presence);
        let wish = Wish {
            reload: true,
            if_players_present,
        };
        if self.must_hold(presence, wish)? {
            return self.status(zone.id, id);
        }
        let _claim = self.claim(zone)?;
        let Held { change, actor } = self.with_held(zone, id, |held| held.remove())?;
        let action = change.action.name();
        let result = self.apply(change, presence, &actor).await;
        let summary = self.status(zone.id, id)?.summary();
        self.records
            .audit(actor.did(zone.id, action, &summary))
            .await;
        result
    }

    pub fn cancel(&self, zone: &ListedZone, id: &str) -> Result<Status, ZoneError> {
        self.with_held(zone, id, |held| held.remove())?;
        self.fail(id, "cancelled", "it was cancelled while it was held".into());
        self.status(zone.id, id)
    }

    pub fn status(&self, zone_id: u32, id: &str) -> Result<Status, ZoneError> {
        let books = self.books();
        let mut statuses = books.statuses.iter();
        let found = statuses.find(|status| status.zone_id == zone_id && status.publish_id == id);
        found.cloned().ok_or(ZoneError::UnknownChange)
    }

    /// That of the change which is held, or else of the last one.
    pub fn latest_status(&self, zone_id: u32) -> Option<Status> {
        let books = self.books();
        let of_zone = books
            .statuses
            .iter()
            .filter(|status| status.zone_id == zone_id);
        of_zone
            .max_by_key(|status| status.state == State::Held)
            .cloned()
    }

    /// `None` without an answer, or without a master.
    async fn count(&self, zone_ids: &[u32]) -> Option<Presence> {
        if !self.settings.current().links_to_master() {
            return None;
        }
        let mut instances = self.census.ask().await?;
        instances.retain(|instance| zone_ids.contains(&instance.zone_id.into()));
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
    ) -> Result<Status, ZoneError> {
        let (id, zone_id, action) = (change.id().to_owned(), change.zone.id, change.action.name());
        self.update(&id, |status| status.state = State::Applying);
        let applied = match self.work(|workshop| workshop.apply(change)).await {
            Ok(applied) => applied,
            Err(error) => {
                tracing::warn!("zone {zone_id} stays as it was, after a failed {action}: {error}");
                self.fail(&id, error.code(), error.to_string());
                return Err(error);
            }
        };
        tracing::info!("Zone {zone_id}: {action} {id} by {:?}", actor.name);
        self.update(&id, |status| {
            status.state = State::Done;
            status.finished_at = Some(unix_now());
            status.reload.message = presence.map_or(applied.outlook(), |_| WITH_MASTER);
            status.backup_id = applied.backup_id;
            status.warnings = applied.warnings;
        });
        self.status(zone_id, &id)
    }

    async fn drop_held(&self, path: &str, reason: &ZoneError) {
        let Some(Held { change, actor }) = self.books().held.remove(path) else {
            return;
        };
        self.fail(change.id(), reason.code(), reason.to_string());
        let result = format!("{} ({})", reason.code(), change.id());
        let entry = actor.did(change.zone.id, change.action.name(), &result);
        drop(change);
        self.records.audit(entry).await;
    }

    fn with_held<T>(
        &self,
        zone: &ListedZone,
        id: &str,
        act: impl FnOnce(std::collections::hash_map::OccupiedEntry<String, Held>) -> T,
    ) -> Result<T, ZoneError> {
        use std::collections::hash_map::Entry::Occupied;

        self.status(zone.id, id)?;
        match self.books().held.entry(zone.path.as_str().to_owned()) {
            Occupied(held) if held.get().change.id() == id => Ok(act(held)),
            _ => Err(ZoneError::NotHeld),
        }
    }

    fn add_status(&self, change: &Change) {
        let statuses = &mut self.books().statuses;
        let oldest_finished = statuses
            .iter()
            .position(|status| status.finished_at.is_some());
        if let Some(index) = oldest_finished.filter(|_| statuses.len() >= MAX_STATUSES) {
            statuses.remove(index);
        }
        statuses.push_back(Status {
            publish_id: change.id().to_owned(),
            zone_id: change.zone.id,
            action: change.action,
            state: State::Held,
            players: 0,
            reload: Reload {
                message: WHILE_HELD,
                ..Reload::default()
            },
            finished_at: None,
            backup_id: None,
            warnings: Vec::new(),
            error: None,
            message: None,
        });
    }

    fn note_presence(&self, id: &str, presence: Option<Presence>) {
        if let Some(Presence { instances, players }) = presence {
            self.update(id, |status| {
                status.players = players;
                status.reload.instances = instances;
            });
        }
    }

    fn fail(&self, id: &str, code: &'static str, message: String) {
        self.update(id, |status| {
            status.state = State::Failed;
            status.finished_at = Some(unix_now());
            status.reload.message = "It has changed nothing.";
            status.error = Some(code);
            status.message = Some(message);
        });
    }

    fn update(&self, id: &str, change: impl FnOnce(&mut Status)) {
        let statuses = &mut self.books().statuses;
        if let Some(status) = statuses.iter_mut().find(|status| status.publish_id == id) {
            change(status);
        }
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.publisher.books().claimed.remove(&self.path);
    }
}
