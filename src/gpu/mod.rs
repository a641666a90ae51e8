//! The OpenCL engine: runs batches of [`Job`]s on one device. It starts no thread and never blocks on a batch.

mod batch;
mod capacity;
mod cl;
mod declined;
mod decode;
mod device;
mod discover;
mod encode;
mod huffman;
mod job;
mod kernels;
mod layout;
mod pinned;
mod pool;
mod render;
#[cfg(test)]
pub mod sabotage;
mod self_test;
mod slot;
mod streams;
#[cfg(test)]
mod tests;

pub use capacity::Capacity;
pub use cl::Fault;
pub use declined::Declined;
pub use decode::JpegInput;
pub use device::{Gpu, Settings};
pub use discover::{DeviceInfo, DeviceKind, Discovery, discover};
pub use encode::{EncodedJpeg, encodes};
pub use job::{Done, Input, Job, Kept, Output, Rendition, StageTimes, Upload};
pub use pinned::{HostBuffer, Pinned};
