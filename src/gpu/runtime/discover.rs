//! Lists the OpenCL devices, and says why any cannot be used and what would mend that.
#![allow(unsafe_code)]

use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, CL_FP_ROUND_TO_NEAREST, Device};
use opencl3::error_codes::{ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::platform::{Platform, get_platforms};

use super::layout::GROUP;

const LEAST_LOCAL_MEMORY: u64 = 32 << 10;
const NVIDIA_LIBRARY: &str = "libnvidia-opencl.so.1";

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
pub enum DeviceKind {
    #[strum(serialize = "gpu")]
    Gpu,
    /// A processor behind an OpenCL driver such as PoCL.
    #[strum(serialize = "opencl-cpu")]
    Cpu,
}

#[derive(Clone, Debug)]
pub struct DeviceInfo {
    pub name: String,
    pub kind: DeviceKind,
    /// The platform, its OpenCL version and the driver's.
    pub driver: String,
    pub memory_bytes: u64,
    /// Why the device cannot be used, if its description already shows that.
    pub unusable: Option<String>,
    pub largest_allocation: u64,
    pub(super) longest_image_side: u32,
    /// Whether a failed kernel also fails every later command, as on NVIDIA's driver.
    pub failures_stick: bool,
    pub(super) device: Device,
}

#[derive(Debug, Default)]
pub struct Discovery {
    pub devices: Vec<DeviceInfo>,
    /// What is wrong with this machine's OpenCL set-up, each with its mend.
    pub advice: Vec<String>,
}

pub fn discover() -> Discovery {
    // While one thread starts PoCL up, it tells others that it has no device.
    static ONE_AT_A_TIME: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let mut found = Discovery::default();
    let platforms = get_platforms();
    for platform in platforms.iter().flatten() {
        // A platform without devices answers with an error, which must not hide the others.
        for id in platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default() {
            match describe(platform, Device::new(id)) {
                Ok(device) => found.devices.extend(device),
                Err(error) => {
                    found.advice.push(format!("A device did not describe itself ({error}); update its driver."))
                }
            }
        }
    }
    if matches!(platforms, Err(ClError(DLOPEN_RUNTIME_LOAD_FAILED))) {
        found.advice.push("There is no OpenCL loader. On Debian and Ubuntu: apt install ocl-icd-libopencl1".into());
    }
    if !found.devices.iter().any(|device| device.kind == DeviceKind::Gpu) {
        found.advice.push(no_gpu_advice(&found.devices));
    }
    found
}

fn no_gpu_advice(devices: &[DeviceInfo]) -> String {
    // SAFETY: this is the library that the loader itself would load.
    let library = unsafe { libloading::Library::new(NVIDIA_LIBRARY) };
    let has_nvidia = library.is_ok();
    // A driver is not made to be unloaded.
    std::mem::forget(library);
    if has_nvidia && !devices.iter().any(|device| device.driver.contains("NVIDIA")) {
        format!(
            "NVIDIA's driver is installed, but OpenCL lists no GPU. Register it with the loader: \
             mkdir -p /etc/OpenCL/vendors && echo {NVIDIA_LIBRARY} > /etc/OpenCL/vendors/nvidia.icd \
             (or, for one run, set OCL_ICD_VENDORS={NVIDIA_LIBRARY})."
        )
    } else {
        "OpenCL lists no GPU. Install its vendor's OpenCL driver; in Docker, pass --gpus all (NVIDIA) or the \
         /dev/dri and /dev/kfd devices (Intel, AMD)."
            .into()
    }
}

/// `None` for accelerators and custom devices.
fn describe(platform: &Platform, device: Device) -> Result<Option<DeviceInfo>, ClError> {
    // Oclgrind claims every type at once, and is a simulator on the processor.
    let kind = match device.dev_type()? {
        types if types & CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
        types if types & CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
        _ => return Ok(None),
    };
    let version = device.version()?;
    let needs = [
        (!["OpenCL 1.0", "OpenCL 1.1"].iter().any(|old| version.starts_with(old)), "OpenCL 1.2; update its driver"),
        (device.available()? && device.compiler_available()?, "a kernel compiler; install its driver in full"),
        (device.image_support()?, "image support; use another card, or --device cpu"),
        (device.endian_little()?, "little-endian words; use --device cpu"),
        (device.single_fp_config()? & CL_FP_ROUND_TO_NEAREST != 0, "floats that round to nearest; use --device cpu"),
        (device.max_work_group_size()? >= GROUP as usize, "work-groups of 128 items; use --device cpu"),
        (device.local_mem_size()? >= LEAST_LOCAL_MEMORY, "32 KiB of local memory; use --device cpu"),
    ];
    Ok(Some(DeviceInfo {
        name: device.name()?.trim().into(),
        kind,
        driver: format!("{}, {}, driver {}", platform.name()?, version.trim(), device.driver_version()?),
        memory_bytes: device.global_mem_size()?,
        unusable: needs.iter().find(|(met, _)| !met).map(|(_, need)| format!("it lacks {need}")),
        largest_allocation: device.max_mem_alloc_size()?,
        longest_image_side: device.image2d_max_width()?.min(device.image2d_max_height()?) as u32,
        failures_stick: platform.name()? == "NVIDIA CUDA",
        device,
    }))
}
