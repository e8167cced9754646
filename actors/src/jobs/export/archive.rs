//! The zip file, whose bytes are taken away as they are written.

use std::io::{self, Write};

use crossbeam_channel::{Receiver, Sender};
use ugc_core::make::MakeError;
use ugc_core::supervisor::Supervisor;
use zip::write::{SimpleFileOptions, StreamWriter};
use zip::{CompressionMethod, DateTime, ZipWriter};

use crate::property::Property;
use crate::worker::WorkError;

const BYTES_BETWEEN_CHECKPOINTS: usize = 128 << 10;
const MAX_NAME_CHARACTERS: usize = 40;

pub struct Archive {
    /// `None` once it is finished.
    writer: Option<ZipWriter<StreamWriter<Outbox>>>,
    written: Receiver<Vec<u8>>,
    folder: String,
    made_at: DateTime,
}

#[derive(Clone, Copy)]
pub enum Packing {
    Text,
    /// Large, and hardly smaller for more effort.
    Mesh,
    AlreadyCompressed,
}

struct Outbox(Sender<Vec<u8>>);

impl Write for Outbox {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // Nobody listens to an export that has been given up.
        let _ = self.0.send(bytes.to_vec());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Archive {
    pub fn new() -> Self {
        let (sender, written) = crossbeam_channel::unbounded();
        Self {
            writer: Some(ZipWriter::new_stream(Outbox(sender))),
            written,
            folder: String::new(),
            made_at: local_time().unwrap_or_default(),
        }
    }

    /// The files that follow go there. Returns the folder's name.
    pub fn enter_folder_of(&mut self, property: &Property) -> String {
        let name = file_name_part(&property.naming.name, "property");
        self.folder = format!("{name}-{}", property.id);
        self.folder.clone()
    }

    pub fn start_file(&mut self, name: &str, packing: Packing) -> Result<(), WorkError> {
        let options = SimpleFileOptions::default().last_modified_time(self.made_at);
        let options = match packing {
            Packing::Text => options,
            Packing::Mesh => options.compression_level(Some(2)),
            Packing::AlreadyCompressed => options.compression_level(Some(1)),
        };
        // A stream cannot give a file's size beforehand, and some readers then need it deflated.
        let options = options.compression_method(CompressionMethod::Deflated);
        let path = format!("{}/{name}", self.folder);
        self.writer()?.start_file(path, options).map_err(refused)
    }

    pub fn write(&mut self, content: &[u8], supervisor: &dyn Supervisor) -> Result<(), WorkError> {
        for block in content.chunks(BYTES_BETWEEN_CHECKPOINTS) {
            supervisor.checkpoint()?;
            self.writer()?.write_all(block).map_err(refused)?;
        }
        Ok(())
    }

    pub fn finish(&mut self) -> io::Result<()> {
        if let Some(writer) = self.writer.take() {
            writer.finish()?;
        }
        Ok(())
    }

    pub fn take_written(&self) -> Vec<u8> {
        self.written.try_iter().collect::<Vec<_>>().concat()
    }

    fn writer(&mut self) -> Result<&mut ZipWriter<StreamWriter<Outbox>>, WorkError> {
        self.writer
            .as_mut()
            .ok_or_else(|| refused("it is finished"))
    }
}

fn refused(reason: impl std::fmt::Display) -> WorkError {
    MakeError::Machine(format!("cannot add to the zip file: {reason}")).into()
}

/// A zip file knows no time zones.
fn local_time() -> Option<DateTime> {
    let now = jiff::ZonedDateTime::now();
    let [month, day, hour, minute] = [now.month(), now.day(), now.hour(), now.minute()];
    let year = now.year() as u16;
    DateTime::from_date_and_time(year, month as u8, day as u8, hour as u8, minute as u8, 0).ok()
}

/// A player's text as ASCII letters and digits with hyphens between, which any system takes for
/// part of a file's name.
pub fn file_name_part(text: &str, if_empty: &str) -> String {
    let ascii = deunicode::deunicode(text).replace('\'', "");
    let parts = ascii.split(|character: char| !character.is_ascii_alphanumeric());
    let words: Vec<&str> = parts.filter(|word| !word.is_empty()).collect();
    let mut name = words.join("-");
    name.truncate(MAX_NAME_CHARACTERS);
    match name.trim_end_matches('-') {
        "" => if_empty.into(),
        name => name.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_is_more_than_a_part_of_a_file_name() {
        for (text, expected) in [
            ("Zoë's Café", "Zoes-Cafe"),
            ("../..\\etc/passwd\0\r\n", "etc-passwd"),
            ("\"; x=\"<b>", "x-b"),
            (" ../ ", "property"),
            (&"a ".repeat(99), &["a"; 20].join("-")),
        ] {
            assert_eq!(file_name_part(text, "property"), expected);
        }
    }
}
