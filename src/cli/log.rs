//! The log's set-up: our own lines, on standard error, written by a thread of their own.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::io::{self, IsTerminal, Write, stderr};
use std::panic::PanicHookInfo;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, TrySendError, bounded};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::config::{Log, LogFormat, LogLevel};

/// Past this many unwritten lines, the log drops the oldest rather than hold up requests.
const BACKLOG: usize = 16_384;
/// How long the end of the process waits for the log's reader.
const LAST_LINES_WAIT: Duration = Duration::from_secs(5);

/// Dropping it waits a while for the lines that are left. tracing-appender's guard would print to a blocked pipe.
pub struct Guard {
    queue: Queue,
    /// Closed when the log's thread has ended.
    ended: Receiver<()>,
}

impl Guard {
    /// Adds a line as it is, whatever the log's level and format.
    pub fn write_plain(&self, line: &str) {
        self.queue.push(Entry::Line(format!("{line}\n").into_bytes()));
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.queue.push(Entry::End);
        let _ = self.ended.recv_timeout(LAST_LINES_WAIT);
    }
}

enum Entry {
    Line(Vec<u8>),
    End,
}

#[derive(Clone)]
struct Queue {
    newest: Sender<Entry>,
    oldest: Receiver<Entry>,
}

impl Queue {
    fn push(&self, mut entry: Entry) {
        while let Err(TrySendError::Full(refused)) = self.newest.try_send(entry) {
            let _ = self.oldest.try_recv();
            entry = refused;
        }
    }
}

impl Write for Queue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.push(Entry::Line(line.to_vec()));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn start(settings: &Log) -> Guard {
    let (newest, oldest) = bounded(BACKLOG);
    let queue = Queue { newest, oldest };
    let ended = start_writing(queue.oldest.clone());
    subscribe(settings, queue.clone());
    std::panic::set_hook(Box::new(log_panic));
    Guard { queue, ended }
}

/// Returns a channel that is closed when all has been written.
fn start_writing(entries: Receiver<Entry>) -> Receiver<()> {
    let (running, ended) = bounded(0);
    std::thread::spawn(move || {
        while let Ok(Entry::Line(line)) = entries.recv() {
            let _ = stderr().write_all(&line);
        }
        drop(running);
    });
    ended
}

/// The usual hook writes on the thread that panicked, which a blocked pipe would hold for ever.
fn log_panic(panic: &PanicHookInfo<'_>) {
    let backtrace = Backtrace::capture();
    let is_captured = backtrace.status() == BacktraceStatus::Captured;
    let backtrace = is_captured.then(|| backtrace.to_string());
    tracing::error!(cause = panic.to_string(), backtrace, "a thread panicked");
}

fn subscribe(settings: &Log, queue: Queue) {
    let lines = tracing_subscriber::fmt::layer().with_writer(move || queue.clone()).with_target(false);
    let lines = match settings.format {
        LogFormat::Text => lines.with_ansi(stderr().is_terminal()).boxed(),
        LogFormat::Json => lines.json().flatten_event(true).boxed(),
    };
    // Libraries' own lines can quote uploads and URLs.
    let only_ours = Targets::new().with_target("pantograph", level_filter(settings.level));
    tracing_subscriber::registry().with(lines).with(only_ours).init();
}

fn level_filter(level: LogLevel) -> LevelFilter {
    match level {
        LogLevel::Error => LevelFilter::ERROR,
        LogLevel::Warn => LevelFilter::WARN,
        LogLevel::Info => LevelFilter::INFO,
        LogLevel::Debug => LevelFilter::DEBUG,
    }
}
