//! What the WebP and AVIF encoders share. `kernels/lossy/` is the device's twin of the planes and their activity.

pub mod activity;
mod carrying;
mod chroma;
mod hidden;
mod plane;
pub mod yuv;

pub use carrying::{Carrying, Pending};
pub use plane::{Plane, checksum};

/// Looks a quality up on a curve of `(quality, step)` points. Between two of them, the step changes by a steady factor.
pub fn step_on_curve(curve: &[(u8, f32)], quality: u8) -> f32 {
    let after = curve.partition_point(|&(known, _)| known < quality).clamp(1, curve.len() - 1);
    let (low, coarse) = curve[after - 1];
    let (high, fine) = curve[after];
    let share = (f32::from(quality) - f32::from(low)) / f32::from(high - low);
    coarse * (fine / coarse).powf(share)
}

/// The place in a rising table of steps whose entry is nearest to `step`.
pub fn nearest_index(steps: &[u16], step: f32) -> i32 {
    let distance = |index: &usize| (f32::from(steps[*index]) - step).abs();
    (0..steps.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0) as i32
}

/// The first of the least.
#[inline(always)]
pub fn cheapest(costs: &[f32]) -> usize {
    let mut best = (0, costs[0]);
    for (index, &cost) in costs.iter().enumerate().skip(1) {
        best = std::hint::select_unpredictable(cost < best.1, (index, cost), best);
    }
    best.0
}
