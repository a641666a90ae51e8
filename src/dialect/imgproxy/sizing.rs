//! imgproxy's size arithmetic.

use crate::model::{Framing, Gravity, Padding, Point, Rect, Result, Size, Sizing, Window};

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
        }
    }
}

impl Placing {
    fn place(self, inner: Size, outer: (f64, f64), dpr: f64) -> (f64, f64) {
        let (shares, focus) = match self.gravity {
            Gravity::Anchor(x, y) => ((x, y), false),
            Gravity::Focus(x, y) => ((x, y), true),
            Gravity::Smart => ((0.5, 0.5), false),
        };
        let along = |share: f64, offset: f64, inner: u32, outer: f64| {
            let (room, offset) = (
                outer - f64::from(inner),
                f64::round_ties_even(if offset.abs() >= 1.0 { offset * dpr } else { outer * offset }),
            );
            let at = match share {
                _ if focus => f64::round_ties_even(outer * share) - f64::from(inner / 2),
                0.0 => offset,
                1.0 => room - offset,
                _ => f64::round_ties_even((room + 1.0) / 2.0) + offset,
            };
            at.clamp(0.0, room.max(0.0))
        };
        (along(shares.0, self.offset.0, inner.width, outer.0), along(shares.1, self.offset.1, inner.height, outer.1))
    }
}

fn sides(size: Size) -> (f64, f64) {
    (size.width.into(), size.height.into())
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
        let (x, y) = self.crop_placing.unwrap_or(self.placing).place(size, sides(area.size), 1.0);
        Rect { x: area.x + x as u32, y: area.y + y as u32, size }
    }

    /// The factors by which each side shrinks, and the part of the dpr that could be honoured.
    fn shrink(&self, (width, height): (f64, f64), scalable: bool) -> ((f64, f64), f64) {
        let own = |source: f64, wanted: u32| if wanted == 0 { 1.0 } else { source / f64::from(wanted) };
        let (mut x, mut y) = (own(width, self.width), own(height, self.height));
        if self.resizing != Resizing::Force {
            let fits = self.resizing == Resizing::Fit
                || (self.resizing == Resizing::Auto && (width >= height) != (self.width >= self.height));
            x = match (self.width, self.height) {
                (0, _) => y,
                (_, 0) => x,
                _ if fits => x.max(y),
                _ => x.min(y),
            };
            y = x;
        }
        (x, y) = (x / self.zoom.0, y / self.zoom.1);
        let mut dpr = self.dpr;
        if !self.enlarge && !scalable {
            let least = x.min(y).min(1.0);
            (x, y) = (x / least, y / least);
            dpr = (if self.extend.is_some() { dpr } else { dpr / least }).min(x).min(y);
        }
        let lowered = |shrink: f64, source: f64, least: u32| {
            if least == 0 { 1.0 } else { (source / f64::from(least) / shrink).min(1.0) }
        };
        let first = lowered(x, width, self.least.0);
        let both = first * lowered(y * first, height, self.least.1);
        (((x * both / dpr).min(width), (y * both / dpr).min(height)), dpr)
    }
}

impl Sizing for Geometry {
    fn frame(&self, whole: Rect, scalable: bool) -> Result<Framing> {
        let area = self.cropped(whole);
        let source = sides(area.size);
        let (shrink, dpr) = self.shrink(source, scalable);
        let scaled = ((source.0 / shrink.0).round().max(1.0), (source.1 / shrink.1).round().max(1.0));
        let target =
            ((f64::from(self.width) * dpr * self.zoom.0).round(), (f64::from(self.height) * dpr * self.zoom.1).round());

        let excess = f64::max(target.0 / scaled.0, target.1 / scaled.1);
        let reduction = if self.resizing == Resizing::FillDown && !self.enlarge { excess.max(1.0) } else { 1.0 };
        let side = |target: f64, scaled: f64| if target == 0.0 { scaled } else { (target / reduction).round().clamp(1.0, scaled) } as u32;
        let size = Size::new(side(target.0, scaled.0), side(target.1, scaled.1));
        let window = Window::cut(area, scaled, self.placing.place(size, scaled, dpr), size);

        let mut framing = Framing {
            area: if self.crops_smartly() { whole } else { area },
            window,
            size,
            canvas: size,
            at: Point::default(),
        };
        let grow = |framing: &mut Framing, placing: Placing, (width, height): (f64, f64)| {
            let canvas = Size::new(framing.canvas.width.max(width as u32), framing.canvas.height.max(height as u32));
            let (x, y) = placing.place(framing.canvas, sides(canvas), dpr);
            (framing.canvas, framing.at) = (canvas, Point { x: framing.at.x + x as u32, y: framing.at.y + y as u32 });
        };
        if let Some(placing) = self.extend {
            grow(&mut framing, placing, target);
        }
        if let Some(placing) = self.extend_ratio.filter(|_| target.0 > 0.0 && target.1 > 0.0) {
            let ((width, height), ratio) = (sides(framing.canvas), target.0 / target.1);
            let wider = ratio > width / height;
            grow(
                &mut framing,
                placing,
                if wider { ((height * ratio).round(), height) } else { (width, (width / ratio).round()) },
            );
        }
        let Padding { top, right, bottom, left } = self.padding;
        let [top, right, bottom, left] =
            [top, right, bottom, left].map(|length| f64::round_ties_even(f64::from(length) * dpr) as u32);
        Ok(framing.padded(Padding { top, right, bottom, left }))
    }
}
