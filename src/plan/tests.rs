use std::sync::Arc;

use proptest::prelude::*;
use strum::VariantArray;

use super::*;
use crate::cpu;
use crate::model::{Cancel, Channels, Color, Filter, Fit, Format, Point, View};
use crate::testing::{self, options, plan, subject};

fn side() -> impl Strategy<Value = u32> {
    prop_oneof![1..=4u32, 1..=300u32, 1..=6000u32]
}

fn any_size() -> impl Strategy<Value = Size> {
    (side(), side()).prop_map(|(width, height)| Size::new(width, height))
}

fn size_below(limit: u32) -> impl Strategy<Value = Size> {
    (1..limit, 1..limit).prop_map(|(width, height)| Size::new(width, height))
}

fn opaque_plan(source: Size, query: &str) -> Plan {
    plan(source, false, &options(query))
}

fn render(source: &Pixels, options: &Options) -> Pixels {
    let plan = plan(source.size, false, options);
    cpu::render(source, View::whole(source.size), None, &plan, &Cancel::default()).unwrap()
}

/// Where the results of these widths start from, when they share one full decode.
fn starts(format: Format, widths: &[u32], other_options: &str) -> Vec<Start> {
    let size = Size::new(4272, 2848);
    let plan_for = |width: &u32| Arc::new(opaque_plan(size, &format!("w={width}&{other_options}")));
    let plans: Vec<_> = widths.iter().map(plan_for).collect();
    let renditions = renditions(format, size, View::whole(size), &plans);
    renditions.iter().map(|rendition| rendition.start).collect()
}

#[test]
fn sizes_follow_the_table_of_fits() {
    let source = Size::new(1200, 800);
    let frames = ["w=300&h=300", "w=1000&h=1000", "w=2000&h=2000", "w=2000&h=2000&enlarge=1"];
    for (fit, sizes) in [
        ("inside", ["300x200", "1000x667", "1200x800", "2000x1333"]),
        ("outside", ["450x300", "1200x800", "1200x800", "3000x2000"]),
        ("cover", ["300x300", "800x800", "800x800", "2000x2000"]),
        ("contain", ["300x300", "1000x1000", "2000x2000", "2000x2000"]),
        ("fill", ["300x300", "1000x800", "1200x800", "2000x2000"]),
    ] {
        let got = frames.map(|frame| opaque_plan(source, &format!("fit={fit}&{frame}")).size.to_string());
        assert_eq!(got, sizes, "{fit}");
    }
}

#[test]
fn a_reduced_decode_leaves_the_filter_at_least_twice() {
    for (query, reduction) in [
        ("w=801", 1),
        ("w=800", 2),
        ("w=400", 4),
        ("w=200", 8),
        ("w=20", 8),
        ("w=20&linear=1", 1),
        ("w=20&fast_decode=0", 1),
        ("w=20&filter=sampled", 1),
        ("w=20&h=900&fit=fill", 1),
    ] {
        let plan = opaque_plan(Size::new(3200, 1600), query);
        assert_eq!(plan.resample.reduction(), reduction, "{query}");
    }
}

