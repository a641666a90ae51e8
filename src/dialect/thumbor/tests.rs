use super::*;
use crate::model::{Limits, Size};
use crate::plan::{Findings, Plan};
use crate::testing;

fn request(path: &str) -> Request {
    parse(path, &Settings::default(), "").unwrap()
}

fn plan(options: &str) -> Result<Plan> {
    let subject = testing::subject(Size::new(1200, 800), false);
    Plan::new(&subject, &request(&format!("{options}/a.jpg")).options, &Findings::default(), &Limits::default())
}

/// The sizes are those that thumbor 7.8 gives.
#[test]
fn sizes_are_thumbors() {
    let cases = [
        ("300x300", "300x300"),
        ("333x0", "333x222"),
        ("x", "1200x800"),
        ("origx300", "1200x300"),
        ("2000x2000/filters:no_upscale()", "1200x800"),
        ("fit-in/300x300", "300x200"),
        ("fit-in/300x300/filters:fill(white)", "300x300"),
        ("fit-in/2000x2000", "1200x800"),
        ("fit-in/2000x2000/filters:upscale()", "2000x1333"),
        ("full-fit-in/300x300", "450x300"),
        ("adaptive-fit-in/200x300", "300x200"),
        ("10x20:410x320/fit-in/-200x0/left/top", "200x150"),
        ("fit-in/300x100/filters:rotate(90):fill(red)", "300x100"),
        ("fit-in/300x100/filters:fill(red):rotate(90)", "100x300"),
    ];
    for (options, size) in cases {
        assert_eq!(plan(options).unwrap().size.to_string(), size, "{options}");
    }
}

#[test]
fn a_segment_out_of_order_begins_the_name() {
    assert_eq!(request("300x200/fit-in/a.jpg").image, "fit-in/a.jpg");
    assert_eq!(request("fit-in/300x200").image, "300x200");
    assert_eq!(request("filters:watermark(a/b.png,0,0,0)/c/d.jpg").image, "c/d.jpg");
}

#[test]
fn mirrors_turns_and_shrinks_that_come_first_cost_no_step() {
    assert!(plan("-300x-200/filters:rotate(90):proportion(0.5)").unwrap().steps.is_empty());
}

#[test]
fn a_stage_may_not_pass_the_limit_even_if_the_result_is_small() {
    let shrunk_again = plan("fit-in/60000x60000/filters:fill(red):proportion(0.001)");
    assert_eq!(shrunk_again.unwrap_err().kind, crate::model::ErrorKind::TooLarge);
}
