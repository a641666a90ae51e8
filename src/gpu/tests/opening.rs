use super::*;

#[test]
fn a_device_that_cannot_scale_is_unusable() {
    let fault = left_out_with("0.2126f", "0.4126f").unwrap_err();
    assert!(fault.0.contains("the pixel operations"), "{fault}");
}
