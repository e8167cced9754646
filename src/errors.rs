//! The errors that pass between the library's layers.

use std::io;

/// Why an item was not made, by whose fault it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MakeError {
    /// The item cannot be made as it is; trying again would not help.
    #[error("{0}")]
    Input(String),
    /// The text is that of DLU's own server, whose later migration looks for it.
    #[error("the LXFML has no bricks")]
    NoBricks,
    /// The machine's fault, not the item's.
    #[error("{0}")]
    Machine(String),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

/// A file is not what its format demands. The text says what and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub String);

/// The client's folder could not be read, which is the machine's fault or the operator's.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ClientError {
    #[error("{0}")]
    Unreadable(String),
    /// Trying again does not help here: a client downloads only the packs that it has needed.
    #[error("{name} is in the pack {pack}, which {problem}; copy the pack from a complete client")]
    Pack {
        name: String,
        pack: String,
        problem: String,
    },
}

/// The job's supervisor ended it early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the job was stopped")]
pub struct Cancelled;

impl From<Malformed> for MakeError {
    fn from(Malformed(reason): Malformed) -> Self {
        Self::Input(reason)
    }
}

/// For a reader that is stopped. Its caller tells this from damage by a checkpoint of its own.
impl From<Cancelled> for Malformed {
    fn from(cancelled: Cancelled) -> Self {
        Self(cancelled.to_string())
    }
}

impl From<ClientError> for MakeError {
    fn from(error: ClientError) -> Self {
        match error {
            ClientError::Pack { .. } => Self::Input(error.to_string()),
            ClientError::Unreadable(reason) => Self::Machine(reason),
        }
    }
}

impl From<Malformed> for io::Error {
    fn from(error: Malformed) -> Self {
        Self::new(io::ErrorKind::InvalidData, error)
    }
}
