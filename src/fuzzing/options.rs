//! Every dialect's URLs, through to a plan.

use std::sync::{Arc, LazyLock};

use super::LIMITS;
use crate::dialect::native::{self, Given, RESIZE, VARIANTS, Variants};
use crate::dialect::{Catalog, imaginary, imgproxy, thumbor};
use crate::model::{Channels, Format, Options, Orientation, Pixels, Size, Subject};
use crate::plan::{self, Axis, Findings, Plan, Step};

const SOURCE_SIZES: [Size; 4] = [Size::new(1200, 800), Size::new(1, 1), Size::new(3, 30_000), Size::new(65_500, 7)];
/// From this first byte on, the source is a drawing.
const FIRST_SVG_CHOICE: u8 = 200;
/// How far rounding may push a window past the last pixel.
const MOST_OVERHANG: f64 = 1e-5;

static MARK: LazyLock<Arc<Pixels>> = LazyLock::new(|| Arc::new(Pixels::zeroed(Size::new(30, 7), Channels::Rgba)));

/// The first byte chooses a parser and a source, and the rest is a query or a path. Whatever is accepted is planned.
pub fn options(data: &[u8]) {
    let Some((&choice, text)) = data.split_first() else { return };
    let text = String::from_utf8_lossy(text);
    let Some(results) = Parser::chosen_by(choice).parse(&text) else { return };
    let subject = subject_chosen_by(choice);
    for options in &results {
        let marks = (0..options.edits.len()).map(|index| (index, Arc::clone(&MARK))).collect();
        if let Ok(plan) = Plan::new(&subject, options, &Findings { marks, ..Findings::default() }, &LIMITS) {
            check_plan(&subject, &plan, !options.edits.is_empty());
        }
    }
}

#[derive(Clone, Copy)]
enum Parser {
    Resize,
    Variants,
    Imgproxy,
    ImaginaryPipeline,
    ImaginarySingle,
    Thumbor,
}

impl Parser {
    const ALL: [Self; 6] =
        [Self::Resize, Self::Variants, Self::Imgproxy, Self::ImaginaryPipeline, Self::ImaginarySingle, Self::Thumbor];

    fn chosen_by(choice: u8) -> Self {
        Self::ALL[usize::from(choice) % Self::ALL.len()]
    }

    /// The options of each result that `text` asks for, unless it is refused.
    fn parse(self, text: &str) -> Option<Vec<Options>> {
        let catalog = Catalog::default();
        let fields = native::query_fields(text).unwrap_or_default();
        match self {
            Self::Resize => {
                let given = Given::read(&fields, &[RESIZE, VARIANTS]).ok()?;
                // The text serves as the Accept header too.
                let options = given.options(&catalog, text).ok()?;
                Some(vec![options])
            }
            Self::Variants => {
                let given = Given::read(&fields, &[RESIZE, VARIANTS]).ok()?;
                let variants = Variants::new(&given, &catalog, "").ok()?;
                Some(variants.results)
            }
            Self::Imgproxy => {
                let path = imgproxy::repair(text);
                let settings = imgproxy::Settings { allows_security_options: true, ..Default::default() };
                let (request, _) = imgproxy::parse(&path, &settings, &Default::default()).ok()?;
                Some(vec![request.options])
            }
            Self::ImaginaryPipeline => {
                let request = imaginary::pipeline(&fields, "").ok()?;
                Some(vec![request.options])
            }
            Self::ImaginarySingle => {
                let (name, _) = fields.first()?;
                let operation = name.parse().ok()?;
                let request = imaginary::single(operation, &fields, "").ok()?;
                Some(vec![request.options])
            }
            Self::Thumbor => {
                let request = thumbor::parse(text, &Default::default(), "").ok()?;
                Some(vec![request.options])
            }
        }
    }
}

