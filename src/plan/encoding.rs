//! Chooses a result's format and encoder settings.

use crate::model::{Encoding, Format, FormatChoice, Options, OutputFormat, Subject, Subsampling};

const DEFAULT_QUALITY: u8 = 80;
const DEFAULT_AVIF_QUALITY: u8 = 60;
const FULL_CHROMA_FROM_QUALITY: u8 = 90;

/// `transparent` says whether the result would have alpha in a format that holds it.
pub fn choose(subject: &Subject, options: &Options, transparent: bool) -> Encoding {
    let format = format(subject, options, transparent);
    let for_format = options.format_quality.iter().find(|(known, _)| *known == format).map(|(_, quality)| *quality);
    let usual = if format == OutputFormat::Avif { DEFAULT_AVIF_QUALITY } else { DEFAULT_QUALITY };
    let quality = options.quality.or(for_format).unwrap_or(usual);
    match format {
        OutputFormat::Jpeg => {
            let usual = if quality >= FULL_CHROMA_FROM_QUALITY { Subsampling::None } else { Subsampling::Half };
            let subsampling = options.subsampling.unwrap_or(usual);
            Encoding::Jpeg { quality, subsampling, progressive: options.progressive }
        }
        OutputFormat::Png => Encoding::Png,
        OutputFormat::Webp if options.lossless => Encoding::LosslessWebp,
        OutputFormat::Webp => Encoding::Webp { quality },
        OutputFormat::Avif => Encoding::Avif { quality },
        OutputFormat::Gif => Encoding::Gif,
    }
}

fn format(subject: &Subject, options: &Options, transparent: bool) -> OutputFormat {
    let drawn = matches!(subject.format, Format::Bmp | Format::Ico | Format::Svg);
    let plain = if transparent || drawn { OutputFormat::Png } else { OutputFormat::Jpeg };
    let own = OutputFormat::of(subject.format);
    match &options.format {
        FormatChoice::Exactly(format) => *format,
        FormatChoice::Source => own.unwrap_or(plain),
        choice @ (FormatChoice::Accepted(accepted) | FormatChoice::Preferred(accepted)) => {
            let animated = options.animated && subject.frames > 1;
            let keeps_all = |format: &OutputFormat| {
                (format.holds_alpha() || !transparent) && (format.holds_animation() || !animated)
            };
            let own = own.filter(|own| own.is_universal());
            let own = own.filter(|own| matches!(choice, FormatChoice::Preferred(_)) || keeps_all(own));
            accepted
                .iter()
                .copied()
                .find(keeps_all)
                .or(own)
                .or(Some(plain).filter(keeps_all))
                .unwrap_or(OutputFormat::Gif)
        }
    }
}
