//! Scaling.

use fast_image_resize::images::{CroppedImage, Image, ImageRef};
use fast_image_resize::{FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer};

use super::convolve::convolve;
use crate::model::{Cancel, Error, Filter, Pixels, Result};
use crate::plan::{Sampling, Taps};

pub fn resample(source: &Pixels, sampling: &Sampling, cancel: &Cancel) -> Result<Pixels> {
    if sampling.x.is_copy() && sampling.y.is_copy() {
        return Ok(cut(source, sampling));
    }
    let integer_filter = match sampling.filter {
        // Eight bits are too few for premultiplied or linear samples.
        _ if source.has_alpha() || sampling.linear => None,
        Filter::Lanczos3 => Some(FilterType::Lanczos3),
        Filter::Mitchell => Some(FilterType::Mitchell),
        Filter::CatmullRom => Some(FilterType::CatmullRom),
        Filter::Bilinear => Some(FilterType::Bilinear),
        Filter::Box | Filter::Nearest | Filter::Sampled => None,
    };
    match integer_filter {
        Some(filter) => with_simd(source, sampling, filter),
        None => convolve(source, &Taps::scaling(sampling), sampling.linear, cancel),
    }
}

fn cut(source: &Pixels, sampling: &Sampling) -> Pixels {
    let (size, channels) = (sampling.size(), source.channels.count());
    let rows = (0..size.height).map(|y| source.row(sampling.y.start as u32 + y));
    let rows: Vec<_> =
        rows.map(|row| &row[sampling.x.start as usize * channels..][..size.width as usize * channels]).collect();
    Pixels::new(size, source.channels, rows.concat())
}

fn with_simd(source: &Pixels, sampling: &Sampling, filter: FilterType) -> Result<Pixels> {
    let (area, size) = (sampling.area(), sampling.size());
    let whole =
        ImageRef::new(source.size.width, source.size.height, &source.data, PixelType::U8x3).map_err(Error::internal)?;
    let readable =
        CroppedImage::new(&whole, area.x, area.y, area.size.width, area.size.height).map_err(Error::internal)?;
    let [(left, width), (top, height)] = [sampling.x, sampling.y].map(|axis| {
        let (offset, room) = (axis.start - f64::from(axis.first), f64::from(axis.end - axis.first));
        // The library refuses a window that rounding has pushed past the edge by an ulp.
        (offset, if offset + axis.length > room { (room - offset).next_down() } else { axis.length })
    });
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(filter)).crop(left, top, width, height);
    let mut target = Image::new(size.width, size.height, PixelType::U8x3);
    Resizer::new().resize(&readable, &mut target, &options).map_err(Error::internal)?;
    Ok(Pixels::new(size, source.channels, target.into_vec()))
}

/// The mean of each 2x2 of an opaque picture: what decoding it at half that size would give.
pub fn halve(source: &Pixels) -> Pixels {
    let mut target = Pixels::zeroed(source.size.in_cells(2), source.channels);
    let (stride, channels) = (target.stride(), source.channels.count());
    let mut sums = Vec::new();
    for (y, row) in (0..).zip(target.data.chunks_exact_mut(stride)) {
        let (upper, lower) = (source.row(2 * y), source.row((2 * y + 1).min(source.size.height - 1)));
        sums.clear();
        sums.extend(upper.iter().zip(lower).map(|(&a, &b)| u16::from(a) + u16::from(b)));
        sums.extend_from_within(sums.len() - channels..);
        for (pixel, pair) in row.chunks_exact_mut(channels).zip(sums.chunks_exact(2 * channels)) {
            for (channel, sample) in pixel.iter_mut().enumerate() {
                *sample = ((pair[channel] + pair[channels + channel] + 2) / 4) as u8;
            }
        }
    }
    target
}
