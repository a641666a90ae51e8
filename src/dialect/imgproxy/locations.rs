//! How the source in a URL becomes an address, and which addresses are allowed.

use percent_encoding::percent_decode_str;
use regex::Regex;

use crate::model::{Error, ErrorKind, Result};

/// What a `*` stands for in a replacement's pattern.
const ANY_NAME: &str = "([^/]*)";
/// And in an allowed source's, where it must not run past the end of a host's name.
const ANY_PLAIN_NAME: &str = r"[^/\\?#]*";

#[derive(Debug, Default)]
pub struct Locations {
    replacements: Vec<(Regex, String)>,
    base_url: String,
    /// With none, every address is allowed.
    allowed: Vec<Regex>,
    /// Each is `scheme://bucket`.
    denied_buckets: Vec<String>,
}

impl Locations {
    pub fn new(base_url: &str) -> Self {
        Self { base_url: base_url.to_owned(), ..Self::default() }
    }

    /// Adds a `pattern=replacement`, in which `$1` or `${1}` is what the first `*` matched. `None` if it is malformed.
    pub fn replace(&mut self, rule: &str) -> Option<()> {
        let (pattern, replacement) = rule.split_once('=')?;
        self.replacements.push((beginning(pattern, ANY_NAME)?, replacement.to_owned()));
        Some(())
    }

    /// Allows the addresses that begin with this pattern. `None` if it is empty, which would allow all.
    pub fn allow(&mut self, pattern: &str) -> Option<()> {
        if pattern.is_empty() {
            return None;
        }
        self.allowed.push(beginning(pattern, ANY_PLAIN_NAME)?);
        Some(())
    }

    /// `None` unless it is `scheme://bucket`.
    pub fn deny_bucket(&mut self, address: &str) -> Option<()> {
        let address = address.trim_end_matches('/');
        if bucket_of(address)? != address {
            return None;
        }
        self.denied_buckets.push(address.to_owned());
        Some(())
    }

    /// The address that a URL's source stands for.
    pub(super) fn resolve(&self, mut url: String) -> Result<String> {
        let given = url.clone();
        for (pattern, replacement) in &self.replacements {
            url = pattern.replace(&url, replacement.as_str()).into_owned();
        }
        if !url.starts_with(&self.base_url) {
            url.insert_str(0, &self.base_url);
        }
        // What the settings put before a path is meant to confine it.
        let is_confined = url != given || !self.base_url.is_empty();
        if (is_confined && leads_upwards(&url)) || !self.allows(&url) || self.denies(&url) {
            return Err(Error::new(ErrorKind::NotFound, "the URL is not among the allowed sources"));
        }
        Ok(url)
    }

    fn allows(&self, url: &str) -> bool {
        let is_listed = self.allowed.iter().any(|pattern| pattern.is_match(url));
        self.allowed.is_empty() || (is_listed && !leads_upwards(url))
    }

    fn denies(&self, url: &str) -> bool {
        let Some(bucket) = bucket_of(url) else { return false };
        self.denied_buckets.iter().any(|denied| denied.eq_ignore_ascii_case(bucket))
    }
}

/// Matches the text that begins with `pattern`, each `*` of which stands for `star`.
fn beginning(pattern: &str, star: &str) -> Option<Regex> {
    let literals: Vec<String> = pattern.split('*').map(regex::escape).collect();
    Regex::new(&format!("^{}", literals.join(star))).ok()
}

/// An address up to the end of its bucket's name.
fn bucket_of(url: &str) -> Option<&str> {
    let (_, place) = url.split_once("://")?;
    let path = place.find('/').map_or("", |start| &place[start..]);
    url.strip_suffix(path)
}

/// Whether a parser may find `..` in its path, and so leave the beginning that was matched.
fn leads_upwards(url: &str) -> bool {
    let place = url.split(['?', '#']).next().unwrap_or_default();
    let without_controls = place.replace(char::is_control, "");
    let decoded = percent_decode_str(&without_controls).decode_utf8_lossy();
    decoded.split(['/', '\\']).any(|name| name.trim() == "..")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolved(locations: &Locations, url: &str) -> Option<String> {
        locations.resolve(url.to_owned()).ok()
    }

    #[test]
    fn replacements_come_in_turn_and_before_the_base_url() {
        let mut locations = Locations::new("s3://");
        locations.replace("old://=shop://").unwrap();
        locations.replace("shop://*/=${1}-pictures/large/").unwrap();
        assert_eq!(resolved(&locations, "old://hats/a/b.jpg").unwrap(), "s3://hats-pictures/large/a/b.jpg");
        assert_eq!(resolved(&locations, "other/old://a.jpg").unwrap(), "s3://other/old://a.jpg");
        assert_eq!(locations.replace("no sign"), None);
    }

    #[test]
    fn nothing_leads_out_of_an_allowed_source() {
        let mut locations = Locations::default();
        locations.allow("https://*.shop.example/open/").unwrap();
        assert!(resolved(&locations, "https://a.b.shop.example/open/a..b.jpg?up=/../").is_some());
        for outside in [
            "https://a.shopxexample/open/a.jpg",
            "https://other.example/.shop.example/open/a.jpg",
            "https://other.example?.shop.example/open/a.jpg",
            "https://other.example#.shop.example/open/a.jpg",
            "https://other.example\\.shop.example/open/a.jpg",
            "https://a.shop.example/open/../a.jpg",
            "https://a.shop.example/open/%2e%2E/a.jpg",
            "https://a.shop.example/open/.\t./a.jpg",
            "https://a.shop.example/open/..\\a.jpg",
        ] {
            assert_eq!(resolved(&locations, outside), None, "{outside}");
        }
    }

    #[test]
    fn a_denied_bucket_is_denied_in_any_letter_case() {
        let mut locations = Locations::default();
        locations.deny_bucket("s3://private").unwrap();
        assert_eq!(resolved(&locations, "S3://Private//a.jpg"), None);
        assert!(resolved(&locations, "s3://private-not/a.jpg").is_some());
        assert_eq!(locations.deny_bucket("s3://private/folder"), None);
    }
}
