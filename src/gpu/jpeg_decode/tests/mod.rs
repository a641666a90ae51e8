mod damage;
mod progressive;
mod serial;

use std::f64::consts::PI;

use bytes::Bytes;

use super::task::Task;
use super::{Kernels, layout};
use crate::codec::jpeg::{ColorModel, Compression, Structure, ZIGZAG_OF};
use crate::gpu::pass::DecodeTask;
use crate::gpu::tests::{Bench, jpeg, left_out_with, on_white};
use crate::gpu::{Declined, Input, Job};
use crate::model::{Channels, Limits, Pixels, Size};
use crate::testing::{self, Tolerance, noise, photo};

#[track_caller]
fn check_coefficients(bench: &mut Bench, file: &Bytes, what: &str) {
    let structure = Structure::read(file, &Limits::default()).unwrap().0;
    let Ok(Input::File(usual)) = bench.jpeg_input(file, 1) else { panic!("{what}: declined") };
    let mut task = Task::new(file, &structure, 1).unwrap();
    task.descriptor.reports_coefficients = 1;
    let done = bench.run(Job::new(Input::File(DecodeTask::new::<Kernels>(usual.decoder, task)), &[], None, false));
    let report = done.unwrap_or_else(|reason| panic!("{what}: {reason:?}")).report;
    let got: Vec<i16> = bytemuck::pod_collect_to_vec(&report[size_of::<layout::Report>()..]);
    let wanted = serial::coefficients(file, &structure);
    assert!(got.len() >= 64 * wanted.len(), "{what}");
    let wrong = got.as_chunks::<64>().0.iter().zip(&wanted).position(|(got, wanted)| got != wanted);
    assert_eq!(wrong, None, "{what}: the first wrong block");
}

const FACTORS: [(u8, u8); 7] = [(1, 1), (2, 1), (2, 2), (1, 2), (4, 1), (4, 2), (3, 1)];

#[test]
fn coefficients_equal_a_serial_decoders() {
    let mut bench = Bench::new(256);
    let picture = photo(Size::new(515, 389), Channels::Rgb, 1);
    for factors in FACTORS {
        for (quality, optimised, restart_interval) in
            [(30, false, 0), (92, true, 0), (85, false, 1), (97, true, 13), (75, false, 400)]
        {
            let settings = Compression { optimised, restart_interval, ..Compression::new(quality, factors) };
            check_coefficients(&mut bench, &jpeg(&picture, settings), &format!("{settings:?}"));
        }
    }
    for model in [ColorModel::Grey, ColorModel::Rgb] {
        for factors in [(1, 1), (2, 2)] {
            let settings = Compression { model, ..Compression::new(90, factors) };
            check_coefficients(&mut bench, &jpeg(&picture, settings), &format!("{settings:?}"));
        }
    }
}

#[test]
fn flat_areas_settle_on_the_device() {
    let mut bench = Bench::new(3072);
    for photo_size in [Size::new(0, 0), Size::new(900, 700)] {
        let page = on_white(Size::new(4000, 3000), photo_size);
        for (factors, optimised) in [((2, 2), false), ((2, 2), true), ((2, 1), false), ((1, 1), true)] {
            let settings = Compression { optimised, ..Compression::new(88, factors) };
            check_coefficients(&mut bench, &jpeg(&page, settings), &format!("{photo_size} on white, {settings:?}"));
        }
    }
}

/// Small enough for a simulator, yet with several work-groups, restarts and a leap.
#[test]
fn simulated_streams_across_work_groups_decode_exactly() {
    let mut bench = Bench::new(64);
    let standard = Compression { optimised: false, ..Compression::new(85, (2, 2)) };
    let grain = noise(Size::new(176, 144), 3);
    check_coefficients(&mut bench, &jpeg(&grain, standard), "noise");
    check_coefficients(&mut bench, &jpeg(&grain, Compression { restart_interval: 3, ..standard }), "restarts");
    check_coefficients(&mut bench, &jpeg(&on_white(Size::new(400, 512), Size::new(40, 40)), standard), "a flat page");
}

#[test]
fn a_stream_that_does_not_settle_is_declined_not_misread() {
    // Without an end-of-block code in the stream, decoders hardly ever fall into step.
    let mut bench = Bench::new(512);
    let harsh = testing::harsh_noise(Size::new(768, 768), 4);
    let file = jpeg(&harsh, Compression::new(100, (4, 2)));
    assert_eq!(bench.decode(&file, 8).err(), Some(Declined::Unsettled));
}

