//! JPEG, through our own decoder or else libjpeg.

use crate::codec::color::Model;
use crate::codec::jpeg::{ColorModel, Origin, Structure, decompress, native};
use crate::codec::raster::{Alpha, Raster, Samples};
use crate::codec::{Decoding, Header};
use crate::model::{Error, Format, Limits, Pixels, Result};

pub fn probe(bytes: &[u8], limits: &Limits) -> Result<Header> {
    let (structure, exif) = Structure::read(bytes, limits)?;
    let header = Header::still(Format::Jpeg, structure.size, false, 0).with_exif(exif);
    // With several scans, libjpeg too holds every coefficient of the full-size picture, at two bytes each.
    let coefficients = if structure.has_several_scans() { structure.components.len() as u64 } else { 0 };
    let scratch_bytes = native::scratch_bytes(&structure).unwrap_or(2 * coefficients * structure.size.area());
    let model = match structure.color_model {
        ColorModel::Grey => Model::Grey,
        ColorModel::YCbCr | ColorModel::Rgb => Model::Rgb,
        ColorModel::Cmyk => Model::Cmyk,
    };
    Ok(Header { model, scratch_bytes, has_profile: structure.has_profile, jpeg: Some(structure), ..header })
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
