//! The variables of formats, qualities and animation.

use serde_json::json;

use super::environment::Environment;
use super::translation::Translation;
use crate::config::StartError;
use crate::model::{Limits, OutputFormat};

/// Best first, each with its name in variables.
const NEGOTIATED: [(OutputFormat, &str); 2] = [(OutputFormat::Avif, "AVIF"), (OutputFormat::Webp, "WEBP")];
const USUAL_QUALITIES: [&str; 2] = ["webp=79", "avif=63"];
const USUAL_MEGAPIXELS: f64 = 50.0;

pub fn translate(environment: &Environment, out: &mut Translation) -> Result<(), StartError> {
    translate_negotiation(environment, out)?;
    translate_preferences(environment, out);
    translate_limits(environment, out)?;

    let mut skipped = environment.list("SKIP_PROCESSING_FORMATS");
    if !environment.is_on("ALWAYS_RASTERIZE_SVG")? {
        skipped.push("svg");
    }
    out.set("SKIP_PROCESSING_FORMATS", "imgproxy.skip_processing", json!(skipped));

    let mut qualities = environment.list("FORMAT_QUALITY");
    qualities.extend(USUAL_QUALITIES);
    out.set("FORMAT_QUALITY", "imgproxy.format_quality", json!(qualities));
    Ok(())
}

fn translate_negotiation(environment: &Environment, out: &mut Translation) -> Result<(), StartError> {
    let mut automatic = Vec::new();
    let mut enforced = Vec::new();
    for (format, name) in NEGOTIATED {
        let by_old_name = environment.is_on(&format!("ENABLE_{name}_DETECTION"))?;
        let is_automatic = environment.flag(&format!("AUTO_{name}"))?.unwrap_or(by_old_name);
        let is_enforced = environment.is_on(&format!("ENFORCE_{name}"))?;
        if is_automatic || is_enforced {
            automatic.push(format);
        }
        if is_enforced {
            enforced.push(format);
        }
    }
    out.set("AUTO_*", "imgproxy.auto_formats", json!(automatic));
    out.set("ENFORCE_*", "imgproxy.enforced_formats", json!(enforced));
    Ok(())
}

fn translate_preferences(environment: &Environment, out: &mut Translation) {
    let names = environment.list("PREFERRED_FORMATS");
    let written: Vec<OutputFormat> = names.iter().filter_map(|name| name.parse().ok()).collect();
    if written.len() < names.len() {
        out.warnings.push("IMGPROXY_PREFERRED_FORMATS counts only for jpeg, png, webp, avif and gif".into());
    }
    out.set("PREFERRED_FORMATS", "imgproxy.preferred_formats", json!(written));
}

/// `limits.source_megapixels` counts all of a file's frames, which imgproxy does only if it keeps them.
fn translate_limits(environment: &Environment, out: &mut Translation) -> Result<(), StartError> {
    let is_animated = environment.count("MAX_ANIMATION_FRAMES")?.is_some_and(|frames| frames > 1);
    out.set("MAX_ANIMATION_FRAMES", "imgproxy.animated", json!(is_animated));

    let megapixels = environment.number("MAX_SRC_RESOLUTION")?.unwrap_or(USUAL_MEGAPIXELS);
    let limits_each_frame = environment.number("MAX_ANIMATION_FRAME_RESOLUTION")?.is_some_and(|limit| limit > 0.0);
    let sums_frames = is_animated && !limits_each_frame && !environment.is_on("ALLOW_SECURITY_OPTIONS")?;
    if sums_frames || megapixels > Limits::default().source_megapixels {
        out.set("MAX_SRC_RESOLUTION", "limits.source_megapixels", json!(megapixels));
    }
    Ok(())
}
