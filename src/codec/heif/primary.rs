//! A file's primary picture, through libheif. That applies the container's turns, and EXIF's only repeats them.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int, c_void};
use std::marker::PhantomData;
use std::sync::Arc;
use std::{ptr, slice};

use super::library::{
    self, CHANNEL_INTERLEAVED, CHANNEL_Y, COLORSPACE_MONOCHROME, COLORSPACE_RGB, CodePoints, Heif, Object, Status,
    UNDEFINED, interleaved,
};
use super::outdated;
use crate::codec::color::{self, Conversion, Model};
use crate::codec::foreign::Foreign;
use crate::codec::metadata::exif;
use crate::codec::raster::{Alpha, Raster, Samples};
use crate::model::{Channels, Error, Format, Gamut, Pixels, Result, Size};

/// How much longer than the picture's side a coded frame's may be.
const SIDE_SLACK: u32 = 1024;
const LONGEST_SIDE: u32 = 1 << 20;

/// The handle is declared first so that it is released before its context.
pub struct Primary<'a> {
    heif: &'static Heif,
    handle: Foreign<c_void>,
    context: Foreign<c_void>,
    bytes: PhantomData<&'a [u8]>,
}

impl<'a> Primary<'a> {
    pub fn open(bytes: &'a [u8], format: Format) -> Result<Self> {
        let heif = library::require(format)?;
        // SAFETY: `bytes` outlives the context, and each object is given its own release function.
        unsafe {
            let context = Foreign::new((heif.context_alloc)(), heif.context_free)
                .ok_or_else(|| Error::internal("no libheif context"))?;
            (heif.context_read_from_memory_without_copy)(context.get(), bytes.as_ptr(), bytes.len(), ptr::null())
                .check()
                .map_err(|refusal| outdated::explain(refusal, bytes, heif))?;
            let mut handle = ptr::null_mut();
            (heif.context_get_primary_image_handle)(context.get(), &mut handle).check()?;
            let handle = Foreign::new(handle, heif.image_handle_release)
                .ok_or_else(|| Error::broken("it has no primary picture"))?;
            Ok(Self { heif, handle, context, bytes: PhantomData })
        }
    }

    fn ask(&self, question: unsafe extern "C" fn(*mut c_void) -> c_int) -> u32 {
        // SAFETY: callers pass only functions that read a number from a handle.
        let answer = unsafe { question(self.handle.get()) };
        answer.max(0) as u32
    }

    pub fn size(&self) -> Size {
        Size::new(self.ask(self.heif.image_handle_get_width), self.ask(self.heif.image_handle_get_height))
    }

    pub fn has_alpha(&self) -> bool {
        self.ask(self.heif.image_handle_has_alpha_channel) != 0
    }

    pub fn is_deep(&self) -> bool {
        self.ask(self.heif.image_handle_get_luma_bits_per_pixel) > 8
    }

    /// The size before the container's crop, which is what gets decoded.
    pub fn coded_size(&self) -> Size {
        Size::new(self.ask(self.heif.image_handle_get_ispe_width), self.ask(self.heif.image_handle_get_ispe_height))
    }

    /// Items may share their data, so a block can be far larger than its file. The server gets only what it reads.
    pub fn exif(&self) -> Option<Vec<u8>> {
        let block = self.metadata(c"Exif")?;
        let (skip, rest) = block.split_first_chunk::<4>()?;
        let exif = rest.get(u32::from_be_bytes(*skip) as usize..)?;
        Some(exif::parsed_part(exif).to_vec())
    }

    pub fn xmp(&self) -> Option<Vec<u8>> {
        self.metadata(c"mime")
    }

    /// The first item of this type that describes the picture.
    fn metadata(&self, kind: &CStr) -> Option<Vec<u8>> {
        let heif = self.heif;
        let handle = self.handle.get();
        let mut id = 0;
        // SAFETY: there is room for one id, and for as many bytes as libheif says the block has.
        unsafe {
            if (heif.image_handle_get_list_of_metadata_block_IDs)(handle, kind.as_ptr(), &mut id, 1) < 1 {
                return None;
            }
            let mut block = vec![0; (heif.image_handle_get_metadata_size)(handle, id)];
            (heif.image_handle_get_metadata)(handle, id, block.as_mut_ptr()).check().ok()?;
            Some(block)
        }
    }

