//! All geometry, rounding and filter weights. A [`Plan`] is made once, and either engine runs it.

mod backdrop;
mod bundles;
mod caption;
mod corners;
mod edits;
mod encoding;
mod filters;
mod framing;
mod gain_map;
mod lettering;
mod marks;
mod renditions;
mod resample;
mod smart;
mod steps;
#[cfg(test)]
mod tests;
mod view;
mod watermark;
mod weights;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use backdrop::Backdrop;
pub use bundles::Bundles;
pub use caption::{Caption, LARGEST_TEXT_SIZE};
pub use corners::Corners;
use edits::Edited;
pub use gain_map::MapOutline;
pub use renditions::{Rendition, Start, renditions};
pub use resample::{Axis, Resample, Sampling};
pub use smart::SURVEY_SIDE;
use steps::Ground;
pub use steps::{Overlay, Step};
pub use view::view_for;
pub use weights::{Taps, Weights};

use crate::model::{
    ColorSpace, Encoding, Error, ErrorKind, Framing, Gamut, Gravity, Limits, Metadata, Options, Orientation,
    OutputFormat, Palette, Pixels, Point, Rect, Result, Size, Subject, Window,
};

/// What only the pixels can tell, for the options that depend on them.
#[derive(Debug, Default)]
pub struct Findings {
    /// The stored pixels inside the border that `trim` cuts away.
    pub content: Option<Rect>,
    /// The result of [`Plan::survey`], for smart gravity.
    pub survey: Option<Pixels>,
    /// In the survey's pixels.
    pub faces: Vec<Window>,
    /// The mean colour of what the result shows, in sRGB.
    pub mean: [u8; 3],
    /// The pixels of the marks, by the index of each one's edit.
    pub marks: BTreeMap<usize, Arc<Pixels>>,
}

/// How one result is made from a decoded source: resample, turn, the steps in order, encode.
#[derive(Clone, Debug)]
pub struct Plan {
    pub resample: Resample,
    pub orientation: Orientation,
    pub steps: Vec<Step>,
    pub size: Size,
    pub has_alpha: bool,
    pub gamut: Gamut,
    pub encoding: Encoding,
    pub max_bytes: Option<u64>,
    pub quality_if_none_fits: Option<u8>,
    pub animated: bool,
    pub metadata: Metadata,
    /// If the source has one.
    pub keeps_gain_map: bool,
}

impl Plan {
    pub fn new(subject: &Subject, options: &Options, findings: &Findings, limits: &Limits) -> Result<Self> {
        let (orientation, mut framing, bounds) = frame(subject, options, findings)?;
        let mut edited = Edited::new(subject, Resample::new(&framing, orientation, subject.size, options), orientation);
        if !options.edits.is_empty() {
            edited.apply(&options.edits, bounds, findings);
            framing = Framing { size: edited.size, canvas: edited.size, at: Point::default(), ..framing };
        }
        let Edited { resample, orientation, mut steps, has_alpha, .. } = edited;
        let ground = Ground::new(options, &framing, has_alpha);
        let encoding = encoding::choose(subject, options, framing.canvas, ground.leaves_alpha(), limits);
        let format = encoding.format();
        let animated = options.animated && subject.frames > 1 && format.holds_animation();
        let frames = if animated { subject.frames } else { 1 };
        limits.check_result(framing.canvas, frames)?;
        for stage in stages(&resample, &steps) {
            limits.check_result(stage, frames)?;
        }
        check_format(format, framing.canvas, options, limits)?;

        let ground = ground.in_format(format);
        let gamut = choose_gamut(subject, options, format, animated);
        steps.extend(steps::list(subject, options, &framing, ground, gamut)?);
        Ok(Self {
            resample,
            orientation,
            steps,
            size: framing.canvas,
            has_alpha: ground.leaves_alpha(),
            gamut,
            encoding,
            max_bytes: options.max_bytes,
            quality_if_none_fits: options.quality_if_none_fits,
            animated,
            metadata: options.metadata,
            keeps_gain_map: options.gain_map && format == OutputFormat::Jpeg,
        })
    }

    /// The sizes that the picture has on its way, some perhaps transposed. With edits, the last need not be the largest.
    pub fn stages(&self) -> impl Iterator<Item = Size> {
        stages(&self.resample, &self.steps)
    }

    /// The text that it writes, which the host draws whichever engine lays it on.
    pub fn caption(&self) -> Option<&Caption> {
        self.steps.iter().find_map(|step| match step {
            Step::Write { caption, .. } => Some(&**caption),
            _ => None,
        })
    }

