//! `zone publish`, `list`, `restore`, `clear` and `link`, which work on the override folder. A
//! server may run meanwhile. They cannot ask its master about players, so nothing is held.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use clap::Args;
use ugc_core::zones::ListedZone;

use super::ZoneCommandError as Error;
use super::check::{check_local, print_report};
use super::local::LocalZone;
use super::session::{OPERATOR, Session};
use crate::cli::{CommandError, say};
use crate::platform::logging::one_line;
use crate::zones::{Backup, Change, Manifest, Upload, Workshop, ZoneError};

#[derive(Args)]
pub struct ClearArguments {
    /// The zone's id
    #[arg(value_parser = super::parse_zone_id)]
    zone: u32,
    /// Go on although somebody holds the zone's lock
    #[arg(long)]
    force: bool,
}

#[derive(Args)]
pub struct PublishArguments {
    #[command(flatten)]
    target: ClearArguments,
    /// A .luz with the files that it lists, or the zone's folder
    #[arg(value_name = "LUZ_OR_FOLDER")]
    path: PathBuf,
    /// What has changed, for the list of backups
    #[arg(
        long,
        value_name = "TEXT",
        default_value = "",
        hide_default_value = true
    )]
    note: String,
    /// Only check the files
    #[arg(long)]
    dry_run: bool,
}

#[derive(Args)]
pub struct RestoreArguments {
    #[command(flatten)]
    target: ClearArguments,
    /// As `zone list <ZONE>` shows it [default: the newest that differs from the set in use]
    backup: Option<String>,
}

#[derive(Args)]
pub struct ListArguments {
    /// A zone's id
    zone: Option<u32>,
}

pub fn publish(arguments: &PublishArguments) -> Result<(), CommandError> {
    let session = Session::open()?;
    let workshop = &session.workshop;
    let zone = workshop.zone(arguments.target.zone)?;
    let local = LocalZone::one_at(&arguments.path, Some(&zone.path))?;
    let report = check_local(
        &local,
        &zone.path,
        Some(workshop.client()),
        &workshop.limits,
    );
    say(format!("Zone {}, {}", zone.id, zone.path.as_str()));
    print_report(&report, &local.notes);
    if !report.ok {
        return Err(Error::Refused.into());
    }
    if !arguments.dry_run {
        respect_lock(&session, &arguments.target)?;
    }

    let upload = copy_to_staging(workshop, &local, &zone)?;
    // An editor may have saved since, and it is the copies that are published.
    let checked = workshop.prepare_publish(upload, OPERATOR, &arguments.note)?;
    let Some(change) = checked.change else {
        print_report(&checked.report, &[]);
        return Err(Error::Refused.into());
    };
    if arguments.dry_run {
        print_warnings(&change.warnings);
        say("This was a dry run, and nothing was changed.");
        return Ok(());
    }
    apply(&session, change)
}

/// Not by links, through which an editor's next save would change the published files.
fn copy_to_staging(
    workshop: &Workshop,
    local: &LocalZone,
    zone: &ListedZone,
) -> Result<Upload, CommandError> {
    let mut upload = workshop.begin_upload(zone)?;
    for (mut sent, path) in local.sent_files(&zone.path) {
        let mut source = File::open(path).map_err(Error::reading(path))?;
        let place = upload.next_place();
        let copied = File::create_new(&place).and_then(|mut copy| io::copy(&mut source, &mut copy));
        sent.bytes = copied.map_err(ZoneError::at(&place))?;
        upload.add(sent);
    }
    Ok(upload)
}

pub fn restore(arguments: &RestoreArguments) -> Result<(), CommandError> {
    let session = Session::open()?;
    let workshop = &session.workshop;
    let zone = workshop.zone(arguments.target.zone)?;
    // So that a set is back which a killed writer has left moved aside.
    drop(workshop.overrides.begin_writing()?);
    let in_use = workshop.set_in_use(&zone)?;
    let is_wanted = |backup: &&Backup| match &arguments.backup {
        Some(id) => backup.id == id.trim(),
        None => !in_use
            .as_ref()
            .is_some_and(|set| set.has_files_of(&backup.manifest)),
    };
    let backups = workshop.overrides.backups(zone.id, &zone.path)?;
    let found = backups.iter().find(is_wanted);
    let id = found.map(|backup| &backup.id).or(arguments.backup.as_ref());
    let id = id.ok_or(Error::NoBackup { zone_id: zone.id })?;
    respect_lock(&session, &arguments.target)?;
    let change = workshop.prepare_restore(&zone, id, OPERATOR)?;
    if let Some(backup) = found {
        let description = describe(&backup.manifest, zone.id);
        say(one_line(&format!(
            "The backup {id} is whole: {description}."
        )));
    }
    apply(&session, change)
}

