//! Downloads that are converted rather than read from the disk: LXFML, and sd0 of the folders that
//! DLU's own server left. Few conversions run at once, and each client has one at a time.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::packed_cache::PackedCache;
use crate::messages::ClientAddress;

const AT_ONCE: usize = 2;
const WAIT_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Conversions {
    turns: Arc<Semaphore>,
    /// One permit for each client that is waiting or has a turn.
    clients: Mutex<HashMap<ClientAddress, Weak<Semaphore>>>,
    cache: Mutex<PackedCache>,
}

/// It lasts until it is dropped.
pub struct Turn {
    _of_client: OwnedSemaphorePermit,
    _of_all: OwnedSemaphorePermit,
}

impl Default for Conversions {
    fn default() -> Self {
        Self {
            turns: Arc::new(Semaphore::new(AT_ONCE)),
            clients: Mutex::default(),
            cache: Mutex::default(),
        }
    }
}

impl Conversions {
    /// `None` if too many are waiting to get one in time.
    pub async fn wait_for_turn(&self, address: ClientAddress) -> Option<Turn> {
        let both_permits = async {
            Some(Turn {
                _of_client: self.semaphore_of(address).acquire_owned().await.ok()?,
                _of_all: self.turns.clone().acquire_owned().await.ok()?,
            })
        };
        timeout(WAIT_TIMEOUT, both_permits).await.ok()?
    }

    fn semaphore_of(&self, address: ClientAddress) -> Arc<Semaphore> {
        let mut clients = self.clients.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(semaphore) = clients.get(&address).and_then(Weak::upgrade) {
            return semaphore;
        }
        clients.retain(|_, semaphore| semaphore.strong_count() > 0);
        let semaphore = Arc::new(Semaphore::new(1));
        clients.insert(address, Arc::downgrade(&semaphore));
        semaphore
    }

    pub(super) fn cache(&self) -> MutexGuard<'_, PackedCache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
