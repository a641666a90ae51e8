//! The digests that name files and results. Each is a SHA-256 of these parts, in the encoding of [`KeyWriter`]:
//!
//! | Digest | Parts |
//! |---|---|
//! | [`Lineage::name`] | The source's name and location, then the file's host if a client chose it, and the names in its path |
//! | [`Lineage::query`] | The optional query of the file's URL |
//! | A record's [`Key`] | The name as bytes, the whole path, its optional version in a folder, and the list of busters |
//! | [`Fingerprint`] | The recipe as bytes, then the digest of the file's content as bytes |
//! | A result's [`Key`] | The name, the query and the fingerprint as bytes, and the list of busters |

use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::key::Recipe;
use crate::model::KeyWriter;
use crate::source::{FilePath, Source, Version};

/// A file of a source.
#[derive(Clone)]
pub struct Place {
    pub source_name: Arc<str>,
    pub source: Arc<Source>,
    pub path: FilePath,
}

/// What everything that is known or made of one file shares, so that all of it can be forgotten at once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Lineage {
    pub name: [u8; 16],
    /// `None` stands for every query. It is only for forgetting.
    pub query: Option<[u8; 4]>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key(pub(super) [u8; 32]);

/// Names a result by its file's content, so every replica has the same. Their bytes may differ, since engines do.
#[derive(Clone, Copy)]
pub struct Fingerprint(pub [u8; 32]);

fn digest(write: impl FnOnce(&mut KeyWriter)) -> [u8; 32] {
    let mut key = KeyWriter::default();
    write(&mut key);
    Sha256::digest(key.bytes()).into()
}

fn beginning<const N: usize>(digest: [u8; 32]) -> [u8; N] {
    std::array::from_fn(|index| digest[index])
}

impl Lineage {
    pub fn of(place: &Place) -> Self {
        let name = digest(|key| {
            key.write(&*place.source_name);
            key.write(&place.source.location);
            place.path.write_name(key);
        });
        let query = digest(|key| key.write(&place.path.query()));
        Self { name: beginning(name), query: Some(beginning(query)) }
    }

    pub fn with_any_query(self) -> Self {
        Self { query: None, ..self }
    }

    pub fn record_key(self, path: &FilePath, version: Option<&Version>, busters: &[String]) -> Key {
        Key(digest(|key| {
            key.write_bytes(&self.name);
            key.write(path);
            key.write(&version);
            key.write(busters);
        }))
    }

    pub fn result_key(self, fingerprint: Fingerprint, busters: &[String]) -> Key {
        Key(digest(|key| {
            key.write_bytes(&self.name);
            key.write_bytes(self.query.as_ref().map_or(&[], |query| query));
            key.write_bytes(&fingerprint.0);
            key.write(busters);
        }))
    }
}

impl Fingerprint {
    pub fn new(recipe: Recipe, content: &[u8; 32]) -> Self {
        Self(digest(|key| {
            key.write_bytes(recipe.bytes());
            key.write_bytes(content);
        }))
    }
}
