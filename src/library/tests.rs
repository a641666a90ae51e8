//! The public engine, through its public items alone.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use crate::codec::jpeg::{Compression, compress};
use crate::model::{Channels, Pixels, Size};
use crate::testing::photo;
use crate::{Config, Engine, ErrorKind, Fit, Format, Gravity, Options, Place};

fn engine(device: &str) -> Engine {
    let settings = [("server.device", device), ("limits.device_memory_bytes", "96 MiB")];
    Engine::start(&Config::load(None, &settings).unwrap()).unwrap()
}

/// A photograph of 96x48 with a white border of 16 pixels, and an EXIF block that names its artist.
fn file() -> Vec<u8> {
    const EXIF: &[u8] = b"II*\0\x08\0\0\0\x01\0\x3b\x01\x02\0\x04\0\0\0Ann\0\0\0\0\0";
    let inner = photo(Size::new(96, 48), Channels::Rgb, 1);
    let picture = Pixels::from_fn(Size::new(128, 80), Channels::Rgb, |x, y| {
        if (16..112).contains(&x) && (16..64).contains(&y) { inner.get(x - 16, y - 16) } else { [255; 4] }
    });
    compress(&picture, Compression::new(95, (2, 2)), Some(EXIF)).unwrap()
}

#[test]
fn several_results_are_those_that_each_would_be_alone_in_the_order_asked() {
    let plain = Options::new().fast_decode(false).width(40);
    let smart = plain.clone().height(40).fit(Fit::Cover).gravity(Gravity::Smart);
    let all = [
        plain.clone(),
        plain.clone().width(90).format(Format::Png),
        plain.clone(),
        plain.clone().height(10).fit(Fit::Fill),
        plain.clone().trim(true),
        plain.clone().metadata(super::Metadata::Keep),
        smart.clone(),
        smart.clone().rotate(90),
        smart.crop(0, 30, 128, 40),
    ];
    for (device, place) in [("cpu", Place::Host), ("opencl", Place::Device)] {
        let engine = engine(device);
        let together = engine.resize_many_blocking(file(), &all).unwrap();
        let together: Vec<_> = together.into_iter().map(Result::unwrap).collect();
        let alone: Vec<_> = all.iter().map(|options| engine.resize_blocking(file(), options).unwrap()).collect();
        assert_eq!(together, alone, "{device}");

        let sizes: Vec<_> = together.iter().map(|result| (result.width, result.height)).collect();
        assert_eq!(sizes[..6], [(40, 25), (90, 56), (40, 25), (40, 10), (40, 20), (40, 25)]);
        let names_artist = |index: usize| together[index].bytes.windows(4).any(|text| text == b"Ann\0");
        assert!(names_artist(5) && !names_artist(0));
        assert!(together.iter().all(|result| result.route.decode() == place && result.route.resize() == place));
        assert_eq!(together[0].route.encode(), place);
        assert_eq!(together[1].route.encode(), Place::Host);
    }
}

#[test]
fn a_result_that_cannot_be_encoded_fails_alone_and_a_bad_file_fails_all() {
    let engine = engine("cpu");
    let asked = [Options::new().max_bytes(10), Options::new().width(8)];
    let results = engine.resize_many_blocking(file(), &asked).unwrap();
    assert_eq!(results[0].as_ref().unwrap_err().kind(), ErrorKind::UnreachableSize);
    assert_eq!(results[1].as_ref().unwrap().width, 8);
    assert_eq!(engine.resize_many_blocking(file(), &[]).unwrap().len(), 0);

    let refusal = |file: &[u8], options: Options| engine.resize_blocking(file, &options).unwrap_err().kind();
    assert_eq!(refusal(&file()[..2000], Options::new()), ErrorKind::BrokenImage);
    assert_eq!(refusal(b"", Options::new()), ErrorKind::UnsupportedFormat);
    assert_eq!(refusal(&file(), Options::new().quality(0)), ErrorKind::InvalidOption);
    assert_eq!(refusal(&file(), Options::new().blur(f32::NAN)), ErrorKind::InvalidOption);
}

#[test]
fn the_async_call_needs_no_runtime() {
    let engine = engine("cpu");
    let options = Options::new().width(8);
    let mut call = pin!(engine.resize(file(), &options));
    let result = loop {
        match call.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(result) => break result,
            Poll::Pending => std::thread::yield_now(),
        }
    };
    assert_eq!(result.unwrap().width, 8);
}

#[tokio::test]
async fn it_can_be_started_shared_blocked_on_and_dropped_inside_a_runtime() {
    let engine = engine("cpu");
    let shared = engine.clone();
    let spawned = tokio::spawn(async move { shared.resize(file(), &Options::new().width(8)).await });
    assert_eq!(spawned.await.unwrap().unwrap(), engine.resize_blocking(file(), &Options::new().width(8)).unwrap());
}
