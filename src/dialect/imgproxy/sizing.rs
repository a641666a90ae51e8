//! imgproxy's size arithmetic.

use crate::model::{
    Error, Framing, Gravity, KeyPart, KeyWriter, Padding, Point, Rect, Result, Shift, Size, Sizing, Window,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Resizing {
    Fit,
    Fill,
    FillDown,
    Force,
    Auto,
}

#[derive(Clone, Copy, Debug)]
pub struct Placing {
    pub gravity: Gravity,
    /// In pixels, or below 1 as a share of the outer length.
    pub offset: (f64, f64),
}

impl Default for Placing {
    fn default() -> Self {
        Self { gravity: Gravity::CENTER, offset: (0.0, 0.0) }
    }
}

/// A side of 0 is not given.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    pub resizing: Resizing,
    pub width: u32,
    pub height: u32,
    pub least: (u32, u32),
    pub zoom: (f64, f64),
    pub dpr: f64,
    pub enlarge: bool,
    pub placing: Placing,
    pub extend: Option<Placing>,
    pub extend_ratio: Option<Placing>,
    /// In pixels, or below 1 as a share of the side.
    pub crop: (f64, f64),
    pub crop_placing: Option<Placing>,
    pub padding: Padding,
    pub mark_placing: Placing,
    /// A larger source is refused, unless it is a drawing. 0 is no limit.
    pub most_megapixels: f64,
    /// A larger result is shrunk. 0 is no limit.
    pub longest_side: u32,
}

impl Default for Geometry {
    fn default() -> Self {
        Self {
            resizing: Resizing::Fit,
            width: 0,
            height: 0,
            least: (0, 0),
            zoom: (1.0, 1.0),
            dpr: 1.0,
            enlarge: false,
            placing: Placing::default(),
            extend: None,
            extend_ratio: None,
            crop: (0.0, 0.0),
            crop_placing: None,
            padding: Padding::default(),
            mark_placing: Placing::default(),
            most_megapixels: 0.0,
            longest_side: 0,
        }
    }
}

/// A length along each axis, in pixels that need not be whole.
#[derive(Clone, Copy)]
struct Sides {
    width: f64,
    height: f64,
}

impl From<Size> for Sides {
    fn from(size: Size) -> Self {
        Self { width: size.width.into(), height: size.height.into() }
    }
}

#[derive(Clone, Copy)]
struct Shrink {
    /// The factor by which the width shrinks.
    x: f64,
    /// The factor by which the height shrinks.
    y: f64,
    /// The part of the dpr that could be honoured.
    dpr: f64,
}

impl Placing {
    fn shares(self) -> (f64, f64) {
        match self.gravity {
            Gravity::Anchor(x, y) | Gravity::Focus(x, y) => (x, y),
            Gravity::Smart => (0.5, 0.5),
        }
    }

    /// Where the corner of `inner` lies within `outer`.
    fn place(self, inner: Size, outer: Sides, dpr: f64) -> (f64, f64) {
        let (share_x, share_y) = self.shares();
        let x = self.place_along(share_x, self.offset.0, inner.width, outer.width, dpr);
        let y = self.place_along(share_y, self.offset.1, inner.height, outer.height, dpr);
        (x, y)
    }

    fn place_along(self, share: f64, offset: f64, inner: u32, outer: f64, dpr: f64) -> f64 {
        let room = outer - f64::from(inner);
        let offset = in_pixels(offset, outer, dpr);
        let at = if matches!(self.gravity, Gravity::Focus(..)) {
            (outer * share).round_ties_even() - f64::from(inner / 2)
        } else if share == 0.0 {
            offset
        } else if share == 1.0 {
            room - offset
        } else {
            ((room + 1.0) / 2.0).round_ties_even() + offset
        };
        at.clamp(0.0, room.max(0.0))
    }

    /// How far the offsets move something from its anchor on `outer`.
    fn shift(self, outer: Sides, dpr: f64) -> Shift {
        let (share_x, share_y) = self.shares();
        let inwards = |share: f64, pixels: f64| if share == 1.0 { -pixels } else { pixels };
        let right = inwards(share_x, in_pixels(self.offset.0, outer.width, dpr));
        let down = inwards(share_y, in_pixels(self.offset.1, outer.height, dpr));
        Shift { right: right as i32, down: down as i32 }
    }

    /// Grows the canvas to at least `least`, and places what it held on the new one.
    fn extend(self, framing: Framing, least: Sides, dpr: f64) -> Framing {
        let width = framing.canvas.width.max(least.width as u32);
        let height = framing.canvas.height.max(least.height as u32);
        let canvas = Size::new(width, height);
        let (x, y) = self.place(framing.canvas, canvas.into(), dpr);
        let at = Point { x: framing.at.x + x as u32, y: framing.at.y + y as u32 };
        Framing { canvas, at, ..framing }
    }
}

