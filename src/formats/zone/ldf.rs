//! LDF, the settings of an object: lines of `key=type:value`. What a stock world refuses is refused.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use crate::formats::text::excerpt;
use crate::formats::{Malformed, malformed};

const MAX_QUOTED: usize = 60;

/// A number is the same however it was written.
#[derive(Clone, Debug, Hash, PartialEq, Eq)]
pub struct Value {
    pub kind: u8,
    pub text: String,
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let text = excerpt(&self.text, MAX_QUOTED);
        write!(formatter, "{}:{text}", self.kind)
    }
}

pub type Settings = BTreeMap<String, Value>;

/// A repeated key replaces the earlier one. The error is of the first bad line.
pub fn read(text: &str) -> Result<Settings, Malformed> {
    let mut settings = Settings::new();
    for line in text.split('\n') {
        let (key, value) = read_line(line)?;
        settings.insert(key.to_owned(), value);
    }
    Ok(settings)
}

/// Leaves the bad lines out.
pub fn read_good_lines(text: &str) -> Settings {
    let lines = text.split('\n').filter_map(|line| read_line(line).ok());
    lines.map(|(key, value)| (key.to_owned(), value)).collect()
}

fn read_line(line: &str) -> Result<(&str, Value), Malformed> {
    if line.is_empty() {
        malformed!("a line is empty, as after a last line break or in empty settings");
    }
    let quoted = || excerpt(line, MAX_QUOTED);
    let parts = line.split_once('=');
    let parts = parts.and_then(|(key, rest)| Some((key, rest.split_once(':')?)));
    let Some((key, (kind, text))) = parts else {
        malformed!("{} is not of the form key=type:value", quoted());
    };
    let kind = number::<u8>(kind).unwrap_or(u8::MAX);
    let (text, expected) = match kind {
        0 | 13 => (Some(text.to_owned()), "text"),
        1 => (written::<i32>(text), "a whole number of 32 bits"),
        3 => (finite::<f32>(text), "a decimal number"),
        4 => (finite::<f64>(text), "a decimal number"),
        5 => (
            written::<u32>(as_digit(text)),
            "a whole number from 0 to 4294967295",
        ),
        7 => (written::<u8>(as_digit(text)), "a flag from 0 to 255"),
        8 => (
            written::<u64>(text),
            "a whole number of 64 bits, not below 0",
        ),
        9 => (written::<i64>(text), "a whole number of 64 bits"),
        _ => malformed!(
            "{} has none of the types 0, 1, 3, 4, 5, 7, 8, 9 and 13",
            quoted()
        ),
    };
    match text {
        Some(text) => Ok((key, Value { kind, text })),
        None => malformed!("{} should have {expected}", quoted()),
    }
}

/// Blanks may come before it, but no plus sign, and nothing after it.
fn number<T: FromStr>(text: &str) -> Option<T> {
    let text = text.trim_ascii_start();
    if text.starts_with('+') {
        return None;
    }
    text.parse().ok()
}

fn written<T: FromStr + ToString>(text: &str) -> Option<String> {
    Some(number::<T>(text)?.to_string())
}

fn finite<T: FromStr + ToString + Copy + Into<f64>>(text: &str) -> Option<String> {
    let value = number::<T>(text)?;
    value.into().is_finite().then(|| value.to_string())
}

fn as_digit(text: &str) -> &str {
    match text {
        "true" => "1",
        "false" => "0",
        _ => text,
    }
}
