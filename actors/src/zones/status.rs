//! What has become of a change to a zone.

use serde::Serialize;
use utoipa::ToSchema;

#[derive(Clone, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = ZoneChangeStatus)]
pub struct Status {
    pub publish_id: String,
    pub zone_id: u32,
    pub action: Action,
    pub state: State,
    /// In the zone, when they were last counted. 0 without a master.
    pub players: u32,
    pub reload: Reload,
    /// In Unix seconds.
    #[schema(required)]
    pub finished_at: Option<i64>,
    /// Of the set that it has replaced.
    #[schema(required)]
    pub backup_id: Option<String>,
    pub warnings: Vec<String>,
    /// The code of a failure.
    #[schema(required)]
    pub error: Option<&'static str>,
    #[schema(required)]
    pub message: Option<String>,
}

#[derive(Clone, Default, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = ZoneReload)]
pub struct Reload {
    /// How many worlds of the zone were running.
    pub instances: usize,
    /// Always 0, since this server moves nobody.
    pub players_moved: u32,
    /// Always empty, for the same reason.
    pub errors: Vec<String>,
    /// What happens to running worlds.
    pub message: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = ZoneAction)]
pub enum Action {
    Publish,
    Restore,
    Clear,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = ZoneChangeState)]
pub enum State {
    Held,
    Applying,
    Done,
    Failed,
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::Publish => "publish",
            Self::Restore => "restore",
            Self::Clear => "clear",
        }
    }
}

impl Status {
    /// For the audit log.
    pub fn summary(&self) -> String {
        let outcome = match self.state {
            State::Held => "held",
            State::Applying | State::Done => "ok",
            State::Failed => self.error.unwrap_or_default(),
        };
        format!("{outcome} ({})", self.publish_id)
    }
}
