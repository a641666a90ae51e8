//! This process as the operating system sees it: its memory, its time, and its allocator.

pub mod allocator;
mod exit;
mod usage;

pub use exit::{exit_at_once, ignore_stop_signals};
pub use usage::{Usage, host_processors, memory_allowed, usage};
