use std::collections::BTreeSet;

use fastrand::Rng;

use super::searched::{Contents, Searched};
use super::task::Task;
use crate::codec::webp::vp8::frame::{Frame, SEGMENTS};
use crate::codec::webp::vp8::macroblock::{SUBBLOCK_MODES, WHOLE_MODES};
use crate::gpu::Encoded;
use crate::gpu::lossy::tests::{by_lot, job, searched};
use crate::gpu::sabotage::Sabotage;
use crate::gpu::tests::{Bench, left_out_with};
use crate::model::{Cancel, Channels, Pixels, Size};
use crate::testing::{harsh_noise, noise, photo, setting};

/// Its grain grows from none on the left, so that it has macroblocks in each segment.
fn ever_busier(size: Size, random: &mut Rng) -> Pixels {
    Pixels::from_fn(size, Channels::Rgb, |x, y| {
        let grain = (255 * x * x / (size.width * size.width)) as u8;
        [x, y, x + y, 0].map(|level| (level as u8).wrapping_add(random.u8(..=grain)))
    })
}

/// A subblock's cost is the least of ten, so it is raised to give whole macroblocks a chance.
fn choosing_by_lot() -> Sabotage {
    const KEPT: &str = "shared.costs[lane()] = quantised.cost;";
    let lot = by_lot("quantised.cost + lane()");
    Sabotage::miscompiling(KEPT, &format!("quantised.cost = {lot} * (trial.kind == WITH_DC ? 500.0f : 100.0f); {KEPT}"))
}

#[test]
fn random_modes_segments_and_steps_give_the_twins_pixels_and_tokens() {
    let mut bench = Bench::with(64, 1, choosing_by_lot());
    let mut random = Rng::with_seed(setting("SEED", 1));
    let mut seen: [BTreeSet<u8>; 4] = Default::default();
    let mut coded_on_the_device = 0;
    for case in 0..setting("FRAMES", 60) {
        let size = Size::new(random.u32(1..150), random.u32(1..150));
        let picture = if case % 4 == 0 { harsh_noise(size, case) } else { ever_busier(size, &mut random) };
        let mut job = job(&bench, &picture, "format=webp");
        let indices = [(); SEGMENTS].map(|()| random.i32(0..128));
        job.encode_task::<Task>().descriptor.frame =
            Frame::with_indices(size, indices, [(); 5].map(|()| random.i32(-15..=15)));
        let mut found: Searched = searched(&mut bench, job);

        let contents = Contents::of(&found.frame, found.stream.outcome.token_bits, found.stream.words()).unwrap();
        coded_on_the_device += u32::from(contents.tokens.is_some());
        for record in contents.macroblocks.iter().map(|listed| listed.record) {
            seen[usize::from(record.has_y2)].extend(record.luma_modes);
            seen[2].insert(record.chroma_mode);
            seen[3].insert(record.segment);
        }
        assert!(found.replay().is_some(), "case {case}");
    }
    assert_eq!(seen.map(|set| set.len()), [SUBBLOCK_MODES, WHOLE_MODES, WHOLE_MODES, SEGMENTS]);
    assert!(coded_on_the_device >= 20, "{coded_on_the_device}");
}

#[test]
fn long_streams_of_tokens_are_coded_as_the_host_codes_them() {
    let mut bench = Bench::new(256);
    for (size, quality) in [(Size::new(900, 700), 80), (Size::new(16_383, 3), 50), (Size::new(2, 3000), 1)] {
        let job = job(&bench, &photo(size, Channels::Rgba, 1), &format!("format=webp&q={quality}"));
        let found: Searched = searched(&mut bench, job);
        assert!(found.stream.outcome.token_bits > 0, "{size}");
        assert!(found.replay().is_some(), "{size}");
    }
}

#[test]
fn the_host_codes_the_tokens_that_the_kernels_have_no_room_for() {
    let mut bench = Bench::new(64);
    let picture = noise(Size::new(96, 64), 1);
    let job = job(&bench, &picture, "format=webp&q=100");
    let found: Searched = searched(&mut bench, job);
    assert_eq!(found.stream.outcome.token_bits, 0);
    let file = Box::new(found).into_file(&Default::default(), &Cancel::default()).unwrap();
    let mut decoder = image_webp::WebPDecoder::new(std::io::Cursor::new(file)).unwrap();
    let mut decoded = vec![0; picture.data.len()];
    decoder.read_image(&mut decoded).unwrap();
    let greens = decoded.iter().zip(picture.data.iter()).skip(1).step_by(3);
    let error: u64 = greens.map(|(&got, &wanted)| u64::from(got.abs_diff(wanted))).sum();
    // Noise loses much with its chroma. Unrelated pictures would differ by 85.
    assert!(error / picture.size.area() < 45, "{}", error / picture.size.area());
}

#[test]
fn a_pass_that_reconstructs_other_pixels_is_left_out_alone() {
    assert_eq!(left_out_with("all.s0 = steps[0];", "all.s0 = steps[0] + 1;").unwrap(), ["webp_encode"]);
}
