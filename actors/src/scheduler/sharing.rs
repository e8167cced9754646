//! The Scheduler's part among several machines: passing requests on, and making nothing on a machine
//! that only serves.

use std::time::Instant;

use actix::{Context, Handler, Recipient};
use tokio::sync::watch;

use super::Scheduler;
use crate::messages::{SharedWant, Task, Want, WantForProperties, WantedElsewhere};
use crate::poller::{Bakers, Polled, ShareWants};

/// What the Scheduler is given when there is an object store.
pub struct Sharing {
    pub bakers: watch::Receiver<Bakers>,
    pub share_wants: Recipient<ShareWants>,
}

impl Scheduler {
    fn bakes(&self) -> bool {
        self.parts.settings.current().machines.role.bakes()
    }

    fn is_stepping_in(&self) -> bool {
        let may_step_in = self.parts.settings.current().machines.serve_steps_in;
        let sharing = self.parts.sharing.as_ref();
        may_step_in && sharing.is_some_and(|sharing| sharing.bakers.borrow().are_all_gone)
    }

    /// On a front, whether the work that is due moves elsewhere.
    pub(super) fn is_work_moving_elsewhere(&self) -> bool {
        let sharing = self.parts.sharing.as_ref().filter(|_| !self.bakes());
        sharing.is_some_and(|sharing| sharing.bakers.borrow().is_any_moving)
    }

    pub(super) fn take_want(&mut self, want: Want) {
        self.share(vec![SharedWant {
            want,
            is_urgent: true,
        }]);
        if self.bakes() || self.is_stepping_in() {
            self.rules.want(&want, Instant::now());
        }
    }

    pub(super) fn take_want_for_properties(&mut self, wanted: WantForProperties) {
        if self.bakes() {
            return self.rules.want_for_properties(wanted, Instant::now());
        }
        let shared = |task| SharedWant {
            want: Want {
                task,
                owner: None,
                address: None,
            },
            is_urgent: wanted.is_looked_at,
        };
        self.share(wanted.tasks.iter().copied().map(shared).collect());
    }

    fn share(&self, wants: Vec<SharedWant>) {
        if let Some(sharing) = &self.parts.sharing {
            sharing.share_wants.do_send(ShareWants(wants));
        }
    }

    /// A front that steps in finishes what a baker has left, since that may be wanted too, and
    /// nobody may claim it in the usual way.
    pub(super) fn own_share_of(&self, polled: Polled) -> Polled {
        if self.bakes() {
            return polled;
        }
        let mut share = Polled::default();
        if self.is_stepping_in() {
            share.interrupted = polled.interrupted;
        }
        share
    }
}

impl Handler<WantedElsewhere> for Scheduler {
    type Result = ();

    fn handle(&mut self, WantedElsewhere(wants): WantedElsewhere, context: &mut Context<Self>) {
        let now = Instant::now();
        for SharedWant { want, is_urgent } in wants {
            if let Task::Make(item) = want.task {
                tracing::debug!("Another machine wants {item}");
            }
            let is_for_properties = want.task.folder_for_properties().is_some();
            if is_for_properties && self.bakes() {
                let wanted = WantForProperties {
                    tasks: vec![want.task],
                    is_looked_at: is_urgent,
                };
                self.rules.want_for_properties(wanted, now);
            } else if !is_for_properties && (self.bakes() || self.is_stepping_in()) {
                self.rules.want(&want, now);
            }
        }
        self.advance(context);
    }
}
