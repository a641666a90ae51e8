//! The `[limits]` settings, and the refusals that name them.

use std::time::Duration;

use bytesize::ByteSize;
use serde::Deserialize;
use strum::VariantArray;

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
    /// Allows every format, and more of everything than a picture needs. The memory budgets follow from the machine.
    pub fn none() -> Self {
        // Each lies far below its type's maximum, so that arithmetic on it, or on an `Instant`, cannot overflow.
        const BYTES: ByteSize = ByteSize::tib(1);
        const COUNT: u32 = 1 << 28;
        const YEAR: Duration = Duration::from_secs(365 * 24 * 60 * 60);
        Self {
            upload_bytes: BYTES,
            source_megapixels: f64::INFINITY,
            result_megapixels: f64::INFINITY,
            avif_megapixels: f64::INFINITY,
            frames: COUNT,
            jpeg_scans: COUNT,
            svg_elements: COUNT,
            svg_depth: COUNT,
            svg_filters: COUNT,
            svg_memory_bytes: BYTES,
            svg_time: YEAR,
            input_formats: Format::VARIANTS.to_vec(),
            memory_bytes: None,
            device_memory_bytes: None,
            queue_jobs: COUNT as usize,
            admission_wait: YEAR,
            queue_timeout: YEAR,
            upload_timeout: YEAR,
            idle_timeout: YEAR,
            processing_timeout: YEAR,
        }
    }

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
            .map_err(Error::about_the_result)
    }

    pub fn check_result(&self, size: Size, frames: u32) -> Result<()> {
        check_pixels("The result", size, frames, self.result_megapixels, "limits.result_megapixels")
            .map_err(Error::about_the_result)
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
