//! The tests of one process share a context for each device, and the programs built in it.
//!
//! Most tests open a device. A driver without a cache of its own, such as Intel's, would compile every pass for each.

use std::collections::BTreeMap;
use std::sync::Arc;

use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::program::Program;
use parking_lot::Mutex;

use super::fault::{Owned, Result};

type Shared<T> = Arc<Owned<T>>;

static CONTEXTS: Mutex<BTreeMap<usize, Shared<Context>>> = Mutex::new(BTreeMap::new());
static PROGRAMS: Mutex<BTreeMap<(usize, String), Shared<Program>>> = Mutex::new(BTreeMap::new());

pub fn context(device: &Device, create: impl FnOnce() -> Result<Shared<Context>>) -> Result<Shared<Context>> {
    once(&CONTEXTS, device.id().addr(), create)
}

pub fn program(
    context: &Context,
    text: &str,
    build: impl FnOnce() -> Result<Shared<Program>>,
) -> Result<Shared<Program>> {
    once(&PROGRAMS, (context.get().addr(), text.to_owned()), build)
}

fn once<K: Ord, T: Clone>(made: &Mutex<BTreeMap<K, T>>, key: K, make: impl FnOnce() -> Result<T>) -> Result<T> {
    let mut made = made.lock();
    if let Some(value) = made.get(&key) {
        return Ok(value.clone());
    }
    let value = make()?;
    made.insert(key, value.clone());
    Ok(value)
}
