//! Presets, watermarks and the face model, checked and loaded at start-up so that no request meets a mistake in them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use base64::prelude::*;
use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::error::StartError;
use super::{Config, Sections};
use crate::codec::{self, Decoding};
use crate::cpu;
use crate::dialect::native::{self, Given, RESIZE, VARIANTS};
use crate::dialect::{Catalog, Fields};
use crate::faces::Detector;
use crate::model::{
    Cancel, Error, FaceFinder, FormatChoice, Gravity, Limits, Options, OutputFormat, Pixels, Result, Subject, Watermark,
};
use crate::plan::{self, Findings, Plan};

/// A mark is copied and scaled for every result, so a larger file is reduced to this once.
const LONGEST_MARK_SIDE: u32 = 1024;
const DEFAULT_MARK_GRAVITY: &str = "southeast";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WatermarkSettings {
    file: Option<PathBuf>,
    /// The file's content in base64.
    data: Option<String>,
    gravity: Option<String>,
    #[serde(default)]
    margin: u32,
    scale: Option<f64>,
    opacity: Option<f32>,
    #[serde(default)]
    tile: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FaceSettings {
    model: Option<PathBuf>,
}

impl FaceSettings {
    fn load(&self) -> Result<Option<Arc<dyn FaceFinder>>, StartError> {
        let Some(path) = &self.model else { return Ok(None) };
        let refusal = |cause: String| StartError(format!("faces.model: {}: {cause}", path.display()));
        let file = std::fs::read(path).map_err(|error| refusal(error.to_string()))?;
        Ok(Some(Arc::new(Detector::load(&file).map_err(refusal)?)))
    }
}

impl Config {
    /// Checks the presets, decodes the watermarks and loads the face model.
    pub(crate) fn catalog(&self) -> Result<Catalog, StartError> {
        let Sections { presets, watermarks, faces, output, limits, .. } = &self.sections;
        let catalog = load(presets, watermarks, &output.auto_formats, limits)?;
        Ok(Catalog { face_finder: faces.load()?, ..catalog })
    }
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
        let preset = read_preset(options, &catalog).map_err(|error| StartError(format!("presets.{name}: {error}")))?;
        catalog.presets.insert(name.to_lowercase(), preset);
    }
    Ok(catalog)
}

fn read_preset(options: &BTreeMap<String, Value>, catalog: &Catalog) -> Result<Fields> {
    let fields: Fields = options.iter().map(|(option, value)| (option.clone(), as_text(value))).collect();
    let given = Given::read(&fields, &[RESIZE, VARIANTS])?;
    if given.has("preset") {
        return Err(Error::invalid("A preset cannot name another."));
    }
    given.check(catalog)?;
    Ok(fields)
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
        let gravity = self.read_gravity()?;
        let opacity = self.opacity.unwrap_or(1.0);
        let opacity_is_valid = (0.0..=1.0).contains(&opacity);
        let scale_is_valid = self.scale.is_none_or(|scale| scale > 0.0 && scale <= 1.0);
        if !opacity_is_valid || !scale_is_valid {
            return Err(Error::invalid("opacity and scale must lie between 0 and 1."));
        }
        let bytes = self.read_file()?;
        // The list of input formats is for what clients send.
        let limits = Limits { input_formats: Limits::none().input_formats, ..limits.clone() };
        Ok(Watermark {
            picture: Arc::new(decode_picture(&bytes, &limits, self.scale.is_some())?),
            digest: Sha256::digest(&bytes).into(),
            gravity,
            margin: (self.margin, self.margin),
            margins_give_way: true,
            scale: self.scale,
            opacity,
            is_tiled: self.tile,
        })
    }

    fn read_file(&self) -> Result<Vec<u8>> {
        match (&self.file, &self.data) {
            (Some(path), _) => {
                std::fs::read(path).map_err(|error| Error::invalid(format!("{}: {error}", path.display())))
            }
            (None, Some(data)) => BASE64_STANDARD.decode(data).map_err(|_| Error::invalid("data must be in base64.")),
            (None, None) => Err(Error::invalid("it needs a file, or its data.")),
        }
    }

    fn read_gravity(&self) -> Result<Gravity> {
        native::fixed_gravity(self.gravity.as_deref().unwrap_or(DEFAULT_MARK_GRAVITY))
            .ok_or_else(|| Error::invalid("gravity must be center, a compass point such as southeast, or x,y in 0..1."))
    }
}

/// A picture that the settings name, at no more than a watermark's size.
pub fn decode_picture(bytes: &[u8], limits: &Limits, will_be_scaled: bool) -> Result<Pixels> {
    let format = codec::sniff(bytes)?;
    let header = codec::probe(bytes, format, limits, codec::Wishes::default(), &Cancel::default())?;
    let subject = header.subject();
    let plan = Plan::new(&subject, &options_for(&subject, will_be_scaled), &Findings::default(), limits)?;
    let view = plan::view_for(&subject, [&plan].into_iter());
    let cancel = Cancel::default();
    let salvage = &codec::Salvage::default();
    let decoding =
        Decoding { bytes, header: &header, view, limits, cancel: &cancel, overdraft: codec::UNBOOKED, salvage };
    let pixels = codec::decode(decoding)?;
    let conversion = header.pending_conversion().map(|conversion| &**conversion);
    cpu::render(&pixels, view, conversion, &plan, &cancel)
}

fn options_for(subject: &Subject, will_be_scaled: bool) -> Options {
    // A drawing that will be scaled is drawn large, so that it stays sharp.
    let side = if subject.format.is_drawing() && will_be_scaled {
        LONGEST_MARK_SIDE
    } else {
        subject.size.longest_side().min(LONGEST_MARK_SIDE)
    };
    Options {
        width: Some(side),
        height: Some(side),
        format: FormatChoice::Exactly(OutputFormat::Png),
        ..Options::default()
    }
}
