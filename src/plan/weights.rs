//! Filter weights for one axis.

use std::f64::consts::PI;
use std::sync::{Arc, LazyLock, OnceLock};

use moka::sync::Cache;

use super::{Axis, Bundles};
use crate::model::Filter;

/// A Gaussian is cut off this many sigmas from its centre.
const GAUSSIAN_REACH: f32 = 3.0;
const CACHE_BYTES: u64 = 12 << 20;

/// Result `i` is the sum over `t` of `weight(i, t)` times the source pixel `starts[i] + t`,
/// that index being clamped to `first..end`.
#[derive(Debug)]
pub struct Weights {
    pub first: u32,
    pub end: u32,
    pub starts: Vec<i32>,
    pub taps: u32,
    /// How many results have weights of their own; any after them share the last one's.
    columns: u32,
    /// Result by result.
    values: Vec<f32>,
    bundles: OnceLock<Bundles>,
}

/// The weights of both passes of a separable filter.
#[derive(Clone, Debug)]
pub struct Taps {
    pub x: Arc<Weights>,
    pub y: Arc<Weights>,
}

impl Weights {
    fn new(readable: std::ops::Range<u32>, starts: Vec<i32>, taps: u32, values: Vec<f32>) -> Self {
        let columns = (values.len() / taps as usize) as u32;
        Self { first: readable.start, end: readable.end, starts, taps, columns, values, bundles: OnceLock::new() }
    }

    /// Cached, since cameras have few sizes and sites few widths, and the sines cost more than a GPU's resampling.
    pub fn scaling(axis: Axis, filter: Filter) -> Arc<Self> {
        type Key = (u32, u32, u64, u64, u32, Filter);
        static CACHE: LazyLock<Cache<Key, Arc<Weights>>> = LazyLock::new(|| {
            let weigher = |_: &Key, weights: &Arc<Weights>| weights.bytes().try_into().unwrap_or(u32::MAX);
            Cache::builder().max_capacity(CACHE_BYTES).weigher(weigher).build()
        });
        let key = (axis.first, axis.end, axis.start.to_bits(), axis.length.to_bits(), axis.samples, filter);
        CACHE.get_with(key, || Arc::new(Self::compute(axis, filter)))
    }

    fn compute(axis: Axis, filter: Filter) -> Self {
        let centre = |sample: u32| axis.start + (f64::from(sample) + 0.5) * axis.step();
        if axis.is_copy() || filter == Filter::Nearest {
            let starts = (0..axis.samples).map(|sample| centre(sample) as i32).collect();
            return Self::new(axis.first..axis.end, starts, 1, vec![1.0]);
        }
        let stretch = if filter == Filter::Sampled { 1.0 } else { axis.step().max(1.0) };
        let reach = support(filter) * stretch;
        let span = |sample: u32| {
            let edge = |at: f64| ((at + 0.5).floor().max(0.0) as u32).clamp(axis.first, axis.end);
            let from = edge(centre(sample) - reach).min(axis.end - 1);
            from..edge(centre(sample) + reach).max(from + 1)
        };
        let taps = (0..axis.samples).map(|sample| span(sample).len()).max().unwrap_or(1);
        let columns = axis.samples as usize;
        let mut values = vec![0.0; taps * columns];
        let mut raw = Vec::with_capacity(taps);
        for sample in 0..axis.samples {
            raw.clear();
            raw.extend(span(sample).map(|at| response(filter, (f64::from(at) + 0.5 - centre(sample)) / stretch)));
            if raw.iter().all(|&weight| weight == 0.0) {
                raw[0] = 1.0; // A box whose edge falls on the only pixel's centre.
            }
            let total: f64 = raw.iter().sum();
            for (tap, weight) in raw.iter().enumerate() {
                values[sample as usize * taps + tap] = (weight / total) as f32;
            }
        }
        let starts = (0..axis.samples).map(|sample| span(sample).start as i32).collect();
        Self::new(axis.first..axis.end, starts, taps as u32, values)
    }

