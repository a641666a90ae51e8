//! Asks a source for a file, under the memory budget and the source's time limit.

use opentelemetry::context::FutureExt;
use sha2::{Digest, Sha256};
use tokio::time::{Instant, timeout_at};

use super::names::Place;
use super::record::{Record, Time};
use crate::codec;
use crate::engine::{Engine, File, Stay};
use crate::model::{Error, ErrorKind, Result};
use crate::process::spans;
use crate::source::{self, Download, Opened, Source};

/// The file's record as of now, and the file itself unless it is still the `known` one.
pub async fn ask(engine: &Engine, place: &Place, known: Option<&Record>, stay: Stay) -> Result<(Record, Option<File>)> {
    let trace = spans::for_client("download");
    let outcome = exchange(engine, place, known, stay).with_context(trace.clone()).await;
    let result = match &outcome {
        Ok((_, Some(_))) => "downloaded",
        Ok((_, None)) => "unchanged",
        Err(error) => {
            spans::note_failure(&trace, error.kind.into());
            "failed"
        }
    };
    spans::note(&trace, "pantograph.source", place.source_name.clone());
    spans::note(&trace, "pantograph.result", result);
    metrics::counter!("pantograph_source_requests_total", "result" => result).increment(1);
    outcome
}

async fn exchange(
    engine: &Engine,
    place: &Place,
    known: Option<&Record>,
    stay: Stay,
) -> Result<(Record, Option<File>)> {
    let checked = Time::now();
    let deadline = Instant::now() + place.source.timeout;
    let opening = place.source.open(&place.path, known.map(|known| &known.about));
    match timeout_at(deadline, opening).await.map_err(|_| source::too_slow())?? {
        Opened::Unchanged => {
            let known =
                known.ok_or_else(|| Error::internal("a source confirmed a file that it was not asked about"))?;
            Ok((Record { checked, ..known.clone() }, None))
        }
        Opened::File(download, about) => {
            let file = read(engine, &place.source, download, deadline, stay).await?;
            let bytes = file.bytes().clone();
            let describe = move || Record {
                digest: Sha256::digest(&bytes).into(),
                bytes: bytes.len() as u64,
                format: codec::sniff(&bytes).ok(),
                about,
                checked,
            };
            Ok((tokio::task::spawn_blocking(describe).await.map_err(Error::internal)?, Some(file)))
        }
    }
}

async fn read(engine: &Engine, source: &Source, download: Download, deadline: Instant, stay: Stay) -> Result<File> {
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
