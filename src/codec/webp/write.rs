//! Writes lossless and animated WebP.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::slice;

use libwebp_sys::{self as sys, WebPMuxAnimBlend as Blend, WebPMuxAnimDispose as Dispose, WebPMuxError};

use super::compress::{Compression, compress};
use super::painter::{Painter, Patch};
use crate::codec::foreign::Foreign;
use crate::codec::metadata::Tags;
use crate::model::{Cancel, Encoding, Error, Frame, Pixels, Rect, Result, Size};

/// A frame's duration has 24 bits.
const LONGEST_DELAY_MS: u32 = (1 << 24) - 1;
const COPY: c_int = 1;

pub fn encode_lossless(pixels: &Pixels, tags: &Tags, cancel: &Cancel) -> Result<Vec<u8>> {
    let file = compress(pixels, Rect::whole(pixels.size), Compression::new(Encoding::LosslessWebp), cancel)?;
    if tags.bytes() == 0 {
        return Ok(file);
    }
    let mux = Mux::new()?;
    // SAFETY: the mux is alive, and copies the data.
    checked(unsafe { sys::WebPMuxSetImage(mux.0.get(), &data(&file), COPY) })?;
    mux.assemble(tags)
}

pub struct Writer {
    mux: Mux,
    painter: Painter,
    /// A frame's disposal depends on the frame after it.
    waiting: Option<Waiting>,
}

struct Waiting {
    patch: Patch,
    delay_ms: u32,
}

impl Writer {
    pub fn new(encoding: Encoding, size: Size, plays: u32) -> Result<Self> {
        let mux = Mux::new()?;
        let parameters = sys::WebPMuxAnimParams { bgcolor: 0, loop_count: plays.min(u16::MAX.into()) as c_int };
        // SAFETY: the mux is alive.
        unsafe {
            checked(sys::WebPMuxSetCanvasSize(mux.0.get(), size.width as c_int, size.height as c_int))?;
            checked(sys::WebPMuxSetAnimationParams(mux.0.get(), &parameters))?;
        }
        Ok(Self { mux, painter: Painter::new(encoding, size), waiting: None })
    }

    pub fn push(&mut self, frame: Frame, cancel: &Cancel) -> Result<()> {
        if let Some(last) = self.waiting.take() {
            let is_cleared = self.painter.clear_for(&frame.pixels, last.patch.area);
            self.add(&last, is_cleared)?;
        }
        let patch = self.painter.paint(frame.pixels, cancel)?;
        self.waiting = Some(Waiting { patch, delay_ms: frame.delay_ms });
        Ok(())
    }

    fn add(&self, frame: &Waiting, is_cleared: bool) -> Result<()> {
        let patch = &frame.patch;
        let info = sys::WebPMuxFrameInfo {
            bitstream: data(&patch.file),
            x_offset: patch.area.x as c_int,
            y_offset: patch.area.y as c_int,
            duration: frame.delay_ms.min(LONGEST_DELAY_MS) as c_int,
            id: sys::WebPChunkId::WEBP_CHUNK_ANMF,
            dispose_method: if is_cleared {
                Dispose::WEBP_MUX_DISPOSE_BACKGROUND
            } else {
                Dispose::WEBP_MUX_DISPOSE_NONE
            },
            blend_method: if patch.blends { Blend::WEBP_MUX_BLEND } else { Blend::WEBP_MUX_NO_BLEND },
            pad: [0],
        };
        // SAFETY: the mux is alive, and copies the data.
        checked(unsafe { sys::WebPMuxPushFrame(self.mux.0.get(), &info, COPY) })
    }

    pub fn finish(self, tags: &Tags) -> Result<Vec<u8>> {
        if let Some(last) = &self.waiting {
            self.add(last, false)?;
        }
        self.mux.assemble(tags)
    }
}

struct Mux(Foreign<sys::WebPMux>);

impl Mux {
    fn new() -> Result<Self> {
        // SAFETY: the deleter is the mux's own.
        let mux = unsafe { Foreign::new(sys::WebPMuxNew(), sys::WebPMuxDelete) };
        mux.map(Self).ok_or_else(|| Error::internal("no WebP mux"))
    }

    fn assemble(self, tags: &Tags) -> Result<Vec<u8>> {
        let mut file = data(&[]);
        let chunks = [
            (c"ICCP", tags.profile()),
            (c"EXIF", tags.exif.as_deref()),
            (c"XMP ", tags.xmp.as_ref().map(String::as_bytes)),
        ];
        // SAFETY: the mux is alive and copies the chunks; on success `file` is memory of libwebp's, which we free.
        unsafe {
            for (name, content) in chunks {
                if let Some(content) = content {
                    checked(sys::WebPMuxSetChunk(self.0.get(), name.as_ptr(), &data(content), COPY))?;
                }
            }
            checked(sys::WebPMuxAssemble(self.0.get(), &mut file))?;
            let bytes = slice::from_raw_parts(file.bytes, file.size).to_vec();
            sys::WebPDataClear(&mut file);
            Ok(bytes)
        }
    }
}

fn data(bytes: &[u8]) -> sys::WebPData {
    sys::WebPData { bytes: bytes.as_ptr(), size: bytes.len() }
}

fn checked(status: WebPMuxError) -> Result<()> {
    if status == WebPMuxError::WEBP_MUX_OK { Ok(()) } else { Err(Error::internal(format!("{status:?}"))) }
}
