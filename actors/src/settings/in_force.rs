//! Works out one setting: finds its value, applies it, and remarks on what is wrong with it.

use serde::Serialize;
use ugc_core::settings::{Declaration, Verdict};
use utoipa::ToSchema;

use super::sources::quoted_value;
use super::values::{HIDDEN, OFF};
use super::{Concern, Found, Group, Origin, Remark, Secret, Sources, Substitute};
use super::{is_secret, mistakes, retired};

/// One setting as the server now uses it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct InForce {
    /// Its name in the ini files.
    pub key: &'static str,
    /// The value that is used, as one would type it. A secret reads `<HIDDEN>`.
    pub value: String,
    /// The value of a secret, by which a change is noticed.
    #[serde(skip)]
    secret: Secret,
    /// Where the value comes from, such as `ugcconfig.ini:12`, `the dashboard` or `default`.
    #[schema(value_type = String)]
    pub source: Origin,
    /// The value when none is given.
    pub default: &'static str,
    /// Whether it follows a reload. The others need a restart.
    pub live: bool,
    /// Its heading in the settings reference.
    pub section: &'static str,
    /// What it does.
    pub help: &'static str,
}

impl InForce {
    pub fn has_value_of(&self, other: &Self) -> bool {
        self.value == other.value && self.secret == other.secret
    }

    pub fn log(&self) {
        tracing::info!("Setting {} = {} ({})", self.key, self.value, self.source);
    }
}

/// Sets the declared setting in `group` from the sources, and adds to `remarks` what there is to
/// say about its value.
pub(super) fn resolve(
    group: &mut Group,
    declaration: &Declaration,
    sources: &Sources,
    remarks: &mut Vec<Remark>,
) -> InForce {
    let key = declaration.key;
    let mut setting = InForce {
        key,
        value: declaration.default.to_owned(),
        secret: Secret::default(),
        source: Origin::Default,
        default: declaration.default,
        live: group.follows_reload,
        section: group.title,
        help: declaration.help,
    };
    let Some(given) = Given::find(declaration, sources) else {
        return setting;
    };

    let verdict = group.section.set(key, &given.value);
    let verdict = verdict.unwrap_or(Verdict::Refused);
    let value = group.section.normalized(key, &given.value);
    if let Some(substitute) = substitute(verdict, declaration, &value) {
        let problem = format!("expected {}", declaration.allowed);
        let remark = given.remark(Concern::Value(verdict), key, &problem);
        remarks.push(remark.using(substitute));
    }
    if let Some(habit) = mistakes::foreign_habit(key, &given.value) {
        remarks.push(given.remark(Concern::Doubt, key, habit));
    }

    if mistakes::is_misencoded(&given.value) {
        // The value is not quoted, since it may be a secret.
        let text = format!(
            "{} has a byte that is not UTF-8; save the file as UTF-8",
            given.name
        );
        remarks.push(Remark::new(Concern::Doubt, key, text).at(given.origin.clone()));
    }

    if verdict != Verdict::Refused && !given.value.is_empty() {
        setting.source = given.origin;
        if is_secret(key) {
            setting.value = HIDDEN.to_owned();
            setting.secret = Secret::new(value);
        } else {
            setting.value = value;
        }
    }
    setting
}

fn substitute(verdict: Verdict, declaration: &Declaration, value: &str) -> Option<Substitute> {
    match verdict {
        Verdict::Accepted => None,
        Verdict::Adjusted => Some(Substitute::NearestAllowed(value.to_owned())),
        Verdict::Refused => Some(Substitute::Default(declaration.default)),
    }
}

/// A value as the operator gave it.
struct Given {
    /// The setting's key, or an older name for it.
    name: &'static str,
    value: String,
    origin: Origin,
}

impl Given {
    fn find(declaration: &Declaration, sources: &Sources) -> Option<Self> {
        let under_name = |name: &'static str| {
            let Found { value, origin } = sources.find(name)?;
            Some(Self {
                name,
                value,
                origin,
            })
        };
        let mut given = under_name(declaration.key);

        // DLU's build appends new keys with their defaults, so an old name that was changed still
        // speaks for the operator.
        let is_changed = given
            .as_ref()
            .is_some_and(|given| given.value != declaration.default);
        if declaration.key == "hsr_resolution" && !is_changed {
            let mut old_names = retired::HSR_RESOLUTION_ALIASES.into_iter();
            given = old_names.find_map(under_name).or(given);
        }

        let mut given = given?;
        // For every other key, an empty value means the default.
        if declaration.key == "console_listen" && given.value.is_empty() {
            given.value = OFF.to_owned();
        }
        Some(given)
    }

    fn remark(&self, concern: Concern, key: &str, problem: &str) -> Remark {
        let value = quoted_value(key, &self.value);
        let text = format!("{} = {value}: {problem}", self.name);
        Remark::new(concern, key, text).at(self.origin.clone())
    }
}
