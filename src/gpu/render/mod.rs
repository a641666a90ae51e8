//! The pass that every job uses: scaling, the steps after it, and the search for a border.
//!
//! A job's work is a [`Graph`] of pictures. A batch stacks the pictures that one kernel makes in a shared image, so
//! that one launch serves them all.

mod graph;
mod kernels;
pub mod layout;
mod node;
mod record;
mod resident;
mod self_test;
mod stacks;
mod steps;
#[cfg(test)]
mod tests;
mod trim;

pub use graph::Graph;
pub use kernels::Kernels;
pub use node::NodeId;
pub use record::{Memory, Pictures};
pub use resident::{KeptPictures, Watermarks};
pub use self_test::self_test;
pub use trim::{CONTENT_WORDS, read_content};

pub const NAME: &str = "render";
