//! Text in whichever encoding a tool saved it.

use std::borrow::Cow;

pub fn latin1(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| char::from(byte)).collect()
}

/// Reads UTF-8, UTF-16 in either byte order, or else Latin-1. Byte order marks and trailing NULs are dropped.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        let units = bytes.as_chunks::<2>().0.iter().map(|pair| unit(*pair));
        char::decode_utf16(units)
            .map(|found| found.unwrap_or(char::REPLACEMENT_CHARACTER))
            .collect::<String>()
    };
    let converted = match bytes {
        [0xFF, 0xFE, ..] | [1..=0x7F, 0, _, 0, ..] => utf16(u16::from_le_bytes),
        [0xFE, 0xFF, ..] | [0, 1..=0x7F, 0, ..] => utf16(u16::from_be_bytes),
        _ => match str::from_utf8(bytes) {
            Ok(text) => return Cow::Borrowed(trim(text)),
            Err(_) => latin1(bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes)),
        },
    };
    Cow::Owned(trim(&converted).to_owned())
}

fn trim(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim_end_matches('\0')
}

/// At most `limit` characters of someone else's text, quoted and escaped, for a message.
pub fn excerpt(text: &str, limit: usize) -> String {
    let shown: String = text.chars().take(limit).collect();
    format!(
        "{shown:?}{}",
        if shown.len() < text.len() { "..." } else { "" }
    )
}
