//! Codes a tile's partitions and blocks (section 5.11), with the contexts of section 8.3.2.

use std::iter::Peekable;
use std::ops::Range;

use super::cdfs::BlockCdfs;
use super::frame::{DELTA_SHIFT, Frame, SMALLEST, SUPERBLOCK, UNIT};
use super::levels::{LevelCoder, Transformed};
use super::lookup::side_class;
use super::mode::{CFL_PRED, DC_PRED, MOST_TURN, Mode, V_PRED};
use super::range_coder::RangeCoder;
use super::square::Square;
use super::tables::MODE_CONTEXTS;
use super::unit::{Listed, Unit};
use crate::codec::lossy::Carrying;
use crate::model::{Cancel, Error, Result};

const PARTITION_NONE: usize = 0;
const PARTITION_SPLIT: usize = 3;
/// The partitions whose chances go to a split, where only a block's upper half is inside, or only its left half.
const SPLIT_OR_HORIZONTAL: [usize; 6] = [2, 3, 4, 6, 7, 9];
const SPLIT_OR_VERTICAL: [usize; 6] = [1, 3, 4, 5, 6, 8];
const DELTA_Q_SMALL: u32 = 3;

/// What the last block in a column or a row of 8-pixel cells leaves for the next.
#[derive(Clone, Copy)]
struct Context {
    side: u8,
    mode: u8,
    is_skipped: bool,
    /// For each plane.
    has_levels: [bool; 3],
    dc_signs: [i8; 3],
}

const OUTSIDE: Context =
    Context { side: u8::MAX, mode: DC_PRED, is_skipped: false, has_levels: [false; 3], dc_signs: [0; 3] };

struct TileWriter<'a> {
    frame: &'a Frame,
    coder: RangeCoder<'a>,
    cdfs: BlockCdfs,
    levels: LevelCoder,
    /// By the frame's columns and rows of cells.
    above: Vec<Context>,
    left: Vec<Context>,
    index: i32,
}

