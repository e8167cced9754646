//! Slow passes that bring rows and files back into step. They ask Storage what is on the disk.

mod orphans;
mod rows;

use std::time::Duration;

use actix::Recipient;
use tokio::sync::watch;

use super::PollerParts;
use super::queries::Queries;
use crate::messages::PollSoon;
use crate::settings::SettingsReceiver;
use crate::storage::{
    ForgetBuilds, Inspect, ListBuilds, ListFolders, NoteOwners, ReadCounts, ReadWeight,
    RemoveOrphans,
};

/// A pass takes at most one step in this time, so that it never crowds out the game.
const STEP_INTERVAL: Duration = Duration::from_millis(50);

/// What the sweeps are given.
pub struct Sweeper {
    pub settings: SettingsReceiver,
    // To Storage.
    pub inspect: Recipient<Inspect>,
    pub read_counts: Recipient<ReadCounts>,
    pub read_weight: Recipient<ReadWeight>,
    pub list_folders: Recipient<ListFolders>,
    pub remove_orphans: Recipient<RemoveOrphans>,
    pub note_owners: Recipient<NoteOwners>,
    pub list_builds: Recipient<ListBuilds>,
    pub forget_builds: Recipient<ForgetBuilds>,
    // To the Scheduler.
    pub poll_soon: Recipient<PollSoon>,
}

/// Ends only if Storage has died, which the watchdog reports.
pub(super) async fn run(
    parts: &PollerParts,
    queries: &Queries,
    schema_changed: watch::Receiver<()>,
) {
    let _ = tokio::try_join!(
        rows::sweep_for_ever(parts, queries, schema_changed),
        orphans::sweep_for_ever(parts, queries),
    );
}
