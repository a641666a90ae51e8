//! Reads JPEG, through our own decoders or else libjpeg.

use super::libjpeg::decompress_file;
use super::{ColorModel, Structure, cost, lossless, native};
use crate::codec::color::Model;
use crate::codec::raster::{Alpha, Raster, Samples};
use crate::codec::{Decoding, Header};
use crate::model::{Error, Format, Limits, Pixels, Result};

pub fn probe(bytes: &[u8], limits: &Limits) -> Result<Header> {
    let (structure, exif) = Structure::read(bytes, limits)?;
    let header = Header::still(Format::Jpeg, structure.size, false, 0).with_exif(exif);
    let model = match structure.color_model {
        ColorModel::Grey => Model::Grey,
        ColorModel::YCbCr | ColorModel::Rgb => Model::Rgb,
        ColorModel::Cmyk => Model::Cmyk,
    };
    Ok(Header {
        model,
        has_profile: structure.has_profile,
        scratch_bytes: cost::scratch_bytes(&structure),
        extra_nanoseconds: cost::extra_nanoseconds(&structure, bytes.len()),
        cut_off: structure.scans.are_missing.then(|| Error::broken("some of its JPEG scans are missing")),
        jpeg: Some(structure),
        ..header
    })
}

pub fn decode(job: Decoding<'_>) -> Result<Pixels> {
    let structure = job.header.jpeg.as_ref().ok_or_else(|| Error::internal("not a JPEG header"))?;
    let conversion = structure.conversion.as_deref().filter(|_| job.header.pending_conversion().is_none());
    if structure.scans.are_missing {
        job.salvage.note();
    }
    if structure.lossless {
        return lossless::decode(job, structure)?.into_srgb(conversion);
    }
    // Our own decoder would decline scans that stop short only after it had read them all.
    let is_worth_trying = structure.scans.are_complete;
    let ours =
        if is_worth_trying { native::decode(job.bytes, structure, job.view.reduction(), job.cancel) } else { None };
    match ours {
        Some(pixels) if conversion.is_none() => Ok(pixels),
        // Only a grey picture still has a conversion here.
        Some(Pixels { size, data, .. }) => {
            let samples = Samples::Eight(data.into_iter().step_by(3).collect());
            Raster { size, model: Model::Grey, alpha: Alpha::None, samples }.into_srgb(conversion)
        }
        None => decompress_file(job, structure)?.into_srgb(conversion),
    }
}
