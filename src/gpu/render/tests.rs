use std::sync::Arc;

use crate::cpu;
use crate::dialect::thumbor;
use crate::gpu::sabotage::Poison;
use crate::gpu::tests::{Bench, on_white, watermark};
use crate::gpu::{Input, Job, Target};
use crate::model::{
    Border, Cancel, Channels, Color, FormatChoice, Limits, Options, OutputFormat, Pixels, Rect, Reference, Size, View,
    Watermark,
};
use crate::plan::{Findings, Plan, Rendition, Start};
use crate::testing::{self, Tolerance, options, photo};

fn check_parity(bench: &mut Bench, source: &Pixels, options: &Options, tolerance: Tolerance, what: &str) {
    let plan = testing::plan(source.size, source.has_alpha(), options);
    let wanted = cpu::render(source, View::whole(source.size), None, &plan, &Cancel::default()).unwrap();
    let got = bench.render(bench.upload(source), options).unwrap();
    tolerance.check(&got, &wanted, &format!("{what} on {source:?}"));
}

#[test]
fn every_filter_and_step_agrees_with_the_cpu() {
    let mut bench = Bench::new(64);
    bench.poison(Poison::Byte(0xFF));
    let filters = ["lanczos3", "mitchell", "catmullrom", "bilinear", "box", "nearest", "sampled"];
    let shapes = [
        "w=37",
        "w=150&enlarge=1&crop=11,7,60,41",
        "w=30&h=44&fit=cover&gravity=0.7,0.2&rotate=90",
        "w=41&linear=1&flip=both",
        "w=130&enlarge=1",
    ];
    let scalings = filters.iter().flat_map(|filter| shapes.map(|shape| format!("filter={filter}&{shape}")));
    let steps = [
        "rotate=270&flip=vertical",
        "blur=1.7",
        "blur=40",
        "sharpen=1.2",
        "pixelate=7",
        "grayscale=1",
        "padding=1,2,3,4",
        "padding=5&background=ff000080",
        "w=90&h=120&fit=contain&gravity=south&background=teal",
        "brightness=1.4&contrast=0.7&saturation=2.5",
        "colorspace=p3&padding=2&background=red",
        "radius=20",
        "radius=max&padding=3&background=white",
        "w=90&h=120&fit=contain&background=blur&radius=9",
        "text=Ag%20fi&text_color=ff000080&colorspace=p3",
    ];
    for query in scalings.chain(steps.map(String::from)) {
        for channels in [Channels::Rgb, Channels::Rgba] {
            let scales = query.contains("filter") || query.contains("background=blur");
            let rounded = query.contains("sharpen") || (channels == Channels::Rgb && scales);
            let tolerance = if rounded { Tolerance::ENGINES_ROUNDED } else { Tolerance::ENGINES };
            check_parity(&mut bench, &photo(Size::new(101, 67), channels, 1), &options(&query), tolerance, &query);
        }
    }
}

#[test]
fn simulated_watermarks_agree_with_the_cpu() {
    let mut bench = Bench::new(64);
    let picture = Arc::new(photo(Size::new(20, 11), Channels::Rgba, 2));
    for (scale, channels, is_tiled) in
        [(None, Channels::Rgb, false), (Some(0.7), Channels::Rgba, false), (Some(0.3), Channels::Rgb, true)]
    {
        let mark = Watermark { is_tiled, ..watermark(&picture, scale) };
        let options = Options { watermark: Some(mark), ..Options::default() };
        check_parity(&mut bench, &photo(Size::new(45, 30), channels, 1), &options, Tolerance::ENGINES, "a watermark");
    }
}

#[test]
fn simulated_edits_agree_with_the_cpu() {
    let mut bench = Bench::new(64);
    let query = "colorspace=p3&contrast=0.8&radius=6&padding=3,0&background=blur";
    check_parity(&mut bench, &photo(Size::new(21, 14), Channels::Rgb, 1), &options(query), Tolerance::ENGINES, query);
}

