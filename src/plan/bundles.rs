//! Weights regrouped for a GPU, where reading a pixel costs more than multiplying it by zero.

/// Each bundle of neighbouring results reads `reach` pixels from its start, and has a weight of each for each result.
#[derive(Debug)]
pub struct Bundles {
    pub starts: Vec<i32>,
    pub reach: u32,
    /// The distance between two bundles' weights; 0 if all have the same.
    pub stride: u32,
    /// By bundle, then pixel, then result.
    pub values: Vec<f32>,
}

impl Bundles {
    /// How many results make a bundle.
    pub const RESULTS: u32 = 4;

    /// Result `i` reads from `starts[i]` with `weights(i)`.
    /// If they are `uniform`, each is the one before, a pixel further on.
    pub(super) fn new<'a>(starts: &[i32], weights: impl Fn(usize) -> &'a [f32], uniform: bool) -> Self {
        let per_bundle = Self::RESULTS as usize;
        let bundles = || starts.chunks(per_bundle);
        let widest_spread = bundles().map(|bundle| bundle[bundle.len() - 1] - bundle[0]).max().unwrap_or(0);
        let taps = weights(0).len();
        let reach = widest_spread as u32 + taps as u32;
        let values_per_bundle = reach as usize * per_bundle;
        let distinct = if uniform { 1 } else { bundles().len() };

        let mut values = vec![0.0; distinct * values_per_bundle];
        for (index, bundle) in bundles().take(distinct).enumerate() {
            let bundle_values = &mut values[index * values_per_bundle..][..values_per_bundle];
            for (result, &start) in bundle.iter().enumerate() {
                let first_pixel = (start - bundle[0]) as usize;
                for (tap, &weight) in weights(index * per_bundle + result).iter().enumerate() {
                    bundle_values[(first_pixel + tap) * per_bundle + result] = weight;
                }
            }
        }
        Self {
            starts: bundles().map(|bundle| bundle[0]).collect(),
            reach,
            stride: if distinct == 1 { 0 } else { values_per_bundle as u32 },
            values,
        }
    }

    pub fn words(&self) -> u64 {
        (self.starts.len() + self.values.len()) as u64
    }
}
