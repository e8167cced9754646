//! The log, in DLU's line format and where its dashboard looks for it.

use std::fmt;
use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use tracing::field::Field;
use tracing::subscriber::Interest;
use tracing::{Event, Level, Metadata, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use super::log_file::LogFile;

const MAX_LINE_BYTES: usize = 2000;
const MAX_QUEUED_LINES: usize = 4096;
/// A stop must not hang on a dead disk or an unread pipe.
const FLUSH_TIMEOUT: Duration = Duration::from_millis(150);

static DEBUG: AtomicBool = AtomicBool::new(false);
static TO_CONSOLE: AtomicBool = AtomicBool::new(true);
static SINKS: OnceLock<Sinks> = OnceLock::new();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LogOptions {
    /// Whether details are logged too, such as each download.
    pub debug: bool,
    /// Whether the lines go to standard output as well as to the file.
    pub to_console: bool,
}

/// Starts logging to `logs/UgcServer/UgcServer_<start>.log` under `home`, and to standard output.
pub fn start(home: &Path, start: i64, options: LogOptions) {
    configure(options);
    // This fails only when logging has been started before, and then the first start stays.
    let _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(DluFormat));
    let folder = home.join("logs").join("UgcServer");
    match LogFile::create(folder.clone(), start) {
        Ok(file) => start_sinks(Some(file)),
        Err(error) => {
            start_sinks(None);
            tracing::warn!("cannot write a log file in {}: {error}", folder.display());
        }
    }
}

/// Applies to the lines from now on.
pub fn configure(options: LogOptions) {
    DEBUG.store(options.debug, Relaxed);
    TO_CONSOLE.store(options.to_console, Relaxed);
}

/// Waits a moment for the lines so far to be written.
pub fn flush() {
    let Some(sinks) = SINKS.get() else {
        return;
    };
    if let Some(file) = &sinks.file {
        file.flush();
    }
    sinks.console.flush();
}

/// The text with its control characters and line separators escaped.
pub fn one_line(text: &str) -> String {
    const LINE_SEPARATOR: char = '\u{2028}';
    const PARAGRAPH_SEPARATOR: char = '\u{2029}';
    let mut line = String::new();
    for character in text.chars() {
        if character.is_control() || matches!(character, LINE_SEPARATOR | PARAGRAPH_SEPARATOR) {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}

struct DluFormat;

impl<S: Subscriber> Layer<S> for DluFormat {
    fn register_callsite(&self, metadata: &'static Metadata<'static>) -> Interest {
        if is_ours(metadata) {
            Interest::sometimes()
        } else {
            Interest::never()
        }
    }

    fn enabled(&self, metadata: &Metadata, _: Context<S>) -> bool {
        let is_detail = *metadata.level() > Level::INFO;
        is_ours(metadata) && (!is_detail || DEBUG.load(Relaxed))
    }

    fn on_event(&self, event: &Event, _: Context<S>) {
        let Some(sinks) = SINKS.get() else {
            return;
        };
        let line = format_event(event);
        if let Some(file) = &sinks.file {
            file.write(&line);
        }
        if TO_CONSOLE.load(Relaxed) {
            sinks.console.write(&line);
        }
    }
}

/// Libraries would log statements, and with them secrets and players' data.
fn is_ours(metadata: &Metadata) -> bool {
    metadata.target().starts_with("ugc_")
}

fn format_event(event: &Event) -> String {
    let metadata = event.metadata();
    let mut message = match *metadata.level() {
        Level::ERROR => "Error: ".to_owned(),
        Level::WARN => "Warning: ".to_owned(),
        _ => String::new(),
    };
    event.record(&mut |_: &Field, value: &dyn fmt::Debug| message += &format!("{value:?}"));
    let path = metadata.file().unwrap_or_default();
    format_line(path, metadata.line().unwrap_or(0), &message)
}

/// One line whatever the message holds, so that a player's text cannot forge another.
fn format_line(source_path: &str, line_number: u32, message: &str) -> String {
    let time = jiff::ZonedDateTime::now()
        .strftime("%d-%m-%y %H:%M:%S")
        .to_string();
    let source_file = source_path.rsplit(['/', '\\']).next().unwrap_or_default();
    // Cutting before escaping as well as after it bounds the work that a huge message costs.
    let message = one_line(&message[..message.floor_char_boundary(MAX_LINE_BYTES)]);
    let mut line = format!("[{time} {source_file}:{line_number}] {message}");
    line.truncate(line.floor_char_boundary(MAX_LINE_BYTES));
    line + "\n"
}

struct Sinks {
    /// `None` if the file could not be created.
    file: Option<Sink>,
    console: Sink,
}

fn start_sinks(file: Option<LogFile>) {
    SINKS.get_or_init(|| Sinks {
        file: file.map(|mut file| Sink::start(move |line| file.write(line))),
        console: Sink::start(|line| io::stdout().write_all(line.as_bytes())),
    });
}

/// A thread of its own writes the lines, so that a slow disk or an unread pipe stalls nobody.
struct Sink {
    queue: Sender<Message>,
    /// Lines that found the queue full, and that the log has not yet owned up to.
    lost_lines: AtomicU64,
}

enum Message {
    Line(String),
    /// Answered when all lines before it have been written.
    Flush(Sender<()>),
}

impl Sink {
    fn start(write: impl FnMut(&str) -> io::Result<()> + Send + 'static) -> Self {
        let (queue, messages) = crossbeam_channel::bounded(MAX_QUEUED_LINES);
        std::thread::Builder::new()
            .name("log".into())
            .spawn(move || write_messages(messages, write))
            .expect("a thread can be started at start-up");
        Self {
            queue,
            lost_lines: AtomicU64::new(0),
        }
    }

    fn write(&self, line: &str) {
        let lost = self.lost_lines.swap(0, Relaxed);
        let mut text = String::new();
        if lost > 0 {
            let notice = format!("{lost} lines were lost to a slow log");
            text += &format_line(file!(), line!(), &notice);
        }
        text += line;
        if self.queue.try_send(Message::Line(text)).is_err() {
            self.lost_lines.fetch_add(lost + 1, Relaxed);
        }
    }

    fn flush(&self) {
        let (done, written) = crossbeam_channel::bounded(1);
        let queued = self.queue.send_timeout(Message::Flush(done), FLUSH_TIMEOUT);
        if queued.is_ok() {
            let _ = written.recv_timeout(FLUSH_TIMEOUT);
        }
    }
}

fn write_messages(messages: Receiver<Message>, mut write: impl FnMut(&str) -> io::Result<()>) {
    for message in messages {
        match message {
            Message::Line(line) => {
                // There is nowhere left to report a failure to log.
                let _ = write(&line);
            }
            Message::Flush(done) => {
                // Whoever asked may have stopped waiting.
                let _ = done.send(());
            }
        }
    }
}
