//! One pass of a mirror: the root, then each bucket whose hash has changed, then each item whose tag
//! has.

use std::collections::BTreeSet;
use std::fmt;

use futures_util::{StreamExt, stream};
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};

use super::MirrorError;
use super::item::{self, Update};
use super::source::{Document, Source, Traffic, refused};
use super::state::{BucketState, FORMAT, Layout, MirrorState};
use super::target::Target;
use crate::content_manifest::{BasePath, Bucket, Root};
use crate::digest::Digest;
use crate::platform::logging::one_line;

const STATE_NAME: &str = "mirror";
const ITEMS_AT_ONCE: usize = 6;
/// After so many failures in a row it is the server that fails, and not the items.
const MAX_FAILURES_IN_A_ROW: u32 = 24;

pub struct Run<'a> {
    pub source: &'a Source,
    pub target: &'a Target,
    pub base: Option<BasePath>,
    /// Ascending.
    pub data_centers: Vec<u32>,
    pub verifies: bool,
}

#[derive(Default)]
pub struct Totals {
    updated: u64,
    removed: u64,
    failed: u64,
    failures_in_a_row: u32,
    /// Why no more items are fetched in this pass. What is gone or blocked is still removed.
    given_up: Option<MirrorError>,
    traffic: Traffic,
}

impl Run<'_> {
    pub async fn once(&self) -> Result<Totals, MirrorError> {
        self.source.take_traffic();
        let saved = self.read_state().await?;
        let known_root = saved.as_ref().and_then(|state| state.root);
        let mut totals = Totals::default();
        if let Some(root) = self
            .source
            .root(known_root.filter(|_| !self.verifies))
            .await?
        {
            let is_first_run = saved.is_none();
            let state = self.state_for(&root.content, saved)?;
            if is_first_run {
                self.target.check_has_no_downloads(&state.layout).await?;
            }
            self.follow_root(root, state, &mut totals).await?;
        }
        if let Some(error) = totals.given_up {
            return Err(error);
        }
        totals.traffic = self.source.take_traffic();
        Ok(totals)
    }

    async fn read_state(&self) -> Result<Option<MirrorState>, MirrorError> {
        let saved: Option<MirrorState> = self.target.read_state(STATE_NAME).await?;
        if let Some(state) = &saved {
            if state.format != FORMAT {
                return Err(self.target.bad_state(STATE_NAME));
            }
            let has_other_base = self
                .base
                .as_ref()
                .is_some_and(|base| *base != state.layout.base);
            if has_other_base || state.layout.data_centers != self.data_centers {
                return Err(MirrorError::OtherLayout(state.layout.to_string()));
            }
        }
        Ok(saved)
    }

    fn state_for(
        &self,
        root: &Root,
        saved: Option<MirrorState>,
    ) -> Result<MirrorState, MirrorError> {
        let base = match &self.base {
            Some(base) => base.clone(),
            None => {
                BasePath::try_from(root.client_path.clone()).map_err(|error| refused("", error))?
            }
        };
        match saved {
            Some(state) if state.layout.base == base => Ok(state),
            Some(state) => Err(MirrorError::OtherLayout(state.layout.to_string())),
            None => Ok(MirrorState {
                format: FORMAT,
                layout: Layout {
                    base,
                    data_centers: self.data_centers.clone(),
                },
                root: None,
                buckets: Default::default(),
            }),
        }
    }

    async fn follow_root(
        &self,
        root: Document<Root>,
        mut state: MirrorState,
        totals: &mut Totals,
    ) -> Result<(), MirrorError> {
        let listed = &root.content.buckets;
        let is_current = |state: &MirrorState, number: &u16| {
            state.buckets.get(number).copied() == listed.get(number).map(|one| Some(one.sha256))
        };
        let mut numbers: BTreeSet<u16> =
            listed.keys().chain(state.buckets.keys()).copied().collect();
        numbers.retain(|number| self.verifies || !is_current(&state, number));
        state.root = None;
        state
            .buckets
            .extend(numbers.iter().map(|&number| (number, None)));
        self.target.write_state(STATE_NAME, &state).await?;

        let item_count = |number| listed.get(number).map_or(0, |one| u64::from(one.items));
        let progress = progress_bar(numbers.iter().map(item_count).sum());
        for &number in &numbers {
            let mut bucket = None;
            if listed.contains_key(&number) {
                bucket = self.source.bucket(number).await?;
                // Only a root can say that it is empty. A 404 may be a proxy's.
                if bucket.is_none() {
                    continue;
                }
            }
            let digest: Option<Digest> = bucket.as_ref().map(|bucket| bucket.digest);
            let pass = BucketPass {
                run: self,
                layout: &state.layout,
                name: number.to_string(),
                progress: &progress,
            };
            let bucket = bucket.map(|bucket| bucket.content).unwrap_or_default();
            if pass.follow(bucket, totals).await? {
                match digest {
                    Some(_) => state.buckets.insert(number, digest),
                    None => state.buckets.remove(&number),
                };
                self.target.write_state(STATE_NAME, &state).await?;
            }
        }
        progress.finish_and_clear();

        // A bucket may have changed again since the root was read. The next pass then goes on.
        if numbers.iter().all(|number| is_current(&state, number)) {
            state.root = Some(root.digest);
            self.target.write_state(STATE_NAME, &state).await?;
        }
        Ok(())
    }
}

