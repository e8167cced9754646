//! The limit on the console's answers that are whole in memory until they have been sent: meshes
//! and LXFML.

use std::sync::Arc;
use std::time::Duration;

use actix_web::web::Bytes;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::http::content::Content;
use crate::http::response::Refusal;

const AT_ONCE: usize = 2;
/// Longer than a download may stall.
const WAIT_TIMEOUT: Duration = Duration::from_secs(90);

pub struct AnswersInMemory {
    general: Arc<Semaphore>,
    /// For a mesh that needs no worker, which must not wait behind answers that do.
    quick: Arc<Semaphore>,
}

/// Room for one answer.
pub struct Room(OwnedSemaphorePermit);

struct Answer {
    bytes: Vec<u8>,
    _permit: OwnedSemaphorePermit,
}

impl Default for AnswersInMemory {
    fn default() -> Self {
        Self {
            general: Arc::new(Semaphore::new(AT_ONCE)),
            quick: Arc::new(Semaphore::new(1)),
        }
    }
}

impl AnswersInMemory {
    pub async fn wait_for_room(&self) -> Result<Room, Refusal> {
        wait_for(&self.general).await
    }

    pub async fn wait_for_quick_room(&self) -> Result<Room, Refusal> {
        wait_for(&self.quick).await
    }
}

async fn wait_for(rooms: &Arc<Semaphore>) -> Result<Room, Refusal> {
    match timeout(WAIT_TIMEOUT, rooms.clone().acquire_owned()).await {
        Ok(Ok(permit)) => Ok(Room(permit)),
        _ => Err(Refusal::Unavailable),
    }
}

impl Room {
    /// The room is taken until the content has been sent or dropped.
    pub fn fill(self, bytes: Vec<u8>) -> Content {
        Content::memory(Bytes::from_owner(Answer {
            bytes,
            _permit: self.0,
        }))
    }
}

impl AsRef<[u8]> for Answer {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_third_answer_waits_until_one_of_two_has_gone() {
        let answers = AnswersInMemory::default();
        let first = answers.wait_for_room().await.unwrap().fill(vec![1]);
        let _second = answers.wait_for_room().await.unwrap().fill(vec![2]);
        assert!(answers.wait_for_room().now_or_never().is_none());
        drop(first);
        assert!(answers.wait_for_room().now_or_never().is_some());
    }
}
