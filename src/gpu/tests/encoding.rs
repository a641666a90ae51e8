use proptest::prelude::*;
use proptest::test_runner::{Config, TestRunner};

use super::*;
use crate::testing::{Tolerance, errors, noise, photo};

fn encode(bench: &mut Bench, input: Input, quality: u8, full_chroma: bool) -> Bytes {
    let query = format!("format=jpeg&q={quality}&subsampling={}", if full_chroma { 444 } else { 420 });
    let done = bench.run(bench.job(input, &options(&query))).unwrap();
    assert!(matches!(done.outputs[0], Output::Jpeg(_)));
    first_bytes(&done)
}

#[test]
fn files_are_as_small_and_as_close_as_libjpegs() {
    let (mut bench, size) = (Bench::new(128), Size::new(320, 208));
    for picture in [photo(size, Channels::Rgb, 1), noise(size, 2), on_white(size, Size::new(0, 0))] {
        for (quality, full_chroma) in
            [(1, false), (50, true), (80, false), (80, true), (92, true), (100, false), (100, true)]
        {
            let input = bench.upload(&picture);
            let ours = encode(&mut bench, input, quality, full_chroma);
            let theirs = jpeg(&picture, Compression::new(quality, if full_chroma { (1, 1) } else { (2, 2) }));
            let [our_error, their_error] =
                [&ours, &theirs].map(|file| errors(&testing::decode(file, 1).unwrap(), &picture).1);
            let what = format!(
                "quality {quality}: {} bytes off by {our_error}, against {} off by {their_error}",
                ours.len(),
                theirs.len()
            );
            assert!(ours.len() <= theirs.len() * 101 / 100 + 64 && our_error <= their_error * 1.01 + 0.02, "{what}");
        }
    }
}

/// Counts that grow as Fibonacci's numbers make the deepest tree, whose codes must be cut to 16 bits.
#[test]
fn very_uneven_symbol_counts_still_make_valid_tables() {
    let (mut bench, mut random) = (Bench::new(1024), fastrand::Rng::with_seed(3));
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
            let (bench, picture) = (&mut *bench.borrow_mut(), photo(Size::new(width, height), Channels::Rgb, 7));
            let file = jpeg(&picture, Compression { restart_interval, ..Compression::new(98, factors) });
            let input = JpegInput::new(&file, &Structure::read(&file, &Limits::default()).unwrap().0, 1).unwrap();
            let again = encode(bench, Input::Jpeg(Box::new(input)), 98, full_chroma);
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
    *bench.sabotage.poison.lock() = Some(0xFF);
    let (size, white) = (Size::new(48, 32), on_white(Size::new(200, 120), Size::new(0, 0)));
    let pictures = [white, noise(size, 1), photo(size, Channels::Rgb, 2)];
    let job = |bench: &Bench, picture| bench.job(bench.upload(picture), &options("format=jpeg&q=100"));
    let jobs = pictures.iter().map(|picture| job(&bench, picture)).collect();
    let together = bench.gpu.run(jobs).unwrap();
    for (picture, done) in pictures.iter().zip(together) {
        let alone = first_bytes(&bench.run(job(&bench, picture)).unwrap());
        assert_eq!(alone, first_bytes(&done.unwrap()));
        Tolerance::ROUND_TRIP.check(&testing::decode(&alone, 1).unwrap(), picture, "alone");
    }
}

#[test]
fn little_more_than_the_stream_is_read_back() {
    let (mut bench, picture) = (Bench::new(128), on_white(Size::new(1024, 768), Size::new(200, 100)));
    let mut run = || bench.run(bench.job(bench.upload(&picture), &options("format=jpeg"))).unwrap();
    let last = (0..40).map(|_| run()).last().unwrap();
    assert!(last.results.len() < 2 * first_bytes(&last).len(), "{} bytes", last.results.len());
}
