//! Every format that is read without a helper process, with its profile and its metadata.

use std::ops::ControlFlow;

use super::LIMITS;
use crate::codec::metadata::Tags;
use crate::codec::{self, Decoding, Salvage, UNBOOKED, Wishes};
use crate::model::{Cancel, Limits, Metadata, Result, View};

/// Larger pictures would only slow the search.
const MOST_MEGAPIXELS: f64 = 0.1;
const MOST_DECODE_BYTES: u64 = 64 << 20;

/// The file's length chooses the page, and whether it may be cut off.
pub fn pictures(data: &[u8]) {
    let _ = read(data);
}

fn read(bytes: &[u8]) -> Result<()> {
    let format = codec::sniff(bytes)?;
    if codec::probes_in_helper(format) {
        return Ok(());
    }
    let limits = &Limits { source_megapixels: MOST_MEGAPIXELS, ..LIMITS.clone() };
    let wishes = Wishes { page: if bytes.len().is_multiple_of(7) { 2 } else { 1 }, wide_color: true, rights: true };
    let cancel = &Cancel::default();
    let header = &codec::probe(bytes, format, limits, wishes, cancel)?;
    Tags::new(Metadata::Keep, header.exif.as_deref(), &header.rights, None, header.gamut);
    let view = View::whole(header.size);
    if codec::decode_bytes(header, view) > MOST_DECODE_BYTES {
        return Ok(());
    }
    let salvage = &Salvage::new(bytes.len().is_multiple_of(2));
    let decoding = Decoding { bytes, header, view, limits, cancel, overdraft: UNBOOKED, salvage };
    codec::decode_frames(decoding, &mut |_| Ok(ControlFlow::Continue(())))
}
