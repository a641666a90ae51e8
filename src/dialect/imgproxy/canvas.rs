//! The options that grow the canvas. Each remembers more than takes effect, because a later option may use it.

use super::arguments::{Arguments, LENGTHS};
use super::sizing::Placing;
use crate::model::{Gravity, Padding};

#[derive(Debug, Default)]
pub struct Extension {
    is_on: bool,
    placing: Placing,
}

impl Extension {
    /// A flag, then where to put the picture.
    pub fn set(&mut self, arguments: Arguments<'_>) -> Option<()> {
        self.is_on = arguments.is_on(0);
        let gravity = arguments.after(1);
        if !gravity.is_empty() {
            self.placing = gravity.placing(self.placing)?;
        }
        (self.placing.gravity != Gravity::Smart).then_some(())
    }

    /// `None` for a picture that is not extended.
    pub fn placing(&self) -> Option<Placing> {
        self.is_on.then_some(self.placing)
    }
}

#[derive(Debug, Default)]
pub struct GivenPadding {
    top: Option<u32>,
    right: Option<u32>,
    bottom: Option<u32>,
    left: Option<u32>,
}

impl GivenPadding {
    /// As in CSS, the right and the bottom follow the top unless they are given, and the left follows the right.
    pub fn set(&mut self, arguments: Arguments<'_>) -> Option<()> {
        let arguments = arguments.at_most(4)?;
        self.top = arguments.optional_number(0, LENGTHS)?.or(self.top);
        self.right = arguments.optional_number(1, LENGTHS)?.or(self.top).or(self.right);
        self.bottom = arguments.optional_number(2, LENGTHS)?.or(self.top).or(self.bottom);
        self.left = arguments.optional_number(3, LENGTHS)?.or(self.right).or(self.left);
        Some(())
    }

    pub fn padding(&self) -> Padding {
        Padding {
            top: self.top.unwrap_or(0),
            right: self.right.unwrap_or(0),
            bottom: self.bottom.unwrap_or(0),
            left: self.left.unwrap_or(0),
        }
    }
}
