//! The variables of paths, replacements and presets.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::json;

use super::environment::{Environment, mistake};
use super::translation::Translation;
use crate::config::StartError;
use crate::config::file::read_text;

pub fn translate(environment: &Environment, out: &mut Translation) -> Result<(), StartError> {
    for (name, key) in [("PATH_PREFIX", "imgproxy.prefix"), ("HEALTH_CHECK_PATH", "imgproxy.health_path")] {
        if let Some(path) = environment.text(name) {
            out.set(name, key, json!(with_one_slash(path)));
        }
    }
    let replacements = environment.parted("URL_REPLACEMENTS", ";");
    out.set("URL_REPLACEMENTS", "imgproxy.url_replacements", json!(replacements));

    let separator = environment.text("PRESETS_SEPARATOR").unwrap_or(",");
    translate_presets("PRESETS", &environment.parted("PRESETS", separator), out)?;
    if let Some(path) = environment.text("PRESETS_PATH") {
        let text = read_text(Path::new(path), "IMGPROXY_PRESETS_PATH")?;
        let lines: Vec<&str> = text.lines().map(str::trim).collect();
        translate_presets("PRESETS_PATH", &lines, out)?;
    }
    Ok(())
}

/// At its beginning, unless nothing is left of it.
fn with_one_slash(path: &str) -> String {
    let names = path.trim_matches('/');
    if names.is_empty() { String::new() } else { format!("/{names}") }
}

fn translate_presets(variable: &str, entries: &[&str], out: &mut Translation) -> Result<(), StartError> {
    let mut presets = BTreeMap::new();
    for entry in entries {
        if entry.is_empty() || entry.starts_with('#') {
            continue;
        }
        let (name, options) = entry.split_once('=').ok_or_else(|| mistake(variable, "must hold name=options"))?;
        presets.insert(name.trim(), options.trim());
    }
    out.set(variable, "imgproxy.presets", json!(presets));
    Ok(())
}
