use super::*;
use crate::model::{Format, Size};
use crate::plan::Plan;
use crate::testing::plan;

fn planned(options: &str) -> Plan {
    let (request, _) =
        parse(&format!("/{options}/plain/local:///a.jpg"), &Settings::default(), &Client::default()).unwrap();
    plan(Size::new(1200, 800), false, &request.options)
}

#[test]
fn sizes_are_imgproxys() {
    for (options, size) in [
        ("rs:fit:300:300", "300x200"),
        ("rs:fit:333:0", "333x222"),
        ("rs:fill:300:300", "300x300"),
        ("rs:auto:300:300", "300x300"),
        ("rs:auto:200:300", "200x133"),
        ("rs:force:300:0", "300x800"),
        ("rs:force:2400:400", "1200x200"),
        ("rs:fit:2000:2000", "1200x800"),
        ("rs:fit:2000:2000/el:1", "2000x1333"),
        ("rs:fill:900:900", "900x800"),
        ("rs:fill-down:900:900", "800x800"),
        ("rs:fit:300:300/ex:1", "300x300"),
        ("rs:fit:300:300/dpr:2", "600x400"),
        ("w:800/dpr:2", "1200x800"),
        ("rs:fit:2000:2000/exar:1", "1200x1200"),
        ("w:100/z:2/pd:10:20", "240x153"),
        ("h:100/mw:300", "300x100"),
        ("c:0.5:200/rot:90", "400x200"),
    ] {
        assert_eq!(planned(options).size.to_string(), size, "{options}");
    }
}

#[test]
fn offsets_round_half_to_even() {
    // The source is scaled to 450x300 before it is cut.
    let scaled = |length: f64| (length * 450.0 / 1200.0).round();
    let window = planned("rs:fill:300:300").resample.window;
    assert_eq!(scaled(window.x), 76.0);
    assert_eq!(scaled(window.width), 300.0);
    assert_eq!(planned("c:100:100:soea:10:0.25").resample.area.x, 1090);
}

#[test]
fn sources_are_plain_or_base64() {
    let source = |path: &str| parse(&repair(path), &Settings::default(), &Client::default()).map(|(_, url)| url).ok();
    let cat = Some("https://example.com/img/cat.jpg".to_owned());
    assert_eq!(source("/q:70/aHR0cHM6Ly9leGFtcGxl/LmNvbS9pbWcvY2F0LmpwZw.webp"), cat);
    assert_eq!(source("/w%3A9/plain/https:/example.com/img/cat.jpg@avif"), cat);
    assert_eq!(source("/plain/https%3A%2F%2Fexample.com%2Fimg%2Fcat.jpg"), cat);
    assert_eq!(source("/plain/https://example.com/a@2x.jpg@png"), None);
    assert_eq!(source("/fill/300/200/ce/0/plain/https://example.com/a.jpg"), None);
}

#[test]
fn what_is_not_carried_out_is_refused_by_name() {
    for (option, named) in [
        ("skp:doc", "skp"),
        ("t:10:white", "white"),
        ("f:tiff", "the formats written are"),
        ("wm:1", "imgproxy.watermark"),
        ("brightness:10", "brightness"),
        ("w:9:9", "9:9"),
        ("msr:5", "msr"),
    ] {
        let error =
            parse(&format!("/{option}/plain/local:///a.jpg"), &Settings::default(), &Client::default()).unwrap_err();
        assert!(error.detail.contains(named), "{option}: {error}");
    }
}

#[test]
fn a_source_is_only_sent_as_it_is_in_the_format_that_is_asked_for() {
    for (options, formats) in [
        ("skp:png:jpg/skp:tiff", vec![Format::Png, Format::Jpeg, Format::Tiff]),
        ("skp:png:jpg/f:png", vec![Format::Png]),
        ("skp:png/f:webp", vec![]),
        ("skp:tiff/f:tiff", vec![Format::Tiff]),
        ("f:svg", vec![Format::Svg]),
    ] {
        let path = format!("/{options}/plain/local:///a.jpg");
        let (request, _) = parse(&path, &Settings::default(), &Client::default()).unwrap();
        assert_eq!(request.unprocessed_formats(), formats, "{options}");
    }
}

#[test]
fn a_result_is_shrunk_with_its_padding_to_the_longest_side() {
    let settings = Settings { allows_security_options: true, ..Settings::default() };
    for (options, size) in [("w:90", "90x60"), ("w:600", "300x200"), ("rs:fill:400:400/pd:100", "300x300")] {
        let path = format!("/mrd:300/{options}/plain/local:///a.jpg");
        let (request, _) = parse(&path, &settings, &Client::default()).unwrap();
        assert_eq!(plan(Size::new(1200, 800), false, &request.options).size.to_string(), size, "{options}");
    }
}
