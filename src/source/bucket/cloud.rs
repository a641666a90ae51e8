//! Clients for the three clouds' object stores. Each takes its credentials from that cloud's usual variables.

use std::sync::Arc;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as AmazonKey};
use object_store::azure::{AzureConfigKey as AzureKey, MicrosoftAzureBuilder};
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey};
use object_store::{ObjectStore, RetryConfig};
use reqwest::redirect::Policy;
use url::Url;

use super::exchange::Connector;
use crate::source::{Setup, client};

const RETRIES: usize = 2;
/// The library's choice, when nothing names one.
const DEFAULT_REGION: &str = "us-east-1";

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::Display)]
#[strum(ascii_case_insensitive)]
pub enum Cloud {
    #[strum(serialize = "s3", to_string = "AWS")]
    Amazon,
    #[strum(serialize = "gs", to_string = "Google Cloud")]
    Google,
    #[strum(serialize = "abs", to_string = "Azure")]
    Azure,
}

/// All that makes a client but the bucket's name.
#[derive(Clone)]
pub enum Account {
    Amazon(Box<AmazonS3Builder>),
    Google(Box<GoogleCloudStorageBuilder>),
    Azure(Box<MicrosoftAzureBuilder>),
}

impl Account {
    pub fn new(cloud: Cloud, setup: &Setup) -> Result<Self, String> {
        // The library's own client would follow a redirect anywhere.
        let connector = Connector::new(client::build(client::builder(setup, Policy::none()))?, cloud != Cloud::Amazon);
        let retry = RetryConfig { max_retries: RETRIES, ..RetryConfig::default() };
        let endpoint = setup.endpoint.as_deref().map(read_endpoint).transpose()?;
        // The three builders share no trait.
        macro_rules! configured {
            ($builder:expr, $secrets:expr, $with_endpoint:expr) => {{
                let mut builder = $builder.with_http_connector(connector).with_retry(retry);
                for (key, value) in &setup.cloud {
                    let key = key.parse().map_err(|_| format!("cloud.{key} is not a setting of {cloud}"))?;
                    builder = builder.with_config(key, value.trim());
                }
                // A secret that was saved with `echo` ends in a line break, at which the library panics.
                for key in $secrets {
                    if let Some(value) = builder.get_config_value(&key) {
                        builder = builder.with_config(key, value.trim());
                    }
                }
                Box::new(endpoint.into_iter().fold(builder, $with_endpoint))
            }};
        }
        Ok(match cloud {
            Cloud::Amazon => {
                let builder = setup.region.iter().fold(AmazonS3Builder::from_env(), |it, name| it.with_region(name));
                let secrets = [AmazonKey::AccessKeyId, AmazonKey::SecretAccessKey, AmazonKey::Token];
                Self::Amazon(configured!(builder, secrets, |it, url| it.with_config(AmazonKey::S3Endpoint, url)))
            }
            Cloud::Google => {
                let builder = GoogleCloudStorageBuilder::from_env();
                Self::Google(configured!(builder, [GoogleConfigKey::BearerToken], |it, url| it.with_base_url(&url)))
            }
            Cloud::Azure => {
                let secrets = [
                    AzureKey::AccountName,
                    AzureKey::AccessKey,
                    AzureKey::Token,
                    AzureKey::SasKey,
                    AzureKey::ClientSecret,
                ];
                Self::Azure(configured!(azure_from_variables(), secrets, |it, url| it.with_endpoint(url)))
            }
        })
    }

    pub fn open(&self, bucket: &str) -> Result<Arc<dyn ObjectStore>, String> {
        let store: object_store::Result<Arc<dyn ObjectStore>> = match self.clone() {
            Self::Amazon(builder) => builder.with_bucket_name(bucket).build().map(|store| Arc::new(store) as _),
            Self::Google(builder) => builder.with_bucket_name(bucket).build().map(|store| Arc::new(store) as _),
            Self::Azure(builder) => builder.with_container_name(bucket).build().map(|store| Arc::new(store) as _),
        };
        store.map_err(|error| error.to_string())
    }

    /// The one that requests are signed for, in the cloud that has such a thing.
    pub fn region(&self) -> String {
        let named = match self {
            Self::Amazon(builder) => builder.get_config_value(&AmazonKey::Region),
            Self::Google(_) | Self::Azure(_) => None,
        };
        named.unwrap_or_else(|| DEFAULT_REGION.to_owned())
    }
}

/// Azure's own command line has shorter names for two variables than the library has.
fn azure_from_variables() -> MicrosoftAzureBuilder {
    let mut builder = MicrosoftAzureBuilder::from_env();
    for (name, key) in [("AZURE_STORAGE_ACCOUNT", AzureKey::AccountName), ("AZURE_STORAGE_KEY", AzureKey::AccessKey)] {
        if let (None, Ok(value)) = (builder.get_config_value(&key), std::env::var(name)) {
            builder = builder.with_config(key, value);
        }
    }
    builder
}

fn read_endpoint(text: &str) -> Result<String, String> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("its endpoint must begin with http:// or https://")?;
    Ok(url.as_str().trim_end_matches('/').to_owned())
}
