//! `zone export`: the files that players need, as a zip file that is unpacked over their client.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use ugc_core::zones::{Difference, ListedZone};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::ZoneCommandError as Error;
use super::check::{check_local, print_report};
use super::local::LocalZone;
use super::session::Session;
use crate::cli::files::unfinished_file_beside;
use crate::cli::{CommandError, say};
use crate::digest::FileDigest;
use crate::zones::{FileMap, Workshop, digest_of};

#[derive(Args)]
pub struct Arguments {
    /// The zone's id
    #[arg(value_parser = super::parse_zone_id)]
    zone: u32,
    /// Files that are not published yet, so that players can have them first [default: its set]
    #[arg(value_name = "LUZ_OR_FOLDER")]
    path: Option<PathBuf>,
    /// The zip file to write, which must not exist
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<(), CommandError> {
    let file = arguments.out.clone();
    if file.exists() {
        return Err(Error::Exists { file }.into());
    }
    let session = Session::open()?;
    let workshop = &session.workshop;
    let zone = workshop.zone(arguments.zone)?;
    // So that no publish comes between two files.
    let _writing = workshop.overrides.begin_writing()?;
    let mut changed = match &arguments.path {
        Some(path) => checked_files_at(path, workshop, &zone)?,
        None => published_files(workshop, &zone)?,
    };
    changed
        .0
        .retain(|path, place| !is_the_clients(workshop, path, place));
    if changed.0.is_empty() {
        return Err(Error::NothingToExport { zone_id: zone.id }.into());
    }

    let difference = workshop.difference_with(&zone, &changed)?;
    let write = || {
        let unfinished = unfinished_file_beside(&file)?;
        write_zip(
            unfinished.as_file(),
            &changed,
            &instructions(zone.id, &difference),
        )?;
        unfinished.persist_noclobber(&file)?;
        Ok(())
    };
    write().map_err(|source| Error::Unwritable {
        file: file.clone(),
        source,
    })?;
    say(format!(
        "Wrote {}. Files in it: {}.",
        file.display(),
        changed.0.len()
    ));
    say(difference.advice);
    say("They are mostly the game's own content, so give them only to people who have the game.");
    Ok(())
}

fn checked_files_at(path: &Path, workshop: &Workshop, zone: &ListedZone) -> Result<FileMap, Error> {
    let local = LocalZone::one_at(path, Some(&zone.path))?;
    let report = check_local(
        &local,
        &zone.path,
        Some(workshop.client()),
        &workshop.limits,
    );
    if !report.ok {
        print_report(&report, &local.notes);
        return Err(Error::Refused);
    }
    Ok(local.file_map(&zone.path))
}

fn published_files(workshop: &Workshop, zone: &ListedZone) -> Result<FileMap, CommandError> {
    let mut files = FileMap::default();
    let Some(set) = workshop.set_in_use(zone)? else {
        return Ok(files);
    };
    if let Some(path) = workshop.overrides.find_damage(&set) {
        let path = path.to_owned();
        return Err(Error::DamagedSet { path }.into());
    }
    for file in set.files {
        let place = workshop.overrides.maps().join(&file.path);
        files.0.insert(file.path, place);
    }
    Ok(files)
}

fn is_the_clients(workshop: &Workshop, path: &str, place: &Path) -> bool {
    let Ok(Some(content)) = workshop.client().read(&format!("maps/{path}")) else {
        return false;
    };
    digest_of(place).is_ok_and(|digest| digest == FileDigest::of(&content))
}

fn write_zip(out: &File, files: &FileMap, instructions: &str) -> io::Result<()> {
    let mut archive = ZipWriter::new(out);
    archive.start_file("README.txt", SimpleFileOptions::default())?;
    archive.write_all(instructions.as_bytes())?;
    for (path, place) in &files.0 {
        archive.start_file(format!("res/maps/{path}"), SimpleFileOptions::default())?;
        io::copy(&mut File::open(place)?, &mut archive)?;
    }
    archive.finish()?.sync_all()
}

fn instructions(zone_id: u32, difference: &Difference) -> String {
    let lines = [
        &format!("Edited files of zone {zone_id}. {}", difference.advice),
        "",
        "1. Close the game, and keep a copy of its folder res/maps.",
        "2. If you have added edited files of this zone before, put the game's own back first.",
        "3. Unpack this zip file in the folder that has res, and let it replace files.",
        "",
        "A packed client (one with res/pack) prefers its packs to these files. It must be unpacked",
        "first, and its packs taken away.",
        "",
    ];
    lines.join("\r\n")
}
