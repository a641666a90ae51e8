//! Decodes one WebP picture a piece at a time, so that it can be cancelled.
#![allow(unsafe_code)]

use std::ffi::c_int;

use libwebp_sys::{self as sys, VP8StatusCode, WEBP_CSP_MODE};

use crate::codec::Header;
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

/// Of a lossy picture's Y, U, V and alpha. The last is empty if it has none.
fn plane_sizes(header: &Header) -> [Size; 4] {
    let halved = header.size.in_cells(2);
    [header.size, halved, halved, if header.has_alpha { header.size } else { Size::new(0, 0) }]
}

pub fn planes_bytes(header: &Header) -> usize {
    plane_sizes(header).iter().map(|size| size.area() as usize).sum()
}

/// Fills all of `planes` with those of a lossy picture, one after another.
pub fn decode_planes(file: &[u8], header: &Header, mut planes: &mut [u8], cancel: &Cancel) -> Result<()> {
    // Nothing that the memory held before may show, whatever the library leaves out.
    planes.fill(0);
    let [y, u, v, alpha] = plane_sizes(header).map(|size| match planes.split_off_mut(..size.area() as usize) {
        Some(plane) if !plane.is_empty() => (plane.as_mut_ptr(), plane.len(), size.width as c_int),
        _ => (std::ptr::null_mut(), 0, 0),
    });
    // SAFETY: the planes are described truly and outlive the decoder, which checks that the picture fits.
    let decoder = unsafe {
        let decoder = sys::WebPINewYUVA(y.0, y.1, y.2, u.0, u.1, u.2, v.0, v.1, v.2, alpha.0, alpha.1, alpha.2);
        Foreign::new(decoder, sys::WebPIDelete)
    };
    feed(decoder.ok_or_else(damaged)?, file, cancel)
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
