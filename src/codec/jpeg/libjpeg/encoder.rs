//! Makes JPEGs of many layouts: gain maps, and files for self-tests and tests to decode. Results are [written by us](crate::codec::jpeg::write).
#![allow(unsafe_code)]

use std::ffi::c_int;

use mozjpeg_sys as sys;
use sys::{J_COLOR_SPACE as Space, jpeg_common_struct as Common, jpeg_compress_struct as Encoder};

use super::messages;
use super::session::{Session, TRUE, catch_error, unwind_with};
use crate::codec::jpeg::{ColorModel, markers};
use crate::codec::metadata::exif;
use crate::model::{Error, Pixels, Result};

/// The output doubles whenever it is full, but by no less and no more than these.
const LEAST_GROWTH_BYTES: usize = 64 << 10;
const MOST_GROWTH_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Compression {
    pub quality: u8,
    /// The first component's sampling factors; the others have 1.
    pub factors: (u8, u8),
    pub model: ColorModel,
    pub progressive: bool,
    pub optimised: bool,
    pub restart_interval: u32,
}

impl Compression {
    pub fn new(quality: u8, factors: (u8, u8)) -> Self {
        Self { quality, factors, model: ColorModel::YCbCr, progressive: false, optimised: true, restart_interval: 0 }
    }
}

/// Any alpha channel is ignored.
pub fn compress(pixels: &Pixels, settings: Compression, exif: Option<&[u8]>) -> Result<Vec<u8>> {
    let mut destination = Destination::new();
    // SAFETY: the calls follow libjpeg's order; `destination` and the managers outlive the session; each row
    // holds the stated number of pixels and components.
    catch_error(|| unsafe {
        let mut session = Session::<Encoder>::new(sys::jpeg_destroy_compress, on_error, ignore_message);
        session.object.common.err = &raw mut session.errors;
        let encoder = &mut session.object;
        sys::jpeg_create_compress(encoder);
        encoder.dest = (&raw mut destination).cast();
        describe_input(encoder, pixels);
        apply_settings(encoder, settings);

        sys::jpeg_start_compress(encoder, TRUE);
        if let Some(block) = exif {
            let content = [exif::PREFIX, block].concat();
            sys::jpeg_write_marker(encoder, markers::APP1.into(), content.as_ptr(), content.len() as u32);
        }
        let rows: Vec<_> = pixels.data.chunks_exact(pixels.stride()).map(<[u8]>::as_ptr).collect();
        sys::jpeg_write_scanlines(encoder, rows.as_ptr(), rows.len() as u32);
        sys::jpeg_finish_compress(encoder);
        Ok(())
    })?;
    Ok(destination.into_written())
}

fn describe_input(encoder: &mut Encoder, pixels: &Pixels) {
    encoder.image_width = pixels.size.width;
    encoder.image_height = pixels.size.height;
    encoder.input_components = pixels.channels.count() as c_int;
    encoder.in_color_space = if pixels.has_alpha() { Space::JCS_EXT_RGBX } else { Space::JCS_RGB };
}

/// # Safety
/// The encoder has been created and its input described, and it has not started.
unsafe fn apply_settings(encoder: &mut Encoder, settings: Compression) {
    let fastest = sys::JINT_COMPRESS_PROFILE_VALUE::JCP_FASTEST as c_int;
    let space = match settings.model {
        ColorModel::Grey => Space::JCS_GRAYSCALE,
        ColorModel::Rgb => Space::JCS_RGB,
        ColorModel::YCbCr | ColorModel::Cmyk => Space::JCS_YCbCr,
    };
    let force_baseline = TRUE;
    // SAFETY: the calls follow libjpeg's order, and `comp_info` has an entry once a colour space is set.
    unsafe {
        sys::jpeg_c_set_int_param(encoder, sys::J_INT_PARAM::JINT_COMPRESS_PROFILE, fastest);
        sys::jpeg_set_defaults(encoder);
        sys::jpeg_set_colorspace(encoder, space);
        sys::jpeg_set_quality(encoder, settings.quality.into(), force_baseline);
        let first_component = &mut *encoder.comp_info;
        first_component.h_samp_factor = settings.factors.0.into();
        first_component.v_samp_factor = settings.factors.1.into();
        encoder.optimize_coding = settings.optimised.into();
        encoder.restart_interval = settings.restart_interval;
        if settings.progressive {
            sys::jpeg_simple_progression(encoder);
        }
    }
}

extern "C-unwind" fn on_error(common: &mut Common) {
    unwind_with(Error::internal(messages::text(common)));
}

extern "C-unwind" fn ignore_message(_: &mut Common, _level: c_int) {}

/// The output side of an encoder: a vector that libjpeg writes into.
#[repr(C)]
struct Destination {
    manager: sys::jpeg_destination_mgr,
    bytes: Vec<u8>,
}

impl Destination {
    fn new() -> Self {
        let manager = sys::jpeg_destination_mgr {
            next_output_byte: std::ptr::null_mut(),
            free_in_buffer: 0,
            init_destination: Some(begin_output),
            empty_output_buffer: Some(grow_output),
            term_destination: Some(end_output),
        };
        Self { manager, bytes: Vec::new() }
    }

    fn into_written(mut self) -> Vec<u8> {
        let written = self.bytes.len() - self.manager.free_in_buffer;
        self.bytes.truncate(written);
        self.bytes.shrink_to_fit();
        self.bytes
    }
}

extern "C-unwind" fn begin_output(encoder: &mut Encoder) {
    grow_output(encoder);
}

extern "C-unwind" fn grow_output(encoder: &mut Encoder) -> sys::boolean {
    // SAFETY: `compress` points it at a `Destination`, whose first field the manager is.
    let destination = unsafe { &mut *encoder.dest.cast::<Destination>() };
    let filled = destination.bytes.len();
    destination.bytes.resize(filled + filled.clamp(LEAST_GROWTH_BYTES, MOST_GROWTH_BYTES), 0);
    let room = &mut destination.bytes[filled..];
    destination.manager.next_output_byte = room.as_mut_ptr();
    destination.manager.free_in_buffer = room.len();
    TRUE
}

extern "C-unwind" fn end_output(_: &mut Encoder) {}
