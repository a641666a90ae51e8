//! The variables of origins, the local folder and buckets, as entries of `[sources]`.

use serde_json::{Map, Value, json};

use super::environment::Environment;
use super::pictures::Picture;
use super::translation::{Translation, seconds};
use crate::config::StartError;

const USUAL_TIMEOUT: u64 = 5;
const USUAL_REDIRECTS: u64 = 10;
const USUAL_TTL: u64 = 31_536_000;
/// Some origins let imgproxy in by its name.
const USUAL_USER_AGENT: &str = concat!("imgproxy/4 pantograph/", env!("CARGO_PKG_VERSION"));
const IMGPROXY_VERSION: &str = "4";

/// Each kind of address, its variable, and whether imgproxy allows it by default.
const ADDRESSES: [(&str, &str, bool); 3] = [
    ("private", "ALLOW_PRIVATE_SOURCE_ADDRESSES", true),
    ("loopback", "ALLOW_LOOPBACK_SOURCE_ADDRESSES", false),
    ("link_local", "ALLOW_LINK_LOCAL_SOURCE_ADDRESSES", false),
];

/// Each store's scheme, and its name in variables.
const STORES: [(&str, &str); 3] = [("s3", "S3"), ("gs", "GCS"), ("abs", "ABS")];

/// A store's credentials: its scheme, the library's name for one, and the variable.
const CREDENTIALS: [(&str, &str, &str); 3] = [
    ("gs", "google_service_account_key", "GCS_KEY"),
    ("abs", "azure_storage_account_name", "ABS_NAME"),
    ("abs", "azure_storage_account_key", "ABS_KEY"),
];

pub fn translate(
    environment: &Environment,
    fallback: Option<&Picture>,
    out: &mut Translation,
) -> Result<(), StartError> {
    let common = common_settings(environment, fallback)?;
    let mut sources = Map::new();
    sources.insert("web".into(), web(environment, located("*", &common))?);
    if let Some(root) = environment.text("LOCAL_FILESYSTEM_ROOT") {
        sources.insert("local".into(), located(root, &common));
    }
    let mut denied = Vec::new();
    for (scheme, store) in STORES {
        // In version 3, Google's key is enough.
        let is_implied = scheme == "gs" && environment.has("GCS_KEY");
        if !environment.flag(&format!("USE_{store}"))?.unwrap_or(is_implied) {
            continue;
        }
        let settings = store_settings(environment, scheme, store, common.clone());
        let allowed = environment.list(&format!("{store}_ALLOWED_BUCKETS"));
        if allowed.is_empty() {
            sources.insert(scheme.into(), located(&format!("{scheme}://*"), &settings));
        }
        for bucket in allowed {
            sources.insert(format!("{scheme}-{bucket}"), located(&format!("{scheme}://{bucket}"), &settings));
        }
        for bucket in environment.list(&format!("{store}_DENIED_BUCKETS")) {
            denied.push(format!("{scheme}://{bucket}"));
        }
    }
    out.set("*", "sources", Value::Object(sources));
    out.set("*_DENIED_BUCKETS", "imgproxy.denied_buckets", json!(denied));
    Ok(())
}

fn located(location: &str, settings: &Value) -> Value {
    let mut source = settings.clone();
    source["location"] = json!(location);
    source
}

fn common_settings(environment: &Environment, fallback: Option<&Picture>) -> Result<Value, StartError> {
    let is_guarded = environment.has("KEY") || environment.has("SECRET");
    let timeout = environment.limit("DOWNLOAD_TIMEOUT")?.unwrap_or(USUAL_TIMEOUT);
    let mut source = json!({ "public": !is_guarded, "timeout": seconds(timeout) });
    match fallback {
        Some(Picture::Data(data)) => source["fallback_data"] = json!(data),
        Some(Picture::File(file)) => source["fallback"] = json!(file),
        None => return Ok(source),
    }
    // 0 stands for the error's own status.
    let status = environment.count("FALLBACK_IMAGE_HTTP_CODE")?.unwrap_or(200);
    if status > 0 {
        source["fallback_status"] = json!(status);
    }
    if let Some(age) = environment.limit("FALLBACK_IMAGE_TTL")? {
        source["fallback_max_age"] = seconds(age);
    } else if (200..400).contains(&status) {
        source["fallback_max_age"] = seconds(environment.count("TTL")?.unwrap_or(USUAL_TTL));
    }
    Ok(source)
}

fn web(environment: &Environment, mut source: Value) -> Result<Value, StartError> {
    let mut allowed = Vec::new();
    for (kind, name, is_usual) in ADDRESSES {
        if environment.flag(name)?.unwrap_or(is_usual) {
            allowed.push(kind);
        }
    }
    let user_agent = environment.text("USER_AGENT").unwrap_or(USUAL_USER_AGENT);
    let redirects = environment.count("MAX_REDIRECTS")?.unwrap_or(USUAL_REDIRECTS);
    source["allow_addresses"] = json!(allowed);
    source["user_agent"] = json!(user_agent.replace("%current_version", IMGPROXY_VERSION));
    source["redirects"] = json!(redirects);
    Ok(source)
}

fn store_settings(environment: &Environment, scheme: &str, store: &str, mut source: Value) -> Value {
    if let Some(region) = environment.text(&format!("{store}_REGION")) {
        source["region"] = json!(region);
    }
    if let Some(endpoint) = environment.text(&format!("{store}_ENDPOINT")) {
        source["endpoint"] = json!(endpoint_url(endpoint));
    }
    for (owner, key, name) in CREDENTIALS {
        if owner == scheme
            && let Some(value) = environment.text(name)
        {
            source["cloud"][key] = json!(value);
        }
    }
    source
}

/// imgproxy takes a bare host for HTTP, and names Google's endpoint with the path of an API that we do not use.
fn endpoint_url(endpoint: &str) -> String {
    let place = endpoint.trim_end_matches('/').trim_end_matches("/storage/v1");
    if place.contains("://") { place.to_owned() } else { format!("http://{place}") }
}
