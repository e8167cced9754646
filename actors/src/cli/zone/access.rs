//! `zone key`, `zone editor` and `zone unlock`: who may use the zone API, and for which zones.

use clap::{Args, Subcommand, value_parser};

use super::ZoneCommandError as Error;
use super::publish::time;
use super::session::{OPERATOR, Session};
use crate::cli::{CommandError, say};
use crate::db::NewKey;
use crate::item::unix_now;
use crate::platform::logging::one_line;
use crate::zone_access::{Account, ApiKey, KeyText, MAX_EDITORS, Rights, SECONDS_PER_DAY};

const MAX_NAME_BYTES: usize = 64;

#[derive(Subcommand)]
pub enum KeyCommand {
    /// Make a key and print it; it cannot be shown again
    Create {
        /// The name with which its owner logs in
        account: String,
        /// What it is for
        #[arg(long, default_value = "zones", value_parser = parse_name)]
        name: String,
        /// Let it expire after so many days
        #[arg(long, value_parser = value_parser!(i64).range(1..=36_500))]
        days: Option<i64>,
        /// Let it read, and change nothing
        #[arg(long)]
        read_only: bool,
    },
    /// List the keys that may publish zones
    List,
    /// Make a key void, from its next request on
    Revoke {
        /// As `zone key list` shows it
        id: i64,
    },
}

#[derive(Subcommand)]
pub enum EditorCommand {
    /// Let an account lock a zone
    Add(Editor),
    /// Take that right away, and the lock if the account holds it
    Remove(Editor),
    /// List each zone's editors, and who holds its lock
    List,
}

#[derive(Args)]
pub struct Editor {
    /// The zone's id
    zone: u32,
    /// The name with which the editor logs in
    account: String,
}

#[derive(Debug, thiserror::Error)]
#[error("expected at most {MAX_NAME_BYTES} characters of ASCII")]
struct BadName;

/// DLU sets no character set, so an old MySQL table may hold no other.
fn parse_name(text: &str) -> Result<String, BadName> {
    if text.len() > MAX_NAME_BYTES || !text.is_ascii() {
        return Err(BadName);
    }
    Ok(text.to_owned())
}

pub fn run_key(command: &KeyCommand) -> Result<(), CommandError> {
    let session = Session::with_database()?;
    match command {
        KeyCommand::Create {
            account,
            name,
            days,
            read_only,
        } => {
            let account = account_named(&session, account)?;
            let text = KeyText::random();
            let key = NewKey {
                text: &text,
                account_id: account.id,
                name,
                is_read_only: *read_only,
                expires_at: days.map_or(0, |days| unix_now() + days * SECONDS_PER_DAY),
            };
            session.query(async |db| db.add_key(&key).await)?;
            session.audit(
                0,
                "create key",
                &format!("{} for account {}", text.prefix(), account.id),
            );
            eprintln!(
                "The key of {:?}. Only its hash is stored, so copy it now.",
                account.name
            );
            say(text.0);
        }
        KeyCommand::List => {
            let keys = session.query(async |db| db.zone_keys().await)?;
            if keys.is_empty() {
                say("No key may publish zones.");
            }
            for key in keys {
                say(one_line(&describe(&key)));
            }
        }
        &KeyCommand::Revoke { id } => {
            let keys = session.query(async |db| db.zone_keys().await)?;
            let key = keys
                .iter()
                .find(|key| key.id == id)
                .ok_or(Error::UnknownKey { id })?;
            if key.revoked_at == 0 {
                session.query(async |db| db.revoke_key(id).await)?;
                session.audit(0, "revoke key", &key.prefix);
            }
            say(format!("The key {id} is revoked."));
        }
    }
    Ok(())
}

fn describe(key: &ApiKey) -> String {
    let owner = key.owner.as_ref().map_or("", |owner| &owner.name);
    let mut facts = vec![format!(
        "{} {}... {:?} of {owner:?}",
        key.id, key.prefix, key.name
    )];
    if key.is_read_only {
        facts.push("read-only".into());
    }
    match key.valid_owner(unix_now()) {
        Err(reason) => facts.push(reason.into()),
        Ok(_) if key.expires_at > 0 => facts.push(format!("until {}", time(key.expires_at))),
        Ok(_) => {}
    }
    facts.push(match key.last_used_at {
        0 => "never used".into(),
        used_at => format!("last used {}", time(used_at)),
    });
    facts.join(", ")
}

