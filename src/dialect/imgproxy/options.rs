//! imgproxy's processing options, applied left to right.

use std::sync::Arc;

use base64::Engine;
use percent_encoding::percent_decode_str;

use super::arguments::{Arguments, BASE64, LONGEST};
use super::settings::Settings;
use super::sizing::{Geometry, Placing, Resizing};
use crate::model::{
    Color, Error, ErrorKind, FormatChoice, Gravity, Options, Orientation, OutputFormat, Padding, Result, Watermark,
    quoted,
};

const SECURITY_OPTIONS: &str = "max_src_resolution msr max_src_file_size msfs max_animation_frames maf max_animation_frame_resolution mafr max_result_dimension mrd";

#[derive(Debug)]
pub struct Request {
    pub options: Options,
    pub cache_buster: String,
    pub expires: Option<u64>,
    pub filename: Option<String>,
    pub attachment: bool,
    geometry: Geometry,
    flips: (bool, bool),
    /// The presets being applied, so that one cannot include itself.
    applying: Vec<String>,
}

impl Request {
    pub(super) fn new(settings: &Settings, accept: &str) -> Self {
        let accepted = settings.auto_formats.iter().copied().filter(|format| accept.contains(format.media_type()));
        let options = Options {
            format: FormatChoice::Preferred(accepted.collect()),
            format_quality: vec![(OutputFormat::Webp, 79), (OutputFormat::Avif, 63)],
            animated: settings.animated,
            quality_if_none_fits: Some(10),
            ..Options::default()
        };
        let (cache_buster, geometry, applying) = Default::default();
        Self {
            options,
            cache_buster,
            expires: None,
            filename: None,
            attachment: false,
            geometry,
            flips: (false, false),
            applying,
        }
    }

    pub(super) fn finish(mut self) -> Self {
        self.options.flip = Orientation::mirrored(self.flips.0, self.flips.1);
        if self.geometry.is_smart() {
            self.options.gravity = Gravity::Smart;
        }
        if let Some(mark) = &mut self.options.watermark {
            let scaled = |margin: u32| (f64::from(margin) * self.geometry.dpr).round() as u32;
            mark.margin = (scaled(mark.margin.0), scaled(mark.margin.1));
        }
        self.options.sizing = Some(Arc::new(self.geometry));
        self
    }

    pub(super) fn apply(&mut self, option: &str, settings: &Settings) -> Result<()> {
        let parts: Vec<&str> = option.split(':').collect();
        let (name, arguments) = (parts[0], Arguments(&parts[1..]));
        if SECURITY_OPTIONS.split(' ').any(|secure| secure == name) {
            return Err(Error::new(
                ErrorKind::Forbidden,
                format!("{name} is a security option, and limits are set only in the settings"),
            ));
        }
        if let Some(what) = not_carried_out(name, arguments, settings) {
            return Err(Error::invalid(format!("{} is not supported: {what}", quoted(option))));
        }
        if matches!(name, "preset" | "pr") {
            return arguments.0.iter().try_for_each(|preset| self.apply_preset(preset, settings));
        }
        let known = self
            .size(name, arguments)
            .or_else(|| self.pixels(name, arguments, settings))
            .or_else(|| self.output(name, arguments));
        let applied = known
            .ok_or_else(|| Error::invalid(format!("{} is not an option of imgproxy's free edition", quoted(name))))?;
        applied.ok_or_else(|| Error::invalid(format!("{} has a bad argument, or too many", quoted(option))))
    }

    fn apply_preset(&mut self, name: &str, settings: &Settings) -> Result<()> {
        let preset =
            settings.presets.get(name).ok_or_else(|| Error::invalid(format!("there is no preset {}", quoted(name))))?;
        if self.applying.iter().any(|outer| outer == name) {
            return Err(Error::invalid(format!("the preset {} includes itself", quoted(name))));
        }
        self.applying.push(name.into());
        preset
            .split('/')
            .map(str::trim)
            .filter(|option| !option.is_empty())
            .try_for_each(|option| self.apply(option, settings))?;
        self.applying.pop();
        Ok(())
    }
}

/// Defines a method that returns `None` for an option that is not its own, and `Some(None)` for a malformed one.
macro_rules! options {
    (fn $method:ident($request:ident, $arguments:ident $(, $settings:ident)?) { $($names:pat => $action:expr,)* }) => {
        impl Request {
            fn $method(&mut self, name: &str, $arguments: Arguments<'_> $(, $settings: &Settings)?) -> Option<Option<()>> {
                let mut known = true;
                let mut apply = |$request: &mut Self| {
                    match name {
                        $($names => $action,)*
                        _ => known = false,
                    }
                    Some(())
                };
                let applied = apply(self);
                known.then_some(applied)
            }
        }
    };
}

