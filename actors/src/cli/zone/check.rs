//! `zone check`, which changes nothing and needs no database.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;
use ugc_core::zones::{self, FileReport, Report, Set, ZoneFiles, ZonePath};

use super::ZoneCommandError as Error;
use super::local::LocalZone;
use super::surroundings::{Common, Surroundings};
use crate::cli::{CommandError, say, say_json};
use crate::platform::logging::one_line;

#[derive(Args)]
pub struct CheckArguments {
    /// A .luz with the files that it lists, a zone's folder, or a folder of such
    #[arg(value_name = "LUZ_OR_FOLDER")]
    path: PathBuf,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    common: Common,
}

#[derive(Serialize)]
struct Checked {
    folder: PathBuf,
    notes: Vec<String>,
    #[serde(flatten)]
    report: Report,
}

pub fn check(arguments: &CheckArguments) -> Result<(), CommandError> {
    let surroundings = Surroundings::of(&arguments.common)?;
    let locals = match surroundings.zone_id {
        Some(id) => vec![LocalZone::one_at(
            &arguments.path,
            Some(&surroundings.path_of(id)?),
        )?],
        None => LocalZone::all_at(&arguments.path)?,
    };
    let mut zones = Vec::new();
    for local in locals {
        let place = surroundings.place_of(&local)?;
        let limits = surroundings.settings.zones.limits();
        let report = check_local(
            &local,
            &place.path,
            surroundings.client_for(&place),
            &limits,
        );
        let mut notes = local.notes;
        let skipped = |reason| format!("nothing was compared with a client's files: {reason}");
        notes.extend(place.why_unknown.map(skipped));
        if !arguments.json {
            say(one_line(
                &local.folder.join(&local.index_name).display().to_string(),
            ));
            print_report(&report, &notes);
        }
        let folder = local.folder;
        zones.push(Checked {
            folder,
            notes,
            report,
        });
    }
    let count = zones.iter().filter(|zone| !zone.report.ok).count();
    if arguments.json {
        say_json(&serde_json::json!({ "ok": count == 0, "zones": zones }));
    }
    match count {
        0 => Ok(()),
        _ => Err(Error::HasErrors { count }.into()),
    }
}

pub fn check_local(
    local: &LocalZone,
    path: &ZonePath,
    client: Option<&dyn ZoneFiles>,
    limits: &zones::Limits,
) -> Report {
    let sent = local.sent_files(path).into_iter().map(|(sent, _)| sent);
    let set = Set {
        zone: path,
        sent: &Vec::from_iter(sent),
        content: &local.file_map(path),
    };
    zones::check(&set, client, limits)
}

pub fn print_report(report: &Report, notes: &[String]) {
    let indented = |depth: usize, line: String| say(format!("{:depth$}{}", "", one_line(&line)));
    for file in &report.files {
        indented(2, describe_file(file));
        for error in &file.errors {
            indented(4, format!("ERROR {error}"));
        }
        if file.unlisted_errors > 0 {
            indented(4, format!("and {} more errors", file.unlisted_errors));
        }
        for warning in &file.warnings {
            indented(4, format!("warning {warning}"));
        }
    }
    for note in notes {
        indented(2, format!("note: {note}"));
    }
    let checksum = match (report.checksum, report.client_checksum) {
        (None, _) => "not known".to_owned(),
        (Some(own), None) => own.to_string(),
        (Some(own), Some(clients)) if own == clients => format!("{own}, as the client's"),
        (Some(own), Some(clients)) => format!("{own}, and the client's is {clients}"),
    };
    let verdict = if report.ok {
        "It passes"
    } else {
        "It is refused"
    };
    indented(2, format!("{verdict}. Checksum: {checksum}."));
}

fn describe_file(file: &FileReport) -> String {
    let is_missing = file
        .errors
        .iter()
        .any(|error| error.code == zones::Code::MissingLuz);
    let mut facts = vec![if is_missing {
        "missing".into()
    } else {
        format!("{} bytes", file.bytes)
    }];
    if file.version > 0 {
        facts.push(format!("version {}", file.version));
    }
    facts.extend(file.revision.map(|revision| format!("revision {revision}")));
    facts.extend(
        file.counts
            .iter()
            .map(|(things, count)| format!("{things} {count}")),
    );
    let name = file.path.rsplit('/').next().unwrap_or_default();
    format!("{name}: {}", facts.join(", "))
}
