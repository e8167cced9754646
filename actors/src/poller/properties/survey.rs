//! The pass through `properties_contents`. It adds up each property, and has the prebuilt models and
//! the pictures made that are due.
//!
//! A pass is no snapshot, but what it gets wrong the next one mends, and each job reads for itself.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::{Duration, Instant};

use tokio::time::sleep;

use super::Faults;
use crate::db::{Db, NO_PROPERTY, StoredSums};
use crate::item::Folder;
use crate::messages::{Task, WantForProperties};
use crate::poller::pacing::{Pace, Pacing};
use crate::poller::queries::{Queries, QueryError};
use crate::poller::{PollerParts, machines};
use crate::property::{Placed, Sums, Tally};
use crate::storage::RemoveOrphans;

const PACE: Pace = Pace {
    rest_factor: 400,
    shortest_rest: Duration::from_secs(3),
    longest_rest: Duration::from_secs(1800),
};
/// Passes that were slow because the machine was busy, or the database gone, must not hold back the
/// pictures of a small server. On an idle machine, the rest is far shorter than this.
const LONGEST_REST_PER_ROW: Duration = Duration::from_millis(10);
/// No lock is held for long, and decoding them keeps the main thread for a few milliseconds.
const ROWS_PER_READ: u64 = 2000;

pub async fn follow_contents(parts: &PollerParts, queries: &Queries) {
    let mut pacing = Pacing::new(PACE);
    let mut faults = Faults::default();
    let mut memory = Memory::default();
    loop {
        let start = Instant::now();
        let result = survey(parts, queries, &mut memory).await;
        faults.note("properties_contents", result);
        let rest = pacing.rest_after(start.elapsed());
        sleep(rest.min(longest_rest(memory.row_count))).await;
    }
}

/// What one pass leaves for the next.
#[derive(Default)]
struct Memory {
    offered_lots: HashSet<i64>,
    /// Of properties and placed models, when they were last read to their end.
    row_count: u32,
}

fn longest_rest(row_count: u32) -> Duration {
    PACE.shortest_rest + LONGEST_REST_PER_ROW * row_count
}

/// Calls `take` with each row by ascending id: of these properties, or of all.
pub async fn for_each_placed(
    queries: &Queries,
    property_ids: Option<&[i64]>,
    mut take: impl FnMut(Placed),
) -> Result<(), QueryError> {
    let mut after = i64::MIN;
    loop {
        let read = async |db: &Db| db.placed_after(after, property_ids, ROWS_PER_READ).await;
        let rows = queries.query(read).await?;
        let Some(last) = rows.last() else {
            return Ok(());
        };
        after = last.id;
        rows.into_iter().for_each(&mut take);
    }
}

#[derive(Default)]
struct Findings {
    /// By the property's id.
    sums: BTreeMap<i64, Sums>,
    /// Whether each LOT that stands on a property has ever been made.
    lots: BTreeMap<i64, bool>,
    row_count: u32,
}

async fn survey(
    parts: &PollerParts,
    queries: &Queries,
    memory: &mut Memory,
) -> Result<(), QueryError> {
    if !queries
        .query(async |db| Ok(db.has_property_tables()))
        .await?
    {
        return Ok(());
    }
    let findings = add_up(queries).await?;
    memory.row_count = findings.row_count;
    let stored = queries.query(async |db| db.sums().await).await?;
    store_changes(parts, queries, &findings.sums, &stored).await?;
    if !parts.settings.current().machines.role.bakes() {
        return Ok(());
    }

    // Each LOT is looked at once after a start, since the client or the settings may have changed.
    let problems = queries
        .query(async |db| db.prebuilt_problems().await)
        .await?;
    let mut tasks = Vec::new();
    for (&lot, &is_made) in &findings.lots {
        if memory.offered_lots.insert(lot) || (!is_made && !problems.contains_key(&lot)) {
            tasks.push(Task::Prebuilt(lot));
        }
    }
    let lot_count = tasks.len();
    for (&id, sums) in &findings.sums {
        let drawn_key = stored.get(&id).map(|stored| stored.drawn_key);
        if id != NO_PROPERTY && drawn_key != Some(sums.picture_key) {
            tasks.push(Task::Picture(id));
        }
    }
    if parts.machines.is_some() {
        // These jobs take no lease, so each baker begins at a place of its own.
        let (lots, pictures) = tasks.split_at_mut(lot_count);
        for part in [lots, pictures] {
            part.rotate_left(parts.server_id as usize % part.len().max(1));
        }
    }
    if !tasks.is_empty() {
        parts.want_for_properties.do_send(WantForProperties {
            tasks,
            is_looked_at: false,
        });
    }
    Ok(())
}

async fn add_up(queries: &Queries) -> Result<Findings, QueryError> {
    let ids = queries.query(async |db| db.property_ids().await).await?;
    let mut tallies: HashMap<i64, Tally> = ids.iter().map(|&id| (id, Tally::default())).collect();
    let mut without_property = Tally::default();
    let mut findings = Findings {
        row_count: ids.len() as u32,
        ..Findings::default()
    };
    for_each_placed(queries, None, |placed| {
        findings.row_count += 1;
        let Some(tally) = tallies.get_mut(&placed.property_id) else {
            return without_property.add(&placed);
        };
        tally.add(&placed);
        if !placed.is_brick_built() {
            findings.lots.insert(placed.lot, placed.weighed.is_some());
        }
    })
    .await?;
    tallies.insert(NO_PROPERTY, without_property);
    for (id, tally) in tallies {
        findings.sums.insert(id, tally.finish());
    }
    Ok(findings)
}

async fn store_changes(
    parts: &PollerParts,
    queries: &Queries,
    found: &BTreeMap<i64, Sums>,
    stored: &HashMap<i64, StoredSums>,
) -> Result<(), QueryError> {
    let mut changed = Vec::new();
    for (&id, &sums) in found {
        if stored.get(&id).is_none_or(|stored| stored.sums != sums) {
            changed.push((id, sums));
        }
    }
    queries
        .query(async |db| db.store_sums(&changed).await)
        .await?;

    let gone: Vec<i64> = stored
        .keys()
        .copied()
        .filter(|id| !found.contains_key(id))
        .collect();
    if !gone.is_empty() {
        let pictures: Vec<Folder> = gone.iter().copied().map(Folder::Picture).collect();
        machines::withdraw(parts, queries, &pictures).await?;
        parts
            .sweeper
            .remove_orphans
            .do_send(RemoveOrphans(pictures));
        queries
            .query(async |db| db.forget_approvals(&gone).await)
            .await?;
        queries
            .query(async |db| db.forget_sums(&gone).await)
            .await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_large_server_rests_for_minutes() {
        let rests = [0, 100, 100_000].map(|row_count| longest_rest(row_count).as_secs());
        assert_eq!(rests, [3, 4, 1003]);
    }
}
