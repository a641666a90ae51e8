//! imaginary's operations. A pipeline of any length becomes one plan, so it costs one decode and one encode.

mod params;
mod sizing;
mod steps;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use params::{MOST_SIGMA, Params};
use sizing::{Pipeline, Stage};

use super::{Fields, first};
use crate::model::{Background, Error, FormatChoice, Gravity, Metadata, Options, OutputFormat, Result};

const DEFAULT_QUALITY: u8 = 75;
const MOST_STEPS: usize = 10;
/// An unknown operation's name is cut to this many letters in the refusal.
const LONGEST_NAME: usize = 40;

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

struct CheckedStep {
    operation: Operation,
    params: Params,
    ignore_failure: bool,
}

/// imaginary's wording for whatever goes wrong once it has the picture.
fn failure(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("Error while processing the image: {cause}"))
}

pub fn single(operation: Operation, fields: &Fields, accept: &str) -> Result<Request> {
    let step = CheckedStep::new(operation, Params::read(fields)?, false)?;
    combine(&[step], accept)
}

pub fn pipeline(fields: &Fields, accept: &str) -> Result<Request> {
    let json = first(fields, "operations").unwrap_or("[]");
    let steps = steps::read(json)
        .map_err(|error| Error::invalid(format!("Error while processing parameters, operations: {error}")))?;
    if steps.is_empty() {
        return Err(failure("Missing or invalid pipeline operations JSON"));
    }
    if steps.len() > MOST_STEPS {
        return Err(failure("Maximum allowed pipeline operations exceeded"));
    }
    let mut checked = Vec::new();
    for step in steps {
        let name: String = step.operation.chars().take(LONGEST_NAME).collect();
        let operation: Operation = name.parse().map_err(|_| failure(format!("Unsupported operation name: {name}")))?;
        let params = Params::from_json(step.params)?;
        match CheckedStep::new(operation, params, step.ignore_failure) {
            Ok(usable) => checked.push(usable),
            Err(_) if step.ignore_failure => {}
            Err(error) => return Err(error),
        }
    }
    combine(&checked, accept)
}

impl CheckedStep {
    fn new(operation: Operation, params: Params, ignore_failure: bool) -> Result<Self> {
        if let Some(missing) = operation.missing_params(&params) {
            return Err(failure(format!("Missing required {missing}")));
        }
        // autorotate ignores every parameter.
        let params = if operation == Operation::AutoRotate { Params::default() } else { params };
        Ok(Self { operation, params, ignore_failure })
    }
}

impl Operation {
    /// What it needs and was not given, in imaginary's words.
    fn missing_params(self, params: &Params) -> Option<&'static str> {
        let lacks_both_sides = params.width == 0 && params.height == 0;
        let lacks_a_side = params.width == 0 || params.height == 0;
        match self {
            Self::Resize | Self::Crop | Self::SmartCrop => lacks_both_sides.then_some("param: height or width"),
            Self::Fit | Self::Enlarge => lacks_a_side.then_some("params: height, width"),
            Self::Thumbnail => lacks_both_sides.then_some("params: width or height"),
            Self::Extract => (params.area.size.area() == 0).then_some("params: areawidth or areaheight"),
            Self::Rotate => (params.rotate == 0).then_some("param: rotate"),
            Self::Convert => params.type_name.is_empty().then_some("param: type"),
            Self::Blur => (params.sigma == 0.0).then_some("param: sigma or minampl"),
            Self::AutoRotate | Self::Flip | Self::Flop => None,
        }
    }
}

fn combine(steps: &[CheckedStep], accept: &str) -> Result<Request> {
    let mut options =
        Options { quality: Some(DEFAULT_QUALITY), metadata: Metadata::Keep, animated: false, ..Options::default() };
    if let Some(CheckedStep { params, .. }) = steps.first() {
        options.upright = !params.norotation && params.rotate == 0;
    }
    let mut pipeline = Pipeline::default();
    for step in steps {
        let stage = Stage::new(step.operation, &step.params, step.ignore_failure);
        add_geometry(&mut options, &stage)?;
        add_effects(&mut options, &step.params);
        add_encoding(&mut options, &step.params, accept);
        pipeline.stages.push(stage);
    }
    options.sizing = Some(Arc::new(pipeline));
    let negotiates = steps.iter().any(|step| step.params.negotiates());
    Ok(Request { options, negotiates })
}

fn add_geometry(options: &mut Options, stage: &Stage) -> Result<()> {
    if stage.changes_size() && (options.blur > 0.0 || options.gravity == Gravity::Smart) {
        return Err(failure("a step that changes the size is not supported after blur or smartcrop"));
    }
    if stage.is_smart() {
        options.gravity = Gravity::Smart;
    }
    options.rotate = options.rotate.then(stage.turn);
    Ok(())
}

fn add_effects(options: &mut Options, params: &Params) {
    // Two Gaussian blurs make one, whose variance is the sum of theirs.
    options.blur = options.blur.hypot(params.sigma).min(MOST_SIGMA);
    options.grayscale |= params.grey;
    options.background = params.background.map_or(options.background, Background::Color);
    options.padding_color = params.padding_color.or(options.padding_color);
}

fn add_encoding(options: &mut Options, params: &Params, accept: &str) {
    if params.stripmeta {
        options.metadata = Metadata::Strip;
    }
    options.progressive = params.interlace;
    options.must_interlace = params.interlace;
    options.palette = params.palette.then_some(true).or(options.palette);
    options.quality = params.quality.or(options.quality);
    let format = if params.negotiates() { first_accepted(accept) } else { params.format };
    if let Some(format) = format {
        options.format = FormatChoice::Exactly(format);
    }
}

/// imaginary goes by the order of the header, and ignores q-values.
fn first_accepted(accept: &str) -> Option<OutputFormat> {
    const KNOWN: [OutputFormat; 3] = [OutputFormat::Webp, OutputFormat::Png, OutputFormat::Jpeg];
    accept.split(',').find_map(|range| {
        let media_type = range.split(';').next()?.trim();
        KNOWN.into_iter().find(|format| format.media_type() == media_type)
    })
}
