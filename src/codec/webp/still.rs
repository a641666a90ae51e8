//! Decodes one WebP picture a piece at a time, so that it can be cancelled.
#![allow(unsafe_code)]

use std::ffi::c_int;

use libwebp_sys::{self as sys, VP8StatusCode, WEBP_CSP_MODE};

use crate::codec::foreign::Foreign;
use crate::model::{Cancel, Channels, Error, Result, Size};

const LEAST_PIECE_BYTES: usize = 256 << 10;
/// The library reads a header that is not all there again with each piece.
const MOST_PIECES: usize = 32;

pub fn decompress(file: &[u8], size: Size, channels: Channels, cancel: &Cancel) -> Result<Vec<u8>> {
    let stride = size.width as usize * channels.count();
    let mut samples = vec![0u8; stride * size.height as usize];
    let mode = match channels {
        Channels::Rgb => WEBP_CSP_MODE::MODE_RGB,
        Channels::Rgba => WEBP_CSP_MODE::MODE_RGBA,
    };
    // SAFETY: the buffer is described truly and outlives the decoder, which checks that the picture fits.
    let decoder = unsafe {
        Foreign::new(sys::WebPINewRGB(mode, samples.as_mut_ptr(), samples.len(), stride as c_int), sys::WebPIDelete)
    };
    feed(decoder.ok_or_else(damaged)?, file, cancel)?;
    Ok(samples)
}

fn feed(decoder: Foreign<sys::WebPIDecoder>, file: &[u8], cancel: &Cancel) -> Result<()> {
    let mut given = 0;
    for piece in file.chunks(LEAST_PIECE_BYTES.max(file.len() / MOST_PIECES)) {
        cancel.check()?;
        given += piece.len();
        // SAFETY: the decoder is alive, and the file, which has at least `given` bytes, outlives it.
        let status = unsafe { sys::WebPIUpdate(decoder.get(), file.as_ptr(), given) };
        match status {
            VP8StatusCode::VP8_STATUS_OK => return Ok(()),
            VP8StatusCode::VP8_STATUS_SUSPENDED => {}
            _ => break,
        }
    }
    Err(damaged())
}

pub fn damaged() -> Error {
    Error::broken("its WebP data does not decode")
}
