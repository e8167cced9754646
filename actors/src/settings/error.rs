//! Why there are no settings to start or to go on with.

use std::io;
use std::net::SocketAddr;

use super::Remark;
use super::ini::IniError;

#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("cannot find the running executable: {0}")]
    NoExecutable(#[source] io::Error),
    #[error(transparent)]
    Ini(#[from] IniError),
    /// A value or key that is not allowed. At the server's start most are only a warning.
    #[error("{}", .0.complaint())]
    Refused(Box<Remark>),
    #[error(
        "console_listen = {address} can be reached from other machines, and the console shows \
         players' names. Set console_key to a password, or listen on 127.0.0.1"
    )]
    ConsoleWithoutKey { address: SocketAddr },
    #[error(
        "role: a machine that only serves or only bakes needs object_store_url, the place where all \
         machines keep the files. Set that, to file:///<path> for a shared folder, or set role=all"
    )]
    RoleWithoutStore,
}

impl SettingsError {
    /// The key to change, or `settings` if the fault lies with no single one.
    pub fn setting(&self) -> &str {
        match self {
            Self::NoExecutable(_) | Self::Ini(_) => Remark::NO_SINGLE_KEY,
            Self::Refused(remark) => &remark.key,
            Self::ConsoleWithoutKey { .. } => "console_key",
            Self::RoleWithoutStore => "role",
        }
    }
}
