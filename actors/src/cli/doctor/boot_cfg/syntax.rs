//! What is wrong with a `boot.cfg` whichever server it is for: commas, types and repeated keys.

use std::collections::HashMap;

use ugc_core::formats::text::excerpt;

use super::line::{Entry, Flaw, Line};
use super::reader::BootCfg;
use super::{FILE, Findings, Level, MAX_QUOTED, keys};

pub fn check(file: &BootCfg, findings: &mut Findings) {
    let mut first_of_key = HashMap::new();
    for line in &file.lines {
        let place = format!(
            "line {}, {},",
            line.number,
            excerpt(line.text.trim(), MAX_QUOTED)
        );
        for flaw in &line.flaws {
            report_flaw(line, &place, flaw, findings);
        }
        for entry in &line.entries {
            if let Some(problem) = problem_with_value(entry) {
                findings.error(FILE, format!("{place} {problem}"));
            }
            match first_of_key.get(&entry.key) {
                Some(&first) => report_repeat(first, (line, entry), findings),
                None => {
                    first_of_key.insert(&entry.key, (line, entry));
                }
            }
        }
    }
}

fn report_flaw(line: &Line, place: &str, flaw: &Flaw, findings: &mut Findings) {
    let (level, message) = match flaw {
        Flaw::MissingComma => (
            Level::Error,
            format!("{place} lacks its trailing comma; add it"),
        ),
        Flaw::UnterminatedLastLine => {
            let message = format!(
                "line {}, the last, has no trailing comma; add it, at the latest before you add a \
                 line",
                line.number
            );
            (Level::Warning, message)
        }
        Flaw::CommentAfterComma => {
            let message = format!(
                "{place} has a comment after its comma, and the client knows no such comments; \
                 delete it, so that the line ends in the comma"
            );
            (Level::Error, message)
        }
        Flaw::Comment => {
            let message =
                format!("{place} is a comment, which the client may not accept; delete it");
            (Level::Warning, message)
        }
        Flaw::GluedToText => {
            let message = format!(
                "{place} seems to have two entries without a comma between them; put a comma and a \
                 line break before the second key, which --fix cannot tell from the first value"
            );
            (Level::Error, message)
        }
        Flaw::Glued { key } => {
            let message = format!(
                "{place} has two entries without a comma between them, so both are lost; put a \
                 comma and a line break before {}",
                excerpt(key, MAX_QUOTED)
            );
            (Level::Error, message)
        }
        Flaw::NoEntry => {
            let message = format!("{place} has text that is no KEY=type:value; delete that");
            (Level::Warning, message)
        }
        Flaw::OddSpelling { usual } => {
            let message = format!(
                "{place} has spaces or a key in small letters, which the client may not accept; \
                 write {}",
                excerpt(usual, MAX_QUOTED)
            );
            (Level::Warning, message)
        }
    };
    findings.add(level, FILE, message);
}

fn problem_with_value(entry: &Entry) -> Option<String> {
    let Entry { key, value, .. } = entry;
    if let Some(demand) = keys::unmet_demand(key, value) {
        return Some(format!("gives {key} a value that is not {demand}"));
    }
    let types = keys::types_of(key);
    let right_line = types.first().map(|&usual| {
        let value = excerpt(value, MAX_QUOTED);
        format!("{key}={usual}:{},", value.trim_matches('"'))
    });
    match (entry.value_type, right_line) {
        (None, None) => Some("lacks its type; write it as in UGCSERVERPORT=1:2008,".to_owned()),
        (None, Some(right_line)) => Some(format!("lacks its type; write {right_line}")),
        (Some(found), Some(right_line)) if !types.contains(&found) => Some(format!(
            "gives {key} the type {found}, which is not the one that the client reads; write \
             {right_line}"
        )),
        (Some(_), _) => None,
    }
}

fn report_repeat(first: (&Line, &Entry), repeat: (&Line, &Entry), findings: &mut Findings) {
    let (first_line, first) = first;
    let (repeat_line, repeat) = repeat;
    let lines = format!("lines {} and {}", first_line.number, repeat_line.number);
    let key = excerpt(&first.key, MAX_QUOTED);
    if first == repeat {
        findings.warning(FILE, format!("{lines} both set {key}; delete one"));
        return;
    }
    let message = format!(
        "{lines} set {key} to {} and to {}, and which the client takes is not known; delete one",
        excerpt(&first.value, MAX_QUOTED),
        excerpt(&repeat.value, MAX_QUOTED)
    );
    findings.error(FILE, message);
}
