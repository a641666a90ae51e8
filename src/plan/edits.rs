//! Turns a list of edits into steps. They come before all others, so they work in the source's gamut.

use std::sync::Arc;

use super::steps::on_both_axes;
use super::{Axis, Backdrop, Corners, Findings, Overlay, Resample, Sampling, Step, Weights, marks};
use crate::model::{Color, Edit, Filter, Gamut, Mark, Orientation, Paint, Pixels, Point, Size, Subject};

/// The blurred copy of a picture is made at this fraction of its size, where a wide blur costs little.
const BACKDROP_REDUCTION: u32 = 4;
/// Its sigma and its radius, in the picture's own pixels.
const BACKDROP_BLUR: u32 = 50;

/// A picture as far as it has been planned.
pub struct Edited {
    pub resample: Resample,
    pub orientation: Orientation,
    pub steps: Vec<Step>,
    pub size: Size,
    pub has_alpha: bool,
    gamut: Gamut,
    /// In sRGB. Of the edits so far, only those of tone count.
    mean: [u8; 3],
}

impl Edited {
    /// The picture once it is scaled and turned.
    pub fn new(subject: &Subject, resample: Resample, orientation: Orientation) -> Self {
        Self {
            resample,
            orientation,
            steps: Vec::new(),
            size: orientation.size(resample.size),
            has_alpha: subject.has_alpha,
            gamut: subject.gamut,
            mean: [0; 3],
        }
    }

    /// A mark is left out until the `findings` have its pixels.
    pub fn apply(&mut self, edits: &[Edit], bounds: Size, findings: &Findings) {
        self.mean = findings.mean;
        for (index, edit) in edits.iter().enumerate() {
            let size = edit.size_after(self.size, bounds);
            match *edit {
                Edit::Turn(turn) => self.turn(turn),
                Edit::Shrink(_) | Edit::Enlarge => self.scale(size),
                Edit::Fill { paint, shows_through } => self.fill(size, paint, shows_through),
                Edit::Underlay(paint) => self.fill(size, paint, true),
                Edit::Tone(tone) => {
                    self.mean = tone.of(self.mean);
                    self.steps.push(Step::Tone(tone));
                }
                Edit::Blur { radius, sigma } => {
                    let blur = on_both_axes(size, |side| Weights::gaussian_within(side, sigma, radius));
                    self.steps.push(Step::Convolve(blur));
                }
                Edit::Sharpen { sigma, amount } => {
                    let blur = on_both_axes(size, |side| Weights::gaussian(side, sigma));
                    self.steps.push(Step::Sharpen { blur, amount });
                }
                Edit::Round { radii, color } => self.round(radii, color),
                Edit::Mark(ref mark) => {
                    if let Some(picture) = findings.marks.get(&index) {
                        self.lay_on(mark, picture);
                    }
                }
            }
            self.size = size;
        }
    }

    /// The first turns cost nothing, since the picture is turned once anyway.
    fn turn(&mut self, turn: Orientation) {
        if self.steps.is_empty() {
            self.orientation = self.orientation.then(turn);
        } else if turn != Orientation::NORMAL {
            self.steps.push(Step::Turn(turn));
        }
    }

    /// The first scaling does this one's work too, unless it was to lose detail that this one would show.
    fn scale(&mut self, size: Size) {
        if size == self.size {
            return;
        }
        let is_unscaled = self.resample.size == self.resample.window.rounded().size;
        if self.steps.is_empty() && (is_unscaled || self.size.contains(size)) {
            self.resample.size = self.orientation.inverse().size(size);
        } else {
            self.steps.push(Step::Scale(Sampling::whole(self.size, size)));
        }
    }

    fn fill(&mut self, canvas: Size, paint: Paint, shows_through: bool) {
        self.cut_to_fit(canvas);
        let is_covered = canvas == self.size && !(shows_through && self.has_alpha);
        if is_covered {
            return;
        }
        let x = (canvas.width - self.size.width) / 2;
        let y = (canvas.height - self.size.height) / 2;
        let at = Point { x, y };
        let color = match paint {
            Paint::Color(color) => color,
            Paint::Mean => Color([self.mean[0], self.mean[1], self.mean[2], u8::MAX]),
            Paint::Blur => return self.steps.push(Step::Backdrop(backdrop(self.size, canvas, at))),
        };
        let background = self.gamut.matching(color);
        if self.has_alpha && !shows_through {
            self.steps.push(Step::Surround { canvas, at, background });
        } else {
            self.steps.push(Step::Extend { canvas, at, background });
            self.has_alpha = !background.is_opaque();
        }
    }

    fn cut_to_fit(&mut self, canvas: Size) {
        if canvas.contains(self.size) {
            return;
        }
        let middle = |pixels: u32, room: u32| {
            let samples = pixels.min(room);
            let first = (pixels - samples).div_ceil(2);
            Axis { first, end: first + samples, start: f64::from(first), length: f64::from(samples), samples }
        };
        let x = middle(self.size.width, canvas.width);
        let y = middle(self.size.height, canvas.height);
        let cut = Sampling { x, y, filter: Filter::Nearest, linear: false };
        self.size = cut.size();
        self.steps.push(Step::Scale(cut));
    }

    fn round(&mut self, radii: Size, color: Color) {
        if let Some(corners) = Corners::new(self.size, radii, self.gamut.matching(color)) {
            self.has_alpha |= corners.are_cut_away();
            self.steps.push(Step::Corners(Arc::new(corners)));
        }
    }

    fn lay_on(&mut self, mark: &Mark, picture: &Arc<Pixels>) {
        if let Some(overlay) = marks::overlay(mark, picture, self.size) {
            let recoloring = Gamut::Srgb.recoloring_to(self.gamut);
            self.steps.push(Step::Overlay(Overlay { recoloring, ..overlay }));
        }
    }
}

fn backdrop(picture: Size, canvas: Size, at: Point) -> Backdrop {
    let small = picture.in_cells(BACKDROP_REDUCTION);
    let sigma = BACKDROP_BLUR as f32 / BACKDROP_REDUCTION as f32;
    Backdrop {
        shrink: Sampling { filter: Filter::Bilinear, ..Sampling::whole(picture, small) },
        blur: on_both_axes(small, |side| Weights::gaussian_within(side, sigma, BACKDROP_BLUR / BACKDROP_REDUCTION)),
        enlarge: Sampling { filter: Filter::Bilinear, ..Sampling::whole(small, canvas) },
        at,
        radius: 0.0,
    }
}
