//! Holds our reconstruction equal to that of dav1d and of libaom, whose programs must be installed.

use std::process::Command;

use fastrand::Rng;

use super::frame::{self, DELTA_SHIFT, FULL_CHROMA, Frame, MOST_DELTAS, SMALLEST, SUPERBLOCK, UNIT, tile_log2};
use super::mode::{CFL_PRED, DCT_DCT, LUMA_MODES, MOST_CFL_ALPHA, MOST_TURN, Mode, TX_TYPES};
use super::partition::block_of;
use super::predict::{Grid, add_detail, luma_detail};
use super::quantise::Quantiser;
use super::reconstruct::{Reconstruction, paint, predicted};
use super::square::{Square, by_side};
use super::transform::{forward, residual};
use super::unit::{Block, Part, take_all};
use super::{replay, search, write};
use crate::codec::lossy::Plane;
use crate::codec::lossy::activity::Activity;
use crate::codec::lossy::yuv::Source;
use crate::model::lanes::with_simd;
use crate::model::{Cancel, Channels, Pixels, Size, Subsampling};
use crate::testing::{harsh_noise, photo, setting};

const DAV1D: &[&str] = &["dav1d", "--quiet", "--demuxer", "section5", "--muxer", "yuv", "--input"];
const DAV1D_UNFILTERED: &[&str] =
    &["dav1d", "--quiet", "--inloopfilters", "none", "--demuxer", "section5", "--muxer", "yuv", "--input"];
const LIBAOM: &[&str] = &["aomdec", "--rawvideo"];

/// The planes one after another. Of a frame without colour, only the first.
fn decode(decoder: &[&str], frame: &Frame, obus: &[u8]) -> Vec<u8> {
    const TEMPORAL_DELIMITER: &[u8] = &[0x12, 0];
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("frame.obu");
    let output = folder.path().join("frame.yuv");
    std::fs::write(&input, [TEMPORAL_DELIMITER, obus].concat()).unwrap();
    let run = Command::new(decoder[0]).args(&decoder[1..]).arg(&input).arg("-o").arg(&output).output();
    let run = run.unwrap_or_else(|error| panic!("{} (Debian: dav1d, aom-tools): {error}", decoder[0]));
    assert!(run.status.success(), "{}: {}", decoder[0], String::from_utf8_lossy(&run.stderr));
    let mut planes = std::fs::read(output).unwrap();
    if !frame.is_color() {
        planes.truncate(frame.size().area() as usize);
    }
    planes
}

fn cropped(frame: &Frame, Reconstruction { luma, chroma }: &Reconstruction) -> Vec<u8> {
    let chroma_size = frame.size().in_cells(1 << frame.chroma_shift());
    let mut all = Vec::new();
    for (plane, size) in [(luma, frame.size())].into_iter().chain(chroma.iter().map(|plane| (plane, chroma_size))) {
        for y in 0..size.height as usize {
            all.extend_from_slice(&plane.row(y)[..size.width as usize]);
        }
    }
    all
}

/// Codes a picture with partitions, modes and types that are drawn by lot. Its levels are the picture's, since the
/// specification asks that they keep the transforms in range.
struct RandomSearch<'a> {
    random: &'a mut Rng,
    frame: &'a Frame,
    source: &'a Source,
    planes: Reconstruction,
}