/// `path` is one of thumbor's, whose filters are edits. Every watermark is the same small picture.
fn check_edits(bench: &mut Bench, source: &Pixels, path: &str, tolerance: Tolerance) {
    let request = thumbor::parse(&format!("{path}/a"), &thumbor::Settings::default(), "").unwrap();
    let options = Options { format: FormatChoice::Exactly(OutputFormat::Png), ..request.options };
    let mark = Arc::new(photo(Size::new(9, 5), Channels::Rgba, 2));
    let marks = request.marks.iter().map(|(index, _)| (*index, Arc::clone(&mark))).collect();
    let findings = Findings { marks, mean: [90, 120, 30], ..Findings::default() };
    let subject = testing::subject(source.size, source.has_alpha());
    let plan = Arc::new(Plan::new(&subject, &options, &findings, &Limits::default()).unwrap());
    assert!(!plan.steps.is_empty(), "{path} has no steps");

    let view = View::whole(source.size);
    let wanted = cpu::render(source, view, None, &plan, &Cancel::default()).unwrap();
    let rendition = Rendition { start: Start::Source { halvings: 0 }, view, plan };
    let got = bench.pixels(bench.upload(source), Target { key: 0, rendition, encoder: None }).unwrap();
    tolerance.check(&got, &wanted, &format!("{path} on {source:?}"));
}

#[test]
fn every_edit_agrees_with_the_cpu() {
    let mut bench = Bench::new(64);
    bench.poison(Poison::Byte(0xFF));
    let paths = [
        "filters:brightness(20):contrast(-30):rgb(10,-20,5)",
        "filters:saturation(1.7)",
        "filters:colorize(20,50,80,ff8800):grayscale()",
        "filters:grayscale():rotate(90)",
        "filters:blur(5,2):rotate(180)",
        "filters:sharpen(1,0.5,true)",
        "filters:grayscale():proportion(0.6)",
        "fit-in/160x160/filters:grayscale():upscale()",
        "fit-in/120x90/filters:fill(teal)",
        "fit-in/120x90/filters:fill(ff000080,true)",
        "fit-in/120x90/filters:rotate(90):fill(auto)",
        "fit-in/120x90/filters:fill(blur)",
        "fit-in/120x90/filters:fill(transparent):background_color(red)",
        "filters:round_corner(30|12,255,0,0)",
        "filters:round_corner(20,0,0,0,true):blur(2)",
        "filters:watermark(m,repeat,repeat,0)",
        "filters:watermark(m,repeat,-10p,0):watermark(m,center,-3,0,150)",
    ];
    for path in paths {
        for channels in [Channels::Rgb, Channels::Rgba] {
            check_edits(&mut bench, &photo(Size::new(101, 67), channels, 1), path, Tolerance::ENGINES_ROUNDED);
        }
    }
}

#[test]
fn simulated_edits_in_order_agree_with_the_cpu() {
    let mut bench = Bench::new(64);
    let path =
        "fit-in/24x24/filters:saturation(0.5):rotate(90):round_corner(5,0,0,0,1):fill(red):watermark(m,repeat,2,0)";
    check_edits(&mut bench, &photo(Size::new(21, 14), Channels::Rgb, 1), path, Tolerance::ENGINES_ROUNDED);
}

