//! The `trim` option. A later one forgets the colour, but keeps the flags that it omits.

use super::arguments::{Arguments, hex_color};
use crate::model::{Border, Reference, Trim};

#[derive(Debug, Default)]
pub struct GivenTrim {
    border: Option<Border>,
    is_even_across: bool,
    is_even_down: bool,
}

impl GivenTrim {
    /// `threshold:color:equal_horizontal:equal_vertical`. An empty threshold turns trimming off.
    pub fn set(&mut self, arguments: Arguments<'_>) -> Option<()> {
        let arguments = arguments.at_most(4)?;
        self.border = None;
        if let Some(threshold) = arguments.optional_number(0, 0.0..=f64::INFINITY)? {
            let reference = match arguments.given(1) {
                Some(hex) => Reference::Color(hex_color(hex)?),
                None => Reference::TopLeft,
            };
            self.border = Some(Border { reference, ..Border::like_top_left(threshold as u16) });
        }
        self.is_even_across = arguments.flag(2).unwrap_or(self.is_even_across);
        self.is_even_down = arguments.flag(3).unwrap_or(self.is_even_down);
        Some(())
    }

    pub fn trim(&self) -> Option<Trim> {
        Some(Trim { border: self.border?, is_even_across: self.is_even_across, is_even_down: self.is_even_down })
    }
}
