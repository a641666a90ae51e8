//! HEIC and AVIF: the primary picture. libheif applies the container's turns, and EXIF's only repeats them.
#![allow(unsafe_code)]

mod library;

use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::sync::Arc;
use std::{ptr, slice};

use library::{CHANNEL_INTERLEAVED, COLORSPACE_RGB, HEIF, Heif, interleaved};

use crate::codec::color::{self, Conversion, Model};
use crate::codec::foreign::Foreign;
use crate::codec::raster::{Alpha, Raster, Samples};
use crate::codec::{Decoding, FrameSink, Header};
use crate::model::{Error, Format, Result, Size};

/// The codec's frames, libheif's planes, its RGB copies and ours.
const SCRATCH_BYTES_PER_PIXEL: u64 = 14;
/// Tiles and coded frames may be larger than the picture that is cut from them.
const SLACK_PIXELS: u64 = 1 << 20;

pub fn has_libheif() -> bool {
    HEIF.is_some()
}

/// The handle is declared first so that it is released before its context.
struct Primary<'a> {
    heif: &'static Heif,
    handle: Foreign<c_void>,
    context: Foreign<c_void>,
    bytes: PhantomData<&'a [u8]>,
}

impl<'a> Primary<'a> {
    fn open(bytes: &'a [u8], format: Format) -> Result<Self> {
        let heif = HEIF.as_ref().ok_or_else(|| {
            let name = format.to_string().to_uppercase();
            Error::unsupported(format!(
                "Reading {name} needs libheif on the server (Debian and Ubuntu: apt install libheif1)."
            ))
        })?;
        // SAFETY: `bytes` outlives the context, and each object is given its own release function.
        unsafe {
            let context = Foreign::new((heif.context_alloc)(), heif.context_free)
                .ok_or_else(|| Error::internal("no libheif context"))?;
            (heif.context_read_from_memory_without_copy)(context.get(), bytes.as_ptr(), bytes.len(), ptr::null())
                .ok()?;
            let mut handle = ptr::null_mut();
            (heif.context_get_primary_image_handle)(context.get(), &mut handle).ok()?;
            let handle = Foreign::new(handle, heif.image_handle_release)
                .ok_or_else(|| Error::broken("it has no primary picture"))?;
            Ok(Self { heif, handle, context, bytes: PhantomData })
        }
    }

    fn ask(&self, question: unsafe extern "C" fn(*mut c_void) -> c_int) -> u32 {
        // SAFETY: callers pass only functions that read a number from a handle.
        unsafe { question(self.handle.get()) }.max(0) as u32
    }

    fn is_deep(&self) -> bool {
        self.ask(self.heif.image_handle_get_luma_bits_per_pixel) > 8
    }

    /// The size before the container's crop, which is what gets decoded.
    fn coded_size(&self) -> Size {
        Size::new(self.ask(self.heif.image_handle_get_ispe_width), self.ask(self.heif.image_handle_get_ispe_height))
    }

    fn exif(&self) -> Option<Vec<u8>> {
        let (heif, handle, mut id) = (self.heif, self.handle.get(), 0);
        // SAFETY: there is room for one id, and for as many bytes as libheif says the block has.
        let block = unsafe {
            if (heif.image_handle_get_list_of_metadata_block_IDs)(handle, c"Exif".as_ptr(), &mut id, 1) < 1 {
                return None;
            }
            let mut block = vec![0; (heif.image_handle_get_metadata_size)(handle, id)];
            (heif.image_handle_get_metadata)(handle, id, block.as_mut_ptr()).ok().ok()?;
            block
        };
        let (skip, rest) = block.split_first_chunk::<4>()?;
        rest.get(u32::from_be_bytes(*skip) as usize..).map(Vec::from)
    }

