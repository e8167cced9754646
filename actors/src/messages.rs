//! Messages that travel up the layers, to the Scheduler or to the SettingsKeeper.
//!
//! Every other message is declared beside the actor that receives it. These are here so that their
//! senders need not import an actor above them.

use actix::Message;

use crate::item::{Item, Kind};
use crate::settings::WebValue;

/// Something that takes a worker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Task {
    /// All the files of a pending row.
    Make(Item),
    /// The physics file of a model that was made without one, by the model's id.
    Physics(i64),
    /// The icon of a stored folder, again.
    Icon(Item),
    /// Something that an open HTTP request is waiting for, by the Scheduler's ticket number.
    View(u64),
}

impl Task {
    /// The row or folder that the task changes.
    pub fn item(self) -> Option<Item> {
        match self {
            Self::Make(item) | Self::Icon(item) => Some(item),
            Self::Physics(id) => Some(Kind::Model.item(id)),
            Self::View(_) => None,
        }
    }
}

/// To the Scheduler: a client is waiting for this task's files, so it goes ahead of the backlog.
#[derive(Message)]
#[rtype(result = "()")]
pub struct Want(pub Task);

/// To the Scheduler: rows have become pending, so the next poll should not wait for its interval.
#[derive(Message)]
#[rtype(result = "()")]
pub struct PollSoon;

/// To the Scheduler: start no job but views until this reason is taken back with [`Resume`].
#[derive(Message)]
#[rtype(result = "()")]
pub struct Pause(pub PauseReason);

#[derive(Message)]
#[rtype(result = "()")]
pub struct Resume(pub PauseReason);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PauseReason {
    /// The Scheduler starts with this one.
    DatabaseNotReady,
    /// Stored files are being deleted, and a job would put some back.
    Purge,
}

/// To the Scheduler, from a job that now knows its peak memory. Its worker waits on `granted`.
#[derive(Message)]
#[rtype(result = "()")]
pub struct ReserveMemory {
    pub task: Task,
    pub bytes: u64,
    pub granted: crossbeam_channel::Sender<()>,
}

/// To the SettingsKeeper: read the ini files and the dashboard's values again.
#[derive(Message)]
#[rtype(result = "()")]
pub struct ReloadSettings;

/// To the SettingsKeeper: lay these over the settings. They are in force when the answer comes.
#[derive(Message)]
#[rtype(result = "()")]
pub struct ApplyDashboardValues(pub Vec<WebValue>);
