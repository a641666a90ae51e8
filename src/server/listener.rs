//! Accepts connections up to a cap, and lets them finish when the server stops.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::activity::Activity;
use super::connection::Connection;

/// hyper's buffer for one connection. Smaller ones cost system calls on large uploads.
const READ_BUFFER_BYTES: usize = 256 << 10;
/// A connection that has been quiet for less than this is about to be of use, and is not closed to make room.
const LEAST_IDLE: Duration = Duration::from_millis(100);
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(10);
/// When the server stops, a connection that has yet to send its first request gets this long to do so.
const LAST_CALL: Duration = Duration::from_millis(250);

#[derive(Clone, Copy)]
pub struct Patience {
    pub connections: usize,
    pub headers: Duration,
    pub pause: Duration,
    pub reply: Duration,
}

impl Patience {
    /// Connections' buffers lie outside the memory budget, so a small budget allows fewer of them.
    pub fn within(self, memory_bytes: u64) -> Self {
        Self {
            connections: self.connections.min((memory_bytes / 2 / READ_BUFFER_BYTES as u64).max(64) as usize),
            ..self
        }
    }
}

/// Serves until `stop`, and then until every request in flight has been answered.
pub async fn serve(listener: TcpListener, router: Router, patience: Patience, stop: impl Future<Output = ()>) {
    let (mut stop, (stopping, stopped)) = (pin!(stop), watch::channel(()));
    let (mut tasks, mut open) = (JoinSet::new(), HashMap::new());
    let mut waiting: Option<TcpStream> = None;
    loop {
        if let Some(socket) = waiting.take_if(|_| tasks.len() < patience.connections) {
            let activity = Arc::new(Activity::default());
            let task = tasks.spawn(converse(socket, router.clone(), Arc::clone(&activity), patience, stopped.clone()));
            open.insert(task.id(), activity);
        } else if waiting.is_some() {
            evict_idlest(&open);
        }
        tokio::select! {
            () = &mut stop => break,
            Some(ended) = tasks.join_next_with_id() => drop(open.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id))),
            () = sleep(LOOK_AGAIN_AFTER), if waiting.is_some() => {}
            accepted = listener.accept(), if waiting.is_none() => match accepted {
                Ok((socket, _)) => waiting = Some(socket),
                // Most likely the process is out of file descriptors.
                Err(_) => {
                    evict_idlest(&open);
                    sleep(LOOK_AGAIN_AFTER).await;
                }
            },
        }
    }
    // The kernel has already accepted some connections for us, and closing the listener would reset them.
    let backlog = listener
        .into_std()
        .map(|listener| std::iter::from_fn(|| listener.accept().ok()).take(patience.connections).collect());
    let backlog: Vec<(std::net::TcpStream, _)> = backlog.unwrap_or_default();
    let backlog = backlog
        .into_iter()
        .filter_map(|(socket, _)| socket.set_nonblocking(true).and_then(|()| TcpStream::from_std(socket)).ok());
    for socket in waiting.into_iter().chain(backlog) {
        tasks.spawn(converse(socket, router.clone(), Arc::default(), patience, stopped.clone()));
    }
    drop(stopping);
    while tasks.join_next().await.is_some() {}
}

fn evict_idlest(open: &HashMap<tokio::task::Id, Arc<Activity>>) {
    let idle = open.values().filter_map(|activity| Some((activity.idle_since()?, activity)));
    if let Some((_, activity)) = idle.min_by_key(|(since, _)| *since).filter(|(since, _)| since.elapsed() >= LEAST_IDLE)
    {
        activity.evicted.notify_one();
    }
}

async fn converse(
    socket: TcpStream,
    router: Router,
    activity: Arc<Activity>,
    patience: Patience,
    mut stopped: watch::Receiver<()>,
) {
    let _ = socket.set_nodelay(true);
    let router = TowerToHyperService::new(router);
    let service = service_fn(|mut request: hyper::Request<hyper::body::Incoming>| {
        request.extensions_mut().insert(Arc::clone(&activity));
        router.call(request)
    });
    let io = TokioIo::new(Connection::new(socket, Arc::clone(&activity), patience.pause, patience.reply));
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(patience.headers).max_buf_size(READ_BUFFER_BYTES);
    let mut connection = pin!(builder.serve_connection(io, service));
    let last_call = async {
        let _ = stopped.changed().await;
        sleep(LAST_CALL).await;
    };
    tokio::select! {
        _ = &mut connection => return,
        () = activity.evicted.notified() => return,
        () = last_call => connection.as_mut().graceful_shutdown(),
    }
    let _ = connection.await;
}
