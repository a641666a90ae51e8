//! All geometry, rounding and filter weights. A [`Plan`] is made once, and either engine runs it.

mod bundles;
mod encoding;
mod framing;
mod legs;
mod resample;
mod smart;
mod steps;
#[cfg(test)]
mod tests;
mod weights;

pub use bundles::Bundles;
pub use legs::{Leg, Start, legs};
pub use resample::{Axis, Resample, Sampling};
pub use smart::SURVEY_SIDE;
pub use steps::{SHARPEN_AMOUNT, Step};
pub use weights::{Taps, Weights};

use crate::model::{
    Encoding, Error, ErrorKind, Format, Framing, Gravity, Limits, Options, Orientation, OutputFormat, Pixels, Rect,
    Result, Size, Subject, View, Window, round_half_up,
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
        let shows_through = subject.has_alpha || framing.canvas != framing.size;
        let background = options.padding_color.filter(|_| framing.canvas != framing.size).unwrap_or(options.background);
        let encoding = encoding::choose(subject, options, shows_through && !background.is_opaque());
        let format = encoding.format();
        let animated = options.animated && subject.frames > 1 && format.holds_animation();
        limits.check_result(framing.canvas, if animated { subject.frames } else { 1 })?;
        if framing.canvas.longest_side() > format.longest_side() {
            let (size, longest) = (framing.canvas, format.longest_side());
            let detail = format!("The result is {size}, and {format} holds {longest} pixels a side. Ask for less.");
            return Err(Error::new(ErrorKind::TooLarge, detail));
        }
        if options.must_interlace && format == OutputFormat::Png {
            return Err(Error::invalid("interlace is not supported for PNG."));
        }
        if format == OutputFormat::Avif {
            limits.check_avif(framing.canvas)?;
        }
        let background = steps::background(background, format);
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
        Ok(Self::small_copy(
            subject,
            orientation,
            &Framing { window: framing.area.into(), size: framing.area.size, ..framing },
            side,
        ))
    }

    /// A small copy of what `options` do show, without their steps.
    pub fn placeholder(subject: &Subject, options: &Options, findings: &Findings, side: u32) -> Result<Self> {
        let (orientation, framing) = frame(subject, options, findings)?;
        Ok(Self::small_copy(subject, orientation, &framing, side))
    }

    fn small_copy(subject: &Subject, orientation: Orientation, framing: &Framing, side: u32) -> Self {
        let size = framing.size.at_most(side);
        let resample = Resample::new(&Framing { size, ..*framing }, orientation, subject.size, &Options::default());
        Self {
            // A wide filter that makes few pixels leaves a GPU idle, and halving does not.
            resample: Resample { most_reduction: u32::MAX, ..resample },
            orientation,
            steps: Vec::new(),
            size,
            has_alpha: subject.has_alpha,
            encoding: Encoding::Png,
            max_bytes: None,
            quality_if_none_fits: None,
            animated: false,
            keep_metadata: false,
        }
    }
}

/// The smallest decode that serves every one of `plans`.
pub fn view_for<'a>(subject: &Subject, plans: impl Iterator<Item = &'a Plan> + Clone) -> View {
    let resamples = plans.map(|plan| &plan.resample);
    match subject.format {
        Format::Jpeg => View::reduced(
            subject.size,
            resamples.map(Resample::reduction).min().unwrap_or(1).min(resample::MOST_DECODER_REDUCTION),
        ),
        format if format.is_drawing() => drawing(resamples).unwrap_or(View::whole(subject.size)),
        _ => View::whole(subject.size),
    }
}

/// A drawing is made at the finest scale that is asked for, and only where it shows.
fn drawing<'a>(resamples: impl Iterator<Item = &'a Resample> + Clone) -> Option<View> {
    let window = resamples.clone().map(|resample| resample.window).reduce(Window::union)?;
    let finest = |scale: fn(&Resample) -> f64| resamples.clone().map(scale).fold(0.0, f64::max);
    let width = window.width * finest(|resample| f64::from(resample.size.width) / resample.window.width);
    let height = window.height * finest(|resample| f64::from(resample.size.height) / resample.window.height);
    Some(View { window, size: Size::new(round_half_up(width), round_half_up(height)) })
}

fn frame(subject: &Subject, options: &Options, findings: &Findings) -> Result<(Orientation, Framing)> {
    let own = if options.upright { subject.orientation } else { Orientation::NORMAL };
    let orientation = own.then(options.rotate).then(options.flip);
    let area = orientation.rect(findings.content.unwrap_or(Rect::whole(subject.size)), subject.size);
    let scalable = subject.format.is_drawing();
    let mut framing = match &options.sizing {
        Some(sizing) => sizing.frame(area, scalable)?,
        None => framing::native(options, area, scalable)?,
    };
    if let (Gravity::Smart, Some(survey)) = (options.gravity, &findings.survey) {
        framing.window = smart::place(&framing, survey);
    }
    Ok((orientation, framing))
}
