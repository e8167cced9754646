//! Content that is decoded as it is sent: a mesh from its `.gz` or its delta.
//!
//! Decoding costs far more than reading a file, and a range costs all that comes before it. So it
//! is done off the HTTP threads, and the downloads of a port take turns at it, a block each.

use std::io::{self, ErrorKind, Read};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use actix_web::web::Bytes;
use tokio::sync::{Mutex, oneshot};

use crate::platform::{blocking, faults};

/// Whoever holds the lock may decode, so all of a port's decoding takes at most one core. Tokio's
/// lock is given out in the order in which it was asked for.
#[derive(Clone, Default)]
pub struct DecodingTurns(Arc<Mutex<()>>);

/// Content that can only be read from its start.
pub struct DecodedFile {
    turns: DecodingTurns,
    /// `None` while a step has it.
    decoder: Option<Decoder>,
    running_step: Option<oneshot::Receiver<FinishedStep>>,
}

struct Decoder {
    reader: Box<dyn Read + Send>,
    /// How many bytes the reader has given.
    position: u64,
}

struct FinishedStep {
    decoder: Decoder,
    /// Empty if the decoder has only got nearer to the offset.
    block: io::Result<Vec<u8>>,
}

/// One turn passes over at most this much of what comes before a range.
const MAX_SKIPPED_BYTES: u64 = 64 << 10;

impl DecodedFile {
    /// A `reader` that has much to do before its next byte should return `Interrupted` now and
    /// then, which ends its turn.
    pub fn new(reader: impl Read + Send + 'static, turns: &DecodingTurns) -> Self {
        let decoder = Decoder {
            reader: Box::new(reader),
            position: 0,
        };
        Self {
            turns: turns.clone(),
            decoder: Some(decoder),
            running_step: None,
        }
    }

    /// At least one and at most `length` bytes from `offset`, which never goes back.
    pub fn poll_read(
        &mut self,
        context: &mut Context,
        offset: u64,
        length: u64,
    ) -> Poll<io::Result<Bytes>> {
        loop {
            if let Some(decoder) = self.decoder.take() {
                self.running_step = Some(self.start_step(decoder, offset, length));
            }
            // The decoder is lost if it has panicked.
            let receiver = self.running_step.as_mut().ok_or(ErrorKind::BrokenPipe)?;
            let received = ready!(Pin::new(receiver).poll(context));
            self.running_step = None;
            let step = received.map_err(|_| ErrorKind::BrokenPipe)?;
            self.decoder = Some(step.decoder);
            let block = step.block?;
            if !block.is_empty() {
                return Poll::Ready(Ok(block.into()));
            }
        }
    }

    /// A step is a task of its own, so that its turn ends even if its connection stalls.
    fn start_step(
        &self,
        mut decoder: Decoder,
        offset: u64,
        length: u64,
    ) -> oneshot::Receiver<FinishedStep> {
        let DecodingTurns(turns) = self.turns.clone();
        let (sender, receiver) = oneshot::channel();
        tokio::spawn(async move {
            let _turn = turns.lock().await;
            let has_hung_up = sender.is_closed();
            if has_hung_up {
                return;
            }
            let step = blocking::run(move || {
                faults::wait_while_active("stall", "decoding");
                let block = decoder.advance(offset, length);
                FinishedStep { decoder, block }
            });
            // The client may have hung up meanwhile.
            let _ = sender.send(step.await);
        });
        receiver
    }
}

impl Decoder {
    /// One turn's work. The result is empty while `offset` has not been reached.
    fn advance(&mut self, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        let bytes_to_skip = offset - self.position;
        if bytes_to_skip > 0 {
            self.read_next(bytes_to_skip.min(MAX_SKIPPED_BYTES))?;
            return Ok(Vec::new());
        }
        self.read_next(length)
    }

    /// Gives fewer bytes, or none, if the reader interrupts itself.
    fn read_next(&mut self, length: u64) -> io::Result<Vec<u8>> {
        let mut block = vec![0; length as usize];
        let mut filled = 0;
        while filled < block.len() {
            match self.reader.read(&mut block[filled..]) {
                Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
                Ok(count) => filled += count,
                Err(error) if error.kind() == ErrorKind::Interrupted => break,
                Err(error) => return Err(error),
            }
        }
        block.truncate(filled);
        self.position += filled as u64;
        Ok(block)
    }
}
