//! Stopping in good order. No step may hold up the next for long, since the disk or the database
//! may be dead: together the timeouts keep a stop under five seconds.

use std::time::Duration;

use tokio::time::timeout;

use super::ServeError;
use super::wiring::Actors;
use crate::http::StopServing;
use crate::platform::stop::{Stop, StopReceiver};
use crate::poller::Disconnect;
use crate::scheduler::Drain;
use crate::storage::Close;

const ABANDON_TIMEOUT: Duration = Duration::from_millis(2000);
/// Downloads in flight get a second of this.
const HTTP_TIMEOUT: Duration = Duration::from_millis(1200);
const CLOSE_TIMEOUT: Duration = Duration::from_millis(1100);

pub async fn when_asked(mut stop: StopReceiver, actors: Actors) -> Result<(), ServeError> {
    stop.until_stopping().await;
    if !stop.abandons_jobs() {
        tracing::info!("Retiring: the running jobs finish, and a new server takes over");
        tokio::select! {
            _ = actors.drain.send(Drain) => {}
            () = stop.until_jobs_are_abandoned() => {}
        }
    }
    let reason = stop.current();
    if let Some(Stop::Now(reason)) = reason {
        tracing::info!("Stopping: {reason}");
    }

    // Jobs see the stop at their next checkpoint, and hand their rows back.
    let drained = timeout(ABANDON_TIMEOUT, actors.drain.send(Drain)).await;
    if drained.is_err() {
        tracing::warn!(
            "some jobs could not be handed back in time; they will be taken up as interrupted"
        );
    }
    // The port has stayed open until now, since a client that cannot connect logs its player out.
    let _ = timeout(HTTP_TIMEOUT, actors.stop_serving.send(StopServing)).await;
    let close_the_rest = async {
        tokio::join!(
            actors.link.leave(),
            actors.close_storage.send(Close),
            actors.disconnect.send(Disconnect),
        )
    };
    let _ = timeout(CLOSE_TIMEOUT, close_the_rest).await;

    match reason {
        Some(Stop::Failed(error)) => Err(ServeError::WhileRunning(error)),
        _ => Ok(()),
    }
}
