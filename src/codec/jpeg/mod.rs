//! JPEG (ITU-T T.81): its markers and tables, which both engines use, and the host's decoders and encoder.

mod cost;
mod ending;
pub mod gain_map;
mod layout;
mod libjpeg;
mod lossless;
mod markers;
pub mod native;
mod read;
mod scan_header;
mod structure;
mod tables;
pub mod write;

pub use layout::Layout;
pub use libjpeg::{Compression, Origin, compress, decompress};
pub(super) use read::{decode, probe};
pub use scan_header::Band;
use scan_header::ScanHeader;
pub use structure::{ColorModel, Structure};
use tables::Tables;
pub use tables::{HuffmanTable, ZIGZAG_OF};
