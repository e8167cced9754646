//! Messages that travel up the layers, to the Scheduler, the DbPoller or the SettingsKeeper.
//!
//! Every other message is declared beside the actor that receives it. These are here so that their
//! senders need not import an actor above them.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr};

use actix::Message;

use crate::digest::Digest;
use crate::item::{Folder, Item, Kind, Owner};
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
    /// The files of a prebuilt model, by its LOT.
    Prebuilt(i64),
    /// The picture of a property, by its id.
    Picture(i64),
    /// Something that an open HTTP request is waiting for, by the Scheduler's ticket number.
    View(u64),
}

impl Task {
    /// The row or folder that the task changes.
    pub fn item(self) -> Option<Item> {
        match self {
            Self::Make(item) | Self::Icon(item) => Some(item),
            Self::Physics(id) => Some(Kind::Model.item(id)),
            Self::Prebuilt(_) | Self::Picture(_) | Self::View(_) => None,
        }
    }

    pub fn is_view(self) -> bool {
        matches!(self, Self::View(_))
    }

    /// What the task makes, if it is work for properties.
    pub fn folder_for_properties(self) -> Option<Folder> {
        match self {
            Self::Prebuilt(lot) => Some(Folder::Prebuilt(lot)),
            Self::Picture(id) => Some(Folder::Picture(id)),
            _ => None,
        }
    }
}

/// To the Scheduler: a client is waiting for this task's files, so it goes ahead of the backlog.
#[derive(Clone, Copy, Message)]
#[rtype(result = "()")]
pub struct Want {
    pub task: Task,
    /// `None` where the sender has not read the row.
    pub owner: Option<Owner>,
    /// `None` for the console.
    pub address: Option<ClientAddress>,
}

/// To the Scheduler: make these prebuilt models and pictures, in this order. They come after all
/// that players wait for.
#[derive(Message)]
#[rtype(result = "()")]
pub struct WantForProperties {
    pub tasks: Vec<Task>,
    /// Whether a page of the console shows them, which puts them ahead of the backlog.
    pub is_looked_at: bool,
}

/// A want on its way from one machine to the others.
#[derive(Clone, Copy)]
pub struct SharedWant {
    pub want: Want,
    /// If not, it is work for properties that no page of the console shows.
    pub is_urgent: bool,
}

/// To the Scheduler: what other machines were asked for.
#[derive(Message)]
#[rtype(result = "()")]
pub struct WantedElsewhere(pub Vec<SharedWant>);

/// Where requests come from. An IPv6 address stands for its whole /64 network, since one customer
/// is given at least that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClientAddress(IpAddr);

impl From<IpAddr> for ClientAddress {
    fn from(address: IpAddr) -> Self {
        const NETWORK_MASK: u128 = u128::MAX << 64;
        match address.to_canonical() {
            IpAddr::V6(host) => Self(Ipv6Addr::from_bits(host.to_bits() & NETWORK_MASK).into()),
            host => Self(host),
        }
    }
}

impl ClientAddress {
    pub fn ip(self) -> IpAddr {
        self.0
    }
}

impl fmt::Display for ClientAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            IpAddr::V4(host) => write!(formatter, "{host}"),
            IpAddr::V6(network) => write!(formatter, "{network}/64"),
        }
    }
}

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

/// To the Scheduler, from a job that is about to spend memory. It waits on `granted`.
#[derive(Message)]
#[rtype(result = "()")]
pub struct ReserveMemory {
    pub task: Task,
    pub need: MemoryNeed,
    pub granted: crossbeam_channel::Sender<()>,
}

#[derive(Clone, Copy, Debug)]
pub struct MemoryNeed {
    /// All that the job will hold, not only what it adds.
    pub bytes: u64,
    /// If not, this is for one short step, after which the job asks again.
    pub is_peak: bool,
}

/// To the DbPoller: this row's stored files are damaged, so it becomes pending if it is done.
#[derive(Message)]
#[rtype(result = "()")]
pub struct MakeAgain(pub Item);

/// To the DbPoller: that version of the folder cannot be read from the object store. It is
/// withdrawn, and a model is made again.
#[derive(Message)]
#[rtype(result = "()")]
pub struct LostInStore {
    pub folder: Folder,
    pub record: Digest,
}

/// To the SettingsKeeper: read the ini files and the dashboard's values again.
#[derive(Message)]
#[rtype(result = "()")]
pub struct ReloadSettings;

/// To the SettingsKeeper: lay these over the settings. They are in force when the answer comes.
#[derive(Message)]
#[rtype(result = "()")]
pub struct ApplyDashboardValues(pub Vec<WebValue>);
