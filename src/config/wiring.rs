//! Makes the running parts out of the settings.

use std::net::SocketAddr;

use axum::http::HeaderValue;

use super::{Config, Sections, StartError, catalog};
use crate::engine::{self, Engine};
use crate::server::{Access, App, Metrics, Remote};

impl Config {
    /// Where the server listens.
    pub(crate) fn listen(&self) -> SocketAddr {
        self.sections.server.listen
    }

    /// A path and query with its signature, made with the first of `auth.signing_keys`.
    pub(crate) fn sign(&self, path: &str) -> Result<String, StartError> {
        let uri: axum::http::Uri =
            path.parse().map_err(|_| StartError("The path must be percent-encoded, as a client sends it.".into()))?;
        let target = uri
            .path_and_query()
            .map(|target| target.as_str())
            .filter(|target| target.starts_with('/') && path.ends_with(target));
        let target =
            target.ok_or_else(|| StartError("Give a path that begins with /, such as /resize?width=800.".into()))?;
        let signed = self.access()?.sign(target).ok_or_else(|| StartError("auth.signing_keys is empty.".into()))?;
        Ok(format!("{}{signed}", &path[..path.len() - target.len()]))
    }

    /// Self-tests every OpenCL device, and says of each whether it is usable, or why not and what would mend it.
    pub(crate) fn survey_devices(&self) -> String {
        engine::survey_devices(&self.sections.gpu, &self.sections.limits)
    }

    fn access(&self) -> Result<Access, StartError> {
        self.sections.auth.access()
    }

    /// Loads and checks all that the settings refer to.
    pub(crate) fn app(&self) -> Result<App, StartError> {
        let Sections { presets, watermarks, output, limits, sources, cache, imgproxy, imaginary, .. } = &self.sections;
        let (engine, catalog) =
            (Engine::new(limits.clone()), catalog::load(presets, watermarks, &output.auto_formats, limits)?);
        let sources = sources.iter().map(|(name, source)| Ok((name.clone(), source.open(name, &catalog)?)));
        let imgproxy = imgproxy.open(&catalog)?;
        if imgproxy.as_ref().is_some_and(|imgproxy| !imgproxy.secrets.is_empty()) && self.access()?.is_open() {
            tracing::warn!(
                "imgproxy.key guards only /imgproxy; without auth.api_keys or auth.signing_keys, /image is open"
            );
        }
        Ok(App {
            access: self.access()?,
            remote: Remote::new(sources.collect::<Result<_, _>>()?, &engine, cache.bytes.as_u64(), cache.time_to_live),
            imgproxy,
            imaginary: imaginary.enabled,
            started: std::time::Instant::now(),
            metrics: Metrics::install(),
            draining: false.into(),
            engine,
            catalog,
        })
    }

    pub(crate) fn cors_origins(&self) -> Result<Vec<HeaderValue>, StartError> {
        // Browsers send an origin in lower case, without a default port or a slash at its end.
        let origin = |text: &String| {
            let url = url::Url::parse(text.trim()).ok().filter(|url| url.has_host() && url.path().len() <= 1);
            let origin = url
                .map(|url| url.as_str().trim_end_matches('/').to_owned())
                .or_else(|| (text == "*").then(|| text.clone()));
            let refusal = || {
                StartError(format!(
                    "cors.origins: {text:?} is not an origin such as \"https://shop.example\", or \"*\"."
                ))
            };
            origin.and_then(|origin| origin.try_into().ok()).ok_or_else(refusal)
        };
        self.sections.cors.origins.iter().map(origin).collect()
    }
}
