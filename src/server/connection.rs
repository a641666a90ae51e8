//! One client's socket: notes when it was last of use, and gives up on a client that does not read its reply.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{Instant, Sleep, sleep};

use super::activity::Activity;
use super::pace::{Meter, Sample};
use crate::process;

/// Fewer bytes than this are a trickle, and do not count as use.
const USEFUL_BYTES: usize = 4096;
const SAMPLE_EVERY: Duration = Duration::from_millis(500);

pub struct Connection {
    socket: TcpStream,
    activity: Arc<Activity>,
    /// In sending a reply.
    longest_pause: Duration,
    longest_reply: Duration,
    /// From when the reply now being sent first had to wait.
    held_up: Option<HeldUp>,
    written: u64,
    /// Bytes read or written since the connection was last of use.
    moved: usize,
}

struct HeldUp {
    meter: Meter,
    next_sample: Pin<Box<Sleep>>,
}

impl Connection {
    pub fn new(socket: TcpStream, activity: Arc<Activity>, longest_pause: Duration, longest_reply: Duration) -> Self {
        Self { socket, activity, longest_pause, longest_reply, held_up: None, written: 0, moved: 0 }
    }

    fn count(&mut self, bytes: usize) {
        self.moved += bytes;
        if self.moved >= USEFUL_BYTES {
            self.moved = 0;
            self.activity.was_of_use();
        }
    }

    /// Watches a reply that has to wait, and is ready when its client has had enough time.
    fn poll_patience(&mut self, context: &mut Context<'_>) -> Poll<()> {
        let period = SAMPLE_EVERY.min(self.longest_pause);
        let HeldUp { meter, next_sample } = self.held_up.get_or_insert_with(|| HeldUp {
            meter: Meter::new(sample(&self.socket, self.written)),
            next_sample: Box::pin(sleep(period)),
        });
        while next_sample.as_mut().poll(context).is_ready() {
            let progress = meter.record(sample(&self.socket, self.written));
            if progress >= USEFUL_BYTES as u64 {
                self.activity.was_of_use();
            }
            if meter.pause() >= self.longest_pause || meter.age() >= self.longest_reply {
                return Poll::Ready(());
            }
            next_sample.as_mut().reset(Instant::now() + period);
        }
        self.activity.set_pace(meter.pace());
        Poll::Pending
    }
}

/// The kernel wakes a writer only when a third of its buffer, which may hold megabytes, has drained. So writes do not
/// show that a slow client reads, but the socket's queue does.
fn sample(socket: &TcpStream, written: u64) -> Sample {
    let queued = process::unacknowledged_bytes(socket).unwrap_or(0);
    Sample { at: Instant::now(), delivered: written.saturating_sub(queued) }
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
        let Poll::Ready(outcome) = Pin::new(&mut self.socket).poll_write_vectored(context, slices) else {
            return self.poll_patience(context).map(|()| Err(io::ErrorKind::TimedOut.into()));
        };
        if let Ok(bytes) = &outcome {
            self.written += *bytes as u64;
            self.count(*bytes);
        }
        Poll::Ready(outcome)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    /// hyper flushes once it has written all that it has.
    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.held_up = None;
        self.activity.has_written_all();
        Pin::new(&mut self.socket).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(context)
    }
}
