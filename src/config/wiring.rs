//! Makes the running parts out of the settings.

use std::net::SocketAddr;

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
        self.access()?.sign(path).map_err(|cause| StartError(cause.into()))
    }

    /// Self-tests every OpenCL device, and says of each whether it is usable, or why not and what would mend it.
    pub(crate) fn device_report(&self) -> String {
        engine::device_report(&self.sections.gpu, &self.sections.limits)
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
}
