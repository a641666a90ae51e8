//! imaginary's parameters, read as it reads them. Names that it does not know are ignored here too.

use serde_json::{Map, Value};

use crate::dialect::{Fields, first};
use crate::model::{Color, Error, Gravity, OutputFormat, Rect, Result, Size, quoted};

/// Parameters that imaginary honours and we do not.
const NOT_CARRIED_OUT: &str =
    "palette speed minampl factor text font textwidth margin dpi color noreplicate opacity image sign";
/// Keeps the arithmetic in range; the limits on a result are far lower.
const LONGEST: f64 = 16_777_216.0;

/// A number of 0 is not given.
#[derive(Clone, Debug)]
pub struct Params {
    pub width: u32,
    pub height: u32,
    pub type_name: String,
    pub format: Option<OutputFormat>,
    pub quality: Option<u8>,
    pub interlace: bool,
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

    fn number(&self, name: &str) -> Result<f64> {
        match self.text(name) {
            "" => Ok(0.0),
            text => text
                .parse()
                .ok()
                .map(f64::abs)
                .filter(|number| *number <= LONGEST)
                .ok_or_else(|| refusal(name, text, "is not a usable number")),
        }
    }

    fn whole(&self, name: &str) -> Result<u32> {
        self.number(name).map(|number| (number + 0.5) as u32)
    }

    fn flag(&self, name: &str) -> Result<bool> {
        match self.text(name) {
            "1" | "t" | "T" | "true" | "TRUE" | "True" => Ok(true),
            "" | "0" | "f" | "F" | "false" | "FALSE" | "False" => Ok(false),
            text => Err(refusal(name, text, "is not true or false")),
        }
    }

    /// The colour under transparency, which is never black, and the colour of padding.
    fn colors(&self) -> Result<(Option<Color>, Option<Color>)> {
        const BLACK: Color = Color([0, 0, 0, u8::MAX]);
        let text = self.text("background");
        let levels: Vec<u8> =
            text.split(',').map(|level| level.trim().parse::<u64>().map_or(0, |level| level.min(255) as u8)).collect();
        let given = match levels[..] {
            _ if text.is_empty() => None,
            [r, g, b] => Some(Color([r, g, b, u8::MAX])),
            _ => return Err(refusal("background", text, "is not red,green,blue")),
        };
        let padding = match self.text("extend").to_lowercase().as_str() {
            "" => Ok(None),
            "black" => Ok(Some(BLACK)),
            "white" => Ok(Some(Color::WHITE)),
            "background" | "lastpixel" => Ok(given.or(Some(BLACK))),
            other => {
                Err(refusal("extend", other, "is not supported: padding has one colour (black, white or background)"))
            }
        };
        Ok((given.filter(|color| *color != BLACK), padding?))
    }

    /// With one side given, the other follows from the ratio, by imaginary's integer division.
    fn sides(&self) -> Result<(u32, u32)> {
        let ratio = self
            .text("aspectratio")
            .split_once(':')
            .and_then(|(a, b)| Some((a.trim().parse().ok()?, b.trim().parse().ok()?)));
        Ok(match (self.whole("width")?, self.whole("height")?, ratio) {
            (width, 0, Some((across @ 1.., down))) => (width, u32::saturating_mul(width / across, down)),
            (0, height, Some((across, down @ 1..))) => (u32::saturating_mul(height / down, across), height),
            (width, height, _) => (width, height),
        })
    }
}

impl Params {
    pub fn read(fields: &Fields) -> Result<Self> {
        let reader = Reader(fields);
        let is_set = |name: &&str| !["", "0", "false"].contains(&reader.text(name));
        let compression = Some("compression").filter(|name| reader.text(name) != "6");
        if let Some(name) = NOT_CARRIED_OUT.split(' ').chain(compression).find(is_set) {
            return Err(refusal(name, reader.text(name), "is not supported"));
        }
        let (type_name, sigma) = (reader.text("type").to_lowercase(), reader.number("sigma")?);
        let format = match type_name.as_str() {
            "" | "auto" => None,
            name => Some(name.parse().map_err(|_| Error::invalid("Unsupported output image format"))?),
        };
        if sigma > 100.0 {
            return Err(refusal("sigma", reader.text("sigma"), "is above the limit of 100"));
        }
        // Results never carry a profile.
        reader.flag("noprofile")?;
        let ((width, height), (background, padding_color)) = (reader.sides()?, reader.colors()?);
        let area_size = Size::new(reader.whole("areawidth")?, reader.whole("areaheight")?);
        Ok(Self {
            width,
            height,
            type_name,
            format,
            quality: Some(reader.whole("quality")?.min(100) as u8).filter(|&quality| quality > 0),
            interlace: reader.flag("interlace")?,
            stripmeta: reader.flag("stripmeta")?,
            norotation: reader.flag("norotation")?,
            nocrop: fields.iter().any(|(name, _)| name == "nocrop").then_some(reader.flag("nocrop")?),
            force: reader.flag("force")?,
            embed: reader.flag("embed")?,
            background,
            padding_color,
            gravity: match reader.text("gravity").to_lowercase().as_str() {
                "north" => Gravity::Anchor(0.5, 0.0),
                "south" => Gravity::Anchor(0.5, 1.0),
                "east" => Gravity::Anchor(1.0, 0.5),
                "west" => Gravity::Anchor(0.0, 0.5),
                "smart" => Gravity::Smart,
                _ => Gravity::CENTER,
            },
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
        let field = |(name, value): (String, Value)| match value {
            Value::String(text) => (name, text),
            Value::Null => (name, String::new()),
            Value::Number(number) if name != "sigma" => (name, number.as_f64().unwrap_or(0.0).trunc().to_string()),
            other => (name, other.to_string()),
        };
        Self::read(&params.into_iter().map(field).collect())
    }
}
