//! Getting the database ready, and keeping up with it: its schema, its settings and its row counts.

use std::time::{Duration, Instant};

use tokio::sync::Notify;
use tokio::time::sleep;

use super::watched;
use crate::db::{Db, OpenError};
use crate::scheduler::Wake;
use crate::settings::{Reloaded, Sources};
use crate::shared::{Shared, Stop};

const CONNECT_INTERVAL: Duration = Duration::from_secs(1);
const SCHEMA_INTERVAL: Duration = Duration::from_secs(3);
const COUNT_INTERVAL: Duration = Duration::from_secs(1);

/// Tries until the database is ready for work. `None` if only the operator can help, in which case the server stops.
pub async fn connect(shared: &Shared, mut opened: Option<Db>) -> Option<Db> {
    let mut has_complained = false;
    loop {
        let settings = shared.settings();
        let attempt = async {
            let db = match opened.take() {
                Some(db) => db,
                None => Db::open(&settings).await?,
            };
            let explain = |error| OpenError::explain(&settings, error);
            db.upgrade().await.map_err(explain)?;
            let web = db.web_values().await.map_err(explain)?;
            Ok((db, web))
        };
        let attempt: Result<_, OpenError> = attempt.await;
        match attempt {
            Ok((db, web)) => {
                // A reload may have come while we waited.
                let running = shared.settings();
                apply(
                    shared,
                    running.reloaded(Sources {
                        web,
                        ..running.sources.clone()
                    }),
                );
                shared.board().database_is_up = true;
                shared.db.get_or_init(|| db.clone());
                shared.actors().scheduler.do_send(Wake);
                tracing::info!("The database is ready");
                return Some(db);
            }
            Err(reason) if !reason.may_pass() => {
                shared.request_stop(Stop::Failed(reason.to_string()));
                return None;
            }
            Err(reason) if !std::mem::replace(&mut has_complained, true) => {
                tracing::warn!(
                    "{reason}. Stored files are served meanwhile, and the server keeps trying"
                );
            }
            Err(_) => {}
        }
        sleep(CONNECT_INTERVAL).await;
    }
}

/// Picks up DLU's migrations while we run.
pub async fn watch(shared: &Shared, db: &Db, schema_changed: &Notify) {
    report_settings(shared, db).await;
    loop {
        sleep(SCHEMA_INTERVAL).await;
        if watched(shared, db.follow_schema()).await == Ok(true) {
            tracing::info!(
                "The database's schema has changed; what is new in it is used from now on"
            );
            schema_changed.notify_one();
            report_settings(shared, db).await;
        }
    }
}

/// Keeps the row counts fresh, spending at most a hundredth of the time on it.
pub async fn count(shared: &Shared, db: &Db) {
    loop {
        let start = Instant::now();
        let counts = watched(shared, db.counts()).await;
        let pause = if counts.is_ok() {
            start.elapsed() * 100
        } else {
            Duration::ZERO
        };
        if let Ok(counts) = counts {
            shared.board().counts = Some(counts);
        }
        sleep(pause.clamp(COUNT_INTERVAL, 30 * COUNT_INTERVAL)).await;
    }
}

/// Reads the files and the dashboard's settings again. If anything is wrong with the files, nothing changes.
pub async fn reload(shared: &Shared) {
    let web = shared
        .query(Duration::from_secs(2), async |db| db.web_values().await)
        .await;
    let running = shared.settings();
    let fresh = running.reread(web.unwrap_or_else(|_| running.sources.web.clone()));
    match fresh {
        Err(reason) => {
            tracing::warn!("the settings were not reloaded, and stay as they were: {reason}")
        }
        Ok(fresh) => {
            apply(shared, fresh);
            tracing::info!("Reloaded the settings");
            if let Some(db) = shared.db.get() {
                report_settings(shared, db).await;
            }
        }
    }
}

fn apply(shared: &Shared, reloaded: Reloaded) {
    let Reloaded {
        settings: fresh,
        awaiting_restart: waiting,
    } = reloaded;
    let before = shared.settings();
    fresh.log_remarks(&before.remarks);
    for (new, _) in fresh
        .in_force
        .iter()
        .zip(&before.in_force)
        .filter(|(new, old)| new.value != old.value)
    {
        tracing::info!("Setting {} = {} ({})", new.key, new.value, new.source);
    }
    if !waiting.is_empty() {
        tracing::warn!(
            "these settings have changed, but only a restart applies them: {}",
            waiting.join(", ")
        );
    }
    shared.set_settings(fresh);
    shared.board().without_physics.clear();
    shared.actors().scheduler.do_send(Wake);
}

async fn report_settings(shared: &Shared, db: &Db) {
    if let Err(error) = db.report_settings(&shared.settings().sources).await {
        tracing::warn!("cannot tell the dashboard what the ini files hold: {error}");
    }
}
