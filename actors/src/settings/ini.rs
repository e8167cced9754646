//! DLU's ini dialect: `key=value` lines, `#` comments on lines of their own, no sections, quotes or escapes.

use std::io;
use std::path::Path;

use ugc_core::formats::text;

const MAX_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// In lower case.
    pub key: String,
    pub value: String,
    pub line: usize,
    /// The comment lines right above it.
    pub description: String,
}

/// A missing file has no entries. The error says what is wrong with one that is there.
pub fn read(path: &Path) -> Result<Vec<Entry>, String> {
    let bytes = match path.metadata().and_then(|found| {
        if found.len() > MAX_BYTES {
            Err(io::Error::other("it is over 1 MiB"))
        } else {
            std::fs::read(path)
        }
    }) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        other => other.map_err(|error| format!("cannot read {}: {error}", path.display()))?,
    };
    parse(&bytes).ok_or_else(|| {
        format!(
            "{} is not an ini file: expected lines of key=value",
            path.display()
        )
    })
}

/// `None` for binary data, and for text that has lines but not one setting. Of equal keys the first counts.
pub fn parse(bytes: &[u8]) -> Option<Vec<Entry>> {
    let text = text::decode(bytes).replace("\r\n", "\n");
    let (mut entries, mut comments, mut has_stray_lines) = (Vec::<Entry>::new(), Vec::new(), false);
    for (line, content) in (1..).zip(text.split(['\n', '\r']).map(str::trim)) {
        if let Some(comment) = content.strip_prefix('#') {
            comments.push(comment.trim());
            continue;
        }
        match content
            .split_once('=')
            .map(|(key, value)| (key.trim().to_lowercase(), value.trim()))
        {
            Some((key, _)) if entries.iter().any(|entry| entry.key == key) => {}
            Some((key, value)) if !key.is_empty() => entries.push(Entry {
                key,
                value: value.into(),
                line,
                description: comments.join(" "),
            }),
            _ => has_stray_lines |= !content.is_empty() && !content.starts_with([';', '[']),
        }
        comments.clear();
    }
    let is_binary = text.bytes().any(|byte| byte < 9);
    (!(is_binary || entries.is_empty() && has_stray_lines)).then_some(entries)
}