impl RandomSearch<'_> {
    fn stream(mut self) -> Vec<u32> {
        let superblocks = self.frame.superblocks();
        let indices: Vec<i32> = (0..superblocks.area()).map(|_| self.index()).collect();
        let mut stream = Vec::new();
        for unit in Square::units(self.frame) {
            let index = indices[unit.y / SUPERBLOCK * superblocks.width as usize + unit.x / SUPERBLOCK];
            let squares = self.partition(unit);
            let mut parts = [Vec::new(), Vec::new()];
            let mut checksums = [0; 2];
            for &square in &squares {
                by_side!(square.side, add_luma(&mut self, square, index, &mut parts[0]));
                if self.frame.is_color() {
                    by_side!(
                        square.side >> self.frame.chroma_shift(),
                        add_chroma(&mut self, square, index, &mut parts[1])
                    );
                }
                let [luma, chroma] = self.planes.checksums(self.frame, square);
                checksums = [checksums[0] + luma, checksums[1] + chroma];
            }
            for (blocks, checksum) in parts.iter().zip(checksums).filter(|(blocks, _)| !blocks.is_empty()) {
                Part { checksum, index: index as u16, blocks: squares.len() as u16 }.append_to(&mut stream, blocks);
            }
        }
        stream
    }

    fn index(&mut self) -> i32 {
        let index = self.frame.base_index + (self.random.i32(-MOST_DELTAS..=MOST_DELTAS) << DELTA_SHIFT);
        if self.frame.is_color() && (1..=255).contains(&index) { index } else { self.frame.base_index }
    }

    fn partition(&mut self, square: Square) -> Vec<Square> {
        if square.side == SMALLEST || !square.must_split(self.frame) && self.random.bool() {
            return vec![square];
        }
        square.quarters(self.frame).flat_map(|quarter| self.partition(quarter)).collect()
    }

    fn mode(&mut self, square: Square) -> Mode {
        let mut mode = Mode::plain(self.random.u8(..LUMA_MODES as u8));
        if mode.is_direction() {
            mode.turn = self.random.i8(-MOST_TURN..=MOST_TURN);
        }
        if mode.reads_below_left() && square.is_ahead_of_below_left(self.frame) { self.mode(square) } else { mode }
    }

    /// At the lowest price, a block has no levels.
    fn error_price(&mut self) -> f32 {
        [0.0, 1.0, 10.0, 1000.0][self.random.usize(..4)]
    }
}

fn levels_for<const N: usize>(
    source: &Plane<i16>,
    square: Square,
    prediction: &Grid<i16, N>,
    quantiser: Quantiser,
    tx_type: u8,
    error_price: f32,
) -> Vec<i16> {
    let left_over = residual(&block_of::<N>(source, square), prediction);
    quantiser.quantise(&with_simd!(simd => forward(simd, &left_over, tx_type)), tx_type, error_price)
}

fn add_luma<const N: usize>(search: &mut RandomSearch<'_>, square: Square, index: i32, blocks: &mut Vec<u32>) {
    let mode = search.mode(square);
    let tx_type = if N == UNIT { DCT_DCT } else { search.random.u8(..TX_TYPES as u8) };
    let quantiser = Quantiser::luma(search.frame, index);
    let prediction = predicted::<N>(&search.planes.luma, search.frame, square, mode);
    let levels = levels_for(&search.source.luma, square, &prediction, quantiser, tx_type, search.error_price());
    paint(&mut search.planes.luma, square, &prediction, quantiser, tx_type, &levels);
    Block { side: N as u8, tx_type, mode, ends: [levels.len() as u16, 0], alphas: [0; 2] }
        .append_to(blocks, [&levels, &[]]);
}

fn add_chroma<const N: usize>(search: &mut RandomSearch<'_>, square: Square, index: i32, blocks: &mut Vec<u32>) {
    let alphas = [(); 2].map(|()| search.random.i32(-MOST_CFL_ALPHA..=MOST_CFL_ALPHA) as i16);
    let mode = if alphas != [0; 2] && search.random.u8(..4) == 0 { Mode::plain(CFL_PRED) } else { search.mode(square) };
    let tx_type = mode.tx_type(N);
    let quantiser = Quantiser::chroma(search.frame, index);
    let levels = [0, 1].map(|which| {
        let mut prediction = predicted::<N>(&search.planes.chroma[which], search.frame, square, mode);
        if mode.number == CFL_PRED {
            prediction = add_detail(&prediction, &luma_detail(&search.planes.luma, square), alphas[which]);
        }
        let levels =
            levels_for(&search.source.chroma[which], square, &prediction, quantiser, tx_type, search.error_price());
        paint(&mut search.planes.chroma[which], square, &prediction, quantiser, tx_type, &levels);
        levels
    });
    let ends = levels.each_ref().map(|levels| levels.len() as u16);
    Block { side: square.side as u8, tx_type, mode, ends, alphas }.append_to(blocks, [&levels[0], &levels[1]]);
}

/// Cuts a small frame into tiles by lot.
pub fn with_random_tiles(frame: Frame, random: &mut Rng) -> Frame {
    let superblocks = frame.superblocks();
    frame.with_tiles([superblocks.width, superblocks.height].map(|count| random.u32(..=tile_log2(1, count))))
}

fn source_of(picture: &Pixels, subsampling: Subsampling) -> Source {
    Source::new(picture, frame::planes(Some(subsampling)), &Cancel::default()).unwrap()
}

