//! One client's socket: notes when it was last of use, and gives up on a client that does not read its reply.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{Instant, Sleep, sleep_until};

use super::activity::Activity;

/// Fewer bytes than this are a trickle, and do not count as use.
const USEFUL_BYTES: usize = 4096;

pub struct Connection {
    socket: TcpStream,
    activity: Arc<Activity>,
    /// In sending a reply.
    longest_pause: Duration,
    longest_reply: Duration,
    /// When the reply now being sent first had to wait.
    held_up_since: Option<Instant>,
    pause: Option<Pin<Box<Sleep>>>,
    /// Bytes read or written since the connection was last of use.
    moved: usize,
}

impl Connection {
    pub fn new(socket: TcpStream, activity: Arc<Activity>, longest_pause: Duration, longest_reply: Duration) -> Self {
        Self { socket, activity, longest_pause, longest_reply, held_up_since: None, pause: None, moved: 0 }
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
            if let Ok(bytes) = outcome {
                self.count(*bytes);
            }
            return written;
        }
        let now = Instant::now();
        let held_up_since = *self.held_up_since.get_or_insert(now);
        let until = Instant::min(now + self.longest_pause, held_up_since + self.longest_reply);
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
