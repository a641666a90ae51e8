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
    pub const RESULTS: u32 = 4;

    /// Result `i` reads from `starts[i]` with `weights(i)`. If they are `uniform`, each is the one before, a pixel further on.
    pub(super) fn new<'a>(starts: &[i32], weights: impl Fn(usize) -> &'a [f32], uniform: bool) -> Self {
        let each = Self::RESULTS as usize;
        let bundles = || starts.chunks(each);
        let spread = bundles().map(|starts| starts[starts.len() - 1] - starts[0]).max().unwrap_or(0);
        let reach = spread as u32 + weights(0).len() as u32;
        let (length, distinct) = (reach as usize * each, if uniform { 1 } else { bundles().len() });
        let mut values = vec![0.0; distinct * length];
        for (bundle, (starts, values)) in bundles().zip(values.chunks_exact_mut(length)).enumerate() {
            for (result, start) in starts.iter().enumerate() {
                let own = values[(start - starts[0]) as usize * each + result..].iter_mut().step_by(each);
                own.zip(weights(bundle * each + result)).for_each(|(value, weight)| *value = *weight);
            }
        }
        let stride = if distinct == 1 { 0 } else { length as u32 };
        Self { starts: bundles().map(|starts| starts[0]).collect(), reach, stride, values }
    }

    pub fn words(&self) -> u64 {
        (self.starts.len() + self.values.len()) as u64
    }
}
