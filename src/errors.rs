//! The errors that pass between the library's layers.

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

impl From<Malformed> for MakeError {
    fn from(error: Malformed) -> Self {
        Self::Input(error.0)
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

/// A file is not what its format demands. The text says what and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub String);

/// The client's folder could not be read. That is the machine's fault or the operator's, not a model's.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ClientError {
    #[error("{0}")]
    Unreadable(String),
    /// Unlike the others, trying again does not help: a client downloads only the packs that it has needed.
    #[error("{name} is in the pack {pack}, which {problem}; copy the pack from a complete client")]
    Pack {
        name: String,
        pack: String,
        problem: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the job was stopped")]
pub struct Cancelled;
