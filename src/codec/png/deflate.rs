//! Compresses rows to a zlib stream. The library's own loop over them cannot be stopped.

use std::io::{self, Cursor, Write};

use fdeflate::{Compressor, StoredOnlyCompressor};
use flate2::Compression;
use flate2::write::ZlibEncoder;

use super::filter::{self, Row};
use crate::model::{Cancel, Error, Result};

/// The most of one row that is compressed between looks at `Cancel`.
const STEP_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub enum Filtering {
    None,
    Adaptive { bytes_per_pixel: usize },
}

#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub samples: &'a [u8],
    pub stride: usize,
    pub filtering: Filtering,
}

impl Rows<'_> {
    /// With fixed codes, and no search for repeats but runs of zeros.
    pub fn compress_quickly(self, cancel: &Cancel) -> Result<Vec<u8>> {
        let mut compressor = Compressor::new(Vec::new()).map_err(Error::internal)?;
        self.filter_into(cancel, |piece| compressor.write_data(piece))?;
        let stream = compressor.finish().map_err(Error::internal)?;
        let filtered_bytes = self.samples.len() + self.samples.len() / self.stride;
        let stored_bytes = StoredOnlyCompressor::<()>::compressed_size(filtered_bytes);
        if stream.len() <= stored_bytes {
            return Ok(stream);
        }
        // Those codes make noise larger.
        self.store(stream, cancel)
    }

    pub fn compress(self, level: u32, cancel: &Cancel) -> Result<Vec<u8>> {
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(level));
        self.filter_into(cancel, |piece| {
            // zlib's bytes may depend on how its input is divided, and this is how the library divides it.
            let (filter_type, differences) = piece.split_at(1);
            encoder.write_all(filter_type)?;
            encoder.write_all(differences)
        })?;
        encoder.finish().map_err(Error::internal)
    }

    /// Uses the memory of `spare` again.
    fn store(self, mut spare: Vec<u8>, cancel: &Cancel) -> Result<Vec<u8>> {
        spare.clear();
        let mut compressor = StoredOnlyCompressor::new(Cursor::new(spare)).map_err(Error::internal)?;
        let unfiltered = Self { filtering: Filtering::None, ..self };
        unfiltered.filter_into(cancel, |piece| compressor.write_data(piece))?;
        Ok(compressor.finish().map_err(Error::internal)?.into_inner())
    }

    /// Gives `write` each row after its filter's type, a long one in pieces.
    fn filter_into(self, cancel: &Cancel, mut write: impl FnMut(&[u8]) -> io::Result<()>) -> Result<()> {
        let zeros = vec![0u8; self.stride];
        let mut above = zeros.as_slice();
        let mut line = vec![0u8; 1 + self.stride];
        for samples in self.samples.chunks_exact(self.stride) {
            match self.filtering {
                Filtering::None => line[1..].copy_from_slice(samples),
                Filtering::Adaptive { bytes_per_pixel } => {
                    let filter_type = filter::apply_best(Row { samples, above, bytes_per_pixel }, &mut line[1..]);
                    line[0] = filter_type;
                }
            }
            for piece in line.chunks(STEP_BYTES) {
                cancel.check()?;
                write(piece).map_err(Error::internal)?;
            }
            above = samples;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use png::{ColorType, DeflateCompression};

    use super::*;
    use crate::codec::png::chunks::Chunks;
    use crate::model::{Channels, ErrorKind, Pixels, Size};
    use crate::testing::photo;

    fn rows_of(pixels: &Pixels) -> Rows<'_> {
        let filtering = Filtering::Adaptive { bytes_per_pixel: pixels.channels.count() };
        Rows { samples: &pixels.data, stride: pixels.stride(), filtering }
    }

    fn by_the_library(pixels: &Pixels, compression: DeflateCompression) -> Vec<u8> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, pixels.size.width, pixels.size.height);
        encoder.set_color(if pixels.has_alpha() { ColorType::Rgba } else { ColorType::Rgb });
        encoder.set_deflate_compression(compression);
        encoder.set_filter(png::Filter::Adaptive);
        let mut writer = encoder.write_header().unwrap();
        writer.write_image_data(&pixels.data).unwrap();
        writer.finish().unwrap();
        Chunks::of(&file).find(|chunk| chunk.holds_pixels()).unwrap().content.to_vec()
    }

    #[test]
    fn the_streams_are_those_of_the_library() {
        let size = Size::new(211, 150);
        let mut random = fastrand::Rng::with_seed(1);
        let pictures = [
            photo(size, Channels::Rgb, 1),
            photo(size, Channels::Rgba, 2),
            photo(Size::new(1, 40), Channels::Rgb, 3),
            Pixels::from_fn(size, Channels::Rgb, |x, y| [(x / 20 * 25) as u8, (y / 9 * 15) as u8, 7, 255]),
            Pixels::from_fn(size, Channels::Rgba, |_, _| random.u32(..).to_le_bytes()),
        ];
        let cancel = Cancel::default();
        for (index, pixels) in pictures.iter().enumerate() {
            let quick = rows_of(pixels).compress_quickly(&cancel).unwrap();
            assert!(quick == by_the_library(pixels, DeflateCompression::FdeflateUltraFast), "picture {index}");
            let searched = rows_of(pixels).compress(2, &cancel).unwrap();
            assert!(searched == by_the_library(pixels, DeflateCompression::Level(2)), "picture {index}");
        }
    }

    #[test]
    fn cancelling_stops_it_within_a_row() {
        let pixels = Pixels::zeroed(Size::new(STEP_BYTES as u32, 1), Channels::Rgb);
        let cancel = Cancel::default();
        let mut pieces = 0;
        let outcome = rows_of(&pixels).filter_into(&cancel, |_| {
            pieces += 1;
            drop(cancel.on_drop());
            Ok(())
        });
        assert_eq!(outcome.unwrap_err().kind, ErrorKind::Timeout);
        assert_eq!(pieces, 1);
    }
}
