//! Rows of planes to a row of RGB pixels.

use crate::codec::jpeg::ColorModel;

/// Interpolates a plane that is half as fine as the picture, between its samples' centres. `far` is the row on the
/// other side of the pixels from `near`, or `near` again if the plane is as fine as the picture in that direction.
#[multiversion::multiversion(targets("x86_64+avx2"))]
pub fn interpolate(near: &[u8], far: &[u8], doubled: bool, sums: &mut Vec<u16>, to: &mut [u8]) {
    let sum = |(&near, &far): (&u8, &u8)| 3 * u16::from(near) + u16::from(far);
    if !doubled {
        let pairs = near.iter().zip(far);
        to.iter_mut().zip(pairs).for_each(|(to, pair)| *to = ((sum(pair) + 2) / 4) as u8);
        return;
    }
    // The first and the last sum stand in for their missing neighbours.
    sums.clear();
    sums.push(sum((&near[0], &far[0])));
    sums.extend(near.iter().zip(far).map(sum));
    sums.push(sums[near.len()]);
    // Ties round up and down by turns, so that the colour does not drift.
    for (to, &[before, own, after]) in to.as_chunks_mut::<2>().0.iter_mut().zip(sums.array_windows()) {
        let left = (3 * own + before + 8) / 16;
        let right = (3 * own + after + 7) / 16;
        *to = [left as u8, right as u8];
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
pub fn to_rgb(model: ColorModel, planes: [&[u8]; 3], to: &mut [[u8; 3]]) {
    let pixels = to.iter_mut().zip(planes[0].iter().zip(planes[1]).zip(planes[2]));
    // Stored as one array, a pixel would become a 24-bit integer, which the compiler cannot put in vectors.
    let store = |to: &mut [u8; 3], [red, green, blue]: [u8; 3]| {
        to[0] = red;
        to[1] = green;
        to[2] = blue;
    };
    if model == ColorModel::YCbCr {
        pixels.for_each(|(to, ((&y, &cb), &cr))| store(to, from_ycbcr(y, cb, cr)));
    } else {
        pixels.for_each(|(to, ((&red, &green), &blue))| store(to, [red, green, blue]));
    }
}

/// As JFIF defines it, in 16-bit words with six bits after the point.
#[inline(always)]
fn from_ycbcr(y: u8, cb: u8, cr: u8) -> [u8; 3] {
    let times = |chroma: u8, factor: f32| {
        let chroma = (i16::from(chroma) - 128) << 8;
        let factor = (factor * 16384.0) as i16;
        ((i32::from(chroma) * i32::from(factor)) >> 16) as i16
    };
    let level = |offset: i16| ((i16::from(y) * 64 + 32 + offset) >> 6).clamp(0, 255) as u8;
    let red = level(times(cr, 1.402));
    let green = level(times(cb, -0.344_136) + times(cr, -0.714_136) + 1);
    let blue = level(times(cb, 1.772));
    [red, green, blue]
}
