//! What an operator should hear about a setting.

use std::fmt;

use ugc_core::settings::Verdict;

use super::Origin;

/// Their defaults listen on every address, let the database's password go unencrypted, open a port
/// on a baker, keep files from the other machines, and send a store's key to Amazon.
const GUARDING_KEYS: [&str; 5] = [
    "listen_ip",
    "mysql_tls",
    "role",
    "object_store_url",
    "aws_endpoint_url",
];

/// It prints as `<origin>: <text>; using <substitute>`, without the parts that it lacks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub concern: Concern,
    /// The setting that it is about, or [`Remark::NO_SINGLE_KEY`].
    pub key: String,
    /// Where the key was given, if the remark is about one place.
    pub origin: Option<Origin>,
    pub text: String,
    pub substitute: Option<Substitute>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Concern {
    /// A value that was not used, or not as given.
    Value(Verdict),
    /// An unknown key, or a value that is used as given but hardly meant that way.
    Doubt,
    Notice,
}

/// What is used in place of a bad value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Substitute {
    Default(&'static str),
    NearestAllowed(String),
}

impl Remark {
    /// The key of a remark about the settings as a whole.
    pub const NO_SINGLE_KEY: &str = "settings";

    pub(super) fn new(concern: Concern, key: &str, text: String) -> Self {
        Self {
            concern,
            key: key.to_owned(),
            origin: None,
            text,
            substitute: None,
        }
    }

    pub(super) fn at(mut self, origin: Origin) -> Self {
        self.origin = Some(origin);
        self
    }

    pub(super) fn using(mut self, substitute: Substitute) -> Self {
        self.substitute = Some(substitute);
        self
    }

    /// Whether it is of a bad value that the default must not stand in for.
    pub fn stops_the_start(&self) -> bool {
        let is_refused = self.concern == Concern::Value(Verdict::Refused);
        is_refused && GUARDING_KEYS.contains(&self.key.as_str())
    }

    /// The message without what is used instead, for where nothing is.
    pub fn complaint(&self) -> String {
        match &self.origin {
            Some(origin) => format!("{origin}: {}", self.text),
            None => self.text.clone(),
        }
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.complaint())?;
        if self.stops_the_start() {
            return formatter.write_str("; the server does not start with this");
        }
        match &self.substitute {
            Some(Substitute::Default(value)) => write!(formatter, "; using the default, {value:?}"),
            Some(Substitute::NearestAllowed(value)) => write!(formatter, "; using {value:?}"),
            None => Ok(()),
        }
    }
}
