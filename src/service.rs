//! Wires the settings, the engine and the HTTP server together.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use tokio::net::{TcpListener, TcpSocket};
use tokio::task::JoinSet;

use crate::codec;
use crate::config::{Config, StartError};
use crate::engine::Engine;
use crate::server::{self, App, Patience};

/// A burst of connections waits in the kernel instead of being dropped and tried again a second later.
const BACKLOG: u32 = 4096;

/// A server that has its ports, and answers once it [runs](Server::run).
pub struct Server {
    config: Config,
    app: Arc<App>,
    router: axum::Router,
    listener: TcpListener,
    metrics_listener: Option<TcpListener>,
    address: SocketAddr,
}

impl Server {
    /// Loads what the settings refer to, and opens the ports. It needs a multi-threaded Tokio runtime.
    pub async fn bind(config: Config) -> Result<Self, StartError> {
        let settings = &config.sections.server;
        let app = Arc::new(config.app()?);
        let router = server::router(&app, &config.sections.cors.origins, settings.metrics_listen.is_none());
        let (listener, address) = listen("server.listen", settings.listen)?;
        let metrics_listener =
            settings.metrics_listen.map(|address| listen("server.metrics_listen", address)).transpose()?;
        Ok(Self {
            config,
            app,
            router,
            listener,
            metrics_listener: metrics_listener.map(|(listener, _)| listener),
            address,
        })
    }

    /// The address that is listened on, with the real port if the settings said 0.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub(crate) fn engine(&self) -> Arc<Engine> {
        Arc::clone(&self.app.engine)
    }

    /// Opens the devices and serves until `stop` ends. It then fails `/readyz`, accepts requests for
    /// `server.drain_delay` more, and returns when those in flight have been answered.
    pub async fn run(self, stop: impl Future<Output = ()>) -> Result<(), StartError> {
        let Self { config, app, router, listener, metrics_listener, address } = self;
        let (settings, limits) = (&config.sections.server, &config.sections.limits);
        let patience = Patience {
            connections: settings.connections.get(),
            headers: settings.header_timeout,
            pause: limits.idle_timeout,
            reply: limits.upload_timeout,
        };
        let patience = patience.within(app.engine.memory_budget());
        let mut background = JoinSet::new();
        background.spawn(app.metrics.clone().keep_up());
        if let Some(listener) = metrics_listener {
            background.spawn(server::serve(listener, server::metrics_router(&app), patience, std::future::pending()));
        }
        let drained = async {
            stop.await;
            app.draining.store(true, Ordering::Relaxed);
            tracing::info!("stopping");
            tokio::time::sleep(settings.drain_delay).await;
        };
        let (engine, choice, gpu) = (Arc::clone(&app.engine), settings.device, config.sections.gpu.clone());
        let started = async {
            let started = tokio::task::spawn_blocking(move || engine.start(choice, &gpu)).await;
            let devices = started.map_err(|error| StartError(error.to_string()))?.map_err(StartError)?;
            tracing::info!("serving http://{address} on {devices}");
            mention_what_is_missing();
            std::future::pending().await
        };
        tokio::select! {
            () = server::serve(listener, router, patience, drained) => Ok(()),
            failed = started => failed,
        }
    }
}

fn listen(setting: &str, address: SocketAddr) -> Result<(TcpListener, SocketAddr), StartError> {
    let open = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        let bound = socket.local_addr()?;
        Ok((socket.listen(BACKLOG)?, bound))
    };
    open().map_err(|error: std::io::Error| StartError(format!("{setting}: cannot listen on {address}: {error}")))
}

fn mention_what_is_missing() {
    if cfg!(built_without_nasm) {
        tracing::warn!(
            "built without nasm, so the CPU encodes JPEG more slowly; install it, then run cargo clean and build again"
        );
    }
    if !codec::has_libheif() {
        tracing::warn!("libheif is not installed (Debian: libheif1), so HEIC and AVIF uploads get a 415");
    }
}
