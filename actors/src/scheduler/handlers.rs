//! The Scheduler's messages. Each changes what it knows, after which it consults the rules again.

use std::time::Instant;

use actix::{
    ActorFutureExt, AsyncContext, Context, Handler, Message, ResponseActFuture, ResponseFuture,
    WrapFuture,
};
use tokio::sync::oneshot;

use super::Scheduler;
use crate::item::Item;
use crate::jobs::icon::{self, Subjects};
use crate::jobs::purge::{ListBusyItems, Purge, PurgeEvent};
use crate::jobs::view::View;
use crate::jobs::{FreeWorker, JobError};
use crate::messages::{Pause, PollSoon, ReserveMemory, Resume, Want, WantForProperties};
use crate::poller::{RequestRedraws, Rows};

/// Work for an open HTTP request, which goes ahead of the queue and through any pause. If `answer`
/// is dropped, the server is too busy or is stopping.
#[derive(Message)]
#[rtype(result = "()")]
pub struct ShowView {
    pub view: View,
    pub answer: oneshot::Sender<Result<Vec<u8>, JobError>>,
}

/// Draws stored icons again, after all other work. The answer is how many will be.
#[derive(Message)]
#[rtype(result = "Result<usize, JobError>")]
pub struct RedrawIcons(pub Subjects);

/// The answer comes at once, and the progress is in the status.
#[derive(Message)]
#[rtype(result = "Result<(), PurgeRefusal>")]
pub struct StartPurge(pub Purge);

#[derive(Debug, thiserror::Error)]
pub enum PurgeRefusal {
    #[error("another deletion is still running")]
    AlreadyRunning,
    #[error("nothing to delete: give ids, or all")]
    NothingNamed,
}

#[derive(Message)]
#[rtype(result = "()")]
pub struct SettingsChanged;

/// The answer comes when no job is running and every result is recorded.
#[derive(Message)]
#[rtype(result = "()")]
pub struct Drain;

impl Handler<Want> for Scheduler {
    type Result = ();

    fn handle(&mut self, want: Want, context: &mut Context<Self>) {
        self.take_want(want);
        self.advance(context);
    }
}

impl Handler<WantForProperties> for Scheduler {
    type Result = ();

    fn handle(&mut self, want: WantForProperties, context: &mut Context<Self>) {
        self.take_want_for_properties(want);
        self.advance(context);
    }
}

impl Handler<PollSoon> for Scheduler {
    type Result = ();

    fn handle(&mut self, _: PollSoon, context: &mut Context<Self>) {
        self.poll_timer.hurry();
        self.advance(context);
    }
}

impl Handler<Pause> for Scheduler {
    type Result = ();

    fn handle(&mut self, Pause(reason): Pause, _: &mut Context<Self>) {
        self.pauses.insert(reason);
    }
}

impl Handler<Resume> for Scheduler {
    type Result = ();

    fn handle(&mut self, Resume(reason): Resume, context: &mut Context<Self>) {
        self.pauses.remove(&reason);
        self.poll_timer.hurry();
        self.advance(context);
    }
}

impl Handler<SettingsChanged> for Scheduler {
    type Result = ();

    fn handle(&mut self, _: SettingsChanged, context: &mut Context<Self>) {
        let worker_nice = self.parts.settings.current().live.worker_nice;
        if self.worker_nice != worker_nice {
            self.worker_nice = worker_nice;
            self.parts.workers.follow_nice_setting();
        }
        // A limit that was the reason for their failure may have been raised.
        self.physics_failures.forget_all();
        self.poll_timer.hurry();
        self.advance(context);
    }
}

impl Handler<ReserveMemory> for Scheduler {
    type Result = ();

    fn handle(&mut self, message: ReserveMemory, context: &mut Context<Self>) {
        let task = message.task;
        self.memory_waiters.insert(task, message.granted);
        self.rules.reserve_memory(task, message.need);
        self.advance(context);
        if self.rules.waits_for_memory(task) {
            self.ledger.count_memory_wait();
        }
    }
}

impl Handler<FreeWorker> for Scheduler {
    type Result = ();

    fn handle(&mut self, FreeWorker(task): FreeWorker, context: &mut Context<Self>) {
        // A request may have come while the job ran, too late for Storage to hear of it with the
        // files.
        if self.rules.is_requested(task)
            && let Some(item) = task.item()
        {
            self.parts.use_log.note_use(item);
        }
        self.rules.free_worker(task, Instant::now());
        self.advance(context);
    }
}

impl Handler<ShowView> for Scheduler {
    type Result = ();

    fn handle(&mut self, message: ShowView, context: &mut Context<Self>) {
        self.last_ticket += 1;
        if self.rules.add_view(self.last_ticket, Instant::now()) {
            self.waiting_views.insert(self.last_ticket, message);
        }
        self.advance(context);
    }
}

impl Handler<RedrawIcons> for Scheduler {
    type Result = ResponseActFuture<Self, Result<usize, JobError>>;

    fn handle(
        &mut self,
        RedrawIcons(subjects): RedrawIcons,
        _: &mut Context<Self>,
    ) -> Self::Result {
        let services = self.parts.services.clone();
        let folders = async move {
            let folders = icon::folders_of(&services, subjects).await?;
            if services.store.is_some() {
                // Any baker may draw them.
                let request = RequestRedraws(folders.clone());
                services.database.request_redraws.send(request).await??;
            }
            Ok::<_, JobError>(folders)
        };
        let queued = folders.into_actor(self).map(|folders, scheduler, context| {
            let folders = folders?;
            if scheduler.parts.sharing.is_none() {
                scheduler.rules.add_redraws(&folders, Instant::now());
            }
            scheduler.advance(context);
            Ok(folders.len())
        });
        Box::pin(queued)
    }
}

impl Handler<StartPurge> for Scheduler {
    type Result = Result<(), PurgeRefusal>;

    fn handle(&mut self, message: StartPurge, context: &mut Context<Self>) -> Self::Result {
        let StartPurge(purge) = message;
        if self.is_purging {
            return Err(PurgeRefusal::AlreadyRunning);
        }
        if matches!(&purge.rows, Rows::WithIds(ids) if ids.is_empty()) {
            return Err(PurgeRefusal::NothingNamed);
        }
        self.is_purging = true;
        self.ledger.start_purge(&purge);

        let purger = self.parts.purger.clone();
        let running = async move { purger.run(&purge).await };
        context.spawn(running.into_actor(self).map(|result, scheduler, _| {
            if let Err(error) = result {
                tracing::warn!("a deletion from the dashboard stopped early, since {error}");
            }
            scheduler.is_purging = false;
            scheduler.ledger.end_purge();
        }));
        Ok(())
    }
}

impl Handler<PurgeEvent> for Scheduler {
    type Result = ();

    fn handle(&mut self, event: PurgeEvent, _: &mut Context<Self>) {
        self.moved_at = Instant::now();
        self.ledger.add_to_purge(&event);
    }
}

impl Handler<ListBusyItems> for Scheduler {
    type Result = Vec<Item>;

    fn handle(&mut self, _: ListBusyItems, _: &mut Context<Self>) -> Self::Result {
        self.rules.busy_items()
    }
}

impl Handler<Drain> for Scheduler {
    type Result = ResponseFuture<()>;

    fn handle(&mut self, _: Drain, context: &mut Context<Self>) -> Self::Result {
        let (drained, wait) = oneshot::channel();
        self.drain_waiters.push(drained);
        self.advance(context);
        Box::pin(async {
            // If the Scheduler dies, so do its jobs.
            let _ = wait.await;
        })
    }
}
