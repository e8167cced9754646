//! New settings for a server that is running.

use ugc_core::settings::Verdict;

use super::{Concern, Origin, Remark, Settings, SettingsError, Sources, WebValue};

pub struct Reloaded {
    /// Those that need a restart keep the values that they had.
    pub settings: Settings,
    /// The keys whose change must wait for a restart.
    pub awaiting_restart: Vec<&'static str>,
}

impl Settings {
    /// Reads the ini files again, which blocks, and takes `web` as the dashboard's values.
    ///
    /// Fails if a file cannot be read or has gained a value that does not parse.
    pub fn reread(&self, web: Vec<WebValue>) -> Result<Reloaded, SettingsError> {
        let mut sources = self.sources.clone();
        sources.web = web;
        sources.read_files()?;
        let reloaded = self.reloaded(sources);
        for remark in reloaded.settings.refused_in_files() {
            // A bad value that was there before has had its warning, and must not block every
            // reload.
            let is_known = self.refused_in_files().any(|old| old.key == remark.key);
            if !is_known {
                return Err(SettingsError::Refused(Box::new(remark.clone())));
            }
        }
        Ok(reloaded)
    }

    /// What becomes of these settings when their sources change to `sources`.
    pub fn reloaded(&self, sources: Sources) -> Reloaded {
        let mut settings = Self::from_sources(sources);
        settings.server = self.server.clone();
        settings.shared = self.shared.clone();
        let mut awaiting_restart = Vec::new();
        for (new, old) in settings.in_force.iter_mut().zip(&self.in_force) {
            if new.live {
                continue;
            }
            if new.value != old.value {
                awaiting_restart.push(new.key);
            }
            *new = old.clone();
        }
        Reloaded {
            settings,
            awaiting_restart,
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
    fn reread(before: &str, after: &str, web: Vec<WebValue>) -> Result<Reloaded, SettingsError> {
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
        assert_eq!(reloaded.settings.live.worker_nice, 3);
        assert_eq!(reloaded.settings.server.port, 1);
        assert_eq!(reloaded.awaiting_restart, ["port"]);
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
            reloaded.settings.remarks[0].to_string(),
            "the dashboard: worker_nice = \"ugcconfig.ini:3\": \
             expected a whole number from 0 to 19; using the default, \"0\""
        );
    }
}
