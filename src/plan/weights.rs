//! Filter weights for one axis.

use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock};

use moka::sync::Cache;

use super::{Axis, Bundles, Sampling, filters};
use crate::model::{Cancel, Filter, Result, Size};

/// A Gaussian is cut off this many sigmas from its centre.
const GAUSSIAN_REACH: f32 = 3.0;
const CACHE_BYTES: u64 = 12 << 20;
const LONGEST_CACHED_AXIS: u32 = 1 << 15;
/// What a start or a weight counts for in the cache, with room for the bundles that may yet be made of it.
const CACHED_BYTES_PER_WORD: usize = 16;

/// Cameras have few sizes and sites few widths, and the sines cost more than a GPU's resampling.
static SCALINGS: LazyLock<Cache<ScalingKey, Arc<Weights>>> = LazyLock::new(|| {
    let weigher = |_: &ScalingKey, weights: &Arc<Weights>| weights.cached_bytes();
    Cache::builder().max_capacity(CACHE_BYTES).weigher(weigher).build()
});

/// An [`Axis`] and a filter, in a form that can be hashed.
#[derive(PartialEq, Eq, Hash)]
struct ScalingKey {
    first: u32,
    end: u32,
    start_bits: u64,
    length_bits: u64,
    samples: u32,
    filter: Filter,
}

/// Result `i` is the sum over `t` of `weight(i, t)` times the source pixel `start(i) + t`,
/// that index being clamped to `first..end`.
#[derive(Debug)]
pub struct Weights {
    pub first: u32,
    pub end: u32,
    starts: Starts,
    pub taps: u32,
    /// How many sets of weights there are: one for each result, one for all, or one for the last and one for the rest.
    distinct: u32,
    /// Result by result.
    values: Vec<f32>,
    bundles: OnceLock<Bundles>,
}

/// Where each result begins to read.
#[derive(Debug)]
enum Starts {
    Listed(Vec<i32>),
    /// Result `i` begins at `first + i * advance / repeat`. A plan is made before its memory is booked, so its steps list
    /// nothing for each pixel of a side.
    Regular {
        count: u32,
        first: i32,
        advance: u32,
        repeat: u32,
    },
}

impl Starts {
    fn count(&self) -> u32 {
        match self {
            Self::Listed(starts) => starts.len() as u32,
            Self::Regular { count, .. } => *count,
        }
    }

    #[inline]
    fn of(&self, sample: u32) -> i32 {
        match *self {
            Self::Listed(ref starts) => starts[sample as usize],
            Self::Regular { first, advance, repeat: 1, .. } => first + (sample * advance) as i32,
            Self::Regular { first, advance, repeat, .. } => first + (sample * advance / repeat) as i32,
        }
    }
}

/// The weights of both passes of a separable filter.
#[derive(Clone, Debug)]
pub struct Taps {
    pub x: Arc<Weights>,
    pub y: Arc<Weights>,
}

impl Weights {
    fn new(readable: Range<u32>, starts: Starts, taps: u32, values: Vec<f32>) -> Self {
        let distinct = (values.len() / taps as usize) as u32;
        Self { first: readable.start, end: readable.end, starts, taps, distinct, values, bundles: OnceLock::new() }
    }

    /// Each result is the one source pixel at its start.
    fn copying(readable: Range<u32>, starts: Starts) -> Self {
        Self::new(readable, starts, 1, vec![1.0])
    }

    /// The weights that scale `axis`, from the cache if they are there.
    pub fn scaling(axis: Axis, filter: Filter) -> Arc<Self> {
        let key = ScalingKey {
            first: axis.first,
            end: axis.end,
            start_bits: axis.start.to_bits(),
            length_bits: axis.length.to_bits(),
            samples: axis.samples,
            filter,
        };
        let compute = || Self::compute_scaling(axis, filter, &Cancel::default()).expect("it cannot be cancelled");
        SCALINGS.get_with(key, || Arc::new(compute()))
    }

    /// The same for an axis of any length. The weights of a very long one take seconds, and would outlast their booking
    /// in the cache.
    fn scaling_until(axis: Axis, filter: Filter, cancel: &Cancel) -> Result<Arc<Self>> {
        if axis.samples.max(axis.end - axis.first) <= LONGEST_CACHED_AXIS {
            return Ok(Self::scaling(axis, filter));
        }
        Self::compute_scaling(axis, filter, cancel).map(Arc::new)
    }

    fn compute_scaling(axis: Axis, filter: Filter, cancel: &Cancel) -> Result<Self> {
        let readable = axis.first..axis.end;
        if axis.is_copy() || filter == Filter::Nearest {
            let starts = (0..axis.samples).map(|sample| axis.centre(sample) as i32).collect();
            return Ok(Self::copying(readable, Starts::Listed(starts)));
        }
        // A filter is widened by the shrink, so that every source pixel counts.
        let stretch = if filter == Filter::Sampled { 1.0 } else { axis.step().max(1.0) };
        let reach = filters::support(filter) * stretch;
        let taps = (0..axis.samples).map(|sample| axis.pixels_near(sample, reach).len()).max().unwrap_or(1);

        let mut starts = Vec::with_capacity(axis.samples as usize);
        let mut values = vec![0.0; taps * axis.samples as usize];
        let mut responses = Vec::with_capacity(taps);
        for sample in 0..axis.samples {
            let centre = axis.centre(sample);
            let pixels = axis.pixels_near(sample, reach);
            starts.push(pixels.start as i32);
            responses.clear();
            for pixel in pixels {
                cancel.check()?;
                let from_centre = f64::from(pixel) + 0.5 - centre;
                responses.push(filters::response(filter, from_centre / stretch));
            }
            normalise(&responses, &mut values[sample as usize * taps..][..taps]);
        }
        Ok(Self::new(readable, Starts::Listed(starts), taps as u32, values))
    }

