//! Remarks on the lines of the ini files that look as if they set something, and do not.

use super::ini::{Entry, IniFile};
use super::sources::quoted_value;
use super::{Concern, InForce, OWN_FILE, Origin, Remark, SHARED_FILE, Sources};

/// Of each kind in each file. A file that was pasted into itself has one for every key.
const MAX_REMARKS: usize = 200;

pub fn remarks(sources: &Sources, known: &[InForce]) -> Vec<Remark> {
    // An unknown key has a remark of its own, or is another server's.
    let is_known = |entry: &&Entry| known.iter().any(|setting| setting.key == entry.key);
    let mut remarks = Vec::new();
    for name in [OWN_FILE, SHARED_FILE] {
        let Some(file) = sources.files.get(name) else {
            continue;
        };
        for repeat in file.repeats.iter().filter(is_known).take(MAX_REMARKS) {
            let first = sources.entry(name, &repeat.key);
            remarks.extend(first.map(|first| repeated(name, first, repeat)));
        }
        remarks.extend(stray_lines(name, file));
    }
    for shared in sources.entries(SHARED_FILE).iter().filter(is_known) {
        if let Some(own) = sources.entry(OWN_FILE, &shared.key)
            && own.value != shared.value
            && !shared.value.is_empty()
        {
            remarks.push(hidden(own, shared));
        }
    }
    remarks
}

fn repeated(name: &'static str, first: &Entry, repeat: &Entry) -> Remark {
    let key = &repeat.key;
    let line = first.line;
    let remark = if first.value == repeat.value {
        let text = format!("{key} repeats line {line}, and only the first of the two counts");
        Remark::new(Concern::Notice, key, text)
    } else {
        let text = format!(
            "{key} = {} has no effect, since line {line} has {key} = {} and the first of equal \
             keys counts; delete one of the two lines",
            quoted(repeat),
            quoted(first)
        );
        Remark::new(Concern::Doubt, key, text)
    };
    remark.at(place(name, repeat.line))
}

/// It may well be meant: the shared line still counts for DLU's other servers.
fn hidden(own: &Entry, shared: &Entry) -> Remark {
    let key = &shared.key;
    let text = format!(
        "{key} = {} does not count for this server, since {} has {key} = {}",
        quoted(shared),
        place(OWN_FILE, own.line),
        quoted(own)
    );
    Remark::new(Concern::Notice, key, text).at(place(SHARED_FILE, shared.line))
}

/// The lines are not quoted, since one may be the second half of a password.
fn stray_lines(name: &'static str, file: &IniFile) -> Vec<Remark> {
    let mut remarks = Vec::new();
    for &line in file.stray_lines.iter().take(MAX_REMARKS) {
        let text = "this line has no effect; write key=value, or begin a comment with #";
        let remark = Remark::new(Concern::Doubt, Remark::NO_SINGLE_KEY, text.to_owned());
        remarks.push(remark.at(place(name, line)));
    }
    remarks
}

fn quoted(entry: &Entry) -> String {
    quoted_value(&entry.key, &entry.value)
}

fn place(name: &'static str, line: usize) -> Origin {
    Origin::File { name, line }
}
