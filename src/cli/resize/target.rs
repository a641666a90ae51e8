//! A folder of results. Only this gives a result its name, and never that of an input.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::{NamedTempFile, TempPath};

use super::identity::{Identity, Stamp};
use super::journal::Journal;
use super::record::{Key, Picture, Record, Written};
use super::survey::Survey;
use super::walk::Input;
use super::{names, temporary};
use crate::model::{Error, ErrorKind, Result};
use crate::process;

pub struct Target {
    pub path: PathBuf,
    /// From `--out` to here.
    pub relative: PathBuf,
    /// `None` if it was not there yet.
    identity: Option<Identity>,
    is_among_inputs: bool,
    journal: Journal,
    survey: Arc<Survey>,
}

/// The results of one source, before they have their names. Dropping it removes them.
pub struct Draft {
    pub record: Record,
    /// With the names that they are to get.
    temporaries: Vec<(TempPath, PathBuf)>,
}

impl Draft {
    pub fn new(key: Key) -> Self {
        Self { record: Record::new(key), temporaries: Vec::new() }
    }
}

impl Target {
    /// The folder is only made when something is written.
    pub fn open(out: &Path, relative: PathBuf, survey: &Arc<Survey>) -> io::Result<Self> {
        let path = out.join(&relative);
        temporary::remove_stale(&path);
        Ok(Self {
            relative,
            identity: Identity::at(&path).ok(),
            is_among_inputs: survey.has_folder(&path),
            journal: Journal::open(&path)?,
            survey: Arc::clone(survey),
            path,
        })
    }

    /// The record of results that are up to date.
    pub fn find(&self, key: Key) -> Option<Record> {
        self.journal.find(key)
    }

    /// Whether the walk found this file here, where an earlier run wrote it.
    pub fn made(&self, input: &Input) -> bool {
        let is_result = || Identity::at(&input.path()).is_ok_and(|identity| self.journal.is_result(identity));
        self.identity == Some(input.folder.identity) && !input.is_named && !input.is_link && is_result()
    }

    /// Refuses a name that an input has. In an input folder, that is any file that no earlier run wrote.
    pub fn check_name(&self, name: &OsStr) -> Result<()> {
        let path = self.path.join(name);
        let Ok(existing) = path.symlink_metadata() else { return Ok(()) };
        let is_foreign = self.is_among_inputs && !self.journal.is_result(Identity::of(&existing));
        if is_foreign || self.survey.has_file(&path) {
            let detail = format!("{} is among the inputs, and is not overwritten. Give another --out.", path.display());
            return Err(Error::new(ErrorKind::Forbidden, detail));
        }
        Ok(())
    }

    /// Adds a picture to a draft.
    pub fn write(&self, draft: &mut Draft, name: &OsStr, bytes: &[u8], picture: Picture) -> Result<()> {
        let mut file = temporary::create(&self.path).map_err(|error| self.unwritable(name, &error))?;
        file.as_file_mut().write_all(bytes).map_err(|error| self.unwritable(name, &error))?;
        self.attach(draft, name, file, Some(picture))
    }

    /// Adds a temporary file of this folder to a draft.
    pub fn attach(&self, draft: &mut Draft, name: &OsStr, file: NamedTempFile, picture: Option<Picture>) -> Result<()> {
        self.check_name(name)?;
        let (file, temporary) = file.into_parts();
        // A network's file system may set the time when the file is closed.
        process::close(file).map_err(|error| self.unwritable(name, &error))?;
        let metadata = temporary.metadata().map_err(|error| self.unwritable(name, &error))?;
        draft.record.files.push(Written { name: names::escape(name), stamp: Stamp::of(&metadata), picture });
        draft.temporaries.push((temporary, self.path.join(name)));
        Ok(())
    }

    /// Gives a draft's files their names.
    pub fn publish(&self, draft: Draft) -> Result<Record> {
        let Draft { record, temporaries } = draft;
        if temporaries.is_empty() {
            return Ok(record);
        }
        self.journal.add(&record).map_err(|error| unwritable(&self.path, &error))?;
        for (temporary, path) in temporaries {
            temporary.persist(&path).map_err(|failure| unwritable(&path, &failure.error))?;
        }
        Ok(record)
    }

    pub fn unwritable(&self, name: &OsStr, error: &io::Error) -> Error {
        unwritable(&self.path.join(name), error)
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::new(ErrorKind::Internal, format!("{} cannot be written: {error}.", path.display()))
}
