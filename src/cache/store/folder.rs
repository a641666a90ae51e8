//! A folder as a store. Every call here blocks.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use super::entry::{Name, ROOT, file_part, query_part};
use super::ledger::{self, Ledger, Usage};
use super::survey::{self, DRAFT_DIGITS, DRAFT_ENDING, usage_of};
use super::{Booked, book};
use crate::cache::names::Lineage;
use crate::engine::Engine;

const LEDGER: &str = "usage";
/// Held by the one replica that is surveying.
const SURVEY_LOCK: &str = "survey.lock";
/// Shared by those who have been given room, until they have filled it.
const WRITING_LOCK: &str = "writing.lock";
/// A full folder gives up one part in this many, so that surveys are rare. No entry is larger than that.
const PARTS_TO_FREE: u64 = 5;
/// A file's time of modification stands for its last use, to within this.
const TOUCH_AFTER: Duration = Duration::from_secs(60);

pub struct Folder {
    root: PathBuf,
    most_bytes: u64,
    /// As the ledger last said.
    usage: Mutex<Usage>,
}

impl Folder {
    pub fn new(location: &Path, most_bytes: u64) -> Self {
        Self { root: location.join(ROOT), most_bytes, usage: Mutex::default() }
    }

    pub fn usage(&self) -> Usage {
        *self.usage.lock()
    }

    fn subfolder(&self, lineage: Lineage) -> PathBuf {
        self.root.join(hex::encode(&lineage.name[..1]))
    }

    fn path_of(&self, name: Name) -> PathBuf {
        self.subfolder(name.lineage).join(format!("{}-{}", file_part(name.lineage), name.own_part()))
    }

    pub fn read(&self, name: Name, engine: &Engine) -> io::Result<Option<Booked>> {
        let file = match File::open(self.path_of(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            opened => opened?,
        };
        let metadata = file.metadata()?;
        let mut booked = book(engine, metadata.len())?;
        (&file).take(metadata.len()).read_to_end(&mut booked.entry)?;
        if metadata.modified()?.elapsed().is_ok_and(|age| age > TOUCH_AFTER) {
            // A store that is read-only still serves.
            let _ = file.set_modified(SystemTime::now());
        }
        Ok(Some(booked))
    }

    /// Returns whether it has found room. The entry appears whole or not at all.
    pub fn write(&self, name: Name, parts: [&[u8]; 2]) -> io::Result<bool> {
        let path = self.path_of(name);
        let needed = usage_of(parts.iter().map(|part| part.len() as u64).sum());
        if needed.bytes > self.most_bytes / PARTS_TO_FREE {
            return Ok(false);
        }
        let subfolder = self.subfolder(name.lineage);
        fs::create_dir_all(&subfolder)?;
        let replaced = fs::symlink_metadata(&path).map(|old| usage_of(old.len())).unwrap_or_default();
        let Some(_room) = self.make_room(needed.minus(replaced))? else { return Ok(false) };
        let draft = subfolder.join(format!("{:0DRAFT_DIGITS$x}{DRAFT_ENDING}", fastrand::u64(..)));
        let mut file = File::create_new(&draft)?;
        let written = parts.iter().try_for_each(|part| file.write_all(part)).and_then(|()| fs::rename(&draft, &path));
        if written.is_err() {
            let _ = fs::remove_file(&draft);
        }
        written.map(|()| true)
    }

    pub fn delete(&self, lineage: Lineage) -> io::Result<()> {
        let prefix = format!("{}-{}", file_part(lineage), query_part(lineage));
        let ignore_absence = |error: io::Error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) };
        match survey::list(&self.subfolder(lineage), &prefix) {
            Ok(mut files) => files.try_for_each(|file| fs::remove_file(file.path).or_else(ignore_absence)),
            Err(error) => ignore_absence(error),
        }
    }

    /// Counts what is there, and evicts if that is too much.
    pub fn open(&self) -> io::Result<()> {
        fs::create_dir_all(&self.root)?;
        let _alone = ledger::lock(&self.root.join(SURVEY_LOCK))?;
        self.survey(self.most_bytes)
    }

    /// The lock must be held until the room has been filled.
    fn make_room(&self, needed: Usage) -> io::Result<Option<File>> {
        if let Some(lock) = self.reserve(needed)? {
            return Ok(Some(lock));
        }
        let _alone = ledger::lock(&self.root.join(SURVEY_LOCK))?;
        // Whoever held the lock has probably made room.
        if let Some(lock) = self.reserve(needed)? {
            return Ok(Some(lock));
        }
        self.survey(self.goal_bytes())?;
        self.reserve(needed)
    }

    fn goal_bytes(&self) -> u64 {
        self.most_bytes - self.most_bytes / PARTS_TO_FREE
    }

    fn reserve(&self, needed: Usage) -> io::Result<Option<File>> {
        let writing = ledger::open(&self.root.join(WRITING_LOCK))?;
        writing.lock_shared()?;
        let mut ledger = self.ledger()?;
        match ledger.read().map(|usage| usage.plus(needed)) {
            Some(usage) if usage.bytes <= self.most_bytes => self.enter(&mut ledger, usage).map(|()| Some(writing)),
            _ => Ok(None),
        }
    }

    /// Others go on writing meanwhile, and what they add is counted on top.
    fn survey(&self, most_bytes: u64) -> io::Result<()> {
        let nobody_writes = ledger::lock(&self.root.join(WRITING_LOCK))?;
        let before = self.ledger()?.read();
        drop(nobody_writes);
        let found = survey::survey(&self.root, most_bytes, self.goal_bytes());
        let mut ledger = self.ledger()?;
        let added = ledger.read().zip(before).map(|(after, before)| after.minus(before)).unwrap_or_default();
        self.enter(&mut ledger, found.plus(added))
    }

    fn ledger(&self) -> io::Result<Ledger> {
        Ledger::open(&self.root.join(LEDGER))
    }

    fn enter(&self, ledger: &mut Ledger, usage: Usage) -> io::Result<()> {
        *self.usage.lock() = usage;
        ledger.write(usage)
    }
}
