//! Makes the running parts out of the settings.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use super::{Config, Sections, StartError, dialects};
use crate::dialect::Catalog;
use crate::engine::{self, Engine};
use crate::process::spans::Spans;
use crate::server::dialects::{Dialect, Imgproxy, Native, NativeInfo, Thumbor};
use crate::server::{Access, App, Ignored, Metrics, Sources};

impl Config {
    /// Where the server listens.
    pub(crate) fn listen(&self) -> SocketAddr {
        self.sections.server.listen
    }

    /// A path and query with its signature, made with the first of `auth.signing_keys`.
    pub(crate) fn sign(&self, path: &str) -> Result<String, StartError> {
        // The server drops these before it checks a signature.
        let ignored = Ignored(self.sections.server.ignored_parameters.clone());
        let bare = path.parse().ok().and_then(|uri| ignored.dropped_from(&uri)).map(|uri| uri.to_string());
        self.access()?.sign(bare.as_deref().unwrap_or(path)).map_err(|cause| StartError(cause.into()))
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
        let Sections { limits, cache, .. } = &self.sections;
        let engine = Engine::new(limits.clone());
        let catalog = self.catalog()?;
        let access = self.access()?;
        let sources = self.sources(&catalog)?;
        let dialects = self.dialects(&catalog, &access, &sources)?;
        let cache = cache.open(&engine)?;
        let spans = Spans::from_environment().map_err(|cause| StartError(format!("the OTEL_* variables: {cause}")))?;
        Ok(App {
            engine,
            access,
            catalog,
            sources,
            cache,
            dialects,
            started: Instant::now(),
            metrics: Metrics::install(),
            spans,
            draining: false.into(),
        })
    }

    /// The list of URL dialects, without those that are not enabled.
    fn dialects(
        &self,
        catalog: &Catalog,
        access: &Access,
        sources: &Sources,
    ) -> Result<Vec<Arc<dyn Dialect>>, StartError> {
        let has_own_routes = self.sections.server.own_routes;
        let all = [
            has_own_routes.then(|| shared(Native)),
            has_own_routes.then(|| shared(NativeInfo)),
            self.imgproxy(catalog, access)?.map(shared),
            self.sections.imaginary.open()?.map(shared),
            self.thumbor(access, sources)?.map(shared),
        ];
        let enabled: Vec<_> = all.into_iter().flatten().collect();
        dialects::check_prefixes(&enabled, has_own_routes)?;
        Ok(enabled)
    }

    fn imgproxy(&self, catalog: &Catalog, access: &Access) -> Result<Option<Imgproxy>, StartError> {
        let imgproxy = self.sections.imgproxy.open(catalog, &self.sections.limits)?;
        let has_secrets = imgproxy.as_ref().is_some_and(|imgproxy| !imgproxy.guard.is_open());
        if has_secrets && access.is_open() && self.sections.server.own_routes {
            tracing::warn!(
                "imgproxy.key guards only /imgproxy; without auth.api_keys or auth.signing_keys, /image is open"
            );
        }
        Ok(imgproxy)
    }

    fn thumbor(&self, access: &Access, sources: &Sources) -> Result<Option<Thumbor>, StartError> {
        let thumbor = self.sections.thumbor.open(access, sources)?;
        let needs_signatures = thumbor.as_ref().is_some_and(|thumbor| !thumbor.allows_unsafe);
        if needs_signatures && access.is_open() && self.sections.server.own_routes {
            tracing::warn!("thumbor.key guards only thumbor's URLs; set server.own_routes = false, or /image is open");
        }
        Ok(thumbor)
    }

    fn sources(&self, catalog: &Catalog) -> Result<Sources, StartError> {
        let mut by_name = BTreeMap::new();
        for (name, settings) in &self.sections.sources {
            by_name.insert(name.clone(), settings.open(name, catalog, &self.sections.limits)?);
        }
        Ok(Sources::new(by_name))
    }
}

fn shared(dialect: impl Dialect + 'static) -> Arc<dyn Dialect> {
    Arc::new(dialect)
}
