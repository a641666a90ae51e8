//! What holds for both lossy passes, and what their own tests share.

use std::any::Any;

use bytes::Bytes;

use crate::codec::{avif, webp};
use crate::gpu::sabotage::{Poison, Sabotage};
use crate::gpu::tests::{Bench, left_out_with, on_white};
use crate::gpu::{Declined, Encoded, Job, Output};
use crate::model::{Cancel, Channels, Pixels, Size, Subsampling};
use crate::testing::{harsh_noise, options, photo, setting};

/// OpenCL C for a number from 0 to 1 that follows from the bits of `value`, and seems drawn by lot.
pub fn by_lot(value: &str) -> String {
    format!("((as_uint({value}) * 2654435761u >> 16) / 65536.0f)")
}

pub fn job(bench: &Bench, picture: &Pixels, query: &str) -> Job {
    let job = bench.job(bench.upload(picture), &options(query));
    assert_eq!(job.encoders().count(), 1, "no pass takes {query}");
    job
}

/// What the kernels have listed for a job's one result.
pub fn searched<T: Encoded>(bench: &mut Bench, job: Job) -> T {
    let Ok(Output::Encoded(encoded)) = bench.run(job).unwrap().outputs.remove(0).1 else { panic!("not encoded") };
    *(encoded as Box<dyn Any>).downcast().unwrap()
}

/// Sizes that fill no macroblock or unit, each kind of chroma, and alpha.
fn assorted_jobs(bench: &Bench) -> Vec<Job> {
    let clear = photo(Size::new(35, 18), Channels::Rgba, 1);
    let opaque = photo(Size::new(9, 37), Channels::Rgb, 2);
    let queries =
        ["format=webp", "format=webp&q=100", "format=avif&subsampling=420", "format=avif&subsampling=444&q=95"];
    queries
        .into_iter()
        .zip([&clear, &opaque].into_iter().cycle())
        .map(|(query, picture)| job(bench, picture, query))
        .collect()
}

#[test]
fn simulated_files_are_the_same_in_company_on_pools_full_of_noise() {
    let mut bench = Bench::new(32);
    let alone: Vec<_> = assorted_jobs(&bench).into_iter().map(|job| Ok(bench.bytes(job).unwrap())).collect();
    bench.poison(Poison::Noise { seed: setting("SEED", 1) });
    assert_eq!(bench.bytes_together(assorted_jobs(&bench)), alone);
}

#[test]
fn pictures_of_any_sizes_share_launches_and_keep_their_bytes() {
    let mut bench = Bench::new(512);
    let sizes =
        [(1, 1), (300, 2), (3, 290), (64, 64), (161, 97), (250, 190)].map(|(width, height)| Size::new(width, height));
    let mut pictures = Vec::new();
    for (seed, size) in (0..).zip(sizes) {
        pictures.extend([photo(size, Channels::Rgb, seed), photo(size, Channels::Rgba, seed), harsh_noise(size, seed)]);
    }
    for query in ["format=webp", "format=avif"] {
        let alone: Vec<_> = pictures.iter().map(|picture| bench.bytes(job(&bench, picture, query)).unwrap()).collect();
        let launches = bench.gpu.launches.len();
        for poison in [Poison::Byte(0xFF), Poison::Noise { seed: setting("SEED", 1) }] {
            bench.poison(poison);
            let together = bench.bytes_together(pictures.iter().map(|picture| job(&bench, picture, query)).collect());
            for ((picture, together), alone) in pictures.iter().zip(together).zip(&alone) {
                let together = together.unwrap();
                assert!(together == alone, "{query} of {picture:?}, {poison:?}");
            }
            assert!(bench.gpu.launches.len() < 2 * launches, "{:?}", bench.gpu.launches);
        }
        *bench.sabotage.poison.lock() = None;
    }
}

#[test]
fn files_are_about_as_small_as_the_twins() {
    let mut bench = Bench::new(128);
    let size = Size::new(320, 208);
    let cancel = Cancel::default();
    for picture in [photo(size, Channels::Rgb, 1), photo(size, Channels::Rgba, 2), on_white(size, Size::new(100, 90))] {
        for quality in [30, 60, 90] {
            let twins = [
                ("webp", webp::lossy::encode(&picture, quality, &Default::default(), &cancel).unwrap()),
                ("avif", avif::encode(&picture, quality, None, &Default::default(), &cancel).unwrap()),
            ];
            for (format, twins) in twins {
                let ours: Bytes = bench.bytes(job(&bench, &picture, &format!("format={format}&q={quality}"))).unwrap();
                let ratio = ours.len() as f64 / twins.len() as f64;
                assert!((0.88..1.05).contains(&ratio), "{format} at {quality}: {} against {}", ours.len(), twins.len());
            }
        }
    }
}

#[test]
fn chroma_that_follows_luma_costs_an_avif_as_little_as_in_the_twin() {
    let mut bench = Bench::new(64);
    let mut random = fastrand::Rng::with_seed(1);
    let shades_of_orange = Pixels::from_fn(Size::new(96, 64), Channels::Rgb, |_, _| {
        let red = random.u8(..);
        [red, red / 2, 0, u8::MAX]
    });
    let twins = avif::encode(&shades_of_orange, 60, Some(Subsampling::None), &Default::default(), &Cancel::default());
    let ours = bench.bytes(job(&bench, &shades_of_orange, "format=avif&q=60&subsampling=444"));
    let ratio = ours.unwrap().len() as f64 / twins.unwrap().len() as f64;
    assert!(ratio < 1.05, "{ratio}");
}

#[test]
fn a_stream_that_outgrows_its_room_is_declined_alone() {
    let mut bench = Bench::with(64, 1, Sabotage::halving_streams());
    let noise = harsh_noise(Size::new(128, 128), 1);
    let calm = photo(Size::new(128, 128), Channels::Rgb, 1);
    for query in ["format=webp&q=100", "format=avif&q=100&subsampling=444"] {
        let format = query.split('&').next().unwrap();
        let outcomes = bench.bytes_together(vec![job(&bench, &noise, query), job(&bench, &calm, format)]);
        let declined: Vec<_> = outcomes.into_iter().map(Result::err).collect();
        assert_eq!(declined, [Some(Declined::OutputOverflow), None], "{query}");
    }
}

#[test]
fn both_passes_are_left_out_if_their_planes_are_wrong() {
    let left_out =
        left_out_with("float as_level(short sample) { return", "float as_level(short sample) { return 9.0f +");
    assert_eq!(left_out.unwrap(), ["webp_encode", "avif_encode"]);
}
