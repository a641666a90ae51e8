//! Runs orders on the engine's own threads, for callers with any executor or none.

use std::sync::Arc;

use bytes::Bytes;
use tokio::runtime::{Builder, Runtime};
use tokio_util::task::AbortOnDropHandle;

use super::{Error, Options, Resized};
use crate::config::{Config, StartError};
use crate::dialect::Catalog;
use crate::engine::{self, MOST_THREADS, Order, Outcome, Stay};
use crate::model;

type Results = Vec<Result<Resized, Error>>;

/// Resizes pictures on the GPU or the CPU, as the server does, but without HTTP.
///
/// Starting one takes a while, so keep it and share it: a clone is the same engine. Calls from many threads or tasks
/// are batched together on the GPU, and share the memory budget. Past that they fail with
/// [`Overloaded`](super::ErrorKind::Overloaded).
#[derive(Clone)]
pub struct Engine(Arc<Inner>);

struct Inner {
    engine: Arc<engine::Engine>,
    catalog: Catalog,
    /// `None` only while it is dropped.
    runtime: Option<Runtime>,
}

impl Drop for Inner {
    /// A runtime that is simply dropped waits for its threads, which is not allowed in async code.
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

impl Engine {
    /// Opens and self-tests the devices that `server.device` names, and blocks until they are ready.
    ///
    /// It also goes by the settings in `[limits]`, `[gpu]`, `[presets]`, `[watermarks]` and `[faces]`.
    pub fn start(config: &Config) -> Result<Self, StartError> {
        let sections = &config.sections;
        let catalog = config.catalog()?;
        let engine = engine::Engine::new(sections.limits.clone());
        engine.start(sections.server.device, &sections.gpu).map_err(StartError)?;
        let runtime = Builder::new_multi_thread().enable_time().max_blocking_threads(MOST_THREADS).build();
        let runtime = runtime.map_err(|error| StartError(format!("cannot start threads: {error}")))?;
        Ok(Self(Arc::new(Inner { engine, catalog, runtime: Some(runtime) })))
    }

    /// Makes one result of a picture's `file`. It works under any executor, and dropping the future cancels the work.
    pub async fn resize(&self, file: impl Into<Vec<u8>>, options: &Options) -> Result<Resized, Error> {
        only(self.resize_many(file, std::slice::from_ref(options)).await?)
    }

    /// The same as [`resize`](Self::resize), but it blocks the calling thread.
    pub fn resize_blocking(&self, file: impl Into<Vec<u8>>, options: &Options) -> Result<Resized, Error> {
        only(self.resize_many_blocking(file, std::slice::from_ref(options))?)
    }

    /// Makes a result for each of `options`, in their order, from one decode. Equal results are not merged.
    /// A smaller result may be made of a larger one, so its pixels may differ slightly from those that it has alone.
    ///
    /// The call fails as a whole if the file cannot be read, or if some options are wrong for it. A result that cannot
    /// be encoded as asked, as when `max_bytes` cannot be met, fails alone.
    pub async fn resize_many(
        &self,
        file: impl Into<Vec<u8>>,
        options: &[Options],
    ) -> Result<Vec<Result<Resized, Error>>, Error> {
        let work = self.work(file.into(), options)?;
        AbortOnDropHandle::new(self.runtime().spawn(work)).await.map_err(internal)?
    }

    /// The same as [`resize_many`](Self::resize_many), but it blocks the calling thread.
    pub fn resize_many_blocking(
        &self,
        file: impl Into<Vec<u8>>,
        options: &[Options],
    ) -> Result<Vec<Result<Resized, Error>>, Error> {
        let work = self.work(file.into(), options)?;
        // Tokio's own ways to wait panic on a thread of the caller's runtime.
        let (sender, receiver) = std::sync::mpsc::channel();
        self.runtime().spawn(async move { sender.send(work.await) });
        receiver.recv().map_err(internal)?
    }

    fn runtime(&self) -> &Runtime {
        self.0.runtime.as_ref().expect("it lives as long as the engine")
    }

    fn work(
        &self,
        file: Vec<u8>,
        options: &[Options],
    ) -> Result<impl Future<Output = Result<Results, Error>> + use<>, Error> {
        let results = options.iter().map(|options| options.resolve(&self.0.catalog));
        let order = Order { results: results.collect::<model::Result<_>>().map_err(Error)?, ..Order::default() };
        let engine = Arc::clone(&self.0.engine);
        Ok(async move { carry_out(&engine, file.into(), order).await.map_err(Error) })
    }
}

async fn carry_out(engine: &engine::Engine, file: Bytes, order: Order) -> model::Result<Results> {
    let wanted = order.results.len();
    let stay = order.results.first().map(Stay::for_result).unwrap_or_default();
    let intake = engine.intake(Some(file.len() as u64), 0).await?.staying(stay);
    let file = intake.read(futures_util::stream::iter([Ok(file)])).await?;
    let mut progress = engine.submit(file, order).await?;
    let mut results = Vec::new();
    while let Some(outcome) = progress.next().await? {
        match outcome {
            Outcome::Rendered { index, rendered } => results.push((index, Ok(Resized::new(&rendered)))),
            Outcome::Refused { index, error, .. } => results.push((index, Err(Error(error)))),
            Outcome::Placeholder(_) | Outcome::Faces(_) => {}
        }
    }
    if results.len() != wanted {
        return Err(model::Error::internal("the job ended without all its results"));
    }
    results.sort_by_key(|(index, _)| *index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

fn only(mut results: Results) -> Result<Resized, Error> {
    results.pop().expect("there is a result for each of the options")
}

fn internal(cause: impl std::fmt::Display) -> Error {
    Error(model::Error::internal(cause))
}
