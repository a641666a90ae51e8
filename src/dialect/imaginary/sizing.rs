//! imaginary's size arithmetic. Each step works on what the last one left, without any pixel being made.

use super::params::Params;
use super::{Operation, failure};
use crate::model::{Framing, Gravity, Orientation, Point, Rect, Result, Size, Sizing, Window, round_half_up};

#[derive(Debug, Default)]
pub struct Pipeline {
    pub stages: Vec<Stage>,
}

#[derive(Debug)]
pub struct Stage {
    pub turn: Orientation,
    /// A side of 0 is not given.
    frame: Size,
    shrinks_frame: bool,
    crop: bool,
    pad: bool,
    force: bool,
    enlarge: bool,
    gravity: Gravity,
    extract: Option<Rect>,
    ignore_failure: bool,
}

impl Stage {
    pub fn new(operation: Operation, params: &Params, ignore_failure: bool) -> Self {
        let crop = match operation {
            Operation::Resize => params.nocrop == Some(false),
            Operation::Enlarge => params.nocrop != Some(true),
            other => matches!(other, Operation::Crop | Operation::SmartCrop),
        };
        let (pad, enlarge) =
            (params.embed || matches!(operation, Operation::Resize | Operation::Fit), operation == Operation::Enlarge);
        let force = params.force || !(crop || pad || enlarge || params.rotate > 0);
        let mirror = Orientation::mirrored(
            params.flip || operation == Operation::Flip,
            params.flop || operation == Operation::Flop,
        );
        Self {
            turn: Orientation::clockwise((params.rotate / 90).min(3).into()).then(mirror),
            frame: Size::new(params.width, params.height),
            shrinks_frame: operation == Operation::Fit,
            crop,
            pad,
            force,
            enlarge,
            gravity: if operation == Operation::SmartCrop { Gravity::Smart } else { params.gravity },
            extract: (operation == Operation::Extract).then_some(params.area),
            ignore_failure,
        }
    }

    pub fn changes_size(&self) -> bool {
        self.frame.longest_side() > 0 || self.extract.is_some()
    }

    pub fn is_smart(&self) -> bool {
        self.gravity == Gravity::Smart && self.crop && !self.force
    }

    /// The box, with both its sides, and the size that the picture is scaled to.
    fn sizes(&self, source: Size) -> (Size, Size) {
        let (across, down) = (
            f64::from(self.frame.width) / f64::from(source.width),
            f64::from(self.frame.height) / f64::from(source.height),
        );
        let (frame, factor) = match (self.frame.width, self.frame.height) {
            (0, 0) => (source, 1.0),
            (width, 0) if self.crop => (Size::new(width, source.height), 1.0),
            (0, height) if self.crop => (Size::new(source.width, height), 1.0),
            (0, _) | (_, 0) => (source.scaled(across.max(down)), across.max(down)),
            _ if self.shrinks_frame => (source.scaled(across.min(down)), across.min(down)),
            _ => (self.frame, if self.crop { across.max(down) } else { across.min(down) }),
        };
        if self.force {
            (frame, frame)
        } else if !self.enlarge && source.width < frame.width && source.height < frame.height {
            (source, source)
        } else {
            (frame, source.scaled(factor))
        }
    }

    fn apply(&self, mut picture: Picture) -> Result<Picture> {
        let (frame, scaled) = self.sizes(picture.canvas);
        picture.scale(scaled);
        let (spare_x, spare_y) =
            (f64::from(scaled.width) - f64::from(frame.width), f64::from(scaled.height) - f64::from(frame.height));
        if self.crop || self.gravity == Gravity::Smart {
            let (x, y) = if let Gravity::Anchor(x, y) = self.gravity { (x, y) } else { (0.5, 0.5) };
            let size = Size::new(frame.width.min(scaled.width), frame.height.min(scaled.height));
            picture.reframe(((spare_x.max(0.0) * x).ceil(), (spare_y.max(0.0) * y).ceil()), size, self.is_smart())?;
        } else if self.pad {
            picture.reframe(((spare_x / 2.0).ceil(), (spare_y / 2.0).ceil()), frame, false)?;
        } else if let Some(Rect { x, y, size }) = self.extract {
            if !scaled.contains(Size::new(x + size.width, y + size.height)) {
                return Err(failure(format!("extract_area: the area reaches outside the picture, which is {scaled}")));
            }
            picture.reframe((x.into(), y.into()), size, false)?;
        }
        Ok(picture)
    }
}

