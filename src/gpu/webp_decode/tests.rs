use bytes::Bytes;

use crate::codec::webp;
use crate::gpu::sabotage::Poison;
use crate::gpu::tests::{Bench, left_out_with};
use crate::model::{Cancel, Channels, Format, Size};
use crate::testing::{self, Tolerance, harsh_noise, mutate, photo, setting};

#[test]
fn simulated_pixels_match_libwebps() {
    let mut bench = Bench::new(16);
    bench.poison(Poison::Noise { seed: 1 });
    for (width, height) in [(1, 1), (2, 5), (37, 22)] {
        let size = Size::new(width, height);
        for picture in [photo(size, Channels::Rgba, 1), harsh_noise(size, 2)] {
            let file = Bytes::from(webp::lossy::encode(&picture, 90, &Default::default(), &Cancel::default()).unwrap());
            let wanted = testing::decode_as(&file, Format::Webp).unwrap();
            Tolerance::LIBWEBP.check(&bench.decode_as(&file, Format::Webp).unwrap(), &wanted, &format!("{size}"));
        }
    }
}

#[test]
fn simulated_damaged_files_are_declined_or_read_as_the_host_reads_them() {
    let mut bench = Bench::new(16);
    let mut random = fastrand::Rng::with_seed(setting("SEED", 1));
    let sound =
        webp::lossy::encode(&photo(Size::new(40, 30), Channels::Rgba, 1), 90, &Default::default(), &Cancel::default())
            .unwrap();
    let mut accepted = 0;
    for round in 0..2 * setting("MUTATIONS", 100) {
        let file = mutate(&sound, &mut random);
        bench.poison(Poison::Noise { seed: round });
        let Ok(got) = bench.decode_as(&file, Format::Webp) else { continue };
        Tolerance::LIBWEBP.check(&got, &testing::decode_as(&file, Format::Webp).unwrap(), &format!("round {round}"));
        accepted += 1;
    }
    assert!(accepted > 0);
}

#[test]
fn a_miscompiled_pass_is_left_out_alone() {
    assert_eq!(left_out_with("luma[index] - 16.0f", "luma[index]").unwrap(), ["webp_decode"]);
}
