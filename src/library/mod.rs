//! The engine for Rust programs, without HTTP. Its types are its own, so that the inner ones are free to change.

mod engine;
mod error;
mod options;
mod resized;
#[cfg(test)]
mod tests;
mod values;

pub use self::engine::Engine;
pub use error::{Error, ErrorKind};
pub use options::Options;
pub use resized::Resized;
pub use values::{ColorSpace, Filter, Fit, Flip, Format, Gravity, Metadata, Subsampling};
