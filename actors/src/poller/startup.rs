//! Getting the database ready for work. The server starts, and serves its files, without it.

use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::queries::Queries;
use super::{PollerParts, blocks};
use crate::db::{Db, OpenError, in_time};
use crate::messages::{ApplyDashboardValues, PauseReason, Resume};
use crate::settings::{Settings, WebValue};

/// The port opens after this long at most, whether or not the database has answered.
const FIRST_CONTACT_TIMEOUT: Duration = Duration::from_millis(700);
const JOINING_TIMEOUT: Duration = Duration::from_secs(5);
const CONNECT_INTERVAL: Duration = Duration::from_secs(1);

/// The connection from before the actors started, if the database answered then.
pub struct EarlyConnection(Option<Db>);

/// Opens the database if it answers at once, and returns the settings with the dashboard's values
/// over them, since those may move even the port. Fails only if waiting would not help.
pub async fn first_contact(settings: Settings) -> Result<(Settings, EarlyConnection), OpenError> {
    let db_and_values = async {
        let db = Db::open(&settings).await?;
        // A fault here comes up again, and is reported, when the database is made ready.
        let values = db.web_values().await.unwrap_or_default();
        Ok::<_, OpenError>((db, values))
    };
    match timeout(FIRST_CONTACT_TIMEOUT, db_and_values).await {
        Ok(Ok((db, values))) => {
            let already_logged = settings.remarks.clone();
            let settings = settings.with_dashboard_values(values);
            settings.log_remarks(&already_logged);
            Ok((settings, EarlyConnection(Some(db))))
        }
        Ok(Err(error)) if !error.may_pass() => Err(error),
        Ok(Err(_)) | Err(_) => Ok((settings, EarlyConnection(None))),
    }
}

/// Tries until the database is ready, and then lets work begin. Fails if only the operator can
/// help.
pub(super) async fn get_ready(
    parts: &PollerParts,
    queries: &Queries,
    EarlyConnection(mut early): EarlyConnection,
) -> Result<(), OpenError> {
    let mut has_warned = false;
    let (db, dashboard_values) = loop {
        match open_and_upgrade(parts, early.take()).await {
            Ok(opened) => break opened,
            Err(error) if !error.may_pass() => return Err(error),
            Err(error) if !has_warned => {
                tracing::warn!(
                    "{error}. Stored files are served meanwhile, and the server keeps trying"
                );
                has_warned = true;
            }
            Err(_) => {}
        }
        sleep(CONNECT_INTERVAL).await;
    };

    // The first job must not run on settings that the dashboard overrides. If the keeper has died,
    // the process is stopping anyway.
    let values = ApplyDashboardValues(dashboard_values);
    let _ = parts.apply_dashboard_values.send(values).await;
    queries.set_ready(db).await;
    if let Some(machines) = &parts.machines {
        // It is tried again if it fails, and jobs wait for that.
        let _ = timeout(JOINING_TIMEOUT, machines.try_to_join(queries)).await;
    }
    parts.resume.do_send(Resume(PauseReason::DatabaseNotReady));
    tracing::info!("The database is ready");
    Ok(())
}

async fn open_and_upgrade(
    parts: &PollerParts,
    already_open: Option<Db>,
) -> Result<(Db, Vec<WebValue>), OpenError> {
    let settings = &parts.settings.current();
    let db = match already_open {
        Some(db) => db,
        None => Db::open(settings).await?,
    };
    let explain = |error| OpenError::explain(settings, error);
    in_time(db.upgrade()).await.map_err(explain)?;
    // Before any LXFML is served, in case the output folder is new.
    in_time(blocks::exchange(parts, &db))
        .await
        .map_err(explain)?;
    if let Some(machines) = &parts.machines {
        in_time(machines.renew(parts, &db)).await.map_err(explain)?;
    }
    let dashboard_values = in_time(db.web_values()).await.map_err(explain)?;
    Ok((db, dashboard_values))
}