#[test]
fn a_small_result_starts_from_a_plain_one_of_twice_its_size() {
    let whole = Start::Source { halvings: 0 };
    let half = Start::Source { halvings: 1 };
    assert_eq!(
        starts(Format::Jpeg, &[1920, 1280, 960, 640, 320], ""),
        [whole, whole, Start::Result(0), Start::Result(1), Start::Result(3)]
    );
    assert_eq!(starts(Format::Jpeg, &[1280, 960], ""), [whole, half]);
    assert_eq!(starts(Format::Jpeg, &[1920, 960], "sharpen=1"), [whole, half]);
    assert_eq!(starts(Format::Jpeg, &[5000, 960], "enlarge=1"), [whole, half]);
    assert_eq!(starts(Format::Jpeg, &[1920, 960], "fast_decode=0"), [whole; 2]);
    assert_eq!(starts(Format::Png, &[1920, 960], ""), [whole; 2]);
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 1500, ..testing::seeded() })]

    #[test]
    fn a_plan_keeps_its_fits_promise_and_reads_only_the_source(
        source in any_size(),
        frame in any_size(),
        fit in prop::sample::select(Fit::VARIANTS),
        enlarge in any::<bool>(),
        exif in 1..=8u32,
        focus_x in 0.0..=1.0f64,
        focus_y in 0.0..=1.0f64,
    ) {
        let orientation = Orientation::from_exif(exif);
        let subject = Subject { orientation, ..subject(source, false) };
        let options = Options {
            width: Some(frame.width),
            height: Some(frame.height),
            fit,
            enlarge,
            gravity: Gravity::Focus(focus_x, focus_y),
            ..Options::default()
        };
        let limits = Limits { result_megapixels: 1e9, ..Limits::default() };
        let plan = Plan::new(&subject, &options, &Findings::default(), &limits).unwrap();

        let turned = orientation.size(source);
        let scaled = orientation.size(plan.resample.size);
        prop_assert!(scaled.area() > 0);
        prop_assert!(plan.size.contains(scaled));
        prop_assert!(enlarge || turned.contains(scaled));
        match fit {
            Fit::Inside => prop_assert!(frame.contains(plan.size)),
            Fit::Outside => prop_assert!(plan.size.contains(frame) || plan.size == turned),
            Fit::Contain => prop_assert_eq!(plan.size, frame),
            Fit::Cover | Fit::Fill => prop_assert!(plan.size == frame || (!enlarge && frame.contains(plan.size))),
        }

        let view = View::reduced(source, plan.resample.reduction());
        let sampling = plan.resample.on(view);
        for (axis, pixels) in [(sampling.x, view.size.width), (sampling.y, view.size.height)] {
            prop_assert!(axis.first < axis.end);
            prop_assert!(axis.end <= pixels);
            prop_assert!(axis.length > 0.0);
            prop_assert!(axis.start >= f64::from(axis.first));
            prop_assert!(axis.start + axis.length <= f64::from(axis.end) + 1e-6);
        }
    }

    #[test]
    fn flat_stays_flat(
        source in size_below(40),
        frame in size_below(50),
        fit in prop::sample::select(Fit::VARIANTS),
        filter in prop::sample::select(Filter::VARIANTS),
        linear in any::<bool>(),
        rgb in any::<[u8; 3]>(),
    ) {
        let color = [rgb[0], rgb[1], rgb[2], u8::MAX];
        let flat = |size: Size| Pixels::from_fn(size, Channels::Rgb, |_, _| color);
        let options = Options {
            width: Some(frame.width),
            height: Some(frame.height),
            fit,
            filter,
            linear,
            background: crate::model::Background::Color(Color(color)),
            enlarge: true,
            ..Options::default()
        };
        let got = render(&flat(source), &options);
        let wanted = flat(got.size);
        prop_assert_eq!(got, wanted);
    }

    #[test]
    fn a_crop_refers_to_the_picture_as_turned(
        quarter_turns in 0..4i64,
        mirror_x in any::<bool>(),
        mirror_y in any::<bool>(),
        left in 0..5u32,
        top in 0..5u32,
    ) {
        let source = testing::noise(Size::new(13, 9), 1);
        let rotate = Orientation::clockwise(quarter_turns);
        let flip = Orientation::mirrored(mirror_x, mirror_y);
        let crop = Rect { x: left, y: top, size: Size::new(4, 3) };
        let got = render(&source, &Options { rotate, flip, crop: Some(crop), ..Options::default() });

        let back = rotate.then(flip).inverse();
        let turned = rotate.size(source.size);
        let wanted = Pixels::from_fn(crop.size, Channels::Rgb, |x, y| {
            let from = back.point(Point { x: left + x, y: top + y }, turned);
            source.get(from.x, from.y)
        });
        prop_assert_eq!(got.data, wanted.data);
    }
}
