//! The watermark and the fallback picture. Variables give each as base64, as a file or by its URL.

use std::path::{Path, PathBuf};
use std::time::Duration;

use base64::prelude::*;
use bytes::Bytes;
use serde_json::json;

use super::environment::{Environment, mistake};
use super::translation::Translation;
use crate::config::StartError;
use crate::process::choose_cryptography;

const WATERMARK: &str = "imgproxy";
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(30);

pub enum Picture {
    /// In base64.
    Data(String),
    File(PathBuf),
}

pub fn translate_watermark(environment: &Environment, out: &mut Translation) -> Result<(), StartError> {
    let opacity = environment.number("WATERMARK_OPACITY")?.unwrap_or(1.0);
    let watermark = match read(environment, "WATERMARK", out)? {
        Some(Picture::Data(data)) => json!({ "data": data, "opacity": opacity }),
        Some(Picture::File(file)) => json!({ "file": file, "opacity": opacity }),
        None => return Ok(()),
    };
    out.set("WATERMARK_*", &format!("watermarks.{WATERMARK}"), watermark);
    out.set("WATERMARK_*", "imgproxy.watermark", json!(WATERMARK));
    Ok(())
}

/// The picture that the variables which begin with `stem` give.
pub fn read(environment: &Environment, stem: &str, out: &mut Translation) -> Result<Option<Picture>, StartError> {
    if let Some(data) = environment.text(&format!("{stem}_DATA")) {
        // The program `base64` breaks its lines.
        return Ok(Some(Picture::Data(data.replace(char::is_whitespace, ""))));
    }
    if let Some(path) = environment.text(&format!("{stem}_PATH")) {
        return Ok(Some(Picture::File(path.into())));
    }
    let name = format!("{stem}_URL");
    let Some(url) = environment.text(&name) else { return Ok(None) };
    match (url.split_once("://"), environment.text("LOCAL_FILESYSTEM_ROOT")) {
        (Some(("local", path)), Some(root)) => {
            Ok(Some(Picture::File(Path::new(root).join(path.trim_start_matches('/')))))
        }
        (Some(("http" | "https", _)), _) => {
            let file = download(url).map_err(|cause| mistake(&name, &format!("cannot be downloaded: {cause}")))?;
            Ok(Some(Picture::Data(BASE64_STANDARD.encode(file))))
        }
        _ => {
            out.warn(&name, "only http://, https:// and local:// are read at the start");
            Ok(None)
        }
    }
}

/// The error leaves out the URL, which may hold a secret.
fn download(url: &str) -> Result<Bytes, String> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| error.to_string())?;
    runtime.block_on(get(url)).map_err(|error| error.without_url().to_string())
}

async fn get(url: &str) -> reqwest::Result<Bytes> {
    choose_cryptography();
    let client = reqwest::Client::builder().timeout(DOWNLOAD_TIMEOUT).build()?;
    let reply = client.get(url).send().await?.error_for_status()?;
    reply.bytes().await
}