    pub fn profile(&self) -> Option<Vec<u8>> {
        let handle = self.handle.get();
        // SAFETY: there is room for as many bytes as libheif says the profile has.
        unsafe {
            let mut profile = vec![0; (self.heif.image_handle_get_raw_color_profile_size)(handle)];
            if profile.is_empty() {
                return None;
            }
            (self.heif.image_handle_get_raw_color_profile)(handle, profile.as_mut_ptr()).check().ok()?;
            Some(profile)
        }
    }

    /// The container's code points.
    pub fn code_points(&self) -> Option<CodePoints> {
        // SAFETY: the function takes a handle.
        unsafe { self.read_code_points(self.heif.image_handle_get_nclx_color_profile, &self.handle) }
    }

    /// The container's code points, or else those that the codec found in `image`.
    fn code_points_of(&self, image: &Foreign<c_void>) -> Option<CodePoints> {
        if let Some(points) = self.code_points() {
            return Some(points);
        }
        // SAFETY: the function takes an image.
        unsafe { self.read_code_points(self.heif.image_get_nclx_color_profile, image) }
    }

    /// # Safety
    /// `object` is of the kind that `get` takes.
    unsafe fn read_code_points(
        &self,
        get: unsafe extern "C" fn(Object, *mut *mut CodePoints) -> Status,
        object: &Foreign<c_void>,
    ) -> Option<CodePoints> {
        let mut points = ptr::null_mut();
        // SAFETY: the caller vouches for the object, and libheif frees what it made.
        unsafe {
            get(object.get(), &mut points).check().ok()?;
            let points = Foreign::new(points, self.heif.nclx_color_profile_free)?;
            Some(*points.get())
        }
    }

    pub fn conversion(&self, points: Option<CodePoints>) -> Option<Arc<Conversion>> {
        match self.profile() {
            Some(profile) => color::from_icc(&profile),
            None => points.and_then(|points| color::from_cicp(points.primaries as u8, points.transfer as u8)),
        }
    }

    fn decode(&self, colorspace: c_int, chroma: c_int) -> Result<Foreign<c_void>> {
        let mut image = ptr::null_mut();
        // SAFETY: the handle is alive, each object is given its own release function, and the options have the field.
        unsafe {
            let options = Foreign::new((self.heif.decoding_options_alloc)(), self.heif.decoding_options_free)
                .ok_or_else(|| Error::internal("no libheif options"))?;
            // Otherwise newer versions leave a tile that is cut off or damaged blank, and report success.
            if (*options.get()).version >= 3 {
                (*options.get()).strict_decoding = 1;
            }
            (self.heif.decode_image)(self.handle.get(), &mut image, colorspace, chroma, options.get()).check()?;
            Foreign::new(image, self.heif.image_release).ok_or_else(|| Error::broken("libheif returned no picture"))
        }
    }

    fn ask_plane(
        image: &Foreign<c_void>,
        channel: c_int,
        question: unsafe extern "C" fn(Object, c_int) -> c_int,
    ) -> usize {
        // SAFETY: callers pass only functions that read a number from an image's plane.
        let answer = unsafe { question(image.get(), channel) };
        answer.max(0) as usize
    }

    /// One plane of `image`, which has `samples` for each pixel.
    fn plane(&self, image: &Foreign<c_void>, channel: c_int, samples: usize) -> Result<(Size, Samples)> {
        let width = Self::ask_plane(image, channel, self.heif.image_get_width);
        let height = Self::ask_plane(image, channel, self.heif.image_get_height);
        let bits = Self::ask_plane(image, channel, self.heif.image_get_bits_per_pixel_range);
        let row_bytes = width * samples * bits.div_ceil(8);
        let mut stride: c_int = 0;
        // SAFETY: the image is alive.
        let plane = unsafe { (self.heif.image_get_plane_readonly)(image.get(), channel, &mut stride) };
        let stride = stride.max(0) as usize;
        if plane.is_null() || stride < row_bytes || !(1..=16).contains(&bits) {
            return Err(Error::broken("libheif returned no pixels"));
        }
        let mut bytes = Vec::with_capacity(row_bytes * height);
        for y in 0..height {
            // SAFETY: the plane has `stride` bytes for each of the rows that libheif says it has, and a row is no more.
            let row = unsafe { slice::from_raw_parts(plane.add(y * stride), row_bytes) };
            bytes.extend_from_slice(row);
        }
        let samples = if bits > 8 { Samples::Sixteen(widen(&bytes, bits)) } else { Samples::Eight(bytes) };
        Ok((Size::new(width as u32, height as u32), samples))
    }

