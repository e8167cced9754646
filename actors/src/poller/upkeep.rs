//! Keeping up with the database: its schema, its file and the dashboard's settings page.

use std::time::{Duration, Instant};

use tokio::sync::watch;
use tokio::time::sleep;

use super::peers::Peers;
use super::queries::{Queries, QueryError};
use super::{Machines, PollerParts};
use crate::db::Db;
use crate::settings::{Engine, SettingsReceiver};

const SCHEMA_INTERVAL: Duration = Duration::from_secs(3);
/// A column or table that we add in the middle of a restore makes that fail. So after a change, the
/// tables and the numbers of rows must stay the same at this many looks first.
const QUIET_LOOKS: usize = 3;
const FILE_INTERVAL: Duration = Duration::from_millis(500);
const SQLITE_CONNECTION_LIFETIME: Duration = Duration::from_secs(10);
const PROBLEMS_INTERVAL: Duration = Duration::from_secs(1);

/// Picks up DLU's migrations, and restored dumps, while we run.
pub async fn follow_schema(queries: &Queries, schema_changed: &watch::Sender<()>) {
    loop {
        sleep(SCHEMA_INTERVAL).await;
        // The other queries report a database that fails.
        let Ok(true) = queries.query(async |db| db.follow_schema().await).await else {
            continue;
        };
        tracing::info!("The database's schema has changed; what is new in it is used from now on");
        schema_changed.send_replace(());
        let mut has_warned = false;
        loop {
            wait_for_quiet(queries).await;
            match queries.query(async |db| db.upgrade().await).await {
                Ok(()) => break,
                Err(_) if has_warned || queries.is_stopping() => {}
                Err(error) => tracing::warn!("cannot add to the database's schema: {error}"),
            }
            has_warned = true;
        }
        // A restore has brought all its rows by now.
        schema_changed.send_replace(());
    }
}

async fn wait_for_quiet(queries: &Queries) {
    let mut rows_before = None;
    let mut quiet_looks = 0;
    while quiet_looks < QUIET_LOOKS {
        sleep(SCHEMA_INTERVAL).await;
        let look = async |db: &Db| {
            let has_changed = db.follow_schema().await?;
            let counts = db.counts().await?;
            let rows = counts.model.total() + counts.modular.total();
            Ok((!has_changed && db.has_models_table()).then_some(rows))
        };
        let rows = queries.query(look).await.unwrap_or(None);
        if rows.is_some() && rows == rows_before {
            quiet_looks += 1;
        } else {
            quiet_looks = 0;
        }
        rows_before = rows;
    }
}

/// Follows a backup that is put in the place of the SQLite file.
///
/// The connections are also renewed regularly. That lets SQLite fold its log into the file once DLU
/// has stopped, as it would without us. A log that stayed would be applied to a backup that is
/// copied over the file.
pub async fn follow_file(
    queries: &Queries,
    settings: &SettingsReceiver,
    schema_changed: &watch::Sender<()>,
) {
    let settings = settings.current();
    if settings.shared.database_type != Engine::Sqlite {
        return;
    }
    let mut connected_at = Instant::now();
    loop {
        sleep(FILE_INTERVAL).await;
        let probe = queries.query(async |_| Ok(())).await;
        let is_replaced = matches!(probe, Err(QueryError::FileReplaced));
        if !is_replaced && connected_at.elapsed() < SQLITE_CONNECTION_LIFETIME {
            continue;
        }
        // Until this succeeds the queries fail, and report that.
        let Ok(true) = queries.reconnect(&settings).await else {
            continue;
        };
        connected_at = Instant::now();
        if is_replaced {
            tracing::info!("The database's file was replaced; the new one is used from now on");
            schema_changed.send_replace(());
        }
    }
}

/// For the console: what is wrong although work goes on.
pub async fn publish_problems(parts: &PollerParts, queries: &Queries, peers: &Peers) {
    loop {
        if let Ok(mut problems) = queries.query(async |db| Ok(db.optional_faults())).await {
            problems.extend(peers.problem());
            problems.extend(parts.machines.iter().flat_map(Machines::problems));
            queries.publish_problems(problems);
        }
        sleep(PROBLEMS_INTERVAL).await;
    }
}

/// Tells the dashboard what the ini files hold: now, after each reload, and after each migration,
/// which may have brought the table.
pub async fn report_settings(
    queries: &Queries,
    settings: &SettingsReceiver,
    mut schema_changed: watch::Receiver<()>,
) {
    // The dashboard edits the files that lie beside DLU, which a baker's do not.
    if !settings.current().machines.role.serves() {
        return;
    }
    let mut settings = settings.clone();
    loop {
        let current = settings.current_and_mark_seen();
        let report = queries.query(async |db| db.report_settings(&current.sources).await);
        if let Err(error) = report.await
            && !queries.is_stopping()
        {
            tracing::warn!("cannot tell the dashboard what the ini files hold: {error}");
        }
        tokio::select! {
            () = settings.changed() => {}
            _ = schema_changed.changed() => {}
        }
    }
}
