//! Asking the master which worlds run, and how many players each has.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::timeout;

use super::packets::Instance;

const ANSWER_TIMEOUT: Duration = Duration::from_secs(3);

/// All who ask at the same time share one request.
#[derive(Clone, Default)]
pub struct Census {
    is_wanted: Arc<AtomicBool>,
    answers: watch::Sender<Vec<Instance>>,
}

impl Census {
    /// `None` if no master has answered in time.
    pub async fn ask(&self) -> Option<Vec<Instance>> {
        let mut answers = self.answers.subscribe();
        self.is_wanted.store(true, Relaxed);
        timeout(ANSWER_TIMEOUT, answers.changed())
            .await
            .ok()?
            .ok()?;
        Some(answers.borrow().clone())
    }

    pub(super) fn take_request(&self) -> bool {
        self.is_wanted.swap(false, Relaxed)
    }

    pub(super) fn answer(&self, instances: Vec<Instance>) {
        self.answers.send_replace(instances);
    }
}
