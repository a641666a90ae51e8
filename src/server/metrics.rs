//! The Prometheus recorder, and what each metric means.

use std::sync::OnceLock;
use std::time::Duration;

use metrics::{describe_counter, describe_gauge, describe_histogram};
use metrics_exporter_prometheus::{Matcher, PrometheusBuilder, PrometheusHandle};

use crate::process;

const SECONDS: [f64; 15] = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0];
const BATCH_SIZES: [f64; 7] = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0];
/// Histograms gather samples until this has passed, whether or not anyone scrapes them.
const UPKEEP_EVERY: Duration = Duration::from_secs(2);

/// The process's one Prometheus recorder.
#[derive(Clone)]
pub struct Metrics(&'static PrometheusHandle);

impl Metrics {
    pub fn install() -> Self {
        static HANDLE: OnceLock<PrometheusHandle> = OnceLock::new();
        Self(HANDLE.get_or_init(install_recorder))
    }

    pub async fn keep_up(self) {
        loop {
            tokio::time::sleep(UPKEEP_EVERY).await;
            self.0.run_upkeep();
        }
    }

    pub fn render(&self) -> String {
        let resident_bytes = process::usage().unwrap_or_default().resident_bytes;
        metrics::gauge!("pantograph_resident_memory_bytes").set(resident_bytes as f64);
        self.0.render()
    }
}

fn install_recorder() -> PrometheusHandle {
    let recorder = PrometheusBuilder::new()
        .set_buckets(&SECONDS)
        .expect("there are buckets for seconds")
        .set_buckets_for_metric(Matcher::Suffix("batch_size".into()), &BATCH_SIZES)
        .expect("there are buckets for batch sizes")
        .build_recorder();
    let handle = recorder.handle();
    // A program that embeds the server may have a recorder of its own, which then gets our metrics.
    let _ = metrics::set_global_recorder(recorder);
    describe();
    handle
}

fn describe() {
    describe_counter!("pantograph_requests_total", "Replies, by route and status.");
    describe_histogram!("pantograph_request_duration_seconds", "From a request's headers to its reply's.");
    describe_histogram!("pantograph_stage_duration_seconds", "A job's time in each stage.");
    describe_gauge!("pantograph_queue_depth", "Jobs waiting or running.");
    describe_gauge!("pantograph_memory_reserved_bytes", "The part of the memory budget in use.");
    describe_gauge!("pantograph_memory_budget_bytes", "The memory budget.");
    describe_gauge!("pantograph_resident_memory_bytes", "The process's resident memory.");
    describe_gauge!("pantograph_device_up", "1 while a device serves, 0 while it has failed.");
    describe_gauge!("pantograph_pass_up", "1 if a device's pass serves, 0 if it failed its self-test.");
    describe_counter!("pantograph_decoder_panics_total", "Third-party decoders that crashed on a file, by format.");
    describe_counter!("pantograph_fallbacks_total", "Work meant for a device that the CPU did, by reason.");
    describe_counter!("pantograph_cache_requests_total", "Results from sources that were made (miss) or shared (hit).");
    describe_counter!("pantograph_cache_hits_total", "The hits, by the tier that had them.");
    describe_counter!("pantograph_cache_stale_total", "Results served past their time, because their source failed.");
    describe_counter!("pantograph_source_requests_total", "Requests to sources, by their outcome.");
    describe_gauge!("pantograph_store_bytes", "What the folder of cache.location holds, at the most.");
    describe_gauge!("pantograph_store_entries", "The entries in that folder, at the most.");
    describe_counter!("pantograph_store_evictions_total", "Entries deleted to keep that folder under its cap.");
    describe_counter!("pantograph_store_errors_total", "Failed reads, writes and deletions, and damaged entries.");
    describe_counter!("pantograph_fallback_pictures_total", "Fallback pictures served.");
    describe_histogram!("pantograph_batch_size", "Jobs in each batch on a device.");
    describe_gauge!("pantograph_device_memory_bytes", "Memory held on a device.");
    describe_gauge!("pantograph_pool_bytes", "The part of that in pooled images.");
    describe_counter!("pantograph_pool_allocations_total", "Images allocated on a device.");
    describe_counter!("pantograph_watermark_uploads_total", "Watermarks copied to a device.");
    describe_counter!("pantograph_kernel_nanoseconds_total", "A device's time in each kernel, under gpu.profile.");
}
