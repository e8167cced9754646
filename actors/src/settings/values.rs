//! The types of the server's own settings, and the rules that read them from text.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use ipnet::IpNet;
use subtle::ConstantTimeEq;
use ugc_core::settings::Verdict;
use ugc_core::settings::rules::{Choice, Rule};

/// What is shown in place of a secret.
pub const HIDDEN: &str = "<HIDDEN>";
/// What an empty `console_listen` stands for.
pub const OFF: &str = "off";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkMode {
    Auto,
    On,
    Off,
}

pub const LINK_MODES: Choice<LinkMode> = Choice(&[
    ("auto", LinkMode::Auto),
    ("on", LinkMode::On),
    ("off", LinkMode::Off),
    ("1", LinkMode::On),
    ("0", LinkMode::Off),
]);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Sqlite,
    MySql,
}

pub const ENGINES: Choice<Engine> = Choice(&[
    ("sqlite", Engine::Sqlite),
    ("mysql", Engine::MySql),
    ("mariadb", Engine::MySql),
    ("maria", Engine::MySql),
]);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TlsMode {
    /// Whenever the database server offers it.
    Auto,
    On,
    Off,
}

pub const TLS_MODES: Choice<TlsMode> = Choice(&[
    ("auto", TlsMode::Auto),
    ("on", TlsMode::On),
    ("off", TlsMode::Off),
    ("1", TlsMode::On),
    ("0", TlsMode::Off),
    // The words of MySQL's own clients.
    ("preferred", TlsMode::Auto),
    ("required", TlsMode::On),
    ("disabled", TlsMode::Off),
]);

/// Text that does not print.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: String) -> Self {
        Self(text)
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Compares in constant time. An empty secret matches nothing.
    pub fn matches(&self, offered: &[u8]) -> bool {
        !self.is_empty() && self.0.as_bytes().ct_eq(offered).into()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(HIDDEN)
    }
}

pub struct SecretText;

impl Rule for SecretText {
    type Value = Secret;

    fn parse(&self, text: &str) -> Option<(Secret, Verdict)> {
        Some((Secret::new(text.to_owned()), Verdict::Accepted))
    }

    fn allowed(&self) -> String {
        "any text".into()
    }
}

/// Hours of the day, from 0 to 23. Both ends count, and the span may cross midnight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PauseHours {
    first: u8,
    last: u8,
}

impl PauseHours {
    pub fn contains(self, hour: u8) -> bool {
        if self.first <= self.last {
            (self.first..=self.last).contains(&hour)
        } else {
            hour >= self.first || hour <= self.last
        }
    }

    /// `None` if they cover the whole day.
    pub fn first_hour_after(self) -> Option<u8> {
        let hour = (self.last + 1) % 24;
        (hour != self.first).then_some(hour)
    }
}

impl fmt::Display for PauseHours {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}-{}", self.first, self.last)
    }
}

pub struct Hours;

impl Rule for Hours {
    type Value = Option<PauseHours>;

    fn parse(&self, text: &str) -> Option<(Option<PauseHours>, Verdict)> {
        if text.is_empty() {
            return Some((None, Verdict::Accepted));
        }
        let (first, last) = text.split_once('-')?;
        let hours = PauseHours {
            first: parse_hour(first)?,
            last: parse_hour(last)?,
        };
        Some((Some(hours), Verdict::Accepted))
    }

    fn allowed(&self) -> String {
        "two hours from 0 to 23, such as 18-23 or 22-6".into()
    }
}

fn parse_hour(text: &str) -> Option<u8> {
    text.trim().parse().ok().filter(|hour| *hour < 24)
}

pub struct Address;

impl Rule for Address {
    type Value = IpAddr;

    fn parse(&self, text: &str) -> Option<(IpAddr, Verdict)> {
        Some((parse_address(text)?, Verdict::Accepted))
    }

    fn allowed(&self) -> String {
        "an IP address".into()
    }
}

pub struct Endpoint;

impl Rule for Endpoint {
    type Value = Option<SocketAddr>;

    fn parse(&self, text: &str) -> Option<(Option<SocketAddr>, Verdict)> {
        if text.eq_ignore_ascii_case(OFF) {
            return Some((None, Verdict::Accepted));
        }
        let (host, port) = text.rsplit_once(':')?;
        let endpoint = SocketAddr::new(parse_address(host)?, port.parse().ok()?);
        Some((Some(endpoint), Verdict::Accepted))
    }

    fn allowed(&self) -> String {
        "an IP address and a port, or nothing".into()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Networks(Vec<IpNet>);

impl Networks {
    /// `None` unless all of the list is good, since a proxy that is left out would go unnoticed.
    pub fn parse(list: &str) -> Option<Self> {
        let mut networks = Vec::new();
        for word in list.split([',', ' ', '\t']).filter(|word| !word.is_empty()) {
            networks.push(match parse_address(word) {
                Some(address) => address.to_canonical().into(),
                None => word.parse().ok()?,
            });
        }
        Some(Self(networks))
    }

    pub fn contains(&self, address: IpAddr) -> bool {
        let address = address.to_canonical();
        self.0.iter().any(|network| network.contains(&address))
    }
}

pub struct NetworkList;

impl Rule for NetworkList {
    type Value = Networks;

    fn parse(&self, text: &str) -> Option<(Networks, Verdict)> {
        Some((Networks::parse(text)?, Verdict::Accepted))
    }

    fn allowed(&self) -> String {
        "IP addresses or networks with commas between, such as 127.0.0.1, 10.0.0.0/8".into()
    }
}

fn parse_address(text: &str) -> Option<IpAddr> {
    if text.eq_ignore_ascii_case("localhost") {
        Some(Ipv4Addr::LOCALHOST.into())
    } else {
        text.trim_matches(['[', ']']).parse().ok()
    }
}
