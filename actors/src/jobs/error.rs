//! Why a job ended without its files, and whose fault that is.

use std::io;

use actix::MailboxError;
use ugc_core::make::MakeError;
use ugc_core::supervisor::Cancelled;

use crate::poller::QueryError;
use crate::worker::WorkError;

#[derive(Debug, thiserror::Error)]
pub enum JobError {
    #[error(transparent)]
    Work(#[from] WorkError),
    #[error("the database failed: {0}")]
    Database(#[from] QueryError),
    #[error("cannot write under ugc_output_dir: {0}; check its free space and permissions")]
    Disk(io::Error),
    #[error("there is no stored {name} ({error})")]
    NoStoredMesh { name: String, error: io::Error },
    #[error("its row is gone")]
    RowIsGone,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    /// Trying again would not help.
    Item,
    /// A crash or an overrun may be the item's fault, or ours.
    Unknown,
    /// Other items would fail too, so work is held back and no attempt is counted.
    Machine,
    /// The job was stopped.
    Nobody,
}

impl JobError {
    pub fn blame(&self) -> Blame {
        match self {
            Self::Work(WorkError::Make(error)) => match error {
                MakeError::Input(_) | MakeError::NoBricks => Blame::Item,
                MakeError::Machine(_) => Blame::Machine,
                MakeError::Cancelled(_) => Blame::Nobody,
            },
            Self::Work(WorkError::Panicked { .. } | WorkError::OverCpuLimit { .. }) => {
                Blame::Unknown
            }
            Self::Database(_) | Self::Disk(_) => Blame::Machine,
            Self::NoStoredMesh { .. } | Self::RowIsGone => Blame::Item,
        }
    }

    pub(super) fn stopped() -> Self {
        MakeError::from(Cancelled).into()
    }
}

impl From<MakeError> for JobError {
    fn from(error: MakeError) -> Self {
        Self::Work(error.into())
    }
}

/// An actor that does not answer has died, so the process is about to stop.
impl From<MailboxError> for JobError {
    fn from(_: MailboxError) -> Self {
        Self::stopped()
    }
}
