//! Scaling.

use fast_image_resize::images::{CroppedImage, Image, ImageRef};
use fast_image_resize::{FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer};

use super::convolve::convolve;
use super::cost::integer_nanoseconds;
use crate::model::{Cancel, Error, Filter, Pixels, Result};
use crate::plan::{Axis, Sampling, Taps};

/// The library cannot be interrupted. This lets it have 256 megapixels of an ordinary shape.
const LONGEST_WITHOUT_A_LOOK_NANOSECONDS: u64 = 800_000_000;

pub fn resample(source: &Pixels, sampling: &Sampling, cancel: &Cancel) -> Result<Pixels> {
    if sampling.x.is_copy() && sampling.y.is_copy() {
        return Ok(cut(source, sampling));
    }
    match integer_filter(source.has_alpha(), sampling) {
        Some(filter) => resample_in_integers(source, sampling, filter),
        None => convolve(source, &Taps::scaling_until(sampling, cancel)?, sampling.linear, cancel),
    }
}

/// Copies the pixels of a `sampling` that does not scale.
fn cut(source: &Pixels, sampling: &Sampling) -> Pixels {
    let size = sampling.size();
    let channels = source.channels.count();
    let top = sampling.y.start as u32;
    let first_byte = sampling.x.start as usize * channels;
    let stride = size.width as usize * channels;
    let mut data = Vec::with_capacity(stride * size.height as usize);
    for y in top..top + size.height {
        data.extend_from_slice(&source.row(y)[first_byte..][..stride]);
    }
    Pixels::new(size, source.channels, data)
}

/// The library's filter for `sampling`, where its quicker 8-bit arithmetic will do.
pub(super) fn integer_filter(has_alpha: bool, sampling: &Sampling) -> Option<FilterType> {
    // Eight bits are too few for premultiplied or linear samples.
    if has_alpha || sampling.linear {
        return None;
    }
    if integer_nanoseconds(sampling) > LONGEST_WITHOUT_A_LOOK_NANOSECONDS {
        return None;
    }
    match sampling.filter {
        Filter::Lanczos3 => Some(FilterType::Lanczos3),
        Filter::Mitchell => Some(FilterType::Mitchell),
        Filter::CatmullRom => Some(FilterType::CatmullRom),
        Filter::Bilinear => Some(FilterType::Bilinear),
        Filter::Box | Filter::Nearest | Filter::Sampled => None,
    }
}

fn resample_in_integers(source: &Pixels, sampling: &Sampling, filter: FilterType) -> Result<Pixels> {
    let area = sampling.area();
    let whole =
        ImageRef::new(source.size.width, source.size.height, &source.data, PixelType::U8x3).map_err(Error::internal)?;
    let readable =
        CroppedImage::new(&whole, area.x, area.y, area.size.width, area.size.height).map_err(Error::internal)?;

    let (left, width) = span_in_readable(sampling.x);
    let (top, height) = span_in_readable(sampling.y);
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(filter)).crop(left, top, width, height);

    let size = sampling.size();
    let mut target = Image::new(size.width, size.height, PixelType::U8x3);
    Resizer::new().resize(&readable, &mut target, &options).map_err(Error::internal)?;
    Ok(Pixels::new(size, source.channels, target.into_vec()))
}

/// The start and the length of what `axis` scales, counted from the first pixel that it may read.
fn span_in_readable(axis: Axis) -> (f64, f64) {
    let start = axis.start - f64::from(axis.first);
    let readable = f64::from(axis.end - axis.first);
    // The library refuses a window that rounding has pushed past the edge by an ulp.
    let length = if start + axis.length > readable { (readable - start).next_down() } else { axis.length };
    (start, length)
}

/// The mean of each 2x2 of an opaque picture: what decoding it at half that size would give.
pub fn halve(source: &Pixels, cancel: &Cancel) -> Result<Pixels> {
    let mut target = Pixels::zeroed(source.size.in_cells(2), source.channels);
    let stride = target.stride();
    let channels = source.channels.count();
    let mut column_sums = Vec::new();
    for (y, row) in (0..).zip(target.data.chunks_exact_mut(stride)) {
        cancel.check()?;
        let upper = source.row(2 * y);
        let lower = source.row((2 * y + 1).min(source.size.height - 1));
        column_sums.clear();
        column_sums.extend(upper.iter().zip(lower).map(|(&above, &below)| u16::from(above) + u16::from(below)));
        // Where the width is odd, the last column pairs with itself.
        column_sums.extend_from_within(column_sums.len() - channels..);
        for (pixel, pair) in row.chunks_exact_mut(channels).zip(column_sums.chunks_exact(2 * channels)) {
            for (channel, sample) in pixel.iter_mut().enumerate() {
                let sum = pair[channel] + pair[channels + channel];
                *sample = ((sum + 2) / 4) as u8;
            }
        }
    }
    Ok(target)
}
