use super::*;
use crate::codec::jpeg::{Compression, compress};
use crate::model::{Channels, Limits};
use crate::testing::{self, Tolerance, mutate, noise, photo, setting};

fn ours(file: &[u8], reduction: u32) -> Option<Pixels> {
    let (structure, _) = Structure::read(file, &Limits::default()).ok()?;
    decode(file, &structure, reduction, &Cancel::default())
}

fn jpeg(picture: &Pixels, settings: Compression) -> Vec<u8> {
    compress(picture, settings, None).unwrap()
}

#[test]
fn pictures_are_libjpegs_at_every_size_and_reduction() {
    let samplings = [
        (ColorModel::YCbCr, (1, 1)),
        (ColorModel::YCbCr, (2, 1)),
        (ColorModel::YCbCr, (1, 2)),
        (ColorModel::YCbCr, (2, 2)),
        (ColorModel::Grey, (1, 1)),
        (ColorModel::Grey, (2, 2)),
        (ColorModel::Rgb, (1, 1)),
    ];
    for (width, height) in [(1, 1), (7, 19), (17, 8), (131, 50), (296, 40)] {
        let picture = photo(Size::new(width, height), Channels::Rgb, 1);
        for (model, factors) in samplings {
            check_every_reduction(&picture, Compression { model, ..Compression::new(90, factors) });
        }
    }
}

fn check_every_reduction(picture: &Pixels, settings: Compression) {
    let file = jpeg(picture, settings);
    let evenly_sampled = settings.factors.0 == settings.factors.1;
    for reduction in [1, 2, 4, 8] {
        let what = format!("{} {settings:?} at 1/{reduction}", picture.size);
        let got = ours(&file, reduction).expect(&what);
        let wanted = testing::decode(&file, reduction).unwrap();
        assert_eq!(got.size, wanted.size, "{what}");
        if reduction == 1 || evenly_sampled {
            Tolerance::LIBJPEG.check(&got, &wanted, &what);
        } else {
            // libjpeg reduces unevenly sampled chroma further than we do, so its full-size picture is the measure.
            let means = testing::means(&testing::decode(&file, 1).unwrap(), reduction);
            Tolerance::LIBJPEG_OTHER_CHROMA.check(&got, &means, &what);
        }
    }
}

/// Noise at quality 100 has the longest codes, full blocks, and enough data to move the window many times.
#[test]
fn the_pixels_do_not_depend_on_how_the_coefficients_are_coded() {
    let size = Size::new(403, 261);
    let white = Pixels::from_fn(size, Channels::Rgb, |_, _| [255; 4]);
    let pictures =
        [(noise(size, 1), 100), (photo(size, Channels::Rgb, 2), 85), (photo(size, Channels::Rgb, 3), 5), (white, 80)];
    for (picture, quality) in pictures {
        for factors in [(1, 1), (2, 2)] {
            let plain = Compression { optimised: false, ..Compression::new(quality, factors) };
            let plain_file = jpeg(&picture, plain);
            let wanted = ours(&plain_file, 1).unwrap();
            Tolerance::LIBJPEG.check(&wanted, &testing::decode(&plain_file, 1).unwrap(), "plain");
            for (progressive, restart_interval) in [(false, 0), (false, 1), (false, 300), (true, 0), (true, 7)] {
                let settings = Compression { progressive, restart_interval, optimised: true, ..plain };
                let got = ours(&jpeg(&picture, settings), 1);
                assert!(got.as_ref() == Some(&wanted), "{settings:?}");
            }
        }
    }
}

#[test]
fn a_file_cut_anywhere_in_its_scans_is_declined() {
    for (progressive, restart_interval) in [(false, 0), (false, 1), (true, 0), (true, 2)] {
        let settings = Compression { progressive, restart_interval, ..Compression::new(70, (2, 2)) };
        let file = jpeg(&photo(Size::new(32, 16), Channels::Rgb, 2), settings);
        let (structure, _) = Structure::read(&file, &Limits::default()).unwrap();
        let cut = |end: usize| decode(&file[..end], &structure, 1, &Cancel::default());
        let end_marker = file.len() - 2;
        for end in structure.data_offset..end_marker {
            assert_eq!(cut(end), None, "{end} {settings:?}");
        }
        let whole = ours(&file, 1).unwrap();
        assert_eq!(cut(end_marker), Some(whole), "a file that lacks only its end marker");
    }
}

#[test]
fn libjpeg_misses_no_data_in_a_damaged_file_that_is_accepted() {
    let mut random = fastrand::Rng::with_seed(setting("SEED", 1));
    for (progressive, restart_interval) in [(false, 0), (false, 2), (true, 0), (true, 3)] {
        let settings = Compression { progressive, restart_interval, ..Compression::new(95, (2, 2)) };
        let whole = jpeg(&photo(Size::new(56, 40), Channels::Rgb, 1), settings);
        let mut accepted = 0;
        for _ in 0..5 * setting("MUTATIONS", 400) {
            let file = mutate(&whole, &mut random);
            // At a reduction, damage in a progressive file's skipped scans would not be seen.
            let reduction = if progressive { 1 } else { 1 << random.u32(..4) };
            if ours(&file, reduction).is_none() {
                continue;
            }
            accepted += 1;
            if let Err(error) = testing::decode(&file, 8) {
                assert!(!error.detail.contains("Corrupt JPEG data"), "{error}: {}", hex::encode(&file));
            }
        }
        assert!(accepted > 0);
    }
}
