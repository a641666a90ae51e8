//! `pantograph health`: asks the local server's `/readyz`, for containers that have no curl.

use std::error::Error;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use reqwest::redirect::Policy;
use reqwest::{Client, StatusCode};

use crate::config::{Config, StartError};

/// For connecting, and for each wait for the reply.
const TIMEOUT: Duration = Duration::from_secs(3);
/// Stands for the server's address in the URL, which could not hold an IPv6 zone.
const HOST: &str = "localhost";

pub fn run(config: &Config) -> Result<(), StartError> {
    let address = config.listen();
    match probe(reachable(address)) {
        Ok(()) => Ok(()),
        Err(error) => Err(StartError(format!("{address} is not ready: {}", root_cause(error.as_ref())))),
    }
}

/// A server that listens on every address is reached on the loopback one.
fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        let loopback = match address {
            SocketAddr::V4(_) => IpAddr::V4(Ipv4Addr::LOCALHOST),
            SocketAddr::V6(_) => IpAddr::V6(Ipv6Addr::LOCALHOST),
        };
        address.set_ip(loopback);
    }
    address
}

fn probe(address: SocketAddr) -> Result<(), Box<dyn Error>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(ask_readiness(address))
}

async fn ask_readiness(address: SocketAddr) -> Result<(), Box<dyn Error>> {
    let url = format!("http://{HOST}:{}/readyz", address.port());
    let reply = client(address)?.get(url).send().await?;
    let status = reply.status();
    let body = reply.text().await?;
    if status == StatusCode::OK {
        return Ok(());
    }
    match body.lines().last() {
        Some(line) => Err(line.into()),
        None => Err(status.to_string().into()),
    }
}

fn client(address: SocketAddr) -> reqwest::Result<Client> {
    // reqwest needs a provider even for plain HTTP. This fails only if one has been chosen already.
    #[allow(deprecated, reason = "the probe speaks no TLS, and ring is the provider that is built in")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder()
        .resolve(HOST, address)
        .no_proxy()
        .redirect(Policy::none())
        // Otherwise the system's CA certificates are loaded, and a machine may have none.
        .tls_certs_only([])
        .connect_timeout(TIMEOUT)
        .read_timeout(TIMEOUT)
        .build()
}

/// reqwest's own message says only that the request failed.
fn root_cause(mut error: &dyn Error) -> String {
    while let Some(cause) = error.source() {
        error = cause;
    }
    error.to_string()
}
