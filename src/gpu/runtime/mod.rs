//! OpenCL, and the memory that batches run in. Nothing here knows a picture format.

mod capacity;
mod discover;
mod fault;
pub mod layout;
mod objects;
mod pinned;
mod pool;
mod program;
mod queue;
mod recording;
#[cfg(test)]
mod reuse;
#[cfg(test)]
pub mod sabotage;
mod slot;
mod streams;

pub use capacity::{Capacity, Needs};
pub use discover::{DeviceInfo, DeviceKind, Discovery, discover};
pub use fault::{Fault, Result};
pub use objects::{Context, LookupTable, Texel};
pub use pinned::{HostBuffer, KEPT_FROM_UPLOADS, Pinned};
pub use pool::{Fit, Picture, Pool, image_bytes};
pub(super) use program::sources;
pub use program::{Grid, Kernel, Program};
pub use recording::{Argument, Download, Recording, Stage};
pub use slot::{Downloads, Slot, StageTimes};
pub use streams::{Forecast, StreamArea, Streams};