    /// Whether `options` show only a part of what they may, so that smart gravity has something to choose.
    pub fn has_a_choice(subject: &Subject, options: &Options, findings: &Findings) -> Result<bool> {
        let (_, Framing { area, window, .. }, _) = frame(subject, options, findings)?;
        Ok(options.gravity == Gravity::Smart && window.rounded().size != area.size)
    }

    /// A small copy, no side above `side`, of all that `options` may show: turned, trimmed and cropped.
    pub fn survey(subject: &Subject, options: &Options, findings: &Findings, side: u32) -> Result<Self> {
        let (orientation, framing, _) = frame(subject, options, findings)?;
        let whole_area = Framing { window: framing.area.into(), size: framing.area.size, ..framing };
        Ok(Self::small_copy(subject, orientation, &whole_area, side))
    }

    /// A small copy of what `options` do show, without their steps.
    pub fn placeholder(subject: &Subject, options: &Options, findings: &Findings, side: u32) -> Result<Self> {
        let (orientation, framing, _) = frame(subject, options, findings)?;
        Ok(Self::small_copy(subject, orientation, &framing, side))
    }

    fn small_copy(subject: &Subject, orientation: Orientation, framing: &Framing, side: u32) -> Self {
        let size = framing.size.at_most(side);
        let small = Framing { size, ..*framing };
        let resample = Resample::new(&small, orientation, subject.size, &Options::default());
        Self {
            // A wide filter that makes few pixels leaves a GPU idle, and halving does not.
            resample: Resample { most_reduction: u32::MAX, ..resample },
            orientation,
            steps: subject.gamut.recoloring_to(Gamut::Srgb).map(Step::Recolor).into_iter().collect(),
            size,
            has_alpha: subject.has_alpha,
            gamut: Gamut::Srgb,
            encoding: Encoding::Png { palette: Palette::Never },
            max_bytes: None,
            quality_if_none_fits: None,
            animated: false,
            metadata: Metadata::Strip,
            keeps_gain_map: false,
        }
    }
}

fn stages(resample: &Resample, steps: &[Step]) -> impl Iterator<Item = Size> {
    std::iter::once(resample.size).chain(steps.iter().filter_map(Step::new_size))
}

fn choose_gamut(subject: &Subject, options: &Options, format: OutputFormat, animated: bool) -> Gamut {
    match options.colorspace {
        // Browsers read no profile from a GIF, and Chromium none from an animated WebP.
        _ if format == OutputFormat::Gif || animated => Gamut::Srgb,
        ColorSpace::Srgb => Gamut::Srgb,
        ColorSpace::P3 => Gamut::DisplayP3,
        ColorSpace::Auto => subject.gamut,
    }
}

/// Refuses a result that cannot be written in `format`.
fn check_format(format: OutputFormat, size: Size, options: &Options, limits: &Limits) -> Result<()> {
    let longest = format.longest_side();
    if size.longest_side() > longest {
        let detail = format!("The result is {size}, and {format} holds {longest} pixels a side. Ask for less.");
        return Err(Error::new(ErrorKind::TooLarge, detail).about_the_result());
    }
    if options.must_interlace && format == OutputFormat::Png {
        return Err(Error::invalid("interlace is not supported for PNG."));
    }
    if format == OutputFormat::Avif {
        limits.check_avif(size)?;
    }
    Ok(())
}

/// How the source is turned, what the result shows of it once it is, and the bounds for its edits.
fn frame(subject: &Subject, options: &Options, findings: &Findings) -> Result<(Orientation, Framing, Size)> {
    let own_orientation = if options.upright { subject.orientation } else { Orientation::NORMAL };
    let orientation = own_orientation.then(options.rotate).then(options.flip);
    let content = findings.content.unwrap_or(Rect::whole(subject.size));
    let area = orientation.rect(content, subject.size);
    let scalable = subject.format.is_drawing();
    let (mut framing, bounds) = match &options.sizing {
        Some(sizing) => sizing.frame_with_bounds(area, orientation.size(subject.size), scalable)?,
        None => framing::native(options, area, scalable).map(|framing| (framing, framing.canvas))?,
    };
    if options.gravity == Gravity::Smart
        && let Some(survey) = &findings.survey
    {
        framing.window = smart::place_with_faces(&framing, survey, &findings.faces);
    }
    Ok((orientation, framing, bounds))
}
