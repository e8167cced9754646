//! Inflating up to a limit, so that a small file cannot fill the memory.

use std::io::Read;

use super::{Malformed, malformed};

#[derive(Debug, thiserror::Error)]
pub enum InflateError {
    #[error("it inflates to more than the limit of {} MiB", .limit >> 20)]
    TooLarge { limit: usize },
    #[error(transparent)]
    Damaged(#[from] Malformed),
}

impl From<InflateError> for Malformed {
    fn from(error: InflateError) -> Self {
        Self(error.to_string())
    }
}

/// All that `decoder` gives, if that is at most `limit` bytes. `what` names the stream in errors.
pub fn read(decoder: impl Read, what: &str, limit: usize) -> Result<Vec<u8>, InflateError> {
    let mut content = Vec::new();
    append(decoder, what, &mut content, limit)?;
    Ok(content)
}

/// Appends all that `decoder` gives, unless `content` would pass `limit` bytes.
pub fn append(
    decoder: impl Read,
    what: &str,
    content: &mut Vec<u8>,
    limit: usize,
) -> Result<(), InflateError> {
    let room = limit.saturating_sub(content.len()) as u64;
    // One byte more tells a stream that just fits from one that does not.
    if let Err(error) = decoder.take(room.saturating_add(1)).read_to_end(content) {
        malformed!("{what} does not inflate ({error}); it is damaged or was cut short");
    }
    if content.len() > limit {
        return Err(InflateError::TooLarge { limit });
    }
    Ok(())
}
