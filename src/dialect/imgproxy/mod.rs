//! imgproxy's URLs. An option that we do not carry out is refused by name.

mod arguments;
mod canvas;
mod formats;
mod locations;
mod mark;
mod names;
mod options;
mod request;
mod settings;
mod sizing;
#[cfg(test)]
mod tests;
mod trim;

use arguments::{Arguments, decode_base64};
pub use locations::Locations;
use percent_encoding::percent_decode_str;
pub use request::Request;
pub use settings::{Client, Defaults, Settings};

use crate::model::{Error, Result, quoted};

/// What follows the options.
struct Source {
    url: String,
    /// The format that is asked for, or empty.
    extension: String,
}

/// Finds a mistake in a preset before a request does.
pub fn check_preset(name: &str, settings: &Settings) -> Result<()> {
    let client = Client::default();
    let mut request = Request::new(settings, &client);
    request.apply_preset(name, settings)?;
    request.finish(settings, &client)?;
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
pub fn parse(path: &str, settings: &Settings, client: &Client<'_>) -> Result<(Request, String)> {
    let mut request = Request::new(settings, client);
    if settings.presets.contains_key("default") {
        request.apply_preset("default", settings)?;
    }
    let segments: Vec<&str> = path.trim_start_matches('/').split('/').collect();
    let option_count = apply_options(&mut request, &segments, settings)?;
    let Source { url, extension } = read_source(&segments[option_count..], settings)?;
    if !extension.is_empty() && !request.is_raw {
        let known = request.formats.ask_for(Arguments(&[extension.as_str()]));
        // After an @ that was not escaped, it is the rest of the URL.
        let is_a_word = extension.bytes().all(|letter| letter.is_ascii_alphanumeric());
        let named = if is_a_word { quoted(&extension) } else { "what follows the source".to_owned() };
        known.ok_or_else(|| Error::invalid(format!("{named} is not a format")))?;
    }
    let request = request.finish(settings, client)?;
    Ok((request, settings.locations.resolve(url)?))
}

/// Returns how many of the segments were options. There is at least one segment.
fn apply_options(request: &mut Request, segments: &[&str], settings: &Settings) -> Result<usize> {
    let separator = settings.separator.as_str();
    if settings.only_presets {
        for name in segments[0].split(separator) {
            request.apply_preset(name, settings)?;
        }
        return Ok(1);
    }
    let count = segments.iter().take_while(|segment| segment.contains(separator)).count();
    for option in &segments[..count] {
        request.apply(option, settings)?;
    }
    Ok(count)
}

fn read_source(segments: &[&str], settings: &Settings) -> Result<Source> {
    let source = match segments {
        ["plain", rest @ ..] => decode_source(&rest.join("/"), '@', |url| Some(percent_decode_str(url).collect())),
        ["enc", ..] => return Err(Error::invalid("encrypted sources (enc) are not supported")),
        [encoded @ .., _file_name] if settings.has_file_names && !encoded.is_empty() => {
            decode_source(&encoded.concat(), '.', decode_base64)
        }
        _ => decode_source(&segments.concat(), '.', decode_base64),
    };
    // It may hold a password, so it is not quoted.
    source.ok_or_else(|| Error::invalid("the source is neither plain/URL@extension nor a URL in base64"))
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
