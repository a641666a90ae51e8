//! Chooses a result's format and encoder settings.

use crate::model::{
    Encoding, Format, FormatChoice, Limits, Options, OutputFormat, Palette, Size, Subject, Subsampling,
};

const DEFAULT_QUALITY: u8 = 80;
const DEFAULT_AVIF_QUALITY: u8 = 60;
const FULL_CHROMA_FROM_QUALITY: u8 = 90;

/// `transparent` says whether the result would have alpha in a format that holds it.
pub fn choose(subject: &Subject, options: &Options, size: Size, transparent: bool, limits: &Limits) -> Encoding {
    let format = choose_format(subject, options, size, transparent, limits);
    let quality = choose_quality(options, format);
    match format {
        OutputFormat::Jpeg => {
            let usual = if quality >= FULL_CHROMA_FROM_QUALITY { Subsampling::None } else { Subsampling::Half };
            let subsampling = options.subsampling.unwrap_or(usual);
            Encoding::Jpeg { quality, subsampling, progressive: options.progressive }
        }
        OutputFormat::Png => Encoding::Png { palette: choose_palette(subject, options) },
        OutputFormat::Webp if options.lossless => Encoding::LosslessWebp,
        OutputFormat::Webp => Encoding::Webp { quality },
        OutputFormat::Avif => {
            let for_quality = (quality >= FULL_CHROMA_FROM_QUALITY).then_some(Subsampling::None);
            Encoding::Avif { quality, subsampling: options.subsampling.or(for_quality) }
        }
        OutputFormat::Gif => Encoding::Gif,
    }
}

fn choose_palette(subject: &Subject, options: &Options) -> Palette {
    match options.palette {
        Some(true) => Palette::Always,
        Some(false) => Palette::Never,
        None => subject.palette_file_bytes.map_or(Palette::Never, Palette::IfOver),
    }
}

fn choose_quality(options: &Options, format: OutputFormat) -> u8 {
    let entry = options.format_quality.iter().find(|(known, _)| *known == format);
    let for_format = entry.map(|&(_, quality)| quality);
    let usual = if format == OutputFormat::Avif { DEFAULT_AVIF_QUALITY } else { DEFAULT_QUALITY };
    options.quality.or(for_format).unwrap_or(usual)
}

fn choose_format(subject: &Subject, options: &Options, size: Size, transparent: bool, limits: &Limits) -> OutputFormat {
    let is_graphic = matches!(subject.format, Format::Bmp | Format::Ico | Format::Svg | Format::Pdf);
    let fallback = if transparent || is_graphic { OutputFormat::Png } else { OutputFormat::Jpeg };
    let own_format = OutputFormat::of(subject.format);
    let accepted = match &options.format {
        FormatChoice::Exactly(format) => return *format,
        FormatChoice::Source => return own_format.unwrap_or(fallback),
        FormatChoice::Accepted(accepted) | FormatChoice::Preferred(accepted) => accepted,
        FormatChoice::Among { accepted, .. } => accepted,
    };

    let animated = options.animated && subject.frames > 1;
    let loses_nothing = |format: OutputFormat| {
        let keeps_alpha = format.holds_alpha() || !transparent;
        let keeps_animation = format.holds_animation() || !animated;
        keeps_alpha && keeps_animation && holds(format, size, limits)
    };
    // We write no lossless AVIF.
    let is_wanted = |format: OutputFormat| !(options.lossless && format == OutputFormat::Avif);
    if let Some(&best) = accepted.iter().find(|&&format| is_wanted(format) && loses_nothing(format)) {
        return best;
    }
    if let FormatChoice::Among { others, .. } = &options.format {
        let own = own_format.filter(|own| others.contains(own));
        let lossless = others.iter().copied().find(|&format| loses_nothing(format));
        return own.or(lossless).or(others.first().copied()).unwrap_or(fallback);
    }
    let own_may_lose = matches!(options.format, FormatChoice::Preferred(_));
    if let Some(own) = own_format
        && own.is_universal()
        && (own_may_lose || loses_nothing(own))
    {
        return own;
    }
    // Only PNG holds any size, so an animation that is too long for GIF is refused as a GIF.
    let universal = [fallback, OutputFormat::Png].into_iter().find(|&format| loses_nothing(format));
    universal.unwrap_or(OutputFormat::Gif)
}

fn holds(format: OutputFormat, size: Size, limits: &Limits) -> bool {
    size.longest_side() <= format.longest_side() && (format != OutputFormat::Avif || limits.check_avif(size).is_ok())
}
