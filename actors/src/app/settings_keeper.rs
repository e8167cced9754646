//! The SettingsKeeper actor, which owns the settings in force. All others read them through a
//! [`SettingsReceiver`](crate::settings::SettingsReceiver).

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use actix::{Actor, AtomicResponse, Context, Handler, Recipient, WrapFuture};
use tokio::sync::watch;

use crate::item::unix_now;
use crate::messages::{ApplyDashboardValues, ReloadSettings};
use crate::platform::lifeline::Lifeline;
use crate::platform::{blocking, faults, logging};
use crate::poller::ReadDashboardValues;
use crate::scheduler::SettingsChanged;
use crate::settings::{RefusedReload, Settings, SettingsError, Sources, WebValue};

/// After this long a reload goes on with the dashboard's values as they were.
const DASHBOARD_TIMEOUT: Duration = Duration::from_secs(2);

/// What the SettingsKeeper is given.
pub struct KeeperParts {
    pub settings: watch::Sender<Arc<Settings>>,
    pub read_dashboard_values: Recipient<ReadDashboardValues>,
    pub settings_changed: Recipient<SettingsChanged>,
}

/// It answers each message before it takes the next, so that one change never overwrites another.
pub struct SettingsKeeper {
    parts: Rc<KeeperParts>,
    _lifeline: Lifeline,
}

impl SettingsKeeper {
    pub fn new(parts: KeeperParts, lifeline: Lifeline) -> Self {
        Self {
            parts: Rc::new(parts),
            _lifeline: lifeline,
        }
    }
}

impl Actor for SettingsKeeper {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        faults::allow_killing(context, "settings");
    }
}

impl Handler<ReloadSettings> for SettingsKeeper {
    type Result = AtomicResponse<Self, ()>;

    fn handle(&mut self, _: ReloadSettings, _: &mut Context<Self>) -> Self::Result {
        let parts = self.parts.clone();
        let reload = async move { reload(&parts).await };
        AtomicResponse::new(Box::pin(reload.into_actor(self)))
    }
}

impl Handler<ApplyDashboardValues> for SettingsKeeper {
    type Result = AtomicResponse<Self, ()>;

    fn handle(&mut self, message: ApplyDashboardValues, _: &mut Context<Self>) -> Self::Result {
        let ApplyDashboardValues(values) = message;
        let parts = self.parts.clone();
        let apply = async move { apply_dashboard_values(&parts, values).await };
        AtomicResponse::new(Box::pin(apply.into_actor(self)))
    }
}

/// If anything is wrong with the files, nothing changes.
async fn reload(parts: &KeeperParts) {
    let running = parts.settings.borrow().clone();
    let request = parts.read_dashboard_values.send(ReadDashboardValues);
    let dashboard_values = match request.timeout(DASHBOARD_TIMEOUT).await {
        Ok(Ok(values)) => values,
        _ => running.sources.web.clone(),
    };
    match blocking::run(move || running.reread(dashboard_values)).await {
        Ok(reloaded) => {
            put_in_force(parts, reloaded).await;
            tracing::info!("Reloaded the settings");
        }
        Err(error) => refuse(parts, &error),
    }
}

async fn apply_dashboard_values(parts: &KeeperParts, values: Vec<WebValue>) {
    let running = parts.settings.borrow().clone();
    let sources = Sources {
        web: values,
        ..running.sources.clone()
    };
    // Working out the settings looks for misplaced ini files.
    match blocking::run(move || running.reloaded(sources)).await {
        Ok(reloaded) => put_in_force(parts, reloaded).await,
        Err(error) => refuse(parts, &error),
    }
}

fn refuse(parts: &KeeperParts, error: &SettingsError) {
    parts.settings.send_modify(|settings| {
        Arc::make_mut(settings).refused_reload = Some(RefusedReload {
            time: unix_now(),
            reason: error.to_string(),
        });
    });
    tracing::warn!("the settings were not reloaded, and stay as they were: {error}");
}

async fn put_in_force(parts: &KeeperParts, reloaded: Settings) {
    let before = parts.settings.borrow().clone();
    log_changes(&before, &reloaded);
    logging::configure(reloaded.live.log_options());
    parts.settings.send_replace(Arc::new(reloaded));
    // If the Scheduler has died, the process is stopping anyway.
    let _ = parts.settings_changed.send(SettingsChanged).await;
}

fn log_changes(before: &Settings, reloaded: &Settings) {
    reloaded.log_remarks(&before.remarks);
    for (old, new) in before.in_force.iter().zip(&reloaded.in_force) {
        if !new.has_value_of(old) {
            new.log();
        }
    }
    if !reloaded.awaiting_restart.is_empty() {
        tracing::warn!(
            "these settings have changed, but only a restart applies them: {}",
            reloaded.awaiting_restart.join(", ")
        );
    }
}
