//! The engine with real devices: every fault costs time, and never the result.

use std::time::{Duration, Instant};

use bytes::Bytes;

use super::budget::Budget;
use super::order::Place;
use super::*;
use crate::codec::jpeg::{Compression, compress};
use crate::gpu::sabotage::{Mishap, Sabotage};
use crate::model::{Channels, ErrorKind, Size};
use crate::testing::{self, Tolerance, options, photo};

fn settings(retry_after: Duration) -> GpuSettings {
    GpuSettings {
        batches: 2.try_into().unwrap(),
        batch_jobs: 4.try_into().unwrap(),
        pinned_bytes: bytesize::ByteSize::mib(8),
        batch_timeout: Duration::from_millis(200),
        retry_after,
        profile: false,
        sabotage: Arc::default(),
    }
}

async fn start(retry_after: Duration) -> (Arc<Engine>, Arc<Sabotage>) {
    start_with(Duration::from_secs(120), settings(retry_after)).await
}

async fn start_with(processing_timeout: Duration, settings: GpuSettings) -> (Arc<Engine>, Arc<Sabotage>) {
    let device_memory_bytes = Some(bytesize::ByteSize::mib(96));
    let engine = Engine::new(Limits { device_memory_bytes, processing_timeout, ..Limits::default() });
    println!("{}", tokio::task::block_in_place(|| engine.start(DeviceChoice::Opencl, &settings)).unwrap());
    (engine, settings.sabotage)
}

async fn resize(engine: &Arc<Engine>, file: &[u8], query: &str) -> Result<Rendered> {
    let body = futures_util::stream::iter([Ok(Bytes::copy_from_slice(file))]);
    let file = engine.intake(Some(file.len() as u64), 0).await?.read(body).await?;
    engine.submit(file, Order { results: vec![options(query)], placeholder: false }).await?.single().await
}

fn jpeg(settings: Compression) -> Vec<u8> {
    compress(&photo(Size::new(120, 80), Channels::Rgb, 1), settings, None).unwrap()
}

fn failed_devices(engine: &Engine) -> usize {
    engine.devices().unwrap().iter().filter(|device| device.state == "failed").count()
}

async fn eventually(what: &str, condition: impl Fn() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < Duration::from_secs(60), "{what} never happened");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

/// Returns the engine, with the device marked failed.
async fn survive(mishap: Mishap, retry_after: Duration) -> (Arc<Engine>, Arc<Sabotage>) {
    let ((engine, sabotage), file) = (start(retry_after).await, jpeg(Compression::new(90, (2, 2))));
    let before = resize(&engine, &file, "w=50&q=100").await.unwrap();
    assert_eq!(before.route, Route::DEVICE);
    *sabotage.next.lock() = Some(mishap);
    let during = resize(&engine, &file, "w=50&q=100").await.unwrap();
    assert_eq!(during.route, Route::HOST, "{mishap:?}");
    let [before, during] = [before, during].map(|result| testing::decode(&result.bytes, 1).unwrap());
    Tolerance::LIBJPEG_OTHER_CHROMA.check(&during, &before, "the CPU's result");
    eventually("the failure", || failed_devices(&engine) == 1).await;
    (engine, sabotage)
}

