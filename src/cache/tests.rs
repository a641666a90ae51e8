//! The memory tier and coalescing together.

use std::sync::atomic::AtomicUsize;

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::sync::Notify;

use super::*;
use crate::engine::{Rendered, Route};
use crate::model::{Error, ErrorKind, OutputFormat, Size};

const KEY: Key = Key([1; 32]);
const TIME_TO_MAKE: Duration = Duration::from_millis(7);

struct Rig {
    cache: Cache,
    starts: Arc<AtomicUsize>,
    /// Each notice lets one making end.
    gate: Arc<Notify>,
}

impl Rig {
    fn new() -> Self {
        let cache = Cache::new(1 << 20, Duration::from_secs(60), 1 << 30);
        Self { cache, starts: Arc::default(), gate: Arc::default() }
    }

    /// A request that would make this `outcome`.
    fn request(&self, outcome: Result<Made>) -> BoxFuture<'_, Result<Made>> {
        let starts = Arc::clone(&self.starts);
        let gate = Arc::clone(&self.gate);
        let make = async move {
            starts.fetch_add(1, Ordering::Relaxed);
            gate.notified().await;
            outcome
        };
        self.cache.get_or_make(KEY, make).boxed()
    }

    fn starts(&self) -> usize {
        self.starts.load(Ordering::Relaxed)
    }
}

fn result() -> Made {
    let rendered = Rendered {
        bytes: Bytes::from_static(b"result"),
        size: Size::new(1, 1),
        format: OutputFormat::Jpeg,
        route: Route::HOST,
        is_partial: false,
        times: Times { encode: TIME_TO_MAKE, ..Times::default() },
    };
    Made { rendered, fingerprint: Recipe::new(&Options::default()).fingerprint(b"source") }
}

fn is_miss(reply: Result<Made>) -> bool {
    reply.unwrap().rendered.times.encode == TIME_TO_MAKE
}

/// Lets a request run until it waits for the work, and the work until it waits at the gate.
async fn begin(request: &mut BoxFuture<'_, Result<Made>>) {
    assert!(futures_util::poll!(request).is_pending());
    tokio::task::yield_now().await;
}

#[tokio::test]
async fn one_start_makes_one_miss_even_if_its_client_leaves() {
    let rig = Rig::new();
    let mut first = rig.request(Ok(result()));
    let mut second = rig.request(Ok(result()));
    let mut third = rig.request(Ok(result()));
    begin(&mut first).await;
    begin(&mut second).await;
    begin(&mut third).await;
    assert_eq!(rig.starts(), 1);

    drop(first);
    rig.gate.notify_one();
    assert!(is_miss(second.await));
    assert!(!is_miss(third.await));

    rig.gate.notify_one();
    assert!(!is_miss(rig.request(Ok(result())).await));
    assert_eq!(rig.starts(), 1);
}

#[tokio::test]
async fn an_error_is_shared_and_not_kept() {
    let rig = Rig::new();
    let mut first = rig.request(Err(Error::broken("it is cut off")));
    let mut second = rig.request(Ok(result()));
    begin(&mut first).await;
    begin(&mut second).await;
    rig.gate.notify_one();
    assert_eq!(first.await.err().map(|error| error.kind), Some(ErrorKind::BrokenImage));
    assert_eq!(second.await.err().map(|error| error.kind), Some(ErrorKind::BrokenImage));
    assert_eq!(rig.starts(), 1);

    rig.gate.notify_one();
    assert!(is_miss(rig.request(Ok(result())).await));
    assert_eq!(rig.starts(), 2);
}
