//! Decodes with libjpeg, and refuses a file for which it would make up picture data.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::c_int;

use mozjpeg_sys as sys;
use sys::{J_COLOR_SPACE as Space, jpeg_common_struct as Common, jpeg_decompress_struct as Decoder};

use super::messages::{self, DATA_LOST, NOT_READ};
use super::session::{Session, TRUE, catch_error, unwind_with};
use crate::codec::color::Model;
use crate::codec::jpeg::{ColorModel, Structure};
use crate::codec::raster::{Alpha, Raster, Samples};
use crate::model::{Cancel, Error, Result, Size};

const ROWS_A_CALL: usize = 16;

/// Where JPEG data comes from.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    File(&'a Structure),
    /// A part of a container such as TIFF, which states the colour model and the largest size to expect.
    Part(ColorModel, Size),
}

/// What the callbacks need to know.
struct Client<'a> {
    cancel: &'a Cancel,
    arithmetic: bool,
    /// What libjpeg has not been given yet.
    unread: Cell<&'a [u8]>,
    /// libjpeg's own way to deal with the end of the data.
    at_end: Cell<Option<unsafe extern "C-unwind" fn(&mut Decoder) -> sys::boolean>>,
}

/// Decodes at 1/`reduction` of the size.
pub fn decompress(bytes: &[u8], reduction: u32, origin: Origin<'_>, cancel: &Cancel) -> Result<Raster> {
    let arithmetic = matches!(origin, Origin::File(file) if file.arithmetic);
    let has_adobe_marker = matches!(origin, Origin::File(file) if file.adobe);
    let client = Client { cancel, arithmetic, unread: Cell::new(bytes), at_end: Cell::new(None) };
    // SAFETY: the calls follow libjpeg's order, and `client` outlives the session.
    catch_error(|| unsafe {
        let mut session = Session::<Decoder>::new(sys::jpeg_destroy_decompress, on_error, on_message);
        open(&mut session, &client);
        let decoder = &mut session.object;
        sys::jpeg_read_header(decoder, TRUE);

        let model = match decoder.num_components {
            1 => Model::Grey,
            3 => Model::Rgb,
            _ => Model::Cmyk,
        };
        if let Origin::Part(stated, largest) = origin {
            check_part(decoder, largest)?;
            decoder.jpeg_color_space = if stated == ColorModel::YCbCr { Space::JCS_YCbCr } else { color_space(model) };
        }
        decoder.out_color_space = color_space(model);
        decoder.scale_num = 1;
        decoder.scale_denom = reduction;
        sys::jpeg_start_decompress(decoder);

        let size = Size::new(decoder.output_width, decoder.output_height);
        let mut data = read_rows(decoder);
        // Adobe's programs store inks inverted, and everything that writes their marker follows them.
        if model == Model::Cmyk && has_adobe_marker {
            for ink in &mut data {
                *ink = !*ink;
            }
        }
        Ok(Raster { size, model, alpha: Alpha::None, samples: Samples::Eight(data) })
    })
}

/// Creates the decoder, and connects it to the callbacks and the client's data.
///
/// # Safety
/// The session is new, and `client` outlives it.
unsafe fn open(session: &mut Session<Decoder>, client: &Client<'_>) {
    let bytes = client.unread.get();
    session.progress.progress_monitor = Some(stop_if_cancelled);
    let decoder = &mut session.object;
    decoder.common.err = &raw mut session.errors;
    // SAFETY: the managers live as long as the decoder, and `jpeg_mem_src` sets `src`.
    unsafe {
        sys::jpeg_create_decompress(decoder);
        decoder.common.client_data = std::ptr::from_ref(client).cast_mut().cast();
        decoder.common.progress = &raw mut session.progress;
        sys::jpeg_mem_src(decoder, bytes.as_ptr(), bytes.len() as _);
        let source = &mut *decoder.src;
        client.at_end.set(source.fill_input_buffer);
        source.fill_input_buffer = Some(feed);
        source.bytes_in_buffer = 0;
    }
}