#[test]
fn lanczos_matches_its_definition_in_doubles() {
    let mut bench = Bench::new(64);
    let source = photo(Size::new(90, 60), Channels::Rgb, 3);
    let sinc = |x: f64| if x == 0.0 { 1.0 } else { (x * std::f64::consts::PI).sin() / (x * std::f64::consts::PI) };
    let weight = |from: u32, to: u32| match (f64::from(from) + 0.5) / 2.5 - (f64::from(to) + 0.5) {
        distance if distance.abs() < 3.0 => sinc(distance) * sinc(distance / 3.0),
        _ => 0.0,
    };
    let wanted = Pixels::from_fn(Size::new(36, 24), Channels::Rgb, |x, y| {
        let taps = || (0..60 * 90).map(|i| (weight(i % 90, x) * weight(i / 90, y), source.get(i % 90, i / 90)));
        let sums = taps()
            .fold([0.0; 4], |sums, (weight, pixel)| std::array::from_fn(|c| sums[c] + weight * f64::from(pixel[c])));
        sums.map(|sum| (sum / sums[3] * 255.0).round() as u8)
    });
    let got = bench.render(bench.upload(&source), &options("w=36")).unwrap();
    Tolerance::FLOAT_REFERENCE.check(&got, &wanted, "lanczos3");
}

#[test]
fn trimming_and_halving_agree_with_the_cpu_on_a_kept_picture() {
    let mut bench = Bench::new(64);
    let page = on_white(Size::new(301, 91), Size::new(150, 33));
    let done = bench.run(Job::new(bench.upload(&page), &[], Some(Border::like_top_left(12)), true)).unwrap();
    assert_eq!(done.content, Some(Rect { x: 75, y: 29, size: Size::new(150, 33) }));
    assert_eq!(done.content, cpu::find_content(&page, Border::like_top_left(12), &Cancel::default()).unwrap());

    let blank = on_white(page.size, Size::new(0, 0));
    assert_eq!(
        bench.run(Job::new(bench.upload(&blank), &[], Some(Border::like_top_left(12)), false)).unwrap().content,
        None
    );

    let half = cpu::halve(&page, &Cancel::default()).unwrap();
    let plan = Arc::new(testing::plan(half.size, false, &Options::default()));
    let rendition = Rendition { start: Start::Source { halvings: 1 }, view: View::whole(half.size), plan };
    let got = bench.pixels(Input::Kept(done.kept.unwrap()), Target { key: 0, rendition, encoder: None }).unwrap();
    Tolerance::ENGINES.check(&got, &half, "halved");
}

#[test]
fn simulated_searches_for_content_share_an_image() {
    let mut bench = Bench::new(16);
    let pages = [(40, 30, 10, 8), (37, 31, 21, 3)]
        .map(|(width, height, across, down)| on_white(Size::new(width, height), Size::new(across, down)));
    let jobs =
        pages.iter().map(|page| Job::new(bench.upload(page), &[], Some(Border::like_top_left(12)), false)).collect();
    let found: Vec<_> = bench.gpu.run(jobs).unwrap().into_iter().map(|done| done.unwrap().content).collect();
    assert_eq!(
        found,
        pages.map(|page| cpu::find_content(&page, Border::like_top_left(12), &Cancel::default()).unwrap())
    );
}

#[test]
fn simulated_borders_of_every_kind_are_found_by_both_engines() {
    let mut bench = Bench::new(16);
    // From the left: red, a grey that is 6 levels from white in each colour, nothing, and white.
    let stripes = [[255, 0, 0, 255], [249, 249, 249, 255], [0; 4], [255; 4]];
    let picture = Pixels::from_fn(Size::new(4, 2), Channels::Rgba, |x, _| stripes[x as usize]);
    let white = Reference::Color(Color::WHITE);
    let cases = [
        (Reference::TopLeft, false, 1..4),
        (Reference::BottomRight, false, 0..3),
        (white, false, 0..1),
        (white, true, 0..2),
    ];
    for (reference, is_distance, columns) in cases {
        let border = Border { reference, threshold: 10, is_distance };
        let wanted = Some(Rect { x: columns.start, y: 0, size: Size::new(columns.len() as u32, 2) });
        assert_eq!(cpu::find_content(&picture, border, &Cancel::default()).unwrap(), wanted, "{border:?}");
        let done = bench.run(Job::new(bench.upload(&picture), &[], Some(border), false)).unwrap();
        assert_eq!(done.content, wanted, "{border:?}");
    }
}
