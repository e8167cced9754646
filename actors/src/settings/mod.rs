//! The settings in force, worked out from their sources, with everything that an operator should hear about them.

mod declared;
pub mod ini;
pub mod reference;
mod retired;
mod sources;

use std::path::PathBuf;

use serde::Serialize;
use ugc_core::formats::text::excerpt;
use ugc_core::settings::{MakeSettings, Section, Verdict};

pub use declared::{Engine, LinkMode, LiveSettings, Secret, ServerSettings, SharedSettings};
pub use retired::{BACK_END_WORDS, back_end_notice};
pub use sources::{OWN_FILE, SHARED_FILE, Sources, WebValue, is_local_only, is_secret};

const HIDDEN: &str = "<HIDDEN>";
/// What an empty `console_listen` stands for; for every other key, empty means the default.
const OFF: &str = "off";

#[derive(Clone, Default)]
pub struct Settings {
    pub server: ServerSettings,
    pub live: LiveSettings,
    pub shared: SharedSettings,
    pub make: MakeSettings,
    pub sources: Sources,
    pub in_force: Vec<InForce>,
    pub remarks: Vec<Remark>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct InForce {
    pub key: &'static str,
    /// Hidden for a secret.
    pub value: String,
    pub source: String,
    pub default: &'static str,
    /// Whether it follows a reload.
    pub live: bool,
    pub section: &'static str,
    pub help: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub concern: Concern,
    pub key: String,
    pub message: String,
}

impl Remark {
    /// The message without what is used instead, for where nothing is.
    pub fn complaint(&self) -> &str {
        self.message
            .rsplit_once("; using ")
            .map_or(&self.message, |(complaint, _)| complaint)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Concern {
    /// A value that was not used, or not as given.
    Value(Verdict),
    /// An unknown key, or a value that is used as given but hardly meant that way.
    Doubt,
    Notice,
}

const DEFAULT_SOURCE: &str = "default";

impl Settings {
    /// Each section with its title and whether it follows a reload.
    fn sections(&mut self) -> [(&'static str, bool, &mut dyn Section); 7] {
        [
            ("Serving and the queue", false, &mut self.server),
            ("Sharing the machine", true, &mut self.live),
            ("Limits on models", true, &mut self.make.limits),
            ("Mesh", true, &mut self.make.model),
            ("Finishes", true, &mut self.make.finishes),
            ("Icon", true, &mut self.make.icon),
            (reference::SHARED_SECTION, false, &mut self.shared),
        ]
    }

    /// From the ini files beside the executable and the environment.
    pub fn load() -> Result<Self, String> {
        Sources::read(Sources::executable_folder()?).map(Self::from_sources)
    }

    pub fn from_sources(sources: Sources) -> Self {
        let (mut settings, mut in_force, mut remarks) = (Self::default(), Vec::new(), Vec::new());
        for (title, live, section) in settings.sections() {
            for declared in section.declarations() {
                let (key, default) = (declared.key, declared.default);
                let mut shown = InForce {
                    key,
                    value: default.into(),
                    source: DEFAULT_SOURCE.into(),
                    default,
                    live,
                    section: title,
                    help: declared.help,
                };
                if let Some((named, (value, source))) = find(&sources, key, default) {
                    let value = if key == "console_listen" && value.is_empty() {
                        OFF.into()
                    } else {
                        value
                    };
                    let verdict = section.set(key, &value).unwrap_or(Verdict::Refused);
                    if verdict != Verdict::Accepted {
                        let instead = if verdict == Verdict::Refused {
                            format!("the default, {default:?}")
                        } else {
                            "the nearest that is".into()
                        };
                        let message = format!(
                            "{source}: {named} = {}: expected {}; using {instead}",
                            excerpt(&value, 80),
                            declared.allowed
                        );
                        remarks.push(Remark {
                            concern: Concern::Value(verdict),
                            key: key.into(),
                            message,
                        });
                    }
                    if let Some(habit) = foreign_habit(key, &value) {
                        let message =
                            format!("{source}: {named} = {}: {habit}", excerpt(&value, 80));
                        remarks.push(Remark {
                            concern: Concern::Doubt,
                            key: key.into(),
                            message,
                        });
                    }
                    if verdict != Verdict::Refused && !value.is_empty() {
                        (shown.value, shown.source) =
                            (if is_secret(key) { HIDDEN.into() } else { value }, source);
                    }
                }
                in_force.push(shown);
            }
        }
        remarks.extend(remarks_on_keys(&sources, &in_force));
        Self {
            sources,
            in_force,
            remarks,
            ..settings
        }
    }

    /// The settings after a reload, and the keys whose change must wait for a restart.
    pub fn reloaded(&self, sources: Sources) -> (Self, Vec<&'static str>) {
        let mut fresh = Self::from_sources(sources);
        let mut waiting = Vec::new();
        for (new, old) in fresh
            .in_force
            .iter_mut()
            .zip(&self.in_force)
            .filter(|(new, _)| !new.live)
        {
            waiting.extend((new.value != old.value).then_some(new.key));
            *new = old.clone();
        }
        (
            Self {
                server: self.server.clone(),
                shared: self.shared.clone(),
                ..fresh
            },
            waiting,
        )
    }

    /// A path from a setting, which is relative to the executable's folder.
    pub fn path(&self, setting: &str) -> PathBuf {
        // Windows Explorer's "Copy as path" adds the quotes.
        self.sources.home.join(
            setting
                .strip_prefix('"')
                .and_then(|rest| rest.strip_suffix('"'))
                .unwrap_or(setting),
        )
    }

    pub fn output_folder(&self) -> PathBuf {
        self.path(&self.server.ugc_output_dir)
    }

    pub fn client_folder(&self) -> PathBuf {
        self.path(if self.shared.client_location.is_empty() {
            "res"
        } else {
            &self.shared.client_location
        })
    }

    pub fn worker_count(&self) -> usize {
        if self.server.worker_threads == 0 {
            (crate::platform::machine::cores() as usize / 2).max(1)
        } else {
            self.server.worker_threads
        }
    }

    pub fn links_to_master(&self) -> bool {
        self.server.master_link == LinkMode::On
            || self.server.master_link == LinkMode::Auto && self.sources.master_launches_us()
    }

    /// Those that were set anywhere.
    pub fn given(&self) -> impl Iterator<Item = &InForce> {
        self.in_force
            .iter()
            .filter(|setting| setting.source != DEFAULT_SOURCE)
    }

    pub fn log_remarks(&self, already_logged: &[Remark]) {
        for remark in self
            .remarks
            .iter()
            .filter(|remark| !already_logged.contains(remark))
        {
            match remark.concern {
                Concern::Notice => tracing::info!("Notice: {}", remark.message),
                _ => tracing::warn!("{}", remark.message),
            }
        }
    }
}

/// What other programs' settings allow and DLU's dialect takes literally.
fn foreign_habit(key: &str, value: &str) -> Option<&'static str> {
    let is_path = ["_dir", "_location", "_folder", "database_path"]
        .iter()
        .any(|ending| key.ends_with(ending));
    if is_secret(key) {
        None
    } else if value
        .split_whitespace()
        .skip(1)
        .any(|word| word.starts_with(['#', ';']))
    {
        Some("a comment after a value is part of the value; put it on a line of its own")
    } else if value.starts_with('\'') || value.starts_with('"') && !is_path {
        Some("quotes are part of the value; remove them")
    } else {
        (is_path && value.starts_with('~'))
            .then_some("~ is not your home folder here; write the path in full")
    }
}

/// The key's value, and the name that it was given under.
fn find<'a>(sources: &Sources, key: &'a str, default: &str) -> Option<(&'a str, sources::Found)> {
    let own = sources.find(key).map(|found| (key, found));
    // DLU's build appends new keys with their defaults, so an old name that was changed still speaks for the operator.
    if key == "hsr_resolution" && own.as_ref().is_none_or(|(_, (value, _))| value == default) {
        return retired::HSR_RESOLUTION_ALIASES
            .into_iter()
            .find_map(|alias| Some((alias, sources.find(alias)?)))
            .or(own);
    }
    own
}

fn remarks_on_keys(sources: &Sources, known: &[InForce]) -> Vec<Remark> {
    let notice = |key: &str, message: String| Remark {
        concern: Concern::Notice,
        key: key.into(),
        message,
    };
    let retired = retired::RETIRED.into_iter().filter_map(|(key, successor)| {
        Some(notice(
            key,
            format!(
                "{}: {key} is retired and has no effect; its successor is {successor}",
                sources.find(key)?.1
            ),
        ))
    });
    let renamed = retired::HSR_RESOLUTION_ALIASES
        .into_iter()
        .filter_map(|key| {
            Some(notice(
                key,
                format!(
                    "{}: {key} is now called hsr_resolution; the old name still works",
                    sources.find(key)?.1
                ),
            ))
        });
    let mut remarks: Vec<Remark> = retired.chain(renamed).collect();
    let back_ends: Vec<&str> = retired::BACK_END_KEYS
        .into_iter()
        .filter(|key| sources.find(key).is_some())
        .collect();
    remarks.extend(
        back_ends
            .first()
            .map(|first| notice(first, back_end_notice(&back_ends.join(", ")))),
    );

    let is_known = |key: &str| {
        let old = retired::RETIRED
            .iter()
            .map(|(key, _)| key)
            .chain(&retired::HSR_RESOLUTION_ALIASES)
            .chain(&retired::BACK_END_KEYS);
        known
            .iter()
            .map(|setting| &setting.key)
            .chain(old)
            .any(|known| *known == key)
    };
    let folder = sources.config_folder();
    let misplaced = |message: String| Remark {
        concern: Concern::Doubt,
        key: "settings".into(),
        message,
    };
    remarks.extend((!folder.is_dir()).then(|| {
        misplaced(format!(
            "DLU_CONFIG_DIR names {}, which is no folder",
            folder.display()
        ))
    }));
    if !folder.join(OWN_FILE).exists() && folder.join(format!("{OWN_FILE}.txt")).exists() {
        remarks.push(misplaced(format!(
            "{OWN_FILE}.txt is not read; rename it to {OWN_FILE}"
        )));
    }
    // The shared file holds every other server's keys too.
    let in_file = sources
        .entries(OWN_FILE)
        .iter()
        .map(|entry| (&entry.key, format!("{OWN_FILE}:{}", entry.line)));
    let on_command_line = sources
        .overrides
        .iter()
        .map(|(key, _)| (key, "the command line".to_owned()));
    for (key, source) in in_file
        .chain(on_command_line)
        .filter(|(key, _)| !is_known(key))
    {
        let nearest = known
            .iter()
            .map(|setting| (strsim::damerau_levenshtein(key, setting.key), setting.key))
            .min();
        let advice = match nearest {
            Some((distance, meant)) if distance <= 3.min(key.len() / 2) => {
                format!("did you mean {meant:?}?")
            }
            _ => "remove it, or see docs/settings.md".into(),
        };
        remarks.push(Remark {
            concern: Concern::Doubt,
            key: key.clone(),
            message: format!("{source}: unknown key {}; {advice}", excerpt(key, 60)),
        });
    }
    remarks
}
