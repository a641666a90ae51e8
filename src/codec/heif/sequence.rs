//! Animated AVIF, through the system's libavif, since libheif reads only the primary picture of a sequence.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::marker::PhantomData;
use std::sync::LazyLock;

use libloading::Library;

use super::track;
use crate::codec::foreign::Foreign;
use crate::codec::helper::Shortage;
use crate::codec::raster::Samples;
use crate::model::{Channels, Error, Result, Size};

/// libavif allocates for each frame that a file claims. Up to here they are counted, so that a refusal names the limit.
const FRAMES_COUNTED_PAST_THE_LIMIT: u32 = 1 << 15;
/// Values of `avifRGBFormat`.
const FORMAT_RGB: c_int = 0;
const FORMAT_RGBA: c_int = 1;

/// The beginning of `avifDecoder`, which is the same in libavif 0.11 and 1.
#[repr(C)]
struct Decoder {
    _choices: [c_int; 7],
    most_pixels: u32,
    _longest_side: u32,
    most_frames: u32,
    strictness: u32,
    /// An `avifImage`, which begins with its width and height.
    image: *const [u32; 2],
    _index: c_int,
    frames: c_int,
    _progressive: c_int,
    _timing: [u64; 3],
    seconds: f64,
}

/// Room for an `avifRGBImage` of either version.
#[repr(C)]
struct Rgb {
    _size: [u32; 2],
    depth: u32,
    format: c_int,
    /// Options, then the address of the pixels, then the bytes of a row.
    rest: [usize; 8],
}

struct Avif {
    create: unsafe extern "C" fn() -> *mut Decoder,
    destroy: unsafe extern "C" fn(*mut Decoder),
    set_memory: unsafe extern "C" fn(*mut Decoder, *const u8, usize) -> c_int,
    parse: unsafe extern "C" fn(*mut Decoder) -> c_int,
    next: unsafe extern "C" fn(*mut Decoder) -> c_int,
    rgb_defaults: unsafe extern "C" fn(*mut Rgb, *const c_void),
    to_rgb: unsafe extern "C" fn(*const c_void, *mut Rgb) -> c_int,
    /// Where the address of the pixels lies in `Rgb::rest`.
    pixels_at: usize,
    _library: Library,
}

/// Only the two versions whose structs are known, and only where they are laid out as above.
static AVIF: LazyLock<Option<Avif>> = LazyLock::new(|| {
    if size_of::<usize>() != 8 {
        return None;
    }
    load("libavif.so.16", 4).or_else(|| load("libavif.so.15", 3))
});

/// `name` is one of libavif's own.
fn load(name: &str, pixels_at: usize) -> Option<Avif> {
    // SAFETY: the library of this name is libavif, the signatures are those of avif.h, and it is kept beside them.
    unsafe {
        let library = Library::new(name).ok()?;
        let version = library.get::<unsafe extern "C" fn() -> *const c_char>(b"avifVersion").ok()?();
        let version = CStr::from_ptr(version).to_bytes();
        if !version.starts_with(b"0.11.") && !version.starts_with(b"1.") {
            return None;
        }
        Some(Avif {
            create: *library.get(b"avifDecoderCreate").ok()?,
            destroy: *library.get(b"avifDecoderDestroy").ok()?,
            set_memory: *library.get(b"avifDecoderSetIOMemory").ok()?,
            parse: *library.get(b"avifDecoderParse").ok()?,
            next: *library.get(b"avifDecoderNextImage").ok()?,
            rgb_defaults: *library.get(b"avifRGBImageSetDefaults").ok()?,
            to_rgb: *library.get(b"avifImageYUVToRGB").ok()?,
            pixels_at,
            _library: library,
        })
    }
}

pub struct Sequence<'a> {
    avif: &'static Avif,
    decoder: Foreign<Decoder>,
    size: Size,
    pub frames: u32,
    bytes: PhantomData<&'a [u8]>,
}

impl<'a> Sequence<'a> {
    /// `None` for a still picture, without libavif, and for a turned or cut sequence, which libavif leaves as it is.
    pub fn open(bytes: &'a [u8], size: Size, most_frames: u32) -> Result<Option<Self>> {
        if !track::is_plain_sequence(bytes) {
            return Ok(None);
        }
        let Some(avif) = AVIF.as_ref() else { return Ok(None) };
        // SAFETY: `bytes` outlives the decoder, whose fields are the caller's to set before parsing and to read after.
        unsafe {
            let decoder =
                Foreign::new((avif.create)(), avif.destroy).ok_or_else(|| Error::internal("no AVIF decoder"))?;
            let fields = decoder.get();
            (*fields).strictness = 0;
            (*fields).most_pixels = size.area().min((*fields).most_pixels.into()) as u32;
            (*fields).most_frames = most_frames.saturating_add(FRAMES_COUNTED_PAST_THE_LIMIT);
            checked((avif.set_memory)(fields, bytes.as_ptr(), bytes.len()))?;
            checked((avif.parse)(fields))?;
            let frames = (*fields).frames.max(0) as u32;
            Ok((frames > 1).then_some(Self { avif, decoder, size, frames, bytes: PhantomData }))
        }
    }

    /// The next frame's RGB or RGBA samples, and its delay in milliseconds.
    pub fn next_frame(&mut self, alpha: bool) -> Result<(Samples, u32)> {
        let avif = self.avif;
        let decoder = self.decoder.get();
        let stride = self.size.width as usize * Channels::with_alpha(alpha).count();
        let mut samples = vec![0u8; stride * self.size.height as usize];
        let mut rgb = Rgb { _size: [0; 2], depth: 0, format: 0, rest: [0; 8] };
        // SAFETY: `image` points at the frame just decoded, and `samples` has room for it at the size just checked.
        unsafe {
            checked((avif.next)(decoder))?;
            let image = (*decoder).image;
            if *image != [self.size.width, self.size.height] {
                return Err(Error::broken("its frames differ in size"));
            }
            (avif.rgb_defaults)(&mut rgb, image.cast());
            rgb.depth = 8;
            rgb.format = if alpha { FORMAT_RGBA } else { FORMAT_RGB };
            rgb.rest[avif.pixels_at..][..2].copy_from_slice(&[samples.as_mut_ptr().expose_provenance(), stride]);
            checked((avif.to_rgb)(image.cast(), &mut rgb))?;
            Ok((Samples::Eight(samples), ((*decoder).seconds * 1000.0).round() as u32))
        }
    }
}

fn checked(result: c_int) -> Result<()> {
    const OK: c_int = 0;
    const OUT_OF_MEMORY: c_int = 26;
    match result {
        OK => Ok(()),
        OUT_OF_MEMORY => Err(Shortage::Memory.error("libavif could not allocate")),
        _ => Err(Error::broken(format!("its AVIF sequence does not decode (libavif result {result})"))),
    }
}
