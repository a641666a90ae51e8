//! Writes WebP, still and animated.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::{mem, slice};

use libwebp_sys::{self as sys, WebPMuxError};

use crate::codec::animation::changed;
use crate::codec::foreign::Foreign;
use crate::model::{Cancel, Encoding, Error, ErrorKind, Frame, Pixels, Rect, Result, Size};

/// libwebp's effort, 0 to 6. 3 is the least that weighs rate against distortion, and 4 gains nothing more on photos.
const STILL_METHOD: c_int = 3;
const FRAME_METHOD: c_int = 2;
const LOSSLESS_METHOD: c_int = 1;
/// In lossless mode, "quality" is one more measure of effort.
const LOSSLESS_EFFORT: f32 = 40.0;
/// A frame's duration has 24 bits.
const LONGEST_DELAY_MS: u32 = (1 << 24) - 1;
const COPY: c_int = 1;

pub fn encode(pixels: &Pixels, encoding: Encoding, exif: Option<&[u8]>, cancel: &Cancel) -> Result<Vec<u8>> {
    let file = compress(pixels, Rect::whole(pixels.size), encoding, STILL_METHOD, cancel)?;
    if exif.is_none() {
        return Ok(file);
    }
    let mux = Mux::new()?;
    // SAFETY: the mux is alive, and copies the data.
    checked(unsafe { sys::WebPMuxSetImage(mux.0.get(), &data(&file), COPY) })?;
    mux.assemble(exif)
}

pub struct Writer {
    mux: Mux,
    encoding: Encoding,
    shown: Option<Pixels>,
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
        Ok(Self { mux, encoding, shown: None })
    }

    pub fn push(&mut self, frame: Frame, cancel: &Cancel) -> Result<()> {
        let area = changed(self.shown.as_ref(), &frame.pixels);
        let file = compress(&frame.pixels, area, self.encoding, FRAME_METHOD, cancel)?;
        let info = sys::WebPMuxFrameInfo {
            bitstream: data(&file),
            x_offset: area.x as c_int,
            y_offset: area.y as c_int,
            duration: frame.delay_ms.min(LONGEST_DELAY_MS) as c_int,
            id: sys::WebPChunkId::WEBP_CHUNK_ANMF,
            dispose_method: sys::WebPMuxAnimDispose::WEBP_MUX_DISPOSE_NONE,
            blend_method: sys::WebPMuxAnimBlend::WEBP_MUX_NO_BLEND,
            pad: [0],
        };
        self.shown = Some(frame.pixels);
        // SAFETY: the mux is alive, and copies the data.
        checked(unsafe { sys::WebPMuxPushFrame(self.mux.0.get(), &info, COPY) })
    }

    pub fn finish(self, exif: Option<&[u8]>) -> Result<Vec<u8>> {
        self.mux.assemble(exif)
    }
}

struct Mux(Foreign<sys::WebPMux>);

impl Mux {
    fn new() -> Result<Self> {
        // SAFETY: the deleter is the mux's own.
        let mux = unsafe { Foreign::new(sys::WebPMuxNew(), sys::WebPMuxDelete) };
        mux.map(Self).ok_or_else(|| Error::internal("no WebP mux"))
    }

    fn assemble(self, exif: Option<&[u8]>) -> Result<Vec<u8>> {
        let mut file = data(&[]);
        // SAFETY: the mux is alive and copies the block; on success `file` is memory of libwebp's, which we free.
        unsafe {
            if let Some(exif) = exif {
                checked(sys::WebPMuxSetChunk(self.0.get(), c"EXIF".as_ptr(), &data(exif), COPY))?;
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

unsafe extern "C" fn go_on(_percent: c_int, picture: *const sys::WebPPicture) -> c_int {
    // SAFETY: `compress` points the user data at a `Cancel` that outlives the encoding.
    let cancel = unsafe { &*(*picture).user_data.cast::<Cancel>() };
    c_int::from(!cancel.is_cancelled())
}

fn version_mismatch() -> Error {
    Error::internal("libwebp's version does not match its bindings")
}

fn configure(encoding: Encoding, method: c_int) -> Result<sys::WebPConfig> {
    let mut config = sys::WebPConfig::new().map_err(|()| version_mismatch())?;
    if let Some(quality) = encoding.quality() {
        config.lossless = 0;
        config.quality = quality.into();
        config.method = method;
    } else {
        config.lossless = 1;
        config.quality = LOSSLESS_EFFORT;
        config.method = LOSSLESS_METHOD;
    }
    Ok(config)
}

fn compress(pixels: &Pixels, area: Rect, encoding: Encoding, method: c_int, cancel: &Cancel) -> Result<Vec<u8>> {
    let config = configure(encoding, method)?;
    let mut picture = sys::WebPPicture::new().map_err(|()| version_mismatch())?;
    picture.width = area.size.width as c_int;
    picture.height = area.size.height as c_int;
    picture.use_argb = config.lossless;
    let corner = &pixels.data[area.y as usize * pixels.stride() + area.x as usize * pixels.channels.count()..];
    let import = if pixels.has_alpha() { sys::WebPPictureImportRGBA } else { sys::WebPPictureImportRGB };
    // SAFETY: `area` lies within the pixels; the writer and `cancel` outlive the encoding; both objects are freed.
    let file = unsafe {
        let mut writer: sys::WebPMemoryWriter = mem::zeroed();
        sys::WebPMemoryWriterInit(&mut writer);
        picture.writer = Some(sys::WebPMemoryWrite);
        picture.custom_ptr = (&raw mut writer).cast();
        picture.progress_hook = Some(go_on);
        picture.user_data = std::ptr::from_ref(cancel).cast_mut().cast();
        let done = import(&mut picture, corner.as_ptr(), pixels.stride() as c_int) != 0
            && sys::WebPEncode(&config, &mut picture) != 0;
        let file = done.then(|| slice::from_raw_parts(writer.mem, writer.size).to_vec());
        sys::WebPPictureFree(&mut picture);
        sys::WebPMemoryWriterClear(&mut writer);
        file
    };
    cancel.check()?;
    file.ok_or_else(|| refusal(picture.error_code))
}

fn refusal(error: sys::WebPEncodingError) -> Error {
    match error {
        sys::WebPEncodingError::VP8_ENC_ERROR_PARTITION0_OVERFLOW
        | sys::WebPEncodingError::VP8_ENC_ERROR_PARTITION_OVERFLOW => Error::new(
            ErrorKind::TooLarge,
            "The result has more detail than a WebP file holds. Ask for fewer pixels or a lower quality.",
        ),
        other => Error::internal(format!("{other:?}")),
    }
}