#[test]
fn pixels_match_libjpeg_at_every_reduction() {
    let mut bench = Bench::new(64);
    let picture = photo(Size::new(203, 131), Channels::Rgb, 2);
    let colored = FACTORS.map(|factors| Compression::new(90, factors));
    let others = [ColorModel::Grey, ColorModel::Rgb].map(|model| Compression { model, ..Compression::new(90, (1, 1)) });
    for settings in colored.into_iter().chain(others) {
        let file = jpeg(&picture, settings);
        for reduction in [1, 2, 4, 8] {
            let alike = matches!(settings.factors, (1, 1) | (2, 2)) || (reduction == 1 && settings.factors.0 <= 2);
            let tolerance = if alike { Tolerance::LIBJPEG } else { Tolerance::LIBJPEG_OTHER_CHROMA };
            let what = format!("{settings:?} at 1/{reduction}");
            // libjpeg reduces unevenly sampled chroma further than we do, so there its full-size picture is the measure.
            let means = testing::means(&testing::decode(&file, 1).unwrap(), reduction);
            let wanted = if alike { testing::decode(&file, reduction).unwrap() } else { means };
            tolerance.check(&bench.decode(&file, reduction).unwrap(), &wanted, &what);
        }
    }
}

#[test]
fn pixels_match_the_standards_transform_in_doubles() {
    let mut bench = Bench::new(64);
    let size = Size::new(64, 40);
    let file =
        jpeg(&photo(size, Channels::Rgb, 3), Compression { model: ColorModel::Grey, ..Compression::new(93, (1, 1)) });
    let structure = Structure::read(&file, &Limits::default()).unwrap().0;
    let blocks = serial::coefficients(&file, &structure);
    let basis = |at: u32, wave: usize| {
        (if wave == 0 { 0.125f64.sqrt() } else { 0.5 }) * (f64::from(2 * (at % 8) + 1) * wave as f64 * PI / 16.0).cos()
    };
    let sample = |x: u32, y: u32| {
        let block = &blocks[(y / 8 * size.width / 8 + x / 8) as usize];
        let term = |k: usize| {
            f64::from(block[usize::from(ZIGZAG_OF[k])])
                * f64::from(structure.tables.quantisers[0].unwrap()[k])
                * basis(x, k % 8)
                * basis(y, k / 8)
        };
        128.0 + (0..64).map(term).sum::<f64>()
    };
    for by in [1, 2, 4, 8] {
        let mean = |x: u32, y: u32| {
            (0..by * by).map(|i| sample(x * by + i % by, y * by + i / by)).sum::<f64>() / f64::from(by * by)
        };
        let wanted = Pixels::from_fn(size.in_cells(by), Channels::Rgb, |x, y| [(mean(x, y) + 1e-9).round() as u8; 4]);
        Tolerance::FLOAT_REFERENCE.check(&bench.decode(&file, by).unwrap(), &wanted, &format!("1/{by}"));
    }
}

#[test]
fn a_matrix_profile_is_applied_as_on_the_host() {
    let mut bench = Bench::new(64);
    let plain = jpeg(&photo(Size::new(96, 64), Channels::Rgb, 5), Compression::new(95, (1, 1)));
    for profile in [moxcms::ColorProfile::new_display_p3(), moxcms::ColorProfile::new_adobe_rgb()] {
        let content = [b"ICC_PROFILE\0\x01\x01", &profile.encode().unwrap()[..]].concat();
        let length = (content.len() as u16 + 2).to_be_bytes();
        let file = Bytes::from([&plain[..2], &[0xFF, 0xE2], &length, &content, &plain[2..]].concat());
        let got = bench.decode(&file, 1).unwrap();
        assert!(testing::errors(&got, &testing::decode(&plain, 1).unwrap()).1 > 2.0, "the profile changed nothing");
        // Near the edge of the gamut, the conversion magnifies a level of difference in the decoders.
        Tolerance::LIBJPEG_CONVERTED.check(&got, &testing::decode(&file, 1).unwrap(), "converted");
    }
}

#[test]
fn simulated_unlike_pictures_share_a_batch_and_come_out_as_they_do_alone() {
    let mut bench = Bench::new(64);
    let grey = Compression { model: ColorModel::Grey, restart_interval: 2, ..Compression::new(60, (1, 1)) };
    let files = [(70, 50, Compression::new(90, (2, 2))), (1, 1, Compression::new(50, (2, 1))), (33, 90, grey)]
        .map(|(width, height, settings)| jpeg(&photo(Size::new(width, height), Channels::Rgb, 6), settings));
    let cut_off = files[0].slice(..files[0].len() * 3 / 4);
    let jobs = |bench: &Bench| {
        let cases = [
            (&files[0], 2, "w=20&format=jpeg"),
            (&cut_off, 1, "w=9&format=jpeg"),
            (&files[1], 1, ""),
            (&files[2], 4, "format=jpeg&q=95"),
        ];
        Vec::from(cases.map(|(file, reduction, query)| bench.jpeg_job(file, reduction, query).unwrap()))
    };
    let mut alone = Vec::new();
    for job in jobs(&bench) {
        alone.push(bench.bytes(job));
    }
    assert_eq!(alone.iter().map(Result::is_ok).collect::<Vec<_>>(), [true, false, true, true]);
    assert_eq!(alone, bench.bytes_together(jobs(&bench)));
}

#[test]
fn a_miscompiled_decoder_is_left_out_alone() {
    assert_eq!(left_out_with("MIDDLE 128.002f", "MIDDLE 118.0f").unwrap(), ["jpeg_decode"]);
}
