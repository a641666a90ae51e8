//! Animated AVIF, through the system's libavif, since libheif reads only the primary picture of a sequence.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::sync::LazyLock;

use libloading::Library;
use memchr::memmem;

use crate::codec::foreign::Foreign;
use crate::codec::raster::Samples;
use crate::model::{Error, Result, Size};

/// libavif allocates for each frame that a file claims. Up to here they are counted, so that a refusal names the limit.
const FRAMES_COUNTED_PAST_THE_LIMIT: u32 = 1 << 15;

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
    let versions = [("libavif.so.16", 4), ("libavif.so.15", 3)];
    // SAFETY: the library of this name is libavif, the signatures are those of avif.h, and it is kept beside them.
    versions.into_iter().find_map(|(name, pixels_at)| unsafe {
        let library = Library::new(name).ok()?;
        let version = library.get::<unsafe extern "C" fn() -> *const std::ffi::c_char>(b"avifVersion").ok()?();
        let version = std::ffi::CStr::from_ptr(version).to_bytes();
        (version.starts_with(b"0.11.") || version.starts_with(b"1.")).then_some(())?;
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
    })
});

pub struct Sequence<'a> {
    avif: &'static Avif,
    decoder: Foreign<Decoder>,
    size: Size,
    pub frames: u32,
    bytes: PhantomData<&'a [u8]>,
}

impl<'a> Sequence<'a> {
    /// `None` for a still picture, without libavif, and for a sequence that is turned or cut, which libavif leaves undone.
    pub fn open(bytes: &'a [u8], size: Size, most_frames: u32) -> Result<Option<Self>> {
        let has = |name: &[u8; 4]| memmem::find(boxes(bytes), name).is_some();
        let plain = has(b"avis") && ![b"irot", b"imir", b"clap"].into_iter().any(has);
        let Some(avif) = plain.then(|| AVIF.as_ref()).flatten() else { return Ok(None) };
        // SAFETY: `bytes` outlives the decoder, whose fields are the caller's to set before parsing and to read after.
        unsafe {
            let decoder =
                Foreign::new((avif.create)(), avif.destroy).ok_or_else(|| Error::internal("no AVIF decoder"))?;
            let fields = decoder.get();
            ((*fields).strictness, (*fields).most_pixels) = (0, size.area().min((*fields).most_pixels.into()) as u32);
            (*fields).most_frames = most_frames.saturating_add(FRAMES_COUNTED_PAST_THE_LIMIT);
            checked((avif.set_memory)(fields, bytes.as_ptr(), bytes.len()))?;
            checked((avif.parse)(fields))?;
            let frames = (*fields).frames.max(0) as u32;
            Ok((frames > 1).then_some(Self { avif, decoder, size, frames, bytes: PhantomData }))
        }
    }

    /// The next frame's RGB or RGBA samples, and its delay in milliseconds.
    pub fn next(&mut self, alpha: bool) -> Result<(Samples, u32)> {
        let (avif, decoder, stride) =
            (self.avif, self.decoder.get(), self.size.width as usize * (3 + usize::from(alpha)));
        let mut samples = vec![0u8; stride * self.size.height as usize];
        let mut rgb = Rgb { _size: [0; 2], depth: 0, format: 0, rest: [0; 8] };
        // SAFETY: after a frame is decoded `image` points at it, and `samples` has room for it at the size just checked.
        unsafe {
            checked((avif.next)(decoder))?;
            let image = (*decoder).image;
            if *image != [self.size.width, self.size.height] {
                return Err(Error::broken("its frames differ in size"));
            }
            (avif.rgb_defaults)(&mut rgb, image.cast());
            (rgb.depth, rgb.format) = (8, alpha.into());
            rgb.rest[avif.pixels_at..][..2].copy_from_slice(&[samples.as_mut_ptr().expose_provenance(), stride]);
            checked((avif.to_rgb)(image.cast(), &mut rgb))?;
            Ok((Samples::Eight(samples), ((*decoder).seconds * 1000.0).round() as u32))
        }
    }
}

fn checked(result: c_int) -> Result<()> {
    if result == 0 {
        Ok(())
    } else {
        Err(Error::broken(format!("its AVIF sequence does not decode (libavif result {result})")))
    }
}

/// The part of the file before the coded data.
fn boxes(bytes: &[u8]) -> &[u8] {
    &bytes[..memmem::find(bytes, b"mdat").unwrap_or(bytes.len())]
}

/// How often the sequence plays, 0 being for ever: the track's duration over its edit's, if the edit repeats.
pub fn plays(bytes: &[u8]) -> u32 {
    // In a box of version 1, times have 64 bits and not 32.
    let duration = |name: &[u8; 4], places: [usize; 2]| {
        let content = boxes(bytes).get(memmem::find(boxes(bytes), name)? + 4..)?;
        let version = usize::from(*content.first()? == 1);
        let field = content.get(places[version]..)?.get(..4 << version)?;
        let value = field.iter().fold(0, |value, &byte| value << 8 | u64::from(byte));
        Some((content[3] & 1 == 1, Some(value).filter(|_| field.iter().any(|&byte| byte != 0xFF))))
    };
    match (duration(b"elst", [8, 8]), duration(b"tkhd", [20, 28])) {
        (Some((false, _)), _) => 1,
        (Some((true, Some(edit @ 1..))), Some((_, Some(track)))) => track.div_ceil(edit).try_into().unwrap_or(0),
        _ => 0,
    }
}
