//! Starting the server, watching over its actors, and stopping it in good order.

use std::net::{SocketAddr, TcpListener};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use actix::{Actor, Addr, SyncArbiter};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use crate::db::{Db, OpenError};
use crate::game_client::GameClient;
use crate::http::console;
use crate::http::{self, HttpFront, StopServing};
use crate::item::unix_now;
use crate::link::MasterLink;
use crate::platform::{crash, logging};
use crate::poller::{self, DbPoller};
use crate::scheduler::{Scheduler, Wake};
use crate::settings::Settings;
use crate::shared::{Actors, Shared, Stop};
use crate::status::UsageSampler;
use crate::storage::{Close, Presence, Storage, Tidy};
use crate::worker::Worker;

/// The port opens after this long at most, whether or not the database has answered.
const FIRST_CONNECT_PATIENCE: Duration = Duration::from_millis(700);
/// A server that is on its way out may still hold the port: briefly after a restart, and until its link times out
/// when the master has launched us in its place.
const PORT_PATIENCE: Duration = Duration::from_millis(1500);
const PORT_PATIENCE_UNDER_MASTER: Duration = Duration::from_secs(16);
/// With the steps after it, this keeps a stop under five seconds.
const ABANDON_PATIENCE: Duration = Duration::from_millis(2000);

pub struct Running {
    pub shared: Arc<Shared>,
    pub public: SocketAddr,
    pub console: Option<SocketAddr>,
}

/// Serves until told to stop. `on_ready` is called on the main thread once the ports answer.
pub fn run(settings: Settings, on_ready: impl FnOnce(Running)) -> Result<(), String> {
    let start = unix_now();
    logging::start(&settings.sources.home, start, settings.live.log_options());
    crash::install(settings.path(&settings.shared.dump_folder), start);
    tracing::info!("UgcServer {} is starting", env!("CARGO_PKG_VERSION"));
    let system = actix::System::new();
    let result = catch_unwind(AssertUnwindSafe(|| {
        system.block_on(serve(settings, on_ready))
    }))
    .unwrap_or_else(|_| {
        crash::report_last_panic();
        Err("the server crashed; see its crash report".into())
    });
    match &result {
        Ok(()) => tracing::info!("Stopped"),
        Err(reason) => tracing::error!("{reason}"),
    }
    logging::flush();
    // Dropping it would wait for any thread that is stuck on a dead disk or database.
    std::mem::forget(system);
    result
}

async fn serve(settings: Settings, on_ready: impl FnOnce(Running)) -> Result<(), String> {
    let mut signals =
        Signals::new().map_err(|error| format!("cannot listen for signals: {error}"))?;
    settings.log_remarks(&[]);
    let client = GameClient::open(&settings)?;
    client
        .warning()
        .inspect(|warning| tracing::warn!("{warning}"));
    let (settings, db) = first_contact(settings).await?;
    logging::configure(settings.live.log_options());
    settings.given().for_each(|setting| {
        tracing::info!(
            "Setting {} = {} ({})",
            setting.key,
            setting.value,
            setting.source
        )
    });

    let console = console::bind(&settings)?;
    let public = bind_public_port(&settings).await?;
    let folder = settings.output_folder();
    let presence = Presence::announce(&folder).map_err(|error| {
        format!(
            "ugc_output_dir: cannot write in {}: {error}. Name a folder that this user may write",
            folder.display()
        )
    })?;
    let shared = Arc::new(Shared::new(settings, client, presence));
    let running = Running {
        shared: shared.clone(),
        public: public.local_addr().map_err(|error| error.to_string())?,
        console: console
            .as_ref()
            .and_then(|listener| listener.local_addr().ok()),
    };

    let workers = start_actors(&shared, db);
    let front = HttpFront::new(&shared, public, console)
        .map_err(|error| format!("cannot start serving: {error}"))?
        .start();
    let reload = Arc::new(Notify::new());
    let link = MasterLink::start(shared.clone(), reload.clone())
        .map_err(|error| format!("cannot start the master link: {error}"))?;
    tracing::info!(
        "Serving on http://{} with {} workers",
        running.public,
        shared.pool.size
    );
    running
        .console
        .inspect(|address| tracing::info!("The console is on http://{address}"));
    on_ready(running);

    let background = async {
        tokio::join!(
            signals.forward(&shared, &reload),
            reload_when_asked(&shared, &reload),
            watch_actors(&shared, &workers, &link),
            tidy_storage(&shared)
        );
    };
    tokio::select! {
        result = stop_when_asked(&shared, &front, &link) => result,
        () = background => unreachable!("signals are awaited for ever"),
    }
}

