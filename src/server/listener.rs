//! Accepts connections up to a cap, and lets them finish when the server stops.

use std::collections::{HashMap, HashSet};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::response::Response;
use futures_util::TryFutureExt;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::{self, JoinError, JoinSet};
use tokio::time::{Instant, sleep, sleep_until};

use super::activity::Activity;
use super::connection::Connection;
use super::give_way::{self, Claiming};
use crate::engine::Engine;

/// hyper's buffer for one connection. Smaller ones cost system calls on large uploads.
const READ_BUFFER_BYTES: usize = 256 << 10;
/// However small the memory budget is, it allows this many.
const FEWEST_CONNECTIONS: u64 = 64;
/// A connection that has been quiet for less than this is about to be of use, and is not closed to make room.
const LEAST_IDLE: Duration = Duration::from_millis(100);
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(10);
/// While requests wait for memory, slow readers are looked for this often.
const RELIEVE_EVERY: Duration = Duration::from_millis(25);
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
        let affordable = (memory_bytes / 2 / READ_BUFFER_BYTES as u64).max(FEWEST_CONNECTIONS);
        Self { connections: self.connections.min(affordable as usize), ..self }
    }
}

/// Serves until `stop`, and then until every request in flight has been answered.
pub async fn serve(
    listener: TcpListener,
    router: Router,
    engine: Arc<Engine>,
    patience: Patience,
    stop: impl Future<Output = ()>,
) {
    let mut stop = pin!(stop);
    let mut connections = Connections::new(router, Arc::clone(&engine), patience);
    // Accepted, but without room so far.
    let mut waiting: Option<TcpStream> = None;
    loop {
        if waiting.is_some() && connections.is_full() {
            connections.evict_idlest();
        } else if let Some(socket) = waiting.take() {
            connections.start(socket);
        }
        tokio::select! {
            () = &mut stop => break,
            Some(ended) = connections.tasks.join_next_with_id() => connections.forget(ended),
            () = sleep(LOOK_AGAIN_AFTER), if waiting.is_some() => {}
            () = memory_wanted(&engine, connections.next_relief), if connections.giving_way.is_empty() => {
                connections.relieve_memory();
            }
            accepted = listener.accept(), if waiting.is_none() => match accepted {
                Ok((socket, _)) => waiting = Some(socket),
                // Most likely the process is out of file descriptors.
                Err(_) => {
                    connections.evict_idlest();
                    sleep(LOOK_AGAIN_AFTER).await;
                }
            },
        }
    }
    let backlog = close(listener, patience.connections);
    for socket in waiting.into_iter().chain(backlog) {
        connections.start(socket);
    }
    connections.finish().await;
}

async fn memory_wanted(engine: &Engine, not_before: Instant) {
    engine.memory_wanted().await;
    sleep_until(not_before).await;
}

/// Returns up to `most` connections that the kernel has already accepted for us, which closing would reset.
fn close(listener: TcpListener, most: usize) -> Vec<TcpStream> {
    let Ok(listener) = listener.into_std() else { return Vec::new() };
    let mut backlog = Vec::new();
    for _ in 0..most {
        let Ok((socket, _)) = listener.accept() else { break };
        if socket.set_nonblocking(true).is_ok()
            && let Ok(socket) = TcpStream::from_std(socket)
        {
            backlog.push(socket);
        }
    }
    backlog
}

/// The open connections, each with its task.
struct Connections {
    router: Router,
    engine: Arc<Engine>,
    patience: Patience,
    tasks: JoinSet<()>,
    activities: HashMap<task::Id, Arc<Activity>>,
    /// Told to close for their memory. No others are chosen until these have paid it back.
    giving_way: HashSet<task::Id>,
    next_relief: Instant,
    /// Dropping it tells every connection that the server stops.
    serving: watch::Sender<()>,
}

impl Connections {
    fn new(router: Router, engine: Arc<Engine>, patience: Patience) -> Self {
        Self {
            router,
            engine,
            patience,
            tasks: JoinSet::new(),
            activities: HashMap::new(),
            giving_way: HashSet::new(),
            next_relief: Instant::now(),
            serving: watch::Sender::new(()),
        }
    }

    fn is_full(&self) -> bool {
        self.tasks.len() >= self.patience.connections
    }

    fn start(&mut self, socket: TcpStream) {
        let activity = Arc::new(Activity::default());
        let stopped = self.serving.subscribe();
        let engine = Arc::clone(&self.engine);
        let conversation = converse(socket, self.router.clone(), engine, Arc::clone(&activity), self.patience, stopped);
        let id = self.tasks.spawn(conversation).id();
        self.activities.insert(id, activity);
    }

    fn forget(&mut self, ended: Result<(task::Id, ()), JoinError>) {
        let id = match ended {
            Ok((id, ())) => id,
            Err(error) => error.id(),
        };
        self.activities.remove(&id);
        self.giving_way.remove(&id);
    }

    /// A client that is reading its reply is the last to go.
    fn evict_idlest(&self) {
        let idle = self.activities.values().filter_map(|activity| Some((activity.idle_since()?, activity)));
        if let Some((since, idlest)) = idle.min_by_key(|(since, activity)| (activity.is_reading(), *since))
            && since.elapsed() >= LEAST_IDLE
        {
            idlest.evicted.notify_one();
        }
    }

    fn relieve_memory(&mut self) {
        if let Some(shortfall) = self.engine.memory_shortfall() {
            self.giving_way.extend(give_way::choose(&self.activities, shortfall));
        }
        for id in &self.giving_way {
            self.activities[id].evicted.notify_one();
        }
        if self.giving_way.is_empty() {
            self.next_relief = Instant::now() + RELIEVE_EVERY;
        } else {
            tracing::info!(connections = self.giving_way.len(), "closing slow readers, whose memory others wait for");
        }
    }

    async fn finish(self) {
        let Self { mut tasks, serving, .. } = self;
        drop(serving);
        while tasks.join_next().await.is_some() {}
    }
}

async fn converse(
    socket: TcpStream,
    router: Router,
    engine: Arc<Engine>,
    activity: Arc<Activity>,
    patience: Patience,
    mut stopped: watch::Receiver<()>,
) {
    let _ = socket.set_nodelay(true);
    let router = TowerToHyperService::new(router);
    let service = service_fn(|mut request: hyper::Request<hyper::body::Incoming>| {
        request.extensions_mut().insert(Arc::clone(&activity));
        let engine = Arc::clone(&engine);
        let activity = Arc::clone(&activity);
        router.call(request).map_ok(move |response: Response| response.map(|body| Claiming { body, engine, activity }))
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
