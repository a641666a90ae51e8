//! The HTTP client of origins and buckets.

use std::time::Duration;

use reqwest::redirect::Policy;
use reqwest::{Client, ClientBuilder};

use super::Setup;
use crate::process;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// An idle connection keeps its descriptor and its read buffer, of up to 400 KiB.
const MOST_IDLE_CONNECTIONS: usize = 64;
const USER_AGENT: &str = concat!("pantograph/", env!("CARGO_PKG_VERSION"));

pub fn builder(setup: &Setup, redirects: Policy) -> ClientBuilder {
    process::choose_cryptography();
    Client::builder()
        .redirect(redirects)
        .referer(false)
        .user_agent(setup.user_agent.as_deref().unwrap_or(USER_AGENT))
        .connect_timeout(CONNECT_TIMEOUT)
        .pool_max_idle_per_host(MOST_IDLE_CONNECTIONS)
}

pub fn build(builder: ClientBuilder) -> Result<Client, String> {
    builder
        .build()
        .map_err(|error| format!("no HTTP client can be made ({error}); are the system's CA certificates installed?"))
}
