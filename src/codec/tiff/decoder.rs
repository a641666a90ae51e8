//! The library's decoder, with each call guarded and its errors made ours.

use std::borrow::Cow;
use std::io::Cursor;
use std::ops::Range;

use tiff::TiffError;
use tiff::decoder::{ChunkType, DecodingResult};
use tiff::tags::Tag;

use crate::codec::{color, guarded};
use crate::model::{Error, Format, Result, Size};

pub struct Decoder<'a>(tiff::decoder::Decoder<Cursor<Cow<'a, [u8]>>>);

/// A page's samples as the file has them, but decompressed.
pub struct Stored {
    pub values: DecodingResult,
    pub planes: usize,
}

fn call_library<T>(call: impl FnOnce() -> Result<T, TiffError>) -> Result<T> {
    guarded(Format::Tiff, call)?.map_err(|error| match error {
        TiffError::UnsupportedError(kind) => Error::unsupported(format!("This kind of TIFF is not read: {kind}.")),
        other => Error::broken(other),
    })
}

impl<'a> Decoder<'a> {
    pub fn open(bytes: Cow<'a, [u8]>) -> Result<Self> {
        let mut limits = tiff::decoder::Limits::unlimited();
        // The picture's size is held against our own limits; this bounds what a tag can claim.
        limits.ifd_value_size = 2 * color::LARGEST_PROFILE;
        let decoder = call_library(|| tiff::decoder::Decoder::new(Cursor::new(bytes)))?;
        Ok(Self(decoder.with_limits(limits)))
    }

    pub fn size(&mut self) -> Result<Size> {
        let (width, height) = call_library(|| self.0.dimensions())?;
        Ok(Size::new(width, height))
    }

    /// Empty if the tag is missing.
    pub fn numbers(&mut self, tag: Tag) -> Result<Vec<u64>> {
        Ok(call_library(|| self.0.find_tag_unsigned_vec::<u64>(tag))?.unwrap_or_default())
    }

    /// `None` if the tag is missing or cannot be read.
    pub fn bytes(&mut self, tag: Tag) -> Result<Option<Vec<u8>>> {
        Ok(guarded(Format::Tiff, || self.0.get_tag_u8_vec(tag))?.ok())
    }

    pub fn is_tiled(&self) -> bool {
        self.0.get_chunk_type() == ChunkType::Tile
    }

    pub fn is_planar(&mut self) -> Result<bool> {
        const SEPARATE_PLANES: u64 = 2;
        Ok(self.numbers(Tag::PlanarConfiguration)? == [SEPARATE_PLANES])
    }

    /// The size of a whole strip or tile on a page of this size. Tiles may overhang the page, and strips do not.
    pub fn chunk_size(&self, page: Size) -> Result<Size> {
        let (width, height) = guarded(Format::Tiff, || self.0.chunk_dimensions())?;
        Ok(Size::new(width, if self.is_tiled() { height } else { height.min(page.height) }))
    }

    /// Where each strip or tile lies in the file.
    pub fn chunk_places(&mut self) -> Result<Vec<Range<usize>>> {
        let is_tiled = self.is_tiled();
        let offsets = self.numbers(if is_tiled { Tag::TileOffsets } else { Tag::StripOffsets })?;
        let lengths = self.numbers(if is_tiled { Tag::TileByteCounts } else { Tag::StripByteCounts })?;
        let places = offsets.into_iter().zip(lengths);
        Ok(places.map(|(at, length)| at as usize..at.saturating_add(length) as usize).collect())
    }

    pub fn read_samples(&mut self) -> Result<Stored> {
        let mut values = DecodingResult::U8(Vec::new());
        let layout = call_library(|| self.0.read_image_to_buffer(&mut values))?;
        Ok(Stored { values, planes: layout.planes })
    }
}
