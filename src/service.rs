//! Wires the settings, the engine and the HTTP server together.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::net::{TcpListener, TcpSocket};
use tokio::task::JoinSet;

use crate::codec;
use crate::config::{Config, StartError};
use crate::engine::Engine;
use crate::process::descriptors;
use crate::server::{self, App, Patience, Routing};

/// A burst of connections waits in the kernel instead of being dropped and tried again a second later.
const BACKLOG: u32 = 4096;
/// The metrics port may have one connection for this many of the main port's, up to a few scrapers' worth.
const CONNECTIONS_PER_SCRAPER: usize = 4;
const MOST_SCRAPERS: usize = 64;

/// A server that has its ports, and answers once it [runs](Server::run).
pub struct Server {
    config: Config,
    app: Arc<App>,
    router: axum::Router,
    port: Port,
    metrics_port: Option<Port>,
}

impl Server {
    /// Loads what the settings refer to, and opens the ports. It needs a multi-threaded Tokio runtime.
    pub async fn bind(config: Config) -> Result<Self, StartError> {
        let settings = &config.sections.server;
        let app = Arc::new(config.app()?);
        let routing = Routing {
            has_own_routes: settings.own_routes,
            has_metrics: settings.metrics_listen.is_none(),
            cors_origins: &config.sections.cors.origins,
            ignored_parameters: &settings.ignored_parameters,
        };
        let router = server::router(&app, &routing);
        let port = Port::open("server.listen", settings.listen)?;
        let metrics_port = match settings.metrics_listen {
            Some(address) => Some(Port::open("server.metrics_listen", address)?),
            None => None,
        };
        Ok(Self { config, app, router, port, metrics_port })
    }

    /// The address that is listened on, with the real port if the settings said 0.
    pub fn address(&self) -> SocketAddr {
        self.port.address
    }

    pub(crate) fn engine(&self) -> Arc<Engine> {
        Arc::clone(&self.app.engine)
    }

    /// Opens the devices and serves until `stop` ends. It then fails `/readyz`, accepts requests for
    /// `server.drain_delay` more, and returns when those in flight have been answered.
    pub async fn run(self, stop: impl Future<Output = ()>) -> Result<(), StartError> {
        let Self { config, app, router, port, metrics_port } = self;
        let patience = within_descriptors(patience(&config).within(app.engine.memory_budget()));
        // Dropping the set ends its tasks.
        let mut background = JoinSet::new();
        background.spawn(app.metrics.clone().keep_up());
        background.spawn(app.cache.keep_up());
        if let Some(Port { listener, .. }) = metrics_port {
            let connections = patience.connections.div_ceil(CONNECTIONS_PER_SCRAPER).min(MOST_SCRAPERS);
            let for_scrapers = Patience { connections, ..patience };
            let metrics = server::metrics_router(&app);
            background.spawn(server::serve(
                listener,
                metrics,
                Arc::clone(&app.engine),
                for_scrapers,
                std::future::pending(),
            ));
        }
        let drained = drain(&app, stop, config.sections.server.drain_delay);
        // The port answers the probes while the devices are being opened.
        tokio::select! {
            () = server::serve(port.listener, router, Arc::clone(&app.engine), patience, drained) => {}
            Err(error) = start_engine(&app, &config, port.address) => return Err(error),
        }
        app.cache.finish().await;
        let _ = tokio::task::spawn_blocking(move || app.spans.finish()).await;
        Ok(())
    }
}

fn patience(config: &Config) -> Patience {
    let settings = &config.sections.server;
    let limits = &config.sections.limits;
    Patience {
        connections: settings.connections.get(),
        headers: settings.header_timeout,
        pause: limits.idle_timeout,
        reply: limits.upload_timeout,
    }
}

fn within_descriptors(patience: Patience) -> Patience {
    let connections = descriptors::most_connections();
    if connections >= patience.connections {
        return patience;
    }
    tracing::warn!("the limit on open files (ulimit -n) leaves room for only {connections} connections");
    Patience { connections, ..patience }
}

async fn start_engine(app: &App, config: &Config, address: SocketAddr) -> Result<(), StartError> {
    let engine = Arc::clone(&app.engine);
    let choice = config.sections.server.device;
    let gpu = config.sections.gpu.clone();
    let task = tokio::task::spawn_blocking(move || engine.start(choice, &gpu));
    let started = task.await.map_err(|error| StartError(error.to_string()))?;
    let devices = started.map_err(StartError)?;
    tracing::info!("serving http://{address} on {devices}");
    mention_what_is_missing();
    Ok(())
}

/// Ends `delay` after `stop` does. `/readyz` fails in between.
async fn drain(app: &App, stop: impl Future<Output = ()>, delay: Duration) {
    stop.await;
    app.draining.store(true, Ordering::Relaxed);
    tracing::info!("stopping");
    tokio::time::sleep(delay).await;
}

struct Port {
    listener: TcpListener,
    /// With the real port if 0 was asked for.
    address: SocketAddr,
}

impl Port {
    fn open(setting: &str, address: SocketAddr) -> Result<Self, StartError> {
        Self::listen(address).map_err(|error| StartError(format!("{setting}: cannot listen on {address}: {error}")))
    }

    fn listen(wanted: SocketAddr) -> io::Result<Self> {
        let socket = match wanted {
            SocketAddr::V4(_) => TcpSocket::new_v4()?,
            SocketAddr::V6(_) => TcpSocket::new_v6()?,
        };
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(wanted)?;
        let address = socket.local_addr()?;
        let listener = socket.listen(BACKLOG)?;
        Ok(Self { listener, address })
    }
}

fn mention_what_is_missing() {
    if !codec::has_libheif() {
        tracing::warn!("libheif is not installed (Debian: libheif1), so HEIC and AVIF uploads get a 415");
    }
}
