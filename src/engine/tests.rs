//! The engine with real devices: every fault costs time, and never the result.

use std::time::{Duration, Instant};

use bytes::Bytes;

use super::budget::Budget;
use super::settings::WorkerSettings;
use super::*;
use crate::codec::jpeg::{Compression, compress};
use crate::gpu::sabotage::{Mishap, Sabotage};
use crate::model::{Channels, Encoding, ErrorKind, Size};
use crate::testing::{self, Tolerance, options, photo};

const ON_DEVICE: &str = "decode=device, resize=device, encode=device";
const ON_HOST: &str = "decode=host, resize=host, encode=host";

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
    start_with(settings(retry_after), |_| {}).await
}

async fn start_sabotaged(sabotage: Sabotage) -> Arc<Engine> {
    start_with(GpuSettings { sabotage: Arc::new(sabotage), ..settings(Duration::from_secs(1)) }, |_| {}).await.0
}

async fn start_with(settings: GpuSettings, adjust: fn(&mut WorkerSettings)) -> (Arc<Engine>, Arc<Sabotage>) {
    let device_memory_bytes = Some(bytesize::ByteSize::mib(96));
    let processing_timeout = Duration::from_secs(120);
    let engine = Engine::new(Limits { device_memory_bytes, processing_timeout, ..Limits::default() });
    let mut for_workers = settings.for_workers(&engine.0.limits, engine.memory_budget());
    adjust(&mut for_workers);
    let (fleet, devices) = tokio::task::block_in_place(|| Fleet::open(DeviceChoice::Opencl, &for_workers)).unwrap();
    println!("{devices}");
    engine.0.fleet.get_or_init(|| fleet);
    (engine, settings.sabotage)
}

async fn submit(engine: &Engine, file: &[u8], queries: &[&str]) -> Result<Progress> {
    let body = futures_util::stream::iter([Ok(Bytes::copy_from_slice(file))]);
    let file = engine.intake(Some(file.len() as u64), 0).await?.read(body).await?;
    engine.submit(file, Order { results: queries.iter().copied().map(options).collect(), ..Order::default() }).await
}

async fn resize(engine: &Engine, file: &[u8], query: &str) -> Result<Rendered> {
    submit(engine, file, &[query]).await?.single().await
}

async fn route(engine: &Engine, file: &[u8], query: &str) -> String {
    resize(engine, file, query).await.unwrap().route.to_string()
}

/// The route of each result of one order.
async fn routes(engine: &Engine, file: &[u8], queries: &[&str]) -> Vec<String> {
    let mut progress = submit(engine, file, queries).await.unwrap();
    let mut routes = vec![String::new(); queries.len()];
    while let Some(Outcome::Rendered { index, rendered }) = progress.next().await.unwrap() {
        routes[index] = rendered.route.to_string();
    }
    routes
}

fn jpeg(settings: Compression) -> Vec<u8> {
    compress(&photo(Size::new(120, 80), Channels::Rgb, 1), settings, None).unwrap()
}

fn gif() -> Vec<u8> {
    codec::encode(&photo(Size::new(120, 80), Channels::Rgb, 1), Encoding::Gif, &Default::default(), &Cancel::default())
        .unwrap()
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
    let (engine, sabotage) = start(retry_after).await;
    let file = jpeg(Compression::new(90, (2, 2)));
    let before = resize(&engine, &file, "w=50&q=100").await.unwrap();
    assert_eq!(before.route.to_string(), ON_DEVICE);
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
    for mishap in [Mishap::Launch, Mishap::Panic] {
        let (engine, _) = survive(mishap, Duration::from_secs(1)).await;
        eventually("the recovery", || failed_devices(&engine) == 0).await;
        assert_eq!(route(&engine, &jpeg(Compression::new(80, (1, 1))), "w=9").await, ON_DEVICE);
        eventually("the repayment", || engine.memory_reserved() == 0).await;
    }
}

