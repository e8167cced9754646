//! The DbPoller actor, which owns the game database: in a running server every query is its own.
//!
//! Each message becomes a future, so that a slow query holds up neither the actor nor other
//! queries. Its standing duties are futures too.

mod blocks;
mod counting;
mod lookups;
mod machines;
mod master;
mod outage;
mod pacing;
mod peers;
mod properties;
mod queries;
mod queue;
mod repairs;
mod requests;
mod startup;
mod sweep;
mod upkeep;
mod zones;

use std::rc::Rc;

use actix::{Actor, AsyncContext, Context, Recipient, WrapFuture};
use tokio::sync::{Notify, mpsc, watch};

pub use counting::WeighBacklog;
pub use lookups::{Availability, LookUp};
pub use machines::{Bakers, CatchUp, MachineParts, Machines, Publish, ShareWants, Withdraw};
pub use master::ReadMaster;
pub use properties::{
    Exhibit, GiveVerdict, PropertyList, ReadContents, ReadHeaviestModels, ReadPlacings,
    ReadProperties, ReadRecordedWeight, ReadVerdicts, RecordWeight, SetDrawnKey, Showcase,
};
pub use queries::QueryError;
pub use queue::{AbandonClaim, ClaimRow, Poll, Polled, RecordChecksums, RecordOutcome};
pub use requests::{
    Disconnect, ForgetRedraw, ListIds, ListRedraws, ListRows, MarkFailed, MeasureSource,
    ReadAllRows, ReadChecksums, ReadDashboardValues, ReadIconPresets, ReadOwnerName, ReadPage,
    ReadSource, ReadStates, RequestRedraws, Reset, Rows, SetCombination,
};
pub use startup::{EarlyConnection, first_contact};
pub use sweep::Sweeper;
pub use zones::{FindKey, ReadZoneRights, WriteForZones};

// What the messages carry.
pub use crate::db::source::HashedSource;
pub use crate::db::{
    Claim, Claimed, Cost, DELETED_FOR_GOOD, DueRow, IconPresets, Judged, Judgement, ListedRow,
    Made, Master, Measure, OpenError, Outcome, Publication, Rank, Recorded, RowFilter, RowState,
    folded,
};

use self::master::MasterRow;
use self::peers::Peers;
use self::queries::Queries;
use crate::item::Item;
use crate::messages::{
    ApplyDashboardValues, PollSoon, Resume, SharedWant, Want, WantForProperties,
};
use crate::platform::faults;
use crate::platform::lifeline::Lifeline;
use crate::platform::stop::{Stop, StopSender};
use crate::settings::SettingsReceiver;
use crate::status::DatabaseStatus;
use crate::storage::{LookForServers, MergeBlocks, StoredFiles, UseLog};

/// What the DbPoller is given.
pub struct PollerParts {
    /// The owner that our leases name.
    pub server_id: i64,
    pub settings: SettingsReceiver,
    pub stop: StopSender,
    pub sweeper: Sweeper,
    /// For the gallery.
    pub showcase: watch::Sender<Showcase>,
    /// `None` without an object store.
    pub machines: Option<Machines>,

    // For the look-ups of downloads.
    pub stored_files: StoredFiles,
    pub use_log: UseLog,

    // To the Scheduler.
    pub want: Recipient<Want>,
    pub want_for_properties: Recipient<WantForProperties>,
    pub poll_soon: Recipient<PollSoon>,
    pub resume: Recipient<Resume>,
    // To Storage.
    pub look_for_servers: Recipient<LookForServers>,
    pub merge_blocks: Recipient<MergeBlocks>,
    // To the SettingsKeeper.
    pub apply_dashboard_values: Recipient<ApplyDashboardValues>,
}

pub struct DbPoller {
    // The futures share these with the actor. All run on its thread.
    parts: Rc<PollerParts>,
    queries: Rc<Queries>,
    peers: Rc<Peers>,
    master: Rc<MasterRow>,
    wake_ups: Rc<WakeUps>,
    waiting_lookups: mpsc::Sender<LookUp>,
    waiting_repairs: mpsc::Sender<Item>,
    unshared_wants: mpsc::Sender<SharedWant>,
    _lifeline: Lifeline,
}

/// Each ends the rest of a standing duty.
#[derive(Default)]
struct WakeUps {
    backlog_is_wanted: Notify,
    verdict_given: Notify,
}

/// What the standing duties take in batches.
struct Inboxes {
    lookups: mpsc::Receiver<LookUp>,
    repairs: mpsc::Receiver<Item>,
    wants: mpsc::Receiver<SharedWant>,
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
        let (unshared_wants, wants) = mpsc::channel(machines::MAX_UNSHARED);
        let poller = Self {
            queries: Rc::new(Queries::new(status, parts.stop.receiver())),
            peers: Rc::new(Peers::new(parts.server_id, parts.look_for_servers.clone())),
            parts: Rc::new(parts),
            master: Rc::default(),
            wake_ups: Rc::default(),
            waiting_lookups,
            waiting_repairs,
            unshared_wants,
            _lifeline: lifeline,
        };
        let duties = do_duties(
            poller.parts.clone(),
            poller.queries.clone(),
            poller.peers.clone(),
            poller.wake_ups.clone(),
            early_connection,
            Inboxes {
                lookups,
                repairs,
                wants,
            },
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
    wake_ups: Rc<WakeUps>,
    early_connection: EarlyConnection,
    inboxes: Inboxes,
) {
    if let Err(error) = startup::get_ready(&parts, &queries, early_connection).await {
        parts.stop.request(Stop::failed(error));
        return;
    }
    let schema_changed = watch::Sender::new(());
    tokio::join!(
        lookups::answer_in_batches(&parts, &queries, inboxes.lookups),
        repairs::reset_in_batches(&parts, &queries, inboxes.repairs),
        upkeep::follow_schema(&queries, &schema_changed),
        upkeep::report_settings(&queries, &parts.settings, schema_changed.subscribe()),
        upkeep::follow_file(&queries, &parts.settings, &schema_changed),
        upkeep::publish_problems(&parts, &queries, &peers),
        counting::count_rows(&queries),
        counting::weigh_backlog(&parts, &queries, &wake_ups.backlog_is_wanted),
        blocks::follow(&parts, &queries),
        properties::follow(&parts, &queries, &wake_ups.verdict_given),
        sweep::run(&parts, &queries, schema_changed.subscribe()),
        machines::do_duties(&parts, &queries, inboxes.wants, schema_changed.subscribe()),
    );
}
