//! Turning, and the steps after it.

use super::convolve::convolve;
use super::resample::resample;
use crate::model::{Cancel, Channels, Color, Orientation, Pixels, Point, Result, Size};
use crate::plan::{SHARPEN_AMOUNT, Step};

pub fn turn(picture: Pixels, orientation: Orientation) -> Pixels {
    if orientation == Orientation::NORMAL {
        return picture;
    }
    let (size, back) = (orientation.size(picture.size), orientation.inverse());
    Pixels::from_fn(size, picture.channels, |x, y| {
        let from = back.point(Point { x, y }, size);
        picture.get(from.x, from.y)
    })
}

pub fn apply(mut picture: Pixels, step: &Step, cancel: &Cancel) -> Result<Pixels> {
    match step {
        Step::Convolve(taps) => return convolve(&picture, taps, false, cancel),
        Step::Sharpen(taps) => {
            let blurred = convolve(&picture, taps, false, cancel)?;
            sharpen(&mut picture, &blurred);
        }
        Step::Grayscale => grayscale(&mut picture),
        Step::Extend { canvas, at, background } => return Ok(extend(&picture, *canvas, *at, *background)),
        Step::Overlay { picture: mark, sampling, at, opacity } => {
            overlay(&mut picture, &resample(mark, sampling, cancel)?, *at, *opacity);
        }
    }
    Ok(picture)
}

fn sharpen(picture: &mut Pixels, blurred: &Pixels) {
    let channels = picture.channels.count();
    for (pixel, soft) in picture.data.chunks_exact_mut(channels).zip(blurred.data.chunks_exact(channels)) {
        for (sample, &soft) in pixel[..3].iter_mut().zip(soft) {
            *sample = (f32::from(*sample) + SHARPEN_AMOUNT * (f32::from(*sample) - f32::from(soft)) + 0.5) as u8;
        }
    }
}

fn grayscale(picture: &mut Pixels) {
    for pixel in picture.data.chunks_exact_mut(picture.channels.count()) {
        let luma = 0.2126 * f32::from(pixel[0]) + 0.7152 * f32::from(pixel[1]) + 0.0722 * f32::from(pixel[2]);
        pixel[..3].fill((luma + 0.5) as u8);
    }
}

fn extend(picture: &Pixels, canvas: Size, at: Point, background: Color) -> Pixels {
    let plain = background.over(Color::TRANSPARENT, 1.0).0;
    let mut extended = Pixels::from_fn(canvas, Channels::with_alpha(!background.is_opaque()), |_, _| plain);
    overlay(&mut extended, picture, at, 1.0);
    extended
}

fn overlay(picture: &mut Pixels, top: &Pixels, at: Point, opacity: f32) {
    let (stride, channels) = (picture.stride(), picture.channels.count());
    for (y, row) in (0..top.size.height).zip(picture.data.chunks_exact_mut(stride).skip(at.y as usize)) {
        for (x, pixel) in (0..top.size.width).zip(row.chunks_exact_mut(channels).skip(at.x as usize)) {
            let under = Color([pixel[0], pixel[1], pixel[2], pixel.get(3).copied().unwrap_or(u8::MAX)]);
            let Color(mixed) = Color(top.get(x, y)).over(under, opacity);
            pixel.iter_mut().zip(mixed).for_each(|(sample, mixed)| *sample = mixed);
        }
    }
}