/// Opens the database if it answers at once, since the dashboard's settings there may move even the port.
async fn first_contact(settings: Settings) -> Result<(Settings, Option<Db>), String> {
    let contact = async {
        let db = Db::open(&settings).await?;
        Ok((db.web_values().await.unwrap_or_default(), db))
    };
    match timeout(FIRST_CONNECT_PATIENCE, contact).await {
        Ok(Ok((web, db))) => {
            let with_web = settings.clone().with_dashboard_values(web);
            with_web.log_remarks(&settings.remarks);
            Ok((with_web, Some(db)))
        }
        Ok(Err::<_, OpenError>(error)) if !error.may_pass() => Err(error.to_string()),
        _ => Ok((settings, None)),
    }
}

async fn bind_public_port(settings: &Settings) -> Result<TcpListener, String> {
    let address = SocketAddr::new(settings.server.listen_ip, settings.server.port);
    let deadline = Instant::now()
        + if settings.sources.master_launches_us() {
            PORT_PATIENCE_UNDER_MASTER
        } else {
            PORT_PATIENCE
        };
    loop {
        match http::bind(address) {
            Ok(listener) => return Ok(listener),
            Err(error)
                if error.kind() == std::io::ErrorKind::AddrInUse && Instant::now() < deadline =>
            {
                sleep(Duration::from_millis(50)).await
            }
            Err(error) => {
                return Err(format!(
                    "port = {} and listen_ip = {}: cannot listen on {address}: {error}. Stop the program that has the \
                     port, or set another port, or an address that this machine has, in ugcconfig.ini",
                    address.port(),
                    address.ip()
                ));
            }
        }
    }
}

fn start_actors(shared: &Arc<Shared>, db: Option<Db>) -> Addr<Worker> {
    let thread = |name: &'static str| move || std::thread::Builder::new().name(name.into());
    let (for_workers, for_storage) = (shared.clone(), shared.clone());
    let workers =
        SyncArbiter::start_with_thread_builder(shared.pool.size, thread("worker"), move || {
            Worker::new(for_workers.clone())
        });
    shared.actors.get_or_init(|| Actors {
        storage: SyncArbiter::start_with_thread_builder(1, thread("storage"), move || {
            Storage::new(for_storage.clone())
        }),
        scheduler: Scheduler::new(shared.clone(), workers.clone()).start(),
        poller: DbPoller::new(shared.clone(), db).start(),
    });
    workers
}

async fn reload_when_asked(shared: &Shared, asked: &Notify) {
    loop {
        asked.notified().await;
        poller::reload(shared).await;
    }
}

/// A panic leaves an actor dead and the process alive, which would be a server that silently does nothing.
async fn watch_actors(shared: &Shared, workers: &Addr<Worker>, link: &MasterLink) {
    let mut usage = UsageSampler::new();
    loop {
        usage.sample(shared);
        let Actors {
            poller, scheduler, ..
        } = shared.actors();
        let alive = [
            ("DbPoller", poller.connected()),
            ("Scheduler", scheduler.connected()),
            ("worker pool", workers.connected()),
            ("master link", !link.has_ended()),
        ];
        if let Some((name, _)) = alive
            .into_iter()
            .find(|(_, alive)| !alive && !shared.is_stopping())
        {
            return actor_died(shared, name);
        }
        sleep(Duration::from_secs(1)).await;
    }
}