    pub fn gaussian(length: u32, sigma: f32) -> Arc<Self> {
        Self::gaussian_within(length, sigma, (sigma * GAUSSIAN_REACH).ceil().max(1.0) as u32)
    }

    /// One that is cut off `radius` pixels from its centre.
    pub fn gaussian_within(length: u32, sigma: f32, radius: u32) -> Arc<Self> {
        let radius = radius as i32;
        let bell: Vec<f32> = (-radius..=radius).map(|at| (-0.5 * (at as f32 / sigma).powi(2)).exp()).collect();
        let total: f32 = bell.iter().sum();
        let values = bell.iter().map(|weight| weight / total).collect();
        let starts = Starts::Regular { count: length, first: -radius, advance: 1, repeat: 1 };
        Arc::new(Self::new(0..length, starts, bell.len() as u32, values))
    }

    /// The mean of each run of `side` pixels; the last run may be shorter.
    pub fn block_means(length: u32, side: u32) -> Arc<Self> {
        let blocks = length.div_ceil(side);
        let taps = side.min(length);
        let last_run = length - (blocks - 1) * side;
        let mean_of = |run: u32| (0..taps).map(move |tap| if tap < run { 1.0 / run as f32 } else { 0.0 });
        let runs = if blocks == 1 { vec![last_run] } else { vec![side, last_run] };
        let values = runs.into_iter().flat_map(mean_of).collect();
        let starts = Starts::Regular { count: blocks, first: 0, advance: side, repeat: 1 };
        Arc::new(Self::new(0..length, starts, taps, values))
    }

    /// Repeats each pixel `side` times, up to `length`.
    pub fn repeats(length: u32, side: u32) -> Arc<Self> {
        let starts = Starts::Regular { count: length, first: 0, advance: 1, repeat: side };
        Arc::new(Self::copying(0..length.div_ceil(side), starts))
    }

    pub fn samples(&self) -> u32 {
        self.starts.count()
    }

    fn cached_bytes(&self) -> u32 {
        let words = self.samples() as usize + self.values.len();
        u32::try_from(CACHED_BYTES_PER_WORD * words).unwrap_or(u32::MAX)
    }

    pub fn bundles(&self) -> &Bundles {
        self.bundles.get_or_init(|| {
            let starts: Vec<i32> = (0..self.samples()).map(|sample| self.starts.of(sample)).collect();
            let is_uniform = self.distinct == 1 && starts.windows(2).all(|pair| pair[1] == pair[0] + 1);
            Bundles::new(&starts, |sample| self.values_of(sample as u32), is_uniform)
        })
    }

    /// The weights of one result.
    #[inline]
    fn values_of(&self, sample: u32) -> &[f32] {
        let taps = self.taps as usize;
        let results_after = self.samples() - 1 - sample;
        let set = (self.distinct - 1).saturating_sub(results_after);
        &self.values[set as usize * taps..][..taps]
    }

    /// The first source pixel of one result and its weights, unless it reads past an edge.
    #[inline]
    pub fn unclamped(&self, sample: u32) -> Option<(u32, &[f32])> {
        let start = u32::try_from(self.starts.of(sample)).ok()?;
        (start >= self.first && start + self.taps <= self.end).then(|| (start, self.values_of(sample)))
    }

    /// The source pixels and weights of one result.
    #[inline]
    pub fn of(&self, sample: u32) -> impl Iterator<Item = (u32, f32)> {
        let start = self.starts.of(sample);
        let pixels = (start..).map(|at| at.clamp(self.first as i32, self.end as i32 - 1) as u32);
        pixels.zip(self.values_of(sample).iter().copied())
    }
}

/// Writes `responses` at the start of `weights`, which are all 0, scaled so that they sum to 1.
fn normalise(responses: &[f64], weights: &mut [f32]) {
    if responses.iter().all(|&response| response == 0.0) {
        // A box whose edge falls on the only pixel's centre.
        weights[0] = 1.0;
        return;
    }
    let total: f64 = responses.iter().sum();
    for (weight, response) in weights.iter_mut().zip(responses) {
        *weight = (response / total) as f32;
    }
}

impl Taps {
    pub fn scaling(sampling: &Sampling) -> Self {
        let x = Weights::scaling(sampling.x, sampling.filter);
        let y = Weights::scaling(sampling.y, sampling.filter);
        Self { x, y }
    }

    pub fn scaling_until(sampling: &Sampling, cancel: &Cancel) -> Result<Self> {
        let x = Weights::scaling_until(sampling.x, sampling.filter, cancel)?;
        let y = Weights::scaling_until(sampling.y, sampling.filter, cancel)?;
        Ok(Self { x, y })
    }

    /// The size of the result.
    pub fn size(&self) -> Size {
        Size::new(self.x.samples(), self.y.samples())
    }
}
