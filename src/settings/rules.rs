//! What a setting's text may be.

use std::fmt::Display;
use std::str::FromStr;

use super::Verdict;

pub trait Rule {
    type Value;

    fn parse(&self, text: &str) -> Option<(Self::Value, Verdict)>;

    /// Completes "expected ...".
    fn allowed(&self) -> String;

    fn assign(&self, field: &mut Self::Value, text: &str) -> Verdict {
        let Some((value, verdict)) = self.parse(text) else {
            return Verdict::Refused;
        };
        *field = value;
        verdict
    }
}

fn verdict(untouched: bool) -> Verdict {
    if untouched {
        Verdict::Accepted
    } else {
        Verdict::Adjusted
    }
}

/// A decimal number, clamped to the range.
pub struct Number(pub f32, pub f32);

impl Rule for Number {
    type Value = f32;

    fn parse(&self, text: &str) -> Option<(f32, Verdict)> {
        let value = text.parse::<f32>().ok().filter(|value| value.is_finite())?;
        Some((
            value.clamp(self.0, self.1),
            verdict((self.0..=self.1).contains(&value)),
        ))
    }

    fn allowed(&self) -> String {
        format!("a number from {} to {}", self.0, self.1)
    }
}

/// A whole number, clamped to the range.
pub struct Whole<T>(pub T, pub T);

impl<T: FromStr + Ord + Copy + Display> Rule for Whole<T> {
    type Value = T;

    fn parse(&self, text: &str) -> Option<(T, Verdict)> {
        let value = text.parse::<T>().ok()?;
        Some((
            value.clamp(self.0, self.1),
            verdict((self.0..=self.1).contains(&value)),
        ))
    }

    fn allowed(&self) -> String {
        format!("a whole number from {} to {}", self.0, self.1)
    }
}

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
        self.0
            .iter()
            .find(|(word, _)| word.eq_ignore_ascii_case(text))
            .map(|(_, value)| (*value, Verdict::Accepted))
    }

    fn allowed(&self) -> String {
        format!(
            "one of {}",
            self.0
                .iter()
                .map(|(word, _)| *word)
                .collect::<Vec<_>>()
                .join(", ")
        )
    }
}

/// The good items of a comma-separated list, of which there must be one.
fn list<T>(text: &str, item: impl Fn(&str) -> Option<T>) -> Option<(Vec<T>, Verdict)> {
    let words = || {
        text.split(',')
            .map(str::trim)
            .filter(|word| !word.is_empty())
    };
    let items: Vec<T> = words().filter_map(item).collect();
    let all_good = items.len() == words().count();
    (!items.is_empty()).then_some((items, verdict(all_good)))
}

fn list_or_none<T>(text: &str, item: impl Fn(&str) -> Option<T>) -> Option<(Vec<T>, Verdict)> {
    if text.eq_ignore_ascii_case("none") {
        Some((Vec::new(), Verdict::Accepted))
    } else {
        list(text, item)
    }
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
        let (mut levels, verdict) =
            list(text, |word| word.parse().ok().filter(|level| *level <= 3))?;
        levels.sort_unstable();
        levels.dedup();
        Some((levels, verdict))
    }

    fn allowed(&self) -> String {
        "levels from 0 to 3 with commas between".into()
    }
}
