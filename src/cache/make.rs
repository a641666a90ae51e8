//! Makes a result that no tier has: downloads its file under the memory budget, and renders it.

use std::sync::Arc;

use tokio::time::{Instant, timeout_at};

use super::key::{Fingerprint, Recipe};
use crate::engine::{Engine, File, Order, Rendered, Stay};
use crate::model::{Error, ErrorKind, Options, Result};
use crate::source::{self, FilePath, Source};

#[derive(Clone)]
pub struct Made {
    pub rendered: Rendered,
    pub fingerprint: Fingerprint,
}

pub async fn make(
    engine: Arc<Engine>,
    source: Arc<Source>,
    path: FilePath,
    options: Options,
    recipe: Recipe,
) -> Result<Made> {
    let file = download(&engine, &source, &path, Stay::for_result(&options)).await?;
    let bytes = file.bytes().clone();
    let progress = engine.submit(file, Order::single(options)).await?;
    let rendered = progress.single().await?;
    let fingerprint = tokio::task::spawn_blocking(move || recipe.fingerprint(&bytes)).await.map_err(Error::internal)?;
    Ok(Made { rendered, fingerprint })
}

/// A source's file, within the source's time limit. It is not cached.
pub async fn download(engine: &Engine, source: &Source, path: &FilePath, stay: Stay) -> Result<File> {
    let deadline = Instant::now() + source.timeout;
    let download = timeout_at(deadline, source.open(path)).await.map_err(|_| source::too_slow())??;

    // The wait for a turn is not the source's fault.
    let waiting_since = Instant::now();
    let _turn = source.turns.take(engine.memory_budget()).await?;
    let deadline = deadline + waiting_since.elapsed();

    let transfer = async move {
        let intake = engine.intake(download.length, 0).await?.staying(stay);
        intake.read(download.chunks).await
    };
    let file = match timeout_at(deadline, transfer).await {
        Ok(Err(Error { kind: ErrorKind::UploadTimeout, .. })) | Err(_) => return Err(source::too_slow()),
        Ok(outcome) => outcome?,
    };
    if file.bytes().is_empty() {
        return Err(Error::unsupported("The source's file is empty."));
    }
    Ok(file)
}
