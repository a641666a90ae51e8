//! A result as the cache holds it.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::record::Time;
use crate::engine::{Engine, File, Order, Places, Times};
use crate::model::{Options, OutputFormat, Result, Size};

#[derive(Clone)]
pub struct Made {
    pub bytes: Bytes,
    pub label: Label,
    /// Zero for all but the request that counts as its miss.
    pub times: Times,
}

/// What is known of a result beside its bytes.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Label {
    pub size: Size,
    pub format: OutputFormat,
    pub route: Places,
    pub is_partial: bool,
    /// As displayed.
    pub source_size: Size,
    /// When the source's file was seen to be what this is made of.
    pub(super) checked: Time,
}

impl Made {
    pub(super) async fn render(engine: &Engine, file: File, options: Options, checked: Time) -> Result<Self> {
        let progress = engine.submit(file, Order::single(options)).await?;
        let source_size = Size::new(progress.info.width, progress.info.height);
        let rendered = progress.single().await?;
        let label = Label {
            size: rendered.size,
            format: rendered.format,
            route: rendered.route.into(),
            is_partial: rendered.is_partial,
            source_size,
            checked,
        };
        Ok(Self { bytes: rendered.bytes, label, times: rendered.times })
    }
}
