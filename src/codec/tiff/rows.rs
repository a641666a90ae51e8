//! The rows of one chunk, whatever its compression.

use super::page::{Compression, Page};
use super::unpack::{Lzw, PackBits, Plain, Stream};
use super::zstd::Zstd;
use super::{ccitt, jpeg_chunks};
use crate::model::{Cancel, Error, Result, Size};

pub trait Rows {
    /// Fills `rows`, which has room for a whole number of them, with the next ones.
    fn read(&mut self, rows: &mut [u8]) -> Result<()>;
}

pub struct Chunk<'a> {
    pub data: &'a [u8],
    pub size: Size,
    /// Of the part that lies on the page.
    pub visible: Size,
}

pub fn open<'a>(chunk: &Chunk<'a>, page: &Page<'_>, cancel: &'a Cancel) -> Result<Box<dyn Rows + 'a>> {
    let data = chunk.data;
    let rows: Box<dyn Rows + 'a> = match page.compression {
        Compression::None => Box::new(Stream::new(Plain, data, cancel)),
        Compression::Lzw => Box::new(Stream::new(Lzw::default(), data, cancel)),
        Compression::Deflate => Box::new(Stream::new(flate2::Decompress::new(true), data, cancel)),
        Compression::PackBits => Box::new(Stream::new(PackBits::default(), data, cancel)),
        Compression::Zstd => {
            let (zstd, blocks) = Zstd::open(data, page.chunk_bytes(chunk.size))?;
            Box::new(Stream::new(zstd, blocks, cancel))
        }
        Compression::Ccitt(coding) => {
            if page.bits != 1 || page.samples_a_plane() != 1 {
                return Err(Error::broken("it is compressed as a fax, but has more than one bit a pixel"));
            }
            Box::new(ccitt::Decoder::new(data, coding, chunk.size.width, cancel))
        }
        Compression::Jpeg | Compression::OldJpeg => Box::new(jpeg_chunks::open(chunk, page, cancel)?),
        Compression::Unknown(code) => {
            return Err(Error::unsupported(format!("TIFF with compression {code} is not read.")));
        }
    };
    Ok(rows)
}

pub fn falls_short() -> Error {
    Error::broken("a strip or tile ends too soon")
}
