//! The curves of the resampling filters.

use std::f64::consts::PI;

use crate::model::Filter;

/// How far from its centre a filter reaches, in pixels, before it is stretched.
pub fn support(filter: Filter) -> f64 {
    match filter {
        Filter::Lanczos3 => 3.0,
        Filter::Mitchell | Filter::CatmullRom => 2.0,
        Filter::Bilinear | Filter::Sampled => 1.0,
        Filter::Box | Filter::Nearest => 0.5,
    }
}

/// The weight of a pixel that lies `at` from the centre, before the weights are made to sum to 1.
pub fn response(filter: Filter, at: f64) -> f64 {
    let distance = at.abs();
    // A box takes in one of its edges, so that a pixel on the edge between two results counts once.
    let is_box = matches!(filter, Filter::Box | Filter::Nearest);
    if !is_box && distance >= support(filter) {
        return 0.0;
    }
    match filter {
        Filter::Box | Filter::Nearest => f64::from(at > -0.5 && at <= 0.5),
        Filter::Lanczos3 => sinc(at) * sinc(at / 3.0),
        Filter::Mitchell => cubic(1.0 / 3.0, 1.0 / 3.0, distance),
        Filter::CatmullRom => cubic(0.0, 0.5, distance),
        Filter::Bilinear | Filter::Sampled => 1.0 - distance,
    }
}

fn sinc(x: f64) -> f64 {
    if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) }
}

/// The Mitchell-Netravali family, for `x` in 0 to 2.
fn cubic(b: f64, c: f64, x: f64) -> f64 {
    let [k3, k2, k1, k0] = if x < 1.0 {
        [12.0 - 9.0 * b - 6.0 * c, -18.0 + 12.0 * b + 6.0 * c, 0.0, 6.0 - 2.0 * b]
    } else {
        [-b - 6.0 * c, 6.0 * b + 30.0 * c, -12.0 * b - 48.0 * c, 8.0 * b + 24.0 * c]
    };
    (((k3 * x + k2) * x + k1) * x + k0) / 6.0
}
