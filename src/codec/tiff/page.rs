//! How the first page's samples are to be understood.

use tiff::tags::Tag;

use super::Directory;
use super::decoder::Decoder;
use crate::codec::color::Model;
use crate::codec::raster::Alpha;
use crate::model::{Error, Result, Size};

/// The values of PhotometricInterpretation.
pub mod photometric {
    pub const WHITE_IS_ZERO: u32 = 0;
    pub const BLACK_IS_ZERO: u32 = 1;
    pub const RGB: u32 = 2;
    pub const PALETTE: u32 = 3;
    pub const CMYK: u32 = 5;
    pub const YCBCR: u32 = 6;
    pub const CIE_LAB: u32 = 8;
    pub const ICC_LAB: u32 = 9;
    pub const ITU_LAB: u32 = 10;
}

/// Values of ExtraSamples. Any other is taken for straight alpha.
const UNSPECIFIED: u64 = 0;
const PREMULTIPLIED_ALPHA: u64 = 1;

pub struct Page {
    pub size: Size,
    pub photometric: u32,
    pub model: Model,
    pub alpha: Alpha,
    /// Samples a pixel, those that we ignore included.
    pub samples: usize,
    pub bits: u32,
}

impl Page {
    pub fn read(decoder: &mut Decoder<'_>, bytes: &[u8]) -> Result<Self> {
        let directory = Directory::first(bytes).ok_or_else(|| Error::broken("its TIFF directory is missing"))?;
        let photometric =
            directory.number(Tag::PhotometricInterpretation.to_u16()).unwrap_or(photometric::BLACK_IS_ZERO);
        let model = model(photometric)?;
        let size = decoder.size()?;
        let samples = decoder.numbers(Tag::SamplesPerPixel)?.first().map_or(1, |&samples| samples as usize);
        if samples < model.channels() {
            return Err(Error::broken("it has too few samples for its colours"));
        }
        let first_extra = decoder.numbers(Tag::ExtraSamples)?.first().copied();
        let has_alpha = samples > model.channels() && first_extra != Some(UNSPECIFIED);
        let alpha = Alpha::new(has_alpha, first_extra == Some(PREMULTIPLIED_ALPHA));
        let bits = decoder.numbers(Tag::BitsPerSample)?.first().map_or(1, |&bits| bits as u32);
        Ok(Self { size, photometric, model, alpha, samples, bits })
    }

    /// The samples of a pixel that are used: the model's own, and alpha.
    pub fn bands(&self) -> usize {
        self.model.channels() + self.alpha.samples()
    }
}

fn model(interpretation: u32) -> Result<Model> {
    match interpretation {
        photometric::WHITE_IS_ZERO | photometric::BLACK_IS_ZERO | photometric::PALETTE => Ok(Model::Grey),
        photometric::RGB | photometric::YCBCR => Ok(Model::Rgb),
        photometric::CMYK => Ok(Model::Cmyk),
        photometric::CIE_LAB | photometric::ICC_LAB | photometric::ITU_LAB => {
            Err(Error::unsupported("TIFF in Lab colour is not read. Save it as RGB."))
        }
        other => Err(Error::unsupported(format!("TIFF with photometric interpretation {other} is not read."))),
    }
}
