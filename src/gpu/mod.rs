//! The OpenCL engine: runs batches of [`Job`]s on one device. It starts no thread and never blocks on a batch.

mod allowance;
mod batch;
mod declined;
mod device;
mod job;
mod lossy;
mod open;
mod pass;
mod render;
mod runtime;
mod self_test;
#[cfg(test)]
mod tests;

// Each codec's pass: its folder, here and in `kernels/`, and whether it decodes or encodes.
pass::list! {
    jpeg_decode: Decoder,
    png_decode: Decoder,
    webp_decode: Decoder,
    jpeg_encode: Encoder,
    webp_encode: Encoder,
    avif_encode: Encoder,
}

pub use declined::Declined;
pub use device::{Draft, Finished, Gpu, JobId, Settings};
pub use job::{Class, Done, Input, Job, Kept, Output, Target, Upload};
pub use open::LeftOut;
pub use pass::{DecodeTask, Decoder, Encoded, Encoder, Passes, ToPrepare};
#[cfg(test)]
pub use runtime::sabotage;
pub use runtime::{Capacity, DeviceInfo, DeviceKind, Discovery, Fault, HostBuffer, Pinned, StageTimes, discover};
