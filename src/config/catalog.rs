//! Presets and watermarks, checked and loaded at start-up so that no request meets a mistake in them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::error::StartError;
use crate::codec::{self, Decoding};
use crate::cpu;
use crate::dialect::native::{self, Given, RESIZE, VARIANTS};
use crate::dialect::{Catalog, Fields};
use crate::model::{Cancel, Error, Limits, Options, OutputFormat, Pixels, Result, Watermark};
use crate::plan::{self, Findings, Plan};

/// A mark is copied and scaled for every result, so a larger file is reduced to this once.
const LONGEST_MARK_SIDE: u32 = 1024;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WatermarkSettings {
    file: PathBuf,
    gravity: Option<String>,
    #[serde(default)]
    margin: u32,
    scale: Option<f64>,
    opacity: Option<f32>,
}

pub fn load(
    presets: &BTreeMap<String, BTreeMap<String, Value>>,
    watermarks: &BTreeMap<String, WatermarkSettings>,
    auto_formats: &[OutputFormat],
    limits: &Limits,
) -> Result<Catalog, StartError> {
    let mut catalog = Catalog { auto_formats: auto_formats.to_vec(), ..Catalog::default() };
    for (name, settings) in watermarks {
        let watermark = settings.load(limits).map_err(|error| StartError(format!("watermarks.{name}: {error}")))?;
        catalog.watermarks.insert(name.to_lowercase(), watermark);
    }
    for (name, options) in presets {
        let fields: Fields = options.iter().map(|(option, value)| (option.clone(), as_text(value))).collect();
        let checked = Given::read(&fields, &[RESIZE, VARIANTS]).and_then(|given| match given.has("preset") {
            true => Err(Error::invalid("A preset cannot name another.")),
            false => given.check(&catalog),
        });
        checked.map_err(|error| StartError(format!("presets.{name}: {error}")))?;
        catalog.presets.insert(name.to_lowercase(), fields);
    }
    Ok(catalog)
}

fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(as_text).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

impl WatermarkSettings {
    fn load(&self, limits: &Limits) -> Result<Watermark> {
        let gravity = native::gravity(self.gravity.as_deref().unwrap_or("southeast"))
            .filter(|it| *it != crate::model::Gravity::Smart);
        let gravity = gravity.ok_or_else(|| {
            Error::invalid("gravity must be center, a compass point such as southeast, or x,y in 0..1.")
        })?;
        let opacity = self.opacity.unwrap_or(1.0);
        if !(0.0..=1.0).contains(&opacity) || self.scale.is_some_and(|scale| !(scale > 0.0 && scale <= 1.0)) {
            return Err(Error::invalid("opacity and scale must lie between 0 and 1."));
        }
        let bytes =
            std::fs::read(&self.file).map_err(|error| Error::invalid(format!("{}: {error}", self.file.display())))?;
        let limits = Limits { input_formats: Limits::default().input_formats, ..limits.clone() };
        let picture = Arc::new(self.decode(&bytes, &limits)?);
        Ok(Watermark {
            picture,
            digest: Sha256::digest(&bytes).into(),
            gravity,
            margin: (self.margin, self.margin),
            margins_give_way: true,
            scale: self.scale,
            opacity,
        })
    }

    fn decode(&self, bytes: &[u8], limits: &Limits) -> Result<Pixels> {
        let (header, cancel) = (codec::probe(bytes, codec::sniff(bytes)?, limits)?, Cancel::default());
        let subject = header.subject();
        // A drawing that will be scaled is drawn large, so that it stays sharp.
        let side =
            if header.format.is_drawing() && self.scale.is_some() { u32::MAX } else { header.size.longest_side() };
        let side = Some(side.min(LONGEST_MARK_SIDE));
        let format = crate::model::FormatChoice::Exactly(OutputFormat::Png);
        let plan = Plan::new(
            &subject,
            &Options { width: side, height: side, format, ..Options::default() },
            &Findings::default(),
            limits,
        )?;
        let view = plan::view_for(&subject, [&plan].into_iter());
        let pixels = codec::decode(Decoding {
            bytes,
            header: &header,
            view,
            limits,
            cancel: &cancel,
            overdraft: codec::UNBOOKED,
        })?;
        cpu::render(&pixels, view, header.pending_conversion().map(|conversion| &**conversion), &plan, &cancel)
    }
}
