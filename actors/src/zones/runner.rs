//! The workshop, for async code. It does one thing at a time, so that the memory and the core for that
//! are spent only once.

use std::sync::{Arc, Mutex, PoisonError};

use ugc_core::zones::{ListedZone, ZoneTable};

use super::workshop::find_zone;
use super::{Workshop, ZoneError};
use crate::platform::blocking;
use crate::settings::SettingsReceiver;

pub struct Runner {
    settings: SettingsReceiver,
    /// It is opened when first needed.
    workshop: Arc<tokio::sync::Mutex<Option<Workshop>>>,
    last_table: Mutex<Option<Arc<ZoneTable>>>,
}

impl Runner {
    pub fn new(settings: SettingsReceiver) -> Self {
        Self {
            settings,
            workshop: Arc::default(),
            last_table: Mutex::default(),
        }
    }

    /// On a thread that may block.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Workshop) -> Result<T, ZoneError> + Send + 'static,
    ) -> Result<T, ZoneError> {
        let settings = self.settings.current();
        let mut slot = self.workshop.clone().lock_owned().await;
        blocking::run(move || {
            let workshop = match slot.take() {
                Some(workshop) => workshop,
                None => Workshop::open(&settings)?,
            };
            work(slot.insert(workshop))
        })
        .await
    }

    /// While the workshop is busy, the table as it was last read will do.
    pub async fn table(&self) -> Result<Arc<ZoneTable>, ZoneError> {
        let last_table = || {
            self.last_table
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        let last = last_table().clone();
        if let Some(table) = last.filter(|_| self.workshop.try_lock().is_err()) {
            return Ok(table);
        }
        let table = self.run(Workshop::table).await?;
        *last_table() = Some(table.clone());
        Ok(table)
    }

    pub async fn zone(&self, id: u32) -> Result<ListedZone, ZoneError> {
        find_zone(&*self.table().await?, id)
    }
}
