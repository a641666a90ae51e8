//! imaginary's size arithmetic. Each step works on what the last one left, without any pixel being made.

use std::ops::Range;

use super::params::Params;
use super::{Operation, failure};
use crate::model::{
    Framing, Gravity, KeyPart, KeyWriter, Orientation, Point, Rect, Result, Shift, Size, Sizing, Window, round_half_up,
};

/// An edge that floating point puts this little beyond a pixel's boundary does not touch the next pixel.
const EDGE_TOLERANCE: f64 = 1e-6;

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
        let pad = params.embed || matches!(operation, Operation::Resize | Operation::Fit);
        let enlarge = operation == Operation::Enlarge;
        let force = params.force || !(crop || pad || enlarge || params.rotate > 0);
        let mirror = Orientation::mirrored(
            params.flip || operation == Operation::Flip,
            params.flop || operation == Operation::Flop,
        );
        let quarter_turns = (params.rotate / 90).min(3);
        Self {
            turn: Orientation::clockwise(quarter_turns.into()).then(mirror),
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

    /// The box, with both its sides, and the factor by which the picture is scaled to it.
    fn frame_and_factor(&self, source: Size) -> (Size, f64) {
        let Size { width, height } = self.frame;
        let across = f64::from(width) / f64::from(source.width);
        let down = f64::from(height) / f64::from(source.height);
        let to_cover = across.max(down);
        let to_fit = across.min(down);
        if width == 0 && height == 0 {
            (source, 1.0)
        } else if self.crop && height == 0 {
            (Size::new(width, source.height), 1.0)
        } else if self.crop && width == 0 {
            (Size::new(source.width, height), 1.0)
        } else if width == 0 || height == 0 {
            (source.scaled(to_cover), to_cover)
        } else if self.shrinks_frame {
            (source.scaled(to_fit), to_fit)
        } else if self.crop {
            (self.frame, to_cover)
        } else {
            (self.frame, to_fit)
        }
    }

    fn sizes(&self, source: Size) -> Sizes {
        let (frame, factor) = self.frame_and_factor(source);
        if self.force {
            Sizes { frame, scaled: frame }
        } else if !self.enlarge && source.width < frame.width && source.height < frame.height {
            Sizes { frame: source, scaled: source }
        } else {
            Sizes { frame, scaled: source.scaled(factor) }
        }
    }

    fn apply(&self, mut picture: Picture) -> Result<Picture> {
        let Sizes { frame, scaled } = self.sizes(picture.canvas);
        picture.scale(scaled);
        let spare_x = f64::from(scaled.width) - f64::from(frame.width);
        let spare_y = f64::from(scaled.height) - f64::from(frame.height);
        if self.crop || self.gravity == Gravity::Smart {
            let (share_x, share_y) = match self.gravity {
                Gravity::Anchor(x, y) => (x, y),
                Gravity::Focus(..) | Gravity::Smart => (0.5, 0.5),
            };
            let left = (spare_x.max(0.0) * share_x).ceil();
            let top = (spare_y.max(0.0) * share_y).ceil();
            let size = Size::new(frame.width.min(scaled.width), frame.height.min(scaled.height));
            picture.reframe(left, top, size, self.is_smart())?;
        } else if self.pad {
            picture.reframe((spare_x / 2.0).ceil(), (spare_y / 2.0).ceil(), frame, false)?;
        } else if let Some(Rect { x, y, size }) = self.extract {
            if !scaled.contains(Size::new(x + size.width, y + size.height)) {
                return Err(failure(format!("extract_area: the area reaches outside the picture, which is {scaled}")));
            }
            picture.reframe(x.into(), y.into(), size, false)?;
        }
        Ok(picture)
    }
}

struct Sizes {
    /// The box, with both its sides.
    frame: Size,
    /// The size that the picture is scaled to.
    scaled: Size,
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
    fn whole(source: Size) -> Self {
        let whole = Window::from(Rect::whole(source));
        Self { source, area: whole, window: whole, place: whole, canvas: source }
    }

    fn turn(&mut self, turn: Orientation) {
        self.area = turn.window(self.area, self.source);
        self.window = turn.window(self.window, self.source);
        self.place = turn.window(self.place, self.canvas);
        self.source = turn.size(self.source);
        self.canvas = turn.size(self.canvas);
    }

    fn scale(&mut self, to: Size) {
        let across = f64::from(to.width) / f64::from(self.canvas.width);
        let down = f64::from(to.height) / f64::from(self.canvas.height);
        let Window { x, y, width, height } = self.place;
        self.place = Window { x: x * across, y: y * down, width: width * across, height: height * down };
        self.canvas = to;
    }

