//! imaginary's operations. A pipeline of any length becomes one plan, so it costs one decode and one encode.

mod params;
mod sizing;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use params::Params;
use serde::Deserialize;
use sizing::{Pipeline, Stage};

use super::{Fields, first};
use crate::model::{Error, FormatChoice, Gravity, Options, OutputFormat, Result};

const DEFAULT_QUALITY: u8 = 75;
const MOST_STEPS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Operation {
    Resize,
    Fit,
    Crop,
    SmartCrop,
    Thumbnail,
    Enlarge,
    Extract,
    Rotate,
    AutoRotate,
    Flip,
    Flop,
    Blur,
    Convert,
}

#[derive(Debug)]
pub struct Request {
    pub options: Options,
    /// Whether the result depends on the Accept header.
    pub negotiates: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    operation: String,
    #[serde(default)]
    params: Option<serde_json::Map<String, serde_json::Value>>,
    #[serde(default)]
    ignore_failure: bool,
}

/// imaginary's wording for whatever goes wrong once it has the picture.
fn failure(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("Error while processing the image: {cause}"))
}

pub fn single(operation: Operation, fields: &Fields, accept: &str) -> Result<Request> {
    let params = Params::read(fields)?;
    operation.check(&params)?;
    combine(vec![(operation, params, false)], accept)
}

pub fn pipeline(fields: &Fields, accept: &str) -> Result<Request> {
    let steps: Vec<Step> = serde_json::from_str(first(fields, "operations").unwrap_or("[]"))
        .map_err(|error| Error::invalid(format!("Error while processing parameters, operations: {error}")))?;
    match steps.len() {
        0 => return Err(failure("Missing or invalid pipeline operations JSON")),
        1..=MOST_STEPS => {}
        _ => return Err(failure("Maximum allowed pipeline operations exceeded")),
    }
    let mut read = Vec::new();
    for step in steps {
        let name: String = step.operation.chars().take(40).collect();
        let operation: Operation = name.parse().map_err(|_| failure(format!("Unsupported operation name: {name}")))?;
        let params = Params::from_json(step.params.unwrap_or_default())?;
        match operation.check(&params) {
            Ok(()) => read.push((operation, params, step.ignore_failure)),
            Err(_) if step.ignore_failure => {}
            Err(error) => return Err(error),
        }
    }
    combine(read, accept)
}

impl Operation {
    fn check(self, params: &Params) -> Result<()> {
        let (either, both) = (params.width > 0 || params.height > 0, params.width > 0 && params.height > 0);
        let missing = match self {
            Self::Resize | Self::Crop | Self::SmartCrop if !either => "param: height or width",
            Self::Fit | Self::Enlarge if !both => "params: height, width",
            Self::Thumbnail if !either => "params: width or height",
            Self::Extract if params.area.size.area() == 0 => "params: areawidth or areaheight",
            Self::Rotate if params.rotate == 0 => "param: rotate",
            Self::Convert if params.type_name.is_empty() => "param: type",
            Self::Blur if params.sigma == 0.0 => "param: sigma or minampl",
            _ => return Ok(()),
        };
        Err(failure(format!("Missing required {missing}")))
    }
}

fn combine(steps: Vec<(Operation, Params, bool)>, accept: &str) -> Result<Request> {
    let mut options =
        Options { quality: Some(DEFAULT_QUALITY), keep_metadata: true, animated: false, ..Options::default() };
    let (mut pipeline, mut negotiates) = (Pipeline::default(), false);
    for (index, (operation, params, ignore_failure)) in steps.into_iter().enumerate() {
        let params = if operation == Operation::AutoRotate { Params::default() } else { params };
        let stage = Stage::new(operation, &params, ignore_failure);
        if stage.changes_size() && (options.blur > 0.0 || options.gravity == Gravity::Smart) {
            return Err(failure("a step that changes the size is not supported after blur or smartcrop"));
        }
        if index == 0 {
            options.upright = !params.norotation && params.rotate == 0;
        }
        if stage.is_smart() {
            options.gravity = Gravity::Smart;
        }
        options.rotate = options.rotate.then(stage.turn);
        pipeline.stages.push(stage);

        options.blur = options.blur.hypot(params.sigma).min(100.0);
        options.grayscale |= params.grey;
        options.background = params.background.unwrap_or(options.background);
        options.keep_metadata &= !params.stripmeta;
        options.padding_color = params.padding_color.or(options.padding_color);
        (options.progressive, options.must_interlace) = (params.interlace, params.interlace);
        options.quality = params.quality.or(options.quality);
        negotiates |= params.type_name == "auto";
        let chosen = params.format.or_else(|| first_accepted(accept).filter(|_| params.type_name == "auto"));
        options.format = chosen.map_or(options.format, FormatChoice::Exactly);
    }
    options.sizing = Some(Arc::new(pipeline));
    Ok(Request { options, negotiates })
}

/// imaginary goes by the order of the header, and ignores q-values.
fn first_accepted(accept: &str) -> Option<OutputFormat> {
    let known = [OutputFormat::Webp, OutputFormat::Png, OutputFormat::Jpeg];
    accept.split(',').find_map(|range| {
        known.into_iter().find(|format| range.split(';').next().map(str::trim) == Some(format.media_type()))
    })
}
