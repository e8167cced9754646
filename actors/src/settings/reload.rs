//! New settings for a server that is running.

use serde::Serialize;
use ugc_core::settings::Verdict;
use utoipa::ToSchema;

use super::{Concern, Origin, Remark, Settings, SettingsError, Sources, WebValue};

#[derive(Clone, Serialize, ToSchema)]
pub struct RefusedReload {
    /// In Unix seconds.
    pub time: i64,
    pub reason: String,
}

/// A value in the ini files or on the dashboard that is not in force yet.
#[derive(Serialize, ToSchema)]
pub struct Edit {
    pub key: &'static str,
    /// A secret reads `<HIDDEN>`.
    pub value: String,
    #[schema(value_type = String)]
    pub source: Origin,
    /// Whether a reload applies it. The others need a restart.
    pub live: bool,
}

impl Settings {
    /// Reads the ini files again, which blocks, and takes `web` as the dashboard's values.
    ///
    /// Fails if a file cannot be read or has gained a value that does not parse, or if the console
    /// would be left open to strangers.
    pub fn reread(&self, web: Vec<WebValue>) -> Result<Self, SettingsError> {
        let mut sources = self.sources.clone();
        sources.web = web;
        sources.read_files()?;
        let reloaded = self.reloaded(sources)?;
        for remark in reloaded.refused_in_files() {
            // A bad value that was there before has had its warning, and must not block every
            // reload.
            let is_known = self.refused_in_files().any(|old| old.key == remark.key);
            if !is_known {
                return Err(SettingsError::Refused(Box::new(remark.clone())));
            }
        }
        Ok(reloaded)
    }

    /// What becomes of these settings when their sources change to `sources`. Those that need a
    /// restart keep their values.
    pub fn reloaded(&self, sources: Sources) -> Result<Self, SettingsError> {
        let mut settings = Self::from_sources(sources);
        settings.server = self.server.clone();
        settings.machines = self.machines.clone();
        settings.zones = self.zones.clone();
        settings.shared = self.shared.clone();
        settings.check_console()?;
        for (new, old) in settings.in_force.iter_mut().zip(&self.in_force) {
            if new.live {
                continue;
            }
            if !new.has_value_of(old) {
                settings.awaiting_restart.push(new.key);
            }
            *new = old.clone();
        }
        let has_new_key = settings.live.console_key != self.live.console_key;
        settings.console_key_changes = self.console_key_changes + u64::from(has_new_key);
        Ok(settings)
    }

    /// Where a start from `sources` would differ from these settings.
    pub fn edits_in(&self, sources: Sources) -> Vec<Edit> {
        let mut edits = Vec::new();
        let at_next_start = Self::from_sources(sources).in_force;
        for (new, old) in at_next_start.into_iter().zip(&self.in_force) {
            if !new.has_value_of(old) {
                edits.push(Edit {
                    key: new.key,
                    value: new.value,
                    source: new.source,
                    live: new.live && !self.awaiting_restart.contains(&new.key),
                });
            }
        }
        edits
    }

    /// For a setting that follows a reload, but whose change the system has refused.
    pub fn note_kept_until_restart(&mut self, key: &'static str, kept_value: String) {
        if let Some(setting) = self.in_force.iter_mut().find(|setting| setting.key == key) {
            setting.value = kept_value;
            self.awaiting_restart.push(key);
        }
    }

    fn refused_in_files(&self) -> impl Iterator<Item = &Remark> {
        self.remarks
            .iter()
            .filter(|remark| remark.concern == Concern::Value(Verdict::Refused))
            .filter(|remark| matches!(remark.origin, Some(Origin::File { .. })))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::OWN_FILE;

    /// What a reload gives after our file has changed from `before` to `after`.
    fn reread(before: &str, after: &str, web: Vec<WebValue>) -> Result<Settings, SettingsError> {
        let home = tempfile::tempdir().unwrap();
        let file = home.path().join(OWN_FILE);
        let mut sources = Sources {
            home: home.path().to_owned(),
            ..Sources::default()
        };
        std::fs::write(&file, before).unwrap();
        sources.read_files().unwrap();
        std::fs::write(&file, after).unwrap();
        Settings::from_sources(sources).reread(web)
    }

    #[test]
    fn a_live_setting_changes_and_a_fixed_one_awaits_a_restart() {
        let reloaded = reread("port=1", "port=2\nworker_nice=3", Vec::new()).unwrap();
        assert_eq!(reloaded.live.worker_nice, 3);
        assert_eq!(reloaded.server.port, 1);
        assert_eq!(reloaded.awaiting_restart, ["port"]);
    }

    #[test]
    fn a_changed_secret_is_noticed_although_it_is_hidden() {
        let before = "mysql_password=a\nconsole_key=b";
        let same = reread(before, before, Vec::new()).unwrap();
        assert_eq!(
            (same.awaiting_restart.len(), same.console_key_changes),
            (0, 0)
        );

        let changed = reread(before, "mysql_password=c\nconsole_key=d", Vec::new()).unwrap();
        assert_eq!(changed.awaiting_restart, ["mysql_password"]);
        assert_eq!(changed.live.console_key.expose(), "d");
        assert_eq!(changed.console_key_changes, 1);
    }

    #[test]
    fn a_console_that_strangers_can_reach_keeps_its_key() {
        let before = "console_listen=0.0.0.0:2009\nconsole_key=b";
        let error = reread(before, "", Vec::new()).err().unwrap();
        assert_eq!(error.setting(), "console_key");
    }

    #[test]
    fn the_value_in_force_is_the_one_that_is_used() {
        let file = "worker_nice=25\nlods=2, 0,9,2\nbake_ao=No\nicon_fov=1e1\nlod_source=CLIENT";
        let settings = reread("", file, Vec::new()).unwrap();
        let given = settings.given().map(|setting| setting.value.as_str());
        assert_eq!(Vec::from_iter(given), ["19", "0,2", "client", "0", "10"]);
        assert_eq!(
            settings.remarks[0].to_string(),
            "ugcconfig.ini:1: worker_nice = \"25\": expected a whole number from 0 to 19; \
             using \"19\""
        );
    }

    #[test]
    fn only_a_newly_bad_value_in_a_file_refuses_the_reload() {
        let error = reread("", "worker_nice=low", Vec::new()).err().unwrap();
        assert_eq!(error.setting(), "worker_nice");
        assert_eq!(
            error.to_string(),
            "ugcconfig.ini:1: worker_nice = \"low\": expected a whole number from 0 to 19"
        );

        let still_bad = reread("worker_nice=low", "\nworker_nice=lower", Vec::new());
        assert!(still_bad.is_ok());
    }

    #[test]
    fn a_bad_dashboard_value_that_reads_like_a_place_in_a_file_is_only_a_remark() {
        let on_dashboard = WebValue {
            file: OWN_FILE.to_owned(),
            key: "worker_nice".to_owned(),
            value: "ugcconfig.ini:3".to_owned(),
            wins: true,
        };
        let reloaded = reread("", "", vec![on_dashboard]).unwrap();
        assert_eq!(
            reloaded.remarks[0].to_string(),
            "the dashboard: worker_nice = \"ugcconfig.ini:3\": \
             expected a whole number from 0 to 19; using the default, \"0\""
        );
    }
}
