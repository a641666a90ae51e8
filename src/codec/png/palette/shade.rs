//! Colours as points, so that their distance is how different they look.

use std::array;

/// Three coordinates are the colour as it shows over middle grey, and the fourth is its alpha. The squared distance of
/// two points is then the mean of their squared differences over black and over white.
pub type Point = [f64; 4];

/// The root of 3/4: over either background, each of three channels moves by half of a change in alpha.
const ALPHA_WEIGHT: f64 = 0.866;
const FULL: f64 = 255.0;

/// Colours of different kinds never share an entry of the palette.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Opacity {
    Clear,
    Partial,
    Opaque,
}

impl Opacity {
    pub fn of(alpha: u8) -> Self {
        match alpha {
            0 => Self::Clear,
            u8::MAX => Self::Opaque,
            _ => Self::Partial,
        }
    }
}

/// The pixels in one cell of the histogram.
pub struct Shade {
    /// A colour of the cell, in little-endian bytes, so that cells sort by alpha first.
    pub cell: u32,
    pub opacity: Opacity,
    /// Their mean.
    pub point: Point,
    pub pixels: f64,
    /// The entry of the palette that they are given.
    pub entry: usize,
}

pub fn point_of(color: [u8; 4]) -> Point {
    let [red, green, blue, alpha] = color.map(f64::from);
    point_of_products([red * alpha, green * alpha, blue * alpha, alpha])
}

/// From red, green and blue times alpha, and alpha.
pub fn point_of_products(products: [f64; 4]) -> Point {
    let [red, green, blue, alpha] = products;
    let over_grey = |product: f64| product / FULL - alpha / 2.0;
    [over_grey(red), over_grey(green), over_grey(blue), alpha * ALPHA_WEIGHT]
}

pub fn color_of(point: Point) -> [u8; 4] {
    let [red, green, blue, weighted_alpha] = point;
    let alpha = weighted_alpha / ALPHA_WEIGHT;
    let straight = |over_grey: f64| (over_grey + alpha / 2.0) * FULL / alpha.max(1.0);
    [straight(red), straight(green), straight(blue), alpha].map(|level| level.round() as u8)
}

pub fn squared_differences(one: Point, other: Point) -> [f64; 4] {
    array::from_fn(|axis| {
        let difference = one[axis] - other[axis];
        difference * difference
    })
}

pub fn squared_distance(one: Point, other: Point) -> f64 {
    squared_differences(one, other).iter().sum()
}

/// A weighted sum of points.
#[derive(Clone, Copy, Default)]
pub struct Sum {
    pub total: Point,
    weight: f64,
}

impl Sum {
    pub fn include(&mut self, point: Point, weight: f64) {
        for (total, coordinate) in self.total.iter_mut().zip(point) {
            *total += coordinate * weight;
        }
        self.weight += weight;
    }

    pub fn mean(&self) -> Option<Point> {
        (self.weight > 0.0).then(|| self.total.map(|total| total / self.weight))
    }
}
