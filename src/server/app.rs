//! The state behind the routes.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::access::Access;
use super::metrics::Metrics;
use super::remote::Remote;
use crate::dialect::{Catalog, imgproxy};
use crate::engine::Engine;

/// What every handler sees.
pub struct App {
    pub engine: Arc<Engine>,
    pub access: Access,
    pub catalog: Catalog,
    pub remote: Remote,
    pub imgproxy: Option<Imgproxy>,
    pub imaginary: bool,
    pub started: std::time::Instant,
    pub metrics: Metrics,
    pub draining: AtomicBool,
}

pub struct Imgproxy {
    pub settings: imgproxy::Settings,
    /// Pairs of a key and a salt.
    pub secrets: Vec<(Vec<u8>, Vec<u8>)>,
    pub signature_bytes: usize,
}

pub type Shared = axum::extract::State<Arc<App>>;
