//! Addresses such as `s3://bucket/key`. They are no URLs: the key is taken literally.

use super::cloud::Cloud;
use crate::source::path::FilePath;

/// No cloud allows a longer name.
const LONGEST_BUCKET: usize = 222;

pub struct Address<'a> {
    pub cloud: Cloud,
    pub bucket: &'a str,
    pub rest: &'a str,
}

impl<'a> Address<'a> {
    /// As in imgproxy, any number of slashes may follow the bucket.
    pub fn read(text: &'a str) -> Option<Self> {
        let (scheme, place) = text.split_once("://")?;
        let cloud = scheme.parse().ok().filter(|_| ["s3", "gs", "abs"].contains(&scheme.to_lowercase().as_str()))?;
        let (bucket, rest) = place.split_once('/').unwrap_or((place, ""));
        Some(Self { cloud, bucket, rest: rest.trim_start_matches('/') })
    }

    /// Its name stands in a URL's path or host, so it may not be dots, or anything that ends either.
    pub fn names_a_bucket(&self) -> bool {
        let is_plain = |letter: u8| letter.is_ascii_alphanumeric() || b"-_.".contains(&letter);
        let begins_well = self.bucket.starts_with(|letter: char| letter != '.');
        begins_well && self.bucket.len() <= LONGEST_BUCKET && self.bucket.bytes().all(is_plain)
    }

    /// The rest as the beginning of keys: empty, or with a slash at its end.
    pub fn prefix(&self) -> Result<String, String> {
        let prefix = self.rest.trim_end_matches('/');
        if prefix.is_empty() {
            return Ok(String::new());
        }
        match FilePath::new(prefix) {
            Ok(path) if !path.has_empty_name() => Ok(format!("{prefix}/")),
            _ => Err("its prefix may not have //, a backslash, a control character, or . or .. as a name".into()),
        }
    }
}