/// Each source that a pass decodes, to each format that a pass encodes.
fn jobs_for_every_pass() -> Vec<(Vec<u8>, &'static str)> {
    let baseline = jpeg(Compression::new(90, (2, 2)));
    let picture = photo(Size::new(120, 80), Channels::Rgb, 1);
    let encode = |encoding| codec::encode(&picture, encoding, &Default::default(), &Cancel::default()).unwrap();
    let png = encode(Encoding::Png { palette: crate::model::Palette::Never });
    let webp = encode(Encoding::Webp { quality: 90 });
    let mut jobs = Vec::new();
    for file in [baseline, png, webp] {
        for query in ["w=48&format=jpeg", "w=48&format=webp", "w=48&format=avif"] {
            jobs.push((file.clone(), query));
        }
    }
    jobs
}

async fn lose_no_job_to(mishap: Mishap, pass: &'static str) {
    let (engine, sabotage) = start(Duration::from_millis(100)).await;
    let jobs = jobs_for_every_pass();
    let crowd = || futures_util::future::try_join_all(jobs.iter().map(|(file, query)| resize(&engine, file, query)));
    let on_the_device = |results: &[Rendered]| results.iter().all(|result| result.route.to_string() == ON_DEVICE);
    let before = crowd().await.unwrap();
    assert!(on_the_device(&before), "before {mishap:?} in {pass}");

    *sabotage.victim.lock() = Some(pass);
    *sabotage.next.lock() = Some(mishap);
    let during = crowd().await.unwrap();
    assert!(during.iter().any(|result| result.route == Route::HOST), "{mishap:?} in {pass} had no effect");
    for (during, before) in during.iter().zip(&before) {
        assert_eq!((during.format, during.size), (before.format, before.size));
        assert!(during.bytes.len().abs_diff(before.bytes.len()) < before.bytes.len() / 4, "{mishap:?} in {pass}");
    }

    sabotage.end_hangs();
    eventually("the recovery", || failed_devices(&engine) == 0).await;
    let after = crowd().await.unwrap();
    assert!(on_the_device(&after), "after {mishap:?} in {pass}");
    assert!(after.iter().zip(&before).all(|(after, before)| after.bytes == before.bytes));
    drop((before, during, after));
    eventually("the repayment", || engine.memory_reserved() == 0).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn no_job_is_lost_whichever_pass_fails_or_hangs() {
    let (engine, _) = start(Duration::from_secs(1)).await;
    let ready = engine.0.fleet.get().unwrap().choose().unwrap().ready().unwrap();
    for pass in ready.passes.states().map(|(name, _)| name).chain(["render"]) {
        lose_no_job_to(Mishap::Launch, pass).await;
        lose_no_job_to(Mishap::Hang, pass).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_hung_batch_pays_its_upload_back_at_once_and_frees_it_when_it_ends() {
    let (engine, sabotage) = start(Duration::from_millis(100)).await;
    let file = jpeg(Compression::new(90, (2, 2)));
    let memory: Arc<[u8]> = file.clone().into();
    let mut receipt = engine.0.budget.receipt(Purpose::Upload);
    receipt.grow_to(file.len() as u64).await.unwrap();
    let upload = File::new(Bytes::from_owner(Arc::clone(&memory)), receipt);
    assert_eq!(engine.memory_reserved(), file.len() as u64);
    *sabotage.next.lock() = Some(Mishap::Hang);
    let progress = engine.submit(upload, Order::single(options("w=50"))).await.unwrap();
    assert_eq!(progress.single().await.unwrap().route, Route::HOST);
    eventually("the repayment", || engine.memory_reserved() == 0).await;
    eventually("the recovery", || failed_devices(&engine) == 0).await;
    assert_eq!(route(&engine, &file, "w=9").await, ON_DEVICE);
    assert!(Arc::strong_count(&memory) > 1, "the device may still read it");
    sabotage.end_hangs();
    eventually("the release", || Arc::strong_count(&memory) == 1).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worker_stuck_in_the_driver_does_not_hold_its_jobs() {
    let (engine, _) = survive(Mishap::Freeze, Duration::from_secs(1)).await;
    eventually("the repayment", || engine.memory_reserved() == 0).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn of_two_devices_the_less_loaded_serves_and_either_may_be_lost() {
    let (engine, sabotage) = survive(Mishap::Launch, Duration::from_secs(300)).await;
    let devices = engine.devices().unwrap().iter().filter(|device| device.kind != "cpu").count();
    assert_eq!(devices, 2, "this needs two GPUs, or none and POCL_DEVICES=\"pthread pthread\"");
    let file = jpeg(Compression::new(80, (2, 2)));
    assert_eq!(route(&engine, &file, "w=9").await, ON_DEVICE);
    *sabotage.next.lock() = Some(Mishap::Launch);
    assert_eq!(route(&engine, &file, "w=9").await, ON_HOST);
    eventually("the second failure", || failed_devices(&engine) == 2).await;
    assert_eq!(route(&engine, &file, "w=9").await, ON_HOST);

    // While one device is held up by a job, the other takes those that follow.
    let (engine, sabotage) = start(Duration::from_secs(300)).await;
    *sabotage.next.lock() = Some(Mishap::Hang);
    let others = async {
        eventually("the hang", || sabotage.next.lock().is_none()).await;
        route(&engine, &file, "w=9").await
    };
    let (held_up, other) = tokio::join!(route(&engine, &file, "w=9"), others);
    assert_eq!([held_up, other], [ON_HOST, ON_DEVICE]);
}

#[tokio::test(flavor = "multi_thread")]
async fn jobs_that_a_slow_device_does_not_get_to_are_refused_as_overload() {
    const PATIENCE: Duration = Duration::from_secs(1);
    let one_at_a_time = GpuSettings {
        batch_jobs: 1.try_into().unwrap(),
        batch_timeout: Duration::from_secs(60),
        ..settings(Duration::from_secs(1))
    };
    let (engine, sabotage) = start_with(one_at_a_time, |workers| workers.patience = PATIENCE).await;
    let file = jpeg(Compression::new(80, (2, 2)));
    let devices = engine.devices().unwrap().len();
    *sabotage.stalled.lock() = true;
    let jobs = futures_util::future::join_all((0..devices + 3).map(|_| resize(&engine, &file, "w=9")));
    let stall = async {
        eventually("the queue", || engine.0.lanes.depth_of(Lane::Device) == devices + 3).await;
        tokio::time::sleep(2 * PATIENCE).await;
        *sabotage.stalled.lock() = false;
    };
    let (served, refused): (Vec<_>, Vec<_>) = tokio::join!(jobs, stall).0.into_iter().partition(Result::is_ok);
    assert!((1..=devices).contains(&served.len()), "{refused:?}");
    for result in served {
        assert_eq!(result.unwrap().route.to_string(), ON_DEVICE);
    }
    for result in refused {
        assert_eq!(result.unwrap_err().kind, ErrorKind::Overloaded);
    }
    assert_eq!(route(&engine, &file, "w=9").await, ON_DEVICE);
    eventually("the repayment", || engine.memory_reserved() == 0).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_host_does_only_the_stages_that_the_device_cannot() {
    let (engine, _) = start(Duration::from_secs(1)).await;
    let baseline = jpeg(Compression::new(80, (2, 2)));
    let progressive = jpeg(Compression { progressive: true, ..Compression::new(80, (2, 2)) });
    assert_eq!(route(&engine, &baseline, "w=20&h=20&fit=cover&gravity=smart&trim=1&sharpen=1").await, ON_DEVICE);
    assert_eq!(route(&engine, &progressive, "w=20&progressive=1").await, ON_DEVICE);
    assert_eq!(route(&engine, &gif(), "w=20&format=jpeg").await, "decode=host, resize=device, encode=device");
    assert_eq!(route(&engine, &baseline, "w=20&format=png").await, "decode=device, resize=device, encode=host");
    assert_eq!(route(&engine, &baseline, "w=20&format=webp").await, ON_DEVICE);
    assert_eq!(route(&engine, &baseline, "w=20&format=avif&max_bytes=500").await, ON_DEVICE);
    assert_eq!(route(&engine, &baseline, "w=4000&enlarge=1").await, ON_HOST);
    let cut_off = &baseline[..baseline.len() / 2];
    assert_eq!(resize(&engine, cut_off, "w=20").await.unwrap_err().kind, ErrorKind::BrokenImage);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_result_that_is_declined_leaves_the_device_by_itself() {
    let engine = start_sabotaged(Sabotage::halving_streams()).await;
    let photo = jpeg(Compression::new(80, (2, 2)));
    assert_eq!(routes(&engine, &photo, &["w=20", "w=4000&enlarge=1", "w=60"]).await, [ON_DEVICE, ON_HOST, ON_DEVICE]);

    let noise = compress(&testing::harsh_noise(Size::new(128, 128), 1), Compression::new(90, (1, 1)), None).unwrap();
    assert_eq!(routes(&engine, &noise, &["subsampling=444", "w=16"]).await, [ON_HOST, ON_DEVICE]);
    eventually("the repayment", || engine.memory_reserved() == 0).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_result_that_is_too_large_only_for_its_encoder_is_still_resized_on_the_device() {
    let (engine, _) = start(Duration::from_secs(1)).await;
    let file = jpeg(Compression::new(80, (2, 2)));
    let queries = ["w=1300&enlarge=1&format=avif", "w=20&format=avif"];
    assert_eq!(routes(&engine, &file, &queries).await, ["decode=device, resize=device, encode=host", ON_DEVICE]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_crowd_of_searches_for_a_size_stays_on_the_device_and_keeps_its_bytes() {
    const QUERY: &str = "w=60&fast_decode=0&format=webp&max_bytes=400";
    let settings = GpuSettings { batch_timeout: Duration::from_secs(60), ..settings(Duration::from_secs(1)) };
    let (engine, _) = start_with(settings, |_| {}).await;
    // Together, their sources have more bytes than a slot's images.
    let file = compress(&photo(Size::new(1100, 900), Channels::Rgb, 1), Compression::new(30, (2, 2)), None).unwrap();
    let alone = resize(&engine, &file, QUERY).await.unwrap();
    for result in futures_util::future::join_all((0..20).map(|_| resize(&engine, &file, QUERY))).await {
        let result = result.unwrap();
        assert_eq!(result.route.to_string(), ON_DEVICE);
        assert_eq!(result.bytes, alone.bytes);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_job_gives_its_turn_back_while_it_waits_for_the_device() {
    let settings = GpuSettings { batch_timeout: Duration::from_secs(60), ..settings(Duration::from_secs(1)) };
    let (engine, sabotage) = start_with(settings, |_| {}).await;
    for (format, lane) in [("jpeg", Lane::Device), ("png", Lane::SharedDevice), ("avif", Lane::SlowDevice)] {
        *sabotage.stalled.lock() = true;
        let progress = submit(&engine, &gif(), &[&format!("w=20&format={format}&palette=0")]).await.unwrap();
        let depths = || [Lane::Light, lane].map(|lane| engine.0.lanes.depth_of(lane));
        eventually("the move to the waiting lane", || depths() == [0, 1]).await;
        *sabotage.stalled.lock() = false;
        assert_eq!(progress.single().await.unwrap().route.resize(), Place::Device);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_decoder_that_needs_too_much_room_leaves_the_rest_on_the_device() {
    let (engine, _) = start(Duration::from_secs(1)).await;
    let picture = photo(Size::new(720, 480), Channels::Rgb, 1);
    let encoding = Encoding::Png { palette: crate::model::Palette::Never };
    let file = codec::encode(&picture, encoding, &Default::default(), &Cancel::default()).unwrap();
    assert_eq!(route(&engine, &file, "w=20&format=avif").await, ON_DEVICE);
    assert_eq!(route(&engine, &file, "format=avif").await, "decode=host, resize=device, encode=device");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_upload_for_a_quick_result_does_not_wait_for_the_pinned_memory_of_slow_jobs() {
    const BYTES: usize = 512 << 10;
    let (engine, _) = start(Duration::from_secs(1)).await;
    let Resources { lanes, pinned_queue, fleet, .. } = &*engine.0;
    let fleet = fleet.get().unwrap();
    let mut held = Vec::new();
    while held.push_mut(fleet.pinned().for_upload(BYTES)).is_pinned() {}
    let _turns = futures_util::future::try_join_all((0..10).map(|_| lanes.enter(Lane::SlowDevice))).await.unwrap();

    let mut slow = std::pin::pin!(pinned_queue.buffer(fleet, lanes, BYTES, Stay::for_result(&options("format=avif"))));
    assert!(futures_util::poll!(&mut slow).is_pending());
    let quick = std::pin::pin!(pinned_queue.buffer(fleet, lanes, BYTES, Stay::for_result(&options("format=jpeg"))));
    assert!(futures_util::poll!(quick).is_ready());
    drop(held);
    assert!(slow.await.unwrap().is_pinned());
    assert!(!pinned_queue.is_wanted());
}

#[tokio::test(flavor = "multi_thread")]
async fn the_rest_of_a_device_serves_when_a_pass_fails_its_self_test() {
    let engine =
        start_sabotaged(Sabotage::miscompiling("? (float3)(0.299f, 0.587f", "? (float3)(0.299f, 0.387f")).await;
    let file = jpeg(Compression::new(80, (2, 2)));
    assert_eq!(route(&engine, &file, "w=20").await, "decode=device, resize=device, encode=host");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_device_that_refuses_memory_goes_on_with_smaller_pools() {
    let (engine, sabotage) = start(Duration::from_secs(300)).await;
    let file = jpeg(Compression::new(80, (2, 2)));
    let device = engine.0.fleet.get().unwrap().choose().unwrap();
    let image_bytes = || device.ready().expect("the device serves").capacity.image_bytes;
    let at_first = image_bytes();

    *sabotage.next.lock() = Some(Mishap::Shortage);
    assert_eq!(route(&engine, &file, "w=9").await, ON_HOST);
    assert_eq!(route(&engine, &file, "w=9").await, ON_DEVICE);
    assert_eq!(image_bytes(), at_first / 2);

    // This result's image is refused, and no buffer of the next smaller pools is.
    *sabotage.most_granted.lock() = Some(3 << 20);
    assert_eq!(route(&engine, &file, "w=1100&enlarge=1").await, ON_HOST);
    assert_eq!(route(&engine, &file, "w=90").await, ON_DEVICE);
    assert_eq!(image_bytes(), at_first / 4);
    assert_eq!(failed_devices(&engine), 0);
    eventually("the repayment", || engine.memory_reserved() == 0).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_device_that_grants_little_opens_with_less_memory_and_less_of_it_pinned() {
    let engine = start_sabotaged(Sabotage { most_granted: Some(3 << 20).into(), ..Sabotage::default() }).await;
    assert_eq!(route(&engine, &jpeg(Compression::new(80, (2, 2))), "w=20").await, ON_DEVICE);
    let pinned = engine.0.fleet.get().unwrap().pinned();
    assert!(pinned.could_hold(256 << 10) && !pinned.could_hold(512 << 10));
}

#[tokio::test]
async fn a_job_whose_cost_has_risen_queues_in_the_slower_lane() {
    let resources = Arc::new(Resources::new(Limits::default()));
    let mut reservation = Reservation::new(&resources, Lane::Light, Cancel::default()).await.unwrap();
    let depths = move || [Lane::Light, Lane::Heavy].map(|lane| resources.lanes.depth_of(lane));
    let change_lanes = move || {
        reservation.cover(cost::Cost { bytes: 0, lane: Lane::Device, waiting_lane: None }).unwrap();
        assert_eq!(depths(), [1, 0]);
        reservation.cover(cost::Cost { bytes: 0, lane: Lane::Heavy, waiting_lane: None }).unwrap();
        assert_eq!(depths(), [0, 1]);
    };
    tokio::task::spawn_blocking(change_lanes).await.unwrap();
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
