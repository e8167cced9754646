//! The machines that share the database and the object store, for the overview.

use serde::Serialize;
use utoipa::ToSchema;

use super::Console;
use crate::item::Item;
use crate::settings::Role;

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListedMachine {
    name: String,
    role: Role,
    /// Whether a front makes what is asked for while no baker is alive.
    steps_in: bool,
    version: String,
    /// If not, it has lost its leases, and its other figures are old.
    is_alive: bool,
    /// Since it last renewed its leases.
    silent_seconds: u64,
    workers: usize,
    /// Rows, since it started.
    made: u64,
    /// What it is making, in words.
    jobs: Vec<String>,
    /// Why it starts no job. Null if it may.
    #[schema(required)]
    hold: Option<String>,
}

pub fn list(console: &Console) -> Vec<ListedMachine> {
    let mut listed = Vec::new();
    for machine in console.status.database().machines {
        listed.push(ListedMachine {
            is_alive: machine.is_alive(),
            silent_seconds: machine.silent_for.as_secs(),
            name: machine.report.name,
            role: machine.report.role,
            steps_in: machine.report.steps_in,
            version: machine.report.version,
            workers: machine.report.workers,
            made: machine.report.made,
            jobs: machine.report.jobs,
            hold: machine.report.hold,
        });
    }
    listed
}

/// By the machines' last reports.
pub fn is_any_making(console: &Console, row: Item) -> bool {
    let mut machines = console.status.database().machines.into_iter();
    machines.any(|machine| machine.is_alive() && machine.report.jobs.contains(&row.to_string()))
}

/// On a front without a baker, what becomes of the queue, as a sentence.
pub fn lack_of_bakers(console: &Console) -> Option<String> {
    let settings = &console.settings.current().machines;
    if settings.role.bakes() || console.status.live_bakers() > 0 {
        return None;
    }
    let consequence = if settings.serve_steps_in {
        "this one makes only what somebody asks for"
    } else {
        "nothing is made. With serve_steps_in=1, this one would make what somebody asks for"
    };
    Some(format!("No machine that bakes is alive, so {consequence}."))
}
