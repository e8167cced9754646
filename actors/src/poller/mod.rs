//! The DbPoller actor, which owns the game database: in a running server every query is its own.
//!
//! Each message becomes a future, so that a slow query holds up neither the actor nor other
//! queries. Its standing duties are futures too.

mod counting;
mod lookups;
mod master;
mod outage;
mod peers;
mod queries;
mod queue;
mod repairs;
mod requests;
mod startup;
mod sweep;
mod upkeep;

use std::rc::Rc;

use actix::{Actor, AsyncContext, Context, Recipient, WrapFuture};
use tokio::sync::{Notify, mpsc, watch};

pub use counting::WeighBacklog;
pub use lookups::{Availability, LookUp};
pub use master::ReadMaster;
pub use queries::QueryError;
pub use queue::{AbandonClaim, ClaimRow, Poll, Polled, RecordChecksums, RecordOutcome};
pub use requests::{
    Disconnect, ForgetRedraw, ListIds, ListRedraws, ListRows, MarkFailed, MeasureSource,
    ReadAllRows, ReadDashboardValues, ReadIconPresets, ReadOwnerName, ReadPage, ReadSource,
    ReadStates, RequestRedraws, Reset, Rows, SetCombination,
};
pub use startup::{EarlyConnection, first_contact};
pub use sweep::Sweeper;

// What the messages carry.
pub use crate::db::source::HashedSource;
pub use crate::db::{
    Claim, Claimed, Cost, DueRow, IconPresets, ListedRow, Made, Master, OpenError, Outcome, Rank,
    Recorded, RowFilter, RowState,
};

use self::master::MasterRow;
use self::peers::Peers;
use self::queries::Queries;
use crate::item::Item;
use crate::messages::{ApplyDashboardValues, PollSoon, Resume, Want};
use crate::platform::faults;
use crate::platform::lifeline::Lifeline;
use crate::platform::stop::{Stop, StopSender};
use crate::settings::SettingsReceiver;
use crate::status::DatabaseStatus;
use crate::storage::{LookForServers, StoredFiles, UseLog};

/// What the DbPoller is given.
pub struct PollerParts {
    /// The owner that our leases name.
    pub server_id: i64,
    pub settings: SettingsReceiver,
    pub stop: StopSender,
    pub sweeper: Sweeper,

    // For the look-ups of downloads.
    pub stored_files: StoredFiles,
    pub use_log: UseLog,

    // To the Scheduler.
    pub want: Recipient<Want>,
    pub poll_soon: Recipient<PollSoon>,
    pub resume: Recipient<Resume>,
    // To Storage.
    pub look_for_servers: Recipient<LookForServers>,
    // To the SettingsKeeper.
    pub apply_dashboard_values: Recipient<ApplyDashboardValues>,
}

pub struct DbPoller {
    // The futures share these with the actor. All run on its thread.
    parts: Rc<PollerParts>,
    queries: Rc<Queries>,
    peers: Rc<Peers>,
    master: Rc<MasterRow>,
    backlog_is_wanted: Rc<Notify>,
    waiting_lookups: mpsc::Sender<LookUp>,
    waiting_repairs: mpsc::Sender<Item>,
    _lifeline: Lifeline,
}

impl Actor for DbPoller {
    type Context = Context<Self>;
}

impl DbPoller {
    pub fn start(
        mut context: Context<Self>,
        parts: PollerParts,
        early_connection: EarlyConnection,
        status: watch::Sender<DatabaseStatus>,
        lifeline: Lifeline,
    ) {
        let (waiting_lookups, lookups) = mpsc::channel(lookups::MAX_WAITING);
        let (waiting_repairs, repairs) = mpsc::channel(repairs::MAX_WAITING);
        let poller = Self {
            queries: Rc::new(Queries::new(status, parts.stop.receiver())),
            peers: Rc::new(Peers::new(parts.server_id, parts.look_for_servers.clone())),
            parts: Rc::new(parts),
            master: Rc::default(),
            backlog_is_wanted: Rc::default(),
            waiting_lookups,
            waiting_repairs,
            _lifeline: lifeline,
        };
        let duties = do_duties(
            poller.parts.clone(),
            poller.queries.clone(),
            poller.peers.clone(),
            poller.backlog_is_wanted.clone(),
            early_connection,
            lookups,
            repairs,
        );
        context.spawn(duties.into_actor(&poller));
        context.set_mailbox_capacity(lookups::MAX_WAITING);
        faults::allow_killing(&mut context, "poller");
        context.run(poller);
    }
}

/// All that the DbPoller does without being asked. It ends only if the database cannot be made
/// ready.
async fn do_duties(
    parts: Rc<PollerParts>,
    queries: Rc<Queries>,
    peers: Rc<Peers>,
    backlog_is_wanted: Rc<Notify>,
    early_connection: EarlyConnection,
    lookups: mpsc::Receiver<LookUp>,
    repairs: mpsc::Receiver<Item>,
) {
    if let Err(error) = startup::get_ready(&parts, &queries, early_connection).await {
        parts.stop.request(Stop::failed(error));
        return;
    }
    let schema_changed = watch::Sender::new(());
    tokio::join!(
        lookups::answer_in_batches(&parts, &queries, lookups),
        repairs::reset_in_batches(&parts, &queries, repairs),
        upkeep::follow_schema(&queries, &schema_changed),
        upkeep::report_settings(&queries, &parts.settings, schema_changed.subscribe()),
        upkeep::follow_file(&queries, &parts.settings, &schema_changed),
        upkeep::publish_problems(&queries, &peers),
        counting::count_rows(&queries),
        counting::weigh_backlog(&parts, &queries, &backlog_is_wanted),
        parts.sweeper.run(&queries, schema_changed.subscribe()),
    );
}
