//! Who waits for whom on a connection, so that only one that keeps us waiting is closed to make room.

use std::sync::Arc;

use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::middleware::Next;
use axum::response::Response;
use futures_util::StreamExt;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::pace::Pace;
use crate::engine::Claim;

pub struct Activity {
    clock: Mutex<Clock>,
    pace: Mutex<Pace>,
    /// To the result that was last given to the connection to send.
    claim: Mutex<Option<Claim>>,
    /// Tells the connection to make room for another, or to give up its reply's memory.
    pub evicted: Notify,
}

/// Runs while we wait for the client, and stands while the client waits for us.
struct Clock {
    last_of_use: Instant,
    stopped_at: Option<Instant>,
}

impl Default for Activity {
    fn default() -> Self {
        let clock = Clock { last_of_use: Instant::now(), stopped_at: None };
        Self { clock: Mutex::new(clock), pace: Mutex::default(), claim: Mutex::default(), evicted: Notify::new() }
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

    pub fn set_pace(&self, pace: Pace) {
        *self.pace.lock() = pace;
    }

    pub fn pace(&self) -> Pace {
        *self.pace.lock()
    }

    /// Whether the client is in the middle of a reply, and has not been seen to stop.
    pub fn is_reading(&self) -> bool {
        !matches!(self.pace(), Pace::Unhindered | Pace::BytesPerSecond(0))
    }

    pub fn set_claim(&self, claim: Claim) {
        *self.claim.lock() = Some(claim);
    }

    pub fn claim(&self) -> Option<Claim> {
        self.claim.lock().clone()
    }

    pub fn has_written_all(&self) {
        self.set_pace(Pace::Unhindered);
        *self.claim.lock() = None;
    }
}

/// Stops the clock while a request is being answered. Its body starts it again whenever it waits for the client.
pub async fn track(request: Request, next: Next) -> Response {
    let activity = request.extensions().get::<Arc<Activity>>().cloned().unwrap_or_default();
    activity.was_of_use();
    activity.set_served(true);
    let response = next.run(request).await;
    activity.was_of_use();
    activity.set_served(false);
    let has_length = response.body().size_hint().exact().is_some();
    if has_length { response } else { response.map(|body| streamed(body, activity)) }
}

/// While a streamed reply waits for its next piece, it is the client that waits for us.
fn streamed(body: Body, activity: Arc<Activity>) -> Body {
    let mut pieces = body.into_data_stream();
    Body::from_stream(futures_util::stream::poll_fn(move |context| {
        let piece = pieces.poll_next_unpin(context);
        activity.set_served(piece.is_pending());
        piece
    }))
}
