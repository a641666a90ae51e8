//! Turns pixels into the planes that an encoder aims at. Their samples are in sixteenths of a level.

use super::Plane;
use super::chroma::{colored_edges, correct_luma, halve};
use super::hidden::Surroundings;
use crate::model::kernel_text::shared_with_kernels;
use crate::model::lanes::nearest;
use crate::model::{Cancel, Pixels, Result, Size, Subsampling};

shared_with_kernels! {
    /// A sample of a source plane is this many times its level.
    const SOURCE_SCALE: i32 = 16;
    /// BT.601's weights of red, green and blue in luma.
    const LUMA_WEIGHTS: [f32; 3] = [0.299, 0.587, 0.114];
    /// Their weights in the brightness that is seen, which luma is corrected towards once chroma has been halved.
    const LIGHT_WEIGHTS: [f32; 3] = [0.2126, 0.7152, 0.0722];
    const LUMA_CORRECTIONS: u32 = 2;
    /// Chroma is halved with four taps, of which the outer two take this much away. That makes up for the blur of a
    /// decoder's doubling.
    const OUTER_TAP: f32 = 0.185;
    /// A square of four pixels lies on a coloured edge if its chroma has more than this variance, or that of the square
    /// one pixel up and to the left has. An edge that passes between squares is blurred no less.
    const EDGE_VARIANCE: f32 = 200.0;
    /// A picture keeps all its chroma if more than this share of its squares do.
    const EDGE_SHARE: f32 = 0.003;
    /// The sides of the cells whose colours fill clear pixels, and what a coarse cell counts for beside a fine one.
    const FINE_CELL: u32 = 4;
    const COARSE_CELL: u32 = 32;
    const COARSE_WEIGHT: f32 = 0.0005;
    ---

    /// How much of a byte's range a format uses.
    struct ColorRange {
        black: f32,
        luma_gain: f32,
        chroma_gain: f32,
    }
}

const SCALE: f32 = SOURCE_SCALE as f32;
const GREY: f32 = 128.0;
const MOST: f32 = 255.0;
const BLUE_SPAN: f32 = 2.0 * (1.0 - LUMA_WEIGHTS[2]);
const RED_SPAN: f32 = 2.0 * (1.0 - LUMA_WEIGHTS[0]);

impl ColorRange {
    pub const FULL: Self = Self { black: 0.0, luma_gain: 1.0, chroma_gain: 1.0 };
    pub const TELEVISION: Self = Self { black: 16.0, luma_gain: 219.0 / 255.0, chroma_gain: 224.0 / 255.0 };

    #[inline(always)]
    fn yuv(self, [red, green, blue]: [f32; 3]) -> [f32; 3] {
        let luma = LUMA_WEIGHTS[0] * red + LUMA_WEIGHTS[1] * green + LUMA_WEIGHTS[2] * blue;
        let u = (blue - luma) * (self.chroma_gain / BLUE_SPAN);
        let v = (red - luma) * (self.chroma_gain / RED_SPAN);
        [self.black + self.luma_gain * luma, GREY + u, GREY + v]
    }

    /// Of the colour that a decoder makes of these levels.
    #[inline(always)]
    pub(super) fn brightness(self, [y, u, v]: [f32; 3]) -> f32 {
        let luma = (y - self.black) * (1.0 / self.luma_gain);
        let more_blue = (u - GREY) * (BLUE_SPAN / self.chroma_gain);
        let more_red = (v - GREY) * (RED_SPAN / self.chroma_gain);
        let less_green = (LUMA_WEIGHTS[0] * more_red + LUMA_WEIGHTS[2] * more_blue) * (1.0 / LUMA_WEIGHTS[1]);
        let light = |level: f32, weight: f32| weight * within_a_byte(level) * within_a_byte(level);
        let red = light(luma + more_red, LIGHT_WEIGHTS[0]);
        let green = light(luma - less_green, LIGHT_WEIGHTS[1]);
        let blue = light(luma + more_blue, LIGHT_WEIGHTS[2]);
        (red + green + blue).sqrt()
    }
}

#[inline(always)]
fn within_a_byte(level: f32) -> f32 {
    let level = if level > 0.0 { level } else { 0.0 };
    if level < MOST { level } else { MOST }
}

#[inline(always)]
pub(super) fn sample(level: f32) -> i16 {
    nearest(within_a_byte(level) * SCALE) as i16
}

#[inline(always)]
pub(super) fn level(sample: i16) -> f32 {
    f32::from(sample) * (1.0 / SCALE)
}

