use std::panic::catch_unwind;

use super::session::catch_error;
use super::{Compression, Origin, compress, decompress};
use crate::codec::jpeg::{ColorModel, markers};
use crate::model::{Cancel, Channels, Error, ErrorKind, Pixels, Size};
use crate::testing::noise;

const SIZE: Size = Size::new(64, 64);

fn sound_file() -> Vec<u8> {
    compress(&noise(SIZE, 1), Compression::new(90, (1, 1)), None).unwrap()
}

fn refusal(file: &[u8], cancel: &Cancel) -> Error {
    let Err(error) = decompress(file, 1, Origin::Part(ColorModel::YCbCr, SIZE), cancel) else {
        panic!("the file was read");
    };
    error
}

#[test]
fn an_error_of_the_decoder_is_returned() {
    let error = refusal(b"no picture", &Cancel::default());
    assert_eq!(error.kind, ErrorKind::BrokenImage);
    assert!(error.detail.contains("Not a JPEG file"), "{error}");
}

#[test]
fn a_process_that_libjpeg_lacks_is_unsupported() {
    let lossless = [0xFF, markers::SOI, 0xFF, markers::SOF3];
    let error = refusal(&lossless, &Cancel::default());
    assert_eq!(error.kind, ErrorKind::UnsupportedFormat);
}

#[test]
fn a_warning_of_lost_data_is_returned_as_an_error() {
    let file = sound_file();
    let error = refusal(&file[..file.len() / 2], &Cancel::default());
    assert_eq!(error.kind, ErrorKind::BrokenImage);
    assert!(error.detail.contains("premature end of data"), "{error}");
}

#[test]
fn a_cancelled_job_stops_the_decoder() {
    let cancel = Cancel::default();
    drop(cancel.on_drop());
    assert_eq!(refusal(&sound_file(), &cancel).kind, ErrorKind::Timeout);
}

#[test]
fn an_error_of_the_encoder_is_returned() {
    let too_wide = Pixels::zeroed(Size::new(70_000, 1), Channels::Rgb);
    let error = compress(&too_wide, Compression::new(90, (1, 1)), None).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Internal);
    assert!(error.private.unwrap().contains("Maximum supported image dimension"));
}

#[test]
fn a_panic_goes_on_unwinding() {
    let payload = catch_unwind(|| catch_error::<()>(|| panic!("a fault of ours"))).unwrap_err();
    assert_eq!(payload.downcast_ref::<&str>(), Some(&"a fault of ours"));
}
