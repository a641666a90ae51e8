//! Counts what a folder holds, and deletes what has gone unused longest. There is no index to load, lose or share.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::entry::{FILE_DIGITS, is_hex, is_own_part};
use super::ledger::Usage;

/// A file is counted as the whole blocks that most file systems give it.
const BLOCK_BYTES: u64 = 4096;
/// What ends the name of an entry that is being written, after so many random digits.
pub const DRAFT_ENDING: &str = ".part";
pub const DRAFT_DIGITS: usize = 16;
/// A draft of this age was left by a process that died.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);

pub fn usage_of(length: u64) -> Usage {
    Usage { bytes: length.next_multiple_of(BLOCK_BYTES), entries: 1 }
}

/// One of our files.
pub struct Listed {
    pub path: PathBuf,
    metadata: Metadata,
    is_draft: bool,
}

impl Listed {
    fn used(&self) -> SystemTime {
        self.metadata.modified().unwrap_or(UNIX_EPOCH)
    }

    fn usage(&self) -> Usage {
        usage_of(self.metadata.len())
    }

    fn is_abandoned(&self) -> bool {
        self.is_draft && self.used().elapsed().is_ok_and(|age| age > ABANDONED_AFTER)
    }
}

/// Our files in one of the subfolders, of those whose names begin with `prefix`. Links are never ours.
pub fn list(subfolder: &Path, prefix: &str) -> io::Result<impl Iterator<Item = Listed>> {
    let entries = fs::read_dir(subfolder)?.map_while(Result::ok);
    Ok(entries.filter_map(move |entry| {
        let name = entry.file_name().into_string().ok().filter(|name| name.starts_with(prefix))?;
        let is_draft = name.strip_suffix(DRAFT_ENDING).is_some_and(|digits| is_hex(digits, DRAFT_DIGITS));
        let is_entry = name.split_once('-').is_some_and(|(file, own)| is_hex(file, FILE_DIGITS) && is_own_part(own));
        if !is_draft && !is_entry {
            return None;
        }
        let metadata = entry.metadata().ok().filter(Metadata::is_file)?;
        Some(Listed { path: entry.path(), metadata, is_draft })
    }))
}

fn for_each(root: &Path, mut visit: impl FnMut(Listed)) {
    for subfolder in (0..=u8::MAX).map(|byte| root.join(hex::encode([byte]))) {
        list(&subfolder, "").into_iter().flatten().for_each(&mut visit);
    }
}

/// If the folder holds more than `most_bytes`, brings it down to `goal_bytes`. Returns what it then holds.
pub fn survey(root: &Path, most_bytes: u64, goal_bytes: u64) -> Usage {
    let mut usage = Usage::default();
    // Without the names, a million entries take 24 MB.
    let mut ages: Vec<(SystemTime, u64)> = Vec::new();
    for_each(root, |file| {
        if !(file.is_abandoned() && fs::remove_file(&file.path).is_ok()) {
            usage = usage.plus(file.usage());
            ages.push((file.used(), file.usage().bytes));
        }
    });
    if usage.bytes <= most_bytes {
        return usage;
    }
    let (newest_to_go, mut bytes_of_that_age) = cut_off(ages, usage.bytes.saturating_sub(goal_bytes));
    for_each(root, |file| {
        let is_on_the_edge = file.used() == newest_to_go && bytes_of_that_age > 0;
        let goes = !file.is_draft && (file.used() < newest_to_go || is_on_the_edge);
        if goes && fs::remove_file(&file.path).is_ok() {
            usage = usage.minus(file.usage());
            bytes_of_that_age = bytes_of_that_age.saturating_sub(if is_on_the_edge { file.usage().bytes } else { 0 });
            metrics::counter!("pantograph_store_evictions_total").increment(1);
        }
    });
    usage
}

/// The time before which all files must go to free `excess` bytes, and how many bytes of that very time must go too.
fn cut_off(mut ages: Vec<(SystemTime, u64)>, mut excess: u64) -> (SystemTime, u64) {
    ages.sort_unstable();
    for alike in ages.chunk_by(|one, other| one.0 == other.0) {
        let bytes: u64 = alike.iter().map(|(_, bytes)| bytes).sum();
        if bytes >= excess {
            return (alike[0].0, excess);
        }
        excess -= bytes;
    }
    (UNIX_EPOCH, 0)
}
