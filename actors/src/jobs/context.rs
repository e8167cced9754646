//! What a job may ask of the actors.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use actix::{Addr, Message, Recipient};
use ugc_core::make::BASE_JOB_BYTES;

use super::{JobError, StoreRequests};
use crate::item::Item;
use crate::messages::{MemoryNeed, ReserveMemory, Task};
use crate::platform::blocking;
use crate::platform::machine::MIB;
use crate::poller::{
    AbandonClaim, ClaimRow, Cost, DbPoller, ForgetRedraw, MeasureSource, ReadChecksums,
    ReadContents, ReadIconPresets, ReadOwnerName, ReadRecordedWeight, ReadSource, RecordChecksums,
    RecordOutcome, RecordWeight, RequestRedraws, Reset, SetCombination, SetDrawnKey,
};
use crate::settings::{Settings, SettingsReceiver};
use crate::status::metrics::JobMetrics;
use crate::storage::{
    Inspect, ListFolders, OpenMesh, ReadStats, RememberBuild, Remove, Storage, Store, StoredFiles,
};
use crate::worker::{Done, JobControl, Work, WorkerPool};

/// A job's base memory has room for a source of this size.
const SMALL_SOURCE_BYTES: u64 = MIB;
/// On its way from the database a source is in the driver's buffer, in a row, and in our hands.
const COPIES_OF_A_SOURCE: u64 = 3;

/// One run of a task that the Scheduler has started. It holds a worker and its share of memory
/// until it ends or calls [`Job::free_worker`].
pub struct Job {
    pub services: Rc<Services>,
    pub task: Task,
    pub control: Arc<JobControl>,
    pub started: Instant,
    /// It was interrupted before, and no other job runs beside it.
    pub runs_alone: bool,
    /// A client is waiting for it.
    pub is_requested: bool,
}

pub struct Services {
    pub database: DatabaseRequests,
    pub storage: StorageRequests,
    /// `None` without an object store.
    pub store: Option<StoreRequests>,
    /// For workers to read the meshes of a property, which are too many to be opened for them.
    pub stored_files: StoredFiles,
    pub workers: WorkerPool,
    pub reserve_memory: Recipient<ReserveMemory>,
    pub free_worker: Recipient<FreeWorker>,
    pub settings: SettingsReceiver,
    pub metrics: JobMetrics,
    /// The ids of models whose mesh has changed, for the master link to pass on.
    pub new_meshes: crossbeam_channel::Sender<i64>,
}

/// To the Scheduler: the task needs its worker and its memory no more, although it has not ended.
#[derive(Message)]
#[rtype(result = "()")]
pub struct FreeWorker(pub Task);

pub struct DatabaseRequests {
    pub(super) claim_row: Recipient<ClaimRow>,
    pub(super) measure_source: Recipient<MeasureSource>,
    pub(super) read_source: Recipient<ReadSource>,
    pub(super) read_checksums: Recipient<ReadChecksums>,
    pub(super) read_icon_presets: Recipient<ReadIconPresets>,
    pub(super) read_owner_name: Recipient<ReadOwnerName>,
    pub(super) set_combination: Recipient<SetCombination>,
    pub(super) reset: Recipient<Reset>,
    pub(super) abandon_claim: Recipient<AbandonClaim>,
    pub(super) record_outcome: Recipient<RecordOutcome>,
    pub(super) record_checksums: Recipient<RecordChecksums>,
    pub(super) forget_redraw: Recipient<ForgetRedraw>,
    pub request_redraws: Recipient<RequestRedraws>,
    pub(super) read_contents: Recipient<ReadContents>,
    pub(super) set_drawn_key: Recipient<SetDrawnKey>,
    pub(super) read_recorded_weight: Recipient<ReadRecordedWeight>,
    pub(super) record_weight: Recipient<RecordWeight>,
}