/// For the tile that begins at pixel `left`, `top`.
pub fn write(frame: &Frame, units: &[Unit<'_>], left: u32, top: u32, cancel: &Cancel) -> Result<Vec<u8>> {
    let mut output = Carrying::default();
    let mut writer = TileWriter {
        frame,
        coder: RangeCoder::new(&mut output),
        cdfs: BlockCdfs::new(),
        levels: LevelCoder::new(frame.base_index),
        above: vec![OUTSIDE; frame.coded_width as usize / SMALLEST],
        left: vec![OUTSIDE; frame.coded_height as usize / SMALLEST],
        index: frame.base_index,
    };
    for y in (top..frame.height.min(top + frame.tile_height)).step_by(SUPERBLOCK) {
        for x in (left..frame.width.min(left + frame.tile_width)).step_by(SUPERBLOCK) {
            cancel.check()?;
            let superblock = Square { x: x as usize, y: y as usize, side: SUPERBLOCK };
            writer.put_partition(superblock, true);
            for square in superblock.quarters(frame) {
                let unit = units[square.y / UNIT * frame.units().width as usize + square.x / UNIT];
                let index = unit.luma.record.index.into();
                let written = writer.put_square(square, index, &mut unit.blocks().peekable());
                written.ok_or_else(|| Error::internal("a search's blocks do not fill their unit"))?;
            }
        }
    }
    Ok(writer.coder.finish())
}

impl TileWriter<'_> {
    fn put_square<'a>(
        &mut self,
        square: Square,
        index: i32,
        blocks: &mut Peekable<impl Iterator<Item = (Listed<'a>, Option<Listed<'a>>)>>,
    ) -> Option<()> {
        let is_split = usize::from(blocks.peek()?.0.record.side) < square.side;
        self.put_partition(square, is_split);
        if is_split {
            return square.quarters(self.frame).try_for_each(|quarter| self.put_square(quarter, index, blocks));
        }
        let (luma, chroma) = blocks.next()?;
        self.put_block(square, index, luma, chroma);
        Some(())
    }

    fn neighbours(&self, square: Square) -> [Context; 2] {
        [self.above[square.x / SMALLEST], self.left[square.y / SMALLEST]]
    }

    /// The columns and rows of its cells that are inside the frame.
    fn cells(&self, Square { x, y, side }: Square) -> [Range<usize>; 2] {
        let inside = |start: usize, count: usize| start / SMALLEST..((start + side) / SMALLEST).min(count);
        [inside(x, self.above.len()), inside(y, self.left.len())]
    }

    fn put_partition(&mut self, square: Square, is_split: bool) {
        let [above, left] = self.neighbours(square).map(|other| usize::from(usize::from(other.side) < square.side));
        let context = 2 * left + above;
        if square.side == SMALLEST {
            return self.coder.symbol(PARTITION_NONE, &mut self.cdfs.partition_8[context]);
        }
        let cdf = &mut self.cdfs.partition[side_class(square.side) - 2][context];
        let gathered = match square.halves_inside(self.frame) {
            [true, true] => return self.coder.symbol(if is_split { PARTITION_SPLIT } else { PARTITION_NONE }, cdf),
            [true, false] => SPLIT_OR_HORIZONTAL,
            [false, true] => SPLIT_OR_VERTICAL,
            [false, false] => return,
        };
        self.coder.boolean(true, gathered.into_iter().map(|partition| cdf.chance_of(partition)).sum());
    }

    fn put_block(&mut self, square: Square, index: i32, luma: Listed<'_>, chroma: Option<Listed<'_>>) {
        let [u, v] = chroma.map_or([&[][..]; 2], |chroma| chroma.levels);
        let levels = [luma.levels[0], u, v];
        let mode = luma.record.mode;
        let own = Context {
            side: square.side as u8,
            mode: mode.number,
            is_skipped: levels.iter().all(|levels| levels.is_empty()),
            has_levels: levels.map(|levels| !levels.is_empty()),
            dc_signs: levels.map(|levels| levels.first().map_or(0, |dc| dc.signum() as i8)),
        };
        let neighbours = self.neighbours(square);
        let skipped_neighbours = neighbours.iter().filter(|other| other.is_skipped).count();
        self.coder.symbol(own.is_skipped.into(), &mut self.cdfs.skip[skipped_neighbours]);
        if self.frame.is_color() && square.x.is_multiple_of(SUPERBLOCK) && square.y.is_multiple_of(SUPERBLOCK) {
            self.put_index(index);
        }
        let [above, left] = neighbours.map(|other| usize::from(MODE_CONTEXTS[usize::from(other.mode)]));
        self.coder.symbol(mode.number.into(), &mut self.cdfs.luma_mode[above][left]);
        self.put_turn(mode);
        if let Some(Listed { record, .. }) = chroma {
            self.coder.symbol(record.mode.number.into(), &mut self.cdfs.chroma_mode[usize::from(mode.number)]);
            if record.mode.number == CFL_PRED {
                self.put_alphas(record.alphas);
            }
            self.put_turn(record.mode);
        }
        if !own.is_skipped {
            for (plane, levels) in levels.into_iter().enumerate().take(if chroma.is_some() { 3 } else { 1 }) {
                self.put_residual(square, luma, plane, levels);
            }
        }
        let [columns, rows] = self.cells(square);
        self.above[columns].fill(own);
        self.left[rows].fill(own);
    }

    /// Section 5.11.12.
    fn put_index(&mut self, index: i32) {
        let delta = (index - self.index) >> DELTA_SHIFT;
        let magnitude = delta.unsigned_abs();
        self.index = index;
        self.coder.symbol(magnitude.min(DELTA_Q_SMALL) as usize, &mut self.cdfs.delta_q);
        if magnitude >= DELTA_Q_SMALL {
            let bits = (magnitude - 1).ilog2();
            self.coder.literal(bits - 1, 3);
            self.coder.literal(magnitude - 1, bits);
        }
        if delta != 0 {
            self.coder.literal((delta < 0).into(), 1);
        }
    }

    fn put_turn(&mut self, mode: Mode) {
        if mode.is_direction() {
            let cdf = &mut self.cdfs.angle_delta[usize::from(mode.number - V_PRED)];
            self.coder.symbol((mode.turn + MOST_TURN) as usize, cdf);
        }
    }

    /// Section 5.11.45.
    fn put_alphas(&mut self, alphas: [i16; 2]) {
        let [u, v] = alphas.map(|alpha| usize::from(alpha != 0) + usize::from(alpha > 0));
        self.coder.symbol(3 * u + v - 1, &mut self.cdfs.cfl_signs);
        for (alpha, own, other) in [(alphas[0], u, v), (alphas[1], v, u)] {
            if alpha != 0 {
                self.coder
                    .symbol(usize::from(alpha.unsigned_abs()) - 1, &mut self.cdfs.cfl_alpha[3 * (own - 1) + other]);
            }
        }
    }

    fn put_residual(&mut self, square: Square, luma: Listed<'_>, plane: usize, levels: &[i16]) {
        let [columns, rows] = self.cells(square);
        let sides = [&self.above[columns], &self.left[rows]];
        let signs: i8 = sides.into_iter().flatten().map(|other| other.dc_signs[plane]).sum();
        let sides_with_levels = sides.iter().filter(|side| side.iter().any(|other| other.has_levels[plane])).count();
        let is_chroma = plane > 0;
        let block = Transformed {
            levels,
            side: if is_chroma { square.side >> self.frame.chroma_shift() } else { square.side },
            plane_type: is_chroma.into(),
            sign_context: usize::from(signs != 0) + usize::from(signs > 0),
        };
        self.levels.put_all_zero(&mut self.coder, block, if is_chroma { 1 + sides_with_levels } else { 0 });
        if levels.is_empty() {
            return;
        }
        if !is_chroma && square.side < UNIT {
            let cdf = &mut self.cdfs.tx_type[side_class(square.side) - 1][usize::from(luma.record.mode.number)];
            self.coder.symbol(luma.record.tx_type.into(), cdf);
        }
        self.levels.put_levels(&mut self.coder, block);
    }
}
