//! Keeping up with the database: its schema, its row counts and the dashboard's settings page.

use std::time::{Duration, Instant};

use tokio::sync::watch;
use tokio::time::sleep;

use super::queries::Queries;
use crate::settings::SettingsReceiver;

const SCHEMA_INTERVAL: Duration = Duration::from_secs(3);
/// Counting rows is followed by this many times its own length without, within the bounds below.
const COUNT_REST_FACTOR: u32 = 100;
const SHORTEST_COUNT_INTERVAL: Duration = Duration::from_secs(1);
const LONGEST_COUNT_INTERVAL: Duration = Duration::from_secs(30);

/// Picks up DLU's migrations while we run.
pub async fn follow_schema(queries: &Queries, schema_changed: &watch::Sender<()>) {
    loop {
        sleep(SCHEMA_INTERVAL).await;
        let has_changed = queries.vital_query(async |db| db.follow_schema().await);
        if let Ok(true) = has_changed.await {
            tracing::info!(
                "The database's schema has changed; what is new in it is used from now on"
            );
            schema_changed.send_replace(());
        }
    }
}

pub async fn count_rows(queries: &Queries) {
    loop {
        let start = Instant::now();
        let mut rest = SHORTEST_COUNT_INTERVAL;
        if let Ok(counts) = queries.vital_query(async |db| db.counts().await).await {
            queries.publish_counts(counts);
            rest = start.elapsed() * COUNT_REST_FACTOR;
        }
        sleep(rest.clamp(SHORTEST_COUNT_INTERVAL, LONGEST_COUNT_INTERVAL)).await;
    }
}

/// Tells the dashboard what the ini files hold: now, after each reload, and after each migration,
/// which may have brought the table.
pub async fn report_settings(
    queries: &Queries,
    settings: &SettingsReceiver,
    mut schema_changed: watch::Receiver<()>,
) {
    let mut settings = settings.clone();
    loop {
        let current = settings.current_and_mark_seen();
        let report = queries.query(async |db| db.report_settings(&current.sources).await);
        if let Err(error) = report.await {
            tracing::warn!("cannot tell the dashboard what the ini files hold: {error}");
        }
        tokio::select! {
            () = settings.changed() => {}
            _ = schema_changed.changed() => {}
        }
    }
}