impl DatabaseRequests {
    pub fn to(poller: &Addr<DbPoller>) -> Self {
        Self {
            claim_row: poller.clone().recipient(),
            measure_source: poller.clone().recipient(),
            read_source: poller.clone().recipient(),
            read_checksums: poller.clone().recipient(),
            read_icon_presets: poller.clone().recipient(),
            read_owner_name: poller.clone().recipient(),
            set_combination: poller.clone().recipient(),
            reset: poller.clone().recipient(),
            abandon_claim: poller.clone().recipient(),
            record_outcome: poller.clone().recipient(),
            record_checksums: poller.clone().recipient(),
            forget_redraw: poller.clone().recipient(),
            request_redraws: poller.clone().recipient(),
            read_contents: poller.clone().recipient(),
            set_drawn_key: poller.clone().recipient(),
            read_recorded_weight: poller.clone().recipient(),
            record_weight: poller.clone().recipient(),
        }
    }
}

pub struct StorageRequests {
    pub(super) inspect: Recipient<Inspect>,
    pub(super) read_stats: Recipient<ReadStats>,
    pub(super) open_mesh: Recipient<OpenMesh>,
    pub(super) list_folders: Recipient<ListFolders>,
    pub(super) store: Recipient<Store>,
    pub(super) remove: Recipient<Remove>,
    pub(super) remember_build: Recipient<RememberBuild>,
}

impl StorageRequests {
    pub fn to(storage: &Addr<Storage>) -> Self {
        Self {
            inspect: storage.clone().recipient(),
            read_stats: storage.clone().recipient(),
            open_mesh: storage.clone().recipient(),
            list_folders: storage.clone().recipient(),
            store: storage.clone().recipient(),
            remove: storage.clone().recipient(),
            remember_build: storage.clone().recipient(),
        }
    }
}

impl Job {
    pub(super) fn database(&self) -> &DatabaseRequests {
        &self.services.database
    }

    pub(super) fn storage(&self) -> &StorageRequests {
        &self.services.storage
    }

    pub(super) fn settings(&self) -> Arc<Settings> {
        self.services.settings.current()
    }

    /// For the list of running jobs. A job that claims a row gets the name with its claim.
    pub(super) async fn look_up_owner(&self, row: Item) -> Result<(), JobError> {
        let request = ReadOwnerName(row);
        let name = self.database().read_owner_name.send(request).await??;
        self.control.owner_name.get_or_init(|| name);
        Ok(())
    }

    /// `None` if the row is gone.
    pub(super) async fn read_source(&self, item: Item) -> Result<Option<Vec<u8>>, JobError> {
        let database = self.database();
        let size = database.measure_source.send(MeasureSource(item)).await??;
        if size > SMALL_SOURCE_BYTES {
            self.reserve_memory_for_step(BASE_JOB_BYTES + COPIES_OF_A_SOURCE * size)
                .await;
        }
        Ok(database.read_source.send(ReadSource::of(item)).await??)
    }

    async fn reserve_memory_for_step(&self, bytes: u64) {
        let (granted, grant) = crossbeam_channel::bounded(1);
        self.services.reserve_memory.do_send(ReserveMemory {
            task: self.task,
            need: MemoryNeed {
                bytes,
                is_peak: false,
            },
            granted,
        });
        // Only a Scheduler that has died gives no grant, and this job dies with it.
        let _ = blocking::run(move || grant.recv()).await;
    }

    pub(super) async fn run_on_worker<W: Work>(
        &self,
        work: W,
    ) -> Result<Done<W::Output>, JobError> {
        let control = self.control.clone();
        Ok(self.services.workers.run(self.task, control, work).await?)
    }

    /// What the job has cost from its start until now.
    pub(super) fn cost<Output>(&self, done: &Done<Output>) -> Cost {
        Cost {
            wall_time: self.started.elapsed(),
            cpu_time: done.cpu_time,
            memory_bytes: done.memory_bytes,
        }
    }

    /// Lets the next job have the worker while this one's result is written to the database.
    pub(super) fn free_worker(&self) {
        self.services.free_worker.do_send(FreeWorker(self.task));
    }
}
