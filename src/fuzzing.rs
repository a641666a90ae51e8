//! Our own parsers as functions of arbitrary bytes, for `fuzz/` and for a quick seeded pass in the tests.
//! Each must return without a panic.

use bytes::Bytes;

use crate::codec::exif;
use crate::codec::jpeg::{self, Structure};
use crate::dialect::native::{self, Given, RESIZE, VARIANTS, Variants};
use crate::dialect::{Catalog, imaginary, imgproxy};
use crate::gpu::JpegInput;
use crate::model::{Cancel, Format, Limits, Options, Orientation, Size, Subject};
use crate::plan::{self, Findings, Plan};

/// Larger pictures would only slow the search.
const MOST_PIXELS: u64 = 1 << 18;

static LIMITS: std::sync::LazyLock<Limits> = std::sync::LazyLock::new(Limits::default);

/// The markers, the EXIF block, what the host prepares for the kernels, and the host's own unstuffing and decoding.
pub fn jpeg(data: &[u8]) {
    let Ok((structure, exif)) = Structure::read(data, &LIMITS) else { return };
    if let Some(block) = exif {
        let _ = (exif::orientation(block), exif::for_result(block));
    }
    let reduction = 1 << (data.len() % 4);
    if structure.size.area() > 0 {
        let _ = JpegInput::new(&Bytes::copy_from_slice(data), &structure, reduction);
    }
    if (1..=MOST_PIXELS).contains(&structure.size.area()) {
        let pixels = jpeg::native::decode(data, &structure, reduction, &Cancel::default());
        assert!(pixels.is_none_or(|pixels| pixels.size == structure.size.in_cells(reduction)));
    }
}

/// The first byte chooses a dialect and a source, and the rest is a query or a path. Whatever is accepted is planned.
pub fn options(data: &[u8]) {
    let Some((&choice, text)) = data.split_first() else { return };
    let (text, catalog) = (String::from_utf8_lossy(text), Catalog::default());
    let fields = native::query_fields(&text).unwrap_or_default();
    let given = Given::read(&fields, &[RESIZE, VARIANTS]).ok();
    let all: Vec<Options> = match choice % 5 {
        0 => given.and_then(|given| given.options(&catalog, &text).ok()).into_iter().collect(),
        1 => given.and_then(|given| Variants::new(&given, &catalog, "").ok()).map_or(Vec::new(), |it| it.results),
        2 => {
            Vec::from_iter(imgproxy::parse(&imgproxy::repair(&text), &Default::default(), "").map(|(it, _)| it.options))
        }
        3 => Vec::from_iter(imaginary::pipeline(&fields, "").map(|it| it.options)),
        _ => {
            let operation = fields.first().and_then(|(name, _)| name.parse().ok());
            Vec::from_iter(
                operation.and_then(|operation| imaginary::single(operation, &fields, "").ok()).map(|it| it.options),
            )
        }
    };
    let (width, height) = [(1200, 800), (1, 1), (3, 30_000), (65_500, 7)][usize::from(choice / 5 % 4)];
    let (format, orientation) =
        (if choice < 200 { Format::Jpeg } else { Format::Svg }, Orientation::from_exif(u32::from(choice / 20)));
    let subject = Subject { format, size: Size::new(width, height), orientation, frames: 1, has_alpha: false };
    for plan in all.iter().filter_map(|options| Plan::new(&subject, options, &Findings::default(), &LIMITS).ok()) {
        let view = plan::view_for(&subject, [&plan].into_iter());
        let sampling = plan.resample.on(view);
        assert!(plan.size.contains(plan.orientation.size(sampling.size())) && sampling.size().area() > 0);
        for (axis, pixels) in [(sampling.x, view.size.width), (sampling.y, view.size.height)] {
            assert!(axis.first < axis.end && axis.end <= pixels && axis.length > 0.0, "{axis:?}");
            assert!(
                axis.start >= axis.first.into() && axis.start + axis.length <= f64::from(axis.end) + 1e-5,
                "{axis:?}"
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codec::jpeg::{Compression, compress};
    use crate::testing::{noise, setting};

    #[test]
    fn mutated_jpeg_headers_cause_no_panic() {
        let mut random = fastrand::Rng::with_seed(setting("SEED", 1));
        for progressive in [false, true] {
            let settings = Compression { progressive, restart_interval: 1, ..Compression::new(80, (2, 2)) };
            let file = compress(
                &noise(Size::new(20, 20), 1),
                settings,
                Some(b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0"),
            )
            .unwrap();
            let mut accepted = 0;
            for _ in 0..20_000 {
                let mut bytes = file.clone();
                (0..random.usize(1..4)).for_each(|_| bytes[random.usize(..400)] = random.u8(..));
                jpeg(&bytes);
                accepted += usize::from(Structure::read(&bytes, &LIMITS).is_ok());
            }
            assert!((1..20_000).contains(&accepted));
        }
    }

    #[test]
    fn shuffled_options_cause_no_panic() {
        let mut random = fastrand::Rng::with_seed(setting("SEED", 1));
        let dictionary = std::fs::read_to_string("fuzz/options.dict").unwrap();
        let words: Vec<_> = dictionary.lines().map(|line| line.trim_matches('"').replace("\\\"", "\"")).collect();
        for _ in 0..60_000 {
            let text: String = (0..random.usize(1..12)).map(|_| words[random.usize(..words.len())].as_str()).collect();
            let choice = random.u8(..);
            options(
                &[&[choice][..], text.as_bytes(), if choice % 5 == 2 { "/plain/a" } else { "" }.as_bytes()].concat(),
            );
        }
    }
}
