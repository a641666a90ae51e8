//! imaginary's parameters, read as it reads them. Names that it does not know are ignored here too.

use serde_json::{Map, Value};

use crate::dialect::{Fields, first};
use crate::model::{Color, Error, Gravity, OutputFormat, Rect, Result, Size, quoted};

/// Parameters that imaginary honours and we do not.
const NOT_CARRIED_OUT: [&str; 13] = [
    "speed",
    "minampl",
    "factor",
    "text",
    "font",
    "textwidth",
    "margin",
    "dpi",
    "color",
    "noreplicate",
    "opacity",
    "image",
    "sign",
];
/// imaginary's own level for PNG, which may be asked for.
const DEFAULT_COMPRESSION: &str = "6";
/// Keeps the arithmetic in range; the limits on a result are far lower.
const LONGEST: f64 = 16_777_216.0;
const BEST_QUALITY: u32 = 100;
pub const MOST_SIGMA: f32 = 100.0;
const BLACK: Color = Color([0, 0, 0, u8::MAX]);

/// A number of 0 is not given.
#[derive(Clone, Debug)]
pub struct Params {
    pub width: u32,
    pub height: u32,
    pub type_name: String,
    pub format: Option<OutputFormat>,
    pub quality: Option<u8>,
    pub interlace: bool,
    pub palette: bool,
    pub stripmeta: bool,
    pub norotation: bool,
    pub nocrop: Option<bool>,
    pub force: bool,
    pub embed: bool,
    pub background: Option<Color>,
    pub padding_color: Option<Color>,
    pub gravity: Gravity,
    pub rotate: u32,
    pub flip: bool,
    pub flop: bool,
    pub grey: bool,
    pub sigma: f32,
    pub area: Rect,
}

impl Default for Params {
    fn default() -> Self {
        Self::read(&Fields::new()).expect("no parameter is needed")
    }
}

fn refusal(name: &str, text: &str, why: &str) -> Error {
    Error::invalid(format!("Error while processing parameters, {name}={} {why}", quoted(text)))
}

/// Of a repeated name, the first value counts.
struct Reader<'a>(&'a Fields);

impl Reader<'_> {
    fn text(&self, name: &str) -> &str {
        first(self.0, name).unwrap_or_default()
    }

    /// Its sign is dropped.
    fn number(&self, name: &str) -> Result<f64> {
        let text = self.text(name);
        if text.is_empty() {
            return Ok(0.0);
        }
        match text.parse::<f64>() {
            Ok(number) if number.abs() <= LONGEST => Ok(number.abs()),
            _ => Err(refusal(name, text, "is not a usable number")),
        }
    }

    /// Rounded half up.
    fn whole(&self, name: &str) -> Result<u32> {
        Ok((self.number(name)? + 0.5) as u32)
    }

    fn flag(&self, name: &str) -> Result<bool> {
        match self.text(name) {
            "1" | "t" | "T" | "true" | "TRUE" | "True" => Ok(true),
            "" | "0" | "f" | "F" | "false" | "FALSE" | "False" => Ok(false),
            text => Err(refusal(name, text, "is not true or false")),
        }
    }

    fn flag_if_present(&self, name: &str) -> Result<Option<bool>> {
        let is_present = self.0.iter().any(|(known, _)| known == name);
        if is_present { Ok(Some(self.flag(name)?)) } else { Ok(None) }
    }

    fn refuse_unsupported(&self) -> Result<()> {
        let is_set = |name: &str| !matches!(self.text(name), "" | "0" | "false");
        let unsupported = |name: &str| refusal(name, self.text(name), "is not supported");
        for name in NOT_CARRIED_OUT {
            if is_set(name) {
                return Err(unsupported(name));
            }
        }
        if is_set("compression") && self.text("compression") != DEFAULT_COMPRESSION {
            return Err(unsupported("compression"));
        }
        Ok(())
    }

    fn quality(&self) -> Result<Option<u8>> {
        let quality = self.whole("quality")?.min(BEST_QUALITY) as u8;
        Ok((quality > 0).then_some(quality))
    }

    /// What follows the third value is ignored.
    fn background(&self) -> Result<Option<Color>> {
        let text = self.text("background");
        if text.is_empty() {
            return Ok(None);
        }
        let levels: Vec<u8> = text.split(',').map(parse_level).collect();
        match levels[..] {
            [r, g, b, ..] => Ok(Some(Color([r, g, b, u8::MAX]))),
            _ => Err(refusal("background", text, "is not red,green,blue")),
        }
    }

    fn padding_color(&self, background: Option<Color>) -> Result<Option<Color>> {
        match self.text("extend").to_lowercase().as_str() {
            "" => Ok(None),
            "black" => Ok(Some(BLACK)),
            "white" => Ok(Some(Color::WHITE)),
            "background" | "lastpixel" => Ok(background.or(Some(BLACK))),
            other => {
                Err(refusal("extend", other, "is not supported: padding has one colour (black, white or background)"))
            }
        }
    }

    fn gravity(&self) -> Gravity {
        match self.text("gravity").to_lowercase().as_str() {
            "north" => Gravity::Anchor(0.5, 0.0),
            "south" => Gravity::Anchor(0.5, 1.0),
            "east" => Gravity::Anchor(1.0, 0.5),
            "west" => Gravity::Anchor(0.0, 0.5),
            "smart" => Gravity::Smart,
            _ => Gravity::CENTER,
        }
    }

    /// With one side given, the other follows from the ratio, by imaginary's integer division.
    fn size(&self) -> Result<Size> {
        let mut width = self.whole("width")?;
        let mut height = self.whole("height")?;
        if let Some(ratio) = self.aspect_ratio() {
            if height == 0 && ratio.width > 0 {
                height = (width / ratio.width).saturating_mul(ratio.height);
            } else if width == 0 && ratio.height > 0 {
                width = (height / ratio.height).saturating_mul(ratio.width);
            }
        }
        Ok(Size::new(width, height))
    }

    /// A malformed one is ignored, and so is what follows the second number.
    fn aspect_ratio(&self) -> Option<Size> {
        let mut sides = self.text("aspectratio").split(':');
        let width = sides.next()?.trim().parse().ok()?;
        let height = sides.next()?.trim().parse().ok()?;
        Some(Size::new(width, height))
    }
}

