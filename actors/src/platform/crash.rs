//! Crash reports, named and laid out as DLU's dashboard expects them.

use std::any::Any;
use std::backtrace::Backtrace;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::{fs, io, process};

use super::logging::one_line;

/// A report begins with a signal, so a panic is reported as an abort.
const SIGABRT: i32 = 6;

static REPORT_PATH: OnceLock<PathBuf> = OnceLock::new();
/// Most panics cost one job. The last is kept in case it turns out to have cost an actor.
static LAST_PANIC: Mutex<Option<Panic>> = Mutex::new(None);

struct Panic {
    message: String,
    backtrace: Backtrace,
}

/// From now on a panic is logged, and a fatal signal leaves a report in `folder`. `start` is the
/// Unix time at which the server started, which names the report as it names the log.
pub fn install(folder: PathBuf, start: i64) {
    let name = format!("Crash_UgcServer_{start}_{}.log", process::id());
    REPORT_PATH.get_or_init(|| folder.join(name));
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!("{panic}");
        if let Ok(mut last) = LAST_PANIC.lock() {
            *last = Some(Panic {
                message: panic.to_string(),
                backtrace: Backtrace::force_capture(),
            });
        }
    }));
    #[cfg(unix)]
    catch_fatal_signals();
}

/// Writes the report for a panic that ends the process.
pub fn report_last_panic() {
    let last = LAST_PANIC.lock().ok().and_then(|mut last| last.take());
    if let Some(panic) = last {
        write_report(SIGABRT, &panic.backtrace, Some(&panic.message));
    }
}

/// The text of a panic that `catch_unwind` has caught.
pub fn panic_message(payload: &(dyn Any + Send)) -> &str {
    if let Some(message) = payload.downcast_ref::<String>() {
        message
    } else if let Some(message) = payload.downcast_ref::<&str>() {
        message
    } else {
        "no message"
    }
}

fn write_report(signal: i32, backtrace: &Backtrace, message: Option<&str>) {
    let Some(path) = REPORT_PATH.get() else {
        return;
    };
    let mut report = format!("Error: signal {signal}:\n");
    let frames = backtrace.to_string();
    for (number, symbol) in frames.lines().filter_map(frame_symbol).enumerate() {
        report += &format!("[{number:02}] {symbol}\n");
    }
    if let Some(message) = message {
        report += &one_line(message);
        report.push('\n');
    }
    if save(path, &report).is_err() {
        eprint!("{report}");
    }
}

/// The symbol in a backtrace's line such as `12: ugc_server::app::run`. Other lines have none.
fn frame_symbol(line: &str) -> Option<&str> {
    let (number, symbol) = line.trim().split_once(": ")?;
    let is_frame = number.parse::<u32>().is_ok();
    is_frame.then_some(symbol)
}

fn save(path: &Path, report: &str) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::write(path, report)
}

#[cfg(unix)]
#[expect(
    unsafe_code,
    reason = "no safe interface runs code on the thread that a fatal signal struck"
)]
fn catch_fatal_signals() {
    const FATAL_SIGNALS: [libc::c_int; 5] = [
        libc::SIGSEGV,
        libc::SIGFPE,
        libc::SIGABRT,
        libc::SIGILL,
        libc::SIGBUS,
    ];
    const REPORT_TIMEOUT_SECONDS: libc::c_uint = 10;

    extern "C" fn report_and_exit(signal: libc::c_int) {
        // SAFETY: both calls are async-signal-safe and take plain numbers. Writing the report is
        // not, but the process is lost either way: a second fault ends it by the default action,
        // and a deadlock by the alarm.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::alarm(REPORT_TIMEOUT_SECONDS);
        }
        write_report(signal, &Backtrace::force_capture(), None);
        // SAFETY: `_exit` is async-signal-safe and runs no handlers.
        unsafe { libc::_exit(1) }
    }

    for signal in FATAL_SIGNALS {
        // SAFETY: the handler has the signature that `signal` expects, and never returns.
        unsafe { libc::signal(signal, report_and_exit as *const () as libc::sighandler_t) };
    }
}