/// What the steps so far would have made: `window` of the source lies at `place` on the canvas.
#[derive(Clone, Copy)]
struct Picture {
    source: Size,
    /// The part of the source that is left to read.
    area: Window,
    window: Window,
    place: Window,
    canvas: Size,
}

impl Picture {
    fn turn(&mut self, turn: Orientation) {
        (self.area, self.window) = (turn.window(self.area, self.source), turn.window(self.window, self.source));
        (self.place, self.canvas, self.source) =
            (turn.window(self.place, self.canvas), turn.size(self.canvas), turn.size(self.source));
    }

    fn scale(&mut self, to: Size) {
        let (across, down) =
            (f64::from(to.width) / f64::from(self.canvas.width), f64::from(to.height) / f64::from(self.canvas.height));
        let Window { x, y, width, height } = self.place;
        (self.place, self.canvas) =
            (Window { x: x * across, y: y * down, width: width * across, height: height * down }, to);
    }

    /// Replaces the canvas with one of `size` whose corner lies `at` on the old one. A `smart` cut may yet be moved.
    fn reframe(&mut self, at: (f64, f64), size: Size, smart: bool) -> Result<()> {
        let Self { place, window, .. } = *self;
        let (left, top) = (place.x.max(at.0), place.y.max(at.1));
        let width = (place.x + place.width).min(at.0 + f64::from(size.width)) - left;
        let height = (place.y + place.height).min(at.1 + f64::from(size.height)) - top;
        if width <= 0.0 || height <= 0.0 {
            return Err(failure("the area holds nothing but padding"));
        }
        let (across, down) = (window.width / place.width, window.height / place.height);
        (self.place, self.canvas) = (Window { x: left - at.0, y: top - at.1, width, height }, size);
        self.window = Window {
            x: window.x + (left - place.x) * across,
            y: window.y + (top - place.y) * down,
            width: width * across,
            height: height * down,
        };
        self.area = if smart { window } else { self.window };
        Ok(())
    }
}

impl Sizing for Pipeline {
    fn frame(&self, turned: Rect, _scalable: bool) -> Result<Framing> {
        let all_turns = self.stages.iter().fold(Orientation::NORMAL, |turns, stage| turns.then(stage.turn));
        let source = all_turns.inverse().size(turned.size);
        let whole = Rect::whole(source).into();
        let mut picture = Picture { source, area: whole, window: whole, place: whole, canvas: source };
        for stage in &self.stages {
            picture.turn(stage.turn);
            picture =
                stage.apply(picture).or_else(|error| if stage.ignore_failure { Ok(picture) } else { Err(error) })?;
        }
        let Picture { area, window, place, canvas, .. } = picture;
        let touched = |start: f64, length: f64, most: u32| {
            let first = ((start + 1e-6) as u32).min(most - 1);
            (first, ((start + length - 1e-6).ceil() as u32).clamp(first + 1, most) - first)
        };
        let ((x, width), (y, height)) =
            (touched(area.x, area.width, turned.size.width), touched(area.y, area.height, turned.size.height));
        let size =
            Size::new(round_half_up(place.width).min(canvas.width), round_half_up(place.height).min(canvas.height));
        let at = Point {
            x: (place.x.round() as u32).min(canvas.width - size.width),
            y: (place.y.round() as u32).min(canvas.height - size.height),
        };
        Ok(Framing { area: Rect { x, y, size: Size::new(width, height) }, window, size, canvas, at })
    }
}
