//! What happens to a picture after it is scaled and turned, in order.

use std::sync::Arc;

use super::{Backdrop, Caption, Corners, Sampling, Taps, Weights, watermark};
use crate::model::{
    Adjustment, Background, Color, Framing, Gamut, Options, Orientation, OutputFormat, Pixels, Point, Recoloring,
    Result, Size, Subject, Tone,
};

/// That of the option `sharpen`.
const SHARPEN_AMOUNT: f32 = 1.0;
/// A narrower Gaussian changes no 8-bit sample.
const LEAST_SIGMA: f32 = 0.2;

#[derive(Clone, Debug)]
pub enum Step {
    Recolor(Recoloring),
    /// A separable filter, with alpha premultiplied.
    Convolve(Taps),
    /// An unsharp mask: adds so much of the difference between the picture and its blur.
    Sharpen {
        blur: Taps,
        amount: f32,
    },
    /// Scales the picture again, or cuts it.
    Scale(Sampling),
    Turn(Orientation),
    Tone(Tone),
    Adjust(Adjustment),
    Grayscale,
    /// Makes the corners transparent, outside circles of this radius.
    Round(f32),
    /// Lays the picture on a blurred copy of itself.
    Backdrop(Backdrop),
    /// Lays the picture on a canvas of one colour.
    Extend {
        canvas: Size,
        at: Point,
        background: Color,
    },
    /// The same, but the colour does not show through the picture.
    Surround {
        canvas: Size,
        at: Point,
        background: Color,
    },
    Overlay(Overlay),
    /// The same as their overlays.
    Corners(Arc<Corners>),
    /// The same as an overlay of the caption's letters.
    Write {
        caption: Arc<Caption>,
        recoloring: Option<Recoloring>,
    },
}

impl Step {
    /// The size that it gives the picture, if it has one of its own. A turn has none.
    pub fn new_size(&self) -> Option<Size> {
        match self {
            Self::Scale(sampling) | Self::Backdrop(Backdrop { enlarge: sampling, .. }) => Some(sampling.size()),
            Self::Extend { canvas, .. } | Self::Surround { canvas, .. } => Some(*canvas),
            _ => None,
        }
    }
}

/// Scales another picture and lays it on this one.
#[derive(Clone, Debug)]
pub struct Overlay {
    pub picture: Arc<Pixels>,
    pub sampling: Sampling,
    /// Applied once it is scaled.
    pub recoloring: Option<Recoloring>,
    pub at: Point,
    /// It is repeated at these distances, rightwards and downwards.
    pub period: Option<Size>,
    /// The copies end before this column and this row, if not with the picture.
    pub end: Option<Point>,
    pub opacity: f32,
    /// Whether it makes what it covers transparent, and is not seen itself.
    pub erases: bool,
}

/// What lies behind a framed picture.
#[derive(Clone, Copy)]
pub struct Ground {
    /// Whether a blurred copy of the picture lies between it and the colour.
    is_blurred: bool,
    /// Whether any of the colour can be seen.
    shows: bool,
    color: Color,
}

impl Ground {
    pub fn new(options: &Options, framing: &Framing, has_alpha: bool) -> Self {
        let is_padded = framing.canvas != framing.size;
        let leaves_room = is_padded || options.radius > 0;
        let padding_color = options.padding_color.filter(|_| is_padded);
        match padding_color.map_or(options.background, Background::Color) {
            Background::Color(color) => Self { is_blurred: false, shows: has_alpha || leaves_room, color },
            Background::Blur => Self { is_blurred: leaves_room, shows: has_alpha, color: Color::TRANSPARENT },
        }
    }

    /// Laid on white where the format has no alpha.
    pub fn in_format(self, format: OutputFormat) -> Self {
        if format.holds_alpha() { self } else { Self { color: self.color.over(Color::WHITE, 1.0), ..self } }
    }

    pub fn leaves_alpha(self) -> bool {
        self.shows && !self.color.is_opaque()
    }
}

/// The steps that `options` ask for, for a result in `gamut`.
pub fn list(
    subject: &Subject,
    options: &Options,
    framing: &Framing,
    ground: Ground,
    gamut: Gamut,
) -> Result<Vec<Step>> {
    let mut steps = Vec::new();
    // The filters work in the narrower gamut, so that widening a picture does not change how they look.
    let recolor = subject.gamut.recoloring_to(gamut).map(Step::Recolor);
    let (before, after) = if gamut == Gamut::Srgb { (recolor, None) } else { (None, recolor) };
    steps.extend(before);
    add_filters(&mut steps, options, framing.size);
    steps.extend(after);
    add_ground(&mut steps, options, framing, Ground { color: gamut.matching(ground.color), ..ground });

    let recoloring = Gamut::Srgb.recoloring_to(gamut);
    if let Some(mark) = &options.watermark {
        let overlay = watermark::overlay(mark, framing.canvas, framing.mark_shift);
        steps.push(Step::Overlay(Overlay { recoloring, ..overlay }));
    }
    if !options.text.content.is_empty() {
        let caption = Arc::new(Caption::new(&options.text, options.dpr, framing.canvas)?);
        steps.push(Step::Write { caption, recoloring });
    }
    Ok(steps)
}

fn add_filters(steps: &mut Vec<Step>, options: &Options, size: Size) {
    if options.blur >= LEAST_SIGMA {
        let blur = on_both_axes(size, |side| Weights::gaussian(side, options.blur));
        steps.push(Step::Convolve(blur));
    }
    if options.sharpen >= LEAST_SIGMA {
        let blur = on_both_axes(size, |side| Weights::gaussian(side, options.sharpen));
        steps.push(Step::Sharpen { blur, amount: SHARPEN_AMOUNT });
    }
    if options.pixelate > 1 {
        let shrink = on_both_axes(size, |side| Weights::block_means(side, options.pixelate));
        let enlarge = on_both_axes(size, |side| Weights::repeats(side, options.pixelate));
        steps.push(Step::Convolve(shrink));
        steps.push(Step::Convolve(enlarge));
    }
    if options.adjustment != Adjustment::NONE {
        steps.push(Step::Adjust(options.adjustment));
    }
    if options.grayscale {
        steps.push(Step::Grayscale);
    }
}

fn add_ground(steps: &mut Vec<Step>, options: &Options, framing: &Framing, ground: Ground) {
    let Framing { mut size, canvas, mut at, .. } = *framing;
    let largest_radius = size.width.min(size.height) as f32 / 2.0;
    let radius = (options.radius as f32 * options.dpr as f32).min(largest_radius);
    if ground.is_blurred {
        steps.push(Step::Backdrop(Backdrop::new(framing, radius)));
        size = canvas;
        at = Point::default();
    } else if radius > 0.0 {
        steps.push(Step::Round(radius));
    }
    let color_shows_through = ground.shows && ground.color.alpha() > 0;
    if canvas != size || color_shows_through {
        steps.push(Step::Extend { canvas, at, background: ground.color });
    }
}

pub(super) fn on_both_axes(size: Size, weights_for_side: impl Fn(u32) -> Arc<Weights>) -> Taps {
    Taps { x: weights_for_side(size.width), y: weights_for_side(size.height) }
}
