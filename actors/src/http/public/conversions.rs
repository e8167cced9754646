//! The limit on downloads that are converted rather than read from the disk: LXFML, and sd0 of the
//! folders that DLU's own server left.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

const AT_ONCE: usize = 2;
const WAIT_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Conversions(Arc<Semaphore>);

impl Default for Conversions {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(AT_ONCE)))
    }
}

impl Conversions {
    /// The turn lasts until it is dropped. `None` if too many are waiting to get one in time.
    pub async fn wait_for_turn(&self) -> Option<OwnedSemaphorePermit> {
        let acquired = timeout(WAIT_TIMEOUT, self.0.clone().acquire_owned()).await;
        acquired.ok()?.ok()
    }
}
