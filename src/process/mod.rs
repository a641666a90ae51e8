//! This process as the operating system sees it: its memory, its time, its allocator and its descriptors.

pub mod allocator;
pub mod descriptors;
mod exit;
mod file;
mod socket;
pub mod spans;
mod tls;
mod usage;

pub use exit::{exit_at_once, ignore_stop_signals};
pub use file::close;
pub use socket::unacknowledged_bytes;
pub use tls::choose_cryptography;
pub use usage::{Usage, host_processors, memory_allowed, usage};
