//! thumbor's size arithmetic. It rounds as Python does, half to even, except where it says otherwise.

use super::arguments::Edges;
use crate::model::{Framing, KeyWriter, Point, Rect, Result, Shift, Size, Sizing};

/// What thumbor adds to the free side of `fit-in`, so that a half is rounded up.
const NUDGE: f64 = 1e-5;

#[derive(Clone, Debug)]
pub struct Geometry {
    /// On the picture before it is trimmed.
    pub crop: Option<Edges>,
    pub fit_in: Option<FitIn>,
    pub width: Side,
    pub height: Side,
    /// The point to keep if there is no focal one, in shares of the picture's sides.
    pub alignment: (f64, f64),
    pub focal_points: Vec<FocalPoint>,
    pub is_smart: bool,
    /// Scale each side by itself, and cut nothing.
    pub stretches: bool,
    /// Neither side may be asked to pass the source's.
    pub is_capped: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct FitIn {
    /// The box is turned to lie as the picture does.
    pub is_adaptive: bool,
    /// The picture covers the box.
    pub is_full: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// 0 follows the other side.
    Pixels(u32),
    Original,
}

/// The middle of a box, which weighs as much as its area. A box whose edges are exchanged has a negative side.
#[derive(Clone, Copy, Debug)]
pub struct FocalPoint {
    pub x: i64,
    pub y: i64,
    pub width: i64,
    pub height: i64,
    pub is_given: bool,
}

/// What is done to a picture, in this order. Each rectangle lies on what the one before has left.
pub struct Layout {
    pub crop: Option<Rect>,
    pub focal_points: Vec<FocalPoint>,
    /// To the ratio that is asked for.
    pub cut: Option<Rect>,
    pub is_scaled: bool,
    pub size: Size,
    /// What `fill` and `upscale` go by.
    pub bounds: Size,
}

impl Default for Geometry {
    fn default() -> Self {
        Self {
            crop: None,
            fit_in: None,
            width: Side::Pixels(0),
            height: Side::Pixels(0),
            alignment: (Self::MIDDLE, Self::MIDDLE),
            focal_points: Vec::new(),
            is_smart: false,
            stretches: false,
            is_capped: false,
        }
    }
}

impl Geometry {
    pub const MIDDLE: f64 = 0.5;

    /// Whether the picture's content chooses what is cut.
    pub fn looks_for_content(&self) -> bool {
        self.is_smart && self.focal_points.is_empty() && self.fit_in.is_none() && !self.stretches
    }

    /// `area` is what trimming has left of a picture of size `whole`.
    pub fn lay_out(&self, area: Rect, whole: Size, scalable: bool) -> Layout {
        let crop = self.crop.and_then(|edges| crop_within(edges, area));
        let source = crop.map_or(area.size, |crop| crop.size);
        let focal_points = self.focal_points_on(crop, source);
        let width = self.asked(self.width, source.width, whole.width);
        let height = self.asked(self.height, source.height, whole.height);
        let asked = Size::new(width, height);
        let target = completed(asked, source);

        if let Some(fit_in) = self.fit_in {
            let (asked, target) = if fit_in.is_adaptive && lie_across(source, target) {
                // In the bounds, `orig` then stands for the other side.
                let width = self.asked(self.height, source.width, whole.height);
                let height = self.asked(self.width, source.height, whole.width);
                (Size::new(width, height), target.transposed())
            } else {
                (asked, target)
            };
            let scaled = fit_in.scale(source, target, scalable);
            let bounds = scaled.map_or(asked, |size| covering_both(asked, size));
            let size = scaled.unwrap_or(source);
            return Layout { crop, focal_points, cut: None, is_scaled: scaled.is_some(), size, bounds };
        }
        let needs_cutting = !self.stretches && ratio_in_hundredths(source) != ratio_in_hundredths(target);
        let cut = needs_cutting.then(|| cut_to_ratio(source, target, centre_of_mass(&focal_points)));
        let is_scaled = cut.map_or(source, |cut| cut.size) != target;
        Layout { crop, focal_points, cut, is_scaled, size: target, bounds: asked }
    }

