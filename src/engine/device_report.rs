//! What `pantograph devices` prints.

use bytesize::ByteSize;

use super::settings::GpuSettings;
use crate::gpu::{self, DeviceInfo, DeviceKind, Gpu};
use crate::model::Limits;

/// Describes and self-tests every OpenCL device, in words for a person.
pub fn device_report(settings: &GpuSettings, limits: &Limits) -> String {
    let (found, settings) = (gpu::discover(), settings.for_devices(limits, 256 << 20));
    let describe = |device: &DeviceInfo| {
        let verdict = match (Gpu::open(device, &settings), device.kind) {
            (Ok(_), DeviceKind::Gpu) => "usable: passed the self-test".into(),
            (Ok(_), DeviceKind::Cpu) => {
                "passed the self-test; only used with --device opencl, since the native engine is faster".into()
            }
            (Err(fault), _) => format!("unusable: {fault}"),
        };
        format!(
            "{} ({}, {})\n    {}\n    {verdict}\n",
            device.name,
            <&str>::from(device.kind),
            ByteSize(device.memory_bytes),
            device.driver
        )
    };
    found.devices.iter().map(describe).chain(found.advice.iter().map(|advice| format!("{advice}\n"))).collect()
}
