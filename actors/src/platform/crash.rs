//! Crash reports, named and laid out as DLU's dashboard expects them.

use std::any::Any;
use std::backtrace::Backtrace;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

const SIGABRT: i32 = 6;

static REPORT_PATH: OnceLock<PathBuf> = OnceLock::new();
/// Most panics cost one job. The last is kept in case it turns out to have cost an actor.
static LAST_PANIC: Mutex<Option<(String, Backtrace)>> = Mutex::new(None);

pub fn install(folder: PathBuf, start: i64) {
    REPORT_PATH.get_or_init(|| {
        folder.join(format!(
            "Crash_UgcServer_{start}_{}.log",
            std::process::id()
        ))
    });
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!("{panic}");
        if let Ok(mut last) = LAST_PANIC.lock() {
            *last = Some((panic.to_string(), Backtrace::force_capture()));
        }
    }));
    #[cfg(unix)]
    catch_fatal_signals();
}

/// For a panic that ends the process.
pub fn report_last_panic() {
    if let Some((message, backtrace)) = LAST_PANIC.lock().ok().and_then(|mut last| last.take()) {
        write_report(SIGABRT, &backtrace, &message);
    }
}

pub fn panic_message(payload: &(dyn Any + Send)) -> &str {
    payload
        .downcast_ref::<String>()
        .map(String::as_str)
        .or_else(|| payload.downcast_ref::<&str>().copied())
        .unwrap_or("no message")
}

fn write_report(signal: i32, backtrace: &Backtrace, remark: &str) {
    let Some(path) = REPORT_PATH.get() else {
        return;
    };
    let mut report = format!("Error: signal {signal}:\n");
    let frames = backtrace.to_string();
    let symbols = frames.lines().filter_map(|line| {
        line.trim()
            .split_once(": ")
            .filter(|(number, _)| number.parse::<u32>().is_ok())
    });
    report.extend(
        symbols
            .enumerate()
            .map(|(number, (_, symbol))| format!("[{number:02}] {symbol}\n")),
    );
    report.extend((!remark.is_empty()).then(|| crate::platform::logging::one_line(remark) + "\n"));
    let written = path
        .parent()
        .map_or(Ok(()), std::fs::create_dir_all)
        .and_then(|()| std::fs::write(path, &report));
    if written.is_err() {
        eprint!("{report}");
    }
}

#[cfg(unix)]
#[expect(
    unsafe_code,
    reason = "no safe interface runs code on the thread that a fatal signal struck"
)]
fn catch_fatal_signals() {
    extern "C" fn report_and_exit(signal: libc::c_int) {
        // SAFETY: both calls are async-signal-safe and take plain numbers. Writing the report is not, but the process
        // is lost either way: a second fault ends it by the default action, and a deadlock by the alarm.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::alarm(10);
        }
        write_report(signal, &Backtrace::force_capture(), "");
        // SAFETY: `_exit` is async-signal-safe and runs no handlers.
        unsafe { libc::_exit(1) }
    }
    for signal in [
        libc::SIGSEGV,
        libc::SIGFPE,
        libc::SIGABRT,
        libc::SIGILL,
        libc::SIGBUS,
    ] {
        // SAFETY: the handler has the signature that `signal` expects, and never returns.
        unsafe { libc::signal(signal, report_and_exit as *const () as libc::sighandler_t) };
    }
}
