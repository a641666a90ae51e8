//! Coefficients to samples, averaged down to the size that the plane is decoded at.
//! Every loop over lanes does the same to each block of a group, so the compiler makes vector code of it.

use std::cmp::Ordering;

use super::coefficients::{Group, LANES};
use crate::codec::jpeg::ZIGZAG_OF;
use crate::codec::jpeg::layout::Plane;
use crate::model::Size;

/// `C[n]` is cos(n pi / 16) / 2.
const C: [f32; 8] =
    [0.5, 0.490_392_64, 0.461_939_77, 0.415_734_8, 0.353_553_4, 0.277_785_12, 0.191_341_72, 0.097_545_16];
/// Adding this to a small float rounds it to a whole number, which its low bits then hold.
const WHOLE_NUMBERS: f32 = 12_582_912.0;
/// The level shift, and a hair more so that a tie rounds up, as in libjpeg.
const MIDDLE: f32 = 128.002;

type Lanes = [f32; LANES];

/// Makes `block.height` rows of `samples` from one row of blocks. `quantisers` are by rows.
#[multiversion::multiversion(targets("x86_64+avx2"))]
pub fn inverse_dct(groups: &[Group], quantisers: &[f32; 64], block: Size, samples: &mut [u8]) {
    let width = block.width as usize * LANES;
    let mut between = [[[0.0; LANES]; 8]; 8];
    for (index, group) in groups.iter().enumerate() {
        for x in (0..8).filter(|x| survives(*x, block.width)) {
            match block.height {
                8 => down::<8>(group, quantisers, x, &mut between),
                4 => down::<4>(group, quantisers, x, &mut between),
                2 => down::<2>(group, quantisers, x, &mut between),
                _ => down::<1>(group, quantisers, x, &mut between),
            }
        }
        for (row, from) in samples.chunks_exact_mut(width * groups.len()).zip(&between) {
            let to = &mut row[index * width..][..width];
            match block.width {
                8 => across::<8>(from, to),
                4 => across::<4>(from, to),
                2 => across::<2>(from, to),
                _ => across::<1>(from, to),
            }
        }
    }
}

/// Makes those of the same `samples` again that the picture's edge cuts through, without the padding in their means.
/// `row` says which of the plane's rows of blocks they are.
pub fn leave_out_padding(groups: &[Group], quantisers: &[f32; 64], plane: &Plane, row: u32, samples: &mut [u8]) {
    let Plane { block, coded, used_blocks, .. } = *plane;
    let stride = samples.len() / block.height as usize;
    // The coded samples that one of ours is the mean of.
    let cell = Size::new(8 / block.width, 8 / block.height);
    let cut_at_right = !coded.width.is_multiple_of(cell.width);
    let cut_at_bottom = !coded.height.is_multiple_of(cell.height);
    let first_cut = match row.cmp(&(used_blocks.height - 1)) {
        Ordering::Greater => return,
        Ordering::Equal if cut_at_bottom => 0,
        _ => used_blocks.width - u32::from(cut_at_right),
    };
    for column in first_cut..used_blocks.width {
        let whole = whole_block(groups, column as usize, quantisers);
        let shown_width = (coded.width - 8 * column).min(8) as usize;
        let shown_height = (coded.height - 8 * row).min(8) as usize;
        let cell_width = cell.width as usize;
        let cells = whole[..shown_height].chunks(cell.height as usize);
        for (rows, to) in cells.zip(samples.chunks_exact_mut(stride)) {
            let to = &mut to[(column * block.width) as usize..];
            for (left, to) in (0..shown_width).step_by(cell_width).zip(to) {
                let columns = left..shown_width.min(left + cell_width);
                let sum: f32 = rows.iter().flat_map(|row| &row[columns.clone()]).sum();
                let mean = sum / (rows.len() * columns.len()) as f32;
                *to = (mean + MIDDLE).round() as u8;
            }
        }
    }
}

/// One block of a row at its full size, by rows, before the level shift.
fn whole_block(groups: &[Group], column: usize, quantisers: &[f32; 64]) -> [[f32; 8]; 8] {
    let group = &groups[column / LANES];
    let lane = column % LANES;
    let value = |at: usize| f32::from(group.values[usize::from(ZIGZAG_OF[at])][lane]) * quantisers[at];
    let between: [_; 8] = std::array::from_fn(|x| inverse::<8>(|y| value(8 * y + x)));
    std::array::from_fn(|y| inverse::<8>(|x| between[x][y]))
}

