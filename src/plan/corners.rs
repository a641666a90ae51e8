//! Corners in the shape that thumbor gives them, as four small pictures that the host draws.
//!
//! Its curve is a staircase whose steps fade out, and is a pixel narrower on the right. On a thumbnail, a true ellipse
//! is visibly another shape.

use std::sync::{Arc, OnceLock};

use super::{Overlay, Sampling};
use crate::model::{Channels, Color, Pixels, Point, Size};

/// How much of a step's innermost pixel is covered.
const FAINTEST_COVER: f32 = 0.25;
/// For each pixel of one corner: its cover, and four pictures.
const BYTES_PER_PIXEL: u64 = 4 + 4 * 4;

#[derive(Debug)]
pub struct Corners {
    canvas: Size,
    radii: Size,
    color: Color,
    /// A plan is made before its memory is booked, so they are drawn when they are first used.
    drawn: OnceLock<Vec<Overlay>>,
}

/// How much the corner covers of each pixel, by its distances from the ellipse's centre.
struct Cover {
    radii: Size,
    shares: Vec<f32>,
}

impl Corners {
    /// `None` if there is no room for any.
    pub(super) fn new(canvas: Size, radii: Size, color: Color) -> Option<Self> {
        let radii = Size::new(radii.width.min(canvas.width / 2), radii.height.min(canvas.height / 2));
        (radii.area() > 0).then(|| Self { canvas, radii, color, drawn: OnceLock::new() })
    }

    pub fn are_cut_away(&self) -> bool {
        self.color.alpha() == 0
    }

    /// Of all four together.
    pub fn pixels(&self) -> u64 {
        4 * self.radii.area()
    }

    pub fn bytes(&self) -> u64 {
        BYTES_PER_PIXEL * self.radii.area()
    }

    pub fn overlays(&self) -> &[Overlay] {
        self.drawn.get_or_init(|| {
            let cover = Cover::new(self.radii);
            let sides = [(false, false), (true, false), (false, true), (true, true)];
            sides.into_iter().filter_map(|(is_right, is_bottom)| self.draw(&cover, is_right, is_bottom)).collect()
        })
    }

    fn draw(&self, cover: &Cover, is_right: bool, is_bottom: bool) -> Option<Overlay> {
        let size = Size::new(self.radii.width - u32::from(is_right), self.radii.height);
        if size.width == 0 {
            return None;
        }
        let Color([red, green, blue, _]) = self.color;
        let picture = Pixels::from_fn(size, Channels::Rgba, |x, y| {
            let across = if is_right { x + 1 } else { size.width - x };
            let down = if is_bottom { y + 1 } else { size.height - y };
            [red, green, blue, (cover.shares[cover.index(across, down)] * 255.0 + 0.5) as u8]
        });
        let x = if is_right { self.canvas.width - size.width } else { 0 };
        let y = if is_bottom { self.canvas.height - size.height } else { 0 };
        Some(Overlay {
            picture: Arc::new(picture),
            sampling: Sampling::whole(size, size),
            recoloring: None,
            at: Point { x, y },
            period: None,
            end: None,
            opacity: 1.0,
            erases: self.are_cut_away(),
        })
    }
}

impl Cover {
    fn new(radii: Size) -> Self {
        let mut cover = Self { radii, shares: vec![0.0; radii.area() as usize] };
        for down in 1..=radii.height {
            cover.add_row(down);
        }
        for across in 1..=radii.width {
            cover.fade_column(across);
        }
        cover
    }

    /// Both distances count from 1.
    fn index(&self, across: u32, down: u32) -> usize {
        (down - 1) as usize * self.radii.width as usize + (across - 1) as usize
    }

    fn add_row(&mut self, down: u32) {
        let radii = self.radii;
        let curve = half_chord(radii, down);
        for across in curve.ceil() as u32 + 1..=radii.width {
            let index = self.index(across, down);
            self.shares[index] = 1.0;
        }
        let first = curve as u32 + 1;
        let is_on_the_step = |across: &u32| half_chord(radii.transposed(), *across) as u32 + 1 == down;
        let length = (first..=radii.width).take_while(is_on_the_step).count() as u32;
        for along in 0..length {
            let index = self.index(first + along, down);
            self.shares[index] = fade(along, length);
        }
    }

    fn fade_column(&mut self, across: u32) {
        let radii = self.radii;
        let curve = half_chord(radii.transposed(), across);
        let innermost = curve.ceil() as u32;
        let before = if innermost == 0 { 0.0 } else { self.shares[self.index(across, innermost.min(radii.height))] };
        let first = curve as u32 + 1;
        let is_on_the_step = |down: &u32| half_chord(radii, *down) as u32 + 1 == across;
        let length = (first..radii.height).take_while(is_on_the_step).count() as u32;
        for along in 0..length {
            let index = self.index(across, first + along);
            self.shares[index] = before + (1.0 - before) * fade(along, length);
        }
    }
}

/// Half the width of an ellipse, at this distance from its centre.
fn half_chord(radii: Size, down: u32) -> f64 {
    let height = f64::from(radii.height);
    f64::from(radii.width) * (height * height - f64::from(down).powi(2)).sqrt() / height
}

fn fade(along: u32, length: u32) -> f32 {
    FAINTEST_COVER + (1.0 - FAINTEST_COVER) * along as f32 / length as f32
}
