//! The answer to `/meta/`: what would be done to a picture, as JSON.

use std::sync::Arc;

use parking_lot::Mutex;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use serde_json::{Value, json};

use super::geometry::{FocalPoint, Geometry};
use crate::model::{
    Edit, FormatChoice, Framing, KeyWriter, Options, Orientation, OutputFormat, Point, Rect, Result, Shift, Size,
    Sizing, Trim,
};

/// What is escaped in the picture's name.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub struct Meta {
    image: String,
    geometry: Arc<Geometry>,
    mirroring: Orientation,
    edits: Vec<Edit>,
    trim: Option<Trim>,
    pub upright: bool,
    gauge: Arc<Gauge>,
}

/// Notes the area that it is last asked to frame, which is what trimming has left, and makes one pixel of it.
#[derive(Debug, Default)]
struct Gauge(Mutex<Option<Rect>>);

impl Meta {
    pub(super) fn new(image: &str, geometry: Arc<Geometry>, mirroring: Orientation, options: &Options) -> Self {
        let name: Vec<u8> = percent_decode_str(image).collect();
        Self {
            image: percent_encode(&name, ESCAPED).to_string(),
            geometry,
            mirroring,
            edits: options.edits.clone(),
            trim: options.trim,
            upright: options.upright,
            gauge: Arc::default(),
        }
    }

    /// A result that must be made before [`Self::describe`], if the headers do not tell enough.
    pub fn trial(&self) -> Option<Options> {
        self.trim.map(|trim| Options {
            trim: Some(trim),
            upright: self.upright,
            sizing: Some(self.gauge.clone()),
            format: FormatChoice::Exactly(OutputFormat::Png),
            partial: true,
            ..Options::default()
        })
    }

    pub fn describe(&self, whole: Size, frames: u32, scalable: bool) -> Value {
        let trimmed = *self.gauge.0.lock();
        let layout = self.geometry.lay_out(trimmed.unwrap_or(Rect::whole(whole)), whole, scalable);
        let mut operations: Vec<Value> = [trimmed, layout.crop, layout.cut].into_iter().flatten().map(crop).collect();
        if layout.is_scaled {
            operations.push(json!({ "type": "resize", "width": layout.size.width, "height": layout.size.height }));
        }
        // Filters are not listed. As in thumbor, they show in the size of `source`, which is that of the result.
        let result = self.edits.iter().fold(layout.size, |size, edit| edit.size_after(size, layout.bounds));
        let target = if operations.is_empty() { result } else { layout.size };
        if self.mirroring.mirror_x {
            operations.push(json!({ "type": "flip_horizontally" }));
        }
        if self.mirroring.mirror_y {
            operations.push(json!({ "type": "flip_vertically" }));
        }
        let focal_points: Vec<Value> = layout.focal_points.iter().map(focal_point).collect();
        json!({
            "thumbor": {
                "source": { "url": self.image, "width": result.width, "height": result.height, "frameCount": frames },
                "operations": operations,
                "target": { "width": target.width, "height": target.height },
                "focal_points": focal_points,
            }
        })
    }
}

fn crop(Rect { x, y, size }: Rect) -> Value {
    json!({ "type": "crop", "left": x, "top": y, "right": x + size.width, "bottom": y + size.height })
}

fn focal_point(point: &FocalPoint) -> Value {
    let FocalPoint { x, y, width, height, is_given } = *point;
    let origin = if is_given { "Explicit" } else { "alignment" };
    json!({ "x": x, "y": y, "z": point.weight(), "width": width, "height": height, "origin": origin })
}

impl Sizing for Gauge {
    fn frame(&self, area: Rect, _scalable: bool) -> Result<Framing> {
        *self.0.lock() = Some(area);
        let size = Size::new(1, 1);
        let corner = Rect { size, ..area };
        let at = Point::default();
        Ok(Framing { area: corner, window: corner.into(), size, canvas: size, at, mark_shift: Shift::default() })
    }

    fn write_key(&self, key: &mut KeyWriter) {
        key.write("thumbor's gauge");
    }
}
