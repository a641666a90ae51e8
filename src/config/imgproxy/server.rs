//! The variables of the ports, their timeouts, the replies' age and the log.

use serde_json::json;

use super::environment::{Environment, mistake};
use super::translation::{Translation, refusal, seconds};
use crate::config::StartError;

const USUAL_PORT: &str = "8080";
/// One setting stands for all of these, so the longest counts.
const CONNECTION_TIMEOUTS: [&str; 3] = ["READ_TIMEOUT", "READ_REQUEST_TIMEOUT", "KEEP_ALIVE_TIMEOUT"];
const USUAL_CONNECTION_TIMEOUT: u64 = 10;

pub fn translate(environment: &Environment, out: &mut Translation) -> Result<(), StartError> {
    translate_ports(environment, out)?;
    translate_timeouts(environment, out)?;
    translate_log(environment, out);
    if let Some(age) = environment.count("TTL")? {
        let directives = if age == 0 { "no-cache".to_owned() } else { format!("max-age={age}, public") };
        out.set("TTL", "imgproxy.cache_control", json!(directives));
    }
    Ok(())
}

fn translate_ports(environment: &Environment, out: &mut Translation) -> Result<(), StartError> {
    let any_host = match environment.text("NETWORK").map(str::to_lowercase).as_deref() {
        None | Some("tcp" | "tcp4") => "0.0.0.0",
        Some("tcp6") => "[::]",
        Some(_) => return Err(refusal("NETWORK", "the server listens only on TCP")),
    };
    let with_host = |bind: &str| if bind.starts_with(':') { format!("{any_host}{bind}") } else { bind.to_owned() };
    if let Some(bind) = environment.text("BIND") {
        out.set("BIND", "server.listen", json!(with_host(bind)));
    } else {
        let port = environment.port().unwrap_or(USUAL_PORT);
        if port.parse::<u16>().is_err() {
            return Err(mistake("BIND", "is not set, so PORT must be a port's number"));
        }
        out.set("BIND", "server.listen", json!(format!("{any_host}:{port}")));
    }
    if let Some(bind) = environment.text("PROMETHEUS_BIND") {
        out.set("PROMETHEUS_BIND", "server.metrics_listen", json!(with_host(bind)));
        out.warnings.push("IMGPROXY_PROMETHEUS_BIND serves /metrics, but not by imgproxy's names".into());
    }
    Ok(())
}

fn translate_timeouts(environment: &Environment, out: &mut Translation) -> Result<(), StartError> {
    let mut longest = USUAL_CONNECTION_TIMEOUT;
    for name in CONNECTION_TIMEOUTS {
        if let Some(timeout) = environment.count(name)?
            && timeout > longest
        {
            longest = timeout;
            out.set(name, "server.header_timeout", seconds(timeout));
        }
    }
    Ok(())
}

fn translate_log(environment: &Environment, out: &mut Translation) {
    if let Some(format) = environment.text("LOG_FORMAT") {
        let is_json = matches!(format.to_lowercase().as_str(), "json" | "gcp");
        let ours = if is_json { "json" } else { "text" };
        out.set("LOG_FORMAT", "log.format", json!(ours));
    }
    if let Some(level) = environment.text("LOG_LEVEL").map(str::to_lowercase) {
        let ours = match level.as_str() {
            "trace" => "debug",
            "warning" => "warn",
            "fatal" | "panic" => "error",
            other => other,
        };
        out.set("LOG_LEVEL", "log.level", json!(ours));
    }
}
