//! Why a job ended without its files, and whose fault that is.

use std::io;

use actix::MailboxError;
use ugc_core::make::MakeError;

use crate::poller::QueryError;
use crate::store::StoreError;
use crate::worker::WorkError;

#[derive(Debug, thiserror::Error)]
pub enum JobError {
    #[error(transparent)]
    Work(#[from] WorkError),
    #[error("the database failed: {0}")]
    Database(#[from] QueryError),
    #[error("cannot write under ugc_output_dir: {0}; check its free space and permissions")]
    Disk(io::Error),
    #[error("there is no stored {name} ({})", error.kind())]
    NoStoredMesh { name: String, error: io::Error },
    /// Of a stored model, whose files can therefore get no additions.
    #[error("its row is gone")]
    RowIsGone,
    /// Of a row that was being made, so there is none to mark as failed.
    #[error("its row was deleted meanwhile")]
    RowWasDeleted,
    #[error("another machine has changed its files meanwhile")]
    Overtaken,
    /// A panic in the actor, or in its work on the message, has dropped the answer.
    #[error("a part of the server gave no answer, which is a bug in the server")]
    NoAnswer(#[from] MailboxError),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    /// Trying again would not help.
    Item,
    /// A crash may be the item's fault, or ours.
    Unknown,
    /// Other items would fail too, so work is held back and no attempt is counted.
    Machine,
    /// The job was stopped, or has lost its purpose.
    Nobody,
}

impl JobError {
    /// For a page, where a database driver's own words would mean nothing.
    pub fn in_plain_words(&self) -> String {
        match self {
            Self::Database(error) => error.in_plain_words(),
            _ => self.to_string(),
        }
    }

    pub fn blame(&self) -> Blame {
        match self {
            Self::Work(WorkError::Make(error)) => match error {
                MakeError::Input(_) | MakeError::NoBricks => Blame::Item,
                MakeError::Machine(_) => Blame::Machine,
                MakeError::Cancelled(_) => Blame::Nobody,
            },
            Self::Work(WorkError::Store(StoreError::Stopping | StoreError::Damaged { .. })) => {
                Blame::Nobody
            }
            Self::Work(WorkError::Panicked { .. }) => Blame::Unknown,
            Self::Work(WorkError::Catalog(_) | WorkError::NoThread(_) | WorkError::Store(_))
            | Self::Database(_)
            | Self::Disk(_)
            | Self::NoAnswer(_) => Blame::Machine,
            Self::Work(WorkError::UnreadableMesh(_) | WorkError::OverCpuLimit { .. })
            | Self::NoStoredMesh { .. }
            | Self::RowIsGone => Blame::Item,
            Self::RowWasDeleted | Self::Overtaken => Blame::Nobody,
        }
    }
}

impl From<MakeError> for JobError {
    fn from(error: MakeError) -> Self {
        Self::Work(error.into())
    }
}

impl From<StoreError> for JobError {
    fn from(error: StoreError) -> Self {
        Self::Work(error.into())
    }
}