    pub fn gaussian(length: u32, sigma: f32) -> Arc<Self> {
        let radius = (sigma * GAUSSIAN_REACH).ceil().max(1.0) as i32;
        let bell: Vec<f32> = (-radius..=radius).map(|at| (-0.5 * (at as f32 / sigma).powi(2)).exp()).collect();
        let total: f32 = bell.iter().sum();
        let starts = (0..length as i32).map(|at| at - radius).collect();
        Arc::new(Self::new(0..length, starts, bell.len() as u32, bell.iter().map(|weight| weight / total).collect()))
    }

    /// The mean of each run of `side` pixels; the last run may be shorter.
    pub fn block_means(length: u32, side: u32) -> Arc<Self> {
        let (columns, taps) = (length.div_ceil(side), side.min(length));
        let weight = |tap: u32, block: u32| {
            let run = (length - block * side).min(side);
            if tap < run { 1.0 / run as f32 } else { 0.0 }
        };
        let values = (0..columns).flat_map(|block| (0..taps).map(move |tap| weight(tap, block))).collect();
        let starts = (0..columns).map(|block| (block * side) as i32).collect();
        Arc::new(Self::new(0..length, starts, taps, values))
    }

    /// Repeats each pixel `side` times, up to `length`.
    pub fn repeats(length: u32, side: u32) -> Arc<Self> {
        let starts = (0..length).map(|at| (at / side) as i32).collect();
        Arc::new(Self::new(0..length.div_ceil(side), starts, 1, vec![1.0]))
    }

    pub fn samples(&self) -> u32 {
        self.starts.len() as u32
    }

    /// With room for the bundles, which may yet be made.
    fn bytes(&self) -> usize {
        16 * (self.starts.len() + self.values.len())
    }

    pub fn bundles(&self) -> &Bundles {
        self.bundles.get_or_init(|| Bundles::new(&self.starts, |sample| self.values_of(sample), self.is_uniform()))
    }

    /// The weights of one result.
    fn values_of(&self, sample: usize) -> &[f32] {
        &self.values[sample.min(self.columns as usize - 1) * self.taps as usize..][..self.taps as usize]
    }

    /// Whether every result has the same weights, one pixel further on.
    fn is_uniform(&self) -> bool {
        self.columns == 1 && self.starts.windows(2).all(|pair| pair[1] == pair[0] + 1)
    }

    /// The source pixels and weights of one result.
    #[inline]
    pub fn of(&self, sample: u32) -> impl Iterator<Item = (u32, f32)> {
        let start = self.starts[sample as usize];
        let pixels = (start..).map(|at| at.clamp(self.first as i32, self.end as i32 - 1) as u32);
        pixels.zip(self.values_of(sample as usize).iter().copied())
    }
}

impl Taps {
    pub fn scaling(sampling: &super::Sampling) -> Self {
        Self { x: Weights::scaling(sampling.x, sampling.filter), y: Weights::scaling(sampling.y, sampling.filter) }
    }

    pub fn size(&self) -> crate::model::Size {
        crate::model::Size::new(self.x.samples(), self.y.samples())
    }
}

fn support(filter: Filter) -> f64 {
    match filter {
        Filter::Lanczos3 => 3.0,
        Filter::Mitchell | Filter::CatmullRom => 2.0,
        Filter::Bilinear | Filter::Sampled => 1.0,
        Filter::Box | Filter::Nearest => 0.5,
    }
}

fn response(filter: Filter, at: f64) -> f64 {
    let sinc = |x: f64| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
    match filter {
        Filter::Box | Filter::Nearest => f64::from(at > -0.5 && at <= 0.5),
        _ if at.abs() >= support(filter) => 0.0,
        Filter::Lanczos3 => sinc(at) * sinc(at / 3.0),
        Filter::Mitchell => cubic(1.0 / 3.0, 1.0 / 3.0, at.abs()),
        Filter::CatmullRom => cubic(0.0, 0.5, at.abs()),
        Filter::Bilinear | Filter::Sampled => 1.0 - at.abs(),
    }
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
