use super::*;
use crate::gpu::sabotage::Poison;
use crate::testing::{mutate, setting};

/// Whatever the device returns for a damaged file is the same whatever its memory held before, so none of that gets
/// out; and libjpeg finds no data missing in any file that the device accepts.
#[test]
fn simulated_damaged_files_get_nothing_from_poisoned_pools() {
    let mut bench = Bench::new(4);
    let mut random = fastrand::Rng::with_seed(setting("SEED", 1));
    let files =
        [((2, 2), 0, false), ((2, 1), 2, true), ((1, 1), 0, true)].map(|(factors, restart_interval, optimised)| {
            jpeg(
                &photo(Size::new(56, 40), Channels::Rgb, 1),
                Compression { restart_interval, optimised, ..Compression::new(95, factors) },
            )
        });
    let mut accepted = 0;
    let mut declined = 0;
    for round in 0..setting("MUTATIONS", 400) {
        let file = mutate(&files[random.usize(..files.len())], &mut random);
        let reduction = 1 << random.u32(..4);
        let query = if random.bool() { "w=6&h=6" } else { "w=24&h=24&format=jpeg" };
        let Some(job) = bench.jpeg_job(&file, reduction, query).ok().filter(|job| job.fits(&bench.gpu.capacity()))
        else {
            continue;
        };
        bench.poison(Poison::Byte(0));
        let clean = bench.bytes(job).ok();
        let poisons = [Poison::Byte(0xFF), Poison::Byte(0xA5), Poison::Byte(0xD1), Poison::Noise { seed: round }];
        bench.poison(poisons[random.usize(..poisons.len())]);
        let poisoned = bench.bytes(bench.jpeg_job(&file, reduction, query).unwrap()).ok();
        assert_eq!(clean, poisoned, "round {round}: {}", hex::encode(&file));
        if clean.is_some() {
            let lost_data = testing::decode(&file, 1).err().filter(|error| error.detail.contains("Corrupt JPEG data"));
            assert!(lost_data.is_none(), "round {round}: {lost_data:?}: {}", hex::encode(&file));
            accepted += 1;
        } else {
            declined += 1;
        }
    }
    println!("{accepted} accepted, {declined} declined");
    assert!(accepted > 0 && declined > 0);
}

/// A file of two MCUs, without and with a restart marker between them, and where its scan begins.
fn small_files() -> [(Bytes, usize); 2] {
    [0, 1].map(|restart_interval| {
        let settings = Compression { restart_interval, ..Compression::new(70, (2, 2)) };
        let file = jpeg(&photo(Size::new(32, 16), Channels::Rgb, 2), settings);
        let start = Structure::read(&file, &Limits::default()).unwrap().0.data_offset;
        (file, start)
    })
}

#[test]
fn a_file_cut_anywhere_in_its_scan_is_declined() {
    let mut bench = Bench::new(4);
    bench.poison(Poison::Byte(0));
    for (file, start) in small_files() {
        let whole = bench.decode(&file, 1).unwrap();
        for end in start..file.len() - 2 {
            assert_eq!(bench.decode(&file.slice(..end), 1).err(), Some(Declined::Damaged), "{end} of {}", file.len());
        }
        assert_eq!(bench.decode(&file.slice(..file.len() - 2), 1), Ok(whole), "a file that lacks only its end marker");
    }
}

#[test]
fn a_restart_marker_anywhere_before_its_place_is_declined() {
    let mut bench = Bench::new(4);
    bench.poison(Poison::Byte(0));
    for (file, start) in small_files() {
        let place = start + file[start..].windows(2).position(|pair| pair[0] == 0xFF && pair[1] != 0).unwrap();
        for at in start..place - 1 {
            for marker in [&[0xFF, 0xD0][..], &[0xFF, 0xFF, 0xD0]] {
                let added = [&file[..at], marker, &file[at..]].concat();
                let moved = [&file[..at], marker, &file[at..place], &file[place + 2..]].concat();
                let cut_short = [&file[..at], marker, &file[at..at.midpoint(place)]].concat();
                for damaged in [added, moved, cut_short] {
                    assert_eq!(bench.decode(&damaged.into(), 1).err(), Some(Declined::Damaged), "{at} of {place}");
                }
            }
        }
    }
}
