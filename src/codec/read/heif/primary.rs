//! A file's primary picture, through libheif. That applies the container's turns, and EXIF's only repeats them.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::sync::Arc;
use std::{ptr, slice};

use super::library::{
    CHANNEL_INTERLEAVED, CHANNEL_Y, COLORSPACE_MONOCHROME, COLORSPACE_RGB, CodePoints, HEIF, Heif, UNDEFINED,
    interleaved,
};
use crate::codec::color::{self, Conversion, Model};
use crate::codec::foreign::Foreign;
use crate::codec::raster::{Alpha, Raster, Samples};
use crate::model::{Error, Format, Pixels, Result, Size};

/// The handle is declared first so that it is released before its context.
pub struct Primary<'a> {
    heif: &'static Heif,
    handle: Foreign<c_void>,
    context: Foreign<c_void>,
    bytes: PhantomData<&'a [u8]>,
}

impl<'a> Primary<'a> {
    pub fn open(bytes: &'a [u8], format: Format) -> Result<Self> {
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

    pub fn exif(&self) -> Option<Vec<u8>> {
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

    pub fn profile(&self) -> Option<Vec<u8>> {
        let (heif, handle) = (self.heif, self.handle.get());
        // SAFETY: there is room for as many bytes as libheif says the profile has.
        unsafe {
            let mut profile = vec![0; (heif.image_handle_get_raw_color_profile_size)(handle)];
            (!profile.is_empty()
                && (heif.image_handle_get_raw_color_profile)(handle, profile.as_mut_ptr()).ok().is_ok())
            .then_some(profile)
        }
    }

    /// The container's code points, or else those that the codec found in `image`.
    pub fn code_points(&self, image: Option<&Foreign<c_void>>) -> Option<CodePoints> {
        let heif = self.heif;
        let asks = [
            (heif.image_handle_get_nclx_color_profile, Some(&self.handle)),
            (heif.image_get_nclx_color_profile, image),
        ];
        // SAFETY: each function gets the kind of object that it takes, and libheif frees what it made.
        asks.into_iter().find_map(|(ask, object)| unsafe {
            let mut points = ptr::null_mut();
            ask(object?.get(), &mut points).ok().ok()?;
            Some(*Foreign::new(points, heif.nclx_color_profile_free)?.get())
        })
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
            (self.heif.decode_image)(self.handle.get(), &mut image, colorspace, chroma, options.get()).ok()?;
            Foreign::new(image, self.heif.image_release).ok_or_else(|| Error::broken("libheif returned no picture"))
        }
    }

    /// One plane of `image`, which has `samples` for each pixel.
    fn plane(&self, image: &Foreign<c_void>, channel: c_int, samples: usize) -> Result<(Size, Samples)> {
        let heif = self.heif;
        // SAFETY: the plane has `stride` bytes for each of the rows that libheif says it has, and `length` is no more.
        let (size, bits, bytes) = unsafe {
            let [width, height, bits] =
                [heif.image_get_width, heif.image_get_height, heif.image_get_bits_per_pixel_range]
                    .map(|ask| ask(image.get(), channel).max(0) as usize);
            let (length, mut stride) = ((width * samples) << usize::from(bits > 8), 0);
            let plane = (heif.image_get_plane_readonly)(image.get(), channel, &mut stride);
            if plane.is_null() || (stride.max(0) as usize) < length || !(1..=16).contains(&bits) {
                return Err(Error::broken("libheif returned no pixels"));
            }
            let rows: Vec<_> =
                (0..height).map(|y| slice::from_raw_parts(plane.add(y * stride as usize), length)).collect();
            (Size::new(width as u32, height as u32), bits, rows.concat())
        };
        let most = (1 << bits) - 1;
        let widen = |pair: &[u8; 2]| (u32::from(u16::from_le_bytes(*pair)).min(most) * 65_535 / most) as u16;
        Ok((
            size,
            if bits > 8 {
                Samples::Sixteen(bytes.as_chunks().0.iter().map(widen).collect())
            } else {
                Samples::Eight(bytes)
            },
        ))
    }

    pub fn pixels(&self) -> Result<Pixels> {
        let (heif, deep, has_alpha) = (self.heif, self.is_deep(), self.has_alpha());
        let longest = self.size().longest_side().max(self.coded_size().longest_side());
        // SAFETY: the context is alive.
        unsafe {
            (heif.context_set_maximum_image_size_limit)(
                self.context.get(),
                longest.saturating_add(1024).min(1 << 20) as c_int,
            )
        };
        let (channels, alpha) = (
            3 + usize::from(has_alpha),
            Alpha::new(has_alpha, self.ask(heif.image_handle_is_premultiplied_alpha) != 0),
        );
        let image = self.decode(COLORSPACE_RGB, interleaved(deep, has_alpha))?;
        let ((size, samples), mut points) =
            (self.plane(&image, CHANNEL_INTERLEAVED, channels)?, self.code_points(Some(&image)));
        drop(image);
        let mut raster = Raster { size, model: Model::Rgb, alpha, samples };

        // libheif's RGB ignores a monochrome picture's range, and hides that a grey profile is meant for it.
        if raster.samples.is_grey(channels) {
            let image = self.decode(UNDEFINED, UNDEFINED)?;
            points = self.code_points(Some(&image));
            // SAFETY: the image is alive.
            if unsafe { (heif.image_get_colorspace)(image.get()) } == COLORSPACE_MONOCHROME {
                let (black, white) =
                    if points.is_some_and(|points| points.full_range == 0) { (16.0, 235.0) } else { (0.0, 255.0) };
                let luma = self.plane(&image, CHANNEL_Y, 1)?.1;
                let greys = luma
                    .widened()
                    .map(|level| ((f32::from(level) / 257.0 - black) / (white - black) * 65_535.0 + 0.5) as u16);
                let alphas = raster.samples.widened().skip(channels - 1).step_by(channels);
                let samples =
                    greys.zip(alphas).flat_map(|(grey, alpha)| [grey, alpha].into_iter().take(channels - 2)).collect();
                raster = Raster { model: Model::Grey, samples: Samples::Sixteen(samples), ..raster };
            }
        }
        raster.into_srgb(self.conversion(points).as_deref())
    }
}
