//! The settings in force, worked out from their sources, with everything that an operator should
//! hear about them.

mod declared;
mod error;
mod idle_lines;
mod in_force;
pub mod ini;
mod machines;
mod mistakes;
mod receiver;
pub mod reference;
mod reload;
mod remark;
mod retired;
mod sources;
mod values;
mod zones;

use std::collections::BTreeMap;
use std::path::PathBuf;

use ugc_core::settings::{MakeSettings, Section};

use crate::platform::machine;

pub use declared::{LiveSettings, ServerSettings, SharedSettings};
pub use error::SettingsError;
pub use in_force::InForce;
pub use machines::{HttpUrl, MachineSettings, Role, StoreUrl};
pub use receiver::SettingsReceiver;
pub use reload::{Edit, RefusedReload};
pub use remark::{Concern, Remark, Substitute};
pub use retired::{BACK_END_WORDS, back_end_notice};
pub use sources::{
    Found, OWN_FILE, Origin, Override, SHARED_FILE, Sources, WebValue, is_local_only, is_secret,
};
pub use values::{Engine, LinkMode, Networks, PauseHours, Secret, TlsMode};
pub use zones::ZoneSettings;

#[derive(Clone, Default)]
pub struct Settings {
    pub server: ServerSettings,
    pub live: LiveSettings,
    pub machines: MachineSettings,
    pub zones: ZoneSettings,
    pub shared: SharedSettings,
    pub make: MakeSettings,
    pub sources: Sources,
    /// Every setting, in the order of the reference.
    pub in_force: Vec<InForce>,
    pub remarks: Vec<Remark>,
    /// The keys whose change a reload has found, and which must wait for a restart.
    pub awaiting_restart: Vec<&'static str>,
    /// The last reload, if it was refused.
    pub refused_reload: Option<RefusedReload>,
    /// How often `console_key` has changed since the start. A log-in is good for one such number.
    pub console_key_changes: u64,
}

impl Settings {
    /// From the ini files beside the executable and the environment.
    pub fn load() -> Result<Self, SettingsError> {
        let sources = Sources::read(Sources::executable_folder()?)?;
        Ok(Self::from_sources(sources))
    }

    /// A bad value is no error: it gives a remark, and the default or the nearest good value.
    pub fn from_sources(sources: Sources) -> Self {
        let mut settings = Self::default();
        let mut in_force = Vec::new();
        let mut remarks = Vec::new();
        for mut group in settings.groups() {
            for declaration in group.section.declarations() {
                let setting = in_force::resolve(&mut group, &declaration, &sources, &mut remarks);
                in_force.push(setting);
            }
        }
        remarks.extend(retired::notices(&sources));
        remarks.extend(mistakes::misplaced_files(&sources));
        remarks.extend(mistakes::unknown_keys(&sources, &in_force));
        remarks.extend(idle_lines::remarks(&sources, &in_force));
        remarks.extend(settings.machines.idle_setting());
        Self {
            sources,
            in_force,
            remarks,
            ..settings
        }
    }

    /// These settings with the dashboard's values laid over them. Unlike a reload, this changes
    /// every setting, so it is for a server that has not started yet.
    pub fn with_dashboard_values(self, web: Vec<WebValue>) -> Self {
        Self::from_sources(Sources {
            web,
            ..self.sources
        })
    }

    /// Refuses a bad value for which the default would open more than the operator has meant to.
    pub fn check_guarding_keys(&self) -> Result<(), SettingsError> {
        match self.remarks.iter().find(|remark| remark.stops_the_start()) {
            Some(remark) => Err(SettingsError::Refused(Box::new(remark.clone()))),
            None => Ok(()),
        }
    }

    /// Refuses a role that leaves half of the work to machines with which this one shares no files.
    pub fn check_role(&self) -> Result<(), SettingsError> {
        if self.machines.role != Role::All && !self.machines.has_store() {
            return Err(SettingsError::RoleWithoutStore);
        }
        Ok(())
    }

    /// The values of those that decide what is made, where they are not the defaults.
    pub fn of_making(&self) -> BTreeMap<String, String> {
        let mut values = BTreeMap::new();
        for setting in &self.in_force {
            if MAKING_GROUP_TITLES.contains(&setting.section) && setting.value != setting.default {
                values.insert(setting.key.to_owned(), setting.value.clone());
            }
        }
        values
    }

    /// Refuses a console that strangers could read.
    pub fn check_console(&self) -> Result<(), SettingsError> {
        if let Some(address) = self.server.console_listen
            && !address.ip().is_loopback()
            && self.live.console_key.is_empty()
        {
            return Err(SettingsError::ConsoleWithoutKey { address });
        }
        Ok(())
    }

    /// A path from a setting, which is relative to the executable's folder.
    pub fn path(&self, setting: &str) -> PathBuf {
        // Windows Explorer's "Copy as path" adds the quotes.
        let unquoted = setting
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'));
        self.sources.home.join(unquoted.unwrap_or(setting))
    }

    pub fn output_folder(&self) -> PathBuf {
        self.path(&self.server.ugc_output_dir)
    }

    pub fn client_folder(&self) -> PathBuf {
        if self.shared.client_location.is_empty() {
            self.path("res")
        } else {
            self.path(&self.shared.client_location)
        }
    }

    pub fn worker_count(&self) -> usize {
        if self.server.worker_threads == 0 {
            (machine::cores() as usize / 2).max(1)
        } else {
            self.server.worker_threads
        }
    }

    pub fn links_to_master(&self) -> bool {
        match self.server.master_link {
            LinkMode::On => true,
            LinkMode::Off => false,
            LinkMode::Auto => self.machines.role.serves() && self.sources.master_launches_us(),
        }
    }

    /// Those that were set anywhere.
    pub fn given(&self) -> impl Iterator<Item = &InForce> {
        self.in_force
            .iter()
            .filter(|setting| setting.source != Origin::Default)
    }

    pub fn log_remarks(&self, already_logged: &[Remark]) {
        for remark in &self.remarks {
            if already_logged.contains(remark) {
                continue;
            }
            match remark.concern {
                Concern::Notice => tracing::info!("Notice: {remark}"),
                Concern::Value(_) | Concern::Doubt => tracing::warn!("{remark}"),
            }
        }
    }

    fn groups(&mut self) -> [Group<'_>; 9] {
        let [limits, mesh, finishes, icon] = MAKING_GROUP_TITLES;
        [
            Group::fixed("Serving and the queue", &mut self.server),
            Group::live("Sharing the machine", &mut self.live),
            Group::live(limits, &mut self.make.limits),
            Group::live(mesh, &mut self.make.model),
            Group::live(finishes, &mut self.make.finishes),
            Group::live(icon, &mut self.make.icon),
            Group::fixed("More than one machine", &mut self.machines),
            Group::fixed("Zone publishing", &mut self.zones),
            Group::fixed(SHARED_GROUP_TITLE, &mut self.shared),
        ]
    }
}

const MAKING_GROUP_TITLES: [&str; 4] = ["Limits on models", "Mesh", "Finishes", "Icon"];
const SHARED_GROUP_TITLE: &str = "DLU's own, usually in sharedconfig.ini";

/// The settings under one heading of the reference.
struct Group<'a> {
    title: &'static str,
    follows_reload: bool,
    section: &'a mut dyn Section,
}

impl<'a> Group<'a> {
    fn live(title: &'static str, section: &'a mut dyn Section) -> Self {
        Self {
            title,
            follows_reload: true,
            section,
        }
    }

    fn fixed(title: &'static str, section: &'a mut dyn Section) -> Self {
        Self {
            title,
            follows_reload: false,
            section,
        }
    }
}
