//! What all parts of a running server can see. No lock here is ever held across I/O or a wait.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock};
use std::time::{Duration, Instant, SystemTime};

use actix::Addr;
use sea_orm::DbErr;
use tokio::sync::watch;

use crate::db::{Db, Master};
use crate::game_client::GameClient;
use crate::item::Item;
use crate::link::traffic::Traffic;
use crate::poller::DbPoller;
use crate::scheduler::Scheduler;
use crate::settings::Settings;
use crate::status::Board;
use crate::status::metrics::Metrics;
use crate::storage::layout::Layout;
use crate::storage::{Builds, Presence, Storage};
use crate::worker::{Throttle, WorkerPool};

/// Uses that Storage has yet to write down; it takes them several times a second.
const MAX_UNWRITTEN_USES: usize = 65_536;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// Running jobs are abandoned.
    Now(&'static str),
    /// Running jobs finish first.
    Retire,
    /// As `Now`, and the process exits with an error.
    Failed(String),
}

pub struct Actors {
    pub poller: Addr<DbPoller>,
    pub scheduler: Addr<Scheduler>,
    pub storage: Addr<Storage>,
}

pub struct Shared {
    settings: RwLock<Arc<Settings>>,
    board: Mutex<Board>,
    pub layout: Layout,
    pub presence: Presence,
    pub builds: Builds,
    pub client: GameClient,
    pub cores: f64,
    pub pool: WorkerPool,
    pub throttle: Throttle,
    pub metrics: Metrics,
    pub traffic: Mutex<Traffic>,
    pub uses: Mutex<HashMap<Item, SystemTime>>,
    /// For the master link to pass on.
    pub made_models: Mutex<VecDeque<i64>>,
    /// The master's row, and when it was last asked for.
    pub master: Mutex<(Option<Master>, Option<Instant>)>,
    /// Set once the database is ready for work.
    pub db: OnceLock<Db>,
    pub actors: OnceLock<Actors>,
    /// The main thread's. Connections to the database belong to it.
    pub runtime: tokio::runtime::Handle,
    pub stop: watch::Sender<Option<Stop>>,
}

/// No lock here guards an invariant that a panic could leave broken.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    pub fn new(settings: Settings, client: GameClient, presence: Presence) -> Self {
        let (cores, root) = (crate::platform::machine::cores(), settings.output_folder());
        let workers = settings.worker_count();
        Self {
            settings: RwLock::new(Arc::new(settings)),
            board: Mutex::default(),
            builds: Builds::load(&root),
            layout: Layout { root },
            presence,
            client,
            cores,
            pool: WorkerPool::new(workers),
            throttle: Throttle::default(),
            metrics: Metrics::default(),
            traffic: Mutex::default(),
            uses: Mutex::default(),
            made_models: Mutex::default(),
            master: Mutex::default(),
            db: OnceLock::new(),
            actors: OnceLock::new(),
            runtime: tokio::runtime::Handle::current(),
            stop: watch::Sender::new(None),
        }
    }

    pub fn settings(&self) -> Arc<Settings> {
        self.settings
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    pub fn set_settings(&self, settings: Settings) {
        crate::platform::logging::configure(settings.live.log_options());
        *self
            .settings
            .write()
            .unwrap_or_else(PoisonError::into_inner) = Arc::new(settings);
    }

    pub fn board(&self) -> MutexGuard<'_, Board> {
        lock(&self.board)
    }

    pub fn actors(&self) -> &Actors {
        self.actors
            .get()
            .expect("the actors are started before anything runs")
    }

    /// The CPU limit in cores; 0 for none.
    pub fn max_cpus(&self) -> f64 {
        f64::from(self.settings().live.max_cpu_percent) / 100.0 * self.cores
    }

    pub fn is_paused(&self) -> bool {
        self.settings()
            .live
            .pause_hours
            .is_some_and(|hours| hours.contains(jiff::ZonedDateTime::now().hour() as u8))
    }

    pub fn note_use(&self, folder: Item) {
        let mut uses = lock(&self.uses);
        if uses.len() < MAX_UNWRITTEN_USES {
            uses.insert(folder, SystemTime::now());
        }
    }

    /// The first reason stands, unless it was only to retire.
    pub fn request_stop(&self, stop: Stop) {
        self.stop.send_if_modified(|current| {
            let replaces = matches!(current, None | Some(Stop::Retire));
            if replaces {
                *current = Some(stop);
            }
            replaces
        });
    }

    pub fn is_stopping(&self) -> bool {
        self.stop.borrow().is_some()
    }

    /// Runs a query from any thread. `patience` bounds the wait, and ends the query with it.
    pub async fn query<T, F>(
        &self,
        patience: Duration,
        query: impl FnOnce(Db) -> F,
    ) -> Result<T, DbErr>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, DbErr>> + Send + 'static,
    {
        let unavailable = || DbErr::Custom("the database does not answer".into());
        let query = query(self.db.get().ok_or_else(unavailable)?.clone());
        let answer = self
            .runtime
            .spawn(async move { tokio::time::timeout(patience, query).await })
            .await;
        answer
            .ok()
            .and_then(Result::ok)
            .unwrap_or_else(|| Err(unavailable()))
    }

    /// The master's row, read again unless somebody asked within `max_age`. Without an answer the last one stands.
    pub async fn master(&self, max_age: Duration) -> Option<Master> {
        let is_stale = {
            let asked_at = &mut lock(&self.master).1;
            asked_at
                .is_none_or(|at| at.elapsed() >= max_age)
                .then(|| *asked_at = Some(Instant::now()))
                .is_some()
        };
        if is_stale
            && let Ok(row) = self
                .query(Duration::from_secs(1), async |db| db.master().await)
                .await
        {
            lock(&self.master).0 = row;
        }
        lock(&self.master).0.clone()
    }
}
