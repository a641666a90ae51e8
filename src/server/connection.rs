//! One client's socket: notes when it was last of use, and gives up on a client that does not read its reply.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::sync::Notify;
use tokio::time::{Instant, Sleep, sleep_until};

/// Fewer bytes than this are a trickle, and do not count as use.
const USEFUL_BYTES: usize = 4096;

pub struct Activity {
    clock: Mutex<Clock>,
    /// Tells the connection to make room for another.
    pub evicted: Notify,
}

/// Runs while we wait for the client, and stands while the client waits for us.
struct Clock {
    last_of_use: Instant,
    stopped_at: Option<Instant>,
}

impl Default for Activity {
    fn default() -> Self {
        Self { clock: Mutex::new(Clock { last_of_use: Instant::now(), stopped_at: None }), evicted: Notify::new() }
    }
}

impl Activity {
    /// Says whether it is the client that waits.
    pub fn set_served(&self, served: bool) {
        let mut clock = self.clock.lock();
        if served {
            clock.stopped_at.get_or_insert_with(Instant::now);
        } else if let Some(stopped_at) = clock.stopped_at.take() {
            clock.last_of_use += stopped_at.elapsed();
        }
    }

    pub fn was_of_use(&self) {
        let mut clock = self.clock.lock();
        clock.last_of_use = clock.stopped_at.unwrap_or_else(Instant::now);
    }

    /// Since when we have been waiting for the client, if we are.
    pub fn idle_since(&self) -> Option<Instant> {
        let clock = self.clock.lock();
        clock.stopped_at.is_none().then_some(clock.last_of_use)
    }
}

pub struct Connection {
    socket: TcpStream,
    activity: Arc<Activity>,
    /// For each pause in sending a reply, and for all of it.
    patience: (Duration, Duration),
    /// When the reply now being sent first had to wait.
    held_up_since: Option<Instant>,
    pause: Option<Pin<Box<Sleep>>>,
    moved: usize,
}

impl Connection {
    pub fn new(socket: TcpStream, activity: Arc<Activity>, patience: (Duration, Duration)) -> Self {
        Self { socket, activity, patience, held_up_since: None, pause: None, moved: 0 }
    }

    fn count(&mut self, bytes: usize) {
        self.moved += bytes;
        if self.moved >= USEFUL_BYTES {
            self.moved = 0;
            self.activity.was_of_use();
        }
    }
}

impl AsyncRead for Connection {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        let read = Pin::new(&mut self.socket).poll_read(context, buffer);
        self.count(buffer.filled().len() - before);
        read
    }
}

impl AsyncWrite for Connection {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.socket).poll_write_vectored(context, slices);
        if let Poll::Ready(outcome) = &written {
            self.pause = None;
            self.count(*outcome.as_ref().unwrap_or(&0));
            return written;
        }
        let now = Instant::now();
        let until = Instant::min(now + self.patience.0, *self.held_up_since.get_or_insert(now) + self.patience.1);
        let pause = self.pause.get_or_insert_with(|| Box::pin(sleep_until(until)));
        pause.as_mut().poll(context).map(|()| Err(io::ErrorKind::TimedOut.into()))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    /// hyper flushes once it has written all that it has.
    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.held_up_since = None;
        Pin::new(&mut self.socket).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(context)
    }
}
