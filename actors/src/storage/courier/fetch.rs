//! Bringing a folder from the object store into the output folder. Every file is checked against its
//! hash before any is put in place.

use std::collections::hash_map::Entry;

use actix::{AsyncContext, Handler, Message, WrapFuture};
use tokio::sync::oneshot;

use super::{Courier, Desk};
use crate::digest::Digest;
use crate::item::Folder;
use crate::messages::LostInStore;
use crate::storage::cache::{Install, copied_record};
use crate::store::StoreError;

pub(super) const AT_ONCE: usize = 4;
pub(super) const MAX_WAITING: usize = 256;
/// A larger folder is fetched alone.
pub(super) const MAX_KIB_IN_MEMORY: u32 = 64 << 10;

pub(super) type Answer = oneshot::Sender<Result<(), StoreError>>;

/// When the answer is `Ok`, the output folder has the version that counts, unless the store has none
/// or it has just been replaced. The fetch goes on if `answer` is dropped.
#[derive(Message)]
#[rtype(result = "()")]
pub struct Fetch {
    pub folder: Folder,
    pub answer: Answer,
}

impl Handler<Fetch> for Courier {
    type Result = ();

    fn handle(&mut self, Fetch { folder, answer }: Fetch, context: &mut Self::Context) {
        // Here and below, whoever asked may have stopped waiting.
        if self.desk.record_to_fetch(folder).is_none() {
            let _ = answer.send(Ok(()));
            return;
        }
        let mut fetches = self.desk.fetches.borrow_mut();
        let is_full = fetches.len() >= MAX_WAITING;
        match fetches.entry(folder) {
            Entry::Occupied(mut waiting) => {
                waiting.get_mut().retain(|answer| !answer.is_closed());
                waiting.get_mut().push(answer);
            }
            Entry::Vacant(_) if is_full => {
                let _ = answer.send(Err(StoreError::Busy));
            }
            Entry::Vacant(place) => {
                place.insert(vec![answer]);
                let desk = self.desk.clone();
                let fetching = async move { desk.fetch_and_answer(folder).await };
                context.spawn(fetching.into_actor(self));
            }
        }
    }
}

impl Desk {
    fn record_to_fetch(&self, folder: Folder) -> Option<Digest> {
        let record = self.parts.pointers.borrow().record_of(folder)?;
        let is_cached = copied_record(&self.layout.folder(folder)) == Some(record);
        if is_cached && self.layout.is_stored(folder) {
            return None;
        }
        Some(record)
    }

    async fn fetch_and_answer(&self, folder: Folder) {
        let turn = self.fetch_turns.acquire().await;
        let result = match self.record_to_fetch(folder) {
            Some(record) => self.with_store(self.fetch(folder, record)).await,
            None => Ok(()),
        };
        drop(turn);
        let answers = self.fetches.borrow_mut().remove(&folder);
        for answer in answers.unwrap_or_default() {
            let _ = answer.send(result.clone());
        }
    }

    async fn fetch(&self, folder: Folder, record: Digest) -> Result<(), StoreError> {
        let result = self.download_and_install(folder, record).await;
        match &result {
            Err(damage @ StoreError::Damaged { .. }) => {
                self.report_loss(folder, record, damage).await?;
            }
            Err(error) if error.setting().is_some() => {
                // One file that cannot be read is no reason to stop using the others.
                self.check_store().await?;
                if self.last_unreadable.replace(Some(folder)) != Some(folder) {
                    tracing::warn!("{folder} cannot be fetched, though the store answers: {error}");
                }
            }
            _ => {}
        }
        result
    }

    pub(super) async fn report_loss(
        &self,
        folder: Folder,
        record: Digest,
        damage: &StoreError,
    ) -> Result<(), StoreError> {
        // In the wrong store, or one that is not mounted, everything would seem to be lost.
        self.check_store().await?;
        tracing::warn!("{folder} is made again if its row allows: {damage}");
        let lost = LostInStore { folder, record };
        Ok(self.parts.lost_in_store.send(lost).await?)
    }

    async fn download_and_install(&self, folder: Folder, digest: Digest) -> Result<(), StoreError> {
        let record = self.parts.store.read_record(folder, digest).await?;
        let kib = (record.bytes() >> 10).min(MAX_KIB_IN_MEMORY.into());
        let _room = self.kib_in_memory.acquire_many(kib as u32).await;
        let install = Install {
            folder,
            record: digest,
            files: self.parts.store.read_files(&record).await?,
        };
        let installed = self.parts.install.send(install).await?;
        installed.map_err(|error| StoreError::Cache(error.to_string()))?;
        self.parts.status.send_modify(|status| status.fetched += 1);
        Ok(())
    }
}
