//! A result's recipe: a SHA-256 of [`ENCODERS_VERSION`], and then of every option in the order in which it is written
//! here, in the encoding of [`KeyWriter`].

use std::sync::Arc;

use sha2::{Digest, Sha256};

use crate::model::{
    Adjustment, Background, ColorSpace, FaceFinder, Filter, Fit, FormatChoice, KeyPart, KeyWriter, Metadata, Options,
    OutputFormat, Sizing, Subsampling, Text, Watermark,
};

/// Raise this with any change that gives the same file and options other bytes, so that caches drop the old ones.
const ENCODERS_VERSION: u32 = 1;

/// Stands for what is done to a file.
#[derive(Clone, Copy)]
pub struct Recipe([u8; 32]);

impl Recipe {
    pub fn new(options: &Options) -> Self {
        Self::for_encoders(ENCODERS_VERSION, options)
    }

    fn for_encoders(version: u32, options: &Options) -> Self {
        let mut key = KeyWriter::default();
        key.write(&version);
        key.write(options);
        Self(Sha256::digest(key.bytes()).into())
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}

impl KeyPart for Options {
    fn write_to(&self, key: &mut KeyWriter) {
        let Self {
            width,
            height,
            fit,
            enlarge,
            dpr,
            gravity,
            crop,
            padding,
            sizing,
            upright,
            rotate,
            flip,
            trim,
            filter,
            fast_decode,
            linear,
            blur,
            sharpen,
            pixelate,
            grayscale,
            background,
            padding_color,
            watermark,
            format,
            quality,
            format_quality,
            subsampling,
            progressive,
            must_interlace,
            lossless,
            max_bytes,
            quality_if_none_fits,
            animated,
            metadata,
            palette,
            partial,
            page,
            adjustment,
            radius,
            text,
            colorspace,
            gain_map,
            face_finder,
            edits,
        } = self;
        key.write(width);
        key.write(height);
        key.write(fit);
        key.write(enlarge);
        key.write(dpr);
        key.write(gravity);
        key.write(crop);
        key.write(padding);
        key.write(sizing);
        key.write(upright);
        key.write(rotate);
        key.write(flip);
        key.write(trim);
        key.write(filter);
        key.write(fast_decode);
        key.write(linear);
        key.write(blur);
        key.write(sharpen);
        key.write(pixelate);
        key.write(grayscale);
        key.write(background);
        key.write(padding_color);
        key.write(watermark);
        key.write(format);
        key.write(quality);
        key.write(format_quality);
        key.write(subsampling);
        key.write(progressive);
        key.write(must_interlace);
        key.write(lossless);
        key.write(max_bytes);
        key.write(quality_if_none_fits);
        key.write(animated);
        key.write(metadata);
        key.write(palette);
        key.write(partial);
        key.write(page);
        key.write(adjustment);
        key.write(radius);
        key.write(text);
        key.write(colorspace);
        key.write(gain_map);
        key.write(face_finder);
        key.write(edits);
    }
}

impl KeyPart for Arc<dyn Sizing> {
    fn write_to(&self, key: &mut KeyWriter) {
        self.write_key(key);
    }
}

impl KeyPart for Arc<dyn FaceFinder> {
    fn write_to(&self, key: &mut KeyWriter) {
        key.write_bytes(&self.digest());
    }
}

impl KeyPart for Watermark {
    fn write_to(&self, key: &mut KeyWriter) {
        let Self { picture, digest, gravity, margin, margins_give_way, scale, opacity, is_tiled } = self;
        key.write_bytes(digest);
        // The settings decide at what size a drawing is loaded.
        key.write(&picture.size);
        key.write(gravity);
        key.write(margin);
        key.write(margins_give_way);
        key.write(scale);
        key.write(opacity);
        key.write(is_tiled);
    }
}

impl KeyPart for Adjustment {
    fn write_to(&self, key: &mut KeyWriter) {
        let Self { brightness, contrast, saturation } = self;
        key.write(brightness);
        key.write(contrast);
        key.write(saturation);
    }
}

impl KeyPart for Text {
    fn write_to(&self, key: &mut KeyWriter) {
        let Self { content, size, color, gravity } = self;
        key.write(content);
        key.write(size);
        key.write(color);
        key.write(gravity);
    }
}

impl KeyPart for Background {
    fn write_to(&self, key: &mut KeyWriter) {
        match self {
            Self::Color(color) => {
                key.write("color");
                key.write(color);
            }
            Self::Blur => key.write("blur"),
        }
    }
}

impl KeyPart for ColorSpace {
    fn write_to(&self, key: &mut KeyWriter) {
        key.write(match self {
            Self::Srgb => "srgb",
            Self::P3 => "p3",
            Self::Auto => "auto",
        });
    }
}

impl KeyPart for Metadata {
    fn write_to(&self, key: &mut KeyWriter) {
        key.write(match self {
            Self::Strip => "strip",
            Self::Rights => "rights",
            Self::Keep => "keep",
        });
    }
}

impl KeyPart for Fit {
    fn write_to(&self, key: &mut KeyWriter) {
        key.write(match self {
            Self::Inside => "inside",
            Self::Outside => "outside",
            Self::Cover => "cover",
            Self::Contain => "contain",
            Self::Fill => "fill",
        });
    }
}

impl KeyPart for Filter {
    fn write_to(&self, key: &mut KeyWriter) {
        key.write(match self {
            Self::Lanczos3 => "lanczos3",
            Self::Mitchell => "mitchell",
            Self::CatmullRom => "catmullrom",
            Self::Bilinear => "bilinear",
            Self::Box => "box",
            Self::Nearest => "nearest",
            Self::Sampled => "sampled",
        });
    }
}

impl KeyPart for FormatChoice {
    fn write_to(&self, key: &mut KeyWriter) {
        match self {
            Self::Source => key.write("source"),
            Self::Exactly(format) => {
                key.write("exactly");
                key.write(format);
            }
            Self::Accepted(formats) => {
                key.write("accepted");
                key.write(formats);
            }
            Self::Among { accepted, others } => {
                key.write("among");
                key.write(accepted);
                key.write(others);
            }
            Self::Preferred(formats) => {
                key.write("preferred");
                key.write(formats);
            }
        }
    }
}

impl KeyPart for OutputFormat {
    fn write_to(&self, key: &mut KeyWriter) {
        key.write(match self {
            Self::Jpeg => "jpeg",
            Self::Png => "png",
            Self::Webp => "webp",
            Self::Avif => "avif",
            Self::Gif => "gif",
        });
    }
}

impl KeyPart for Subsampling {
    fn write_to(&self, key: &mut KeyWriter) {
        key.write(match self {
            Self::Half => "420",
            Self::None => "444",
        });
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use strum::VariantArray;

    use super::*;
    use crate::dialect::imgproxy;
    use crate::model::{Border, Edit, Trim};
    use crate::model::{Channels, Color, Gravity, Orientation, Pixels, Rect, Size};

    fn mark() -> Watermark {
        Watermark {
            is_tiled: false,
            picture: Arc::new(Pixels::zeroed(Size::new(2, 1), Channels::Rgba)),
            digest: [7; 32],
            gravity: Gravity::Anchor(1.0, 1.0),
            margin: (8, 9),
            margins_give_way: true,
            scale: Some(0.25),
            opacity: 0.5,
        }
    }

    fn imgproxy_sizing(option: &str) -> Option<Arc<dyn Sizing>> {
        let path = format!("/{option}/plain/local:///a.jpg");
        let (request, _) = imgproxy::parse(
            &path,
            &imgproxy::Settings::default(),
            &imgproxy::Client { accept: "", dpr: None, width: None },
        )
        .unwrap();
        request.options.sizing
    }

    fn assert_all_differ(all: impl IntoIterator<Item = Options>) {
        let mut seen = HashSet::new();
        for options in all {
            assert!(seen.insert(Recipe::new(&options).0), "{options:?} has the recipe of another");
        }
    }

    /// The digest comes from another program, which follows the documented encoding.
    #[test]
    fn the_encoding_is_the_documented_one() {
        let options = Options {
            width: Some(300),
            fit: Fit::Cover,
            dpr: 1.5,
            gravity: Gravity::Focus(0.25, 0.75),
            crop: Some(Rect { x: 1, y: 2, size: Size::new(30, 40) }),
            rotate: Orientation::clockwise(1),
            blur: 0.5,
            sharpen: -0.0,
            background: Background::Color(Color([1, 2, 3, 4])),
            watermark: Some(mark()),
            format: FormatChoice::Accepted(vec![OutputFormat::Avif, OutputFormat::Webp]),
            quality: Some(70),
            format_quality: vec![(OutputFormat::Webp, 79)],
            subsampling: Some(Subsampling::None),
            ..Options::default()
        };
        let recipe = Recipe::for_encoders(1, &options);
        assert_eq!(hex::encode(recipe.0), "640e1908a0f7fe58ecaed61a9bb18f525d2669162a8c80d0e314d04faa5d0a5f");
    }

    #[test]
    fn each_option_changes_the_recipe() {
        let changes: &[fn(&mut Options)] = &[
            |_| {},
            |it| it.width = Some(2),
            |it| it.height = Some(2),
            |it| it.fit = Fit::Cover,
            |it| it.enlarge = true,
            |it| it.dpr = 2.0,
            |it| it.gravity = Gravity::Anchor(0.0, 0.5),
            |it| it.gravity = Gravity::Anchor(0.5, 0.0),
            |it| it.gravity = Gravity::Focus(0.5, 0.5),
            |it| it.gravity = Gravity::Smart,
            |it| it.crop = Some(Rect::whole(Size::new(2, 2))),
            |it| it.padding.top = 2,
            |it| it.padding.right = 2,
            |it| it.padding.bottom = 2,
            |it| it.padding.left = 2,
            |it| it.sizing = imgproxy_sizing("w:2"),
            |it| it.sizing = imgproxy_sizing("w:3"),
            |it| it.upright = false,
            |it| it.rotate = Orientation::clockwise(2),
            |it| it.flip = Orientation::clockwise(2),
            |it| it.trim = Some(Trim::of(Border::like_top_left(0))),
            |it| it.trim = Some(Trim::of(Border { is_distance: true, ..Border::like_top_left(0) })),
            |it| it.trim = Some(Trim { is_even_down: true, ..Trim::of(Border::like_top_left(0)) }),
            |it| it.filter = Filter::Nearest,
            |it| it.fast_decode = false,
            |it| it.linear = true,
            |it| it.blur = 2.0,
            |it| it.sharpen = 2.0,
            |it| it.pixelate = 2,
            |it| it.grayscale = true,
            |it| it.edits = vec![Edit::Enlarge],
            |it| it.edits = vec![Edit::Enlarge, Edit::Shrink(0.5)],
            |it| it.edits = vec![Edit::Shrink(0.5), Edit::Enlarge],
            |it| it.background = Background::Color(Color::WHITE),
            |it| it.background = Background::Blur,
            |it| it.page = 2,
            |it| it.adjustment.brightness = 2.0,
            |it| it.adjustment.contrast = 2.0,
            |it| it.adjustment.saturation = 2.0,
            |it| it.radius = 2,
            |it| it.text.content = "a".into(),
            |it| it.text.size = 2,
            |it| it.text.color = Color::TRANSPARENT,
            |it| it.text.gravity = Gravity::CENTER,
            |it| it.colorspace = ColorSpace::P3,
            |it| it.colorspace = ColorSpace::Auto,
            |it| it.gain_map = true,
            |it| it.watermark = Some(Watermark { is_tiled: true, ..mark() }),
            |it| it.padding_color = Some(Color::WHITE),
            |it| it.watermark = Some(mark()),
            |it| it.watermark = Some(Watermark { digest: [8; 32], ..mark() }),
            |it| it.watermark = Some(Watermark { gravity: Gravity::CENTER, ..mark() }),
            |it| it.watermark = Some(Watermark { margin: (9, 8), ..mark() }),
            |it| it.watermark = Some(Watermark { margins_give_way: false, ..mark() }),
            |it| it.watermark = Some(Watermark { scale: None, ..mark() }),
            |it| it.watermark = Some(Watermark { opacity: 1.0, ..mark() }),
            |it| {
                let picture = Arc::new(Pixels::zeroed(Size::new(4, 2), Channels::Rgba));
                it.watermark = Some(Watermark { picture, ..mark() });
            },
            |it| it.format = FormatChoice::Exactly(OutputFormat::Webp),
            |it| it.format = FormatChoice::Accepted(vec![OutputFormat::Webp]),
            |it| it.format = FormatChoice::Preferred(vec![OutputFormat::Webp]),
            |it| it.format = FormatChoice::Preferred(Vec::new()),
            |it| it.format = FormatChoice::Among { accepted: vec![OutputFormat::Webp], others: Vec::new() },
            |it| it.format = FormatChoice::Among { accepted: Vec::new(), others: vec![OutputFormat::Webp] },
            |it| it.quality = Some(2),
            |it| it.format_quality = vec![(OutputFormat::Webp, 2)],
            |it| it.format_quality = vec![(OutputFormat::Webp, 3)],
            |it| it.format_quality = vec![(OutputFormat::Avif, 2)],
            |it| it.subsampling = Some(Subsampling::Half),
            |it| it.subsampling = Some(Subsampling::None),
            |it| it.progressive = true,
            |it| it.must_interlace = true,
            |it| it.lossless = true,
            |it| it.palette = Some(false),
            |it| it.palette = Some(true),
            |it| it.partial = true,
            |it| it.max_bytes = Some(2),
            |it| it.quality_if_none_fits = Some(2),
            |it| it.animated = false,
            |it| it.metadata = Metadata::Keep,
            |it| it.metadata = Metadata::Rights,
        ];
        let mut all = Vec::new();
        for change in changes {
            let mut options = Options::default();
            change(&mut options);
            all.push(options);
        }
        assert_all_differ(all);
    }

    #[test]
    fn each_variant_has_its_own_tag() {
        let exactly = |format| Options { format: FormatChoice::Exactly(format), ..Options::default() };
        assert_all_differ(Fit::VARIANTS.iter().map(|&fit| Options { fit, ..Options::default() }));
        assert_all_differ(Filter::VARIANTS.iter().map(|&filter| Options { filter, ..Options::default() }));
        assert_all_differ(OutputFormat::VARIANTS.iter().copied().map(exactly));
    }
}
