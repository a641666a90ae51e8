//! Decodes with libjpeg, and lets it make up picture data only after a cut that is accepted.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::c_int;

use mozjpeg_sys as sys;
use sys::{J_COLOR_SPACE as Space, jpeg_common_struct as Common, jpeg_decompress_struct as Decoder};

use super::losses::Losses;
use super::messages::{self, NOT_READ};
use super::session::{Session, TRUE, catch_error, unwind_with};
use crate::codec::Decoding;
use crate::codec::color::Model;
use crate::codec::jpeg::ending::{Ending, MISSING_LEVEL};
use crate::codec::jpeg::{ColorModel, Structure};
use crate::codec::raster::{Alpha, Raster, Samples};
use crate::model::{Cancel, Error, Result, Size};

const ROWS_A_CALL: usize = 16;
/// What `jpeg_consume_input` returns after the last scan. The binding lacks it.
const JPEG_REACHED_EOI: c_int = 2;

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
    losses: Losses,
    /// What libjpeg has not been given yet.
    unread: Cell<&'a [u8]>,
    /// libjpeg's own way to deal with the end of the data.
    at_end: Cell<Option<unsafe extern "C-unwind" fn(&mut Decoder) -> sys::boolean>>,
}

impl<'a> Client<'a> {
    fn new(bytes: &'a [u8], losses: Losses, cancel: &'a Cancel) -> Self {
        Self { cancel, losses, unread: Cell::new(bytes), at_end: Cell::new(None) }
    }

    fn stop_if_cancelled(&self) {
        if let Err(error) = self.cancel.check() {
            unwind_with(error);
        }
    }
}

/// Decodes at 1/`reduction` of the size, and refuses data that is cut off.
pub fn decompress(bytes: &[u8], reduction: u32, origin: Origin<'_>, cancel: &Cancel) -> Result<Raster> {
    let arithmetic = matches!(origin, Origin::File(file) if file.arithmetic);
    run(&Client::new(bytes, Losses::new(arithmetic, None), cancel), reduction, origin)
}

/// Decodes the job's view, and accepts a cut as far as its [`Salvage`](crate::codec::Salvage) does.
pub fn decompress_file(job: Decoding<'_>, jpeg: &Structure) -> Result<Raster> {
    let ending = Ending::find(job.bytes, jpeg);
    let earliest_cut = ending.earliest_cut(jpeg, jpeg.mcus().height, job.salvage);
    let losses = Losses::new(jpeg.arithmetic && ending.is_bare(), earliest_cut);
    let client = Client::new(ending.data, losses, job.cancel);
    let raster = run(&client, job.view.reduction(), Origin::File(jpeg))?;
    if client.losses.cut_row().is_some() {
        job.salvage.note();
    }
    Ok(raster)
}

fn run(client: &Client<'_>, reduction: u32, origin: Origin<'_>) -> Result<Raster> {
    let has_adobe_marker = matches!(origin, Origin::File(file) if file.adobe);
    // SAFETY: the calls follow libjpeg's order, and `client` outlives the session.
    catch_error(|| unsafe {
        let mut session = Session::<Decoder>::new(sys::jpeg_destroy_decompress, on_error, on_message);
        open(&mut session, client);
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
        decoder.buffered_image = sys::jpeg_has_multiple_scans(decoder);
        sys::jpeg_start_decompress(decoder);
        if decoder.buffered_image == TRUE {
            read_scans(decoder, client);
        }

        let size = Size::new(decoder.output_width, decoder.output_height);
        let mut data = read_rows(decoder, &client.losses);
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
    session.progress.progress_monitor = Some(on_progress);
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

/// Takes in all scans, or those up to a cut. Past one, the arithmetic decoder would go on to make noise of nothing.
///
/// # Safety
/// Decompression has started, with a buffered image.
unsafe fn read_scans(decoder: &mut Decoder, client: &Client<'_>) {
    while client.losses.cut_row().is_none() {
        client.stop_if_cancelled();
        // SAFETY: a buffered image's input may be read before any output.
        let reached = unsafe { sys::jpeg_consume_input(decoder) };
        if reached == JPEG_REACHED_EOI {
            break;
        }
    }
    let last_scan = decoder.input_scan_number;
    // SAFETY: no output pass has begun.
    unsafe { sys::jpeg_start_output(decoder, last_scan) };
    // libjpeg reads more input only while that is not ahead of the output.
    decoder.output_scan_number = 0;
}

/// # Safety
/// Decompression has started, and so has the output of a buffered image.
unsafe fn read_rows(decoder: &mut Decoder, losses: &Losses) -> Vec<u8> {
    let stride = decoder.output_width as usize * decoder.output_components as usize;
    let mut data = vec![0u8; stride * decoder.output_height as usize];
    while decoder.output_scanline < rows_with_data(decoder, losses) {
        let unfilled = &mut data[decoder.output_scanline as usize * stride..];
        let mut rows: Vec<_> = unfilled.chunks_exact_mut(stride).take(ROWS_A_CALL).map(<[u8]>::as_mut_ptr).collect();
        // SAFETY: each pointer has room for a row of the output size that libjpeg states.
        unsafe { sys::jpeg_read_scanlines(decoder, rows.as_mut_ptr(), rows.len() as u32) };
    }
    data[rows_with_data(decoder, losses) as usize * stride..].fill(MISSING_LEVEL);
    data
}

/// The rows of the output, less those that are known by now to lie below a cut in the only scan.
fn rows_with_data(decoder: &Decoder, losses: &Losses) -> u32 {
    match losses.cut_row() {
        Some(row) if decoder.buffered_image != TRUE => {
            let mcu_height = decoder.max_v_samp_factor as u32 * 8 / decoder.scale_denom;
            decoder.output_height.min((row + 1) * mcu_height)
        }
        _ => decoder.output_height,
    }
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
    // SAFETY: libjpeg passes the decoder, whose first field this is.
    let row = unsafe { (*std::ptr::from_mut(common).cast::<Decoder>()).input_iMCU_row };
    if !client.losses.accept(messages::code(common), row) {
        unwind_with(Error::broken(messages::text(common)));
    }
}

extern "C-unwind" fn on_progress(common: &mut Common) {
    // SAFETY: `open` points it at a `Client` that outlives the session.
    let client = unsafe { &*common.client_data.cast::<Client<'_>>() };
    client.stop_if_cancelled();
}

/// With 512 bytes at hand for each block of an MCU, libjpeg takes a quick path that reads a bad Huffman code as 0
/// without a warning. So it never gets that many.
extern "C-unwind" fn feed(decoder: &mut Decoder) -> sys::boolean {
    const PIECE: usize = 511;
    // SAFETY: `open` points it at a `Client` that outlives the session.
    let client = unsafe { &*decoder.common.client_data.cast::<Client<'_>>() };
    // libjpeg reports no progress while it reads segments, or skips bytes in search of a marker.
    client.stop_if_cancelled();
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
