//! Having a worker draw or convert something for an open request.

use std::time::Duration;

use actix::Recipient;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::response::Refusal;
use crate::jobs::view::View;
use crate::jobs::{Blame, JobError};
use crate::scheduler::ShowView;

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