options! {
    fn size(request, arguments) {
        "resize" | "rs" => {
            let geometry = &mut request.geometry;
            geometry.resizing = arguments.given(0).map_or(Some(geometry.resizing), |text| text.parse().ok())?;
            request.size("size", arguments.after(1))??;
        },
        "size" | "s" => {
            let geometry = &mut request.geometry;
            geometry.width = arguments.number(0, 0..=LONGEST, geometry.width)?;
            geometry.height = arguments.number(1, 0..=LONGEST, geometry.height)?;
            geometry.enlarge = arguments.flag(2).unwrap_or(geometry.enlarge);
            geometry.extend = arguments.after(3).extension(geometry.extend)?;
        },
        "resizing_type" | "rt" => request.geometry.resizing = arguments.only()?.parse::<Resizing>().ok()?,
        "width" | "w" => request.geometry.width = arguments.only_number(0..=LONGEST)?,
        "height" | "h" => request.geometry.height = arguments.only_number(0..=LONGEST)?,
        "min-width" | "mw" => request.geometry.least.0 = arguments.only_number(0..=LONGEST)?,
        "min-height" | "mh" => request.geometry.least.1 = arguments.only_number(0..=LONGEST)?,
        "zoom" | "z" => {
            let across = arguments.at_most(2)?.given(0).and_then(|_| arguments.number(0, 1e-6..=1e6, 1.0))?;
            request.geometry.zoom = (across, arguments.number(1, 1e-6..=1e6, across)?);
        },
        "dpr" => request.geometry.dpr = arguments.only_number(1e-6..=1e6)?,
        "enlarge" | "el" => request.geometry.enlarge = arguments.only_flag()?,
        "extend" | "ex" => request.geometry.extend = arguments.extension(request.geometry.extend)?,
        "extend_aspect_ratio" | "extend_ar" | "exar" => {
            request.geometry.extend_ratio = arguments.extension(request.geometry.extend_ratio)?;
        },
        "gravity" | "g" => request.geometry.placing = arguments.placing(request.geometry.placing)?,
        "crop" | "c" => {
            let geometry = &mut request.geometry;
            let side = |index: usize, was: f64| arguments.number(index, 0.0..=LONGEST.into(), was);
            geometry.crop = (side(0, geometry.crop.0)?, side(1, geometry.crop.1)?);
            if arguments.0.len() > 2 {
                geometry.crop_placing = Some(arguments.after(2).placing(geometry.crop_placing.unwrap_or_default())?);
            }
        },
        "padding" | "pd" => {
            let was = request.geometry.padding;
            let side = |index: usize, otherwise: u32| arguments.at_most(4)?.number(index, 0..=LONGEST, otherwise);
            let top = side(0, was.top)?;
            let (right, bottom) = if arguments.given(0).is_some() { (top, top) } else { (was.right, was.bottom) };
            let (right, bottom) = (side(1, right)?, side(2, bottom)?);
            let left = side(3, if arguments.given(0).or(arguments.given(1)).is_some() { right } else { was.left })?;
            request.geometry.padding = Padding { top, right, bottom, left };
        },
    }
}

options! {
    fn pixels(request, arguments, settings) {
        "trim" | "t" => request.options.trim = Some(arguments.at_most(4)?.given(0)?.parse::<f64>().ok().filter(|it| *it >= 0.0)? as u8),
        "auto_rotate" | "ar" => request.options.upright = arguments.only_flag()?,
        "rotate" | "rot" => {
            request.options.rotate = Orientation::clockwise(arguments.only_number(i64::MIN..=i64::MAX).filter(|it| it % 90 == 0)? / 90);
        },
        "flip" | "fl" => {
            request.flips = (arguments.at_most(2)?.flag(0).unwrap_or(request.flips.0), arguments.flag(1).unwrap_or(request.flips.1));
        },
        "background" | "bg" => request.options.background = background(arguments)?,
        "blur" | "bl" => request.options.blur = arguments.only_number(0.0..=100.0)?,
        "sharpen" | "sh" => request.options.sharpen = arguments.only_number(0.0..=10.0)?,
        "pixelate" | "pix" => request.options.pixelate = arguments.only_number(0..=16_384)?,
        "watermark" | "wm" => request.options.watermark = watermark(arguments.at_most(5)?, settings.watermark.as_ref())?,
    }
}