/// What is no number counts as 0.
fn parse_level(text: &str) -> u8 {
    let level: u64 = text.trim().parse().unwrap_or(0);
    u8::try_from(level).unwrap_or(u8::MAX)
}

fn parse_format(type_name: &str) -> Result<Option<OutputFormat>> {
    if matches!(type_name, "" | "auto") {
        return Ok(None);
    }
    let format = type_name.parse().map_err(|_| Error::invalid("Unsupported output image format"))?;
    Ok(Some(format))
}

impl Params {
    pub fn read(fields: &Fields) -> Result<Self> {
        let reader = Reader(fields);
        reader.refuse_unsupported()?;
        let sigma = reader.number("sigma")?;
        let type_name = reader.text("type").to_lowercase();
        let format = parse_format(&type_name)?;
        if sigma > f64::from(MOST_SIGMA) {
            return Err(refusal("sigma", reader.text("sigma"), &format!("is above the limit of {MOST_SIGMA}")));
        }
        // Results never carry a profile.
        reader.flag("noprofile")?;
        let size = reader.size()?;
        let background = reader.background()?;
        let padding_color = reader.padding_color(background)?;
        let area_size = Size::new(reader.whole("areawidth")?, reader.whole("areaheight")?);
        Ok(Self {
            width: size.width,
            height: size.height,
            type_name,
            format,
            quality: reader.quality()?,
            interlace: reader.flag("interlace")?,
            palette: reader.flag("palette")?,
            stripmeta: reader.flag("stripmeta")?,
            norotation: reader.flag("norotation")?,
            nocrop: reader.flag_if_present("nocrop")?,
            force: reader.flag("force")?,
            embed: reader.flag("embed")?,
            // The colour under transparency is never black.
            background: background.filter(|color| *color != BLACK),
            padding_color,
            gravity: reader.gravity(),
            rotate: reader.whole("rotate")?,
            flip: reader.flag("flip")?,
            flop: reader.flag("flop")?,
            grey: reader.text("colorspace") == "bw",
            sigma: sigma as f32,
            area: Rect { x: reader.whole("left")?, y: reader.whole("top")?, size: area_size },
        })
    }

    /// In a pipeline, whole numbers are truncated and not rounded.
    pub fn from_json(params: Map<String, Value>) -> Result<Self> {
        let mut fields = Fields::new();
        for (name, value) in params {
            let text = match value {
                Value::String(text) => text,
                Value::Null => String::new(),
                Value::Number(number) if name != "sigma" => number.as_f64().unwrap_or(0.0).trunc().to_string(),
                other => other.to_string(),
            };
            fields.push((name, text));
        }
        Self::read(&fields)
    }

    /// Whether the Accept header chooses the format.
    pub fn negotiates(&self) -> bool {
        self.type_name == "auto"
    }
}
