//! Chooses the slow readers to close, so that a request which waits for their replies' memory gets it.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use hyper::body::{Frame, SizeHint};
use tokio::task;

use super::activity::Activity;
use super::pace::Pace;
use crate::engine::{Claim, Engine};

/// A client at whose pace the whole reply takes no longer than this is never closed for its memory.
const ORDINARY_REPLY_SECONDS: u64 = 10;

/// A reply's body that tells its connection which of the budget's memory it holds.
pub struct Claiming {
    pub body: Body,
    pub engine: Arc<Engine>,
    pub activity: Arc<Activity>,
}

impl HttpBody for Claiming {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        let mut next = ready!(Pin::new(&mut self.body).poll_frame(context));
        if let Some(Ok(frame)) = &mut next
            && let Some(bytes) = frame.data_mut()
            && let Some(claim) = self.engine.claim(bytes)
        {
            self.activity.set_claim(claim);
        }
        Poll::Ready(next)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

/// The slow readers of one result.
struct Readers {
    connections: Vec<task::Id>,
    /// The quickest one's, in bytes a second.
    pace: u64,
    /// What the result has booked.
    bytes: u64,
    /// All who hold the result: these, quicker readers, and the cache.
    holders: usize,
}

impl Readers {
    fn none_of(claim: &Claim) -> Self {
        Self { connections: Vec::new(), pace: 0, bytes: claim.bytes(), holders: claim.holders() }
    }
}

/// The connections whose closing pays back `shortfall` bytes. There are none if all slow readers together would not.
pub fn choose(activities: &HashMap<task::Id, Arc<Activity>>, shortfall: u64) -> Vec<task::Id> {
    let mut candidates = slow_readers(activities);
    candidates.retain(|readers| readers.connections.len() == readers.holders);
    slowest_that_suffice(candidates, shortfall).into_iter().flat_map(|readers| readers.connections).collect()
}

fn slow_readers(activities: &HashMap<task::Id, Arc<Activity>>) -> Vec<Readers> {
    let mut by_result: HashMap<usize, Readers> = HashMap::new();
    for (&connection, activity) in activities {
        let Pace::BytesPerSecond(pace) = activity.pace() else { continue };
        let Some(claim) = activity.claim() else { continue };
        if pace.saturating_mul(ORDINARY_REPLY_SECONDS) < claim.bytes() {
            let readers = by_result.entry(claim.id()).or_insert_with(|| Readers::none_of(&claim));
            readers.connections.push(connection);
            readers.pace = readers.pace.max(pace);
        }
    }
    by_result.into_values().collect()
}

/// Going from the quickest to the slowest, it spares each that the rest can do without.
fn slowest_that_suffice(mut candidates: Vec<Readers>, shortfall: u64) -> Vec<Readers> {
    let held: u64 = candidates.iter().map(|readers| readers.bytes).sum();
    let Some(mut surplus) = held.checked_sub(shortfall) else { return Vec::new() };
    // Of equally slow ones, the smaller are spared first, so that fewer are closed.
    candidates.sort_by_key(|readers| (Reverse(readers.pace), readers.bytes));
    let mut chosen = Vec::new();
    for readers in candidates {
        if readers.bytes <= surplus {
            surplus -= readers.bytes;
        } else {
            chosen.push(readers);
        }
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Takes each candidate's pace and bytes, and returns the paces of the chosen.
    fn chosen(candidates: &[(u64, u64)], shortfall: u64) -> Vec<u64> {
        let readers = |&(pace, bytes): &(u64, u64)| Readers { connections: Vec::new(), pace, bytes, holders: 0 };
        let closed = slowest_that_suffice(candidates.iter().map(readers).collect(), shortfall);
        closed.iter().map(|readers| readers.pace).collect()
    }

    #[test]
    fn the_slowest_go_first_and_only_as_many_as_are_needed() {
        let candidates = [(2, 10), (3, 10), (1, 10)];
        assert_eq!(chosen(&candidates, 10), [1]);
        assert_eq!(chosen(&candidates, 11), [2, 1]);
        assert_eq!(chosen(&candidates, 30), [3, 2, 1]);
    }

    #[test]
    fn one_whose_memory_makes_no_difference_is_spared() {
        assert_eq!(chosen(&[(1, 2), (2, 30), (3, 30)], 20), [2]);
    }

    #[test]
    fn none_goes_if_all_would_not_be_enough() {
        assert!(chosen(&[(1, 10), (2, 10)], 21).is_empty());
    }
}
