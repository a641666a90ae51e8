//! The CSS that browsers read and usvg does not: custom properties, `:root`, and the colours of CSS Color 4 and 5.
//!
//! usvg has no hook for these. So a document that uses any is written anew, with each element's style worked out.

mod cascade;
mod colors;
mod compute;
mod mix;
mod rewrite;
mod sheet;
mod syntax;
mod variables;

pub use rewrite::rewrite;