/// An offset along a side of length `outer`.
fn in_pixels(offset: f64, outer: f64, dpr: f64) -> f64 {
    let pixels = if offset.abs() >= 1.0 { offset * dpr } else { outer * offset };
    pixels.round_ties_even()
}

impl Geometry {
    fn crops_smartly(&self) -> bool {
        self.crop != (0.0, 0.0) && self.crop_placing.unwrap_or(self.placing).gravity == Gravity::Smart
    }

    pub fn is_smart(&self) -> bool {
        self.crops_smartly() || self.placing.gravity == Gravity::Smart
    }

    fn cropped(&self, area: Rect) -> Rect {
        let side = |wanted: f64, whole: u32| match wanted {
            0.0 => whole,
            ..1.0 => ((wanted * f64::from(whole)).round() as u32).max(1),
            _ => (wanted as u32).min(whole),
        };
        let size = Size::new(side(self.crop.0, area.size.width), side(self.crop.1, area.size.height));
        let placing = self.crop_placing.unwrap_or(self.placing);
        let (x, y) = placing.place(size, area.size.into(), 1.0);
        Rect { x: area.x + x as u32, y: area.y + y as u32, size }
    }

    /// Whether the whole picture stays within the box, rather than fill it.
    fn fits(&self, source: Sides) -> bool {
        let lies_crosswise = (source.width >= source.height) != (self.width >= self.height);
        self.resizing == Resizing::Fit || (self.resizing == Resizing::Auto && lies_crosswise)
    }

    /// The factors that the width and height alone ask for.
    fn shrink_to_box(&self, source: Sides) -> (f64, f64) {
        let factor = |source: f64, wanted: u32| if wanted == 0 { 1.0 } else { source / f64::from(wanted) };
        let x = factor(source.width, self.width);
        let y = factor(source.height, self.height);
        if self.resizing == Resizing::Force {
            return (x, y);
        }
        let both = if self.width == 0 {
            y
        } else if self.height == 0 {
            x
        } else if self.fits(source) {
            x.max(y)
        } else {
            x.min(y)
        };
        (both, both)
    }

    fn shrink(&self, source: Sides, scalable: bool) -> Shrink {
        let (mut x, mut y) = self.shrink_to_box(source);
        x /= self.zoom.0;
        y /= self.zoom.1;
        let mut dpr = self.dpr;
        if !self.enlarge && !scalable {
            let smallest = x.min(y).min(1.0);
            x /= smallest;
            y /= smallest;
            if self.extend.is_none() {
                dpr /= smallest;
            }
            dpr = dpr.min(x).min(y);
        }
        let for_width = easing(x, source.width, self.least.0);
        let for_both = for_width * easing(y * for_width, source.height, self.least.1);
        Shrink { x: (x * for_both / dpr).min(source.width), y: (y * for_both / dpr).min(source.height), dpr }
    }

    /// The box in real pixels.
    fn target(&self, dpr: f64) -> Sides {
        let width = (f64::from(self.width) * dpr * self.zoom.0).round();
        let height = (f64::from(self.height) * dpr * self.zoom.1).round();
        Sides { width, height }
    }

    /// How much of the `scaled` picture is kept.
    fn kept(&self, scaled: Sides, target: Sides) -> Size {
        let excess = f64::max(target.width / scaled.width, target.height / scaled.height);
        let reduction = if self.resizing == Resizing::FillDown && !self.enlarge { excess.max(1.0) } else { 1.0 };
        let side = |target: f64, scaled: f64| {
            let length = if target == 0.0 { scaled } else { (target / reduction).round().clamp(1.0, scaled) };
            length as u32
        };
        Size::new(side(target.width, scaled.width), side(target.height, scaled.height))
    }

    fn scaled_padding(&self, dpr: f64) -> Padding {
        let scaled = |length: u32| (f64::from(length) * dpr).round_ties_even() as u32;
        let Padding { top, right, bottom, left } = self.padding;
        Padding { top: scaled(top), right: scaled(right), bottom: scaled(bottom), left: scaled(left) }
    }
}

/// What `shrink` must be multiplied by, so that a side of length `source` stays at least `least` long.
fn easing(shrink: f64, source: f64, least: u32) -> f64 {
    if least == 0 { 1.0 } else { (source / f64::from(least) / shrink).min(1.0) }
}

/// The smallest box of this `ratio` of width to height that holds `inner`.
fn around(inner: Sides, ratio: f64) -> Sides {
    if ratio > inner.width / inner.height {
        Sides { width: (inner.height * ratio).round(), ..inner }
    } else {
        Sides { height: (inner.width / ratio).round(), ..inner }
    }
}

impl Geometry {
    fn check_source(&self, size: Size) -> Result<()> {
        let megapixels = size.area() as f64 / 1e6;
        if self.most_megapixels == 0.0 || megapixels <= self.most_megapixels {
            return Ok(());
        }
        let value = format!("{size}, {megapixels:.1} megapixels");
        let limit = format!("{} megapixels", self.most_megapixels);
        Err(Error::too_large("The picture", value, limit, "imgproxy.max_src_resolution"))
    }

