//! This process as the operating system sees it: its memory, its time, and its allocator.

pub mod allocator;
mod usage;

pub use usage::{Usage, memory_allowed, usage};
