//! No picture can see another, in its batch or before it.

use super::*;
use crate::codec::jpeg::ColorModel;
use crate::testing::{photo, setting};

/// Jobs that between them run every kernel, on sizes that fill no tile, block or image. Each kind comes in two sizes, so
/// that its pictures have neighbours.
fn assorted_jobs(bench: &Bench) -> Vec<Job> {
    let mark = Arc::new(photo(Size::new(9, 5), Channels::Rgba, 2));
    let grey = Compression { model: ColorModel::Grey, restart_interval: 2, ..Compression::new(60, (1, 1)) };
    let mut jobs = Vec::new();
    for (seed, size) in [(1, Size::new(37, 29)), (2, Size::new(21, 35))] {
        let opaque = photo(size, Channels::Rgb, seed);
        for (settings, reduction, query) in [
            (Compression::new(90, (2, 2)), 2, "w=9&format=jpeg"),
            (Compression::new(70, (2, 1)), 1, "w=17&rotate=90&format=jpeg&q=95"),
            (grey, 1, "w=15&linear=1"),
        ] {
            jobs.push(bench.jpeg_job(&jpeg(&opaque, settings), reduction, query).unwrap());
        }
        let clear = photo(size, Channels::Rgba, seed);
        for query in ["w=13&sharpen=1&grayscale=1", "w=40&enlarge=1&filter=sampled&flip=both", "pixelate=4&padding=1,2"]
        {
            let options = Options { watermark: Some(watermark(&mark, Some(0.5))), ..options(query) };
            jobs.push(bench.job(bench.upload(&clear), &options));
        }
        let input = bench.upload(&opaque);
        let mut halved = bench.target(0, &input, &options("w=7"));
        halved.rendition.start = Start::Source { halvings: 1 };
        halved.rendition.view = View::reduced(size, 2);
        jobs.push(Job::new(input, &[halved], None, false));
    }
    jobs
}

#[test]
fn simulated_results_are_the_same_alone_together_and_on_pools_full_of_noise() {
    let mut bench = Bench::new(16);
    let mut alone = Vec::new();
    for job in assorted_jobs(&bench) {
        alone.push(Ok(bench.bytes(job).unwrap()));
    }
    // This also makes the images that are poisoned next.
    assert_eq!(bench.bytes_together(assorted_jobs(&bench)), alone);
    for poison in [Poison::Noise { seed: setting("SEED", 1) }, Poison::Byte(0xFF)] {
        bench.poison(poison);
        let allocations = bench.gpu.allocations();
        assert_eq!(bench.bytes_together(assorted_jobs(&bench)), alone, "{poison:?}");
        assert_eq!(bench.gpu.allocations(), allocations, "an image was not poisoned");
    }
}

#[test]
fn each_job_alone_gets_nothing_from_pools_full_of_noise() {
    let mut bench = Bench::new(16);
    let clean = bench.bytes_together(assorted_jobs(&bench));
    for job in assorted_jobs(&bench) {
        bench.bytes(job).unwrap();
    }
    for (seed, (job, clean)) in (0..).zip(assorted_jobs(&bench).into_iter().zip(clean)) {
        bench.poison(Poison::Noise { seed });
        assert_eq!(bench.bytes(job), clean, "job {seed}");
    }
}

#[test]
fn a_batch_of_thumbnails_launches_each_kernel_as_often_as_one_does() {
    let mut bench = Bench::new(128);
    let mut launches = |count: u32| {
        let job = |number: u32| {
            let picture = photo(Size::new(200 + 3 * number, 150 - number), Channels::Rgb, number.into());
            bench.jpeg_job(&jpeg(&picture, Compression::new(80, (2, 2))), 2, "w=40&sharpen=1&format=jpeg").unwrap()
        };
        let jobs = (0..count).map(job).collect();
        assert!(bench.bytes_together(jobs).iter().all(Result::is_ok));
        bench.gpu.launches.clone()
    };
    let alone = launches(1);
    assert!(alone.contains(&"convolve_across"));
    assert_eq!(launches(24), alone);
}

#[test]
fn slow_batches_leave_a_slot_to_quick_ones() {
    const SLOW: Class = Class::Slow("a search");
    let mut bench = Bench::with(48, 3, Sabotage::default());
    let picture = photo(Size::new(8, 8), Channels::Rgb, 1);
    let mut starts = |class: Class| {
        let Some(mut draft) = bench.gpu.draft(class) else { return false };
        let job = bench.job(bench.upload(&picture), &Options::default());
        assert!(bench.gpu.add(&mut draft, 0, job).is_ok());
        bench.gpu.start(draft).unwrap();
        true
    };
    assert_eq!([SLOW, SLOW, SLOW, Class::Quick, Class::Quick].map(&mut starts), [true, true, false, true, false]);
    while bench.gpu.longest_running().is_some() {
        bench.gpu.poll().unwrap();
    }
}

#[test]
fn a_job_that_takes_as_long_as_a_batch_is_slow() {
    let bench = Bench::new(16);
    let picture = photo(Size::new(100, 75), Channels::Rgb, 1);
    let class = |query: &str| bench.job(bench.upload(&picture), &options(query)).class(&bench.gpu.capacity());
    assert_eq!(class("w=50&blur=2"), Class::Quick);
    assert_eq!(class("w=4000&enlarge=1&blur=100"), Class::Slow(render::NAME));
}
