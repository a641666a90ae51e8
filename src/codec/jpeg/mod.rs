//! JPEG (ITU-T T.81): its markers and tables, which both engines use, and libjpeg for the host.

mod assemble;
mod libjpeg;
mod markers;
mod structure;
mod tables;

pub use assemble::assemble;
pub use libjpeg::{Compression, Origin, compress, decompress};
pub use structure::{ColorModel, Structure};
pub use tables::{HuffmanTable, ZIGZAG_OF, quantisers};

use super::color::Model;
use super::{Decoding, Header};
use crate::model::{Error, Format, Limits, Pixels, Result};

pub(super) fn probe(bytes: &[u8], limits: &Limits) -> Result<Header> {
    let (structure, exif) = Structure::read(bytes, limits)?;
    // With several scans, libjpeg holds every coefficient of the full-size picture, at two bytes each.
    let scratch = if structure.has_several_scans() { 2 * structure.components.len() as u64 } else { 0 };
    let header = Header::still(Format::Jpeg, structure.size, false, scratch).with_exif(exif);
    let model = match structure.color_model {
        ColorModel::Grey => Model::Grey,
        ColorModel::YCbCr | ColorModel::Rgb => Model::Rgb,
        ColorModel::Cmyk => Model::Cmyk,
    };
    Ok(Header { model, has_profile: structure.has_profile, jpeg: Some(structure), ..header })
}

pub(super) fn decode(job: Decoding<'_>) -> Result<Pixels> {
    let structure = job.header.jpeg.as_ref().ok_or_else(|| Error::internal("not a JPEG header"))?;
    let raster = decompress(job.bytes, job.view.reduction(), Origin::File(structure), job.cancel)?;
    raster.into_srgb(structure.conversion.as_deref().filter(|_| job.header.pending_conversion().is_none()))
}
