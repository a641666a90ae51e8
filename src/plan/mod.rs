//! All geometry, rounding and filter weights. A [`Plan`] is made once, and either engine runs it.

mod bundles;
mod encoding;
mod filters;
mod framing;
mod renditions;
mod resample;
mod smart;
mod steps;
#[cfg(test)]
mod tests;
mod view;
mod watermark;
mod weights;

pub use bundles::Bundles;
pub use renditions::{Rendition, Start, renditions};
pub use resample::{Axis, Resample, Sampling};
pub use smart::SURVEY_SIDE;
pub use steps::{SHARPEN_AMOUNT, Step};
pub use view::view_for;
pub use weights::{Taps, Weights};

use crate::model::{
    Encoding, Error, ErrorKind, Framing, Gravity, Limits, Options, Orientation, OutputFormat, Palette, Pixels, Rect,
    Result, Size, Subject,
};

/// What only the pixels can tell, for the options that depend on them.
#[derive(Debug, Default)]
pub struct Findings {
    /// The stored pixels inside the border that `trim` cuts away.
    pub content: Option<Rect>,
    /// The result of [`Plan::survey`], for smart gravity.
    pub survey: Option<Pixels>,
}

/// How one result is made from a decoded source: resample, turn, the steps in order, encode.
#[derive(Clone, Debug)]
pub struct Plan {
    pub resample: Resample,
    pub orientation: Orientation,
    pub steps: Vec<Step>,
    pub size: Size,
    pub has_alpha: bool,
    pub encoding: Encoding,
    pub max_bytes: Option<u64>,
    pub quality_if_none_fits: Option<u8>,
    pub animated: bool,
    pub keep_metadata: bool,
}

impl Plan {
    pub fn new(subject: &Subject, options: &Options, findings: &Findings, limits: &Limits) -> Result<Self> {
        let (orientation, framing) = frame(subject, options, findings)?;
        let is_padded = framing.canvas != framing.size;
        let shows_through = subject.has_alpha || is_padded;
        let wanted_background =
            if is_padded { options.padding_color.unwrap_or(options.background) } else { options.background };

        let is_transparent = shows_through && !wanted_background.is_opaque();
        let encoding = encoding::choose(subject, options, framing.canvas, is_transparent, limits);
        let format = encoding.format();
        let animated = options.animated && subject.frames > 1 && format.holds_animation();
        let frames = if animated { subject.frames } else { 1 };
        limits.check_result(framing.canvas, frames)?;
        check_format(format, framing.canvas, options, limits)?;

        let background = steps::background(wanted_background, format);
        Ok(Self {
            resample: Resample::new(&framing, orientation, subject.size, options),
            orientation,
            steps: steps::list(options, &framing, subject.has_alpha, background),
            size: framing.canvas,
            has_alpha: shows_through && !background.is_opaque(),
            encoding,
            max_bytes: options.max_bytes,
            quality_if_none_fits: options.quality_if_none_fits,
            animated,
            keep_metadata: options.keep_metadata,
        })
    }

    /// A small copy, no side above `side`, of all that `options` may show: turned, trimmed and cropped.
    pub fn survey(subject: &Subject, options: &Options, findings: &Findings, side: u32) -> Result<Self> {
        let (orientation, framing) = frame(subject, options, findings)?;
        let whole_area = Framing { window: framing.area.into(), size: framing.area.size, ..framing };
        Ok(Self::small_copy(subject, orientation, &whole_area, side))
    }

    /// A small copy of what `options` do show, without their steps.
    pub fn placeholder(subject: &Subject, options: &Options, findings: &Findings, side: u32) -> Result<Self> {
        let (orientation, framing) = frame(subject, options, findings)?;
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
            steps: Vec::new(),
            size,
            has_alpha: subject.has_alpha,
            encoding: Encoding::Png { palette: Palette::Never },
            max_bytes: None,
            quality_if_none_fits: None,
            animated: false,
            keep_metadata: false,
        }
    }
}

/// Refuses a result that cannot be written in `format`.
fn check_format(format: OutputFormat, size: Size, options: &Options, limits: &Limits) -> Result<()> {
    let longest = format.longest_side();
    if size.longest_side() > longest {
        let detail = format!("The result is {size}, and {format} holds {longest} pixels a side. Ask for less.");
        return Err(Error::new(ErrorKind::TooLarge, detail));
    }
    if options.must_interlace && format == OutputFormat::Png {
        return Err(Error::invalid("interlace is not supported for PNG."));
    }
    if format == OutputFormat::Avif {
        limits.check_avif(size)?;
    }
    Ok(())
}

/// How the source is turned, and what the result shows of it once it is.
fn frame(subject: &Subject, options: &Options, findings: &Findings) -> Result<(Orientation, Framing)> {
    let own_orientation = if options.upright { subject.orientation } else { Orientation::NORMAL };
    let orientation = own_orientation.then(options.rotate).then(options.flip);
    let content = findings.content.unwrap_or(Rect::whole(subject.size));
    let area = orientation.rect(content, subject.size);
    let scalable = subject.format.is_drawing();
    let mut framing = match &options.sizing {
        Some(sizing) => sizing.frame(area, scalable)?,
        None => framing::native(options, area, scalable)?,
    };
    if options.gravity == Gravity::Smart
        && let Some(survey) = &findings.survey
    {
        framing.window = smart::place(&framing, survey);
    }
    Ok((orientation, framing))
}
