//! imgproxy's URLs. An option that we do not carry out is refused by name.

mod arguments;
mod options;
mod settings;
mod sizing;
#[cfg(test)]
mod tests;

use arguments::BASE64;
use base64::Engine;
pub use options::Request;
use percent_encoding::percent_decode_str;
pub use settings::Settings;

use crate::model::{Error, Result, quoted};

/// Finds a mistake in a preset before a request does.
pub fn check_preset(name: &str, settings: &Settings) -> Result<()> {
    Request::new(settings, "").apply(&format!("preset:{name}"), settings)
}

/// Undoes what proxies do to a path, as imgproxy does before it checks the signature.
pub fn repair(path: &str) -> String {
    let Some((options, source)) = path.split_once("/plain/") else { return path.replace("%3A", ":") };
    let source = match source.split_once(":/") {
        Some(("local", rest)) if !rest.starts_with('/') => format!("local:///{rest}"),
        Some((scheme, rest)) if !rest.starts_with('/') && !scheme.contains('/') => format!("{scheme}://{rest}"),
        _ => source.into(),
    };
    format!("{}/plain/{source}", options.replace("%3A", ":"))
}

/// Reads what follows the signature. Returns the source's URL too.
pub fn parse(path: &str, settings: &Settings, accept: &str) -> Result<(Request, String)> {
    let mut request = Request::new(settings, accept);
    if settings.presets.contains_key("default") {
        request.apply("preset:default", settings)?;
    }
    let segments: Vec<&str> = path.trim_start_matches('/').split('/').collect();
    let count =
        if settings.only_presets { 1 } else { segments.iter().take_while(|segment| segment.contains(':')).count() };
    for option in &segments[..count] {
        request.apply(&if settings.only_presets { format!("preset:{option}") } else { (*option).into() }, settings)?;
    }
    let (source, extension) = source(&segments[count..])?;
    if !extension.is_empty() {
        request.apply(&format!("format:{extension}"), settings)?;
    }
    let source = if source.starts_with(&settings.base_url) { source } else { format!("{}{source}", settings.base_url) };
    Ok((request.finish(), source))
}

/// The URL, and the extension after it.
fn source(segments: &[&str]) -> Result<(String, String)> {
    let (plain, text, mark) = match segments {
        ["plain", rest @ ..] => (true, rest.join("/"), '@'),
        ["enc", ..] => return Err(Error::invalid("encrypted sources (enc) are not supported")),
        _ => (false, segments.concat(), '.'),
    };
    let (encoded, extension) = text.split_once(mark).unwrap_or((&text, ""));
    let bytes = if plain { Some(percent_decode_str(encoded).collect()) } else { BASE64.decode(encoded).ok() };
    match bytes.and_then(|bytes| String::from_utf8(bytes).ok()) {
        Some(url) if !url.is_empty() && !extension.contains(mark) => Ok((url, extension.into())),
        _ => Err(Error::invalid(format!(
            "{} is neither plain/URL@extension nor a URL in base64",
            quoted(&segments.join("/"))
        ))),
    }
}
