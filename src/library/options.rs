//! Typed options. They are kept as a query's fields, so that the table of options checks them as it does a request's.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use super::{ColorSpace, Error, Filter, Fit, Flip, Format, Gravity, Metadata, Subsampling};
use crate::dialect::native::{Given, RESIZE, find_spec, query_fields};
use crate::dialect::{Catalog, Fields};
use crate::model;

/// What to make of a picture: the options of `POST /resize`, with the same defaults and ranges.
///
/// Build them, parse them from a query, or both. A value that is out of range fails the call that uses it.
///
/// ```
/// use pantograph::{Format, Options};
///
/// let built = Options::new().width(300).format(Format::Webp);
/// assert_eq!(built, "w=300&format=webp".parse()?);
/// # Ok::<(), pantograph::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Options {
    /// By each option's full name.
    fields: BTreeMap<&'static str, String>,
}

/// A setter for each option whose value prints as it is written in a query.
macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident: $type:ty;)*) => {
        $($(#[$doc])*
        pub fn $name(self, $name: $type) -> Self {
            self.set(stringify!($name), $name)
        })*
    };
}

impl Options {
    /// Options that keep the picture's size and format.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// The result's width. Without it, it follows from the height.
        width: u32;
        /// The result's height. Without it, it follows from the width.
        height: u32;
        /// How the picture meets a box of both sides.
        fit: Fit;
        /// Allows a result larger than the source.
        enlarge: bool;
        /// Multiplies the width, the height, the padding, the radius and the size of text.
        dpr: f64;
        /// What [`Fit::Cover`] keeps, and where [`Fit::Contain`] puts the picture.
        gravity: Gravity;
        /// The page of a PDF or a TIFF, from 1. Several results of one call must have the same.
        page: u32;
        /// Degrees clockwise, a multiple of 90.
        rotate: i32;
        /// Mirrors the picture.
        flip: Flip;
        /// Cuts away a uniform border.
        trim: bool;
        /// The resampling filter.
        filter: Filter;
        /// Lets a JPEG be decoded at a reduced size. On by default.
        fast_decode: bool;
        /// Resamples in linear light.
        linear: bool;
        /// A Gaussian blur's sigma, in pixels of the result.
        blur: f32;
        /// An unsharp mask's sigma, in pixels of the result.
        sharpen: f32;
        /// The side of a block, in pixels of the result.
        pixelate: u32;
        /// As the CSS filter: 0 is black, and 1 changes nothing.
        brightness: f32;
        /// As the CSS filter: 0 is a flat grey, and 1 changes nothing.
        contrast: f32;
        /// As the CSS filter: 0 is grey, and 1 changes nothing.
        saturation: f32;
        /// Removes the colour.
        grayscale: bool;
        /// Rounds the corners, by at most half the shorter side.
        radius: u32;
        /// Lays the watermark of this name in the settings on the result.
        watermark: &str;
        /// Writes up to 200 characters on the result.
        text: &str;
        /// The font's size in pixels.
        text_size: u32;
        /// Where the text lies. It cannot be [`Gravity::Smart`].
        text_gravity: Gravity;
        /// The result's colour space.
        colorspace: ColorSpace;
        /// The result's format. The default is the source's, or the nearest that is written.
        format: Format;
        /// From 1 to 100.
        quality: u8;
        /// The resolution of a JPEG's or an AVIF's colour.
        subsampling: Subsampling;
        /// Writes a progressive JPEG.
        progressive: bool;
        /// Writes a lossless WebP.
        lossless: bool;
        /// Writes a PNG of at most 256 colours. By default, only if the source is one and the result would outweigh it.
        palette: bool;
        /// Uses what can be read of a JPEG or PNG that is cut off. Of several results, all must allow it.
        partial: bool;
        /// Uses the highest quality, up to `quality`, that fits in this size.
        max_bytes: u64;
        /// Keeps an animation in GIF and WebP. On by default.
        animated: bool;
        /// What the result keeps of the source's metadata.
        metadata: Metadata;
        /// Keeps the gain map of an Ultra HDR JPEG, in a JPEG result.
        gain_map: bool;
        /// Fills in the options that are not set from the preset of this name in the settings.
        preset: &str;
    }

    /// Uses only this part of the source, as it is displayed.
    pub fn crop(self, x: u32, y: u32, width: u32, height: u32) -> Self {
        self.set("crop", format_args!("{x},{y},{width},{height}"))
    }

    /// Adds this many pixels around the picture.
    pub fn padding(self, top: u32, right: u32, bottom: u32, left: u32) -> Self {
        self.set("padding", format_args!("{top},{right},{bottom},{left}"))
    }

    /// Fills padding, and lies under transparency: red, green, blue and alpha.
    pub fn background(self, rgba: [u8; 4]) -> Self {
        self.set("background", format_args!("#{}", hex::encode(rgba)))
    }

    /// Fills padding with a blurred copy of the picture, in place of a [`background`](Self::background).
    pub fn blurred_background(self) -> Self {
        self.set("background", "blur")
    }

    /// The colour of the text: red, green, blue and alpha.
    pub fn text_color(self, rgba: [u8; 4]) -> Self {
        self.set("text_color", format_args!("#{}", hex::encode(rgba)))
    }

    fn set(mut self, name: &'static str, value: impl Display) -> Self {
        self.fields.insert(name, value.to_string());
        self
    }

    /// `format=auto` chooses as for a client that sends no Accept header.
    pub(super) fn resolve(&self, catalog: &Catalog) -> model::Result<model::Options> {
        let fields: Fields = self.fields.iter().map(|(name, value)| (name.to_string(), value.clone())).collect();
        Given::read(&fields, &[RESIZE])?.with_preset(catalog)?.options(catalog, "")
    }

    fn parse(query: &str) -> model::Result<Self> {
        let fields = query_fields(query.strip_prefix('?').unwrap_or(query))?;
        Given::read(&fields, &[RESIZE])?;
        let mut options = Self::new();
        for (name, value) in fields.iter().filter(|(_, value)| !value.trim().is_empty()) {
            options = options.set(find_spec(&name.trim().to_ascii_lowercase(), &[RESIZE])?.name, value.trim());
        }
        Ok(options)
    }
}

