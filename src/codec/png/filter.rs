//! Turns a row into differences from its neighbours, which compress better (section 9 of the standard).

/// The values are the standard's filter types.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Filter {
    Sub = 1,
    Up = 2,
    Average = 3,
    Paeth = 4,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub samples: &'a [u8],
    /// Zeros, for the first row.
    pub above: &'a [u8],
    pub bytes_per_pixel: usize,
}

/// Fills `out` by the filter whose differences are smallest, and returns that filter's type.
pub fn apply_best(row: Row<'_>, out: &mut [u8]) -> u8 {
    let mut best = Filter::Up;
    let mut least = u64::MAX;
    for filter in [Filter::Up, Filter::Sub, Filter::Average, Filter::Paeth] {
        apply(filter, row, out);
        let cost = magnitude(out);
        if cost == 0 {
            return filter as u8;
        }
        if cost <= least {
            least = cost;
            best = filter;
        }
    }
    // The last that was tried is in `out` already.
    if best != Filter::Paeth {
        apply(best, row, out);
    }
    best as u8
}

fn apply(filter: Filter, row: Row<'_>, out: &mut [u8]) {
    match filter {
        Filter::Sub => subtract(row, out, |left, _, _| left),
        Filter::Up => subtract(row, out, |_, up, _| up),
        Filter::Average => subtract(row, out, |left, up, _| left.midpoint(up)),
        Filter::Paeth => subtract(row, out, paeth),
    }
}

/// `predict` takes the samples to the left, above, and above to the left.
fn subtract(row: Row<'_>, out: &mut [u8], predict: impl Fn(u8, u8, u8) -> u8) {
    let step = row.bytes_per_pixel;
    for (i, difference) in out[..step].iter_mut().enumerate() {
        *difference = row.samples[i].wrapping_sub(predict(0, row.above[i], 0));
    }
    // Slices of one length need no bounds checks, and so the loop becomes vector code.
    let length = row.samples.len() - step;
    let here = &row.samples[step..][..length];
    let left = &row.samples[..length];
    let up = &row.above[step..][..length];
    let corner = &row.above[..length];
    let out = &mut out[step..][..length];
    for i in 0..length {
        out[i] = here[i].wrapping_sub(predict(left[i], up[i], corner[i]));
    }
}

/// The neighbour that is nearest to `left + up - corner`, worked out within 8 bits.
fn paeth(left: u8, up: u8, corner: u8) -> u8 {
    let from_left = up.abs_diff(corner);
    let from_up = left.abs_diff(corner);
    let have_one_sign = (left < corner) == (up < corner);
    let from_corner = if have_one_sign { from_left.saturating_add(from_up) } else { from_left.abs_diff(from_up) };
    let nearer = if from_left <= from_up { left } else { up };
    if from_left.min(from_up) <= from_corner { nearer } else { corner }
}

/// The sum of the differences, without their signs.
fn magnitude(differences: &[u8]) -> u64 {
    /// So many fit a sum of 16 bits.
    const BLOCK: usize = 256;
    let of_block =
        |block: &[u8]| block.iter().map(|&difference| u16::from((difference as i8).unsigned_abs())).sum::<u16>();
    differences.chunks(BLOCK).map(|block| u64::from(of_block(block))).sum()
}