options! {
    fn output(request, arguments) {
        "strip_metadata" | "sm" => request.options.keep_metadata = !arguments.only_flag()?,
        // Their other values have been refused by now.
        "keep_copyright" | "kcr" | "strip_color_profile" | "scp" | "preserve_hdr" | "ph" | "enforce_thumbnail" | "eth" | "raw" => {
            arguments.only_flag()?;
        },
        "quality" | "q" => request.options.quality = Some(arguments.only_number(0..=100)?).filter(|&quality| quality > 0),
        "format_quality" | "fq" => {
            let (pairs, []) = arguments.0.as_chunks::<2>() else { return None };
            for [format, quality] in pairs {
                let quality = quality.parse().ok().filter(|quality| *quality <= 100)?;
                // A quality for a format that we never write changes nothing.
                let entry = format.parse().ok().filter(|_| quality > 0).map(|format| (format, quality));
                request.options.format_quality.splice(..0, entry);
            }
        },
        "max_bytes" | "mb" => request.options.max_bytes = Some(arguments.only_number(0..=u64::MAX)?).filter(|&bytes| bytes > 0),
        "format" | "f" | "ext" => request.options.format = FormatChoice::Exactly(arguments.only()?.parse().ok()?),
        "cachebuster" | "cb" => request.cache_buster = arguments.only()?.into(),
        "expires" | "exp" => request.expires = Some(arguments.only_number(0..=u64::MAX)?).filter(|&time| time > 0),
        "filename" | "fn" => {
            let name = arguments.at_most(2)?.0.first()?;
            let bytes = if arguments.flag(1) == Some(true) { BASE64.decode(name).ok()? } else { percent_decode_str(name).collect() };
            request.filename = Some(String::from_utf8(bytes).ok()?).filter(|name| !name.is_empty());
        },
        "return_attachment" | "att" => request.attachment = arguments.only_flag()?,
    }
}

/// Why an option that imgproxy has, with these arguments, cannot be honoured.
fn not_carried_out(name: &str, arguments: Arguments<'_>, settings: &Settings) -> Option<&'static str> {
    let on = arguments.flag(0) == Some(true);
    let offset = |index: usize| arguments.given(index).and_then(|text| text.parse::<f64>().ok()).unwrap_or(0.0);
    Some(match name {
        "skip_processing" | "skp" => "every picture is processed",
        "raw" if on => "every picture is processed",
        "keep_copyright" | "kcr" if on => "metadata is stripped or kept as a whole (strip_metadata)",
        "strip_color_profile" | "scp" if !on => "results are always sRGB",
        "preserve_hdr" | "ph" if on => "results are always 8-bit sRGB",
        "enforce_thumbnail" | "eth" if on => "embedded thumbnails are not used",
        "trim" | "t"
            if arguments.given(1).is_some() || [2, 3].iter().any(|&index| arguments.flag(index) == Some(true)) =>
        {
            "trim takes only a threshold"
        }
        "format" | "f" | "ext"
            if matches!(arguments.given(0), Some("jxl" | "heic" | "tiff" | "bmp" | "ico" | "svg")) =>
        {
            "the formats written are jpg, png, webp, avif and gif"
        }
        "watermark" | "wm" if offset(0) > 0.0 => {
            let position = arguments.given(1).unwrap_or("ce");
            let centred = [matches!(position, "ce" | "no" | "so"), matches!(position, "ce" | "we" | "ea")];
            let odd = |(offset, centred): (f64, bool)| offset != 0.0 && (centred || offset < 1.0);
            match position {
                _ if settings.watermark.is_none() => "the setting imgproxy.watermark names none",
                "re" => "watermarks are not tiled",
                _ if [offset(2), offset(3)].into_iter().zip(centred).any(odd) => {
                    "a watermark's offsets are whole pixels in from an edge"
                }
                _ if offset(4) > 1.0 => "a watermark is no larger than the picture",
                _ => return None,
            }
        }
        _ => return None,
    })
}

fn background(arguments: Arguments<'_>) -> Option<Color> {
    match *arguments.0 {
        [""] => Some(Color::TRANSPARENT),
        [hex] if [3, 6].contains(&hex.len()) => Some(Color(csscolorparser::parse(&format!("#{hex}")).ok()?.to_rgba8())),
        [r, g, b] => Some(Color([r.parse().ok()?, g.parse().ok()?, b.parse().ok()?, u8::MAX])),
        _ => None,
    }
}

fn watermark(arguments: Arguments<'_>, configured: Option<&Watermark>) -> Option<Option<Watermark>> {
    let opacity = arguments.given(0).and_then(|_| arguments.number(0, 0.0..=1.0, 0.0))?;
    let Some(mark) = configured.filter(|_| opacity > 0.0) else { return Some(None) };
    let position =
        [arguments.given(1).unwrap_or("ce"), arguments.given(2).unwrap_or(""), arguments.given(3).unwrap_or("")];
    let Placing { gravity: gravity @ Gravity::Anchor(..), offset } = Arguments(&position).placing(Placing::default())?
    else {
        return None;
    };
    let scale = Some(arguments.number(4, 0.0..=1.0, 0.0)?).filter(|&scale| scale > 0.0);
    Some(Some(Watermark {
        gravity,
        margin: (offset.0 as u32, offset.1 as u32),
        margins_give_way: false,
        scale,
        opacity: opacity * mark.opacity,
        ..mark.clone()
    }))
}
