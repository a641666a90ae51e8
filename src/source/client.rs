//! The HTTP client of origins and buckets.

use std::time::Duration;

use reqwest::Client;
use reqwest::redirect::Policy;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// An idle connection keeps its descriptor and its read buffer, of up to 400 KiB.
const MOST_IDLE_CONNECTIONS: usize = 64;
const USER_AGENT: &str = concat!("pantograph/", env!("CARGO_PKG_VERSION"));

pub fn client(redirects: Policy) -> Result<Client, String> {
    // This fails only if a program that embeds the server has chosen a provider already.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds quickly with a C compiler alone")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder()
        .redirect(redirects)
        .user_agent(USER_AGENT)
        .connect_timeout(CONNECT_TIMEOUT)
        .pool_max_idle_per_host(MOST_IDLE_CONNECTIONS)
        .build()
        .map_err(|error| format!("no HTTP client can be made ({error}); are the system's CA certificates installed?"))
}
