//! A walk over an XML document's elements, for the formats that keep their data in attributes.

use std::borrow::Cow;
use std::fmt::{self, Display, Write};

use glam::Vec3;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::text::excerpt;
use super::{Malformed, malformed};
use crate::geometry::Placement;

const MAX_DEPTH: usize = 64;
/// How many characters an error quotes of an element's name.
const MAX_QUOTED_NAME: usize = 40;
/// How many characters an error quotes of the parser's own, which can hold any of the input.
const MAX_QUOTED_ERROR: usize = 200;

/// Calls `visit` for each element in document order. Errors, `visit`'s too, gain the line number.
///
/// Whatever follows the root element is not read.
pub fn walk(
    text: &str,
    visit: impl FnMut(&Element) -> Result<(), Malformed>,
) -> Result<(), Malformed> {
    walk_root(text, visit).map(|_| ())
}

/// What stands after the root element.
#[derive(PartialEq)]
pub(crate) enum AfterRoot {
    /// Comments and padding count as nothing.
    Nothing,
    AnotherElement,
}

/// [`walk`], for a reader that tells of what it has left unread.
pub(crate) fn walk_root(
    text: &str,
    mut visit: impl FnMut(&Element) -> Result<(), Malformed>,
) -> Result<AfterRoot, Malformed> {
    let text = without_nuls(text);
    let mut reader = Reader::from_str(&text);
    let mut path: Vec<BytesStart> = Vec::new();
    let mut number = 0;
    loop {
        let event = reader.read_event();
        let event =
            event.map_err(|error| at_line(&text, reader.error_position(), broken(error)))?;
        let here = |reason: Malformed| at_line(&text, reader.buffer_position(), reason);
        let closes_element = matches!(event, Event::Empty(_) | Event::End(_));
        match event {
            Event::Start(tag) | Event::Empty(tag) => {
                enter(&mut path, tag).map_err(here)?;
                visit(&Element {
                    path: &path,
                    number,
                })
                .map_err(here)?;
                number += 1;
            }
            Event::Eof => match path.last() {
                Some(tag) => return Err(here(unclosed(tag))),
                None => malformed!("it holds no XML element"),
            },
            _ => {}
        }
        if closes_element {
            path.pop();
            if path.is_empty() {
                return Ok(after_root(reader));
            }
        }
    }
}

fn after_root(mut reader: Reader<&[u8]>) -> AfterRoot {
    loop {
        match reader.read_event() {
            Ok(Event::Start(_) | Event::Empty(_)) => return AfterRoot::AnotherElement,
            Ok(Event::Eof) | Err(_) => return AfterRoot::Nothing,
            Ok(_) => {}
        }
    }
}

/// NUL is no XML character, so dropping it loses nothing. Writers pad their buffers with it, and
/// UTF-16 without a byte order mark has one beside each character of its markup.
pub fn without_nuls(text: &str) -> Cow<'_, str> {
    if text.contains('\0') {
        let mut without = String::with_capacity(text.len());
        without.extend(text.split('\0'));
        Cow::Owned(without)
    } else {
        Cow::Borrowed(text)
    }
}

fn enter<'a>(path: &mut Vec<BytesStart<'a>>, tag: BytesStart<'a>) -> Result<(), Malformed> {
    if path.len() == MAX_DEPTH {
        malformed!("elements nest more than {MAX_DEPTH} deep");
    }
    path.push(tag);
    Ok(())
}

fn broken(error: quick_xml::Error) -> Malformed {
    let mut reason = Start::default();
    let _ = write!(reason, "{error}");
    Malformed(format!("the XML is broken: {}", reason.0.escape_debug()))
}

/// Keeps the first [`MAX_QUOTED_ERROR`] characters written to it.
#[derive(Default)]
struct Start(String);

impl Write for Start {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let room = MAX_QUOTED_ERROR - self.0.chars().count();
        self.0.extend(text.chars().take(room));
        Ok(())
    }
}

fn unclosed(tag: &BytesStart) -> Malformed {
    let name = excerpt(tag.name().into_inner(), MAX_QUOTED_NAME);
    Malformed(format!("the XML ends inside the element {name}"))
}

fn at_line(text: &str, offset: u64, reason: impl Display) -> Malformed {
    let before = text.bytes().take(offset as usize);
    let line = 1 + before.filter(|&byte| byte == b'\n').count();
    Malformed(format!("line {line}: {reason}"))
}

/// An element and its ancestors. Names match in any letter case.
pub struct Element<'a, 'text> {
    path: &'a [BytesStart<'text>],
    number: usize,
}

impl<'a> Element<'a, '_> {
    /// 0 for the root.
    pub fn depth(&self) -> usize {
        self.path.len() - 1
    }

    /// How many elements open before this one.
    pub(crate) fn number_in_document(&self) -> usize {
        self.number
    }

    /// Whether the path ends with these names.
    pub fn is(&self, names: &[&str]) -> bool {
        if names.len() > self.path.len() {
            return false;
        }
        let mut innermost_first = names.iter().rev().zip(self.path.iter().rev());
        innermost_first.all(|(name, tag)| is_named(tag, name))
    }

    pub fn is_within(&self, name: &str) -> bool {
        let ancestors = &self.path[..self.depth()];
        ancestors.iter().any(|tag| is_named(tag, name))
    }

    /// The attribute as written, trimmed. The formats' values are numbers and plain names, so
    /// entities are not expanded.
    pub fn text(&self, name: &str) -> Option<&'a str> {
        let mut attributes = self.path[self.depth()].attributes();
        attributes.with_checks(false);
        let attribute = attributes
            .map_while(Result::ok)
            .find(|attribute| attribute.key.into_inner().eq_ignore_ascii_case(name))?;
        match attribute.value {
            Cow::Borrowed(value) => Some(value.trim()),
            Cow::Owned(_) => None,
        }
    }

    pub fn whole(&self, name: &str) -> Option<u32> {
        self.text(name)?.parse().ok()
    }

    /// 0 when absent or empty, and NaN when it is no number, so that one check of the result finds
    /// every bad value.
    pub fn number(&self, name: &str) -> f32 {
        match self.text(name) {
            None | Some("") => 0.0,
            Some(text) => text.parse().unwrap_or(f32::NAN),
        }
    }

    pub fn vector(&self, names: [&str; 3]) -> Vec3 {
        Vec3::from_array(names.map(|name| self.number(name)))
    }

    /// From `angle`, `ax`..`az` and `tx`..`tz`; not finite if any of them is not.
    pub fn axis_angle(&self) -> Placement {
        let axis = self.vector(["ax", "ay", "az"]);
        let angle = self.number("angle");
        let translation = if axis.is_finite() && angle.is_finite() {
            self.vector(["tx", "ty", "tz"])
        } else {
            Vec3::NAN
        };
        Placement::from_axis_angle(axis, angle, translation)
    }
}

fn is_named(tag: &BytesStart, name: &str) -> bool {
    tag.local_name().into_inner().eq_ignore_ascii_case(name)
}
