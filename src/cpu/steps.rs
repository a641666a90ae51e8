//! Turning, and the steps after it.

use super::convolve::convolve;
use super::resample::resample;
use crate::model::{Cancel, Channels, Color, Orientation, Pixels, Point, Result, Size};
use crate::plan::{SHARPEN_AMOUNT, Step};

/// The shares of red, green and blue in luma, from BT.709.
const LUMA_RED: f32 = 0.2126;
const LUMA_GREEN: f32 = 0.7152;
const LUMA_BLUE: f32 = 0.0722;

pub fn turn(picture: Pixels, orientation: Orientation, cancel: &Cancel) -> Result<Pixels> {
    if orientation == Orientation::NORMAL {
        return Ok(picture);
    }
    let size = orientation.size(picture.size);
    let back = orientation.inverse();
    let mut data = Vec::with_capacity(picture.data.len());
    for y in 0..size.height {
        cancel.check()?;
        let row = Pixels::from_fn(Size::new(size.width, 1), picture.channels, |x, _| {
            let from = back.point(Point { x, y }, size);
            picture.get(from.x, from.y)
        });
        data.extend(row.data);
    }
    Ok(Pixels::new(size, picture.channels, data))
}

pub fn apply(mut picture: Pixels, step: &Step, cancel: &Cancel) -> Result<Pixels> {
    match step {
        Step::Convolve(taps) => picture = convolve(&picture, taps, false, cancel)?,
        Step::Sharpen(taps) => {
            let blurred = convolve(&picture, taps, false, cancel)?;
            sharpen(&mut picture, &blurred);
        }
        Step::Grayscale => grayscale(&mut picture),
        Step::Extend { canvas, at, background } => picture = extend(&picture, *canvas, *at, *background, cancel)?,
        Step::Overlay { picture: mark, sampling, at, opacity } => {
            let scaled_mark = resample(mark, sampling, cancel)?;
            overlay(&mut picture, &scaled_mark, *at, *opacity, cancel)?;
        }
    }
    Ok(picture)
}

fn sharpen(picture: &mut Pixels, blurred: &Pixels) {
    let channels = picture.channels.count();
    let pixels = picture.data.chunks_exact_mut(channels);
    let blurred_pixels = blurred.data.chunks_exact(channels);
    for (pixel, blurred_pixel) in pixels.zip(blurred_pixels) {
        for (sample, &blurred_sample) in pixel[..3].iter_mut().zip(blurred_pixel) {
            let level = f32::from(*sample);
            let detail = level - f32::from(blurred_sample);
            *sample = (level + SHARPEN_AMOUNT * detail + 0.5) as u8;
        }
    }
}

fn grayscale(picture: &mut Pixels) {
    for pixel in picture.data.chunks_exact_mut(picture.channels.count()) {
        let luma = LUMA_RED * f32::from(pixel[0]) + LUMA_GREEN * f32::from(pixel[1]) + LUMA_BLUE * f32::from(pixel[2]);
        pixel[..3].fill((luma + 0.5) as u8);
    }
}

fn extend(picture: &Pixels, canvas: Size, at: Point, background: Color, cancel: &Cancel) -> Result<Pixels> {
    // Blending clears the colour of a background that is wholly transparent.
    let Color(fill) = background.over(Color::TRANSPARENT, 1.0);
    let channels = Channels::with_alpha(!background.is_opaque());
    let mut extended = Pixels::from_fn(canvas, channels, |_, _| fill);
    overlay(&mut extended, picture, at, 1.0, cancel)?;
    Ok(extended)
}

fn overlay(picture: &mut Pixels, top: &Pixels, at: Point, opacity: f32, cancel: &Cancel) -> Result<()> {
    let stride = picture.stride();
    let channels = picture.channels.count();
    let rows = picture.data.chunks_exact_mut(stride).skip(at.y as usize);
    for (y, row) in (0..top.size.height).zip(rows) {
        let pixels = row.chunks_exact_mut(channels).skip(at.x as usize);
        for (x, pixel) in (0..top.size.width).zip(pixels) {
            cancel.check()?;
            let alpha = pixel.get(3).copied().unwrap_or(u8::MAX);
            let under = Color([pixel[0], pixel[1], pixel[2], alpha]);
            let Color(mixed) = Color(top.get(x, y)).over(under, opacity);
            // A loop, because a copy of three or four bytes would be a call for every pixel.
            for (sample, level) in pixel.iter_mut().zip(mixed) {
                *sample = level;
            }
        }
    }
    Ok(())
}
