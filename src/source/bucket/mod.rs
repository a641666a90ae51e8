//! A bucket of S3, Google Cloud Storage or Azure Blob Storage as a source, or every bucket of an account.

mod address;
mod cloud;
mod exchange;
mod refusal;

use std::sync::Arc;

pub use address::Address;
use cloud::{Account, Cloud};
use exchange::{Exchange, Record};
use futures_util::{StreamExt, TryStreamExt};
use moka::sync::Cache;
use object_store::path::Path;
use object_store::{GetOptions, ObjectStore};
use reqwest::StatusCode;

use super::download::{Download, Opened, failed};
use super::path::FilePath;
use super::{About, Setup, descriptors, reply};
use crate::model::{Error, ErrorKind, Result, Upstream};

/// A wildcard keeps the clients of so many buckets, each with the credentials that it has fetched.
const MOST_CLIENTS: u64 = 256;

pub struct Bucket {
    cloud: Cloud,
    /// `None` for any.
    name: Option<String>,
    /// Empty, or ends in a slash.
    prefix: String,
    account: Account,
    clients: Cache<String, Arc<dyn ObjectStore>>,
}

/// A client for the bucket at `address`, and what the keys under that begin with.
pub fn open_store(address: &Address<'_>, setup: &Setup) -> Result<(Arc<dyn ObjectStore>, String), String> {
    if !address.names_a_bucket() {
        return Err("it names no bucket".into());
    }
    Ok((Account::new(address.cloud, setup)?.open(address.bucket)?, address.prefix()?))
}

impl Bucket {
    pub fn new(address: &Address<'_>, setup: &Setup) -> Result<Self, String> {
        let name = (address.bucket != "*").then(|| address.bucket.to_owned());
        if name.is_some() && !address.names_a_bucket() {
            return Err("its location names no bucket".into());
        }
        let prefix = address.prefix()?;
        let account = Account::new(address.cloud, setup)?;
        // A mistake in the credentials shows now, whichever bucket they are tried with.
        account.open(name.as_deref().unwrap_or("any"))?;
        Ok(Self { cloud: address.cloud, name, prefix, account, clients: Cache::new(MOST_CLIENTS) })
    }

    pub fn is_wildcard(&self) -> bool {
        self.name.is_none()
    }

    /// The rest of an address that lies under the prefix. As in imgproxy, what follows a `?` is a version.
    pub fn locate(&self, text: &str) -> Option<FilePath> {
        let address = Address::read(text).filter(|address| address.cloud == self.cloud && address.names_a_bucket())?;
        if self.name.as_ref().is_some_and(|name| !address.bucket.eq_ignore_ascii_case(name)) {
            return None;
        }
        let (key, version) = address.rest.split_once('?').unwrap_or((address.rest, ""));
        let path = FilePath::new(key.strip_prefix(self.prefix.as_str())?).ok()?;
        let server = self.is_wildcard().then(|| address.bucket.to_owned());
        let query = (!version.is_empty()).then(|| version.to_owned());
        Some(FilePath { server, query, ..path })
    }

    pub async fn open(&self, path: &FilePath, known: Option<&About>) -> Result<Opened> {
        let key = self.key_of(path)?;
        let record = Record::default();
        let if_none_match = known.and_then(|known| known.etag.clone());
        let date = known.and_then(About::telling_date).filter(|_| if_none_match.is_none());
        let if_modified_since = date.and_then(|date| httpdate::parse_http_date(date).ok()).map(Into::into);
        let mut options =
            GetOptions { version: path.query.clone(), if_none_match, if_modified_since, ..GetOptions::default() };
        options.extensions.insert(record.clone());
        let outcome = self.client_for(path)?.get_opts(&key, options).await;
        let exchange = record.take();
        if let (Some(known), Exchange::Answered(answer)) = (known, &exchange)
            && answer.status == StatusCode::NOT_MODIFIED
        {
            let is_confirmed = known.is_confirmed_by(&answer.headers);
            return if is_confirmed { Ok(Opened::Unchanged) } else { Box::pin(self.open(path, None)).await };
        }
        let object = match outcome {
            Ok(object) => object,
            Err(error) => return Err(self.failure(&error, exchange, path)),
        };
        let Exchange::Answered(answer) = exchange else {
            return Err(Error::internal("the bucket's client returned an object without a request"));
        };
        let about = About::in_headers(&answer.headers);
        let chunks = object.into_stream().map_err(broke_off).boxed();
        let download = Download { length: answer.length(), chunks };
        Ok(Opened::File(reply::file(answer.status, answer.headers, download).await?, about))
    }

    fn client_for(&self, path: &FilePath) -> Result<Arc<dyn ObjectStore>> {
        let name = self.name.as_ref().or(path.server.as_ref()).ok_or_else(|| path.missing())?;
        self.clients
            .try_get_with_by_ref(name, || self.account.open(name))
            .map_err(|cause| path.missing().because(cause))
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
            Exchange::Answered(answer) => return refusal::explain(&answer, &self.account.region(), path),
            Exchange::Unanswered => "cannot be reached at its endpoint".to_owned(),
            Exchange::NotBegun => {
                format!("cannot be asked, because the server could get no {} credentials", self.cloud)
            }
        };
        if descriptors::prevented_a_connection(error) {
            return descriptors::none_left();
        }
        failed(&what, Upstream::Unreachable).because(error)
    }
}

fn broke_off(error: object_store::Error) -> Error {
    failed("broke off", Upstream::Unreachable).because(error)
}
