//! The settings in force, as the parts of a running server see them.

use std::sync::Arc;

use tokio::sync::watch;

use super::Settings;

/// Follows reloads. Only the SettingsKeeper has the other end.
#[derive(Clone)]
pub struct SettingsReceiver(watch::Receiver<Arc<Settings>>);

impl SettingsReceiver {
    pub fn of(sender: &watch::Sender<Arc<Settings>>) -> Self {
        Self(sender.subscribe())
    }

    pub fn current(&self) -> Arc<Settings> {
        self.0.borrow().clone()
    }

    pub fn current_and_mark_seen(&mut self) -> Arc<Settings> {
        self.0.borrow_and_update().clone()
    }

    /// Waits for settings that this receiver has not seen.
    pub async fn changed(&mut self) {
        if self.0.changed().await.is_err() {
            // The keeper is gone, so they never change again.
            std::future::pending().await
        }
    }
}
