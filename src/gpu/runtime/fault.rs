//! How OpenCL's failures reach us: as errors, and never as panics.
#![allow(unsafe_code)]

use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::panic::{AssertUnwindSafe, catch_unwind};

use opencl3::error_codes::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES, ClError};

/// The device, or our use of it, has failed. Unless it is a shortage, its context is not used again.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Fault {
    cause: String,
    /// The device has refused memory, as when another program holds it, and is sound otherwise.
    pub is_shortage: bool,
}

impl Fault {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), is_shortage: false }
    }

    pub fn shortage(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), is_shortage: true }
    }
}

pub type Result<T, E = Fault> = std::result::Result<T, E>;

pub trait Checked<T> {
    /// A driver may put off allocating until memory is first used, so any call can meet a shortage.
    fn during(self, what: &str) -> Result<T>;

    /// Here "out of resources" means what it says. Elsewhere it is how NVIDIA reports a kernel's crash.
    fn while_allocating(self, what: &str) -> Result<T>;
}

impl<T> Checked<T> for Result<T, ClError> {
    fn during(self, what: &str) -> Result<T> {
        self.map_err(|error| Fault {
            cause: format!("{what}: {error} ({})", error.0),
            is_shortage: matches!(error.0, CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY),
        })
    }

    fn while_allocating(self, what: &str) -> Result<T> {
        let what = format!("allocating {what}");
        match self {
            Err(ClError(CL_OUT_OF_RESOURCES)) => Err(Fault::shortage(format!("{what}: out of resources"))),
            outcome => outcome.during(&what),
        }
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
