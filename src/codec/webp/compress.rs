//! Has libwebp compress one picture.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::{mem, slice};

use libwebp_sys as sys;

use super::lossy::too_detailed;
use crate::model::{Cancel, Encoding, Error, Pixels, Rect, Result};

/// libwebp's effort, 0 to 6.
const LOSSY_METHOD: c_int = 2;
const LOSSLESS_METHOD: c_int = 1;
/// In lossless mode, "quality" is one more measure of effort.
const LOSSLESS_EFFORT: f32 = 40.0;

#[derive(Clone, Copy)]
pub struct Compression {
    pub encoding: Encoding,
    /// Otherwise libwebp puts whatever is cheapest under clear pixels.
    pub keeps_hidden_colors: bool,
}

impl Compression {
    pub fn new(encoding: Encoding) -> Self {
        Self { encoding, keeps_hidden_colors: false }
    }
}

unsafe extern "C" fn go_on(_percent: c_int, picture: *const sys::WebPPicture) -> c_int {
    // SAFETY: `compress` points the user data at a `Cancel` that outlives the encoding.
    let cancel = unsafe { &*(*picture).user_data.cast::<Cancel>() };
    c_int::from(!cancel.is_cancelled())
}

fn version_mismatch() -> Error {
    Error::internal("libwebp's version does not match its bindings")
}

fn configure(compression: Compression) -> Result<sys::WebPConfig> {
    let mut config = sys::WebPConfig::new().map_err(|()| version_mismatch())?;
    config.exact = compression.keeps_hidden_colors.into();
    if let Some(quality) = compression.encoding.quality() {
        config.lossless = 0;
        config.quality = quality.into();
        config.method = LOSSY_METHOD;
    } else {
        config.lossless = 1;
        config.quality = LOSSLESS_EFFORT;
        config.method = LOSSLESS_METHOD;
    }
    Ok(config)
}

pub fn compress(pixels: &Pixels, area: Rect, compression: Compression, cancel: &Cancel) -> Result<Vec<u8>> {
    let config = configure(compression)?;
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
        | sys::WebPEncodingError::VP8_ENC_ERROR_PARTITION_OVERFLOW => too_detailed(),
        other => Error::internal(format!("{other:?}")),
    }
}
