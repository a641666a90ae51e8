//! JPEG (ITU-T T.81): its markers and tables, which both engines use, and the host's decoders and encoder.

mod assemble;
mod cost;
mod ending;
mod layout;
mod libjpeg;
mod lossless;
mod markers;
pub mod native;
mod read;
mod scan_header;
mod structure;
mod tables;

pub use assemble::assemble;
pub use layout::Layout;
pub(super) use libjpeg::compress_unless_cancelled;
pub use libjpeg::{Compression, Origin, compress, decompress};
pub(super) use read::{decode, probe};
use scan_header::{Band, ScanHeader};
pub use structure::{ColorModel, Structure};
use tables::Tables;
pub use tables::{HuffmanTable, ZIGZAG_OF, quantisers};
