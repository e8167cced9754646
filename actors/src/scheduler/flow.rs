//! One job from start to end. It only passes messages: the work is on a worker, and the writes are Storage's.

use std::sync::Arc;
use std::time::Instant;

use actix::Addr;
use crossbeam_channel::Sender;
use sea_orm::DbErr;
use ugc_core::make::MakeError;
use ugc_core::stats::Timings;
use ugc_core::supervisor::Cancelled;

use super::rules::Start;
use super::{Ask, Finished, Task};
use crate::db::Db;
use crate::item::Item;
use crate::shared::Shared;
use crate::storage::layout::FileSet;
use crate::storage::{Change, Store};
use crate::worker::{JobControl, JobError, Work, Worker};

pub struct Flow {
    pub shared: Arc<Shared>,
    pub start: Start,
    pub control: Arc<JobControl>,
    pub workers: Addr<Worker>,
    pub timings: Sender<Timings>,
}

impl From<DbErr> for JobError {
    fn from(error: DbErr) -> Self {
        MakeError::Machine(format!("the database failed: {error}")).into()
    }
}

impl Flow {
    /// Returns what went wrong with the machine, if anything did.
    pub async fn run(self, ask: Option<Ask>) -> Option<String> {
        let result = match (self.start.task, ask) {
            (Task::Make(item), _) => self.make_row(item).await,
            (Task::Physics(id), _) => self.add_physics(id).await,
            (Task::Icon(folder), _) => self.redraw_icon(folder).await,
            (Task::Ask(_), Some(Ask { job, answer })) if !answer.is_closed() => {
                // Its request may have ended meanwhile.
                let _ = answer.send(self.work(job).await);
                Ok(())
            }
            (Task::Ask(_), _) => Ok(()),
        };
        match result {
            Err(JobError::Make(MakeError::Machine(trouble))) => Some(trouble),
            _ => None,
        }
    }

    pub(super) fn db(&self) -> &Db {
        self.shared
            .db
            .get()
            .expect("no row's job starts before the database is ready")
    }

    pub(super) async fn work<T: Send + 'static>(
        &self,
        job: impl FnOnce(&JobControl) -> Result<T, MakeError> + Send + 'static,
    ) -> Result<T, JobError> {
        let work = Work {
            control: self.control.clone(),
            job: Box::new(job),
        };
        self.workers
            .send(work)
            .await
            .unwrap_or_else(|_| Err(MakeError::from(Cancelled).into()))
    }

    pub(super) async fn store(
        &self,
        item: Item,
        change: Change,
        files: FileSet,
    ) -> Result<(), JobError> {
        let start = Instant::now();
        let stored = self
            .shared
            .actors()
            .storage
            .send(Store {
                item,
                change,
                files,
                requested: self.start.requested,
            })
            .await;
        self.shared.metrics.observe_stage("store", start.elapsed());
        let trouble = |error| {
            MakeError::Machine(format!(
                "cannot write under ugc_output_dir: {error}; check its free space and permissions"
            ))
        };
        Ok(stored
            .map_err(|_| MakeError::from(Cancelled))?
            .map_err(trouble)?)
    }

    /// Lets the next job have the worker while this one's result is written to the database.
    pub(super) fn free_worker(&self) {
        self.shared
            .actors()
            .scheduler
            .do_send(Finished(self.start.task));
    }
}
