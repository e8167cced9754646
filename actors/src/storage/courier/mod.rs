//! The Courier actor, which carries folders to the object store and back. It has a thread of its
//! own, since it hashes all that it carries. It runs only when the settings name a store.

mod fetch;
mod upkeep;
mod upload;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use actix::{Actor, Addr, Arbiter, AsyncContext, Context, Recipient, WrapFuture};
use tokio::sync::{Semaphore, watch};

pub use fetch::Fetch;
pub use upkeep::CheckStore;
pub use upload::Upload;

use super::cache::Install;
use super::layout::Layout;
use crate::item::Folder;
use crate::messages::LostInStore;
use crate::platform::faults;
use crate::platform::lifeline::Lifeline;
use crate::platform::stop::StopReceiver;
use crate::settings::SettingsReceiver;
use crate::status::StoreStatus;
use crate::store::{BlobStore, Identity, Pointers, StoreError};

/// What the Courier is given.
pub struct CourierParts {
    pub store: BlobStore,
    pub settings: SettingsReceiver,
    pub pointers: watch::Receiver<Pointers>,
    pub status: watch::Sender<StoreStatus>,
    pub stop: StopReceiver,
    // To Storage.
    pub install: Recipient<Install>,
    // To the DbPoller.
    pub lost_in_store: Recipient<LostInStore>,
}

pub struct Courier {
    desk: Rc<Desk>,
    _lifeline: Lifeline,
}

/// What the actor's futures share. All run on its thread.
struct Desk {
    parts: CourierParts,
    layout: Layout,
    /// Whom to tell of each fetch that waits or runs.
    fetches: RefCell<HashMap<Folder, Vec<fetch::Answer>>>,
    fetch_turns: Semaphore,
    kib_in_memory: Semaphore,
    /// While it is, nothing is tried but the check for its end.
    is_down: Cell<bool>,
    last_fault: RefCell<StoreError>,
    /// If so, the store may still be read, and the job that met this has reported it.
    has_failed_to_write: Cell<bool>,
    /// Clients ask for it again and again, and the log need not say so each time.
    last_unreadable: Cell<Option<Folder>>,
}

impl Actor for Courier {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        faults::allow_killing(context, "courier");
        context.set_mailbox_capacity(fetch::MAX_WAITING);
        let desk = self.desk.clone();
        let duties = async move {
            tokio::join!(desk.watch_store(), desk.collect());
        };
        context.spawn(duties.into_actor(self));
    }
}

impl Courier {
    pub fn start(parts: CourierParts, lifeline: Lifeline) -> Addr<Self> {
        Self::start_in_arbiter(&Arbiter::new().handle(), |_| Self {
            desk: Rc::new(Desk {
                layout: Layout::new(parts.settings.current().output_folder()),
                parts,
                fetches: RefCell::default(),
                fetch_turns: Semaphore::new(fetch::AT_ONCE),
                kib_in_memory: Semaphore::new(fetch::MAX_KIB_IN_MEMORY as usize),
                is_down: Cell::new(false),
                last_fault: RefCell::new(StoreError::NotJoined),
                has_failed_to_write: Cell::new(false),
                last_unreadable: Cell::new(None),
            }),
            _lifeline: lifeline,
        })
    }
}

impl Desk {
    fn identity(&self) -> Result<Identity, StoreError> {
        let identity = self.parts.pointers.borrow().identity;
        if !identity.has_store() {
            return Err(StoreError::NotJoined);
        }
        Ok(identity)
    }

    /// Fails at once while the store is known to be down, and as soon as the server stops.
    async fn with_store<T>(
        &self,
        work: impl Future<Output = Result<T, StoreError>>,
    ) -> Result<T, StoreError> {
        if self.is_down.get() {
            return Err(self.last_fault.borrow().clone());
        }
        let mut stop = self.parts.stop.clone();
        tokio::select! {
            result = work => result,
            () = stop.until_jobs_are_abandoned() => Err(StoreError::Stopping),
        }
    }

    /// If this fails, the store counts as down.
    async fn check_store(&self) -> Result<(), StoreError> {
        let checked = self.parts.store.check(self.identity()?).await;
        checked.inspect_err(|error| self.note_fault(error))
    }

    /// An error that is only about one folder says nothing about the store.
    fn note_fault(&self, error: &StoreError) {
        if error.setting().is_none() {
            return;
        }
        self.is_down.set(true);
        self.last_fault.replace(error.clone());
        self.parts.status.send_modify(|status| {
            if status.problem.replace(error.to_string()).is_none() {
                tracing::warn!("{error}. Cached files are served meanwhile");
            }
        });
    }

    fn note_recovery(&self) {
        self.is_down.set(false);
        self.parts.status.send_modify(|status| {
            if status.problem.take().is_some() {
                tracing::info!("The object store answers again");
            }
        });
    }
}
