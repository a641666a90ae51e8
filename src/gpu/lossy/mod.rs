//! What the passes for WebP and AVIF share: the kernels before a search, which make its planes, and those after it,
//! which pack its stream. Each pass has them in its own program.

pub mod layout;
mod room;
mod self_test;
#[cfg(test)]
pub mod tests;

pub use self::room::{Parts, Room, Stream};
pub use self::self_test::self_test;

use self::layout::{ITEMS_A_PART, Planes};
use super::pass::ToEncode;
use super::runtime::Argument::{Image, Params, Results, Word, Work};
use super::runtime::layout::{GROUP, words_of};
use super::runtime::{Context, Grid, Kernel, Program, Recording, Result, StreamArea, sources};
use crate::codec::lossy::activity::{self, CELL};
use crate::codec::lossy::yuv::{self, COARSE_CELL, FINE_CELL};
use crate::model::Size;

const SOURCE: &str =
    sources!("lossy/planes.cl", "lossy/hidden.cl", "lossy/yuv.cl", "lossy/activity.cl", "lossy/pack.cl");

pub struct Kernels {
    clear_outcome: Kernel,
    sum_fine_cells: Kernel,
    sum_coarse_cells: Kernel,
    convert_pixels: Kernel,
    halve_chroma: Kernel,
    correct_luma: Kernel,
    measure_activity: Kernel,
    place_parts: Kernel,
    copy_parts: Kernel,
}

/// A batch's pictures, whose descriptors begin at word `first` of the parameters.
pub struct Described {
    pub all: Vec<Planes>,
    pub first: u32,
}

impl Kernels {
    /// Builds a pass's program, with these kernels before its own.
    pub fn build(context: &Context, declarations: &[String], source: &str) -> Result<(Self, Program)> {
        let shared = [yuv::declarations(), activity::declarations(), layout::declarations()];
        let program = context.compile(&(shared.concat() + &declarations.concat()), &[SOURCE, source].concat())?;
        let kernels = Self {
            clear_outcome: program.kernel("clear_outcome")?,
            sum_fine_cells: program.kernel("sum_fine_cells")?,
            sum_coarse_cells: program.kernel("sum_coarse_cells")?,
            convert_pixels: program.kernel("convert_pixels")?,
            halve_chroma: program.kernel("halve_chroma")?,
            correct_luma: program.kernel("correct_luma")?,
            measure_activity: program.kernel("measure_activity")?,
            place_parts: program.kernel("place_parts")?,
            copy_parts: program.kernel("copy_parts")?,
        };
        Ok((kernels, program))
    }

    /// Puts the pictures in the order of their descriptors, and makes their planes.
    pub fn record_planes<T: AsRef<Room>>(
        &self,
        recording: &mut Recording,
        pictures: &mut [ToEncode<'_, T>],
        streams: StreamArea,
    ) -> Described {
        pictures.sort_by_key(|picture| picture.source.image.id());
        let describe = |ToEncode { task, place, source }: &ToEncode<'_, T>| Planes {
            work: place.work,
            result: place.results,
            top: source.top,
            streams: streams.at,
            ..task.as_ref().planes
        };
        let all: Vec<Planes> = pictures.iter().map(describe).collect();
        let first = recording.add_params(&all);
        recording.launch(&self.clear_outcome, Grid::one_group_each(all.len()), [Params, Word(first), Results]);

        let mut done = 0;
        for in_one_image in pictures.chunk_by(|a, b| a.source.image.id() == b.source.image.id()) {
            let own = &all[done..][..in_one_image.len()];
            let own_first = Word(first + done as u32 * words_of::<Planes>() as u32);
            let image = Image(in_one_image[0].source.image.clone());
            if own.iter().any(|planes| planes.has_alpha == 1) {
                let arguments = [Params, own_first.clone(), Work, Results, image.clone()];
                recording.launch(&self.sum_fine_cells, cells(own, FINE_CELL), arguments);
                recording.launch(&self.sum_coarse_cells, cells(own, COARSE_CELL), [Params, own_first.clone(), Work]);
            }
            recording.launch(&self.convert_pixels, cells(own, 1), [Params, own_first, Work, image]);
            done += own.len();
        }
        recording.launch(&self.halve_chroma, cells_in_line(&all, 2), [Params, Word(first), Work, Results]);
        recording.launch(&self.correct_luma, cells_in_line(&all, 1), [Params, Word(first), Work, Results]);
        recording.launch(&self.measure_activity, cells_in_line(&all, CELL as u32), [Params, Word(first), Work]);
        Described { all, first }
    }

    pub fn record_packing(&self, recording: &mut Recording, Described { all, first }: &Described) {
        let groups = |planes: &Planes| (planes.color_parts + planes.alpha_parts).div_ceil(GROUP / ITEMS_A_PART);
        recording.launch(&self.place_parts, Grid::one_group_each(all.len()), [Params, Word(*first), Work, Results]);
        recording.launch(&self.copy_parts, Grid::lines(all.iter().map(groups)), [Params, Word(*first), Work, Results]);
    }
}

/// A work-item for each square of this side.
fn cells(all: &[Planes], side: u32) -> Grid {
    Grid::tiles(all.iter().map(|planes| planes.padded_size().in_cells(side)))
}

/// The same by rows, in one line. Tiles would span the width of the widest picture and the height of the tallest.
fn cells_in_line(all: &[Planes], side: u32) -> Grid {
    Grid::lines(all.iter().map(|planes| planes.padded_size().in_cells(side).area().div_ceil(GROUP.into()) as u32))
}

/// How many diagonals a wavefront over these squares has. A square's diagonal is its column and twice its row.
pub fn diagonals(squares: Size) -> u32 {
    squares.width + 2 * (squares.height - 1)
}

pub fn squares_on_diagonal(squares: Size, diagonal: u32) -> u32 {
    let first_row = (diagonal + 2).saturating_sub(squares.width) / 2;
    (diagonal / 2 + 1).min(squares.height).saturating_sub(first_row)
}
