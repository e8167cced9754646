//! `zone export`: the files that players need, as a zip file that is unpacked over their client.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use ugc_core::zones::Difference;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::ZoneCommandError as Error;
use super::session::Session;
use crate::cli::files::unfinished_file_beside;
use crate::cli::{CommandError, say};
use crate::digest::Digest;
use crate::zones::{PublishedFile, Workshop};

#[derive(Args)]
pub struct Arguments {
    /// The zone's id
    zone: u32,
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
    let set = workshop.set_in_use(&zone)?;
    if let Some(path) = set
        .as_ref()
        .and_then(|set| workshop.overrides.find_damage(set))
    {
        let path = path.to_owned();
        return Err(Error::DamagedSet { path }.into());
    }
    let mut changed = set.map(|set| set.files).unwrap_or_default();
    changed.retain(|file| !is_the_clients(workshop, file));
    if changed.is_empty() {
        return Err(Error::NothingToExport { zone_id: zone.id }.into());
    }

    let difference = workshop.difference(&zone)?;
    let write = || {
        let unfinished = unfinished_file_beside(&file)?;
        write_zip(
            unfinished.as_file(),
            workshop,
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
        changed.len()
    ));
    say(difference.advice);
    say("They are mostly the game's own content, so give them only to people who have the game.");
    Ok(())
}

fn is_the_clients(workshop: &Workshop, file: &PublishedFile) -> bool {
    let content = workshop.client().read(&format!("maps/{}", file.path));
    matches!(content, Ok(Some(content)) if Digest::of(&content) == file.sha256)
}

fn write_zip(
    out: &File,
    workshop: &Workshop,
    files: &[PublishedFile],
    instructions: &str,
) -> io::Result<()> {
    let mut archive = ZipWriter::new(out);
    archive.start_file("README.txt", SimpleFileOptions::default())?;
    archive.write_all(instructions.as_bytes())?;
    for file in files {
        archive.start_file(
            format!("res/maps/{}", file.path),
            SimpleFileOptions::default(),
        )?;
        io::copy(
            &mut File::open(workshop.overrides.maps().join(&file.path))?,
            &mut archive,
        )?;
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
