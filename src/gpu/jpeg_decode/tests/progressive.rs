//! libjpeg writes the same coefficients into a baseline and a progressive file. So the baseline kernels, which are held to
//! a serial decoder, are the oracle.

use super::*;
use crate::codec::jpeg::native;
use crate::gpu::sabotage::Poison;
use crate::model::Cancel;
use crate::testing::{mutate, setting};

fn progressive(picture: &Pixels, settings: Compression) -> Bytes {
    jpeg(picture, Compression { progressive: true, ..settings })
}

#[test]
fn pixels_equal_those_of_the_baseline_file() {
    let mut bench = Bench::new(256);
    bench.poison(Poison::Noise { seed: 1 });
    let size = Size::new(203, 131);
    let pictures = [photo(size, Channels::Rgb, 1), noise(size, 2), on_white(Size::new(2100, 1100), Size::new(9, 9))];
    for (index, picture) in pictures.iter().enumerate() {
        let colored = FACTORS.map(|factors| Compression::new(90, factors));
        let others = [ColorModel::Grey, ColorModel::Rgb].map(|model| Compression { model, ..colored[0] });
        for settings in colored.into_iter().chain(others).step_by(1 + index) {
            // Scans are only skipped at a reduction, and with fine steps.
            for (quality, restart_interval, reduction) in [(100, 0, 1), (85, 7, 1), (30, 1, 2), (50, 0, 8)] {
                let settings = Compression { quality, restart_interval, ..settings };
                let wanted = bench.decode(&jpeg(picture, Compression { restart_interval: 3, ..settings }), reduction);
                let got = bench.decode(&progressive(picture, settings), reduction).unwrap();
                let Ok(wanted) = wanted else { panic!("the baseline file: {settings:?}") };
                assert!(got == wanted, "picture {index}, {settings:?}");
            }
        }
    }
}

#[test]
fn both_engines_skip_the_same_bits() {
    let mut bench = Bench::new(64);
    let picture = photo(Size::new(203, 131), Channels::Rgb, 1);
    let settings = Compression::new(75, (2, 2));
    let file = progressive(&picture, settings);
    let structure = Structure::read(&file, &Limits::default()).unwrap().0;
    for reduction in [2, 4] {
        let got = bench.decode(&file, reduction).unwrap();
        let hosts = native::decode(&file, &structure, reduction, &Cancel::default()).unwrap();
        Tolerance::ENGINES.check(&got, &hosts, "the host's");
        let unskipped = bench.decode(&jpeg(&picture, settings), reduction).unwrap();
        assert!(testing::errors(&got, &unskipped).1 > 0.3, "nothing was skipped");
    }
}

#[test]
fn simulated_progressive_and_baseline_files_share_a_batch() {
    let mut bench = Bench::new(16);
    let picture = photo(Size::new(37, 29), Channels::Rgb, 1);
    let settings = Compression { restart_interval: 2, ..Compression::new(92, (2, 2)) };
    let files = [progressive(&picture, settings), jpeg(&picture, settings), progressive(&picture, settings)];
    bench.poison(Poison::Byte(0xFF));
    let results = bench.bytes_together(files.iter().map(|file| bench.jpeg_job(file, 1, "").unwrap()).collect());
    assert!(results.iter().all(|result| result.is_ok() && *result == results[1]));
}

/// The skim accepts no file that the host's decoder does not, and the kernels then find the same picture in it.
#[test]
fn simulated_damaged_scans_are_read_as_the_host_reads_them_on_poisoned_pools() {
    let mut bench = Bench::new(4);
    let mut random = fastrand::Rng::with_seed(setting("SEED", 1));
    let picture = photo(Size::new(40, 24), Channels::Rgb, 1);
    let files = [0, 2].map(|restart_interval| {
        progressive(&picture, Compression { restart_interval, ..Compression::new(95, (1, 1)) })
    });
    let mut accepted = 0;
    // Most are declined on the host, which costs a simulator nothing.
    for round in 0..5 * setting("MUTATIONS", 400) {
        let file = mutate(&files[random.usize(..files.len())], &mut random);
        let reduction = 1 << random.u32(..2);
        let Ok(job) = bench.jpeg_job(&file, reduction, "") else { continue };
        if !job.fits(&bench.gpu.capacity()) {
            continue;
        }
        bench.poison(Poison::Byte(0));
        let Ok(clean) = bench.decode(&file, reduction) else { continue };
        bench.poison(Poison::Noise { seed: round });
        assert!(bench.decode(&file, reduction).unwrap() == clean, "round {round}: {}", hex::encode(&file));
        let structure = Structure::read(&file, &Limits::default()).unwrap().0;
        if structure.components.iter().all(|component| component.h * component.v == 1) {
            let hosts = native::decode(&file, &structure, reduction, &Cancel::default());
            Tolerance::LIBJPEG.check(&clean, &hosts.expect("the host reads it"), &format!("round {round}"));
            accepted += 1;
        }
    }
    assert!(accepted > 0);
}