/// The frame's OBUs, and what a decoder should make of them before it filters.
#[track_caller]
fn written(frame: &Frame, stream: &[u32]) -> (Vec<u8>, Vec<u8>) {
    let units = take_all(frame, &mut &stream[..]).unwrap();
    let (planes, agrees) = replay(frame, &units);
    assert!(agrees, "a replay of {}", frame.size());
    (write(frame, &units, Default::default(), &Cancel::default()).unwrap(), cropped(frame, &planes))
}

#[test]
fn random_partitions_modes_indices_and_tiles_decode_to_our_reconstruction() {
    let mut random = Rng::with_seed(setting("SEED", 1));
    for case in 0..setting("FRAMES", 120) {
        let longest = [20, 100, 330][random.usize(..3)];
        let size = Size::new(random.u32(1..longest), random.u32(1..longest));
        let chroma = random.u32(..=FULL_CHROMA);
        let frame = with_random_tiles(Frame::unfiltered(size, chroma, random.i32(1..=255)), &mut random);
        let frame = Frame { chroma_deltas: [(); 2].map(|()| random.i32(-63..=63)), ..frame };
        let picture = if random.bool() { photo(size, Channels::Rgb, case) } else { harsh_noise(size, case) };
        let source = source_of(&picture, if chroma == FULL_CHROMA { Subsampling::None } else { Subsampling::Half });
        let planes = Reconstruction::new(&frame);
        let stream = RandomSearch { random: &mut random, frame: &frame, source: &source, planes }.stream();
        let (obus, ours) = written(&frame, &stream);
        for decoder in [DAV1D, LIBAOM] {
            assert!(decode(decoder, &frame, &obus) == ours, "{} differs in case {case}", decoder[0]);
        }
    }
}

#[track_caller]
fn check_search(frame: &Frame, luma: &Plane<i16>, chroma: &[Plane<i16>], activity: &Activity) {
    let what = format!("{} at index {}", frame.size(), frame.base_index);
    let (obus, ours) = written(frame, &search(frame, luma, chroma, activity, &Cancel::default()).unwrap());
    assert!(decode(DAV1D_UNFILTERED, frame, &obus) == ours, "{what}");
    assert!(decode(DAV1D, frame, &obus) == decode(LIBAOM, frame, &obus), "with the filters: {what}");
}

#[test]
fn a_search_predicts_from_the_pixels_that_decoders_have() {
    for size in [Size::new(1, 1), Size::new(33, 71), Size::new(150, 70)] {
        let checkers = Pixels::from_fn(size, Channels::Rgb, |x, y| [255 * ((x / 3 + y / 5) % 2) as u8; 4]);
        for picture in [photo(size, Channels::Rgba, 1), harsh_noise(size, 2), checkers] {
            for (quality, subsampling) in [(1, Subsampling::None), (60, Subsampling::Half), (100, Subsampling::None)] {
                let source = source_of(&picture, subsampling);
                let activity = Activity::of(&source, size);
                check_search(&Frame::color(size, quality, subsampling), &source.luma, &source.chroma, &activity);
                check_search(
                    &Frame::alpha(size, quality),
                    source.alpha.as_ref().unwrap_or(&source.luma),
                    &[],
                    &activity,
                );
            }
        }
    }
}

/// Bars that a flat area above cannot predict bring the rows' transforms nearest to their 16 bits.
#[test]
fn saturated_bars_at_the_coarsest_steps_keep_the_transforms_in_range() {
    let mut random = Rng::with_seed(setting("SEED", 1));
    let size = Size::new(2048, 256);
    let bars: Vec<bool> = (0..size.width * size.height / 32).map(|_| random.u8(..4) > 0).collect();
    for colors in [[[0, 0, 255, 255], [255, 255, 0, 255]], [[0, 0, 0, 255], [255; 4]]] {
        let picture = Pixels::from_fn(size, Channels::Rgb, |x, y| {
            colors[usize::from(y % 32 >= 16 && bars[(y / 32 * size.width + x) as usize])]
        });
        let source = source_of(&picture, Subsampling::None);
        let frame = Frame::color(size, 1, Subsampling::None);
        check_search(&frame, &source.luma, &source.chroma, &Activity::of(&source, size));
    }
}

#[test]
fn a_frame_that_is_too_wide_for_one_tile_has_several() {
    let size = Size::new(8300, 9);
    let source = source_of(&photo(size, Channels::Rgb, 1), Subsampling::Half);
    let frame = Frame::color(size, 60, Subsampling::Half);
    assert_eq!(frame.tile_shifts, [2, 0]);
    check_search(&frame, &source.luma, &source.chroma, &Activity::of(&source, size));
}
