//! JPEG's markers and bits.

use bytes::Bytes;

use super::LIMITS;
use crate::codec::jpeg::gain_map::GainMap;
use crate::codec::jpeg::{self, Structure};
use crate::codec::metadata::exif;
use crate::codec::{self, Wishes};
use crate::gpu::{Passes, Pinned, ToPrepare};
use crate::model::{Cancel, Format, Limits, View};

/// Larger pictures would only slow the search.
const MOST_PIXELS: u64 = 1 << 18;

/// The markers, the EXIF block, what the host prepares for the kernels, and the host's own unstuffing and decoding.
pub fn jpeg(data: &[u8]) {
    let Ok((structure, exif)) = Structure::read(data, &LIMITS) else { return };
    if let Some(block) = exif {
        let _ = exif::orientation(block);
        let _ = exif::for_result(block, &Default::default());
    }
    let area = structure.size.area();
    if area == 0 {
        return;
    }
    let reduction = 1 << (data.len() % 4);
    prepare_for_a_device(data, reduction);
    if area > MOST_PIXELS {
        return;
    }
    if let Some(pixels) = jpeg::native::decode(data, &structure, reduction, &Cancel::default()) {
        assert_eq!(pixels.size, structure.size.in_cells(reduction));
    }
}

fn prepare_for_a_device(data: &[u8], reduction: u32) {
    let wishes = Wishes { wide_color: true, rights: true, ..Wishes::default() };
    let _ = GainMap::find(data, &LIMITS);
    let Ok(header) = codec::probe(data, Format::Jpeg, &Limits::none(), wishes, &Cancel::default()) else { return };
    if let Ok(Some(decoder)) = Passes::all().decoder_for(&header) {
        let file = &Bytes::copy_from_slice(data);
        let view = View::reduced(header.size, reduction);
        let pinned = &Pinned::default();
        let _ = decoder.prepare(ToPrepare { file, header: &header, view, pinned, cancel: &Cancel::default() });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codec::jpeg::{Compression, compress};
    use crate::model::Size;
    use crate::testing::{noise, setting};

    /// An EXIF block that holds only orientation 6.
    const EXIF_BLOCK: &[u8] = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    /// Damage falls this early in the file, where the markers are.
    const HEADER_BYTES: usize = 400;
    const HEADER_TRIALS: usize = 20_000;

    #[test]
    fn mutated_jpeg_headers_cause_no_panic() {
        let mut random = fastrand::Rng::with_seed(setting("SEED", 1));
        let picture = noise(Size::new(20, 20), 1);
        for progressive in [false, true] {
            let settings = Compression { progressive, restart_interval: 1, ..Compression::new(80, (2, 2)) };
            let file = compress(&picture, settings, Some(EXIF_BLOCK)).unwrap();
            let mut accepted = 0;
            for _ in 0..HEADER_TRIALS {
                let mut bytes = file.clone();
                for _ in 0..random.usize(1..4) {
                    let value = random.u8(..);
                    let at = random.usize(..HEADER_BYTES);
                    bytes[at] = value;
                }
                jpeg(&bytes);
                if Structure::read(&bytes, &LIMITS).is_ok() {
                    accepted += 1;
                }
            }
            assert!(accepted > 0, "no damaged file reached the decoders");
            assert!(accepted < HEADER_TRIALS, "no damaged file was refused");
        }
    }
}
