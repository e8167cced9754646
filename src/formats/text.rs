//! Bytes as text.

use std::borrow::Cow;

/// Reads UTF-8, or UTF-16 where a byte order mark says so, and drops the mark.
///
/// A byte that is not valid becomes U+FFFD, and spoils nothing around it.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let (text, _encoding, _had_errors) = encoding_rs::UTF_8.decode(bytes);
    text
}

/// For the formats that define their strings as Latin-1.
pub fn latin1(bytes: &[u8]) -> String {
    encoding_rs::mem::decode_latin1(bytes).into_owned()
}

/// At most `limit` characters of someone else's text, quoted and escaped, for a message.
pub fn excerpt(text: &str, limit: usize) -> String {
    let shown: String = text.chars().take(limit).collect();
    let ellipsis = if shown.len() < text.len() { "..." } else { "" };
    format!("{shown:?}{ellipsis}")
}

/// The first few ids, for a message.
pub(crate) fn list_ids(ids: &[u32]) -> String {
    const MAX_LISTED_IDS: usize = 20;
    let listed = ids.iter().take(MAX_LISTED_IDS);
    let listed = listed.map(u32::to_string).collect::<Vec<_>>().join(", ");
    match ids.len().saturating_sub(MAX_LISTED_IDS) {
        0 => listed,
        more => format!("{listed} and {more} more"),
    }
}
