//! How the watchdog learns that an actor has died.
//!
//! A panic ends an actor and leaves the process alive, and actix reports that only for some kinds
//! of actor. But every kind is dropped when it dies, and with it the lifeline among its fields.

use tokio::sync::mpsc::UnboundedSender;

pub struct Lifeline {
    actor_name: &'static str,
    /// Holds at most one message for each lifeline.
    deaths: UnboundedSender<&'static str>,
}

impl Lifeline {
    pub fn new(actor_name: &'static str, deaths: UnboundedSender<&'static str>) -> Self {
        Self { actor_name, deaths }
    }
}

impl Drop for Lifeline {
    fn drop(&mut self) {
        // Nobody listens once the server has stopped.
        let _ = self.deaths.send(self.actor_name);
    }
}
