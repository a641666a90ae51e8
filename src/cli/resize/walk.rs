//! Lists the inputs, one folder of the results at a time. Input folders that have the same layout are listed together.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, DirEntry};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::identity::Identity;
use super::names;

pub struct Folder {
    /// As the user would write it.
    pub path: PathBuf,
    /// With every link followed.
    pub real: PathBuf,
    pub identity: Identity,
    /// The folder in which the walk found it.
    parent: Option<Arc<Folder>>,
}

impl Folder {
    /// An empty path is the current folder.
    pub fn at(path: &Path) -> io::Result<Self> {
        let real = Path::new(".").join(path).canonicalize()?;
        Ok(Self { path: path.to_owned(), identity: Identity::at(&real)?, real, parent: None })
    }

    fn child(self: &Arc<Self>, name: &OsStr) -> io::Result<Self> {
        Ok(Self { parent: Some(Arc::clone(self)), ..Self::at(&self.path.join(name))? })
    }

    /// Whether it holds a folder through which the walk came to it.
    fn closes_a_loop(&self) -> bool {
        let mut way_back = std::iter::successors(self.parent.as_deref(), |folder| folder.parent.as_deref());
        way_back.any(|earlier| earlier.real.starts_with(&self.real))
    }
}

/// A file that may be a picture.
pub struct Input {
    pub folder: Arc<Folder>,
    pub name: OsString,
    /// Whether the command line names it.
    pub is_named: bool,
    pub is_link: bool,
    stem_length: usize,
}

impl Input {
    fn new(folder: Arc<Folder>, name: OsString) -> Self {
        Self { folder, stem_length: names::stem_length(&name), name, is_named: false, is_link: false }
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path.join(&self.name)
    }

    /// What its results' names begin with.
    pub fn stem(&self) -> &OsStr {
        OsStr::from_bytes(&self.name.as_bytes()[..self.stem_length])
    }

    /// Only if it is a picture's.
    pub fn extension(&self) -> Option<&OsStr> {
        self.name.as_bytes().get(self.stem_length + 1..).map(OsStr::from_bytes)
    }

    /// Whether it is a bad file if it turns out to be no picture.
    pub fn must_be_a_picture(&self) -> bool {
        self.is_named || (self.extension().is_some() && !names::holds_attributes(&self.name))
    }
}

/// All that has its results in one folder.
#[derive(Default)]
pub struct Listing {
    /// From `--out` to that folder.
    pub relative: PathBuf,
    pub files: Vec<Input>,
    /// The folders that were read, and those that were left out for being in `--out`.
    pub folders: Vec<Identity>,
    pub failures: Vec<(PathBuf, io::Error)>,
}

/// By name, the folders that each input has of that name.
type Children = BTreeMap<OsString, Vec<Arc<Folder>>>;

pub struct Walk<'a> {
    out: &'a Folder,
    /// Listings that have yet to get the contents of their folders. The next is last.
    waiting: Vec<(Listing, Vec<Arc<Folder>>)>,
}

impl<'a> Walk<'a> {
    pub fn new(inputs: &[PathBuf], out: &'a Folder) -> Self {
        let mut listing = Listing::default();
        let mut folders = Vec::new();
        for path in inputs {
            if let Err(error) = add_named(path, &mut listing.files, &mut folders) {
                listing.failures.push((path.clone(), error));
            }
        }
        Self { out, waiting: vec![(listing, folders)] }
    }

    fn read(&self, folder: &Arc<Folder>, listing: &mut Listing, children: &mut Children) -> io::Result<()> {
        listing.folders.push(folder.identity);
        for entry in fs::read_dir(&folder.path)? {
            let entry = entry?;
            if let Err(error) = self.add(folder, &entry, listing, children) {
                listing.failures.push((entry.path(), error));
            }
        }
        Ok(())
    }

    fn add(
        &self,
        folder: &Arc<Folder>,
        entry: &DirEntry,
        listing: &mut Listing,
        children: &mut Children,
    ) -> io::Result<()> {
        let name = entry.file_name();
        if names::is_own(&name) {
            return Ok(());
        }
        let kind = entry.file_type()?;
        let is_link = kind.is_symlink();
        let is_folder = kind.is_dir() || (is_link && entry.path().is_dir());
        if !is_folder {
            listing.files.push(Input { is_link, ..Input::new(Arc::clone(folder), name) });
            return Ok(());
        }
        let child = folder.child(&name)?;
        if child.identity == self.out.identity || (is_link && child.real.starts_with(&self.out.real)) {
            listing.folders.push(child.identity);
        } else if !child.closes_a_loop() {
            children.entry(name).or_default().push(Arc::new(child));
        }
        Ok(())
    }
}

impl Iterator for Walk<'_> {
    type Item = Listing;

    fn next(&mut self) -> Option<Listing> {
        let (mut listing, folders) = self.waiting.pop()?;
        let mut children = Children::new();
        for folder in &folders {
            if let Err(error) = self.read(folder, &mut listing, &mut children) {
                listing.failures.push((folder.path.clone(), error));
            }
        }
        for (name, folders) in children.into_iter().rev() {
            self.waiting.push((Listing { relative: listing.relative.join(name), ..Listing::default() }, folders));
        }
        Some(listing)
    }
}

fn add_named(path: &Path, files: &mut Vec<Input>, folders: &mut Vec<Arc<Folder>>) -> io::Result<()> {
    if path.metadata()?.is_dir() {
        folders.push(Arc::new(Folder::at(path)?));
        return Ok(());
    }
    let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
        return Err(io::ErrorKind::InvalidFilename.into());
    };
    // A shell's pattern names many files of one folder.
    let folder = match files.last() {
        Some(last) if last.folder.path == parent => Arc::clone(&last.folder),
        _ => Arc::new(Folder::at(parent)?),
    };
    files.push(Input { is_named: true, ..Input::new(folder, name.to_owned()) });
    Ok(())
}
