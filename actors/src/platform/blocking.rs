//! Keeping hashes and file reads off the thread that the async actors and the signals share.

use std::panic::resume_unwind;

/// Runs `work` on a thread that may block. A panic in it becomes a panic of the caller.
pub async fn run<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(value) => value,
        // Such work is cancelled only when the runtime is dropped, and with it the caller.
        Err(error) => resume_unwind(error.into_panic()),
    }
}
