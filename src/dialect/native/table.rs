//! Every option: its name, its values and what it sets. The OpenAPI document is made from these tables.

use super::value::{Kind, Value, keywords, numbers};
use crate::model::{
    Background, Border, Color, ColorSpace, Error, Filter, Fit, FormatChoice, Gravity, Metadata, Options, Orientation,
    OutputFormat, Padding, Rect, Size, Subsampling, Trim, quoted,
};
use crate::plan::LARGEST_TEXT_SIZE;

pub const LONGEST_SIDE: u32 = 16_384;
/// JPEG's ringing and a scanner's noise stay below this many levels.
const TRIM_THRESHOLD: u16 = 12;
const MOST_TEXT_CHARACTERS: usize = 200;

pub struct Spec {
    pub name: &'static str,
    pub alias: Option<&'static str>,
    pub kind: Kind,
    pub about: &'static str,
    /// Returns `None` for text that is not of the option's form.
    pub(super) set: fn(&mut Options, &Value) -> Option<()>,
}

impl Spec {
    pub(super) fn refusal(&self, text: &str) -> Error {
        Error::invalid(format!("{} must be {}, not {}.", self.name, self.kind.describe(), quoted(text)))
    }
}

/// Each row is: name (and alias), kind, the field that it sets from the value, description.
macro_rules! options {
    ($($name:ident $(| $alias:ident)?: $kind:expr, $(|$value:ident| $($field:ident).+ = $new:expr,)? $about:literal;)*) => {
        &[$(Spec {
            name: stringify!($name),
            alias: [$(Some(stringify!($alias)),)? None][0],
            kind: $kind,
            about: $about,
            set: |_options, _value| {
                $(let $value = _value; _options.$($field).+ = $new;)?
                Some(())
            },
        }),*]
    };
}

const SIDE: Kind = Kind::Integer(1, LONGEST_SIDE as i64);
const PAGE: Kind = Kind::Integer(1, i32::MAX as i64);
const FACTOR: Kind = Kind::Number(0.0, 10.0);
const NAME: Kind = Kind::Text("a name from the settings");

