//! What `pantograph devices` prints.

use bytesize::ByteSize;

use super::settings::GpuSettings;
use crate::gpu::{self, DeviceInfo, DeviceKind, Gpu, LeftOut};
use crate::model::Limits;

/// The self-test needs little pinned memory.
const HOST_BUDGET: u64 = 256 << 20;

/// Describes and self-tests every OpenCL device, in words for a person.
pub fn device_report(settings: &GpuSettings, limits: &Limits) -> String {
    let found = gpu::discover();
    let settings = settings.for_workers(limits, HOST_BUDGET).device;
    let mut lines = Vec::new();
    for device in &found.devices {
        lines.push(format!("{} ({}, {})", device.name, <&str>::from(device.kind), ByteSize(device.memory_bytes)));
        lines.push(format!("    {}", device.driver));
        lines.extend(verdict(device, &settings).iter().map(|line| format!("    {line}")));
    }
    lines.extend(found.advice);
    lines.iter().map(|line| format!("{line}\n")).collect()
}

fn verdict(device: &DeviceInfo, settings: &gpu::Settings) -> Vec<String> {
    let left_out = match Gpu::open(device, settings) {
        Ok((_, left_out)) => left_out,
        Err(fault) => return vec![format!("unusable: {fault}")],
    };
    let usable = match device.kind {
        DeviceKind::Gpu => "usable: passed the self-test",
        DeviceKind::Cpu => "passed the self-test; only used with --device opencl, since the native engine is faster",
    };
    let left_out = left_out.iter().map(|LeftOut { pass, fault }| format!("but the CPU does its {pass}: {fault}"));
    [usable.to_owned()].into_iter().chain(left_out).collect()
}
