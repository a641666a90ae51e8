//! In the helper process: reads one file's header, or decodes its frames.

use super::message::{Answer, FrameInfo, HeaderInfo, Task};
use super::primary::Primary;
use super::sequence::Sequence;
use super::{library, track};
use crate::codec::color::Model;
use crate::codec::helper::{Answers, Shortage};
use crate::codec::raster::{Alpha, Raster};
use crate::model::{Pixels, Result};

pub fn answer(task: &Task, file: &[u8], answers: Answers<'_, Answer>) -> Result<()> {
    // The server starts a helper only if it has loaded the library itself.
    if !library::has_libheif() {
        return Err(Shortage::Loading.error("libheif did not load"));
    }
    let primary = Primary::open(file, task.format)?;
    let sequence = Sequence::open(file, primary.size(), task.most_frames)?;
    if task.header_only {
        send_header(file, &primary, sequence.as_ref(), answers);
    } else if let Some(sequence) = sequence {
        send_sequence(&primary, sequence, answers)?;
    } else {
        send_frame(&primary.pixels()?, 0, answers);
    }
    Ok(())
}

fn send_header(file: &[u8], primary: &Primary<'_>, sequence: Option<&Sequence<'_>>, answers: Answers<'_, Answer>) {
    let exif = primary.exif();
    let info = HeaderInfo {
        size: primary.size(),
        coded_size: primary.coded_size(),
        has_alpha: primary.has_alpha(),
        is_deep: primary.is_deep(),
        has_profile: primary.profile().is_some(),
        has_exif: exif.is_some(),
        frames: sequence.map_or(1, |sequence| sequence.frames),
        plays: if sequence.is_some() { track::plays(file) } else { 1 },
    };
    answers(Answer::Header(info), exif.as_deref().unwrap_or_default());
}

fn send_sequence(primary: &Primary<'_>, mut sequence: Sequence<'_>, answers: Answers<'_, Answer>) -> Result<()> {
    let size = primary.size();
    let has_alpha = primary.has_alpha();
    let conversion = primary.conversion(primary.code_points());
    for _ in 0..sequence.frames {
        let (samples, delay_ms) = sequence.next_frame(has_alpha)?;
        let raster = Raster { size, model: Model::Rgb, alpha: Alpha::new(has_alpha, false), samples };
        send_frame(&raster.into_srgb(conversion.as_deref())?, delay_ms, answers);
    }
    Ok(())
}

fn send_frame(pixels: &Pixels, delay_ms: u32, answers: Answers<'_, Answer>) {
    let info = FrameInfo { size: pixels.size, has_alpha: pixels.has_alpha(), delay_ms };
    answers(Answer::Frame(info), &pixels.data);
}
