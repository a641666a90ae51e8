//! One line of a journal: the files that were made of one source.
//!
//! Later releases read these lines, and `docs/command.md` describes them. A field may be added if it is optional. Any
//! other change needs a new [`VERSION`], and a reader for the old one.

use std::ffi::OsString;
use std::io;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::identity::Stamp;
use super::names;

const VERSION: u32 = 1;

/// Stands for all that a record's files depend on. It is the first half of a SHA-256.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key(pub [u8; 16]);

impl Key {
    pub fn of(bytes: &[u8]) -> Self {
        Self::from_hasher(Sha256::new().chain_update(bytes))
    }

    pub fn from_hasher(hasher: Sha256) -> Self {
        let digest: [u8; 32] = hasher.finalize().into();
        Self(std::array::from_fn(|index| digest[index]))
    }
}

#[derive(Serialize, Deserialize)]
pub struct Record {
    version: u32,
    /// In hex. A record that lacks some of its results has none, so it is never up to date.
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<String>,
    pub files: Vec<Written>,
    /// For the manifest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
}

#[derive(Serialize, Deserialize)]
pub struct Written {
    /// Escaped as in a URL.
    pub name: String,
    #[serde(flatten)]
    pub stamp: Stamp,
    /// The manifest's own file has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub picture: Option<Picture>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Picture {
    pub format: String,
    pub width: u32,
    pub height: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Source {
    pub picture: Picture,
    pub thumbhash: String,
    pub color: String,
}

impl Record {
    pub fn new(key: Key) -> Self {
        Self { version: VERSION, key: Some(hex::encode(key.0)), files: Vec::new(), source: None }
    }

    /// `None` if the line is damaged, cut off or of an unknown version.
    pub fn parse(line: &[u8]) -> Option<Self> {
        let record: Self = serde_json::from_slice(line.strip_suffix(b"\n")?).ok()?;
        (record.version == VERSION).then_some(record)
    }

    pub fn to_line(&self) -> io::Result<Vec<u8>> {
        let mut line = serde_json::to_vec(self)?;
        line.push(b'\n');
        Ok(line)
    }

    pub fn key(&self) -> Option<Key> {
        let bytes = hex::decode(self.key.as_ref()?).ok()?;
        bytes.try_into().ok().map(Key)
    }

    pub fn mark_incomplete(&mut self) {
        self.key = None;
    }
}

impl Written {
    pub fn file_name(&self) -> OsString {
        names::unescape(&self.name)
    }
}
