//! Reads JPEG, through our own decoder or else libjpeg.

use super::{ColorModel, Origin, Structure, decompress, native};
use crate::codec::color::Model;
use crate::codec::raster::{Alpha, Raster, Samples};
use crate::codec::{Decoding, Header};
use crate::model::{Error, Format, Limits, Pixels, Result};

pub fn probe(bytes: &[u8], limits: &Limits) -> Result<Header> {
    let (structure, exif) = Structure::read(bytes, limits)?;
    let header = Header::still(Format::Jpeg, structure.size, false, 0).with_exif(exif);
    let scratch_bytes = native::scratch_bytes(&structure).unwrap_or_else(|| libjpeg_scratch_bytes(&structure));
    let model = match structure.color_model {
        ColorModel::Grey => Model::Grey,
        ColorModel::YCbCr | ColorModel::Rgb => Model::Rgb,
        ColorModel::Cmyk => Model::Cmyk,
    };
    Ok(Header { model, scratch_bytes, has_profile: structure.has_profile, jpeg: Some(structure), ..header })
}

/// With several scans, libjpeg too holds every coefficient of the full-size picture.
fn libjpeg_scratch_bytes(structure: &Structure) -> u64 {
    const BYTES_PER_COEFFICIENT: u64 = 2;
    if structure.has_several_scans() {
        BYTES_PER_COEFFICIENT * structure.components.len() as u64 * structure.size.area()
    } else {
        0
    }
}

pub fn decode(job: Decoding<'_>) -> Result<Pixels> {
    let structure = job.header.jpeg.as_ref().ok_or_else(|| Error::internal("not a JPEG header"))?;
    let conversion = structure.conversion.as_deref().filter(|_| job.header.pending_conversion().is_none());
    let reduction = job.view.reduction();
    match native::decode(job.bytes, structure, reduction, job.cancel) {
        Some(pixels) if conversion.is_none() => Ok(pixels),
        // Only a grey picture still has a conversion here.
        Some(Pixels { size, data, .. }) => {
            let samples = Samples::Eight(data.into_iter().step_by(3).collect());
            Raster { size, model: Model::Grey, alpha: Alpha::None, samples }.into_srgb(conversion)
        }
        None => decompress(job.bytes, reduction, Origin::File(structure), job.cancel)?.into_srgb(conversion),
    }
}