/// Refuses a part that would take more memory than its container has stated.
///
/// # Safety
/// The decoder has read the header.
unsafe fn check_part(decoder: &Decoder, largest: Size) -> Result<()> {
    let size = Size::new(decoder.image_width, decoder.image_height);
    if !largest.contains(size) {
        return Err(Error::broken("a JPEG inside it does not fit its place"));
    }
    // SAFETY: this may be asked once the header is read.
    let has_several_scans = unsafe { sys::jpeg_has_multiple_scans(decoder) != 0 };
    if has_several_scans {
        return Err(Error::unsupported("A strip or tile that is a JPEG of several scans is not read."));
    }
    Ok(())
}

/// # Safety
/// Decompression has started.
unsafe fn read_rows(decoder: &mut Decoder) -> Vec<u8> {
    let height = decoder.output_height;
    let stride = decoder.output_width as usize * decoder.output_components as usize;
    let mut data = vec![0u8; stride * height as usize];
    while decoder.output_scanline < height {
        let unfilled = &mut data[decoder.output_scanline as usize * stride..];
        let mut rows: Vec<_> = unfilled.chunks_exact_mut(stride).take(ROWS_A_CALL).map(<[u8]>::as_mut_ptr).collect();
        // SAFETY: each pointer has room for a row of the output size that libjpeg states.
        unsafe { sys::jpeg_read_scanlines(decoder, rows.as_mut_ptr(), rows.len() as u32) };
    }
    data
}

fn color_space(model: Model) -> Space {
    match model {
        Model::Grey => Space::JCS_GRAYSCALE,
        Model::Rgb => Space::JCS_RGB,
        Model::Cmyk => Space::JCS_CMYK,
    }
}

extern "C-unwind" fn on_error(common: &mut Common) {
    let text = messages::text(common);
    if NOT_READ.contains(&messages::code(common)) {
        unwind_with(Error::unsupported(format!("This kind of JPEG is not read: {text}.")));
    }
    unwind_with(Error::broken(text));
}

extern "C-unwind" fn on_message(common: &mut Common, level: c_int) {
    let is_warning = level < 0;
    if !is_warning {
        return;
    }
    // SAFETY: `open` points it at a `Client` that outlives the session.
    let client = unsafe { &*common.client_data.cast::<Client<'_>>() };
    let code = messages::code(common);
    // Arithmetic data may rightly end early, so only the end marker tells a whole file from a cut one.
    let cut_off = client.arithmetic && code == sys::JWRN_JPEG_EOF;
    if cut_off || DATA_LOST.contains(&code) {
        unwind_with(Error::broken(messages::text(common)));
    }
}

extern "C-unwind" fn stop_if_cancelled(common: &mut Common) {
    // SAFETY: `open` points it at a `Client` that outlives the session.
    let client = unsafe { &*common.client_data.cast::<Client<'_>>() };
    if let Err(error) = client.cancel.check() {
        unwind_with(error);
    }
}

/// With 512 bytes at hand for each block of an MCU, libjpeg takes a quick path that reads a bad Huffman code as 0
/// without a warning. So it never gets that many.
extern "C-unwind" fn feed(decoder: &mut Decoder) -> sys::boolean {
    const PIECE: usize = 511;
    // SAFETY: `open` points it at a `Client` that outlives the session.
    let client = unsafe { &*decoder.common.client_data.cast::<Client<'_>>() };
    let unread = client.unread.get();
    if unread.is_empty()
        && let Some(at_end) = client.at_end.get()
    {
        // SAFETY: it is the callback that this one took the place of.
        return unsafe { at_end(decoder) };
    }
    let (piece, rest) = unread.split_at(unread.len().min(PIECE));
    client.unread.set(rest);
    // SAFETY: `open` has set up the source.
    let source = unsafe { &mut *decoder.src };
    source.next_input_byte = piece.as_ptr();
    source.bytes_in_buffer = piece.len();
    TRUE
}
