//! What the library does not tell of a document: that it is damaged, and how large its pictures are.
//!
//! The library mends what it can, and leaves out what is lost without a word. A blank page would then be cached as the truth.

use std::io::{self, ErrorKind};

use flate2::bufread::ZlibDecoder;
use hayro::hayro_syntax::Filter;
use hayro::hayro_syntax::object::dict::keys::{BITS_PER_COMPONENT, COLORSPACE, CONTENTS, HEIGHT, IMAGE_MASK, WIDTH};
use hayro::hayro_syntax::object::{Array, Name, Stream};
use hayro::hayro_syntax::page::Page;
use memchr::memmem;

pub fn is_cut_off(file: &[u8]) -> bool {
    let after_last_object = &file[memmem::rfind(file, b"endobj").unwrap_or(0)..];
    ["startxref", "%%EOF"].iter().all(|ending| memmem::find(after_last_object, ending.as_bytes()).is_none())
}

/// A page may have no content at all.
pub fn has_lost_content(page: &Page<'_>) -> bool {
    if let Some(stream) = page.raw().get::<Stream<'_>>(CONTENTS) {
        return !is_readable(&stream);
    }
    match page.raw().get::<Array<'_>>(CONTENTS) {
        Some(parts) => parts.filter_iter::<Stream<'_>>().filter(is_readable).count() < parts.raw_iter().count(),
        None => page.raw().get_ref(CONTENTS).is_some(),
    }
}

/// Careless writers leave out the end of a deflated stream, which loses nothing.
fn is_readable(stream: &Stream<'_>) -> bool {
    if !matches!(stream.filters()[..], [Filter::FlateDecode]) {
        return stream.decoded_data().is_ok();
    }
    let outcome = io::copy(&mut ZlibDecoder::new(&*stream.raw_data()), &mut io::sink());
    outcome.err().is_none_or(|error| error.kind() == ErrorKind::UnexpectedEof)
}

/// About how much memory the largest of a page's own pictures takes once it is decoded. That of a scan is the whole page.
pub fn largest_picture_bytes(page: &Page<'_>) -> u64 {
    let objects = &page.resources().x_objects;
    let streams = objects.keys().filter_map(|name| objects.get::<Stream<'_>>(name));
    streams.filter_map(|stream| picture_bytes(&stream)).max().unwrap_or(0)
}

fn picture_bytes(stream: &Stream<'_>) -> Option<u64> {
    let entries = stream.dict();
    let pixels = u64::from(entries.get::<u32>(WIDTH)?) * u64::from(entries.get::<u32>(HEIGHT)?);
    let is_grey = entries.get::<Name<'_>>(COLORSPACE).is_some_and(|space| &*space == b"DeviceGray")
        || entries.get::<u32>(BITS_PER_COMPONENT) == Some(1)
        || entries.get::<bool>(IMAGE_MASK) == Some(true);
    Some(pixels.saturating_mul(if is_grey { 1 } else { 4 }))
}