pub static RESIZE: &[Spec] = options! {
    width | w: SIDE, |v| width = Some(v.number() as u32), "The result's width. Without it, it follows from the height.";
    height | h: SIDE, |v| height = Some(v.number() as u32), "The result's height. Without it, it follows from the width.";
    fit: Kind::Keyword(keywords::<Fit>), |v| fit = v.text().parse().ok()?,
        "How the picture meets a box of both sides. The default is inside.";
    enlarge: Kind::Boolean, |v| enlarge = v.is_on(), "Allow a result larger than the source.";
    dpr: Kind::Number(0.1, 8.0), |v| dpr = v.number(), "Multiplies width, height, padding, radius and text_size.";
    gravity: Kind::Text("center, north, northeast, east, southeast, south, southwest, west, northwest, smart, or a focal point x,y in 0..1"),
        |v| gravity = gravity(v.text())?, "What cover keeps, and where contain puts the picture. The default is center.";
    page: PAGE, |v| page = v.number() as u32, "The page of a PDF or a TIFF. The default is 1.";
    rotate: Kind::Text("a multiple of 90"), |v| rotate = rotation(v.text())?, "Degrees clockwise.";
    flip: Kind::Keyword(|| ["horizontal", "vertical", "both"].map(String::from).into()), |v| flip = flip(v.text())?,
        "Mirrors the picture; horizontal swaps left and right.";
    trim: Kind::Boolean, |v| trim = v.is_on().then(|| Trim::of(Border::like_top_left(TRIM_THRESHOLD))), "Cut away a uniform border.";
    crop: Kind::Text("x,y,width,height in whole pixels"), |v| crop = Some(crop(v.text())?), "The part of the source to use.";
    filter: Kind::Keyword(keywords::<Filter>), |v| filter = v.text().parse().ok()?,
        "The resampling filter. The default is lanczos3; nearest and sampled do not anti-alias.";
    fast_decode: Kind::Boolean, |v| fast_decode = v.is_on(),
        "Let a JPEG be decoded at 1/2, 1/4 or 1/8, leaving at least 2x for the filter. On by default.";
    linear: Kind::Boolean, |v| linear = v.is_on(), "Resample in linear light, from a full-size decode.";
    blur: Kind::Number(0.0, 100.0), |v| blur = v.number() as f32, "A Gaussian blur's sigma, in pixels of the result.";
    sharpen: Kind::Number(0.0, 10.0), |v| sharpen = v.number() as f32, "An unsharp mask's sigma, in pixels of the result.";
    pixelate: Kind::Integer(0, LONGEST_SIDE as i64), |v| pixelate = v.number() as u32, "The side of a block, in pixels of the result.";
    brightness: FACTOR, |v| adjustment.brightness = v.number() as f32, "As the CSS filter: 0 is black, and 1 changes nothing.";
    contrast: FACTOR, |v| adjustment.contrast = v.number() as f32, "As the CSS filter: 0 is a flat grey, and 1 changes nothing.";
    saturation: FACTOR, |v| adjustment.saturation = v.number() as f32, "As the CSS filter: 0 is grey, and 1 changes nothing.";
    grayscale: Kind::Boolean, |v| grayscale = v.is_on(), "Remove the colour.";
    radius: Kind::Text("a whole number of pixels, or max"), |v| radius = radius(v.text())?,
        "Rounds the corners. What is cut away shows the background.";
    padding: Kind::Text("one to four lengths from 0 to 16384, in CSS order"), |v| padding = padding(v.text())?,
        "Added around the picture.";
    background: Kind::Text("a CSS colour, with or without #, or blur"), |v| background = background(v.text())?,
        "Fills padding and lies under transparency. The default is transparent, or white in JPEG.";
    watermark: NAME, "A watermark to lay on the result.";
    text: Kind::Text("plain text of at most 200 characters"), |v| text.content = text(v.text())?, "Written on the result.";
    text_size: Kind::Integer(1, LARGEST_TEXT_SIZE as i64), |v| text.size = v.number() as u32, "The font's size in pixels. The default is 24.";
    text_color: Kind::Text("a CSS colour, with or without #"), |v| text.color = color(v.text())?, "The default is white.";
    text_gravity: Kind::Text("center, a compass point such as southeast, or x,y in 0..1"),
        |v| text.gravity = fixed_gravity(v.text())?, "Where the text lies. The default is south.";
    colorspace: Kind::Keyword(keywords::<ColorSpace>), |v| colorspace = v.text().parse().ok()?,
        "The result's colour space; auto is p3 for a source whose gamut is wider than sRGB. The default is srgb.";
    format: Kind::Keyword(|| [keywords::<OutputFormat>(), vec!["auto".into()]].concat()), |v| format = format(v.text())?,
        "The result's format; auto goes by the Accept header. The default is the source's, or the nearest that is written.";
    quality | q: Kind::Integer(1, 100), |v| quality = Some(v.number() as u8), "The default is 80, or 60 for AVIF.";
    subsampling: Kind::Keyword(keywords::<Subsampling>), |v| subsampling = Some(v.text().parse().ok()?),
        "The chroma of a JPEG or an AVIF. The default is 420; or 444 from quality 90, and for an AVIF with coloured edges.";
    progressive: Kind::Boolean, |v| progressive = v.is_on(), "Write a progressive JPEG.";
    lossless: Kind::Boolean, |v| lossless = v.is_on(), "Write a lossless WebP.";
    palette: Kind::Boolean, |v| palette = Some(v.is_on()),
        "Write a PNG of at most 256 colours. By default, only if the source is one and the result would outweigh it.";
    partial: Kind::Boolean, |v| partial = v.is_on(), "Serve what can be read of a JPEG or PNG that is cut off.";
    max_bytes: Kind::Text("a size such as 50000 or 50 KiB"),
        |v| max_bytes = Some(v.text().parse::<bytesize::ByteSize>().ok().filter(|size| size.0 > 0)?.0),
        "Use the highest quality, up to quality, that fits in this size.";
    animated: Kind::Boolean, |v| animated = v.is_on(), "Keep an animation in GIF and WebP. On by default.";
    metadata: Kind::Keyword(keywords::<Metadata>), |v| metadata = v.text().parse().ok()?,
        "rights keeps the creator, copyright and licence; keep also EXIF, without places and serial numbers. The default is strip.";
    gain_map: Kind::Boolean, |v| gain_map = v.is_on(), "Keep the gain map of an Ultra HDR JPEG, in a JPEG result.";
    preset: NAME, "A set of options. Those in the request win.";
};

