use super::*;

#[test]
fn a_device_that_cannot_scale_is_unusable() {
    let fault = left_out_with("(0.2126f", "(0.4126f").unwrap_err();
    assert!(fault.to_string().contains("the pixel operations"), "{fault}");
}