/// What a format wants of its planes.
#[derive(Clone, Copy)]
pub struct Wanted {
    pub range: ColorRange,
    /// The planes' edges are repeated up to a multiple of this.
    pub multiple: u32,
    /// `None` leaves it to the picture.
    pub subsampling: Option<Subsampling>,
}

impl Wanted {
    /// A picture with more squares on coloured edges keeps all its chroma. Coloured text and line art need it, and most
    /// photographs do not.
    pub fn most_colored_edges(self, size: Size) -> i32 {
        match self.subsampling {
            Some(Subsampling::Half) => i32::MAX,
            Some(Subsampling::None) => -1,
            None => (EDGE_SHARE * size.in_cells(2).area() as f32) as i32,
        }
    }

    pub fn padded(self, size: Size) -> Size {
        Size::new(size.width.next_multiple_of(self.multiple), size.height.next_multiple_of(self.multiple))
    }
}

pub struct Source {
    pub luma: Plane<i16>,
    pub chroma: [Plane<i16>; 2],
    pub subsampling: Subsampling,
    /// `None` if every pixel is opaque.
    pub alpha: Option<Plane<i16>>,
}

impl Source {
    pub fn new(pixels: &Pixels, wanted: Wanted, cancel: &Cancel) -> Result<Self> {
        let padded = wanted.padded(pixels.size);
        let alpha = alpha_plane(pixels, padded);
        let surroundings = alpha.is_some().then(|| Surroundings::of(pixels));
        let mut planes = [(); 3].map(|()| Plane::new(padded));
        let mut colors = [(); 3].map(|()| vec![0.0; pixels.size.width as usize]);
        for y in 0..pixels.size.height {
            cancel.check()?;
            read_row(pixels, y, surroundings.as_ref(), &mut colors);
            convert_row(&colors, wanted.range, planes.each_mut().map(|plane| plane.row_mut(y as usize)));
        }
        for plane in &mut planes {
            plane.repeat_edges(pixels.size);
        }
        let [mut luma, u, v] = planes;
        let full = [u, v];
        let subsampling = wanted.subsampling.unwrap_or_else(|| {
            let has_many = colored_edges(&full, pixels.size) > wanted.most_colored_edges(pixels.size);
            if has_many { Subsampling::None } else { Subsampling::Half }
        });
        if subsampling == Subsampling::None {
            return Ok(Self { luma, chroma: full, subsampling, alpha });
        }
        let chroma = full.each_ref().map(halve);
        cancel.check()?;
        correct_luma(&mut luma, &full, &chroma, wanted.range);
        Ok(Self { luma, chroma, subsampling, alpha })
    }
}

fn alpha_plane(pixels: &Pixels, padded: Size) -> Option<Plane<i16>> {
    if !pixels.has_alpha() || pixels.data.as_chunks::<4>().0.iter().all(|pixel| pixel[3] == u8::MAX) {
        return None;
    }
    let mut plane = Plane::new(padded);
    for y in 0..pixels.size.height {
        for (sample, pixel) in plane.row_mut(y as usize).iter_mut().zip(pixels.row(y).as_chunks::<4>().0) {
            *sample = i16::from(pixel[3]) * SOURCE_SCALE as i16;
        }
    }
    plane.repeat_edges(pixels.size);
    Some(plane)
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn read_row(pixels: &Pixels, y: u32, surroundings: Option<&Surroundings>, colors: &mut [Vec<f32>; 3]) {
    let [reds, greens, blues] = colors;
    let places = reds.iter_mut().zip(greens).zip(blues);
    if pixels.has_alpha() {
        for (x, (((red, green), blue), &[r, g, b, alpha])) in places.zip(pixels.row(y).as_chunks::<4>().0).enumerate() {
            [*red, *green, *blue] = match surroundings {
                Some(surroundings) if alpha == 0 => surroundings.color(x, y as usize),
                _ => [r.into(), g.into(), b.into()],
            };
        }
    } else {
        for (((red, green), blue), &[r, g, b]) in places.zip(pixels.row(y).as_chunks::<3>().0) {
            [*red, *green, *blue] = [r.into(), g.into(), b.into()];
        }
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn convert_row(colors: &[Vec<f32>; 3], range: ColorRange, rows: [&mut [i16]; 3]) {
    let width = colors[0].len();
    let [reds, greens, blues] = colors.each_ref().map(|row| &row[..width]);
    let [lumas, us, vs] = rows.map(|row| &mut row[..width]);
    for x in 0..width {
        let [y, u, v] = range.yuv([reds[x], greens[x], blues[x]]);
        lumas[x] = sample(y);
        us[x] = sample(u);
        vs[x] = sample(v);
    }
}
