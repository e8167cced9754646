//! The machines that share a database and an object store, as each describes itself.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::settings::Role;

/// A machine that has not renewed its row for this long has lost its leases.
pub const LEASE_TIME: Duration = Duration::from_secs(30);
const MAX_NAMED_SETTINGS: usize = 10;

#[derive(Clone, Default)]
pub struct Machine {
    pub id: i64,
    /// By the database's clock.
    pub silent_for: Duration,
    pub report: MachineReport,
}

/// Other versions read it, so fields may only be added.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct MachineReport {
    pub name: String,
    pub role: Role,
    pub steps_in: bool,
    pub version: String,
    /// Those that decide what is made, where they are not the defaults.
    pub settings: BTreeMap<String, String>,
    /// A hash of the game client's bricks. Empty until it has been worked out.
    pub client: String,
    pub workers: usize,
    /// Rows, since it started.
    pub made: u64,
    /// In words, such as "model 5".
    pub jobs: Vec<String>,
    /// Why it starts no job, as a sentence.
    pub hold: Option<String>,
    pub is_stalled: bool,
    /// Some of the models for which it could make no physics file.
    pub without_physics: Vec<i64>,
}

impl Machine {
    pub fn is_alive(&self) -> bool {
        self.silent_for < LEASE_TIME
    }

    pub fn is_live_baker(&self) -> bool {
        self.is_alive() && self.report.role.bakes()
    }
}

/// A sentence for each live machine that would make other files than the first one. A front counts
/// too, since its settings say what is outdated and whether physics files are served.
pub fn differences(machines: &[Machine]) -> Vec<String> {
    let alive = machines.iter().filter(|machine| machine.is_alive());
    let mut reports = alive.map(|machine| &machine.report);
    let Some(first) = reports.next() else {
        return Vec::new();
    };
    let mut sentences = Vec::new();
    for other in reports {
        let found = what_differs(first, other);
        if !found.is_empty() {
            sentences.push(format!(
                "the machines {:?} and {:?} differ in {}, so a model may come out differently on \
                 each; make them the same",
                first.name,
                other.name,
                found.join(" and ")
            ));
        }
    }
    // Several machines may have one name.
    sentences.dedup();
    sentences
}

fn what_differs(one: &MachineReport, other: &MachineReport) -> Vec<String> {
    let mut found = Vec::new();
    if one.version != other.version {
        found.push(format!("version ({}, {})", one.version, other.version));
    }
    let are_clients_known = !one.client.is_empty() && !other.client.is_empty();
    if are_clients_known && one.client != other.client {
        found.push("the game client's bricks".to_owned());
    }
    let all_keys: BTreeSet<&String> = one.settings.keys().chain(other.settings.keys()).collect();
    let mut keys: Vec<&str> = all_keys.into_iter().map(String::as_str).collect();
    keys.retain(|&key| one.settings.get(key) != other.settings.get(key));
    if keys.len() > MAX_NAMED_SETTINGS {
        keys.truncate(MAX_NAMED_SETTINGS);
        keys.push("others");
    }
    if !keys.is_empty() {
        found.push(format!("settings ({})", keys.join(", ")));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn machine(name: &str, change: impl FnOnce(&mut MachineReport)) -> Machine {
        let mut report = MachineReport {
            name: name.into(),
            version: "1".into(),
            client: "a".into(),
            settings: [("lods".into(), "0".into())].into(),
            ..MachineReport::default()
        };
        change(&mut report);
        Machine {
            report,
            ..Machine::default()
        }
    }

    #[test]
    fn only_live_machines_are_compared_and_all_that_differs_is_named() {
        let mut machines = [
            machine("pi", |_| {}),
            machine("starting", |report| report.client.clear()),
            machine("pc", |report| {
                report.version = "2".into();
                report.client = "b".into();
                report.settings = [("icon_size".into(), "64".into())].into();
            }),
        ];
        let [sentence] = &differences(&machines)[..] else {
            panic!("not one difference");
        };
        let start = "the machines \"pi\" and \"pc\" differ in version (1, 2) and the game client's \
                     bricks and settings (icon_size, lods), so";
        assert!(sentence.starts_with(start), "{sentence}");

        machines[2].silent_for = LEASE_TIME;
        assert_eq!(differences(&machines), [""; 0]);
    }
}