pub fn run_editor(command: &EditorCommand) -> Result<(), CommandError> {
    let session = Session::with_database()?;
    match command {
        EditorCommand::Add(Editor { zone, account }) => {
            let zone_id = session.workshop.zone(*zone)?.id;
            let account = account_named(&session, account)?;
            let rights = rights_of(&session, zone_id)?;
            if !rights.has_editor(account.id) {
                if rights.editors.len() >= MAX_EDITORS {
                    return Err(Error::TooManyEditors { zone_id }.into());
                }
                session.query(async |db| db.add_editor(zone_id, account.id, OPERATOR).await)?;
                session.audit(zone_id, "add editor", &format!("account {}", account.id));
            }
            say(format!(
                "{:?} is an editor of zone {zone_id}.",
                account.name
            ));
        }
        EditorCommand::Remove(Editor { zone, account }) => {
            // By the name that the list shows, so that a deleted account can be removed too.
            let editors = rights_of(&session, *zone)?.editors;
            let is_meant = |name: &str| name.eq_ignore_ascii_case(account.trim());
            let Some(editor) = editors.iter().find(|editor| is_meant(&editor.account_name)) else {
                return Err(Error::NotAnEditor {
                    zone_id: *zone,
                    name: account.clone(),
                }
                .into());
            };
            session.query(async |db| db.remove_editor(*zone, editor.account_id).await)?;
            session.audit(
                *zone,
                "remove editor",
                &format!("account {}", editor.account_id),
            );
            say(format!(
                "{:?} is no editor of zone {zone} any more.",
                editor.account_name
            ));
        }
        EditorCommand::List => list_editors(&session)?,
    }
    Ok(())
}

fn list_editors(session: &Session) -> Result<(), Error> {
    let all = session.query(async |db| db.zone_rights().await)?;
    if all.is_empty() {
        say("No zone has an editor or is locked.");
    }
    for (zone_id, rights) in all {
        let names = rights
            .editors
            .iter()
            .map(|editor| format!("{:?}", editor.account_name));
        let mut names = Vec::from_iter(names).join(", ");
        if names.is_empty() {
            names = "no editor".into();
        }
        let holder = rights
            .holder
            .map(|holder| format!("; locked by {:?}", holder.account_name));
        say(format!("{zone_id}: {names}{}", holder.unwrap_or_default()));
    }
    Ok(())
}

pub fn unlock(zone_id: u32) -> Result<(), CommandError> {
    let session = Session::with_database()?;
    let Some(holder) = rights_of(&session, zone_id)?.holder else {
        say(format!("Nobody holds the lock of zone {zone_id}."));
        return Ok(());
    };
    session.query(async |db| db.release_lock(zone_id, holder.account_id).await)?;
    session.audit(zone_id, "unlock", "ok");
    say(format!(
        "{:?} no longer holds the lock of zone {zone_id}.",
        holder.account_name
    ));
    Ok(())
}

fn rights_of(session: &Session, zone_id: u32) -> Result<Rights, Error> {
    let mut all = session.query(async |db| db.zone_rights().await)?;
    Ok(all.remove(&zone_id).unwrap_or_default())
}

/// Warns if the API would refuse it.
fn account_named(session: &Session, name: &str) -> Result<Account, Error> {
    let found = session.query(async |db| db.account_named(name.trim()).await)?;
    let name = name.to_owned();
    let account = found.ok_or(Error::UnknownAccount { name })?;
    let needed = session.settings.zones.zone_publish_gm_level;
    if account.is_barred {
        eprintln!("warning: that account is banned or locked, so the API refuses it");
    } else if account.gm_level < needed {
        eprintln!(
            "warning: that account has GM level {}, and zone_publish_gm_level is {needed}, so the API \
             refuses it",
            account.gm_level
        );
    }
    Ok(account)
}