    /// Makes libheif refuse a coded frame that is far larger than the container states.
    fn limit_size(&self) {
        let longest = self.size().longest_side().max(self.coded_size().longest_side());
        let limit = longest.saturating_add(SIDE_SLACK).min(LONGEST_SIDE);
        // SAFETY: the context is alive.
        unsafe { (self.heif.context_set_maximum_image_size_limit)(self.context.get(), limit as c_int) }
    }

    fn is_monochrome(&self, image: &Foreign<c_void>) -> bool {
        // SAFETY: the image is alive.
        let colorspace = unsafe { (self.heif.image_get_colorspace)(image.get()) };
        colorspace == COLORSPACE_MONOCHROME
    }

    pub fn pixels(&self, gamut: Gamut) -> Result<Pixels> {
        self.limit_size();
        let has_alpha = self.has_alpha();
        let channels = Channels::with_alpha(has_alpha).count();
        let alpha = Alpha::new(has_alpha, self.ask(self.heif.image_handle_is_premultiplied_alpha) != 0);
        let image = self.decode(COLORSPACE_RGB, interleaved(self.is_deep(), has_alpha))?;
        let (size, samples) = self.plane(&image, CHANNEL_INTERLEAVED, channels)?;
        let mut points = self.code_points_of(&image);
        drop(image);
        let mut raster = Raster { size, model: Model::Rgb, alpha, samples };

        // libheif's RGB ignores a monochrome picture's range, and hides that a grey profile is meant for it.
        if raster.samples.is_grey(channels) {
            let image = self.decode(UNDEFINED, UNDEFINED)?;
            points = self.code_points_of(&image);
            if self.is_monochrome(&image) {
                let (_, luma) = self.plane(&image, CHANNEL_Y, 1)?;
                let has_video_range = points.is_some_and(|points| points.full_range == 0);
                raster = grey_raster(&luma, has_video_range, &raster);
            }
        }
        raster.into_pixels(color::toward(gamut, self.conversion(points)).as_deref())
    }
}

/// Little-endian samples of this many `bits`, stretched to 16.
fn widen(bytes: &[u8], bits: usize) -> Vec<u16> {
    let most: u32 = (1 << bits) - 1;
    let stretch = |pair: &[u8; 2]| (u32::from(u16::from_le_bytes(*pair)).min(most) * 65_535 / most) as u16;
    bytes.as_chunks::<2>().0.iter().map(stretch).collect()
}

/// A monochrome picture from its `luma`, with the size and alpha of its `rgb` form.
fn grey_raster(luma: &Samples, has_video_range: bool, rgb: &Raster) -> Raster {
    let black: f32 = if has_video_range { 16.0 } else { 0.0 };
    let white: f32 = if has_video_range { 235.0 } else { 255.0 };
    let stretch = |level: u16| ((f32::from(level) / 257.0 - black) / (white - black) * 65_535.0 + 0.5) as u16;
    let greys = luma.widened().map(stretch);
    let samples: Vec<u16> = if rgb.alpha == Alpha::None {
        greys.take(rgb.size.area() as usize).collect()
    } else {
        let alphas = rgb.samples.widened().skip(3).step_by(4);
        greys.zip(alphas).flat_map(|(grey, alpha)| [grey, alpha]).collect()
    };
    Raster { size: rgb.size, model: Model::Grey, alpha: rgb.alpha, samples: Samples::Sixteen(samples) }
}
