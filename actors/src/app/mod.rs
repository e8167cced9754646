//! A running server, from its start to its stop.

mod error;
mod settings_keeper;
mod shutdown;
mod signals;
mod startup;
mod watchdog;
mod wiring;

use std::net::SocketAddr;
use std::panic::{AssertUnwindSafe, catch_unwind};

use actix::Recipient;

pub use error::ServeError;

use self::signals::{ReloadSignal, StopSignals};
use self::watchdog::Watchdog;
use crate::item::unix_now;
use crate::platform::stop::StopSender;
use crate::platform::{crash, logging};
use crate::poller::ListRows;
use crate::settings::Settings;

/// What the demo needs of a server that has started.
pub struct Running {
    pub public: SocketAddr,
    pub console: Option<SocketAddr>,
    pub list_rows: Recipient<ListRows>,
    pub stop: StopSender,
}

/// Serves until told to stop. `on_ready` is called on the main thread once the ports are open,
/// if there is a public one.
pub fn run(settings: Settings, on_ready: impl FnOnce(Running)) -> Result<(), ServeError> {
    let start = unix_now();
    logging::start(&settings.sources.home, start, settings.live.log_options());
    crash::install(settings.path(&settings.shared.dump_folder), start);
    tracing::info!("UgcServer {} is starting", env!("CARGO_PKG_VERSION"));

    let system = actix::System::new();
    let serve_to_the_end = || system.block_on(serve(settings, on_ready));
    let result = match catch_unwind(AssertUnwindSafe(serve_to_the_end)) {
        Ok(result) => result,
        Err(_) => {
            crash::report_last_panic();
            Err(ServeError::Crashed)
        }
    };
    match &result {
        Ok(()) => tracing::info!("Stopped"),
        Err(error) => tracing::error!("{error}"),
    }
    logging::flush();
    // Dropping it would wait for any thread that is stuck on a dead disk or database.
    std::mem::forget(system);
    result
}

async fn serve(settings: Settings, on_ready: impl FnOnce(Running)) -> Result<(), ServeError> {
    let stop = StopSender::default();
    let stop_signals = StopSignals::listen().map_err(ServeError::Signals)?;
    let reload_signal = ReloadSignal::listen().map_err(ServeError::Signals)?;
    actix::spawn(stop_signals.forward(stop.clone()));

    // The start may wait many seconds for its port.
    let mut early_stop = stop.receiver();
    let resources = tokio::select! {
        acquired = startup::acquire(settings) => acquired?,
        () = early_stop.until_stopping() => return Ok(()),
    };
    let public = resources.public.as_ref().map(|port| port.address);
    let console = resources.console.as_ref().map(|console| console.address);
    let workers = resources.capacity.workers;

    let watchdog = Watchdog::new();
    let actors = wiring::start_actors(resources, &stop, &watchdog)?;
    actix::spawn(watchdog.run(stop.clone()));
    actix::spawn(reload_signal.forward(actors.reload_settings.clone()));

    match public {
        Some(public) => tracing::info!("Serving on http://{public} with {workers} workers"),
        None => tracing::info!("Baking with {workers} workers, and serving nothing"),
    }
    if let Some(console) = console {
        tracing::info!("The console is on http://{console}");
    }
    if let Some(public) = public {
        on_ready(Running {
            public,
            console,
            list_rows: actors.list_rows.clone(),
            stop: stop.clone(),
        });
    }
    shutdown::when_asked(stop.receiver(), actors).await
}