    fn asked(&self, side: Side, cropped: u32, whole: u32) -> u32 {
        match side {
            Side::Original => cropped,
            Side::Pixels(pixels) if self.is_capped => pixels.min(whole),
            Side::Pixels(pixels) => pixels,
        }
    }

    /// Those that the crop leaves, or else the alignment's. thumbor does not move them with a trimmed border.
    fn focal_points_on(&self, crop: Option<Rect>, source: Size) -> Vec<FocalPoint> {
        let mut points = self.focal_points.clone();
        if let Some(crop) = crop {
            for point in &mut points {
                point.x -= i64::from(crop.x);
                point.y -= i64::from(crop.y);
            }
            let across = 0..=i64::from(crop.size.width);
            let down = 0..=i64::from(crop.size.height);
            points.retain(|point| across.contains(&point.x) && down.contains(&point.y));
        }
        if points.iter().map(FocalPoint::weight).sum::<f64>() != 0.0 {
            return points;
        }
        let x = (f64::from(source.width) * self.alignment.0) as i64;
        let y = (f64::from(source.height) * self.alignment.1) as i64;
        vec![FocalPoint { x, y, width: 1, height: 1, is_given: false }]
    }
}

impl Sizing for Geometry {
    fn frame(&self, area: Rect, scalable: bool) -> Result<Framing> {
        Ok(self.frame_with_bounds(area, area.size, scalable)?.0)
    }

    fn frame_with_bounds(&self, area: Rect, whole: Size, scalable: bool) -> Result<(Framing, Size)> {
        let Layout { crop, cut, size, bounds, .. } = self.lay_out(area, whole, scalable);
        let cropped = part_of(area, crop);
        let shown = part_of(cropped, cut);
        let framing = Framing {
            area: if self.looks_for_content() { cropped } else { shown },
            window: shown.into(),
            size,
            canvas: size,
            at: Point::default(),
            mark_shift: Shift::default(),
        };
        Ok((framing, bounds))
    }

    fn write_key(&self, key: &mut KeyWriter) {
        let Self { crop, fit_in, width, height, alignment, focal_points, is_smart, stretches, is_capped } = self;
        key.write("thumbor");
        key.write(&crop.map(Vec::from));
        key.write(&fit_in.map(|FitIn { is_adaptive, is_full }| (is_adaptive, is_full)));
        for side in [width, height] {
            match side {
                Side::Pixels(pixels) => key.write(&("pixels", pixels)),
                Side::Original => key.write("original"),
            }
        }
        key.write(alignment);
        key.write(&focal_points.len());
        for &FocalPoint { x, y, width, height, is_given: _ } in focal_points {
            key.write([x, y, width, height].map(i64::cast_unsigned).as_slice());
        }
        key.write(is_smart);
        key.write(stretches);
        key.write(is_capped);
    }
}

impl FitIn {
    /// The size to scale to, if any.
    fn scale(self, source: Size, target: Size, scalable: bool) -> Option<Size> {
        if !self.is_full && !scalable && target.contains(source) {
            return None;
        }
        let shrink_across = f64::from(source.width) / f64::from(target.width);
        let shrink_down = f64::from(source.height) / f64::from(target.height);
        let width_decides = if self.is_full { shrink_across <= shrink_down } else { shrink_across >= shrink_down };
        let size = if width_decides {
            Size::new(target.width, rounded(in_proportion(source.height, target.width, source.width) + NUDGE))
        } else {
            Size::new(rounded(in_proportion(source.width, target.height, source.height) + NUDGE), target.height)
        };
        Some(size)
    }
}

impl FocalPoint {
    /// `None` if the box is empty.
    pub fn of_box(edges: Edges) -> Option<Self> {
        let [left, top, right, bottom] = edges.map(i64::from);
        let width = right - left;
        let height = bottom - top;
        let point =
            Self { x: left + width.div_euclid(2), y: top + height.div_euclid(2), width, height, is_given: true };
        (width != 0 && height != 0).then_some(point)
    }

