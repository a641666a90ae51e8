use proptest::prelude::*;
use proptest::test_runner::{Config, TestRunner};

use bytes::Bytes;

use crate::codec;
use crate::codec::jpeg::{Compression, Structure};
use crate::gpu::sabotage::{Poison, Sabotage};
use crate::gpu::tests::{Bench, jpeg, left_out_with, on_white, only_bytes};
use crate::gpu::{Declined, Input, Job};
use crate::model::{Cancel, Channels, Limits, Pixels, Size};
use crate::testing::{self, Tolerance, errors, noise, options, photo};

fn encode(bench: &mut Bench, input: Input, quality: u8, full_chroma: bool) -> Bytes {
    let query = format!("format=jpeg&q={quality}&subsampling={}", if full_chroma { 444 } else { 420 });
    let job = bench.job(input, &options(&query));
    assert_eq!(job.encoders().count(), 1);
    bench.bytes(job).unwrap()
}

/// The two transforms round differently, so a few levels may differ.
#[test]
fn files_are_the_twins_and_progressive_ones_hold_the_same_pixels() {
    let mut bench = Bench::new(256);
    let size = Size::new(323, 201);
    let pictures = [photo(size, Channels::Rgb, 1), noise(size, 2), on_white(Size::new(1100, 700), Size::new(30, 20))];
    for picture in pictures.iter().chain([&photo(Size::new(1, 1), Channels::Rgb, 1)]) {
        for (quality, subsampling) in [(1, 420), (50, 444), (80, 420), (80, 444), (92, 444), (100, 420), (100, 444)] {
            let [baseline, progressive] = [false, true].map(|progressive| {
                let query = format!("format=jpeg&q={quality}&subsampling={subsampling}&progressive={progressive}");
                let ours = bench.bytes(bench.job(bench.upload(picture), &options(&query))).unwrap();
                let encoding = testing::plan(picture.size, false, &options(&query)).encoding;
                let twins = codec::encode(picture, encoding, &Default::default(), &Cancel::default()).unwrap();
                assert!(ours.len().abs_diff(twins.len()) <= 4 + twins.len() / 500, "{query}: {} bytes", ours.len());
                let [ours, twins] = [&ours[..], &twins].map(|file| testing::decode(file, 1).unwrap());
                assert!(errors(&ours, &twins).1 < 0.15, "{query}: {:?}", errors(&ours, &twins));
                ours
            });
            assert!(baseline == progressive, "{} at {quality}, {subsampling}", picture.size);
        }
    }
}

/// Counts that grow as Fibonacci's numbers make the deepest tree, whose codes must be cut to 16 bits.
#[test]
fn very_uneven_symbol_counts_still_make_valid_tables() {
    let mut bench = Bench::new(1024);
    let mut random = fastrand::Rng::with_seed(3);
    let strength: Vec<u32> = (0..192 * 128).map(|_| random.u32(1..).leading_zeros()).collect();
    let picture = Pixels::from_fn(Size::new(1536, 1024), Channels::Rgb, |x, y| {
        [(120 + random.u32(0..2 + strength[(y / 8 * 192 + x / 8) as usize].pow(2).min(130))) as u8; 4]
    });
    let input = bench.upload(&picture);
    let file = encode(&mut bench, input, 100, false);
    let tables = Structure::read(&file, &Limits::default()).unwrap().0.tables;
    let luma = tables.ac[0].as_ref().unwrap();
    assert!(luma.is_valid(true) && luma.counts[15] > 1, "{luma:?}");
    assert!(errors(&testing::decode(&file, 1).unwrap(), &picture).0 <= 2.0);
}

#[test]
fn round_trips_hold_at_odd_sizes() {
    let bench = std::cell::RefCell::new(Bench::new(64));
    let side = || prop_oneof![1..=3u32, 1..=40u32];
    let cases = (side(), side(), prop::sample::select(vec![(1, 1), (2, 1), (2, 2), (1, 2)]), 0..4u32, any::<bool>());
    let outcome = TestRunner::new(Config { cases: 150, ..testing::seeded() }).run(
        &cases,
        |(width, height, factors, restart_interval, full_chroma)| {
            let bench = &mut *bench.borrow_mut();
            let picture = photo(Size::new(width, height), Channels::Rgb, 7);
            let file = jpeg(&picture, Compression { restart_interval, ..Compression::new(98, factors) });
            let input = bench.jpeg_input(&file, 1).unwrap();
            let again = encode(bench, input, 98, full_chroma);
            for decoded in [testing::decode(&again, 1).unwrap(), bench.decode(&again, 1).unwrap()] {
                Tolerance::ROUND_TRIP.check(&decoded, &picture, "a round trip");
            }
            Ok(())
        },
    );
    outcome.unwrap();
}

/// Streams of one batch lie back to back, and one that is longer than its forerunners takes a second read.
#[test]
fn simulated_streams_are_the_same_alone_and_in_company() {
    let mut bench = Bench::new(16);
    bench.poison(Poison::Byte(0xFF));
    let size = Size::new(48, 32);
    let white = on_white(Size::new(200, 120), Size::new(0, 0));
    let pictures = [white, noise(size, 1), photo(size, Channels::Rgb, 2)];
    let job = |bench: &Bench, picture: &Pixels| {
        let query = format!("format=jpeg&q=100&progressive={}", *picture != pictures[1]);
        bench.job(bench.upload(picture), &options(&query))
    };
    let jobs = pictures.iter().map(|picture| job(&bench, picture)).collect();
    let together = bench.bytes_together(jobs);
    for (picture, done) in pictures.iter().zip(together) {
        let alone = bench.bytes(job(&bench, picture)).unwrap();
        assert_eq!(alone, done.unwrap());
        Tolerance::ROUND_TRIP.check(&testing::decode(&alone, 1).unwrap(), picture, "alone");
    }
}

#[test]
fn little_more_than_the_stream_is_read_back() {
    let mut bench = Bench::new(128);
    let picture = on_white(Size::new(1024, 768), Size::new(200, 100));
    let mut run = || bench.run(bench.job(bench.upload(&picture), &options("format=jpeg"))).unwrap();
    for _ in 0..40 {
        run();
    }
    let last = run();
    let read = last.bytes_read;
    assert!(read < 2 * only_bytes(Ok(last)).unwrap().len(), "{read} bytes");
}

#[test]
fn a_stream_that_outgrows_its_room_is_declined_alone() {
    let mut bench = Bench::with(16, 1, Sabotage::halving_streams());
    let input = bench.upload(&testing::harsh_noise(Size::new(128, 128), 1));
    let targets = [(7, "format=jpeg&q=80&subsampling=444"), (3, "format=jpeg&w=16")]
        .map(|(key, query)| bench.target(key, &input, &options(query)));
    let done = bench.run(Job::new(input, &targets, None, false)).unwrap();
    let outcomes: Vec<_> = done.outputs.into_iter().map(|(key, output)| (key, output.err())).collect();
    assert_eq!(outcomes, [(7, Some(Declined::OutputOverflow)), (3, None)]);
}

#[test]
fn an_encoder_that_is_miscompiled_or_does_not_compile_is_left_out_alone() {
    assert_eq!(left_out_with("? (float3)(0.299f, 0.587f", "? (float3)(0.299f, 0.387f").unwrap(), ["jpeg_encode"]);
    assert_eq!(left_out_with("void put_word", "no such type put_word").unwrap(), ["jpeg_encode"]);
}
