//! Builds each pass for a device, and proves that it works before it serves.
//!
//! Every kernel runs once, so none is compiled while a request waits.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::allowance::Allowance;
use super::batch::Programs;
use super::device::{Gpu, Settings};
use super::pass::Passes;
use super::render;
use super::runtime::{Capacity, Context, DeviceInfo, Fault, Result};

const PATIENCE_AFTER_A_FAILURE: Duration = Duration::from_millis(500);

/// A codec's pass that does not serve on a device.
pub struct LeftOut {
    pub pass: &'static str,
    pub fault: Fault,
}

enum Failure {
    OfDevice(Fault),
    OfPass(LeftOut),
}

impl Gpu {
    /// A codec's pass that fails is left out. The device is then opened afresh, since the failure may have harmed it.
    pub fn open(device: &DeviceInfo, settings: &Settings) -> Result<(Self, Vec<LeftOut>)> {
        let mut passes = Passes::all();
        let mut all_left_out = Vec::new();
        let mut allowance = Allowance::new(settings.memory_bytes.unwrap_or(Capacity::default_budget(device)));
        loop {
            match build(device, settings, &passes, allowance).and_then(test) {
                Ok(gpu) => return Ok((gpu, all_left_out)),
                Err(Failure::OfDevice(fault) | Failure::OfPass(LeftOut { fault, .. })) if fault.is_shortage => {
                    allowance = allowance.halved().ok_or(fault)?;
                }
                Err(Failure::OfDevice(fault)) => return Err(fault),
                Err(Failure::OfPass(left_out)) => {
                    passes.leave_out(left_out.pass);
                    all_left_out.push(left_out);
                }
            }
        }
    }
}

fn build(device: &DeviceInfo, settings: &Settings, passes: &Passes, allowance: Allowance) -> Result<Gpu, Failure> {
    let context = Context::new(device).map_err(Failure::OfDevice)?;
    #[cfg(test)]
    let context = context.sabotaged(&settings.sabotage);
    let render = render::Kernels::build(&context).map_err(Failure::OfDevice)?;
    let mut codecs = HashMap::new();
    for pass in passes.serving() {
        let kernels = pass.build(&context).map_err(|fault| Failure::OfPass(LeftOut { pass: pass.name(), fault }))?;
        codecs.insert(pass.name(), kernels);
    }
    Gpu::new(device, settings, context, Programs { render, codecs }, passes.clone(), allowance)
        .map_err(Failure::OfDevice)
}

fn test(mut gpu: Gpu) -> Result<Gpu, Failure> {
    #[cfg(test)]
    let Some(_only_test) = gpu.settings.sabotage.turn_to_self_test() else { return Ok(gpu) };
    let Err(failure) = test_each_pass(&mut gpu) else { return Ok(gpu) };
    // What was enqueued before a command that failed soon ends.
    let began = Instant::now();
    while began.elapsed() < PATIENCE_AFTER_A_FAILURE {
        if gpu.is_quiet() {
            return Err(failure);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    // Releasing what a hung batch uses could hang too.
    std::mem::forget(gpu);
    Err(failure)
}

fn test_each_pass(gpu: &mut Gpu) -> Result<(), Failure> {
    render::self_test(gpu).map_err(Failure::OfDevice)?;
    for pass in gpu.passes().clone().serving() {
        pass.self_test(gpu).map_err(|fault| Failure::OfPass(LeftOut { pass: pass.name(), fault }))?;
    }
    Ok(())
}
