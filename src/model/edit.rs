//! Changes to a picture that is already scaled, for a dialect whose URLs say in what order they are made.
//!
//! Some refer to the *bounds*: the box that the picture was asked to fit, in which a side of 0 is free.

use bytes::Bytes;

use super::{Color, KeyPart, KeyWriter, Orientation, Size};

#[derive(Clone, Debug)]
pub enum Edit {
    Turn(Orientation),
    /// Scales by this factor, from 0 to 1, unless that leaves no pixel.
    Shrink(f64),
    /// Scales a picture up to the bounds, if it touches them nowhere.
    Enlarge,
    /// Pads or cuts the picture to the bounds, evenly on both sides.
    Fill {
        paint: Paint,
        /// Whether the paint lies under the picture too, and not only around it.
        shows_through: bool,
    },
    /// Puts this under what is transparent.
    Underlay(Paint),
    Tone(Tone),
    /// A Gaussian that is cut off at `radius`.
    Blur {
        radius: u32,
        sigma: f32,
    },
    /// An unsharp mask.
    Sharpen {
        sigma: f32,
        amount: f32,
    },
    /// Paints the corners outside ellipses of these radii. A transparent colour cuts them away.
    Round {
        radii: Size,
        color: Color,
    },
    Mark(Box<Mark>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Paint {
    /// In sRGB.
    Color(Color),
    /// The picture's mean colour.
    Mean,
    /// A blurred copy of the picture, stretched.
    Blur,
}

/// A map from each colour to another, on coded values from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tone {
    /// Each has the shares of red, green and blue, and then a constant.
    pub rows: [[f32; 4]; 3],
    /// The share of the colour's intensity that is added to all three. That is the root of the luma of its squares.
    pub intensity: f32,
}

/// A picture to lay on top, which comes from a source as the main one does.
#[derive(Clone, Debug)]
pub struct Mark {
    /// Empty until it has been fetched.
    pub file: MarkFile,
    /// Taken from the alpha of every pixel.
    pub fade: u8,
    pub across: Position,
    pub down: Position,
    /// The share of the picture's width that it is scaled to fit.
    pub width_share: Option<f64>,
    pub height_share: Option<f64>,
}

#[derive(Clone, Debug, Default)]
pub struct MarkFile {
    pub bytes: Bytes,
    /// Their SHA-256, which stands for them in cache keys.
    pub digest: [u8; 32],
}

/// Where a mark lies along one side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    FromStart(Distance),
    FromEnd(Distance),
    Center,
    /// As many whole copies as fit, spread over the side.
    Repeated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distance {
    Pixels(u32),
    /// Of the side.
    Percent(u32),
}

impl Edit {
    /// What it makes of a picture of this `size`.
    pub fn size_after(&self, size: Size, bounds: Size) -> Size {
        match self {
            Self::Turn(turn) => turn.size(size),
            Self::Shrink(factor) => shrunk(size, *factor),
            Self::Enlarge => enlarged(size, bounds),
            Self::Fill { .. } => {
                let width = if bounds.width == 0 { size.width } else { bounds.width };
                let height = if bounds.height == 0 { size.height } else { bounds.height };
                Size::new(width, height)
            }
            Self::Underlay(_)
            | Self::Tone(_)
            | Self::Blur { .. }
            | Self::Sharpen { .. }
            | Self::Round { .. }
            | Self::Mark(_) => size,
        }
    }

    pub fn needs_mean(&self) -> bool {
        matches!(self, Self::Fill { paint: Paint::Mean, .. } | Self::Underlay(Paint::Mean))
    }
}

fn shrunk(size: Size, factor: f64) -> Size {
    let width = (f64::from(size.width) * factor) as u32;
    let height = (f64::from(size.height) * factor) as u32;
    if width == 0 || height == 0 { size } else { Size::new(width, height) }
}

fn enlarged(size: Size, bounds: Size) -> Size {
    if size.width >= bounds.width || size.height >= bounds.height {
        return size;
    }
    let by_width = u64::from(size.height) * u64::from(bounds.width);
    let by_height = u64::from(size.width) * u64::from(bounds.height);
    if by_width <= by_height {
        Size::new(bounds.width, (by_width / u64::from(size.width)) as u32)
    } else {
        Size::new((by_height / u64::from(size.height)) as u32, bounds.height)
    }
}

impl Tone {
    /// The shares of red, green and blue in luma, from BT.601.
    pub const LUMA: [f32; 3] = [0.299, 0.587, 0.114];

    /// Multiplies each of red, green and blue by its gain, and adds its offset.
    pub fn by_channel(gains: [f32; 3], offsets: [f32; 3]) -> Self {
        let red = [gains[0], 0.0, 0.0, offsets[0]];
        let green = [0.0, gains[1], 0.0, offsets[1]];
        let blue = [0.0, 0.0, gains[2], offsets[2]];
        Self { rows: [red, green, blue], intensity: 0.0 }
    }

    #[inline]
    pub fn of(&self, levels: [u8; 3]) -> [u8; 3] {
        let [red, green, blue] = levels.map(f32::from);
        let squares = Self::LUMA[0] * red * red + Self::LUMA[1] * green * green + Self::LUMA[2] * blue * blue;
        let shared = self.intensity * squares.sqrt() + 0.5;
        self.rows.map(|row| (row[0] * red + row[1] * green + row[2] * blue + row[3] * 255.0 + shared) as u8)
    }
}

impl KeyPart for Edit {
    fn write_to(&self, key: &mut KeyWriter) {
        match self {
            Self::Turn(turn) => key.write(&("turn", turn)),
            Self::Shrink(factor) => key.write(&("shrink", factor)),
            Self::Enlarge => key.write("enlarge"),
            Self::Fill { paint, shows_through } => key.write(&("fill", (paint, shows_through))),
            Self::Underlay(paint) => key.write(&("underlay", paint)),
            Self::Tone(Tone { rows, intensity }) => key.write(&("tone", (rows.as_flattened(), intensity))),
            Self::Blur { radius, sigma } => key.write(&("blur", (radius, sigma))),
            Self::Sharpen { sigma, amount } => key.write(&("sharpen", (sigma, amount))),
            Self::Round { radii, color } => key.write(&("round", (radii, color))),
            Self::Mark(mark) => key.write(&("mark", &**mark)),
        }
    }
}

impl KeyPart for Paint {
    fn write_to(&self, key: &mut KeyWriter) {
        match self {
            Self::Color(color) => key.write(&("color", color)),
            Self::Mean => key.write("mean"),
            Self::Blur => key.write("blur"),
        }
    }
}

impl KeyPart for Mark {
    fn write_to(&self, key: &mut KeyWriter) {
        let Self { file, fade, across, down, width_share, height_share } = self;
        key.write_bytes(&file.digest);
        key.write(fade);
        key.write(across);
        key.write(down);
        key.write(width_share);
        key.write(height_share);
    }
}

impl KeyPart for Position {
    fn write_to(&self, key: &mut KeyWriter) {
        match self {
            Self::FromStart(distance) => key.write(&("from start", distance)),
            Self::FromEnd(distance) => key.write(&("from end", distance)),
            Self::Center => key.write("center"),
            Self::Repeated => key.write("repeated"),
        }
    }
}

impl KeyPart for Distance {
    fn write_to(&self, key: &mut KeyWriter) {
        match self {
            Self::Pixels(pixels) => key.write(&("pixels", pixels)),
            Self::Percent(percent) => key.write(&("percent", percent)),
        }
    }
}
