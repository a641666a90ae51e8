//! An S3 bucket as a source, with the usual AWS credentials.

use futures_util::{StreamExt, TryStreamExt};
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey as Key};
use object_store::client::{HttpClient, HttpConnector};
use object_store::path::Path;
use object_store::{ClientOptions, GetOptions, ObjectStore, RetryConfig};
use url::Url;

use super::client::client;
use super::download::{Download, failed};
use super::path::{FilePath, names_of_base};
use crate::model::{Error, Result, Upstream};

const RETRIES: usize = 2;

pub struct Bucket {
    pub base: Url,
    prefix: Vec<String>,
    store: AmazonS3,
}

/// The library's own client would follow a redirect anywhere.
#[derive(Debug)]
struct WithoutRedirects(reqwest::Client);

impl HttpConnector for WithoutRedirects {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.0.clone()))
    }
}

impl Bucket {
    pub fn new(base: Url, region: Option<&str>, endpoint: Option<&str>) -> Result<Self, String> {
        let mut builder = AmazonS3Builder::from_env()
            .with_bucket_name(base.host_str().ok_or("its location names no bucket")?)
            .with_http_connector(WithoutRedirects(client(reqwest::redirect::Policy::none())?))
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
        let store = builder.build().map_err(|error| error.to_string())?;
        let prefix = names_of_base(&base);
        Ok(Self { base, prefix, store })
    }

    pub async fn open(&self, path: &FilePath) -> Result<Download> {
        let names = [&self.prefix[..], &path.names].concat();
        let key = Path::parse(names.join("/")).map_err(|_| path.missing())?;
        let options = GetOptions { version: path.query.clone(), ..GetOptions::default() };
        let object = self.store.get_opts(&key, options).await.map_err(|error| refusal(error, path))?;
        let length = Some(object.meta.size);
        let chunks = object.into_stream().map_err(|error| failed("broke off", Upstream::Unreachable).because(error));
        Ok(Download { length, chunks: chunks.boxed() })
    }
}

fn refusal(error: object_store::Error, path: &FilePath) -> Error {
    match error {
        object_store::Error::NotFound { source, .. } if source.to_string().contains("NoSuchBucket") => {
            failed("has no such bucket", Upstream::Status(404))
        }
        object_store::Error::NotFound { .. } => path.missing(),
        object_store::Error::PermissionDenied { .. } | object_store::Error::Unauthenticated { .. } => {
            // The answer can quote the request's credentials, so it is not logged.
            failed("refused the server's credentials, or hides whether the file exists", Upstream::Status(403))
        }
        other => {
            failed("cannot be reached with this region, endpoint and credentials", Upstream::Unreachable).because(other)
        }
    }
}
