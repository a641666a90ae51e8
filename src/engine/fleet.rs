//! Chooses the devices that serve, and one of them for each job.

use std::sync::Arc;

use serde::Serialize;

use super::device::Device;
use super::settings::{DeviceChoice, GpuSettings};
use super::worker;
use crate::gpu::{self, DeviceKind, Pinned};
use crate::model::Size;

/// Under `auto`, a picture this small is done on the CPU before a device would have started on it.
const AUTO_LEAVES_UP_TO_PIXELS: u64 = 96 * 96;

#[derive(Clone, Debug, Serialize, utoipa::ToSchema)]
pub struct DeviceStatus {
    pub name: String,
    /// `gpu`, `opencl-cpu` or `cpu`.
    pub kind: &'static str,
    /// `ready` or `failed`.
    pub state: &'static str,
}

pub struct Fleet {
    choice: DeviceChoice,
    devices: Vec<Arc<Device>>,
}

impl Fleet {
    /// Also returns which devices serve and why, in one line.
    pub fn open(
        choice: DeviceChoice,
        timing: &GpuSettings,
        settings: &gpu::Settings,
    ) -> Result<(Self, String), String> {
        let mut fleet = Self { choice, devices: Vec::new() };
        if choice == DeviceChoice::Cpu {
            return Ok((fleet, "the native CPU engine, as --device cpu asks".into()));
        }
        let gpu::Discovery { devices, advice: mut reasons } = gpu::discover();
        for kind in [DeviceKind::Gpu, DeviceKind::Cpu] {
            if kind == DeviceKind::Cpu && (choice != DeviceChoice::Opencl || !fleet.devices.is_empty()) {
                break;
            }
            let chosen: Vec<_> = devices.iter().filter(|device| device.kind == kind).collect();
            let settings =
                gpu::Settings { pinned_bytes: settings.pinned_bytes / chosen.len().max(1) as u64, ..settings.clone() };
            let starting: Vec<_> =
                (0..).zip(&chosen).map(|(index, &info)| worker::spawn(index, info, timing, &settings)).collect();
            for (info, started) in chosen.iter().zip(starting) {
                match started.recv().unwrap_or_else(|_| Err(gpu::Fault("its worker thread did not start".into()))) {
                    Ok(device) => fleet.devices.push(device),
                    Err(fault) => reasons.push(format!("{} is unusable: {fault}.", info.name)),
                }
            }
        }
        let (names, reasons) =
            (fleet.devices.iter().map(|device| device.name.as_str()).collect::<Vec<_>>().join(", "), reasons.join(" "));
        let reason = match choice {
            _ if !names.is_empty() => format!("{names}, which passed the self-test. {reasons}"),
            DeviceChoice::Auto => format!("the native CPU engine, since no GPU is usable. {reasons}"),
            _ => return Err(format!("--device {choice} finds no usable device. {reasons}")),
        };
        Ok((fleet, reason.trim_end().into()))
    }

    fn least_loaded(&self) -> Option<&Arc<Device>> {
        self.devices.iter().filter(|device| device.is_ready()).min_by_key(|device| device.load())
    }

    /// Whether a job whose largest picture has this size should go to a device at all.
    pub fn wants(&self, size: Size) -> bool {
        !self.devices.is_empty() && (self.choice != DeviceChoice::Auto || size.area() > AUTO_LEAVES_UP_TO_PIXELS)
    }

    /// `None` if all have failed.
    pub fn choose(&self) -> Option<Arc<Device>> {
        self.least_loaded().cloned()
    }

    pub fn pinned(&self) -> Pinned {
        self.least_loaded().and_then(|device| device.ready()).map(|ready| ready.pinned).unwrap_or_default()
    }

    pub fn has_lost_its_gpus(&self) -> bool {
        self.choice == DeviceChoice::Gpu && self.least_loaded().is_none()
    }

    pub fn statuses(&self) -> Vec<DeviceStatus> {
        let status = |device: &Arc<Device>| DeviceStatus {
            name: device.name.clone(),
            kind: device.kind.into(),
            state: if device.is_ready() { "ready" } else { "failed" },
        };
        let native = DeviceStatus { name: "native".into(), kind: "cpu", state: "ready" };
        self.devices.iter().map(status).chain(self.least_loaded().is_none().then_some(native)).collect()
    }

    pub fn observe(&self) {
        let up =
            |label: String, up: bool| metrics::gauge!("pantograph_device_up", "device" => label).set(f64::from(up));
        self.devices.iter().for_each(|device| up(device.label.clone(), device.is_ready()));
        if self.devices.is_empty() {
            up("native".into(), true);
        }
    }
}
