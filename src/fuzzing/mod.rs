//! Our own parsers as functions of arbitrary bytes, for `fuzz/` and for a quick seeded pass in the tests.
//! Each must return without a panic.

mod jpeg;
mod options;
mod pictures;
mod texts;

use std::sync::LazyLock;

pub use jpeg::jpeg;
pub use options::options;
pub use pictures::pictures;
pub use texts::texts;

use crate::model::Limits;

static LIMITS: LazyLock<Limits> = LazyLock::new(Limits::default);
