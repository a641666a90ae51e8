//! The hidden file in a folder of results that says what they were made of, with a [`Record`] on each line.
//!
//! A record is added before its files get their names, and counts only while they have the size and time that it
//! states. So whenever a run is killed, and whatever of the journal is lost, no wrong file is taken to be up to date.

use std::collections::{HashMap, HashSet};
use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::identity::{Identity, Stamp};
use super::record::{Key, Record, Written};
use super::temporary;

const NAME: &str = ".pantograph-journal";

pub struct Journal {
    path: PathBuf,
    /// Of what earlier runs wrote.
    index: Index,
    /// Opened for the first new record.
    writer: Mutex<Option<File>>,
}

/// A folder may hold very many results, so their records stay in the file.
#[derive(Default)]
struct Index {
    /// The records whose files are all as they were written.
    whole: HashMap<Key, Line>,
    /// The files that are as they were written.
    results: HashSet<Identity>,
}

#[derive(Clone, Copy)]
struct Line {
    offset: u64,
    length: usize,
}

impl Journal {
    /// Also drops the lines that no longer describe any file.
    pub fn open(folder: &Path) -> io::Result<Self> {
        let path = folder.join(NAME);
        let index = match File::open(&path) {
            Ok(file) => read_and_tidy(&file, folder)?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => Index::default(),
            Err(error) => return Err(error),
        };
        Ok(Self { path, index, writer: Mutex::new(None) })
    }

    /// The record of results that are up to date.
    pub fn find(&self, key: Key) -> Option<Record> {
        let line = self.index.whole.get(&key)?;
        let text = line.read(&File::open(&self.path).ok()?).ok()?;
        Record::parse(&text).filter(|record| record.key() == Some(key))
    }

    /// Whether an earlier run wrote this file.
    pub fn is_result(&self, identity: Identity) -> bool {
        self.index.results.contains(&identity)
    }

    pub fn add(&self, record: &Record) -> io::Result<()> {
        let line = record.to_line()?;
        let mut writer = self.writer.lock();
        let file = match &mut *writer {
            Some(file) => file,
            none => none.insert(OpenOptions::new().create(true).append(true).open(&self.path)?),
        };
        file.write_all(&line)
    }
}

impl Index {
    /// Returns whether the record still describes a file.
    fn add(&mut self, record: &Record, line: Line, folder: &Path) -> bool {
        let intact: Vec<Identity> = record.files.iter().filter_map(|file| if_unchanged(file, folder)).collect();
        if intact.is_empty() {
            return false;
        }
        if let Some(key) = record.key()
            && intact.len() == record.files.len()
        {
            self.whole.insert(key, line);
        }
        self.results.extend(intact);
        true
    }
}

impl Line {
    fn read(self, file: &File) -> io::Result<Vec<u8>> {
        let mut text = vec![0; self.length];
        file.read_exact_at(&mut text, self.offset)?;
        Ok(text)
    }
}

fn if_unchanged(file: &Written, folder: &Path) -> Option<Identity> {
    let metadata = folder.join(file.file_name()).symlink_metadata().ok()?;
    (Stamp::of(&metadata) == file.stamp).then(|| Identity::of(&metadata))
}

/// The index has the places that the lines have once the others are gone.
fn read_and_tidy(file: &File, folder: &Path) -> io::Result<Index> {
    let mut reader = BufReader::new(file);
    let mut index = Index::default();
    let mut kept = Vec::new();
    let mut bytes_read = 0;
    let mut bytes_kept = 0;
    let mut text = Vec::new();
    while reader.read_until(b'\n', &mut text)? > 0 {
        let length = text.len();
        if let Some(record) = Record::parse(&text)
            && index.add(&record, Line { offset: bytes_kept, length }, folder)
        {
            kept.push(Line { offset: bytes_read, length });
            bytes_kept += length as u64;
        }
        bytes_read += length as u64;
        text.clear();
    }
    if bytes_kept < bytes_read {
        rewrite(file, &kept, folder)?;
    }
    Ok(index)
}

fn rewrite(old: &File, lines: &[Line], folder: &Path) -> io::Result<()> {
    let mut new = BufWriter::new(temporary::create(folder)?);
    for line in lines {
        new.write_all(&line.read(old)?)?;
    }
    new.into_inner()?.persist(folder.join(NAME))?;
    Ok(())
}
