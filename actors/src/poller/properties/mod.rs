//! Following the properties, and the messages by which jobs and pages read and judge them.

mod requests;
mod showcase;
mod survey;

use std::time::{Duration, Instant};

use tokio::sync::Notify;
use tokio::time::timeout;

pub use requests::{
    GiveVerdict, PropertyList, ReadContents, ReadHeaviestModels, ReadPlacings, ReadProperties,
    ReadRecordedWeight, ReadVerdicts, RecordWeight, SetDrawnKey,
};
pub use showcase::{Exhibit, Showcase};

use self::showcase::Curator;
use super::PollerParts;
use super::pacing::{Pace, Pacing};
use super::queries::{Queries, QueryError};
use crate::db::is_lasting;

/// The gallery must follow within a minute.
const PACE: Pace = Pace {
    rest_factor: 400,
    shortest_rest: Duration::from_secs(3),
    longest_rest: Duration::from_secs(25),
};

/// `verdict_given` ends a rest.
pub(super) async fn follow(parts: &PollerParts, queries: &Queries, verdict_given: &Notify) {
    tokio::join!(
        follow_rows(parts, queries, verdict_given),
        survey::follow_contents(parts, queries),
    );
}

/// The table `properties` is small, so it is read far more often than the contents.
async fn follow_rows(parts: &PollerParts, queries: &Queries, verdict_given: &Notify) {
    let mut pacing = Pacing::new(PACE);
    let mut curator = Curator::default();
    let mut faults = Faults::default();
    loop {
        let start = Instant::now();
        faults.note(
            "properties",
            look_at_rows(parts, queries, &mut curator).await,
        );
        // Whichever comes first.
        let _ = timeout(pacing.rest_after(start.elapsed()), verdict_given.notified()).await;
    }
}

async fn look_at_rows(
    parts: &PollerParts,
    queries: &Queries,
    curator: &mut Curator,
) -> Result<(), QueryError> {
    let read_at = Instant::now();
    let mut properties = queries.query(async |db| db.properties().await).await?;
    let recorded = queries
        .query(async |db| db.follow_approvals(&properties).await)
        .await;
    if !parts.settings.current().live.public_gallery {
        properties.clear();
    }
    let exhibits = curator.arrange(properties, queries).await?;
    parts
        .showcase
        .send_replace(Showcase::new(exhibits, read_at));
    recorded
}

/// Says once that a table cannot be read. An outage is reported by the queue's own queries.
#[derive(Default)]
struct Faults {
    has_warned: bool,
}

impl Faults {
    fn note(&mut self, table: &str, result: Result<(), QueryError>) {
        match result {
            Ok(()) => self.has_warned = false,
            Err(QueryError::Failed(error)) if is_lasting(&error) && !self.has_warned => {
                self.has_warned = true;
                tracing::warn!(
                    "cannot follow the table {table}: {error}. Models are made and served as \
                     before; let DLU's master run its migrations"
                );
            }
            Err(_) => {}
        }
    }
}