pub static VARIANTS: &[Spec] = options! {
    widths: Kind::List("a list of whole numbers from 1 to 16384"), "The widths to make.";
    formats: Kind::List("a list of jpeg, png, webp, avif and gif"), "The formats to make each width in.";
    ratio: Kind::Text("width:height, such as 16:9"), "Gives each width its height; fit then defaults to cover.";
    url_prefix: Kind::Text("text"), "Goes before each name in the manifest's srcset.";
};

pub static INFO: &[Spec] = options! {
    page: PAGE, "The page of a PDF or a TIFF to describe. The default is 1.";
    faces: Kind::Boolean, "Decode the picture too, and list its faces. It needs the setting faces.model.";
    placeholder: Kind::Boolean, "Decode the picture too, and add its ThumbHash, BlurHash and mean colour.";
};

pub fn gravity(text: &str) -> Option<Gravity> {
    if let Some(&[x, y]) = numbers::<f64>(text).as_deref() {
        return [x, y].iter().all(|share| (0.0..=1.0).contains(share)).then_some(Gravity::Focus(x, y));
    }
    Some(match text.to_ascii_lowercase().replace(['-', '_', ' '], "").as_str() {
        "smart" => Gravity::Smart,
        "center" | "centre" => Gravity::CENTER,
        "north" => Gravity::Anchor(0.5, 0.0),
        "northeast" => Gravity::Anchor(1.0, 0.0),
        "east" => Gravity::Anchor(1.0, 0.5),
        "southeast" => Gravity::Anchor(1.0, 1.0),
        "south" => Gravity::Anchor(0.5, 1.0),
        "southwest" => Gravity::Anchor(0.0, 1.0),
        "west" => Gravity::Anchor(0.0, 0.5),
        "northwest" => Gravity::Anchor(0.0, 0.0),
        _ => return None,
    })
}

/// A gravity that does not depend on the picture.
pub fn fixed_gravity(text: &str) -> Option<Gravity> {
    gravity(text).filter(|&gravity| gravity != Gravity::Smart)
}

fn color(text: &str) -> Option<Color> {
    Some(Color(csscolorparser::parse(text).ok()?.to_rgba8()))
}

fn background(text: &str) -> Option<Background> {
    if text.eq_ignore_ascii_case("blur") { Some(Background::Blur) } else { color(text).map(Background::Color) }
}

fn radius(text: &str) -> Option<u32> {
    if text.eq_ignore_ascii_case("max") {
        return Some(u32::MAX);
    }
    Some(Kind::Integer(0, u32::MAX.into()).parse(text)?.number() as u32)
}

fn text(text: &str) -> Option<String> {
    (text.chars().count() <= MOST_TEXT_CHARACTERS).then(|| text.to_owned())
}

fn rotation(text: &str) -> Option<Orientation> {
    text.parse::<i64>().ok().filter(|degrees| degrees % 90 == 0).map(|degrees| Orientation::clockwise(degrees / 90))
}

fn flip(text: &str) -> Option<Orientation> {
    match text {
        "horizontal" => Some(Orientation::mirrored(true, false)),
        "vertical" => Some(Orientation::mirrored(false, true)),
        "both" => Some(Orientation::mirrored(true, true)),
        _ => None,
    }
}

fn crop(text: &str) -> Option<Rect> {
    let [x, y, width @ (1..), height @ (1..)] = numbers::<u32>(text)?[..] else { return None };
    Some(Rect { x, y, size: Size::new(width, height) })
}

fn padding(text: &str) -> Option<Padding> {
    let lengths = numbers::<u32>(text).filter(|lengths| lengths.iter().all(|&length| length <= LONGEST_SIDE))?;
    let [top, right, bottom, left] = match lengths[..] {
        [all] => [all; 4],
        [vertical, horizontal] => [vertical, horizontal, vertical, horizontal],
        [top, horizontal, bottom] => [top, horizontal, bottom, horizontal],
        [top, right, bottom, left] => [top, right, bottom, left],
        _ => return None,
    };
    Some(Padding { top, right, bottom, left })
}

/// What `auto` stands for is filled in once the Accept header is at hand.
fn format(text: &str) -> Option<FormatChoice> {
    if text == "auto" { Some(FormatChoice::Accepted(Vec::new())) } else { text.parse().ok().map(FormatChoice::Exactly) }
}
