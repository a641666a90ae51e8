//! What the user sees: a progress bar on a terminal, a line for each bad file, and a summary.

use std::io::{Write, stderr, stdout};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};

use crate::model::{Error, ErrorKind};

const BAR: &str = "{wide_bar} {human_pos}/{human_len} files, {eta} left";

/// What became of a file.
#[derive(Clone, Copy)]
pub enum Verdict {
    Resized,
    UpToDate,
    PassedOver,
    Failed,
}

pub struct Report {
    /// Draws nothing unless the standard error is a terminal.
    bar: ProgressBar,
    began: Instant,
    /// By [`Verdict`].
    counts: [AtomicUsize; 4],
}

impl Report {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template(BAR).unwrap_or_else(|_| ProgressStyle::default_bar());
        Self { bar: ProgressBar::new(0).with_style(style), began: Instant::now(), counts: Default::default() }
    }

    /// So many more files will get a verdict.
    pub fn expect(&self, files: usize) {
        self.bar.inc_length(files as u64);
    }

    /// So many of the expected files will get none.
    pub fn forget(&self, files: usize) {
        self.bar.dec_length(files as u64);
    }

    pub fn count(&self, verdict: Verdict) {
        self.count_many(verdict, 1);
    }

    pub fn count_many(&self, verdict: Verdict, files: usize) {
        self.counts[verdict as usize].fetch_add(files, Ordering::Relaxed);
        self.bar.inc(files as u64);
    }

    /// Names one bad file, with a line for each thing that is wrong.
    pub fn fail(&self, path: &Path, errors: &[Error]) {
        for error in errors {
            self.say(&format!("{}: {}", path.display(), explain(error)));
        }
        self.count(Verdict::Failed);
    }

    /// A closed pipe does not stop the work.
    pub fn say(&self, message: &str) {
        let line = format!("pantograph: {message}\n");
        let _ = self.bar.suspend(|| stderr().write_all(line.as_bytes()));
    }

    pub fn has_failures(&self) -> bool {
        self.total(Verdict::Failed) > 0
    }

    /// Takes the bar off the screen.
    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }

    pub fn summarise(&self, devices: &str) {
        self.clear();
        let resized = self.total(Verdict::Resized);
        let noun = if resized == 1 { "picture" } else { "pictures" };
        let seconds = self.began.elapsed().as_secs_f64();
        let mut line = format!("Resized {resized} {noun} in {seconds:.2} s on {devices}");
        let others =
            [(Verdict::UpToDate, "up to date"), (Verdict::PassedOver, "passed over"), (Verdict::Failed, "failed")];
        for (verdict, words) in others {
            let files = self.total(verdict);
            if files > 0 {
                line.push_str(&format!("; {files} {words}"));
            }
        }
        let _ = writeln!(stdout(), "{line}.");
    }

    fn total(&self, verdict: Verdict) -> usize {
        self.counts[verdict as usize].load(Ordering::Relaxed)
    }
}

/// The server keeps the cause of its own faults for its log. Here there is no stranger to hide it from.
fn explain(error: &Error) -> String {
    match (error.kind, &error.private) {
        (ErrorKind::Internal, Some(cause)) => format!("The engine failed: {cause}."),
        _ => error.detail.clone(),
    }
}
