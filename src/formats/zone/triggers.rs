//! A scene's triggers, which are XML. Names match with their letter case, as they do in a world.

use std::io::Read;

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::{ReadError, Source};
use crate::formats::text::excerpt;

/// Real files have a few dozen KiB.
const MAX_BYTES: u64 = 2 << 20;
const MAX_QUOTED: usize = 200;
/// What a world looks for at each depth.
const ELEMENTS: [&str; 4] = ["triggers", "trigger", "event", "command"];

#[derive(Debug, Default, PartialEq)]
pub struct Triggers {
    pub triggers: Vec<Trigger>,
    /// The first element that a world would pass over, with its offset.
    pub first_ignored: Option<(u64, String)>,
}

#[derive(Debug, PartialEq)]
pub struct Trigger {
    pub id: u32,
    pub enabled: String,
    /// Each event, and after it its commands.
    pub steps: Vec<Step>,
}

#[derive(Debug, PartialEq)]
pub struct Step {
    pub offset: u64,
    /// Empty if it has none.
    pub id: String,
    /// `None` for an event.
    pub command: Option<Command>,
}

/// An attribute that is absent is empty.
#[derive(Debug, Hash, PartialEq)]
pub struct Command {
    pub target: String,
    pub target_name: String,
    pub arguments: String,
}

/// An empty file has no triggers.
pub fn read(file: &mut dyn Source) -> Result<Triggers, ReadError> {
    let mut bytes = Vec::new();
    let read = file.take(MAX_BYTES + 1).read_to_end(&mut bytes);
    read.map_err(|error| ReadError::at(0, error))?;
    if bytes.len() as u64 > MAX_BYTES {
        let reason = format!("triggers may take no more than {} MiB", MAX_BYTES >> 20);
        return Err(ReadError::at(MAX_BYTES, reason));
    }
    // A world takes the bytes as they are, so no other encoding can be allowed.
    let whole = String::from_utf8_lossy(&bytes);
    let padded = whole.trim_start_matches('\u{feff}');
    let text = padded.trim_end_matches('\0');
    if let Some(offset) = text.find('\0') {
        let reason = "it has a NUL, as UTF-16 does, where a world stops reading; save it as UTF-8";
        return Err(ReadError::at(offset as u64, reason));
    }
    if text.trim().is_empty() {
        return Ok(Triggers::default());
    }
    parse(text, (whole.len() - padded.len()) as u64)
}

fn parse(text: &str, first_offset: u64) -> Result<Triggers, ReadError> {
    let mut reader = Reader::from_str(text);
    let mut document = Document::default();
    loop {
        let offset = first_offset + reader.buffer_position();
        let event = reader.read_event();
        match event.map_err(|error| broken(first_offset + reader.error_position(), error))? {
            Event::Start(tag) => document.enter(&tag, offset)?,
            Event::Empty(tag) => {
                document.enter(&tag, offset)?;
                document.leave();
            }
            Event::End(_) => document.leave(),
            Event::Eof if document.depth > 0 => {
                return Err(ReadError::at(offset, "the XML ends inside an element"));
            }
            Event::Eof if !document.has_root => {
                return Err(ReadError::at(
                    0,
                    "it has no element triggers, in lower case",
                ));
            }
            Event::Eof => return Ok(document.found),
            _ => {}
        }
    }
}

#[derive(Default)]
struct Document {
    found: Triggers,
    has_root: bool,
    depth: usize,
    /// How many of the open elements, from the outermost on, a world looks into.
    known_depth: usize,
}

impl Document {
    fn enter(&mut self, tag: &BytesStart, offset: u64) -> Result<(), ReadError> {
        let depth = self.depth;
        self.depth += 1;
        let name = tag.name().into_inner();
        let is_second_root = depth == 0 && self.has_root;
        if depth > self.known_depth || ELEMENTS.get(depth) != Some(&name) || is_second_root {
            let ignored = &mut self.found.first_ignored;
            ignored.get_or_insert_with(|| (offset, excerpt(name, MAX_QUOTED)));
            return Ok(());
        }
        self.known_depth += 1;
        self.has_root = true;

        let attribute = |wanted| value_of(tag, wanted).map_err(|error| broken(offset, error));
        let id = attribute("id")?;
        match name {
            "triggers" => {}
            "trigger" => {
                let no_id = |_| ReadError::at(offset, "a trigger needs a whole number as its id");
                self.found.triggers.push(Trigger {
                    id: id.trim().parse().map_err(no_id)?,
                    enabled: attribute("enabled")?,
                    steps: Vec::new(),
                });
            }
            "event" => self.add_step(offset, id, None),
            _ => {
                let command = Command {
                    target: attribute("target")?,
                    target_name: attribute("targetName")?,
                    arguments: attribute("args")?,
                };
                self.add_step(offset, id, Some(command));
            }
        }
        Ok(())
    }

    fn add_step(&mut self, offset: u64, id: String, command: Option<Command>) {
        if let Some(trigger) = self.found.triggers.last_mut() {
            trigger.steps.push(Step {
                offset,
                id,
                command,
            });
        }
    }

    fn leave(&mut self) {
        self.depth = self.depth.saturating_sub(1);
        self.known_depth = self.known_depth.min(self.depth);
    }
}

/// As written. It goes through all attributes, so that a broken one is found wherever it stands.
fn value_of(tag: &BytesStart, name: &str) -> Result<String, quick_xml::Error> {
    let mut value = String::new();
    for attribute in tag.attributes() {
        let attribute = attribute?;
        if attribute.key.into_inner() == name {
            value = attribute.value.into_owned();
        }
    }
    Ok(value)
}

fn broken(offset: u64, error: quick_xml::Error) -> ReadError {
    let reason = excerpt(&error.to_string(), MAX_QUOTED);
    ReadError::at(offset, format!("the XML is broken: {reason}"))
}
