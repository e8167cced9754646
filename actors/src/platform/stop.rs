//! Asking the whole process to stop, and noticing that somebody has.

use std::error::Error;
use std::sync::Arc;

use tokio::sync::watch;

#[derive(Clone, Debug)]
pub enum Stop {
    /// Running jobs finish first.
    Retire,
    /// Running jobs are abandoned. The text is the reason, for the log.
    Now(&'static str),
    /// As `Now`, and the process exits with this error.
    Failed(Arc<dyn Error + Send + Sync>),
}

impl Stop {
    pub fn failed(error: impl Error + Send + Sync + 'static) -> Self {
        Self::Failed(Arc::new(error))
    }

    fn abandons_jobs(&self) -> bool {
        !matches!(self, Self::Retire)
    }
}

#[derive(Clone, Default)]
pub struct StopSender(watch::Sender<Option<Stop>>);

impl StopSender {
    /// The first reason stands, unless it was only to retire.
    pub fn request(&self, stop: Stop) {
        self.0.send_if_modified(|current| {
            if current.as_ref().is_some_and(Stop::abandons_jobs) {
                return false;
            }
            *current = Some(stop);
            true
        });
    }

    pub fn receiver(&self) -> StopReceiver {
        StopReceiver(self.0.subscribe())
    }
}

#[derive(Clone)]
pub struct StopReceiver(watch::Receiver<Option<Stop>>);

impl StopReceiver {
    pub fn current(&self) -> Option<Stop> {
        self.0.borrow().clone()
    }

    pub fn is_stopping(&self) -> bool {
        self.0.borrow().is_some()
    }

    pub fn abandons_jobs(&self) -> bool {
        self.0.borrow().as_ref().is_some_and(Stop::abandons_jobs)
    }

    pub async fn until_stopping(&mut self) {
        // Without any sender nobody can ask for a stop, which is as good a time for one as any.
        let _ = self.0.wait_for(Option::is_some).await;
    }

    pub async fn until_jobs_are_abandoned(&mut self) {
        let abandons_jobs = |stop: &Option<Stop>| stop.as_ref().is_some_and(Stop::abandons_jobs);
        let _ = self.0.wait_for(abandons_jobs).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_retirement_gives_way_to_a_stop_and_the_first_stop_stands() {
        let sender = StopSender::default();
        let receiver = sender.receiver();
        assert!(!receiver.is_stopping());

        sender.request(Stop::Retire);
        assert!(receiver.is_stopping());
        assert!(!receiver.abandons_jobs());

        sender.request(Stop::Now("first"));
        sender.request(Stop::Now("second"));
        sender.request(Stop::Retire);
        assert!(matches!(receiver.current(), Some(Stop::Now("first"))));
    }
}