#[tokio::test(flavor = "multi_thread")]
async fn after_each_fault_the_cpu_finishes_the_job_and_the_device_comes_back() {
    for mishap in [Mishap::Allocation, Mishap::Launch, Mishap::Panic, Mishap::Hang] {
        let (engine, _) = survive(mishap, Duration::from_secs(1)).await;
        eventually("the recovery", || failed_devices(&engine) == 0).await;
        assert_eq!(resize(&engine, &jpeg(Compression::new(80, (1, 1))), "w=9").await.unwrap().route, Route::DEVICE);
        // A batch that hangs may read its upload at any time, so that stays booked.
        let left = if matches!(mishap, Mishap::Hang) { jpeg(Compression::new(90, (2, 2))).len() as u64 } else { 0 };
        eventually("the repayment", || engine.memory_reserved() == left).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worker_stuck_in_the_driver_does_not_hold_its_jobs() {
    survive(Mishap::Freeze, Duration::from_secs(1)).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn of_two_devices_the_less_loaded_serves_and_either_may_be_lost() {
    let (engine, sabotage) = survive(Mishap::Launch, Duration::from_secs(300)).await;
    let devices = engine.devices().unwrap().iter().filter(|device| device.kind != "cpu").count();
    assert_eq!(devices, 2, "this needs two GPUs, or none and POCL_DEVICES=\"pthread pthread\"");
    let file = jpeg(Compression::new(80, (2, 2)));
    assert_eq!(resize(&engine, &file, "w=9").await.unwrap().route, Route::DEVICE);
    *sabotage.next.lock() = Some(Mishap::Allocation);
    assert_eq!(resize(&engine, &file, "w=9").await.unwrap().route, Route::HOST);
    eventually("the second failure", || failed_devices(&engine) == 2).await;
    assert_eq!(resize(&engine, &file, "w=9").await.unwrap().route, Route::HOST);

    // While one device is held up by a job, the other takes those that follow.
    let (engine, sabotage) = start(Duration::from_secs(300)).await;
    *sabotage.next.lock() = Some(Mishap::Hang);
    let others = async {
        eventually("the hang", || sabotage.next.lock().is_none()).await;
        resize(&engine, &file, "w=9").await.unwrap().route
    };
    let (held_up, other) = tokio::join!(resize(&engine, &file, "w=9"), others);
    assert_eq!((held_up.unwrap().route, other), (Route::HOST, Route::DEVICE));
}

#[tokio::test(flavor = "multi_thread")]
async fn jobs_that_a_slow_device_does_not_get_to_are_refused_as_overload() {
    let timeout = Duration::from_secs(30);
    let one_at_a_time =
        GpuSettings { batch_jobs: 1.try_into().unwrap(), batch_timeout: timeout, ..settings(Duration::from_secs(1)) };
    let ((engine, sabotage), file) = (start_with(timeout, one_at_a_time).await, jpeg(Compression::new(80, (2, 2))));
    let devices = engine.devices().unwrap().len();
    *sabotage.stalled.lock() = true;
    let jobs = futures_util::future::join_all((0..devices + 3).map(|_| resize(&engine, &file, "w=9")));
    let stall = async {
        eventually("the queue", || engine.0.lanes.depth_of(Lane::Device) == devices + 3).await;
        tokio::time::sleep(timeout * 3 / 5).await;
        *sabotage.stalled.lock() = false;
    };
    let (served, refused): (Vec<_>, Vec<_>) = tokio::join!(jobs, stall).0.into_iter().partition(Result::is_ok);
    assert!((1..=devices).contains(&served.len()), "{refused:?}");
    served.into_iter().for_each(|result| assert_eq!(result.unwrap().route, Route::DEVICE));
    refused.into_iter().for_each(|result| assert_eq!(result.unwrap_err().kind, ErrorKind::Overloaded));
    assert_eq!(resize(&engine, &file, "w=9").await.unwrap().route, Route::DEVICE);
    eventually("the repayment", || engine.memory_reserved() == 0).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_host_does_only_the_stages_that_the_device_cannot() {
    let (engine, _) = start(Duration::from_secs(1)).await;
    let baseline = jpeg(Compression::new(80, (2, 2)));
    let progressive = jpeg(Compression { progressive: true, ..Compression::new(80, (2, 2)) });
    let route = async |file: &[u8], query: &str| resize(&engine, file, query).await.unwrap().route;
    assert_eq!(route(&baseline, "w=20&h=20&fit=cover&gravity=smart&trim=1&sharpen=1").await, Route::DEVICE);
    assert_eq!(route(&progressive, "w=20").await, Route { decode: Place::Host, ..Route::DEVICE });
    assert_eq!(route(&baseline, "w=20&format=webp").await, Route { encode: Place::Host, ..Route::DEVICE });
    assert_eq!(route(&baseline, "w=4000&enlarge=1").await, Route::HOST);
    assert_eq!(
        resize(&engine, &baseline[..baseline.len() / 2], "w=20").await.unwrap_err().kind,
        ErrorKind::BrokenImage
    );
}

#[tokio::test]
async fn memory_is_paid_back_and_a_small_request_passes_a_large_one() {
    let budget = Budget::new(100, Duration::from_secs(60));
    let [mut held, mut large, mut small] = [(); 3].map(|()| budget.receipt(Purpose::Work));
    held.grow_to(60).await.unwrap();
    let reply = held.attach(vec![0; 10]);
    let waiting = tokio::spawn(async move { large.grow_to(70).await.map(|()| large) });
    eventually("the wait", || small.is_wanted()).await;
    small.grow_to(20).await.unwrap();
    assert!(!waiting.is_finished());
    drop(held);
    let large = waiting.await.unwrap().unwrap();
    assert_eq!(budget.reserved(), 100);
    assert_eq!(small.grow_at_once(21).unwrap_err().kind, ErrorKind::Overloaded);
    drop(reply);
    small.grow_at_once(30).unwrap();
    assert_eq!(budget.reserved(), 100);
    drop((large, small));
    assert_eq!(budget.reserved(), 0);
    assert_eq!(budget.receipt(Purpose::Upload).grow_to(51).await.unwrap_err().kind, ErrorKind::TooLarge);
}
