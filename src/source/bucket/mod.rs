//! An S3 bucket as a source, with the usual AWS credentials. An `s3://` address is no URL: its key is taken literally.

mod exchange;
mod refusal;

use exchange::{Connector, Exchange, Record};
use futures_util::{StreamExt, TryStreamExt};
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey as Key};
use object_store::path::Path;
use object_store::{GetOptions, ObjectStore, RetryConfig};
use reqwest::redirect::Policy;
use url::Url;

use super::client::client;
use super::download::{Download, failed};
use super::path::FilePath;
use super::{descriptors, reply};
use crate::model::{Error, ErrorKind, Result, Upstream};

const RETRIES: usize = 2;
/// The library's choice, when nothing names one.
const DEFAULT_REGION: &str = "us-east-1";

pub struct Bucket {
    name: String,
    /// Empty, or ends in a slash.
    prefix: String,
    region: String,
    store: AmazonS3,
}

struct Address<'a> {
    bucket: &'a str,
    rest: &'a str,
}

impl<'a> Address<'a> {
    /// As in imgproxy, any number of slashes may follow the bucket.
    fn read(text: &'a str) -> Option<Self> {
        let (scheme, place) = text.split_once("://")?;
        if !scheme.eq_ignore_ascii_case("s3") {
            return None;
        }
        let (bucket, rest) = place.split_once('/').unwrap_or((place, ""));
        Some(Self { bucket, rest: rest.trim_start_matches('/') })
    }

    fn names_a_bucket(&self) -> bool {
        let is_plain = |letter: u8| letter.is_ascii_alphanumeric() || b"-_.".contains(&letter);
        !self.bucket.is_empty() && self.bucket.bytes().all(is_plain)
    }
}

impl Bucket {
    pub fn new(location: &str, region: Option<&str>, endpoint: Option<&str>) -> Result<Self, String> {
        let address = Address::read(location).filter(Address::names_a_bucket).ok_or("its location names no bucket")?;
        let prefix = read_prefix(address.rest)?;
        let builder = configure(region, endpoint)?.with_bucket_name(address.bucket);
        let region = builder.get_config_value(&Key::Region).unwrap_or_else(|| DEFAULT_REGION.to_owned());
        let store = builder.build().map_err(|error| error.to_string())?;
        Ok(Self { name: address.bucket.to_owned(), prefix, region, store })
    }

    /// The rest of an `s3://` address that lies under the prefix. As in imgproxy, what follows a `?` is a version.
    pub fn locate(&self, text: &str) -> Option<FilePath> {
        let address = Address::read(text)?;
        if !address.bucket.eq_ignore_ascii_case(&self.name) {
            return None;
        }
        let (key, version) = address.rest.split_once('?').unwrap_or((address.rest, ""));
        let path = FilePath::new(key.strip_prefix(self.prefix.as_str())?).ok()?;
        let query = (!version.is_empty()).then(|| version.to_owned());
        Some(FilePath { query, ..path })
    }

    pub async fn open(&self, path: &FilePath) -> Result<Download> {
        let key = self.key_of(path)?;
        let record = Record::default();
        let mut options = GetOptions { version: path.query.clone(), ..GetOptions::default() };
        options.extensions.insert(record.clone());
        let outcome = self.store.get_opts(&key, options).await;
        let exchange = record.take();
        let object = match outcome {
            Ok(object) => object,
            Err(error) => return Err(self.failure(&error, exchange, path)),
        };
        let Exchange::Answered(answer) = exchange else {
            return Err(Error::internal("the S3 client returned an object without a request"));
        };
        let chunks = object.into_stream().map_err(broke_off).boxed();
        let download = Download { length: answer.length(), chunks };
        reply::file(answer.status, answer.headers, download).await
    }

    fn key_of(&self, path: &FilePath) -> Result<Path> {
        // The library refuses two slashes in a row, and would drop one at either end and so fetch another object.
        if path.has_empty_name() {
            let detail = "A key that has two slashes in a row, or begins or ends with one, cannot be fetched.";
            return Err(Error::new(ErrorKind::NotFound, detail));
        }
        let key = format!("{}{}", self.prefix, path.names.join("/"));
        Path::parse(key).map_err(|_| path.missing())
    }

    fn failure(&self, error: &object_store::Error, exchange: Exchange, path: &FilePath) -> Error {
        let what = match exchange {
            // The answer can quote the request's credentials, so it is not logged.
            Exchange::Answered(answer) => return refusal::explain(&answer, &self.region, path),
            Exchange::Unanswered => "cannot be reached at its endpoint",
            Exchange::NotBegun => "cannot be asked, because the server could get no AWS credentials",
        };
        if descriptors::prevented_a_connection(error) {
            return descriptors::none_left();
        }
        failed(what, Upstream::Unreachable).because(error)
    }
}

fn read_prefix(text: &str) -> Result<String, String> {
    let prefix = text.trim_end_matches('/');
    if prefix.is_empty() {
        return Ok(String::new());
    }
    match FilePath::new(prefix) {
        Ok(path) if !path.has_empty_name() => Ok(format!("{prefix}/")),
        _ => Err("its prefix may not have //, a backslash, a control character, or . or .. as a name".into()),
    }
}

fn configure(region: Option<&str>, endpoint: Option<&str>) -> Result<AmazonS3Builder, String> {
    // The library's own client would follow a redirect anywhere.
    let mut builder = AmazonS3Builder::from_env()
        .with_http_connector(Connector::new(client(Policy::none())?))
        .with_retry(RetryConfig { max_retries: RETRIES, ..RetryConfig::default() });
    // A secret that was saved with `echo` ends in a line break, at which the library panics.
    for key in [Key::AccessKeyId, Key::SecretAccessKey, Key::Token] {
        if let Some(value) = builder.get_config_value(&key) {
            builder = builder.with_config(key, value.trim());
        }
    }
    if let Some(region) = region {
        builder = builder.with_region(region);
    }
    if let Some(endpoint) = endpoint {
        let url = Url::parse(endpoint).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("its endpoint must begin with http:// or https://")?;
        builder = builder.with_config(Key::S3Endpoint, url.as_str().trim_end_matches('/'));
    }
    Ok(builder)
}

fn broke_off(error: object_store::Error) -> Error {
    failed("broke off", Upstream::Unreachable).because(error)
}
