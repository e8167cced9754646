//! What the Courier does unasked: finding out whether the store can be used, and collecting what no
//! folder has any more.

use std::time::Duration;

use actix::{Handler, Message, ResponseFuture};
use tokio::time::sleep;

use super::{Courier, Desk};
use crate::platform::machine::MIB;
use crate::store::{Collected, StoreError};

const CHECK_INTERVAL: Duration = Duration::from_secs(1);
const LONGEST_COLLECTION_WAIT: Duration = Duration::from_secs(600);

/// A job asks this first, so that nothing is made that could not be kept.
#[derive(Message)]
#[rtype(result = "Result<(), StoreError>")]
pub struct CheckStore;

impl Handler<CheckStore> for Courier {
    type Result = ResponseFuture<Result<(), StoreError>>;

    fn handle(&mut self, _: CheckStore, _: &mut Self::Context) -> Self::Result {
        let desk = self.desk.clone();
        Box::pin(async move {
            desk.with_store(desk.check_store()).await?;
            if desk.has_failed_to_write.get() {
                let probe = desk.parts.store.check_writing(desk.identity()?);
                desk.with_store(probe).await?;
            }
            Ok(())
        })
    }
}

impl Desk {
    /// Checks the store once, and then whenever it is down. Requests cost money, so one that works
    /// is left in peace.
    pub(super) async fn watch_store(&self) {
        let mut has_answered = false;
        loop {
            let is_in_doubt = !has_answered || self.is_down.get();
            if is_in_doubt && self.check_store().await.is_ok() {
                has_answered = true;
                self.note_recovery();
            }
            sleep(CHECK_INTERVAL).await;
        }
    }

    /// A machine that only serves leaves this to the others, and so needs no right to delete.
    pub(super) async fn collect(&self) {
        let machines = self.parts.settings.current().machines.clone();
        if !machines.role.bakes() {
            return;
        }
        let grace = machines.store_grace();
        let mut pointers = self.parts.pointers.clone();
        let mut last = Collected::default();
        loop {
            sleep(grace.min(LONGEST_COLLECTION_WAIT)).await;
            if self.is_down.get() || self.identity().is_err() {
                continue;
            }
            let store = &self.parts.store;
            match store.collect_if_due(&mut pointers, grace, &last).await {
                Ok(None) => {}
                Ok(Some(collected)) => {
                    report(&collected);
                    last = collected;
                }
                Err(error) => tracing::warn!("unused files stay in the store for now: {error}"),
            }
        }
    }
}

fn report(collected: &Collected) {
    if collected.objects > 0 {
        tracing::info!(
            "Deleted {} unused files ({} MiB) from the object store",
            collected.objects,
            collected.bytes / MIB
        );
    }
}
