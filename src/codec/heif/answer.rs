//! In the helper process: reads one file's header, or decodes its frames.

use super::message::{Answer, FrameInfo, HeaderInfo, Task};
use super::primary::Primary;
use super::sequence::Sequence;
use super::{library, track};
use crate::codec::Wishes;
use crate::codec::color::{self, Model};
use crate::codec::helper::{Answers, Part, Shortage};
use crate::codec::metadata::{Blocks, Rights};
use crate::codec::raster::{Alpha, Raster};
use crate::codec::tiff::Directory;
use crate::model::{Gamut, Pixels, Result};

pub fn answer(task: &Task, file: &[u8], answers: Answers<'_, Answer>) -> Result<()> {
    // The server starts a helper only if it has loaded the library itself.
    if !library::has_libheif() {
        return Err(Shortage::Loading.error("libheif did not load"));
    }
    let primary = Primary::open(file, task.format)?;
    let sequence = Sequence::open(file, primary.size(), task.most_frames)?;
    match (task.part, sequence) {
        (Part::Header(wishes), sequence) => send_header(file, &primary, sequence.as_ref(), wishes, answers),
        (Part::Frames(gamut), Some(sequence)) => send_sequence(&primary, sequence, gamut, answers)?,
        (Part::Frames(gamut), None) => send_frame(&primary.pixels(gamut)?, 0, answers),
    }
    Ok(())
}

fn send_header(
    file: &[u8],
    primary: &Primary<'_>,
    sequence: Option<&Sequence<'_>>,
    wishes: Wishes,
    answers: Answers<'_, Answer>,
) {
    let exif = primary.exif();
    let directory = exif.as_deref().and_then(Directory::first);
    let info = HeaderInfo {
        size: primary.size(),
        coded_size: primary.coded_size(),
        has_alpha: primary.has_alpha(),
        is_deep: primary.is_deep(),
        has_profile: primary.profile().is_some(),
        gamut: wishes.gamut(Model::Rgb, || primary.conversion(primary.code_points())),
        has_exif: exif.is_some(),
        rights: wishes.rights(|| Rights::read(Blocks { xmp: primary.xmp().as_deref(), photoshop: None, directory })),
        frames: sequence.map_or(1, |sequence| sequence.frames),
        plays: if sequence.is_some() { track::plays(file) } else { 1 },
    };
    answers(Answer::Header(info), exif.as_deref().unwrap_or_default());
}

fn send_sequence(
    primary: &Primary<'_>,
    mut sequence: Sequence<'_>,
    gamut: Gamut,
    answers: Answers<'_, Answer>,
) -> Result<()> {
    let size = primary.size();
    let has_alpha = primary.has_alpha();
    let conversion = color::toward(gamut, primary.conversion(primary.code_points()));
    for _ in 0..sequence.frames {
        let (samples, delay_ms) = sequence.next_frame(has_alpha)?;
        let raster = Raster { size, model: Model::Rgb, alpha: Alpha::new(has_alpha, false), samples };
        send_frame(&raster.into_pixels(conversion.as_deref())?, delay_ms, answers);
    }
    Ok(())
}

fn send_frame(pixels: &Pixels, delay_ms: u32, answers: Answers<'_, Answer>) {
    let info = FrameInfo { size: pixels.size, has_alpha: pixels.has_alpha(), delay_ms };
    answers(Answer::Frame(info), &pixels.data);
}
