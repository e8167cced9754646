//! Faults for the integration tests. In a normal build no fault is ever active.

use std::fmt::Display;
use std::time::Duration;

use actix::{Actor, AsyncContext, Context};

const IS_BUILT_IN: bool = cfg!(feature = "fault-injection");
const CHECK_INTERVAL: Duration = Duration::from_millis(200);

/// Whether the file named by `UGC_TEST_FAULTS` now holds the line `<point> <subject>`.
pub fn is_active(point: &str, subject: impl Display) -> bool {
    if !IS_BUILT_IN {
        return false;
    }
    let path = std::env::var_os("UGC_TEST_FAULTS").unwrap_or_default();
    let listed = std::fs::read_to_string(path).unwrap_or_default();
    let wanted = format!("{point} {subject}");
    listed.lines().any(|line| line == wanted)
}

/// Panics if the line `panic <subject>` is active.
pub fn panic_if_asked(subject: impl Display) {
    assert!(!is_active("panic", subject), "a fault was injected");
}

/// Ends the process as `kill -9` would, if the line `die-at-<point> <subject>` is active.
pub fn die_if_asked(point: &str, subject: impl Display) {
    if IS_BUILT_IN && is_active(&format!("die-at-{point}"), subject) {
        std::process::exit(9);
    }
}

/// Holds this thread while the line `<point> <subject>` is active, and logs that it does.
pub fn wait_while_active(point: &str, subject: impl Display) {
    if is_active(point, &subject) {
        tracing::info!("Held by the fault {point} {subject}");
    }
    while is_active(point, &subject) {
        std::thread::sleep(CHECK_INTERVAL);
    }
}

/// Lets the tests kill an async actor even while it gets no messages.
pub fn allow_killing<A>(context: &mut Context<A>, actor_name: &'static str)
where
    A: Actor<Context = Context<A>>,
{
    if IS_BUILT_IN {
        context.run_interval(CHECK_INTERVAL, move |_, _| panic_if_asked(actor_name));
    }
}