async fn tidy_storage(shared: &Shared) {
    loop {
        match shared.actors().storage.send(Tidy).await {
            Ok(true) => {}
            Ok(false) => sleep(Duration::from_millis(250)).await,
            Err(_) => return actor_died(shared, "Storage"),
        }
    }
}

fn actor_died(shared: &Shared, name: &str) {
    crash::report_last_panic();
    shared.request_stop(Stop::Failed(format!(
        "the {name} died, which is a bug in the server; see its crash report"
    )));
}

async fn stop_when_asked(
    shared: &Shared,
    front: &Addr<HttpFront>,
    link: &MasterLink,
) -> Result<(), String> {
    let mut asked = shared.stop.subscribe();
    let until = async |condition: &dyn Fn() -> bool| {
        while !condition() {
            sleep(Duration::from_millis(10)).await;
        }
    };
    let _ = asked.wait_for(Option::is_some).await;
    let (stop, is_idle) = (
        || shared.stop.borrow().clone(),
        || shared.board().in_flight == 0,
    );
    let _ = timeout(ABANDON_PATIENCE, shared.actors().scheduler.send(Wake)).await;
    if stop() == Some(Stop::Retire) {
        tracing::info!("Retiring: the running jobs finish, and a new server takes over");
        until(&|| is_idle() || stop() != Some(Stop::Retire)).await;
    }
    let stop = stop();
    if let Some(Stop::Now(reason)) = stop {
        tracing::info!("Stopping: {reason}");
    }
    // The port stays open until now, since a client that cannot connect logs its player out.
    if timeout(ABANDON_PATIENCE, until(&is_idle)).await.is_err() {
        tracing::warn!(
            "some jobs could not be handed back in time; they will be taken up as interrupted"
        );
    }
    let _ = timeout(Duration::from_millis(1200), front.send(StopServing)).await;
    link.leave();
    let closing = async {
        let close_database = async {
            if let Some(db) = shared.db.get() {
                db.clone().close().await;
            }
        };
        let close_storage = async {
            if shared.actors().storage.connected() {
                let _ = shared.actors().storage.send(Close).await;
            }
        };
        let has_left = || link.has_ended();
        tokio::join!(until(&has_left), close_storage, close_database)
    };
    let _ = timeout(Duration::from_millis(1100), closing).await;
    if let Some(Stop::Failed(reason)) = stop {
        Err(reason)
    } else {
        Ok(())
    }
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 3]);

#[cfg(unix)]
impl Signals {
    fn new() -> std::io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([
            signal(SignalKind::terminate())?,
            signal(SignalKind::interrupt())?,
            signal(SignalKind::hangup())?,
        ]))
    }

    async fn forward(&mut self, shared: &Shared, reload: &Notify) {
        let [terminate, interrupt, hangup] = &mut self.0;
        loop {
            tokio::select! {
                _ = terminate.recv() => shared.request_stop(Stop::Now("SIGTERM")),
                _ = interrupt.recv() => shared.request_stop(Stop::Now("SIGINT")),
                _ = hangup.recv() => reload.notify_one(),
            }
        }
    }
}

#[cfg(windows)]
struct Signals(
    tokio::signal::windows::CtrlC,
    tokio::signal::windows::CtrlClose,
);

#[cfg(windows)]
impl Signals {
    fn new() -> std::io::Result<Self> {
        Ok(Self(
            tokio::signal::windows::ctrl_c()?,
            tokio::signal::windows::ctrl_close()?,
        ))
    }

    async fn forward(&mut self, shared: &Shared, _reload: &Notify) {
        loop {
            tokio::select! {
                _ = self.0.recv() => shared.request_stop(Stop::Now("Ctrl-C")),
                _ = self.1.recv() => shared.request_stop(Stop::Now("the window was closed")),
            }
        }
    }
}
