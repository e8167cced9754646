//! What has become of the latest changes. It is kept in memory only.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::change::Applied;
use super::status::{Reload, State, Status};
use super::{Change, ZoneError};
use crate::item::unix_now;

const MAX_STATUSES: usize = 500;
const WHILE_HELD: &str = "Nothing has changed yet. The files go in when the last player has left the \
    zone, or when you say so. A restart of this server drops them.";

/// The oldest first.
#[derive(Default)]
pub struct Statuses(Mutex<VecDeque<Status>>);

impl Statuses {
    pub fn get(&self, zone_id: u32, id: &str) -> Result<Status, ZoneError> {
        let all = self.all();
        let found = all
            .iter()
            .find(|status| status.zone_id == zone_id && status.publish_id == id);
        found.cloned().ok_or(ZoneError::UnknownChange)
    }

    /// Of these zones: the change that is held, or else the last one.
    pub fn latest(&self, zone_ids: &[u32]) -> Option<Status> {
        let all = self.all();
        let of_zones = all
            .iter()
            .filter(|status| zone_ids.contains(&status.zone_id));
        of_zones
            .max_by_key(|status| status.state == State::Held)
            .cloned()
    }

    pub(super) fn add_as_held(&self, change: &Change) {
        let mut all = self.all();
        let oldest_finished = all.iter().position(|status| status.finished_at.is_some());
        if let Some(index) = oldest_finished.filter(|_| all.len() >= MAX_STATUSES) {
            all.remove(index);
        }
        all.push_back(Status {
            publish_id: change.id().to_owned(),
            zone_id: change.target.zone.id,
            action: change.action,
            state: State::Held,
            players: 0,
            reload: Reload {
                message: WHILE_HELD,
                ..Reload::default()
            },
            finished_at: None,
            backup_id: None,
            warnings: change.warnings.clone(),
            error: None,
            message: None,
        });
    }

    pub(super) fn finish(&self, id: &str, applied: Applied) {
        self.update(id, |status| {
            status.state = State::Done;
            status.finished_at = Some(unix_now());
            status.reload.message = applied.outlook;
            status.backup_id = applied.backup_id;
            status.warnings = applied.warnings;
        });
    }

    pub(super) fn fail(&self, id: &str, error: &ZoneError) {
        self.update(id, |status| {
            status.state = State::Failed;
            status.finished_at = Some(unix_now());
            status.reload.message = "It has changed nothing.";
            status.error = Some(error.code());
            status.message = Some(error.to_string());
        });
    }

    pub(super) fn update(&self, id: &str, change: impl FnOnce(&mut Status)) {
        if let Some(status) = self.all().iter_mut().find(|status| status.publish_id == id) {
            change(status);
        }
    }

    fn all(&self) -> MutexGuard<'_, VecDeque<Status>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