impl FromStr for Options {
    type Err = Error;

    /// Reads a query, such as `width=300&format=webp`.
    fn from_str(query: &str) -> Result<Self, Error> {
        Self::parse(query).map_err(Error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    #[test]
    fn there_is_a_setter_for_every_option_and_each_means_what_its_query_does() {
        let built = Options::new()
            .width(30)
            .height(20)
            .fit(Fit::Contain)
            .enlarge(true)
            .dpr(1.5)
            .gravity(Gravity::SouthWest)
            .rotate(-90)
            .flip(Flip::Vertical)
            .trim(true)
            .crop(1, 2, 3, 4)
            .filter(Filter::CatmullRom)
            .fast_decode(false)
            .linear(true)
            .blur(0.5)
            .sharpen(2.0)
            .pixelate(3)
            .grayscale(true)
            .padding(1, 2, 3, 4)
            .background([255, 0, 0, 128])
            .format(Format::Avif)
            .quality(55)
            .subsampling(Subsampling::Full)
            .progressive(true)
            .lossless(true)
            .palette(false)
            .partial(true)
            .max_bytes(5000)
            .animated(false)
            .page(2)
            .brightness(1.5)
            .contrast(0.5)
            .saturation(2.0)
            .radius(9)
            .text("a&b")
            .text_size(12)
            .text_color([0, 0, 255, 255])
            .text_gravity(Gravity::North)
            .colorspace(ColorSpace::P3)
            .gain_map(true)
            .metadata(Metadata::Keep);
        let query = "w=30&h=20&fit=contain&enlarge=1&dpr=1.5&gravity=southwest&rotate=270&flip=vertical&trim=1\
                     &crop=1,2,3,4&filter=catmullrom&fast_decode=0&linear=1&blur=.5&sharpen=2&pixelate=3&grayscale=1\
                     &padding=1,2,3,4&background=ff000080&format=avif&q=55&subsampling=444&progressive=1&lossless=1\
                     &max_bytes=5kB&animated=0&palette=0&partial=1&metadata=keep&page=2&brightness=1.5&contrast=.5\
                     &saturation=2&radius=9&text=a%26b&text_size=12&text_color=blue&text_gravity=north&colorspace=p3\
                     &gain_map=1";
        let resolved = built.resolve(&Catalog::default()).unwrap();
        assert_eq!(format!("{resolved:?}"), format!("{:?}", testing::options(query)));

        let all = built.watermark("logo").preset("thumb");
        let missing: Vec<_> =
            RESIZE.iter().map(|spec| spec.name).filter(|name| !all.fields.contains_key(name)).collect();
        assert!(missing.is_empty(), "{missing:?}");
    }

    #[test]
    fn a_setter_replaces_what_a_query_gave_under_any_name() {
        let parsed: Options = "?W=10&gravity=0.25,1".parse().unwrap();
        assert_eq!(parsed.width(20), Options::new().width(20).gravity(Gravity::Focus(0.25, 1.0)));
    }
}
