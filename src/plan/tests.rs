use proptest::prelude::*;
use strum::VariantArray;

use super::*;
use crate::cpu;
use crate::model::{Cancel, Channels, Filter, Fit, Point};
use crate::testing::{self, options, plan, subject};

fn side() -> impl Strategy<Value = u32> {
    prop_oneof![1..=4u32, 1..=300u32, 1..=6000u32]
}

fn render(source: &Pixels, options: &Options) -> Pixels {
    cpu::render(source, View::whole(source.size), None, &plan(source.size, false, options), &Cancel::default()).unwrap()
}

#[test]
fn sizes_follow_the_table_of_fits() {
    let boxes = ["w=300&h=300", "w=1000&h=1000", "w=2000&h=2000", "w=2000&h=2000&enlarge=1"];
    for (fit, sizes) in [
        ("inside", ["300x200", "1000x667", "1200x800", "2000x1333"]),
        ("outside", ["450x300", "1200x800", "1200x800", "3000x2000"]),
        ("cover", ["300x300", "800x800", "800x800", "2000x2000"]),
        ("contain", ["300x300", "1000x1000", "2000x2000", "2000x2000"]),
        ("fill", ["300x300", "1000x800", "1200x800", "2000x2000"]),
    ] {
        let got = boxes
            .map(|frame| plan(Size::new(1200, 800), false, &options(&format!("fit={fit}&{frame}"))).size.to_string());
        assert_eq!(got, sizes, "{fit}");
    }
}

#[test]
fn a_reduced_decode_leaves_the_filter_at_least_twice() {
    let reduction = |query: &str| plan(Size::new(3200, 1600), false, &options(query)).resample.reduction();
    assert_eq!(["w=801", "w=800", "w=400", "w=200", "w=20"].map(reduction), [1, 2, 4, 8, 8]);
    assert_eq!(
        ["w=20&linear=1", "w=20&fast_decode=0", "w=20&filter=sampled", "w=20&h=900&fit=fill"].map(reduction),
        [1; 4]
    );
}

#[test]
fn a_small_result_starts_from_a_plain_one_of_twice_its_size() {
    let starts = |format: Format, widths: &[u32], rest: &str| {
        let size = Size::new(4272, 2848);
        let plans: Vec<_> =
            widths.iter().map(|width| plan(size, false, &options(&format!("w={width}&{rest}"))).into()).collect();
        legs(format, size, View::whole(size), &plans).iter().map(|leg| leg.start).collect::<Vec<_>>()
    };
    let (whole, half) = (Start::Source { halvings: 0 }, Start::Source { halvings: 1 });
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
        (source, frame) in ((side(), side()), (side(), side())),
        fit in prop::sample::select(Fit::VARIANTS),
        (enlarge, exif, focus) in (any::<bool>(), 1..=8u32, (0.0..=1.0, 0.0..=1.0)),
    ) {
        let (source, frame, orientation) = (Size::new(source.0, source.1), Size::new(frame.0, frame.1), Orientation::from_exif(exif));
        let gravity = Gravity::Focus(focus.0, focus.1);
        let options = Options { width: Some(frame.width), height: Some(frame.height), fit, enlarge, gravity, ..Options::default() };
        let subject = Subject { orientation, ..subject(source, false) };
        let limits = Limits { result_megapixels: 1e9, ..Limits::default() };
        let plan = Plan::new(&subject, &options, &Findings::default(), &limits).unwrap();
        let (turned, scaled) = (orientation.size(source), orientation.size(plan.resample.size));

        prop_assert!(scaled.area() > 0 && plan.size.contains(scaled));
        prop_assert!(enlarge || turned.contains(scaled));
        match fit {
            Fit::Inside => prop_assert!(frame.contains(plan.size)),
            Fit::Outside => prop_assert!(plan.size.contains(frame) || plan.size == turned),
            Fit::Contain => prop_assert_eq!(plan.size, frame),
            Fit::Cover | Fit::Fill => prop_assert!(plan.size == frame || (!enlarge && frame.contains(plan.size))),
        }
        let view = View::reduced(source, plan.resample.reduction());
        let Sampling { x, y, .. } = plan.resample.on(view);
        for (axis, pixels) in [(x, view.size.width), (y, view.size.height)] {
            prop_assert!(axis.first < axis.end && axis.end <= pixels && axis.length > 0.0);
            prop_assert!(axis.start >= axis.first.into() && axis.start + axis.length <= f64::from(axis.end) + 1e-6);
        }
    }

    #[test]
    fn flat_stays_flat(
        (source, frame) in ((1..40u32, 1..40u32), (1..50u32, 1..50u32)),
        (fit, filter) in (prop::sample::select(Fit::VARIANTS), prop::sample::select(Filter::VARIANTS)),
        (linear, color) in (any::<bool>(), any::<[u8; 3]>()),
    ) {
        let color = [color[0], color[1], color[2], 255];
        let (width, height, background) = (Some(frame.0), Some(frame.1), crate::model::Color(color));
        let options = Options { width, height, fit, filter, linear, background, enlarge: true, ..Options::default() };
        let result = render(&Pixels::from_fn(Size::new(source.0, source.1), Channels::Rgb, |_, _| color), &options);
        prop_assert_eq!(&result, &Pixels::from_fn(result.size, Channels::Rgb, |_, _| color));
    }

    #[test]
    fn a_crop_refers_to_the_picture_as_turned(turns in 0..4i64, mirror in any::<(bool, bool)>(), (x, y) in (0..5u32, 0..5u32)) {
        let (source, size) = (testing::noise(Size::new(13, 9), 1), Size::new(4, 3));
        let (rotate, flip) = (Orientation::clockwise(turns), Orientation::mirrored(mirror.0, mirror.1));
        let got = render(&source, &Options { rotate, flip, crop: Some(Rect { x, y, size }), ..Options::default() });
        let wanted = Pixels::from_fn(size, Channels::Rgb, |across, down| {
            let from = rotate.then(flip).inverse().point(Point { x: x + across, y: y + down }, rotate.size(source.size));
            source.get(from.x, from.y)
        });
        prop_assert_eq!(got.data, wanted.data);
    }
}
