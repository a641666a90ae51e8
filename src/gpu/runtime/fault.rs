//! How OpenCL's failures reach us: as errors, and never as panics.
#![allow(unsafe_code)]

use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::panic::{AssertUnwindSafe, catch_unwind};

use opencl3::error_codes::ClError;

/// The device, or our use of it, has failed. Its context is not used again.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Fault(pub String);

pub type Result<T, E = Fault> = std::result::Result<T, E>;

pub trait Checked<T> {
    fn during(self, what: &str) -> Result<T>;
}

impl<T> Checked<T> for Result<T, ClError> {
    fn during(self, what: &str) -> Result<T> {
        self.map_err(|error| Fault(format!("{what}: {error} ({})", error.0)))
    }
}

/// opencl3 panics when a release fails, as every call may after a fault.
pub struct Owned<T>(ManuallyDrop<T>);

impl<T> From<T> for Owned<T> {
    fn from(object: T) -> Self {
        Self(ManuallyDrop::new(object))
    }
}

impl<T> Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Owned<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: the object is dropped here and nowhere else.
        let _ = catch_unwind(AssertUnwindSafe(|| unsafe { ManuallyDrop::drop(&mut self.0) }));
    }
}
