//! Why the server did not start, or stopped with an error.

use std::error::Error;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use crate::game_client::BadClientLocation;
use crate::poller::OpenError;
use crate::settings::SettingsError;
use crate::storage::UnwritableFolder;
use crate::store::StoreError;

#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error(transparent)]
    Client(#[from] BadClientLocation),
    #[error(transparent)]
    Database(#[from] OpenError),
    #[error(transparent)]
    OutputFolder(#[from] UnwritableFolder),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(
        "port = {} and listen_ip = {}: cannot listen on {address}: {error}. Stop the program that \
         has the port, or set another port, or an address that this machine has, in ugcconfig.ini",
        address.port(),
        address.ip()
    )]
    PublicPort {
        address: SocketAddr,
        error: io::Error,
    },
    #[error("cannot listen for signals: {0}")]
    Signals(io::Error),
    #[error("cannot start serving: {0}")]
    Http(io::Error),
    #[error("cannot start the master link: {0}")]
    MasterLink(io::Error),
    #[error("cannot start measuring the process: {0}")]
    UsageSampler(io::Error),
    #[error("cannot start checking the stored files: {0}")]
    Scrub(io::Error),
    /// Some part of the running server asked for the stop, with this error.
    #[error(transparent)]
    WhileRunning(Arc<dyn Error + Send + Sync>),
    #[error("the server crashed; see its crash report")]
    Crashed,
}
