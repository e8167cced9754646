//! Having a worker draw or convert something for an open request.

use std::time::Duration;

use actix::Recipient;
use tokio::sync::oneshot;
use tokio::time::timeout;
use ugc_core::supervisor::{Cancelled, Supervisor};

use super::response::Refusal;
use crate::game_client::GameClient;
use crate::jobs::view::View;
use crate::jobs::{Blame, JobError};
use crate::scheduler::ShowView;
use crate::worker::WorkError;

/// The dashboard gives up after 120 seconds.
const VIEW_TIMEOUT: Duration = Duration::from_secs(115);

/// The view goes ahead of the queue, within the same limits as any other job. It is dropped or
/// stopped if this future is.
pub async fn show(scheduler: &Recipient<ShowView>, view: View) -> Result<Vec<u8>, Refusal> {
    let (answer, answered) = oneshot::channel();
    scheduler.do_send(ShowView { view, answer });
    let Ok(Ok(result)) = timeout(VIEW_TIMEOUT, answered).await else {
        return Err(Refusal::Unavailable);
    };
    result.map_err(refusal_of)
}

pub fn refusal_of(error: JobError) -> Refusal {
    match error.blame() {
        Blame::Nobody => Refusal::Unavailable,
        _ => Refusal::CannotDraw(error),
    }
}

/// Has a worker take one step of an export, however long that waits.
pub async fn run_step<T: Send + 'static>(
    scheduler: &Recipient<ShowView>,
    step: impl FnOnce(&GameClient, &dyn Supervisor) -> Result<T, WorkError> + Send + 'static,
) -> Result<T, JobError> {
    let (result, finished) = oneshot::channel();
    let view = View::Step(Box::new(move |client, supervisor| {
        // The export may have been given up.
        let _ = result.send(step(client, supervisor)?);
        Ok(())
    }));
    let (answer, answered) = oneshot::channel();
    scheduler.do_send(ShowView { view, answer });
    let stopped = |_| WorkError::from(Cancelled);
    answered.await.map_err(stopped)??;
    Ok(finished.await.map_err(stopped)?)
}