    pub fn weight(&self) -> f64 {
        self.width as f64 * self.height as f64
    }
}

/// Whether one is wide and the other tall.
fn lie_across(one: Size, other: Size) -> bool {
    one.width != one.height && one.width.cmp(&one.height) == other.height.cmp(&other.width)
}

fn covering_both(one: Size, other: Size) -> Size {
    Size::new(one.width.max(other.width), one.height.max(other.height))
}

/// `part` is counted from the corner of `whole`.
fn part_of(whole: Rect, part: Option<Rect>) -> Rect {
    part.map_or(whole, |part| Rect { x: whole.x + part.x, y: whole.y + part.y, size: part.size })
}

/// Counted from the corner of `area`. `None` if nothing of it lies there.
fn crop_within([left, top, right, bottom]: Edges, area: Rect) -> Option<Rect> {
    let across = |edge: u32| edge.saturating_sub(area.x).min(area.size.width);
    let down = |edge: u32| edge.saturating_sub(area.y).min(area.size.height);
    let size = Size::new(across(right).saturating_sub(across(left)), down(bottom).saturating_sub(down(top)));
    (size.area() > 0).then_some(Rect { x: across(left), y: down(top), size })
}

/// With a side of 0 in proportion to the other.
fn completed(asked: Size, source: Size) -> Size {
    match (asked.width, asked.height) {
        (0, 0) => source,
        (0, height) => Size::new(rounded(in_proportion(height, source.width, source.height)), height),
        (width, 0) => Size::new(width, rounded(in_proportion(width, source.height, source.width))),
        _ => asked,
    }
}

/// The largest part of `source` that has the ratio of `target`, with its middle as near to `focus` as can be.
fn cut_to_ratio(source: Size, target: Size, focus: (f64, f64)) -> Rect {
    let scale_across = f64::from(target.width) / f64::from(source.width);
    let scale_down = f64::from(target.height) / f64::from(source.height);
    let mut size = source;
    if scale_across > scale_down {
        size.height = rounded(in_proportion(source.width, target.height, target.width)).min(source.height);
    } else {
        size.width = rounded(in_proportion(target.width, source.height, target.height).ceil()).min(source.width);
    }
    let start = |focus: f64, length: u32, side: u32| {
        let wanted = focus - f64::from(length) / 2.0;
        wanted.clamp(0.0, f64::from(side - length)).round_ties_even() as u32
    };
    Rect { x: start(focus.0, size.width, source.width), y: start(focus.1, size.height, source.height), size }
}

fn centre_of_mass(points: &[FocalPoint]) -> (f64, f64) {
    let weight: f64 = points.iter().map(FocalPoint::weight).sum();
    let across: f64 = points.iter().map(|point| point.x as f64 * point.weight()).sum();
    let down: f64 = points.iter().map(|point| point.y as f64 * point.weight()).sum();
    ((across / weight).floor(), (down / weight).floor())
}

fn in_proportion(length: u32, times: u32, over: u32) -> f64 {
    f64::from(length) * f64::from(times) / f64::from(over)
}

fn rounded(length: f64) -> u32 {
    (length.round_ties_even() as u32).max(1)
}

/// Python rounds the ratio's exact value, which may lie beside a half that multiplying it would land on.
fn ratio_in_hundredths(size: Size) -> f64 {
    let ratio = f64::from(size.width) / f64::from(size.height);
    let hundredths = ratio * 100.0;
    let lost = ratio.mul_add(100.0, -hundredths);
    if hundredths.fract() == 0.5 && lost != 0.0 {
        hundredths + 0.5 * lost.signum()
    } else {
        hundredths.round_ties_even()
    }
}