    fn conversion(&self) -> Option<Arc<Conversion>> {
        let (heif, handle) = (self.heif, self.handle.get());
        // SAFETY: there is room for as many bytes as libheif says the profile has; the code points are freed by it.
        unsafe {
            let mut profile = vec![0; (heif.image_handle_get_raw_color_profile_size)(handle)];
            if !profile.is_empty()
                && (heif.image_handle_get_raw_color_profile)(handle, profile.as_mut_ptr()).ok().is_ok()
            {
                return color::from_icc(&profile);
            }
            let mut points = ptr::null_mut();
            (heif.image_handle_get_nclx_color_profile)(handle, &mut points).ok().ok()?;
            let points = Foreign::new(points, heif.nclx_color_profile_free)?;
            color::from_cicp((*points.get()).primaries as u8, (*points.get()).transfer as u8)
        }
    }
}

pub fn probe(bytes: &[u8], format: Format) -> Result<Header> {
    let primary = Primary::open(bytes, format)?;
    let heif = primary.heif;
    let size = Size::new(primary.ask(heif.image_handle_get_width), primary.ask(heif.image_handle_get_height));
    let header = Header::still(format, size, primary.ask(heif.image_handle_has_alpha_channel) != 0, 0);
    let pixels = size.area().max(primary.coded_size().area()) + SLACK_PIXELS;
    let scratch_bytes = pixels.saturating_mul(SCRATCH_BYTES_PER_PIXEL << u32::from(primary.is_deep()));
    Ok(Header { exif: primary.exif(), scratch_bytes, ..header })
}

pub fn decode(job: Decoding<'_>, sink: FrameSink<'_>) -> Result<()> {
    let primary = Primary::open(job.bytes, job.header.format)?;
    let (heif, deep, has_alpha) = (primary.heif, primary.is_deep(), job.header.has_alpha);
    let longest = job.header.size.longest_side().max(primary.coded_size().longest_side());
    // SAFETY: the handle is alive; the plane has `stride` bytes for each of the rows that libheif says it has, of
    // which the interleaved layout that was asked for fills the first `length`.
    let (size, bits, bytes) = unsafe {
        (heif.context_set_maximum_image_size_limit)(
            primary.context.get(),
            longest.saturating_add(1024).min(1 << 20) as c_int,
        );
        let mut image = ptr::null_mut();
        (heif.decode_image)(
            primary.handle.get(),
            &mut image,
            COLORSPACE_RGB,
            interleaved(deep, has_alpha),
            ptr::null(),
        )
        .ok()?;
        let image =
            Foreign::new(image, heif.image_release).ok_or_else(|| Error::broken("libheif returned no picture"))?;
        let [width, height, bits] = [heif.image_get_width, heif.image_get_height, heif.image_get_bits_per_pixel_range]
            .map(|ask| ask(image.get(), CHANNEL_INTERLEAVED).max(0) as usize);
        let (length, mut stride) = ((width * (3 + usize::from(has_alpha))) << usize::from(deep), 0);
        let plane = (heif.image_get_plane_readonly)(image.get(), CHANNEL_INTERLEAVED, &mut stride);
        if plane.is_null() || (stride.max(0) as usize) < length || !(1..=16).contains(&bits) {
            return Err(Error::broken("libheif returned no pixels"));
        }
        let rows: Vec<_> = (0..height).map(|y| slice::from_raw_parts(plane.add(y * stride as usize), length)).collect();
        (Size::new(width as u32, height as u32), bits, rows.concat())
    };
    let samples = if deep {
        let most = (1 << bits) - 1;
        let widen = |pair: &[u8; 2]| (u32::from(u16::from_le_bytes(*pair)).min(most) * 65_535 / most) as u16;
        Samples::Sixteen(bytes.as_chunks().0.iter().map(widen).collect())
    } else {
        Samples::Eight(bytes)
    };
    let alpha = Alpha::new(has_alpha, primary.ask(heif.image_handle_is_premultiplied_alpha) != 0);
    super::still(Raster { size, model: Model::Rgb, alpha, samples }.into_srgb(primary.conversion().as_deref())?, sink)
}
