//! Builds each pass for a device, and proves that it works before it serves.
//!
//! Every kernel runs once, so none is compiled while a request waits.

use std::collections::HashMap;

use super::batch::Programs;
use super::device::{Gpu, Settings};
use super::pass::Passes;
use super::render;
use super::runtime::{Compiler, Context, DeviceInfo, Fault, Result};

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
        loop {
            match build(device, settings, &passes).and_then(|gpu| test(gpu, settings)) {
                Ok(gpu) => return Ok((gpu, all_left_out)),
                Err(Failure::OfDevice(fault)) => return Err(fault),
                Err(Failure::OfPass(left_out)) => {
                    passes.leave_out(left_out.pass);
                    all_left_out.push(left_out);
                }
            }
        }
    }
}

fn build(device: &DeviceInfo, settings: &Settings, passes: &Passes) -> Result<Gpu, Failure> {
    let context = Context::new(device).map_err(Failure::OfDevice)?;
    let compiler = Compiler {
        context: &context,
        #[cfg(test)]
        sabotage: &settings.sabotage,
    };
    let render = render::Kernels::build(&compiler).map_err(Failure::OfDevice)?;
    let mut codecs = HashMap::new();
    for pass in passes.serving() {
        let kernels = pass.build(&compiler).map_err(|fault| Failure::OfPass(LeftOut { pass: pass.name(), fault }))?;
        codecs.insert(pass.name(), kernels);
    }
    Gpu::new(device, settings, context, Programs { render, codecs }, passes.clone()).map_err(Failure::OfDevice)
}

fn test(mut gpu: Gpu, #[cfg_attr(not(test), expect(unused))] settings: &Settings) -> Result<Gpu, Failure> {
    #[cfg(test)]
    let Some(_only_test) = settings.sabotage.turn_to_self_test() else { return Ok(gpu) };
    let Err(failure) = test_each_pass(&mut gpu) else { return Ok(gpu) };
    if gpu.is_quiet() {
        return Err(failure);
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
