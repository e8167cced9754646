//! One line of a `boot.cfg`. Entries have the form `KEY=type:value,`, and several may share a line.

use super::keys;

const COMMENT_MARKS: [&str; 3] = ["#", "//", ";"];

pub struct Line {
    /// Counted from 1.
    pub number: usize,
    /// As written.
    pub text: String,
    pub entries: Vec<Entry>,
    pub flaws: Vec<Flaw>,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Entry {
    /// In upper case.
    pub key: String,
    /// The number before the value.
    pub value_type: Option<u8>,
    pub value: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    MissingComma,
    /// On an entry that is none of ours. Launchers write their last entry so, and their files work.
    UnterminatedLastLine,
    CommentAfterComma,
    /// Nothing but a comment.
    Comment,
    /// That key's entry follows another without a comma, as after adding to an unterminated line.
    Glued {
        key: String,
    },
    /// The same after a text, with a key that we do not know, and so cannot tell from that text.
    GluedToText,
    /// Text without an equals sign.
    NoEntry,
    /// One of our entries, with small letters in its key or with spaces, which we read past.
    OddSpelling {
        usual: String,
    },
}

impl Line {
    pub fn read(number: usize, text: &str, is_last: bool) -> Self {
        let mut line = Self {
            number,
            text: text.to_owned(),
            entries: Vec::new(),
            flaws: Vec::new(),
        };
        let content = text.trim();
        if content.is_empty() {
            return line;
        }
        if is_comment(content) {
            line.flaws.push(Flaw::Comment);
            return line;
        }
        let mut is_in_comment = false;
        for piece in content.split(',').map(str::trim) {
            is_in_comment |= is_comment(piece);
            // The client knows no comments, so it takes an entry that follows one.
            let key = piece.split_once('=').map(|(key, _)| key);
            if !is_in_comment || keys::known().any(|known| key == Some(known)) {
                line.read_piece(piece);
            }
        }
        if is_in_comment {
            line.flaws.push(Flaw::CommentAfterComma);
            return line;
        }
        if !content.ends_with(',') {
            let is_ours = line
                .entries
                .last()
                .is_some_and(|entry| keys::is_ours(&entry.key));
            line.flaws.push(if is_last && !is_ours {
                Flaw::UnterminatedLastLine
            } else {
                Flaw::MissingComma
            });
        }
        // A line with another flaw has to be written anew anyway.
        if line.flaws.is_empty() {
            line.flaws = line.odd_spellings();
        }
        line
    }

    fn odd_spellings(&self) -> Vec<Flaw> {
        let pieces: Vec<&str> = self.text.split_inclusive(',').collect();
        let ends_in_space = self.text.ends_with(char::is_whitespace);
        let mut flaws = Vec::new();
        for entry in &self.entries {
            // A wrong type is an error of its own, which says what to write.
            if !keys::is_ours(&entry.key) || !entry.has_right_type() {
                continue;
            }
            let usual = entry.to_line();
            if ends_in_space || !pieces.contains(&usual.as_str()) {
                flaws.push(Flaw::OddSpelling { usual });
            }
        }
        flaws
    }

    /// What stands between two commas.
    fn read_piece(&mut self, piece: &str) {
        if piece.is_empty() {
            return;
        }
        let Some((mut key, mut rest)) = piece.split_once('=') else {
            if !self.flaws.contains(&Flaw::NoEntry) {
                self.flaws.push(Flaw::NoEntry);
            }
            return;
        };
        let mut is_first = true;
        while let Some(glued) = Glued::find(rest) {
            let entry = Entry::new(key, glued.value_before);
            let is_known = keys::known().any(|known| known == glued.key);
            if !is_known && entry.value_type.is_none_or(|found| found == keys::TEXT) {
                self.flaws.push(Flaw::GluedToText);
                break;
            }
            self.entries.push(entry);
            key = glued.key;
            rest = glued.rest;
            if is_first {
                self.flaws.push(Flaw::Glued { key: key.into() });
                is_first = false;
            }
        }
        self.entries.push(Entry::new(key, rest));
    }
}

fn is_comment(text: &str) -> bool {
    COMMENT_MARKS.iter().any(|mark| text.starts_with(mark))
}

impl Entry {
    fn new(key: &str, typed_value: &str) -> Self {
        let (value_type, value) = match split_type(typed_value) {
            Some((value_type, value)) => (Some(value_type), value),
            None => (None, typed_value),
        };
        Self {
            key: key.trim().to_ascii_uppercase(),
            value_type,
            value: value.trim().to_owned(),
        }
    }

    /// `false` for a key whose types we do not know.
    pub fn has_right_type(&self) -> bool {
        let types = keys::types_of(&self.key);
        self.value_type.is_some_and(|found| types.contains(&found))
    }

    /// With its comma.
    pub fn to_line(&self) -> String {
        let Self { key, value, .. } = self;
        match self.value_type {
            Some(value_type) => format!("{key}={value_type}:{value},"),
            None => format!("{key}={value},"),
        }
    }
}

/// The `1` and the `2008` of `1:2008`.
fn split_type(typed_value: &str) -> Option<(u8, &str)> {
    let (value_type, value) = typed_value.split_once(':')?;
    Some((value_type.trim().parse().ok()?, value))
}

/// A second entry in what should be one value.
struct Glued<'a> {
    value_before: &'a str,
    key: &'a str,
    /// What follows its equals sign.
    rest: &'a str,
}

impl<'a> Glued<'a> {
    /// A value such as a URL may have an equals sign too, but not between a key and a type.
    fn find(text: &'a str) -> Option<Self> {
        text.match_indices('=').find_map(|(position, _)| {
            let before = &text[..position];
            let rest = &text[position + 1..];
            split_type(rest)?;
            let key = key_at_end(before)?;
            Some(Self {
                value_before: &before[..before.len() - key.len()],
                key,
                rest,
            })
        })
    }
}

/// A known one, or else all the capitals there.
fn key_at_end(text: &str) -> Option<&str> {
    if let Some(key) = keys::known().find(|key| text.ends_with(key)) {
        return Some(key);
    }
    let is_in_key = |letter: char| matches!(letter, 'A'..='Z' | '0'..='9' | '_');
    let ending = &text[text.trim_end_matches(is_in_key).len()..];
    let key = ending.trim_start_matches(|letter: char| !letter.is_ascii_uppercase());
    (!key.is_empty()).then_some(key)
}