    /// Frames the `cropped` part of the `whole` picture.
    fn frame_at(&self, Shrink { x, y, dpr }: Shrink, cropped: Rect, whole: Rect) -> Framing {
        let source = Sides::from(cropped.size);
        let scaled = Sides { width: (source.width / x).round().max(1.0), height: (source.height / y).round().max(1.0) };
        let target = self.target(dpr);
        let size = self.kept(scaled, target);
        let corner = self.placing.place(size, scaled, dpr);
        let window = Window::cut(cropped, (scaled.width, scaled.height), corner, size);
        let area = if self.crops_smartly() { whole } else { cropped };

        let mut framing =
            Framing { area, window, size, canvas: size, at: Point::default(), mark_shift: Shift::default() };
        if let Some(placing) = self.extend {
            framing = placing.extend(framing, target, dpr);
        }
        if let Some(placing) = self.extend_ratio
            && target.width > 0.0
            && target.height > 0.0
        {
            let least = around(framing.canvas.into(), target.width / target.height);
            framing = placing.extend(framing, least, dpr);
        }
        framing = framing.padded(self.scaled_padding(dpr));
        framing.mark_shift = self.mark_placing.shift(framing.canvas.into(), dpr);
        framing
    }
}

impl Sizing for Geometry {
    fn frame(&self, whole: Rect, scalable: bool) -> Result<Framing> {
        if !scalable {
            self.check_source(whole.size)?;
        }
        let cropped = self.cropped(whole);
        let shrink = self.shrink(cropped.size.into(), scalable);
        let framing = self.frame_at(shrink, cropped, whole);
        let longest_side = framing.canvas.longest_side();
        if self.longest_side == 0 || longest_side <= self.longest_side {
            return Ok(framing);
        }
        let excess = f64::from(longest_side) / f64::from(self.longest_side);
        let further = Shrink { x: shrink.x * excess, y: shrink.y * excess, dpr: shrink.dpr / excess };
        Ok(self.frame_at(further, cropped, whole))
    }

    fn write_key(&self, key: &mut KeyWriter) {
        let Self {
            resizing,
            width,
            height,
            least,
            zoom,
            dpr,
            enlarge,
            placing,
            extend,
            extend_ratio,
            crop,
            crop_placing,
            padding,
            mark_placing,
            most_megapixels,
            longest_side,
        } = self;
        key.write("imgproxy");
        key.write(resizing);
        key.write(width);
        key.write(height);
        key.write(least);
        key.write(zoom);
        key.write(dpr);
        key.write(enlarge);
        key.write(placing);
        key.write(extend);
        key.write(extend_ratio);
        key.write(crop);
        key.write(crop_placing);
        key.write(padding);
        key.write(mark_placing);
        key.write(most_megapixels);
        key.write(longest_side);
    }
}

impl KeyPart for Resizing {
    fn write_to(&self, key: &mut KeyWriter) {
        key.write(match self {
            Self::Fit => "fit",
            Self::Fill => "fill",
            Self::FillDown => "fill-down",
            Self::Force => "force",
            Self::Auto => "auto",
        });
    }
}

impl KeyPart for Placing {
    fn write_to(&self, key: &mut KeyWriter) {
        let Self { gravity, offset } = self;
        key.write(gravity);
        key.write(offset);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn each_field_changes_the_key() {
        let changes: &[fn(&mut Geometry)] = &[
            |_| {},
            |it| it.resizing = Resizing::Fill,
            |it| it.resizing = Resizing::FillDown,
            |it| it.resizing = Resizing::Force,
            |it| it.resizing = Resizing::Auto,
            |it| it.width = 2,
            |it| it.height = 2,
            |it| it.least.0 = 2,
            |it| it.least.1 = 2,
            |it| it.zoom.0 = 2.0,
            |it| it.zoom.1 = 2.0,
            |it| it.dpr = 2.0,
            |it| it.enlarge = true,
            |it| it.placing.gravity = Gravity::Smart,
            |it| it.placing.offset.0 = 2.0,
            |it| it.placing.offset.1 = 2.0,
            |it| it.extend = Some(Placing::default()),
            |it| it.extend_ratio = Some(Placing::default()),
            |it| it.crop.0 = 2.0,
            |it| it.crop.1 = 2.0,
            |it| it.crop_placing = Some(Placing::default()),
            |it| it.padding.top = 2,
            |it| it.mark_placing.offset.0 = 2.0,
            |it| it.most_megapixels = 2.0,
            |it| it.longest_side = 2,
        ];
        let mut seen = HashSet::new();
        for change in changes {
            let mut geometry = Geometry::default();
            change(&mut geometry);
            let mut key = KeyWriter::default();
            geometry.write_key(&mut key);
            assert!(seen.insert(key.bytes().to_vec()), "{geometry:?} has the key of another");
        }
    }
}
