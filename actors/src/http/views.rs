//! Having a worker draw or convert something for an open request.

use std::time::Duration;

use actix::Recipient;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::response::Refusal;
use crate::jobs::Blame;
use crate::jobs::view::View;
use crate::scheduler::ShowView;

/// The dashboard gives up after 120 seconds.
const VIEW_TIMEOUT: Duration = Duration::from_secs(115);

/// The view goes ahead of the queue, within the same limits as any other job.
pub async fn show(scheduler: &Recipient<ShowView>, view: View) -> Result<Vec<u8>, Refusal> {
    let (answer, answered) = oneshot::channel();
    scheduler.do_send(ShowView { view, answer });
    let Ok(Ok(result)) = timeout(VIEW_TIMEOUT, answered).await else {
        return Err(Refusal::Unavailable);
    };
    result.map_err(|error| match error.blame() {
        Blame::Nobody => Refusal::Unavailable,
        _ => Refusal::CannotDraw(error),
    })
}
