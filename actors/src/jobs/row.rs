//! Making a pending row of either kind: claim it, make and store its files, and record the outcome.
//! The files are in place before the row says so.

use std::sync::Once;
use std::time::Duration;

use ugc_core::make::MakeError;

use super::{Blame, Job, JobError, build, model};
use crate::item::{Item, Kind};
use crate::poller::{
    AbandonClaim, Claim, ClaimRow, Claimed, HashedSource, Made, Outcome, RecordOutcome, Recorded,
};
use crate::settings::back_end_notice;
use crate::storage::{MinimumAge, Remove};
use crate::worker::WorkError;

/// The dashboard's words for "whatever the server does", which is all that we do.
const DEFAULT_OPTIONS: [&str; 4] = ["", "native", "default", "-"];

/// What a row now says.
pub struct RowResult {
    pub item: Item,
    pub outcome: Outcome,
    pub took: Duration,
    /// The size of a model's LXFML as stored, if the model was made. Else 0.
    pub bytes_made: u64,
}

/// The answer is `None` if the row was not ours to make, or moved on meanwhile. An error is one for
/// which the item is not to blame, and its row is as it was.
pub async fn make(job: &Job, item: Item) -> Result<Option<RowResult>, JobError> {
    job.check_store().await?;
    let request = ClaimRow {
        item,
        runs_alone: job.runs_alone,
        is_requested: job.is_requested,
    };
    match job.database().claim_row.send(request).await?? {
        Claim::Granted(claim) => make_claimed(job, claim).await,
        Claim::Declined => Ok(None),
        Claim::GaveUp { reason } => Ok(Some(RowResult {
            item,
            outcome: Outcome::Failed { reason },
            took: Duration::ZERO,
            bytes_made: 0,
        })),
    }
}

async fn make_claimed(job: &Job, claim: Claimed) -> Result<Option<RowResult>, JobError> {
    let item = claim.lease.item;
    job.control
        .owner_name
        .get_or_init(|| claim.owner_name.clone());
    mention_ignored_options(&claim);
    let attempt = make_files(job, &claim).await;
    let outcome = match outcome_of(attempt.result) {
        Ok(outcome) => outcome,
        // The worker is kept, so that no job starts before the Scheduler has heard of the fault.
        Err(error) => {
            let abandon = AbandonClaim(claim);
            job.database().abandon_claim.send(abandon).await?;
            return Err(error);
        }
    };
    if matches!(outcome, Outcome::NoBricks) && !job.has_store() {
        remove_files(job, item).await?;
    }
    let took = job.started.elapsed();

    // A job that may have killed the process before stays alone until its row is written.
    if !job.runs_alone {
        job.free_worker();
    }
    let record = RecordOutcome {
        claim,
        outcome: outcome.clone(),
        source_md5: attempt.source_md5,
    };
    let recorded = job.database().record_outcome.send(record).await?;
    // Worlds remove and respawn the model for everybody, so they hear only of a change. They do so
    // whatever has become of the row, since a later job would find no change to tell. With a
    // store they hear from the machine that is linked to the master, when it has followed the change.
    if matches!(&outcome, Outcome::Made(made) if made.has_new_mesh) && !job.has_store() {
        // Without a link nobody takes them, and the channel fills up.
        let _ = job.services.new_meshes.try_send(item.id);
    }
    match recorded {
        Recorded::Written => {
            return Ok(Some(RowResult {
                item,
                outcome,
                took,
                bytes_made: attempt.bytes_made,
            }));
        }
        Recorded::RowMovedOn => tracing::info!(
            "{item} was reset, rewritten or deleted while it was being made, so its row is left as \
             it is"
        ),
        Recorded::TakenOver { .. } => tracing::info!("Another server has taken {item} over"),
    }
    Ok(None)
}

struct Attempt {
    result: Result<Made, JobError>,
    /// Of a model's LXFML. A failure, too, is only of that LXFML.
    source_md5: Option<String>,
    bytes_made: u64,
}

impl Attempt {
    fn without_source(result: Result<Made, JobError>) -> Self {
        Self {
            result,
            source_md5: None,
            bytes_made: 0,
        }
    }
}

async fn make_files(job: &Job, claim: &Claimed) -> Attempt {
    let item = claim.lease.item;
    let source = match job.read_source(item).await {
        Ok(Some(source)) => source,
        Ok(None) => return Attempt::without_source(Err(JobError::RowWasDeleted)),
        Err(error) => return Attempt::without_source(Err(error)),
    };
    match item.kind {
        Kind::Model => {
            let size = source.len() as u64;
            let source = HashedSource::in_background(source).await;
            let source_md5 = Some(source.md5.clone());
            let result = model::make(job, claim, source).await;
            let bytes_made = if result.is_ok() { size } else { 0 };
            Attempt {
                result,
                source_md5,
                bytes_made,
            }
        }
        Kind::Modular => Attempt::without_source(build::make(job, claim, &source).await),
    }
}

/// An error for which the item is not to blame is no outcome, and stays an error.
fn outcome_of(result: Result<Made, JobError>) -> Result<Outcome, JobError> {
    let error = match result {
        Ok(made) => return Ok(Outcome::Made(made)),
        Err(JobError::Work(WorkError::Make(MakeError::NoBricks))) => return Ok(Outcome::NoBricks),
        Err(error) => error,
    };
    let reason = error.to_string();
    match error.blame() {
        Blame::Item => Ok(Outcome::Failed { reason }),
        Blame::Unknown => Ok(Outcome::Crashed { reason }),
        Blame::Machine | Blame::Nobody => Err(error),
    }
}

/// Whatever is stored is of bricks that the model no longer has.
async fn remove_files(job: &Job, item: Item) -> Result<(), JobError> {
    let message = Remove {
        items: vec![item],
        minimum_age: MinimumAge::default(),
    };
    job.storage().remove.send(message).await?;
    Ok(())
}

fn mention_ignored_options(claim: &Claimed) {
    static NOTICE: Once = Once::new();
    if DEFAULT_OPTIONS.contains(&claim.options.trim()) {
        return;
    }
    NOTICE.call_once(|| {
        let ignored = format!("the options {:?} of {}", claim.options, claim.lease.item);
        tracing::info!("Notice: {}", back_end_notice(&ignored));
    });
}