    /// Replaces the canvas with one of `size` whose corner lies at `x`, `y` on the old one. A `smart` cut may yet be
    /// moved.
    fn reframe(&mut self, x: f64, y: f64, size: Size, smart: bool) -> Result<()> {
        let Self { place, window, .. } = *self;
        let left = place.x.max(x);
        let top = place.y.max(y);
        let width = (place.x + place.width).min(x + f64::from(size.width)) - left;
        let height = (place.y + place.height).min(y + f64::from(size.height)) - top;
        if width <= 0.0 || height <= 0.0 {
            return Err(failure("the area holds nothing but padding"));
        }
        let across = window.width / place.width;
        let down = window.height / place.height;
        self.place = Window { x: left - x, y: top - y, width, height };
        self.canvas = size;
        self.window = Window {
            x: window.x + (left - place.x) * across,
            y: window.y + (top - place.y) * down,
            width: width * across,
            height: height * down,
        };
        self.area = if smart { window } else { self.window };
        Ok(())
    }

    /// The same in whole pixels.
    fn framing(self, source: Size) -> Framing {
        let Self { area, window, place, canvas, .. } = self;
        let columns = touched(area.x, area.width, source.width);
        let rows = touched(area.y, area.height, source.height);
        let area_size = Size::new(columns.end - columns.start, rows.end - rows.start);
        let area = Rect { x: columns.start, y: rows.start, size: area_size };

        let width = round_half_up(place.width).min(canvas.width);
        let height = round_half_up(place.height).min(canvas.height);
        let x = (place.x.round() as u32).min(canvas.width - width);
        let y = (place.y.round() as u32).min(canvas.height - height);
        Framing {
            area,
            window,
            size: Size::new(width, height),
            canvas,
            at: Point { x, y },
            mark_shift: Shift::default(),
        }
    }
}

/// The pixels, of a side that has `pixels`, that a span touches. There is at least one.
fn touched(start: f64, length: f64, pixels: u32) -> Range<u32> {
    let first = ((start + EDGE_TOLERANCE) as u32).min(pixels - 1);
    let end = (start + length - EDGE_TOLERANCE).ceil() as u32;
    first..end.clamp(first + 1, pixels)
}

impl Sizing for Pipeline {
    fn frame(&self, turned: Rect, _scalable: bool) -> Result<Framing> {
        let all_turns = self.stages.iter().fold(Orientation::NORMAL, |turns, stage| turns.then(stage.turn));
        let mut picture = Picture::whole(all_turns.inverse().size(turned.size));
        for stage in &self.stages {
            picture.turn(stage.turn);
            match stage.apply(picture) {
                Ok(changed) => picture = changed,
                Err(_) if stage.ignore_failure => {}
                Err(error) => return Err(error),
            }
        }
        Ok(picture.framing(turned.size))
    }

    fn write_key(&self, key: &mut KeyWriter) {
        let Self { stages } = self;
        key.write("imaginary");
        key.write(stages);
    }
}

impl KeyPart for Stage {
    fn write_to(&self, key: &mut KeyWriter) {
        let Self { turn, frame, shrinks_frame, crop, pad, force, enlarge, gravity, extract, ignore_failure } = self;
        key.write(turn);
        key.write(frame);
        key.write(shrinks_frame);
        key.write(crop);
        key.write(pad);
        key.write(force);
        key.write(enlarge);
        key.write(gravity);
        key.write(extract);
        key.write(ignore_failure);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn each_field_changes_the_key() {
        let changes: &[fn(&mut Stage)] = &[
            |_| {},
            |it| it.turn = Orientation::clockwise(1),
            |it| it.frame.width = 2,
            |it| it.frame.height = 2,
            |it| it.shrinks_frame = !it.shrinks_frame,
            |it| it.crop = !it.crop,
            |it| it.pad = !it.pad,
            |it| it.force = !it.force,
            |it| it.enlarge = !it.enlarge,
            |it| it.gravity = Gravity::Smart,
            |it| it.extract = Some(Rect::whole(Size::new(2, 2))),
            |it| it.ignore_failure = true,
        ];
        let mut seen = HashSet::new();
        for change in changes {
            let mut stage = Stage::new(Operation::Resize, &Params::default(), false);
            change(&mut stage);
            let pipeline = Pipeline { stages: vec![stage] };
            let mut key = KeyWriter::default();
            pipeline.write_key(&mut key);
            assert!(seen.insert(key.bytes().to_vec()), "{pipeline:?} has the key of another");
        }
    }
}