struct BucketPass<'a> {
    run: &'a Run<'a>,
    layout: &'a Layout,
    /// Of its file in the state.
    name: String,
    progress: &'a ProgressBar,
}

impl BucketPass<'_> {
    /// Returns whether the mirror now has the bucket in full.
    async fn follow(&self, bucket: Bucket, totals: &mut Totals) -> Result<bool, MirrorError> {
        let target = self.run.target;
        let mut state: BucketState = target.read_state(&self.name).await?.unwrap_or_default();
        let mut gone: Vec<u64> = state.keys().copied().collect();
        gone.retain(|id| !bucket.items.contains_key(id));
        let mut updates = self.updates(bucket, &state);
        if totals.given_up.is_some() {
            updates.clear();
        }
        if gone.is_empty() && updates.is_empty() {
            return Ok(totals.given_up.is_none());
        }

        // First, so that an interruption leaves no file that the state does not know of.
        for &id in gone
            .iter()
            .chain(updates.iter().map(|update| &update.files.id))
        {
            state.entry(id).or_default().tag = None;
        }
        target.write_state(&self.name, &state).await?;
        for id in gone {
            item::remove(&target.files_of(id, self.layout)).await?;
            state.remove(&id);
            totals.removed += 1;
        }
        let is_whole = self.run_updates(updates, &mut state, totals).await;
        target.write_state(&self.name, &state).await?;
        is_whole
    }

    fn updates(&self, bucket: Bucket, state: &BucketState) -> Vec<Update<'_>> {
        let mut updates = Vec::new();
        for (id, tag) in bucket.items {
            let mut before = state.get(&id).cloned();
            if self.run.verifies
                && let Some(before) = &mut before
            {
                before.tag = None;
            }
            if before
                .as_ref()
                .is_some_and(|before| before.tag.as_ref() == Some(&tag))
            {
                self.progress.inc(1);
                continue;
            }
            updates.push(Update {
                source: self.run.source,
                files: self.run.target.files_of(id, self.layout),
                before,
                tag,
            });
        }
        updates
    }

    /// Returns whether all have succeeded.
    async fn run_updates(
        &self,
        updates: Vec<Update<'_>>,
        state: &mut BucketState,
        totals: &mut Totals,
    ) -> Result<bool, MirrorError> {
        let mut is_whole = totals.given_up.is_none();
        let runs = stream::iter(updates).map(async |update| (update.files.id, update.run().await));
        let mut results = runs.buffer_unordered(ITEMS_AT_ONCE);
        while let Some((id, result)) = results.next().await {
            self.progress.inc(1);
            match result {
                Ok(updated) => {
                    totals.failures_in_a_row = 0;
                    totals.updated += u64::from(updated.files_written > 0);
                    // If it is unblocked soon, the bucket has its old hash again.
                    is_whole &= updated.state.is_some();
                    match updated.state {
                        Some(item) => state.insert(id, item),
                        None => state.remove(&id),
                    };
                }
                Err(error) if !error.is_of_one_item() => return Err(error),
                Err(error) if totals.failures_in_a_row == MAX_FAILURES_IN_A_ROW => {
                    totals.given_up = Some(error);
                    return Ok(false);
                }
                Err(error) => {
                    is_whole = false;
                    totals.failed += 1;
                    totals.failures_in_a_row += 1;
                    let line = one_line(&format!("failed: item {id}: {error}"));
                    self.progress.suspend(|| eprintln!("{line}"));
                }
            }
        }
        Ok(is_whole)
    }
}

fn progress_bar(item_count: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} items, {eta} left");
    ProgressBar::new(item_count).with_style(style.expect("the template is well formed"))
}

impl Totals {
    pub fn has_news(&self) -> bool {
        self.updated + self.removed > 0
    }

    pub fn into_result(self) -> Result<(), MirrorError> {
        match self.failed {
            0 => Ok(()),
            count => Err(MirrorError::ItemsLeft { count }),
        }
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "Items updated: {}, removed: {}. Requests: {}, with {}.",
            self.updated,
            self.removed,
            self.traffic.requests,
            HumanBytes(self.traffic.bytes)
        )
    }
}
