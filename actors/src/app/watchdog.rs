//! Ends the process when an actor dies. Otherwise it would be a server that silently does nothing.

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::platform::crash;
use crate::platform::lifeline::Lifeline;
use crate::platform::stop::{Stop, StopSender};

pub struct Watchdog {
    sender: UnboundedSender<&'static str>,
    deaths: UnboundedReceiver<&'static str>,
}

#[derive(Debug, thiserror::Error)]
#[error("the {actor_name} died, which is a bug in the server; see its crash report")]
struct ActorDied {
    actor_name: &'static str,
}

impl Watchdog {
    pub fn new() -> Self {
        let (sender, deaths) = unbounded_channel();
        Self { sender, deaths }
    }

    pub fn lifeline(&self, actor_name: &'static str) -> Lifeline {
        Lifeline::new(actor_name, self.sender.clone())
    }

    /// For an actor that has several threads, each of which can die by itself.
    pub fn lifelines(&self, actor_name: &'static str) -> impl Fn() -> Lifeline + use<> {
        let sender = self.sender.clone();
        move || Lifeline::new(actor_name, sender.clone())
    }

    pub async fn run(mut self, stop: StopSender) {
        let Some(actor_name) = self.deaths.recv().await else {
            return;
        };
        // While the server stops, actors end by design.
        if stop.receiver().abandons_jobs() {
            return;
        }
        crash::report_last_panic();
        stop.request(Stop::failed(ActorDied { actor_name }));
    }
}
