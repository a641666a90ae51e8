//! What files say beside their pixels, and what of it a result keeps.

pub mod exif;
mod iptc;
mod rights;
pub mod xmp;

pub use rights::{Blocks, Rights};

use crate::model::{Gamut, Metadata};

/// What is written into a result beside its pixels.
#[derive(Clone, Debug, Default)]
pub struct Tags {
    pub exif: Option<Vec<u8>>,
    pub xmp: Option<String>,
    pub gamut: Gamut,
}

impl Tags {
    /// `block` and `rights` are the source's. `more_xmp` is another description for the packet.
    pub fn new(
        metadata: Metadata,
        block: Option<&[u8]>,
        rights: &Rights,
        more_xmp: Option<String>,
        gamut: Gamut,
    ) -> Self {
        let (exif, rights_xmp) = match metadata {
            Metadata::Strip => (None, None),
            Metadata::Rights => (exif::of_rights(rights), rights.to_xmp()),
            Metadata::Keep => (
                block.and_then(|block| exif::for_result(block, rights)).or_else(|| exif::of_rights(rights)),
                rights.to_xmp(),
            ),
        };
        let descriptions: Vec<String> = more_xmp.into_iter().chain(rights_xmp).collect();
        let xmp = (!descriptions.is_empty()).then(|| xmp::packet(&descriptions.concat()));
        Self { exif, xmp, gamut }
    }

    /// The ICC profile, if the gamut needs one.
    pub fn profile(&self) -> Option<&'static [u8]> {
        super::color::profile_for(self.gamut)
    }

    /// About how much they add to a file.
    pub fn bytes(&self) -> usize {
        self.exif.as_ref().map_or(0, Vec::len)
            + self.xmp.as_ref().map_or(0, String::len)
            + self.profile().map_or(0, <[u8]>::len)
    }
}

/// EXIF and IPTC hold UTF-8 today, and held Windows's Western code page before. Neither reliably says which.
fn text_of(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) => text.to_owned(),
        Err(_) => encoding_rs::WINDOWS_1252.decode_without_bom_handling(bytes).0.into_owned(),
    }
}