/// Whether anything of a frequency is left once eight samples are averaged down to `side`.
fn survives(frequency: usize, side: u32) -> bool {
    frequency == 0 || side == 8 || frequency & (side as usize - 1) != 0
}

/// The first pass: column `x` of each block of a group, to `N` rows.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "the lane is the last of three indices")]
fn down<const N: usize>(group: &Group, quantisers: &[f32; 64], x: usize, between: &mut [[Lanes; 8]; 8]) {
    let column: [_; 8] =
        std::array::from_fn(|y| (&group.values[usize::from(ZIGZAG_OF[8 * y + x]) % 64], quantisers[8 * y + x]));
    for lane in 0..LANES {
        let samples = inverse::<N>(|y| f32::from(column[y].0[lane]) * column[y].1);
        for y in 0..N {
            between[y][x][lane] = samples[y];
        }
    }
}

/// The second pass: one row of each block of a group, to `N` samples.
#[inline(always)]
fn across<const N: usize>(row: &[Lanes; 8], to: &mut [u8]) {
    const ZERO: i32 = WHOLE_NUMBERS.to_bits() as i32;
    let level = |sample: f32| {
        let rounded = (sample + WHOLE_NUMBERS).to_bits() as i32;
        (rounded.clamp(ZERO, ZERO + 255) - ZERO) as u32
    };
    // Packing a block's samples into words spares shuffling them into place.
    let mut low = [0; LANES];
    let mut high = [0; LANES];
    for lane in 0..LANES {
        let samples = inverse::<N>(|x| if x == 0 { row[0][lane] + MIDDLE / C[4] } else { row[x][lane] });
        let byte = |x: usize| if x < N { level(samples[x]) << (8 * (x % 4)) } else { 0 };
        low[lane] = byte(0) | byte(1) | byte(2) | byte(3);
        high[lane] = byte(4) | byte(5) | byte(6) | byte(7);
    }
    let blocks: &mut [[u8; N]; LANES] = to.as_chunks_mut().0.first_chunk_mut().expect("room for a group");
    for lane in 0..LANES {
        let packed = (u64::from(high[lane]) << 32) | u64::from(low[lane]);
        blocks[lane].copy_from_slice(&packed.to_le_bytes()[..N]);
    }
}

/// The 8-point transform of T.81 A.3.3, split into its even and odd halves, and averaged down to `N` samples.
#[inline(always)]
fn inverse<const N: usize>(f: impl Fn(usize) -> f32) -> [f32; 8] {
    // The weights of the odd frequencies in each of the first four samples, and in each pair of those.
    const ODD: [[f32; 4]; 4] =
        [[C[1], C[3], C[5], C[7]], [C[3], -C[7], -C[1], -C[5]], [C[5], -C[1], C[7], C[3]], [C[7], -C[5], C[3], -C[1]]];
    const HALVES: [[f32; 4]; 2] = [mean(ODD[0], ODD[1]), mean(ODD[2], ODD[3])];
    const fn mean(a: [f32; 4], b: [f32; 4]) -> [f32; 4] {
        [(a[0] + b[0]) / 2.0, (a[1] + b[1]) / 2.0, (a[2] + b[2]) / 2.0, (a[3] + b[3]) / 2.0]
    }

    let odd = |[a, b, c, d]: [f32; 4]| (f(1) * a + f(3) * b) + (f(5) * c + f(7) * d);
    let flat = C[4] * f(0);
    match N {
        8 => {
            let outer = [flat + C[4] * f(4), flat - C[4] * f(4)];
            let inner = [f(2) * C[2] + f(6) * C[6], f(2) * C[6] - f(6) * C[2]];
            let [a, b, c, d] = [outer[0] + inner[0], outer[1] + inner[1], outer[1] - inner[1], outer[0] - inner[0]];
            let [p, q, r, s] = [odd(ODD[0]), odd(ODD[1]), odd(ODD[2]), odd(ODD[3])];
            [a + p, b + q, c + r, d + s, d - s, c - r, b - q, a - p]
        }
        4 => {
            let inner = f(2) * ((C[2] + C[6]) / 2.0) + f(6) * ((C[6] - C[2]) / 2.0);
            let a = flat + inner;
            let b = flat - inner;
            let p = odd(HALVES[0]);
            let q = odd(HALVES[1]);
            [a + p, b + q, b - q, a - p, 0.0, 0.0, 0.0, 0.0]
        }
        2 => {
            let p = odd(const { mean(HALVES[0], HALVES[1]) });
            [flat + p, flat - p, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
        }
        _ => [flat; 8],
    }
}