pub fn clear(arguments: &ClearArguments) -> Result<(), CommandError> {
    let session = Session::open()?;
    let workshop = &session.workshop;
    let zone = workshop.zone(arguments.zone)?;
    // So that a set is back which a killed writer has left moved aside.
    drop(workshop.overrides.begin_writing()?);
    if workshop.set_in_use(&zone)?.is_none() {
        say(format!("Zone {} has the client's files already.", zone.id));
        return Ok(());
    }
    respect_lock(&session, arguments)?;
    apply(&session, workshop.prepare_clear(&zone)?)
}

fn respect_lock(session: &Session, target: &ClearArguments) -> Result<(), Error> {
    let zone_id = target.zone;
    match session.query(async |db| db.zone_rights().await) {
        Err(error) => eprintln!("warning: the zone's lock was not looked at: {error}"),
        Ok(mut rights) => {
            let holder = rights.remove(&zone_id).and_then(|rights| rights.holder);
            if let Some(holder) = holder.filter(|_| !target.force) {
                let holder = holder.account_name;
                return Err(Error::Locked { zone_id, holder });
            }
        }
    }
    Ok(())
}

fn apply(session: &Session, change: Change) -> Result<(), CommandError> {
    let (zone_id, action) = (change.target.zone.id, change.action.name());
    let result = format!("ok ({})", change.id());
    let file_count = change.files().len();
    let applied = session.workshop.apply(change)?;
    session.audit(zone_id, action, &result);
    match file_count {
        0 => say(format!("Zone {zone_id} has the client's files again.")),
        _ => say(format!(
            "Zone {zone_id} has its new set. Files in it: {file_count}."
        )),
    }
    if let Some(id) = &applied.backup_id {
        say(format!("The set before is the backup {id}."));
    }
    print_warnings(&applied.warnings);
    say(applied.outlook);
    Ok(())
}

fn print_warnings(warnings: &[String]) {
    for warning in warnings {
        eprintln!("warning: {warning}");
    }
}

pub fn list(arguments: &ListArguments) -> Result<(), CommandError> {
    let session = Session::open()?;
    let workshop = &session.workshop;
    let zones = match arguments.zone {
        Some(id) => vec![workshop.zone(id)?],
        None => workshop.shipped_zones()?,
    };
    let rights = session.query(async |db| db.zone_rights().await);
    let rights = rights.inspect_err(|error| eprintln!("warning: locks are not shown: {error}"));
    let rights = rights.unwrap_or_default();
    let print = |line: String| say(one_line(&line));
    for zone in zones {
        print(
            format!("{} {} {}", zone.id, zone.path.as_str(), zone.title)
                .trim()
                .to_owned(),
        );
        if let Some(holder) = rights
            .get(&zone.id)
            .and_then(|rights| rights.holder.as_ref())
        {
            print(format!(
                "  locked by {:?} since {}",
                holder.account_name,
                time(holder.since)
            ));
        }
        let set = workshop.set_in_use(&zone);
        match &set {
            Ok(Some(set)) => print(format!("  in use: {}", describe(set, zone.id))),
            Ok(None) if arguments.zone.is_some() => say("  in use: the client's files"),
            Ok(None) => {}
            Err(error) => print(format!("  ERROR {error}")),
        }
        let backups = workshop.overrides.backups(zone.id, &zone.path)?;
        if arguments.zone.is_none() {
            if !backups.is_empty() {
                say(format!("  backups: {}", backups.len()));
            }
            continue;
        }
        for file in set.iter().flatten().flat_map(|set| &set.files) {
            say(format!(
                "    {}: {} bytes, SHA-256 {}",
                file.path, file.bytes, file.sha256
            ));
        }
        for backup in backups {
            print(format!(
                "  backup {}: {}",
                backup.id,
                describe(&backup.manifest, zone.id)
            ));
        }
    }
    Ok(())
}

fn describe(set: &Manifest, zone_id: u32) -> String {
    let mut text = format!(
        "files {}, by {} at {}",
        set.files.len(),
        set.who,
        time(set.time)
    );
    if set.zone_id != zone_id {
        text += &format!(", for zone {}", set.zone_id);
    }
    if !set.note.is_empty() {
        text += &format!(", {:?}", set.note);
    }
    text
}

/// In the machine's time zone.
pub fn time(unix_seconds: i64) -> String {
    let moment = jiff::Timestamp::from_second(unix_seconds).unwrap_or_default();
    let local = moment.to_zoned_datetime(jiff::tz::TimeZone::system());
    local.strftime("%Y-%m-%d %H:%M").to_string()
}

pub fn link() -> Result<(), CommandError> {
    let session = Session::open()?;
    let linked = session.workshop.linked_client();
    linked.build(&session.workshop.overrides.begin_writing()?)?;
    say("The second client is up to date, and each change to a zone keeps it so.");
    say("Put this line in worldconfig.ini; worlds that start afterwards read it:\n");
    say(format!("client_location={}", linked.path().display()));
    if session
        .settings
        .sources
        .in_environment("client_location")
        .is_some()
    {
        eprintln!("\nwarning: CLIENT_LOCATION is set, and beats that line wherever DLU has it too");
    }
    Ok(())
}
