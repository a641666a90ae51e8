//! Decodes the marks that edits lay on a result. Each is another source of the job, under the same limits and budget.

use std::slice;
use std::sync::Arc;

use super::cost::Cost;
use super::lanes::Lane;
use super::prepared::{Prepared, view_for};
use super::renderer::Renderer;
use super::route::{Key, Planned, Router};
use super::source::Source;
use crate::codec::{self, Decoding, Header, Salvage, Wishes};
use crate::model::{Channels, Error, ErrorKind, FormatChoice, Mark, Options, OutputFormat, Pixels, Result};
use crate::plan::{Findings, Plan};

/// The weights that scale a longer side would outweigh the mark.
const LONGEST_SIDE: u32 = 16_384;

/// Its pixels stay booked until the job ends.
pub fn decode(job: &Prepared, renderer: &mut Renderer<'_>, decoding: Decoding<'_>, mark: &Mark) -> Result<Arc<Pixels>> {
    let mut pixels = read(job, renderer, decoding, mark).map_err(blame_the_mark)?;
    if mark.fade > 0 {
        pixels = pixels.into_channels(Channels::Rgba);
        for pixel in pixels.data.as_chunks_mut::<4>().0 {
            pixel[3] = pixel[3].saturating_sub(mark.fade);
        }
    }
    renderer.hold(pixels.data.len() as u64);
    Ok(Arc::new(pixels))
}

fn read(job: &Prepared, renderer: &mut Renderer<'_>, decoding: Decoding<'_>, mark: &Mark) -> Result<Pixels> {
    let file = &mark.file.bytes;
    let header = probe(job, renderer, decoding, file)?;
    let subject = header.subject();
    let as_stored = Options { upright: false, format: FormatChoice::Exactly(OutputFormat::Png), ..Options::default() };
    let plan = Plan::new(&subject, &as_stored, &Findings::default(), decoding.limits)?;
    let planned = Planned { key: Key::Mark, plan: Arc::new(plan) };
    let view = view_for(&subject, slice::from_ref(&planned));
    decoding.limits.check_source(view.size, 1)?;

    let salvage = Salvage::default();
    let decoding = Decoding { bytes: file, header: &header, view, salvage: &salvage, ..decoding };
    // The host needs the pixels, so a trip to a device would gain nothing.
    let mut renderer = renderer.beside(Source::new(decoding, file), Router::default(), &job.planned);
    renderer.pixels(&planned, false)
}

fn probe(job: &Prepared, renderer: &mut Renderer<'_>, decoding: Decoding<'_>, file: &[u8]) -> Result<Header> {
    let format = codec::sniff(file)?;
    let own = renderer.cost(&job.planned);
    let bytes = own.bytes.saturating_add(codec::probe_bytes(format, file.len(), decoding.limits));
    let lane = if codec::probes_in_helper(format) { Lane::Medium } else { Lane::Light };
    renderer.account.reservation.cover(Cost { bytes, lane, waiting_lane: None })?;

    let header = codec::probe(file, format, decoding.limits, Wishes::default(), decoding.cancel)?;
    header.check_whole(false)?;
    if header.size.longest_side() > LONGEST_SIDE {
        let detail = format!("It is {}, and may have {LONGEST_SIDE} pixels a side.", header.size);
        return Err(Error::new(ErrorKind::TooLarge, detail));
    }
    Ok(header)
}

/// The picture itself is sound, so no fallback must take its place.
fn blame_the_mark(error: Error) -> Error {
    match error.kind {
        ErrorKind::BrokenImage | ErrorKind::UnsupportedFormat | ErrorKind::MissingImage | ErrorKind::TooLarge => {
            error.of_a_mark()
        }
        _ => error,
    }
}