/// What the parser leaves of `choice` picks the size, and what that leaves picks the orientation.
fn subject_chosen_by(choice: u8) -> Subject {
    let rest = usize::from(choice) / Parser::ALL.len();
    let exif_orientation = (rest / SOURCE_SIZES.len()) as u32;
    Subject {
        gamut: Default::default(),
        palette_file_bytes: None,
        format: if choice < FIRST_SVG_CHOICE { Format::Jpeg } else { Format::Svg },
        size: SOURCE_SIZES[rest % SOURCE_SIZES.len()],
        orientation: Orientation::from_exif(exif_orientation),
        frames: 1,
        has_alpha: false,
    }
}

/// The scaled picture must fit its canvas unless it is edited, and read only what is decoded.
fn check_plan(subject: &Subject, plan: &Plan, is_edited: bool) {
    let view = plan::view_for(subject, std::iter::once(plan));
    let sampling = plan.resample.on(view);
    let scaled = plan.orientation.size(sampling.size());
    assert!(scaled.area() > 0);
    assert!(is_edited || plan.size.contains(scaled));
    check_axis(sampling.x, view.size.width);
    check_axis(sampling.y, view.size.height);
    for step in &plan.steps {
        if let Step::Overlay(overlay) = step {
            check_axis(overlay.sampling.x, overlay.picture.size.width);
            check_axis(overlay.sampling.y, overlay.picture.size.height);
        }
    }
}

fn check_axis(axis: Axis, pixels: u32) {
    assert!(axis.first < axis.end, "{axis:?}");
    assert!(axis.end <= pixels, "{axis:?}");
    assert!(axis.length > 0.0, "{axis:?}");
    assert!(axis.start >= f64::from(axis.first), "{axis:?}");
    assert!(axis.start + axis.length <= f64::from(axis.end) + MOST_OVERHANG, "{axis:?}");
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::setting;

    const OPTION_TRIALS: usize = 60_000;

    /// Its segments have an order, which shuffled words would hardly ever keep. Each `N` becomes a number.
    fn thumbor_path(random: &mut fastrand::Rng) -> String {
        let parts = [
            "NxN:NxN/",
            "adaptive-full-fit-in/",
            "fit-in/",
            "-NxN/",
            "origxN/",
            "filters:",
            "focal(NxN:NxN):",
            "rotate(90):",
            "proportion(0.N):",
            "blur(N):",
            "upscale():",
            "fill(blur):",
            "round_corner(N|N,0,0,0):",
            "watermark(m,-Np,repeat,N,N):",
            "watermark(m,center,N,N,none,N):",
        ];
        let numbers = ["0", "1", "7", "300", "16384", "99999999999"];
        let chosen: String = parts.into_iter().filter(|&part| part == "filters:" || random.bool()).collect();
        let pieces = chosen.split('N').map(str::to_owned);
        let path = pieces.reduce(|path, piece| path + numbers[random.usize(..numbers.len())] + &piece);
        path.unwrap_or_default() + "strip_exif()/a"
    }

    #[test]
    fn shuffled_options_cause_no_panic() {
        let mut random = fastrand::Rng::with_seed(setting("SEED", 1));
        let dictionary = std::fs::read_to_string("fuzz/options.dict").unwrap();
        let words: Vec<_> = dictionary.lines().map(|line| line.trim_matches('"').replace("\\\"", "\"")).collect();
        for _ in 0..OPTION_TRIALS {
            let mut text = String::new();
            for _ in 0..random.usize(1..12) {
                text.push_str(&words[random.usize(..words.len())]);
            }
            let choice = random.u8(..);
            if matches!(Parser::chosen_by(choice), Parser::Imgproxy) {
                text.push_str("/plain/a");
            }
            if matches!(Parser::chosen_by(choice), Parser::Thumbor) {
                text = thumbor_path(&mut random);
            }
            let mut data = vec![choice];
            data.extend_from_slice(text.as_bytes());
            options(&data);
        }
    }
}
