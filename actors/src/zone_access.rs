//! Who may publish a zone, as plain values: API keys, their owners, locks and editors.

use std::collections::BTreeMap;
use std::net::IpAddr;

use crate::digest::Digest;

/// The permission that a key needs, and the action of our entries in the audit log.
pub const SCOPE: &str = "zones_publish";
pub const AUDIT_ACTION: &str = "zone_publish";
pub const MAX_EDITORS: usize = 10;
pub const SECONDS_PER_DAY: i64 = 86_400;

const KEY_START: &str = "dlk_";
const KEY_PREFIX_CHARACTERS: usize = 10;
/// The width of a name's column.
const MAX_NAME_CHARACTERS: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct Account {
    pub id: i64,
    pub name: String,
    pub gm_level: i64,
    /// Banned or locked.
    pub is_barred: bool,
    /// A key that was issued before this is void.
    pub sessions_valid_after: i64,
}

/// Times are Unix seconds, and 0 stands for never and for no limit.
#[derive(Clone, Debug, Default)]
pub struct ApiKey {
    pub id: i64,
    /// `None` if the account is gone.
    pub owner: Option<Account>,
    pub name: String,
    pub prefix: String,
    // Three lists with commas between.
    pub permissions: String,
    pub allowed_ips: String,
    pub allowed_paths: String,
    pub is_read_only: bool,
    pub rate_limit: i64,
    pub daily_quota: i64,
    /// The day since 1970 on which it has been used `day_count` times.
    pub quota_day: i64,
    pub day_count: i64,
    pub issued_at: i64,
    pub expires_at: i64,
    pub revoked_at: i64,
    pub last_used_at: i64,
}

impl ApiKey {
    /// The error says why the key is void, and completes "the key ...".
    pub fn valid_owner(&self, now: i64) -> Result<&Account, &'static str> {
        if self.revoked_at != 0 {
            return Err("has been revoked");
        }
        if self.expires_at != 0 && self.expires_at <= now {
            return Err("has expired");
        }
        let owner = self.owner.as_ref().ok_or("is of a deleted account")?;
        if owner.is_barred {
            return Err("is of an account that is banned or locked");
        }
        if self.issued_at < owner.sessions_valid_after {
            return Err("is older than its owner's last log-out from everywhere");
        }
        Ok(owner)
    }

    /// A key with all of its owner's permissions, `*`, does not count.
    pub fn has_scope(&self) -> bool {
        entries(&self.permissions).any(|entry| entry.replace('.', "_") == SCOPE)
    }

    pub fn allows_address(&self, address: IpAddr) -> bool {
        let address = address.to_canonical().to_string();
        allows(&self.allowed_ips, |entry| {
            address == entry || (entry.ends_with(['.', ':']) && address.starts_with(entry))
        })
    }

    pub fn allows_path(&self, path: &str) -> bool {
        let path = path.to_ascii_lowercase();
        allows(&self.allowed_paths, |entry| path.starts_with(entry))
    }

    pub fn has_used_its_quota(&self, now: i64) -> bool {
        let is_today = self.quota_day == now / SECONDS_PER_DAY;
        self.daily_quota > 0 && is_today && self.day_count >= self.daily_quota
    }
}

fn entries(list: &str) -> impl Iterator<Item = String> {
    let trimmed = list
        .split(',')
        .map(|entry| entry.trim().to_ascii_lowercase());
    trimmed.filter(|entry| !entry.is_empty())
}

/// An empty list allows all.
fn allows(list: &str, matches: impl Fn(&str) -> bool) -> bool {
    entries(list).next().is_none() || entries(list).any(|entry| matches(&entry))
}

/// The secret itself, of which only the hash is stored.
pub struct KeyText(pub String);

impl KeyText {
    pub fn random() -> Self {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).expect("the system has random numbers");
        Self(format!("{KEY_START}{}", hex::encode(bytes)))
    }

    pub fn hash(&self) -> Digest {
        Digest::of(self.0.as_bytes())
    }

    pub fn prefix(&self) -> &str {
        &self.0[..KEY_PREFIX_CHARACTERS]
    }
}

/// By zone id. A zone that has neither a lock nor editors is left out.
pub type ZoneRights = BTreeMap<u32, Rights>;

#[derive(Clone, Debug, Default)]
pub struct Rights {
    pub holder: Option<Assignment>,
    pub editors: Vec<Assignment>,
}

#[derive(Clone, Debug)]
pub struct Assignment {
    pub account_id: i64,
    pub account_name: String,
    pub since: i64,
}

impl Rights {
    pub fn is_held_by(&self, account_id: i64) -> bool {
        self.holder
            .as_ref()
            .is_some_and(|holder| holder.account_id == account_id)
    }

    pub fn has_editor(&self, account_id: i64) -> bool {
        self.editors
            .iter()
            .any(|editor| editor.account_id == account_id)
    }
}

/// Who has done something to a zone.
#[derive(Clone, Debug)]
pub struct Actor {
    /// 0 for none, here and for the key.
    pub account_id: i64,
    pub name: String,
    pub key_id: i64,
}

pub struct AuditEntry {
    pub account_id: i64,
    pub account_name: String,
    pub description: String,
}

impl Actor {
    /// The operator at the console or a shell, or a stranger.
    pub fn without_account(name: impl ToString) -> Self {
        Self {
            account_id: 0,
            name: name.to_string(),
            key_id: 0,
        }
    }

    pub fn did(&self, zone_id: u32, action: &str, result: &str) -> AuditEntry {
        AuditEntry {
            account_id: self.account_id,
            account_name: self.name.chars().take(MAX_NAME_CHARACTERS).collect(),
            description: format!("key {}, zone {zone_id}, {action}: {result}", self.key_id),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_allowed_whole_or_by_a_prefix_that_ends_in_its_separator() {
        let key = ApiKey {
            allowed_ips: "192.0.2.1, 10.1., 2001:DB8:".into(),
            ..ApiKey::default()
        };
        for (address, is_allowed) in [
            ("192.0.2.1", true),
            ("::ffff:192.0.2.1", true),
            ("192.0.2.10", false),
            ("10.1.2.3", true),
            ("10.11.2.3", false),
            ("2001:db8::1", true),
        ] {
            assert_eq!(
                key.allows_address(address.parse().unwrap()),
                is_allowed,
                "{address}"
            );
        }
    }
}
