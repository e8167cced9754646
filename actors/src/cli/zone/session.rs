//! The override folder and the game database, for a command.

use sea_orm::DbErr;
use tokio::runtime::Runtime;

use super::ZoneCommandError as Error;
use crate::cli::{CommandError, runtime};
use crate::db::{Db, OpenError, in_time};
use crate::settings::Settings;
use crate::zone_access::Actor;
use crate::zones::Workshop;

pub const OPERATOR: &str = "[shell]";

/// The workshop blocks, so each query is run by itself.
pub struct Session {
    pub workshop: Workshop,
    pub settings: Settings,
    /// A zone can be rolled back while the database is down.
    db: Result<Db, OpenError>,
    runtime: Runtime,
}

impl Session {
    pub fn open() -> Result<Self, CommandError> {
        let mut settings = Settings::load()?;
        settings.check_guarding_keys()?;
        let runtime = runtime()?;
        let db = runtime.block_on(Db::open(&settings));
        if let Ok(db) = &db
            && let Ok(values) = runtime.block_on(in_time(db.web_values()))
        {
            settings = settings.with_dashboard_values(values);
        }
        for remark in settings
            .remarks
            .iter()
            .filter(|remark| remark.key.starts_with("zone"))
        {
            eprintln!("warning: {remark}");
        }
        Ok(Self {
            workshop: Workshop::open(&settings)?,
            settings,
            db,
            runtime,
        })
    }

    /// With the tables that keys, locks and the audit log need.
    pub fn with_database() -> Result<Self, CommandError> {
        let session = Self::open()?;
        session.query(async |db| db.upgrade_for_zones().await)?;
        Ok(session)
    }

    pub fn query<T>(&self, query: impl AsyncFnOnce(&Db) -> Result<T, DbErr>) -> Result<T, Error> {
        let db = self
            .db
            .as_ref()
            .map_err(|error| Error::NoDatabase(error.to_string()))?;
        self.runtime
            .block_on(in_time(query(db)))
            .map_err(Error::Query)
    }

    pub fn audit(&self, zone_id: u32, action: &str, result: &str) {
        let entry = Actor::without_account(OPERATOR).did(zone_id, action, result);
        let write = async |db: &Db| {
            db.upgrade_for_zones().await?;
            db.audit(entry).await
        };
        if let Err(error) = self.query(write) {
            eprintln!("warning: this is not in the audit log: {error}");
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Ok(db) = &self.db {
            self.runtime.block_on(db.clone().close());
        }
    }
}
