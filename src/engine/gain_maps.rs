//! Makes a gain map for each result that keeps its source's. The map is a second source, and takes routes of its own.

use std::sync::Arc;
use std::time::Instant;

use super::prepared::{Prepared, view_for};
use super::renderer::Renderer;
use super::route::{Key, Planned};
use super::source::Source;
use crate::codec::jpeg::gain_map::{EncodedMap, GainMap};
use crate::codec::{self, Decoding, Salvage, SizeSearch};
use crate::model::{Encoding, ErrorKind, Result};
use crate::plan::MapOutline;

/// By the keys of their results. A damaged map is left out, since the picture is whole without it.
pub fn make(
    job: &Prepared,
    renderer: &mut Renderer<'_>,
    decoding: Decoding<'_>,
    planned: &[Planned],
) -> Result<Vec<(Key, EncodedMap)>> {
    let Some(map) = &job.gain_map else { return Ok(Vec::new()) };
    let outline = MapOutline { size: map.header.size, neutral: map.neutral() };
    let results = || planned.iter().filter(|planned| planned.plan.keeps_gain_map);
    let map_for = |result: &Planned| Planned {
        key: Key::GainMap,
        plan: Arc::new(result.plan.for_gain_map(job.header.size, outline)),
    };
    let maps: Vec<Planned> = results().map(map_for).collect();

    let file = job.file.for_a_device().slice(map.range.clone());
    let decoding = Decoding {
        bytes: &decoding.bytes[map.range.clone()],
        header: &map.header,
        view: view_for(&map.header.subject(), &maps),
        salvage: &Salvage::default(),
        ..decoding
    };
    let mut renderer = renderer.beside(Source::new(decoding, &file), job.router.beside(&map.header), planned);
    let mut encoded = Vec::new();
    for (result, planned_map) in results().zip(&maps) {
        match encode(map, &mut renderer, planned_map) {
            Ok(file) => encoded.push((result.key, file)),
            Err(error) if matches!(error.kind, ErrorKind::BrokenImage | ErrorKind::UnsupportedFormat) => break,
            Err(error) => return Err(error),
        }
    }
    Ok(encoded)
}

fn encode(map: &GainMap, renderer: &mut Renderer<'_>, planned: &Planned) -> Result<EncodedMap> {
    let pixels = renderer.pixels(planned, false)?;
    let encoding = planned.plan.encoding;
    let reservation = &renderer.account.reservation;
    let _turn = reservation.turn_to_code(codec::encoder_cost(encoding, pixels.size).nanoseconds)?;
    let began = Instant::now();
    let encode = |encoding: Encoding| {
        reservation.cancel.check()?;
        map.encode(&pixels, encoding.quality().unwrap_or(1))
    };
    let file = SizeSearch::new(encoding, planned.plan.max_bytes, planned.plan.quality_if_none_fits).finish(encode)?;
    renderer.account.times.encode += began.elapsed();
    Ok(EncodedMap(file))
}
