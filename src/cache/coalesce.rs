//! Does a piece of work once for all who ask for it while it runs.
//!
//! The work has a task of its own, so it belongs to none of them: it goes on while any waits, and is dropped when the
//! last one leaves.

use std::collections::HashMap;
use std::hash::Hash;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use opentelemetry::context::FutureExt as _;
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::model::{Error, Result};

/// Holds `None` until the work has ended. Each who waits has a receiver.
type Announcer<T> = watch::Sender<Option<Result<T>>>;
type Listener<T> = watch::Receiver<Option<Result<T>>>;

#[derive(Clone)]
pub struct Coalescer<Key, T> {
    /// Only a work's own task removes its entry, and listeners are only added under this lock.
    running: Arc<Mutex<HashMap<Key, Announcer<T>>>>,
}

impl<Key, T> Default for Coalescer<Key, T> {
    fn default() -> Self {
        Self { running: Arc::default() }
    }
}

impl<Key: Copy + Eq + Hash + Send + 'static, T: Clone + Send + Sync + 'static> Coalescer<Key, T> {
    /// The outcome of the work that runs under `key`. Only if there is none is `work` started.
    pub async fn share(&self, key: Key, work: impl Future<Output = Result<T>> + Send + 'static) -> Result<T> {
        let mut listener = self.join_or_start(key, work);
        listener.changed().await.map_err(Error::internal)?;
        let outcome = listener.borrow().clone();
        outcome.unwrap_or_else(|| Err(Error::internal("shared work ended without an outcome")))
    }

    fn join_or_start(&self, key: Key, work: impl Future<Output = Result<T>> + Send + 'static) -> Listener<T> {
        let mut running = self.running.lock();
        if let Some(announcer) = running.get(&key) {
            return announcer.subscribe();
        }
        let (announcer, listener) = watch::channel(None);
        running.insert(key, announcer.clone());
        drop(running);
        // It belongs to the trace of the request that began it.
        tokio::spawn(self.clone().run(key, work, announcer).with_current_context());
        listener
    }

    async fn run(self, key: Key, work: impl Future<Output = Result<T>>, announcer: Announcer<T>) {
        // A panic that ended this task would leave the entry in place, and its listeners waiting for ever.
        let ended = tokio::select! {
            ended = AssertUnwindSafe(work).catch_unwind() => ended,
            () = self.remove_when_abandoned(key, &announcer) => return,
        };
        let outcome = ended.unwrap_or_else(|_| Err(Error::internal("shared work panicked")));
        // The entry goes first, so that nobody joins after the announcement and misses it.
        self.running.lock().remove(&key);
        announcer.send_replace(Some(outcome));
    }

    async fn remove_when_abandoned(&self, key: Key, announcer: &Announcer<T>) {
        loop {
            announcer.closed().await;
            // Somebody may have joined since the last listener left.
            let mut running = self.running.lock();
            if announcer.is_closed() {
                running.remove(&key);
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use futures_util::future::BoxFuture;
    use tokio::sync::oneshot;

    use super::*;
    use crate::model::ErrorKind;

    type Key = u8;
    const KEY: Key = 1;
    const OTHER_KEY: Key = 2;

    #[derive(Default)]
    struct Rig {
        coalescer: Coalescer<Key, u32>,
        starts: Arc<AtomicUsize>,
    }

    struct Client {
        /// Dropping this is leaving.
        reply: BoxFuture<'static, Result<u32>>,
        /// Ends the work that this client offered, and is closed once that is dropped. Dropping it makes it panic.
        work: oneshot::Sender<Result<u32>>,
    }

    impl Rig {
        async fn ask(&self, key: Key) -> Client {
            let (sender, outcome) = oneshot::channel::<Result<u32>>();
            let starts = Arc::clone(&self.starts);
            let work = async move {
                starts.fetch_add(1, Ordering::Relaxed);
                outcome.await.expect("the test asks for a panic")
            };
            let coalescer = self.coalescer.clone();
            let mut reply = async move { coalescer.share(key, work).await }.boxed();
            assert!(futures_util::poll!(&mut reply).is_pending());
            settle().await;
            Client { reply, work: sender }
        }

        fn starts(&self) -> usize {
            self.starts.load(Ordering::Relaxed)
        }
    }

    /// Lets the other tasks of the test's one thread run until they wait.
    async fn settle() {
        for _ in 0..4 {
            tokio::task::yield_now().await;
        }
    }

    #[tokio::test]
    async fn only_requests_with_one_key_share_a_start() {
        let rig = Rig::default();
        let first = rig.ask(KEY).await;
        let second = rig.ask(KEY).await;
        let other = rig.ask(OTHER_KEY).await;
        first.work.send(Ok(1)).unwrap();
        other.work.send(Ok(2)).unwrap();
        assert_eq!(first.reply.await.unwrap(), 1);
        assert_eq!(second.reply.await.unwrap(), 1);
        assert_eq!(other.reply.await.unwrap(), 2);
        assert_eq!(rig.starts(), 2);
        assert!(rig.coalescer.running.lock().is_empty());
    }

    #[tokio::test]
    async fn the_work_outlives_the_client_that_began_it() {
        let rig = Rig::default();
        let first = rig.ask(KEY).await;
        let second = rig.ask(KEY).await;
        drop(first.reply);
        settle().await;
        first.work.send(Ok(1)).expect("the work goes on");
        assert_eq!(second.reply.await.unwrap(), 1);
        assert_eq!(rig.starts(), 1);
    }

    #[tokio::test]
    async fn the_work_is_dropped_when_the_last_client_leaves() {
        let rig = Rig::default();
        let first = rig.ask(KEY).await;
        let second = rig.ask(KEY).await;
        drop(first.reply);
        drop(second.reply);
        settle().await;
        assert!(first.work.is_closed());

        let third = rig.ask(KEY).await;
        third.work.send(Ok(3)).expect("the work starts anew");
        assert_eq!(third.reply.await.unwrap(), 3);
        assert_eq!(rig.starts(), 2);
    }

    #[tokio::test]
    async fn a_client_that_comes_as_the_last_one_leaves_takes_over() {
        let rig = Rig::default();
        let first = rig.ask(KEY).await;
        drop(first.reply);
        let second = rig.ask(KEY).await;
        first.work.send(Ok(1)).expect("the work goes on");
        assert_eq!(second.reply.await.unwrap(), 1);
        assert_eq!(rig.starts(), 1);
    }

    #[tokio::test]
    async fn a_panic_is_an_error_for_all_and_frees_the_key() {
        let rig = Rig::default();
        let first = rig.ask(KEY).await;
        let second = rig.ask(KEY).await;
        drop(first.work);
        assert_eq!(first.reply.await.unwrap_err().kind, ErrorKind::Internal);
        assert_eq!(second.reply.await.unwrap_err().kind, ErrorKind::Internal);
        assert!(rig.coalescer.running.lock().is_empty());
    }
}
