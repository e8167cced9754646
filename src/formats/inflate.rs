//! Inflating up to a limit, so that a small file cannot fill the memory.

use std::io::{ErrorKind, Read};

use super::{Malformed, malformed};
use crate::supervisor::{Supervisor, Threads};

const BLOCK_BYTES: usize = 32 << 10;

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
    let unsupervised = Threads::new(1);
    let mut output = Output::keeping(0, limit, &unsupervised);
    output.append(decoder, what)?;
    Ok(output.into_content())
}

/// Where inflated bytes go.
pub struct Output<'a> {
    /// `None` if they are only counted.
    content: Option<Vec<u8>>,
    size: usize,
    limit: usize,
    supervisor: &'a dyn Supervisor,
}

impl<'a> Output<'a> {
    pub fn keeping(expected_size: usize, limit: usize, supervisor: &'a dyn Supervisor) -> Self {
        Self {
            content: Some(Vec::with_capacity(expected_size)),
            ..Self::counting(limit, supervisor)
        }
    }

    pub fn counting(limit: usize, supervisor: &'a dyn Supervisor) -> Self {
        Self {
            content: None,
            size: 0,
            limit,
            supervisor,
        }
    }

    /// Takes all that `decoder` gives, unless that would pass the limit.
    pub fn append(&mut self, mut decoder: impl Read, what: &str) -> Result<(), InflateError> {
        let mut block = [0; BLOCK_BYTES];
        loop {
            self.supervisor.checkpoint().map_err(Malformed::from)?;
            let count = match decoder.read(&mut block) {
                Ok(0) => return Ok(()),
                Ok(count) => count,
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) => {
                    malformed!("{what} does not inflate ({error}); it is damaged or was cut short")
                }
            };
            self.size += count;
            if self.size > self.limit {
                return Err(InflateError::TooLarge { limit: self.limit });
            }
            if let Some(content) = &mut self.content {
                content.extend_from_slice(&block[..count]);
            }
        }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn into_content(self) -> Vec<u8> {
        self.content.unwrap_or_default()
    }
}
