//! The log, in DLU's line format and where its dashboard looks for it.

use std::fmt::{self, Write as _};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use tracing::field::Field;
use tracing::subscriber::Interest;
use tracing::{Event, Level, Metadata, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::item::unix_now;
use crate::settings::LiveSettings;

const MAX_LINE_BYTES: usize = 2000;
const MAX_QUEUED_LINES: usize = 4096;
/// A log that passes this size is continued in a new file.
const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_OLD_LOGS_BYTES: u64 = 64 << 20;

static DEBUG: AtomicBool = AtomicBool::new(false);
static TO_CONSOLE: AtomicBool = AtomicBool::new(true);
static SINKS: OnceLock<[Sink; 2]> = OnceLock::new();

enum Message {
    Line(String),
    Flush(Sender<()>),
}

/// A thread of its own writes the lines, so that a slow disk or an unread pipe stalls nobody.
struct Sink {
    queue: Sender<Message>,
    dropped: AtomicU64,
}

impl Sink {
    fn new(mut write: impl FnMut(&str) + Send + 'static) -> Self {
        let (queue, messages): (_, Receiver<Message>) =
            crossbeam_channel::bounded(MAX_QUEUED_LINES);
        let drain = move || {
            for message in messages {
                match message {
                    Message::Line(line) => write(&line),
                    Message::Flush(done) => drop(done.send(())),
                }
            }
        };
        std::thread::Builder::new()
            .name("log".into())
            .spawn(drain)
            .expect("a thread can be started at start-up");
        Self {
            queue,
            dropped: AtomicU64::new(0),
        }
    }

    fn write(&self, line: &str) {
        let dropped = self.dropped.swap(0, Relaxed);
        let gap = if dropped == 0 {
            String::new()
        } else {
            format_line(
                "logging.rs",
                line!(),
                &format!("{dropped} lines were lost to a slow log"),
            )
        };
        if self.queue.try_send(Message::Line(gap + line)).is_err() {
            self.dropped.fetch_add(dropped + 1, Relaxed);
        }
    }
}

/// Starts logging to `logs/UgcServer/UgcServer_<start>.log` under `home`, and to standard output.
pub fn start(home: &Path, start: i64, settings: &LiveSettings) {
    configure(settings);
    let folder = home.join("logs").join("UgcServer");
    let (mut file, problem) = match LogFile::create(folder.clone(), start) {
        Ok(file) => (Some(file), None),
        Err(error) => (None, Some(error)),
    };
    // There is nowhere left to report a failure to log.
    SINKS.get_or_init(|| {
        [
            Sink::new(move |line| drop(file.as_mut().map(|file| file.write(line)))),
            Sink::new(|line| drop(io::stdout().write_all(line.as_bytes()))),
        ]
    });
    drop(tracing::subscriber::set_global_default(
        tracing_subscriber::registry().with(DluFormat),
    ));
    if let Some(error) = problem {
        tracing::warn!("cannot write a log file in {}: {error}", folder.display());
    }
}

pub fn configure(settings: &LiveSettings) {
    DEBUG.store(settings.log_debug_statements, Relaxed);
    TO_CONSOLE.store(settings.log_to_console, Relaxed);
}

/// Waits a moment for the lines so far to be written.
pub fn flush() {
    const PATIENCE: Duration = Duration::from_millis(150);
    for sink in SINKS.get().into_iter().flatten() {
        let (done, written) = crossbeam_channel::bounded(1);
        if sink
            .queue
            .send_timeout(Message::Flush(done), PATIENCE)
            .is_ok()
        {
            let _ = written.recv_timeout(PATIENCE);
        }
    }
}

/// One line whatever the message holds, so that a player's text cannot forge another.
fn format_line(source: &str, line_number: u32, message: &str) -> String {
    let mut line = format!(
        "[{} {source}:{line_number}] ",
        jiff::ZonedDateTime::now().strftime("%d-%m-%y %H:%M:%S")
    );
    line += &one_line(&message[..message.floor_char_boundary(MAX_LINE_BYTES)]);
    line.truncate(line.floor_char_boundary(MAX_LINE_BYTES));
    line + "\n"
}

/// The text with its control characters and line separators escaped.
pub fn one_line(text: &str) -> String {
    text.chars().fold(String::new(), |mut line, character| {
        if character.is_control() || matches!(character, '\u{2028}' | '\u{2029}') {
            line.extend(character.escape_default())
        } else {
            line.push(character)
        }
        line
    })
}

struct DluFormat;

impl<S: Subscriber> Layer<S> for DluFormat {
    fn register_callsite(&self, metadata: &'static Metadata<'static>) -> Interest {
        // Libraries would log statements, and with them secrets and players' data.
        if metadata.target().starts_with("ugc_") {
            Interest::sometimes()
        } else {
            Interest::never()
        }
    }

    fn enabled(&self, metadata: &Metadata, _: Context<S>) -> bool {
        metadata.target().starts_with("ugc_")
            && (*metadata.level() <= Level::INFO || DEBUG.load(Relaxed))
    }

    fn on_event(&self, event: &Event, _: Context<S>) {
        let metadata = event.metadata();
        let mut message = String::from(match *metadata.level() {
            Level::ERROR => "Error: ",
            Level::WARN => "Warning: ",
            _ => "",
        });
        event.record(&mut |_: &Field, value: &dyn fmt::Debug| {
            let _ = write!(message, "{value:?}");
        });
        let source = metadata
            .file()
            .and_then(|file| file.rsplit(['/', '\\']).next())
            .unwrap_or_default();
        let line = format_line(source, metadata.line().unwrap_or(0), &message);
        for sink in SINKS
            .get()
            .into_iter()
            .flatten()
            .take(1 + usize::from(TO_CONSOLE.load(Relaxed)))
        {
            sink.write(&line);
        }
    }
}

struct LogFile {
    folder: PathBuf,
    start: i64,
    file: File,
    bytes: u64,
}

impl LogFile {
    fn create(folder: PathBuf, start: i64) -> io::Result<Self> {
        fs::create_dir_all(&folder)?;
        prune(&folder)?;
        let file = File::options()
            .create(true)
            .append(true)
            .open(folder.join(format!("UgcServer_{start}.log")))?;
        Ok(Self {
            folder,
            start,
            file,
            bytes: 0,
        })
    }

    fn write(&mut self, line: &str) -> io::Result<()> {
        if self.bytes > MAX_FILE_BYTES {
            *self = Self::create(self.folder.clone(), unix_now().max(self.start + 1))?;
        }
        self.bytes += line.len() as u64;
        self.file.write_all(line.as_bytes())
    }
}

/// Deletes our oldest logs until the rest fit. Each counts as at least a disk block, so tiny ones cannot pile up.
fn prune(folder: &Path) -> io::Result<()> {
    let ours = |entry: io::Result<fs::DirEntry>| {
        let entry = entry.ok()?;
        let start: i64 = entry
            .file_name()
            .to_str()?
            .strip_prefix("UgcServer_")?
            .strip_suffix(".log")?
            .parse()
            .ok()?;
        Some((start, entry.metadata().ok()?.len().max(4096), entry.path()))
    };
    let mut logs: Vec<_> = fs::read_dir(folder)?.filter_map(ours).collect();
    logs.sort_unstable();
    let mut kept = 0;
    for (_, bytes, path) in logs.into_iter().rev() {
        kept += bytes;
        if kept > MAX_OLD_LOGS_BYTES {
            // Another server may have been quicker.
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}
