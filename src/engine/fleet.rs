//! Chooses the devices that serve, and one of them for each job.

use std::sync::Arc;

use super::device::Device;
use super::settings::{DeviceChoice, WorkerSettings};
use super::worker;
use crate::gpu::{self, DeviceInfo, DeviceKind, LeftOut, Passes, Pinned};
use crate::model::Size;

/// Under `auto`, a picture this small is done on the CPU before a device would have started on it.
const AUTO_LEAVES_UP_TO_PIXELS: u64 = 96 * 96;

#[derive(Clone, Debug)]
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
    pub fn open(choice: DeviceChoice, settings: &WorkerSettings) -> Result<(Self, String), String> {
        let mut fleet = Self { choice, devices: Vec::new() };
        if choice == DeviceChoice::Cpu {
            return Ok((fleet, "the native CPU engine, as --device cpu asks".into()));
        }
        let gpu::Discovery { devices, advice: mut reasons } = gpu::discover();
        reasons.extend(fleet.start_all(&devices, DeviceKind::Gpu, settings));
        if choice == DeviceChoice::Opencl && fleet.devices.is_empty() {
            reasons.extend(fleet.start_all(&devices, DeviceKind::Cpu, settings));
        }
        let names: Vec<&str> = fleet.devices.iter().map(|device| device.name.as_str()).collect();
        let reasons = reasons.join(" ");
        let reason = if !names.is_empty() {
            format!("{}, which passed the self-test. {reasons}", names.join(", "))
        } else if choice == DeviceChoice::Auto {
            format!("the native CPU engine, since no GPU is usable. {reasons}")
        } else {
            return Err(format!("--device {choice} finds no usable device. {reasons}"));
        };
        Ok((fleet, reason.trim_end().into()))
    }

    /// Starts the devices of one kind side by side. Returns what is wrong with any of them.
    fn start_all(&mut self, devices: &[DeviceInfo], kind: DeviceKind, settings: &WorkerSettings) -> Vec<String> {
        let chosen: Vec<&DeviceInfo> = devices.iter().filter(|device| device.kind == kind).collect();
        let mut settings = settings.clone();
        settings.device.pinned_bytes /= chosen.len().max(1) as u64;
        let mut starting = Vec::new();
        for (index, info) in chosen.into_iter().enumerate() {
            starting.push((&info.name, worker::spawn(index, info, &settings)));
        }
        let mut faults = Vec::new();
        for (name, started) in starting {
            match started.recv().unwrap_or_else(|_| Err(gpu::Fault::new("its worker thread did not start"))) {
                Ok((device, left_out)) => {
                    self.devices.push(device);
                    for LeftOut { pass, fault } in left_out {
                        faults.push(format!("The CPU does {name}'s {pass}: {fault}."));
                    }
                }
                Err(fault) => faults.push(format!("{name} is unusable: {fault}.")),
            }
        }
        faults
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

    /// Those that serve on every working device, so that a route holds whichever is chosen. `None` if all have failed.
    pub fn passes(&self) -> Option<Passes> {
        let working = self.devices.iter().filter_map(|device| device.ready());
        working.map(|ready| ready.passes.clone()).reduce(|common, passes| common.common_with(&passes))
    }

    pub fn pinned(&self) -> Pinned {
        self.least_loaded().and_then(|device| device.ready()).map(|ready| ready.pinned.clone()).unwrap_or_default()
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
        for device in &self.devices {
            up(device.label.clone(), device.is_ready());
        }
        if self.devices.is_empty() {
            up("native".into(), true);
        }
    }
}
