//! The `[limits]` settings, and the refusals that name them.

use std::time::Duration;

use bytesize::ByteSize;
use serde::Deserialize;

use super::{Error, Format, Result, Size};

/// `config/default.toml` describes each limit.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    pub upload_bytes: ByteSize,
    pub source_megapixels: f64,
    pub result_megapixels: f64,
    pub avif_megapixels: f64,
    pub frames: u32,
    pub jpeg_scans: u32,
    pub svg_elements: u32,
    pub svg_depth: u32,
    pub svg_filters: u32,
    pub svg_memory_bytes: ByteSize,
    #[serde(with = "humantime_serde")]
    pub svg_time: Duration,
    pub input_formats: Vec<Format>,
    pub memory_bytes: Option<ByteSize>,
    pub device_memory_bytes: Option<ByteSize>,
    pub queue_jobs: usize,
    #[serde(with = "humantime_serde")]
    pub admission_wait: Duration,
    #[serde(with = "humantime_serde")]
    pub queue_timeout: Duration,
    #[serde(with = "humantime_serde")]
    pub upload_timeout: Duration,
    #[serde(with = "humantime_serde")]
    pub idle_timeout: Duration,
    #[serde(with = "humantime_serde")]
    pub processing_timeout: Duration,
}

impl Limits {
    pub fn check_upload(&self, bytes: u64) -> Result<()> {
        if bytes > self.upload_bytes.as_u64() {
            let size = format!("{bytes} bytes or more");
            return Err(Error::too_large("The file", size, self.upload_bytes, "limits.upload_bytes"));
        }
        Ok(())
    }

    pub fn check_source(&self, size: Size, frames: u32) -> Result<()> {
        if frames > self.frames {
            return Err(Error::too_large("The number of frames", frames, self.frames, "limits.frames"));
        }
        check_pixels("The picture", size, frames, self.source_megapixels, "limits.source_megapixels")
    }

    pub fn check_avif(&self, size: Size) -> Result<()> {
        check_pixels("The AVIF result", size, 1, self.avif_megapixels, "limits.avif_megapixels")
    }

    pub fn check_result(&self, size: Size, frames: u32) -> Result<()> {
        check_pixels("The result", size, frames, self.result_megapixels, "limits.result_megapixels")
    }
}

fn check_pixels(what: &str, size: Size, frames: u32, limit: f64, setting: &str) -> Result<()> {
    let megapixels = size.area() as f64 * f64::from(frames) / 1e6;
    if megapixels <= limit {
        return Ok(());
    }
    let frames = if frames > 1 { format!(" in {frames} frames") } else { String::new() };
    let value = format!("{size}{frames}, {megapixels:.1} megapixels");
    Err(Error::too_large(what, value, format!("{limit} megapixels"), setting))
}

/// The built-in settings.
pub const DEFAULT_SETTINGS: &str = include_str!("../../config/default.toml");

impl Default for Limits {
    fn default() -> Self {
        #[derive(Deserialize)]
        struct Settings {
            limits: Limits,
        }
        toml::from_str::<Settings>(DEFAULT_SETTINGS).expect("the built-in settings are valid").limits
    }
}
