//! Getting hold of all that the server needs, before any actor starts. A mistake in the set-up ends
//! the start here.

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use super::ServeError;
use crate::game_client::GameClient;
use crate::http::Port;
use crate::platform::{logging, machine};
use crate::poller::{self, EarlyConnection};
use crate::settings::Settings;
use crate::status::Capacity;
use crate::storage::OutputFolder;
use crate::store::BlobStore;

/// A server that is on its way out may still hold the port. That is brief after a restart, but
/// lasts until its link times out when the master has launched us in its place.
const BIND_TIMEOUT: Duration = Duration::from_millis(1500);
const BIND_TIMEOUT_UNDER_MASTER: Duration = Duration::from_secs(16);
const BIND_RETRY_INTERVAL: Duration = Duration::from_millis(50);

pub struct Resources {
    pub settings: Settings,
    pub capacity: Capacity,
    pub client: GameClient,
    pub database: EarlyConnection,
    pub output_folder: OutputFolder,
    pub store: Option<BlobStore>,
    /// `None` on a machine that only bakes.
    pub public: Option<Port>,
    pub console: Option<Port>,
}

pub async fn acquire(settings: Settings) -> Result<Resources, ServeError> {
    // Here for the database's sake, and again below with the dashboard's values.
    settings.check_guarding_keys()?;
    settings.log_remarks(&[]);
    settings.check_role()?;
    let store = BlobStore::open(&settings.machines)?;
    let client = GameClient::open(&settings)?;
    if let Some(warning) = client.warning() {
        tracing::warn!("{warning}");
    }

    let (settings, database) = poller::first_contact(settings).await?;
    logging::configure(settings.live.log_options());
    for setting in settings.given() {
        setting.log();
    }

    settings.check_guarding_keys()?;
    settings.check_console()?;
    let console = settings.server.console_listen.and_then(bind_console);
    let mut public = None;
    if settings.machines.role.serves() {
        public = Some(bind_public_port(&settings).await?);
    }
    Ok(Resources {
        output_folder: OutputFolder::open(settings.output_folder())?,
        capacity: Capacity {
            workers: settings.worker_count(),
            cores: machine::cores(),
        },
        settings,
        client,
        database,
        store,
        public,
        console,
    })
}

/// A console that cannot have its port is no reason to keep players from their models.
fn bind_console(address: SocketAddr) -> Option<Port> {
    match Port::bind(address) {
        Ok(port) => Some(port),
        Err(error) => {
            tracing::warn!(
                "console_listen = {address}: {error}; there is no console until another port is set"
            );
            None
        }
    }
}

async fn bind_public_port(settings: &Settings) -> Result<Port, ServeError> {
    let address = SocketAddr::new(settings.server.listen_ip, settings.server.port);
    let timeout = if settings.sources.master_launches_us() {
        BIND_TIMEOUT_UNDER_MASTER
    } else {
        BIND_TIMEOUT
    };
    let deadline = Instant::now() + timeout;
    loop {
        let error = match Port::bind(address) {
            Ok(port) => return Ok(port),
            Err(error) => error,
        };
        if error.kind() != ErrorKind::AddrInUse || Instant::now() >= deadline {
            return Err(ServeError::PublicPort { address, error });
        }
        tokio::time::sleep(BIND_RETRY_INTERVAL).await;
    }
}
