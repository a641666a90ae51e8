//! Our own size arithmetic: crop, fit, gravity and padding.

use crate::model::{
    Error, Fit, Framing, Gravity, Options, Padding, Point, Rect, Result, Shift, Size, Window, round_half_up,
};

/// Frames `area`, the picture as turned and trimmed. A `scalable` source loses nothing by being enlarged.
pub fn native(options: &Options, area: Rect, scalable: bool) -> Result<Framing> {
    let area = match options.crop {
        Some(part) => crop(area, part)?,
        None => area,
    };
    let most_scale = if options.enlarge || scalable { f64::INFINITY } else { 1.0 };
    let framing = fit(options, area, most_scale);
    Ok(framing.padded(scale_padding(options.padding, options.dpr)))
}

/// The shares of the spare room that lie to the left of a picture and above it, when it is laid on a larger one.
pub fn spare_shares(gravity: Gravity) -> (f64, f64) {
    match gravity {
        Gravity::Anchor(x, y) | Gravity::Focus(x, y) => (x, y),
        Gravity::Smart => (0.5, 0.5),
    }
}

fn crop(area: Rect, part: Rect) -> Result<Rect> {
    let right = part.x.saturating_add(part.size.width);
    let bottom = part.y.saturating_add(part.size.height);
    if !area.size.contains(Size::new(right, bottom)) {
        return Err(Error::invalid(format!(
            "crop={},{},{},{} reaches outside the picture, which is {}.",
            part.x, part.y, part.size.width, part.size.height, area.size
        )));
    }
    Ok(Rect { x: area.x + part.x, y: area.y + part.y, size: part.size })
}

/// Scales `area` to the width and height that are asked for, but by no more than `most_scale`.
fn fit(options: &Options, area: Rect, most_scale: f64) -> Framing {
    let source_width = f64::from(area.size.width);
    let source_height = f64::from(area.size.height);
    let by_dpr = |length: u32| round_half_up(f64::from(length) * options.dpr);
    let uniform = |scale: f64| show_whole(area, area.size.scaled(scale.min(most_scale)));

    let frame = match (options.width.map(by_dpr), options.height.map(by_dpr)) {
        (None, None) => return show_whole(area, area.size),
        (Some(width), None) => return uniform(f64::from(width) / source_width),
        (None, Some(height)) => return uniform(f64::from(height) / source_height),
        (Some(width), Some(height)) => Size::new(width, height),
    };
    let scale_x = f64::from(frame.width) / source_width;
    let scale_y = f64::from(frame.height) / source_height;
    match options.fit {
        Fit::Inside => uniform(scale_x.min(scale_y)),
        Fit::Outside => uniform(scale_x.max(scale_y)),
        Fit::Fill => {
            let width = round_half_up(source_width * scale_x.min(most_scale));
            let height = round_half_up(source_height * scale_y.min(most_scale));
            show_whole(area, Size::new(width, height))
        }
        Fit::Contain => {
            let inside = uniform(scale_x.min(scale_y));
            let at = place(options.gravity, inside.size, frame);
            Framing { canvas: frame, at, ..inside }
        }
        Fit::Cover => {
            let wanted_scale = scale_x.max(scale_y);
            let scale = wanted_scale.min(most_scale);
            // A source that may not grow enough still gives a result of the frame's shape.
            let size = frame.scaled(scale / wanted_scale);
            scale_and_cut(area, scale, size, options.gravity)
        }
    }
}

/// All of `area`, scaled to `size`.
fn show_whole(area: Rect, size: Size) -> Framing {
    Framing { area, window: area.into(), size, canvas: size, at: Point::default(), mark_shift: Shift::default() }
}

/// `size` pixels of `area` as it is at `scale`.
fn scale_and_cut(area: Rect, scale: f64, size: Size, gravity: Gravity) -> Framing {
    let scaled_side = |source: u32, cut: u32| (f64::from(source) * scale + 0.5).floor().max(f64::from(cut));
    let scaled_width = scaled_side(area.size.width, size.width);
    let scaled_height = scaled_side(area.size.height, size.height);
    let (share_x, share_y) = spare_shares(gravity);
    let left = start_of_cut(gravity, share_x, size.width, scaled_width);
    let top = start_of_cut(gravity, share_y, size.height, scaled_height);
    let window = Window::cut(area, (scaled_width, scaled_height), (left, top), size);
    Framing { window, ..show_whole(area, size) }
}

/// Where a run of `cut` pixels begins on a side of length `whole`. `share` is the gravity's along that side.
fn start_of_cut(gravity: Gravity, share: f64, cut: u32, whole: f64) -> f64 {
    let cut = f64::from(cut);
    let spare = whole - cut;
    match gravity {
        Gravity::Anchor(..) | Gravity::Smart => (spare * share).floor(),
        Gravity::Focus(..) => (share * whole - cut / 2.0).round().clamp(0.0, spare),
    }
}

/// Where `inner` lies on `outer`.
fn place(gravity: Gravity, inner: Size, outer: Size) -> Point {
    let (share_x, share_y) = spare_shares(gravity);
    let spare_width = f64::from(outer.width.saturating_sub(inner.width));
    let spare_height = f64::from(outer.height.saturating_sub(inner.height));
    Point { x: (spare_width * share_x) as u32, y: (spare_height * share_y) as u32 }
}

fn scale_padding(padding: Padding, dpr: f64) -> Padding {
    let scale = |length: u32| (f64::from(length) * dpr).round() as u32;
    Padding {
        top: scale(padding.top),
        right: scale(padding.right),
        bottom: scale(padding.bottom),
        left: scale(padding.left),
    }
}
