//! Tells from libjpeg's warnings whether picture data is lost, and whether that is a cut which may be read.

use std::cell::Cell;
use std::ffi::c_int;

use mozjpeg_sys as sys;

use super::messages::{DATA_ENDED, DATA_LOST};

pub struct Losses {
    /// Arithmetic data may rightly end early. So if no marker follows it, to ask for more is to have met a cut.
    is_bare_arithmetic: bool,
    /// The first row of MCUs in which a cut is accepted.
    earliest_cut: Option<u32>,
    /// Huffman data is read a little ahead, so this alone means no loss.
    has_reached_end: Cell<bool>,
    cut_row: Cell<Option<u32>>,
}

impl Losses {
    pub fn new(is_bare_arithmetic: bool, earliest_cut: Option<u32>) -> Self {
        Self { is_bare_arithmetic, earliest_cut, has_reached_end: Cell::new(false), cut_row: Cell::new(None) }
    }

    /// Takes in a warning about a row of MCUs, and says whether libjpeg may go on.
    pub fn accept(&self, code: c_int, row: u32) -> bool {
        // After a cut, libjpeg warns about the zeros that it has made up.
        if self.cut_row.get().is_some() {
            return true;
        }
        let is_cut = if code == sys::JWRN_JPEG_EOF {
            self.has_reached_end.set(true);
            self.is_bare_arithmetic
        } else {
            self.has_reached_end.get() && DATA_ENDED.contains(&code)
        };
        if !is_cut {
            return !DATA_LOST.contains(&code);
        }
        let is_accepted = self.earliest_cut.is_some_and(|earliest| row >= earliest);
        if is_accepted {
            self.cut_row.set(Some(row));
        }
        is_accepted
    }

    /// The row of MCUs with the cut, once one has been accepted.
    pub fn cut_row(&self) -> Option<u32> {
        self.cut_row.get()
    }
}
