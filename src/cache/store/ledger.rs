//! How much a folder holds. Replicas share the count through a file that they lock, so together they keep to the cap.
//!
//! Room is counted before it is used, and only a survey lowers the count. So a crash leaves it too high, never too low.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub bytes: u64,
    pub entries: u64,
}

impl Usage {
    pub fn plus(self, other: Self) -> Self {
        Self { bytes: self.bytes.saturating_add(other.bytes), entries: self.entries.saturating_add(other.entries) }
    }

    pub fn minus(self, other: Self) -> Self {
        Self { bytes: self.bytes.saturating_sub(other.bytes), entries: self.entries.saturating_sub(other.entries) }
    }

    /// Always of the same length, so that it overwrites the last.
    fn line(self) -> String {
        format!("{:020} {:020}\n", self.bytes, self.entries)
    }
}

/// The file, which is locked until this is dropped.
pub struct Ledger(File);

pub fn open(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

/// Waits for whoever else has it.
pub fn lock(path: &Path) -> io::Result<File> {
    let file = open(path)?;
    file.lock()?;
    Ok(file)
}

impl Ledger {
    pub fn open(path: &Path) -> io::Result<Self> {
        lock(path).map(Self)
    }

    /// `None` if it is new or damaged.
    pub fn read(&mut self) -> Option<Usage> {
        let mut line = String::new();
        (&self.0).take(Usage::default().line().len() as u64).read_to_string(&mut line).ok()?;
        let (bytes, entries) = line.strip_suffix('\n')?.split_once(' ')?;
        Some(Usage { bytes: bytes.parse().ok()?, entries: entries.parse().ok()? })
    }

    pub fn write(&mut self, usage: Usage) -> io::Result<()> {
        self.0.rewind()?;
        self.0.write_all(usage.line().as_bytes())
    }
}
