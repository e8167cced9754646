//! How the master link hears of HTTP requests, for its traffic report.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::traffic::Traffic;

/// An inbox of the link's that adds up what it is told. A message for each request would need a
/// queue as long as any flood.
#[derive(Clone, Default)]
pub struct TrafficLog(Arc<Mutex<Traffic>>);

impl TrafficLog {
    /// `route` is one of the router's few patterns.
    pub fn count_request(&self, route: &str, status: u16, bytes: u64, took: Duration) {
        self.lock().count_request(route, status, bytes, took);
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Traffic> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
