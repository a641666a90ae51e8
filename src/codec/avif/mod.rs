//! The AVIF writer. AVIF is read with HEIC, in [`heif`](super::heif).

mod write;

pub use write::encode;
