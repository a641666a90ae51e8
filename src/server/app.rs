//! The state behind the routes.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use super::access::Access;
use super::dialects::Dialect;
use super::metrics::Metrics;
use super::sources::Sources;
use crate::cache::Cache;
use crate::dialect::Catalog;
use crate::engine::Engine;
use crate::process::spans::Spans;

/// What every handler sees.
pub struct App {
    pub engine: Arc<Engine>,
    pub access: Access,
    pub catalog: Catalog,
    pub sources: Sources,
    pub cache: Cache,
    /// Those that are enabled.
    pub dialects: Vec<Arc<dyn Dialect>>,
    pub started: Instant,
    pub metrics: Metrics,
    pub spans: Spans,
    pub draining: AtomicBool,
}

pub type Shared = axum::extract::State<Arc<App>>;
