//! The pool of images, the watermarks that stay in it, and pinned memory.

use super::*;
use crate::testing::photo;

fn resize(bench: &mut Bench, width: u32, height: u32) {
    let file = jpeg(&photo(Size::new(width, height), Channels::Rgb, 4), Compression::new(80, (2, 2)));
    bench.bytes(bench.jpeg_job(&file, 1, "w=50&sharpen=1&format=jpeg").unwrap()).unwrap();
}

#[test]
fn the_pool_allocates_nothing_in_steady_state_and_keeps_to_its_cap() {
    let mut bench = Bench::new(16);
    let round = |bench: &mut Bench, shift: u32| {
        for (width, height) in [(200, 150), (140, 230), (70, 70)] {
            resize(bench, width + shift, height + shift);
        }
    };
    round(&mut bench, 0);
    let warm = bench.gpu.allocations();
    for shift in 0..5 {
        round(&mut bench, shift);
    }
    assert_eq!(bench.gpu.allocations(), warm);

    for (width, height) in [(2000, 250), (250, 2000), (1000, 500), (500, 1000), (4000, 120), (700, 700), (3000, 190)] {
        resize(&mut bench, width, height);
        assert!(bench.gpu.memory_bytes() <= 16 << 20);
    }
    assert!(bench.gpu.allocations() > warm);
}

#[test]
fn jobs_that_nearly_fill_the_pool_reuse_its_images() {
    let mut bench = Bench::new(16);
    let picture = photo(Size::new(700, 500), Channels::Rgba, 1);
    let mut allocations = Vec::new();
    for _ in 0..2 {
        let job = bench.job(bench.upload(&picture), &options("w=600"));
        assert!(2 * job.needs.image_bytes > bench.gpu.capacity().image_bytes);
        bench.run(job).unwrap();
        allocations.push(bench.gpu.allocations());
    }
    assert_eq!(allocations[0], allocations[1]);
}

#[test]
fn a_batch_that_nearly_fills_the_pool_keeps_to_its_cap() {
    let mut bench = Bench::new(16);
    // Nine of these are a little taller than an image's class, so that shared images would take a third more.
    let picture = photo(Size::new(256, 256), Channels::Rgb, 1);
    let jobs: Vec<Job> = (0..9).map(|_| bench.job(bench.upload(&picture), &Options::default())).collect();
    let counted_on: u64 = jobs.iter().map(|job| job.needs.image_bytes).sum();
    assert!(counted_on * 4 / 3 > bench.gpu.capacity().image_bytes);
    assert!(bench.bytes_together(jobs).iter().all(Result::is_ok));
    assert!(bench.gpu.memory_bytes() <= 16 << 20);
}

#[test]
fn a_watermark_is_copied_once_and_gives_way_to_a_job_that_needs_its_memory() {
    let mut bench = Bench::new(16);
    let picture = photo(Size::new(60, 40), Channels::Rgb, 1);
    let marks = [1, 2].map(|seed| Arc::new(photo(Size::new(380, 380), Channels::Rgba, seed)));
    let marked = |bench: &mut Bench, mark: &Arc<Pixels>| {
        let options = Options { watermark: Some(watermark(mark, Some(0.5))), ..Options::default() };
        bench.bytes(bench.job(bench.upload(&picture), &options)).unwrap()
    };
    let first = marks.each_ref().map(|mark| marked(&mut bench, mark));
    assert_ne!(first[0], first[1]);
    bench.poison(Poison::Noise { seed: 1 });
    assert_eq!(marks.each_ref().map(|mark| marked(&mut bench, mark)), first);
    assert_eq!(bench.gpu.watermark_uploads(), 2);

    let mut needs_all = bench.job(bench.upload(&picture), &Options::default());
    needs_all.needs.image_bytes = bench.gpu.capacity().image_bytes;
    let mut draft = bench.gpu.draft(Class::Quick).unwrap();
    assert!(bench.gpu.add(&mut draft, 0, needs_all).is_ok());
    assert_eq!(marked(&mut bench, &marks[0]), first[0]);
    assert_eq!(bench.gpu.watermark_uploads(), 3);
}

#[test]
fn uploads_leave_pinned_memory_for_the_devices_own_copies() {
    const EIGHTH: usize = 128 << 10;
    let bench = Bench::new(4);
    let uploads: Vec<_> = (0..8).map(|_| bench.gpu.pinned().for_upload(EIGHTH)).collect();
    assert_eq!(uploads.iter().filter(|upload| upload.is_pinned()).count(), 6);
    assert!(bench.gpu.pinned().with_capacity(EIGHTH).is_pinned());
    drop(uploads);
    assert!(bench.gpu.pinned().for_upload(EIGHTH).is_pinned());
}
