//! Turning, and the steps after it.

use super::convolve::convolve;
use super::resample::resample;
use super::tone;
use crate::model::{Cancel, Channels, Color, Orientation, Pixels, Point, Result, Size};
use crate::plan::{Backdrop, Overlay, Step};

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
        Step::Sharpen { blur, amount } => {
            let blurred = convolve(&picture, blur, false, cancel)?;
            sharpen(&mut picture, &blurred, *amount);
        }
        Step::Scale(sampling) => picture = resample(&picture, sampling, cancel)?,
        Step::Turn(orientation) => picture = turn(picture, *orientation, cancel)?,
        Step::Tone(change) => tone::tone(&mut picture, change, cancel)?,
        Step::Recolor(recoloring) => tone::recolor(&mut picture, recoloring, cancel)?,
        Step::Adjust(adjustment) => tone::adjust(&mut picture, *adjustment, cancel)?,
        Step::Grayscale => tone::grayscale(&mut picture, cancel)?,
        Step::Round(radius) => picture = round_corners(picture, *radius, cancel)?,
        Step::Backdrop(backdrop) => picture = lay_on_backdrop(picture, backdrop, cancel)?,
        Step::Extend { canvas, at, background } => picture = extend(&picture, *canvas, *at, *background, cancel)?,
        Step::Surround { canvas, at, background } => picture = surround(&picture, *canvas, *at, *background, cancel)?,
        Step::Corners(corners) => {
            if corners.are_cut_away() {
                picture = picture.into_channels(Channels::Rgba);
            }
            for corner in corners.overlays() {
                lay_on_mark(&mut picture, corner, cancel)?;
            }
        }
        Step::Overlay(mark) => lay_on_mark(&mut picture, mark, cancel)?,
        Step::Write { caption, recoloring } => lay_on_mark(&mut picture, &caption.overlay(*recoloring), cancel)?,
    }
    Ok(picture)
}

fn sharpen(picture: &mut Pixels, blurred: &Pixels, amount: f32) {
    let channels = picture.channels.count();
    let pixels = picture.data.chunks_exact_mut(channels);
    let blurred_pixels = blurred.data.chunks_exact(channels);
    for (pixel, blurred_pixel) in pixels.zip(blurred_pixels) {
        for (sample, &blurred_sample) in pixel[..3].iter_mut().zip(blurred_pixel) {
            let level = f32::from(*sample);
            let detail = level - f32::from(blurred_sample);
            *sample = (level + amount * detail + 0.5) as u8;
        }
    }
}

fn round_corners(picture: Pixels, radius: f32, cancel: &Cancel) -> Result<Pixels> {
    let mut picture = picture.into_channels(Channels::Rgba);
    let Size { width, height } = picture.size;
    // How far a pixel's middle lies beyond the centre of the nearer corner's circle.
    let beyond = |at: u32, side: u32| radius - (at.min(side - 1 - at) as f32 + 0.5);
    let rows = picture.data.as_chunks_mut::<4>().0.chunks_exact_mut(width as usize);
    for (y, row) in (0..).zip(rows).filter(|&(y, _)| beyond(y, height) > 0.0) {
        cancel.check()?;
        for (x, pixel) in (0..).zip(row).filter(|&(x, _)| beyond(x, width) > 0.0) {
            let distance = (beyond(x, width).powi(2) + beyond(y, height).powi(2)).sqrt();
            let cover = (radius - distance + 0.5).clamp(0.0, 1.0);
            pixel[3] = (f32::from(pixel[3]) * cover + 0.5) as u8;
            if pixel[3] == 0 {
                *pixel = Color::TRANSPARENT.0;
            }
        }
    }
    Ok(picture)
}

fn lay_on_backdrop(mut picture: Pixels, backdrop: &Backdrop, cancel: &Cancel) -> Result<Pixels> {
    let small = resample(&picture, &backdrop.shrink, cancel)?;
    let blurred = convolve(&small, &backdrop.blur, false, cancel)?;
    let mut canvas = resample(&blurred, &backdrop.enlarge, cancel)?;
    if backdrop.radius > 0.0 {
        picture = round_corners(picture, backdrop.radius, cancel)?;
    }
    overlay(&mut canvas, &picture, backdrop.at, 1.0, cancel)?;
    Ok(canvas)
}

fn lay_on_mark(picture: &mut Pixels, mark: &Overlay, cancel: &Cancel) -> Result<()> {
    let mut scaled = resample(&mark.picture, &mark.sampling, cancel)?;
    if let Some(recoloring) = &mark.recoloring {
        tone::recolor(&mut scaled, recoloring, cancel)?;
    }
    let period = mark.period.unwrap_or(picture.size);
    let end = mark.end.unwrap_or(Point { x: picture.size.width, y: picture.size.height });
    for y in (mark.at.y..end.y).step_by(period.height as usize) {
        for x in (mark.at.x..end.x).step_by(period.width as usize) {
            if mark.erases {
                blend(picture, &scaled, Point { x, y }, cancel, erased)?;
            } else {
                overlay(picture, &scaled, Point { x, y }, mark.opacity, cancel)?;
            }
        }
    }
    Ok(())
}

fn erased(top: Color, Color([red, green, blue, alpha]): Color) -> Color {
    let left = (f32::from(alpha) * f32::from(u8::MAX - top.alpha()) / 255.0 + 0.5) as u8;
    if left == 0 { Color::TRANSPARENT } else { Color([red, green, blue, left]) }
}

fn surround(picture: &Pixels, canvas: Size, at: Point, background: Color, cancel: &Cancel) -> Result<Pixels> {
    let Color(fill) = background.over(Color::TRANSPARENT, 1.0);
    let mut surrounded = Pixels::from_fn(canvas, Channels::Rgba, |_, _| fill);
    blend(&mut surrounded, picture, at, cancel, |top, _| top)?;
    Ok(surrounded)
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
    blend(picture, top, at, cancel, |color, under| color.over(under, opacity))
}

/// `mix` is given a pixel of `top` and the one under it.
fn blend(
    picture: &mut Pixels,
    top: &Pixels,
    at: Point,
    cancel: &Cancel,
    mix: impl Fn(Color, Color) -> Color,
) -> Result<()> {
    let stride = picture.stride();
    let channels = picture.channels.count();
    let rows = picture.data.chunks_exact_mut(stride).skip(at.y as usize);
    for (y, row) in (0..top.size.height).zip(rows) {
        let pixels = row.chunks_exact_mut(channels).skip(at.x as usize);
        for (x, pixel) in (0..top.size.width).zip(pixels) {
            cancel.check()?;
            let alpha = pixel.get(3).copied().unwrap_or(u8::MAX);
            let under = Color([pixel[0], pixel[1], pixel[2], alpha]);
            let Color(mixed) = mix(Color(top.get(x, y)), under);
            // A loop, because a copy of three or four bytes would be a call for every pixel.
            for (sample, level) in pixel.iter_mut().zip(mixed) {
                *sample = level;
            }
        }
    }
    Ok(())
}
