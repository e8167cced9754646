//! What a setting's text may be.

use std::fmt::Display;
use std::str::FromStr;

use super::Verdict;

/// Levels of detail are numbered from 0 to this.
const LAST_LEVEL: u8 = 3;

pub trait Rule {
    type Value;

    /// `None` when the text is refused.
    fn parse(&self, text: &str) -> Option<(Self::Value, Verdict)>;

    /// Completes "expected ...".
    fn allowed(&self) -> String;

    /// The value that a text gives, written as one would type it. The text is not a refused one.
    fn normalized(&self, text: &str) -> String {
        text.into()
    }

    /// The least and the greatest value of a decimal number.
    fn range(&self) -> Option<(f32, f32)> {
        None
    }

    /// The value of a declared default.
    fn parse_default(&self, text: &str) -> Self::Value {
        let (value, _) = self.parse(text).expect("a default follows its own rule");
        value
    }

    /// A text that is refused leaves the field as it was.
    fn assign(&self, field: &mut Self::Value, text: &str) -> Verdict {
        let Some((value, verdict)) = self.parse(text) else {
            return Verdict::Refused;
        };
        *field = value;
        verdict
    }
}

/// A decimal number, clamped to the range from the first field to the second.
pub struct Number(pub f32, pub f32);

impl Rule for Number {
    type Value = f32;

    fn parse(&self, text: &str) -> Option<(f32, Verdict)> {
        let Self(least, most) = *self;
        let value: f32 = text.parse().ok()?;
        if !value.is_finite() {
            return None;
        }
        Some(clamp(value, least, most))
    }

    fn allowed(&self) -> String {
        let Self(least, most) = self;
        format!("a number from {least} to {most}")
    }

    fn normalized(&self, text: &str) -> String {
        written(self, text, f32::to_string)
    }

    fn range(&self) -> Option<(f32, f32)> {
        Some((self.0, self.1))
    }
}

/// A whole number, clamped to the range from the first field to the second.
pub struct Whole<T>(pub T, pub T);

impl<T: FromStr + Ord + Copy + Display> Rule for Whole<T> {
    type Value = T;

    fn parse(&self, text: &str) -> Option<(T, Verdict)> {
        let Self(least, most) = *self;
        let value = text.parse().ok()?;
        Some(clamp(value, least, most))
    }

    fn allowed(&self) -> String {
        let Self(least, most) = self;
        format!("a whole number from {least} to {most}")
    }

    fn normalized(&self, text: &str) -> String {
        written(self, text, T::to_string)
    }
}

/// The value that the rule makes of `text`, as `write` gives it.
fn written<R: Rule>(rule: &R, text: &str, write: impl Fn(&R::Value) -> String) -> String {
    match rule.parse(text) {
        Some((value, _)) => write(&value),
        None => text.into(),
    }
}

fn clamp<T: PartialOrd>(value: T, least: T, most: T) -> (T, Verdict) {
    if value < least {
        (least, Verdict::Adjusted)
    } else if value > most {
        (most, Verdict::Adjusted)
    } else {
        (value, Verdict::Accepted)
    }
}

/// On or off, as a word or as a number.
pub struct Flag;

impl Rule for Flag {
    type Value = bool;

    fn parse(&self, text: &str) -> Option<(bool, Verdict)> {
        let value = match text.to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" => true,
            "false" | "no" | "off" => false,
            number => number.parse::<i64>().ok()? != 0,
        };
        Some((value, Verdict::Accepted))
    }

    fn allowed(&self) -> String {
        "0 or 1".into()
    }

    fn normalized(&self, text: &str) -> String {
        written(self, text, |&is_on| u8::from(is_on).to_string())
    }
}

/// Any text; the field describes it.
pub struct Text(pub &'static str);

impl Rule for Text {
    type Value = String;

    fn parse(&self, text: &str) -> Option<(String, Verdict)> {
        Some((text.into(), Verdict::Accepted))
    }

    fn allowed(&self) -> String {
        self.0.into()
    }
}

/// One of some words, in any letter case.
pub struct Choice<T: 'static>(pub &'static [(&'static str, T)]);

impl<T: Copy> Rule for Choice<T> {
    type Value = T;

    fn parse(&self, text: &str) -> Option<(T, Verdict)> {
        let Self(choices) = self;
        let (_, value) = choices
            .iter()
            .find(|(word, _)| word.eq_ignore_ascii_case(text))?;
        Some((*value, Verdict::Accepted))
    }

    fn allowed(&self) -> String {
        let Self(choices) = self;
        let words: Vec<&str> = choices.iter().map(|(word, _)| *word).collect();
        format!("one of {}", words.join(", "))
    }

    fn normalized(&self, text: &str) -> String {
        text.to_ascii_lowercase()
    }
}

/// The good items of a comma-separated list, of which there must be one.
fn list<T>(text: &str, parse_item: impl Fn(&str) -> Option<T>) -> Option<(Vec<T>, Verdict)> {
    let mut items = Vec::new();
    let mut verdict = Verdict::Accepted;
    for word in text.split(',').map(str::trim) {
        if word.is_empty() {
            continue;
        }
        match parse_item(word) {
            Some(item) => items.push(item),
            None => verdict = Verdict::Adjusted,
        }
    }
    if items.is_empty() {
        return None;
    }
    Some((items, verdict))
}

fn list_or_none<T>(text: &str, item: impl Fn(&str) -> Option<T>) -> Option<(Vec<T>, Verdict)> {
    if text.eq_ignore_ascii_case("none") {
        Some((Vec::new(), Verdict::Accepted))
    } else {
        list(text, item)
    }
}

fn with_commas<T: ToString>(items: &[T]) -> String {
    if items.is_empty() {
        return "none".into();
    }
    let words: Vec<String> = items.iter().map(T::to_string).collect();
    words.join(",")
}

pub struct ColorIds;

impl Rule for ColorIds {
    type Value = Vec<u32>;

    fn parse(&self, text: &str) -> Option<(Vec<u32>, Verdict)> {
        list_or_none(text, |word| word.parse().ok())
    }

    fn allowed(&self) -> String {
        "colour ids with commas between, or none".into()
    }

    fn normalized(&self, text: &str) -> String {
        written(self, text, |ids| with_commas(ids))
    }
}

pub struct Names;

impl Rule for Names {
    type Value = Vec<String>;

    fn parse(&self, text: &str) -> Option<(Vec<String>, Verdict)> {
        list_or_none(text, |word| Some(word.into()))
    }

    fn allowed(&self) -> String {
        "names with commas between, or none".into()
    }
}

/// Levels of detail, sorted and without repeats.
pub struct Levels;

impl Rule for Levels {
    type Value = Vec<u8>;

    fn parse(&self, text: &str) -> Option<(Vec<u8>, Verdict)> {
        let parse_level = |word: &str| word.parse().ok().filter(|level| *level <= LAST_LEVEL);
        let (mut levels, verdict) = list(text, parse_level)?;
        levels.sort_unstable();
        levels.dedup();
        Some((levels, verdict))
    }

    fn allowed(&self) -> String {
        format!("levels from 0 to {LAST_LEVEL} with commas between")
    }

    fn normalized(&self, text: &str) -> String {
        written(self, text, |levels| with_commas(levels))
    }
}
