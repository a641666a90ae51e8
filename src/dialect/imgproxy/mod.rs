//! imgproxy's URLs. An option that we do not carry out is refused by name.

mod arguments;
mod canvas;
mod mark;
mod names;
mod options;
mod request;
mod settings;
mod sizing;
#[cfg(test)]
mod tests;
mod unsupported;

use arguments::decode_base64;
use percent_encoding::percent_decode_str;
pub use request::Request;
pub use settings::Settings;

use crate::model::{Error, Result, quoted};

/// What follows the options.
struct Source {
    url: String,
    /// The format that is asked for, or empty.
    extension: String,
}

/// Finds a mistake in a preset before a request does.
pub fn check_preset(name: &str, settings: &Settings) -> Result<()> {
    let mut request = Request::new(settings, "");
    request.apply(&format!("preset:{name}"), settings)?;
    request.finish(settings)?;
    Ok(())
}

/// Undoes what proxies do to a path, as imgproxy does before it checks the signature.
pub fn repair(path: &str) -> String {
    match path.split_once("/plain/") {
        Some((options, url)) => format!("{}/plain/{}", restore_colons(options), restore_slashes(url)),
        None => restore_colons(path),
    }
}

fn restore_colons(options: &str) -> String {
    options.replace("%3A", ":")
}

/// A proxy may have merged the slashes after the scheme.
fn restore_slashes(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once(":/") else { return url.to_owned() };
    if rest.starts_with('/') || scheme.contains('/') {
        return url.to_owned();
    }
    let slashes = if scheme == "local" { "///" } else { "//" };
    format!("{scheme}:{slashes}{rest}")
}

/// Reads what follows the signature. Returns the source's URL too.
pub fn parse(path: &str, settings: &Settings, accept: &str) -> Result<(Request, String)> {
    let mut request = Request::new(settings, accept);
    if settings.presets.contains_key("default") {
        request.apply("preset:default", settings)?;
    }
    let segments: Vec<&str> = path.trim_start_matches('/').split('/').collect();
    let option_count =
        if settings.only_presets { 1 } else { segments.iter().take_while(|segment| segment.contains(':')).count() };
    let (options, rest) = segments.split_at(option_count);
    for option in options {
        if settings.only_presets {
            request.apply(&format!("preset:{option}"), settings)?;
        } else {
            request.apply(option, settings)?;
        }
    }
    let Source { mut url, extension } = read_source(rest)?;
    if !extension.is_empty() {
        request.apply(&format!("format:{extension}"), settings)?;
    }
    if !url.starts_with(&settings.base_url) {
        url.insert_str(0, &settings.base_url);
    }
    Ok((request.finish(settings)?, url))
}

fn read_source(segments: &[&str]) -> Result<Source> {
    let source = match segments {
        ["plain", rest @ ..] => decode_source(&rest.join("/"), '@', |url| Some(percent_decode_str(url).collect())),
        ["enc", ..] => return Err(Error::invalid("encrypted sources (enc) are not supported")),
        _ => decode_source(&segments.concat(), '.', decode_base64),
    };
    source.ok_or_else(|| {
        let text = quoted(&segments.join("/"));
        Error::invalid(format!("{text} is neither plain/URL@extension nor a URL in base64"))
    })
}

/// `separator` stands between the encoded URL and the extension.
fn decode_source(text: &str, separator: char, decode: impl Fn(&str) -> Option<Vec<u8>>) -> Option<Source> {
    let (encoded, extension) = text.split_once(separator).unwrap_or((text, ""));
    let url = String::from_utf8(decode(encoded)?).ok()?;
    if url.is_empty() || extension.contains(separator) {
        return None;
    }
    Some(Source { url, extension: extension.to_owned() })
}
