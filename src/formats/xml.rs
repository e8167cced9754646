//! A walk over an XML document's elements, for the formats that keep their data in attributes.

use std::borrow::Cow;

use glam::Vec3;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::text::excerpt;
use super::{Malformed, malformed};
use crate::geometry::Placement;

pub const MAX_DEPTH: usize = 64;

/// An element and its ancestors. Names match in any letter case.
pub struct Element<'a, 'text> {
    path: &'a [BytesStart<'text>],
}

impl<'a> Element<'a, '_> {
    /// 0 for the root.
    pub fn depth(&self) -> usize {
        self.path.len() - 1
    }

    /// Whether the path ends with these names.
    pub fn is(&self, names: &[&str]) -> bool {
        names.len() <= self.path.len()
            && names
                .iter()
                .rev()
                .zip(self.path.iter().rev())
                .all(|(name, tag)| named(tag, name))
    }

    pub fn is_within(&self, name: &str) -> bool {
        self.path[..self.depth()].iter().any(|tag| named(tag, name))
    }

    /// The attribute as written, trimmed. The formats' values are numbers and plain names, so entities stay.
    pub fn text(&self, name: &str) -> Option<&'a str> {
        let mut attributes = self.path[self.depth()].attributes();
        attributes.with_checks(false);
        match attributes
            .map_while(Result::ok)
            .find(|found| found.key.0.eq_ignore_ascii_case(name))?
            .value
        {
            Cow::Borrowed(value) => Some(value.trim()),
            Cow::Owned(_) => None,
        }
    }

    pub fn whole(&self, name: &str) -> Option<u32> {
        self.text(name)?.parse().ok()
    }

    /// 0 when absent or empty, and NaN when it is no number, so that one check of the result finds every bad value.
    pub fn number(&self, name: &str) -> f32 {
        self.text(name)
            .filter(|text| !text.is_empty())
            .map_or(0.0, |text| text.parse().unwrap_or(f32::NAN))
    }

    pub fn vector(&self, names: [&str; 3]) -> Vec3 {
        Vec3::from_array(names.map(|name| self.number(name)))
    }

    /// From `angle`, `ax`..`az` and `tx`..`tz`; not finite if any of them is not.
    pub fn axis_angle(&self) -> Placement {
        let (axis, angle) = (self.vector(["ax", "ay", "az"]), self.number("angle"));
        let translation = if axis.is_finite() && angle.is_finite() {
            self.vector(["tx", "ty", "tz"])
        } else {
            Vec3::NAN
        };
        Placement::from_axis_angle(axis, angle, translation)
    }
}

fn named(tag: &BytesStart, name: &str) -> bool {
    tag.local_name().into_inner().eq_ignore_ascii_case(name)
}

/// Calls `visit` for each element in document order. Errors, `visit`'s too, gain the line number.
pub fn walk(
    text: &str,
    mut visit: impl FnMut(&Element) -> Result<(), Malformed>,
) -> Result<(), Malformed> {
    let mut reader = Reader::from_str(text);
    let mut path: Vec<BytesStart> = Vec::new();
    let at = |offset: u64, reason: String| {
        let line = 1 + text
            .bytes()
            .take(offset as usize)
            .filter(|&byte| byte == b'\n')
            .count();
        Malformed(format!("line {line}: {reason}"))
    };
    loop {
        let (tag, has_children) = match reader.read_event() {
            Ok(Event::Start(tag)) => (tag, true),
            Ok(Event::Empty(tag)) => (tag, false),
            Ok(Event::End(_)) if path.len() == 1 => return Ok(()),
            Ok(Event::End(_)) => {
                path.pop();
                continue;
            }
            Ok(Event::Eof) => match path.last() {
                Some(tag) => {
                    let name = excerpt(tag.name().0, 40);
                    return Err(at(
                        reader.buffer_position(),
                        format!("the XML ends inside the element {name}"),
                    ));
                }
                None => malformed!("it holds no XML element"),
            },
            Ok(_) => continue,
            Err(error) => {
                let reason: String = error.to_string().chars().take(200).collect();
                return Err(at(
                    reader.error_position(),
                    format!("the XML is broken: {}", reason.escape_debug()),
                ));
            }
        };
        if path.len() == MAX_DEPTH {
            return Err(at(
                reader.buffer_position(),
                format!("elements nest more than {MAX_DEPTH} deep"),
            ));
        }
        path.push(tag);
        visit(&Element { path: &path }).map_err(|error| at(reader.buffer_position(), error.0))?;
        if !has_children {
            path.pop();
            if path.is_empty() {
                return Ok(());
            }
        }
    }
}
