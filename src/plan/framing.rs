//! Our own size arithmetic: crop, fit, gravity and padding.

use crate::model::{Error, Fit, Framing, Gravity, Options, Padding, Point, Rect, Result, Size, Window, round_half_up};

pub fn native(options: &Options, area: Rect, scalable: bool) -> Result<Framing> {
    let area = options.crop.map_or(Ok(area), |crop| cropped(area, crop))?;
    let by_dpr = |length: u32| round_half_up(f64::from(length) * options.dpr);
    let most = if options.enlarge || scalable { f64::INFINITY } else { 1.0 };
    let (source_width, source_height) = (f64::from(area.size.width), f64::from(area.size.height));
    let whole = |size: Size| Framing { area, window: area.into(), size, canvas: size, at: Point::default() };
    let uniform = |factor: f64| whole(area.size.scaled(factor.min(most)));

    let framing = match (options.width.map(by_dpr), options.height.map(by_dpr)) {
        (None, None) => whole(area.size),
        (Some(width), None) => uniform(f64::from(width) / source_width),
        (None, Some(height)) => uniform(f64::from(height) / source_height),
        (Some(width), Some(height)) => {
            let frame = Size::new(width, height);
            let (across, down) = (f64::from(width) / source_width, f64::from(height) / source_height);
            match options.fit {
                Fit::Inside => uniform(across.min(down)),
                Fit::Outside => uniform(across.max(down)),
                Fit::Fill => whole(Size::new(
                    round_half_up(source_width * across.min(most)),
                    round_half_up(source_height * down.min(most)),
                )),
                Fit::Contain => {
                    let inside = uniform(across.min(down));
                    Framing { canvas: frame, at: place(options.gravity, inside.size, frame), ..inside }
                }
                Fit::Cover => {
                    let wanted = across.max(down);
                    let factor = wanted.min(most);
                    let size = frame.scaled(factor / wanted);
                    let side = |source: f64, cut: u32| (source * factor + 0.5).floor().max(cut.into());
                    let scaled = (side(source_width, size.width), side(source_height, size.height));
                    Framing {
                        window: Window::cut(area, scaled, cut_at(options.gravity, size, scaled), size),
                        ..whole(size)
                    }
                }
            }
        }
    };
    Ok(padded(framing, options))
}

fn cropped(area: Rect, crop: Rect) -> Result<Rect> {
    let far_corner = Size::new(crop.x.saturating_add(crop.size.width), crop.y.saturating_add(crop.size.height));
    if !area.size.contains(far_corner) {
        return Err(Error::invalid(format!(
            "crop={},{},{},{} reaches outside the picture, which is {}.",
            crop.x, crop.y, crop.size.width, crop.size.height, area.size
        )));
    }
    Ok(Rect { x: area.x + crop.x, y: area.y + crop.y, size: crop.size })
}

/// Where a cut of `size` begins in a picture of size `scaled`.
fn cut_at(gravity: Gravity, size: Size, scaled: (f64, f64)) -> (f64, f64) {
    let (width, height) = (f64::from(size.width), f64::from(size.height));
    let centred = |focus: f64, cut: f64, whole: f64| (focus * whole - cut / 2.0).round().clamp(0.0, whole - cut);
    match gravity {
        Gravity::Anchor(x, y) => (((scaled.0 - width) * x).floor(), ((scaled.1 - height) * y).floor()),
        Gravity::Focus(x, y) => (centred(x, width, scaled.0), centred(y, height, scaled.1)),
        Gravity::Smart => cut_at(Gravity::CENTER, size, scaled),
    }
}

/// Where `inner` lies on `outer`.
fn place(gravity: Gravity, inner: Size, outer: Size) -> Point {
    let (x, y) = match gravity {
        Gravity::Anchor(x, y) | Gravity::Focus(x, y) => (x, y),
        Gravity::Smart => (0.5, 0.5),
    };
    let offset = |share: f64, inner: u32, outer: u32| (f64::from(outer.saturating_sub(inner)) * share) as u32;
    Point { x: offset(x, inner.width, outer.width), y: offset(y, inner.height, outer.height) }
}

fn padded(framing: Framing, options: &Options) -> Framing {
    let padding = options.padding;
    let [top, right, bottom, left] = [padding.top, padding.right, padding.bottom, padding.left]
        .map(|length| (f64::from(length) * options.dpr).round() as u32);
    framing.padded(Padding { top, right, bottom, left })
}
