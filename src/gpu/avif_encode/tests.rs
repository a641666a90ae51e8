use std::collections::BTreeSet;

use fastrand::Rng;

use super::task::{Searched, Task};
use crate::codec::avif::av1::mode::{LUMA_MODES, MOST_TURN, TX_TYPES};
use crate::codec::avif::av1::tests::with_random_tiles;
use crate::codec::avif::units;
use crate::gpu::lossy::tests::{by_lot, job, searched};
use crate::gpu::sabotage::Sabotage;
use crate::gpu::tests::{Bench, left_out_with};
use crate::model::{Channels, Size};
use crate::testing::{harsh_noise, photo, setting};

/// Costs spread over many doublings, so that four quarters are often cheaper than their whole.
fn choosing_by_lot() -> Sabotage {
    let rank = format!("return 100.0f * {} + 0.0f * native_divide(", by_lot("hadamard_costs[entry] + entry"));
    let cost = format!("return exp2(30.0f * {}) + 0.0f * shared->costs[trial]", by_lot("shared->costs[trial] + trial"));
    Sabotage::miscompiling("return native_divide(", &rank).also_miscompiling("return shared->costs[trial]", &cost)
}

#[derive(Default)]
struct Seen {
    sides: BTreeSet<u8>,
    modes: BTreeSet<u8>,
    turns: BTreeSet<i8>,
    tx_types: BTreeSet<u8>,
    chroma_modes: BTreeSet<u8>,
    indices: BTreeSet<u16>,
}

impl Seen {
    fn add(&mut self, found: &mut Searched) {
        for unit in units(&found.frames[0], &mut found.stream.words()).unwrap() {
            self.indices.insert(unit.luma.record.index);
            for (luma, chroma) in unit.blocks() {
                self.sides.insert(luma.record.side);
                self.modes.insert(luma.record.mode.number);
                self.turns.insert(luma.record.mode.turn);
                self.tx_types.insert(luma.record.tx_type);
                self.chroma_modes.insert(chroma.unwrap().record.mode.number);
            }
        }
    }
}

#[test]
fn random_partitions_modes_indices_and_tiles_give_the_twins_pixels() {
    let mut bench = Bench::with(128, 1, choosing_by_lot());
    let mut random = Rng::with_seed(setting("SEED", 1));
    let mut seen = Seen::default();
    for case in 0..setting("FRAMES", 40) {
        let size = Size::new(random.u32(1..230), random.u32(1..230));
        let picture = if case % 4 == 0 { harsh_noise(size, case) } else { photo(size, Channels::Rgba, case) };
        let query = format!("format=avif&q={}&subsampling={}", random.u8(1..=100), [420, 444][random.usize(..2)]);
        let mut job = job(&bench, &picture, &query);
        for frame in &mut job.encode_task::<Task>().descriptor.frames {
            *frame = with_random_tiles(*frame, &mut random);
        }
        let mut found: Searched = searched(&mut bench, job);
        seen.add(&mut found);
        assert!(found.replay().is_some(), "case {case}: {size}, {query}");
    }
    assert_eq!(seen.sides, [8, 16, 32].into());
    assert_eq!(seen.turns, (-MOST_TURN..=MOST_TURN).collect());
    assert_eq!(
        [seen.modes.len(), seen.chroma_modes.len(), seen.tx_types.len()],
        [LUMA_MODES, LUMA_MODES + 1, TX_TYPES]
    );
    assert!(seen.indices.len() > 20, "{:?}", seen.indices);
}

#[test]
fn a_search_predicts_from_the_twins_pixels_at_any_shape() {
    let mut bench = Bench::new(256);
    for size in [Size::new(1, 1), Size::new(500, 330), Size::new(8300, 3), Size::new(2, 3000)] {
        let job = job(&bench, &photo(size, Channels::Rgba, 1), "format=avif");
        assert!(searched::<Searched>(&mut bench, job).replay().is_some(), "{size}");
    }
}

#[test]
fn a_pass_that_reconstructs_other_pixels_is_left_out_alone() {
    assert_eq!(left_out_with("((residual + 8) >> 4)", "((residual + 7) >> 4)").unwrap(), ["avif_encode"]);
}
