//! Reads JPEG, through our own decoders or else libjpeg.

use super::libjpeg::decompress_file;
use super::markers::{self, Markers};
use super::{ColorModel, Structure, cost, lossless, native};
use crate::codec::color::{self, Model};
use crate::codec::metadata::{Blocks, Rights, xmp};
use crate::codec::raster::{Alpha, Raster, Samples};
use crate::codec::tiff::Directory;
use crate::codec::{Decoding, Header, Wishes};
use crate::model::{Error, Format, Limits, Pixels, Result};

pub fn probe(bytes: &[u8], limits: &Limits, wishes: Wishes) -> Result<Header> {
    let (mut structure, exif) = Structure::read(bytes, limits)?;
    let header = Header::still(Format::Jpeg, structure.size, false, 0).with_exif(exif);
    let model = match structure.color_model {
        ColorModel::Grey => Model::Grey,
        ColorModel::YCbCr | ColorModel::Rgb => Model::Rgb,
        ColorModel::Cmyk => Model::Cmyk,
    };
    let gamut = wishes.gamut(model, || structure.conversion.clone());
    structure.conversion = color::toward(gamut, structure.conversion);
    Ok(Header {
        model,
        gamut,
        rights: wishes.rights(|| rights(bytes, exif)),
        has_profile: structure.has_profile,
        scratch_bytes: cost::scratch_bytes(&structure),
        extra_nanoseconds: cost::extra_nanoseconds(&structure, bytes.len()),
        cut_off: structure.scans.are_missing.then(|| Error::broken("some of its JPEG scans are missing")),
        jpeg: Some(structure),
        ..header
    })
}

fn rights(bytes: &[u8], exif: Option<&[u8]>) -> Rights {
    const PHOTOSHOP_PREFIX: &[u8] = b"Photoshop 3.0\0";
    let mut packet = None;
    // The resources run on from one segment to the next.
    let mut resources = Vec::new();
    for (marker, content) in markers::before_the_scan(&mut Markers::new(bytes)) {
        if marker == markers::APP1 {
            packet = packet.or(content.strip_prefix(xmp::JPEG_PREFIX));
        } else if marker == markers::APP13 && resources.len() < xmp::LONGEST_PACKET {
            resources.extend_from_slice(content.strip_prefix(PHOTOSHOP_PREFIX).unwrap_or_default());
        }
    }
    Rights::read(Blocks { xmp: packet, photoshop: Some(&resources), directory: exif.and_then(Directory::first) })
}

pub fn decode(job: Decoding<'_>) -> Result<Pixels> {
    let structure = job.header.jpeg.as_ref().ok_or_else(|| Error::internal("not a JPEG header"))?;
    let conversion = structure.conversion.as_deref().filter(|_| job.header.pending_conversion().is_none());
    if structure.scans.are_missing {
        job.salvage.note();
    }
    if structure.lossless {
        return lossless::decode(job, structure)?.into_pixels(conversion);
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
            Raster { size, model: Model::Grey, alpha: Alpha::None, samples }.into_pixels(conversion)
        }
        None => decompress_file(job, structure)?.into_pixels(conversion),
    }
}
