//! `manifest.json`, which lists the results of `--widths`. It is written picture by picture, and named when it is whole.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{BufWriter, Write};
use std::sync::Arc;

use serde::Serialize;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::record::{Key, Picture, Record, Source};
use super::target::{Draft, Target};
use super::walk::Input;
use super::{names, temporary};
use crate::model::{Error, Result};

const NAME: &str = "manifest.json";

/// One picture, in the words of the manifest of `POST /variants`.
#[derive(Serialize)]
pub struct Entry {
    source: Original,
    /// By format, then by rising width.
    variants: Vec<Variant>,
    /// For each format, the value of an HTML srcset attribute.
    srcset: BTreeMap<String, String>,
    thumbhash: String,
    color: String,
}

#[derive(Serialize)]
struct Original {
    /// From the input folder.
    name: String,
    #[serde(flatten)]
    picture: Picture,
}

#[derive(Serialize)]
struct Variant {
    /// From `--out`.
    name: String,
    #[serde(flatten)]
    picture: Picture,
    bytes: u64,
    #[serde(skip)]
    url: String,
}

impl Entry {
    /// `None` for a record that was not made for a manifest.
    pub fn new(target: &Target, input: &Input, record: Record, url_prefix: &str) -> Option<Self> {
        let Source { picture, thumbhash, color } = record.source?;
        // In a srcset, a space ends the URL.
        let url_prefix = url_prefix.replace(char::is_whitespace, "%20");
        let mut variants = Vec::new();
        for file in record.files {
            let path = target.relative.join(file.file_name());
            variants.push(Variant {
                name: path.to_string_lossy().into_owned(),
                picture: file.picture?,
                bytes: file.stamp.bytes,
                url: format!("{url_prefix}{}", names::escape(path.as_os_str())),
            });
        }
        variants.sort_by_key(|variant| (variant.picture.format.clone(), variant.picture.width));
        let name = target.relative.join(&input.name).to_string_lossy().into_owned();
        Some(Self { source: Original { name, picture }, srcset: srcsets(&variants), variants, thumbhash, color })
    }
}

fn srcsets(variants: &[Variant]) -> BTreeMap<String, String> {
    let candidate = |variant: &Variant| format!("{} {}w", variant.url, variant.picture.width);
    let mut by_format = BTreeMap::new();
    for alike in variants.chunk_by(|a, b| a.picture.format == b.picture.format) {
        let candidates: Vec<String> = alike.iter().map(candidate).collect();
        by_format.insert(alike[0].picture.format.clone(), candidates.join(", "));
    }
    by_format
}

/// Dropping it leaves the earlier manifest as it was.
pub struct Manifest {
    root: Arc<Target>,
    file: BufWriter<NamedTempFile>,
    /// Of all that has been written.
    hasher: Sha256,
    is_empty: bool,
}

impl Manifest {
    pub fn begin(root: Arc<Target>) -> Result<Self> {
        let name = OsStr::new(NAME);
        root.check_name(name)?;
        let file = temporary::create(&root.path).map_err(|error| root.unwritable(name, &error))?;
        let mut manifest = Self { root, file: BufWriter::new(file), hasher: Sha256::new(), is_empty: true };
        manifest.write(b"{\"pictures\":[")?;
        Ok(manifest)
    }

    pub fn add(&mut self, entry: &Entry) -> Result<()> {
        let separator = if self.is_empty { "\n" } else { ",\n" };
        self.is_empty = false;
        self.write(separator.as_bytes())?;
        self.write(&serde_json::to_vec(entry).map_err(Error::internal)?)
    }

    /// An earlier manifest that says the same is left alone.
    pub fn finish(mut self) -> Result<()> {
        self.write(b"\n]}\n")?;
        let Self { root, file, hasher, .. } = self;
        let key = Key::from_hasher(hasher);
        if root.find(key).is_some() {
            return Ok(());
        }
        let name = OsStr::new(NAME);
        let file = file.into_inner().map_err(|failure| root.unwritable(name, failure.error()))?;
        let mut draft = Draft::new(key);
        root.attach(&mut draft, name, file, None)?;
        root.publish(draft)?;
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.hasher.update(bytes);
        self.file.write_all(bytes).map_err(|error| self.root.unwritable(OsStr::new(NAME), &error))
    }
}
