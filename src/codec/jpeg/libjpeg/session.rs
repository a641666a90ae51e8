//! The life of a libjpeg object, and the way out of a call that fails.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use mozjpeg_sys as sys;
use sys::jpeg_common_struct as Common;

use crate::model::{Error, Result};

pub const TRUE: sys::boolean = 1;

/// Owns a libjpeg object and the managers that it points to, which is why it is boxed.
pub struct Session<T> {
    pub object: T,
    pub errors: sys::jpeg_error_mgr,
    pub progress: sys::jpeg_progress_mgr,
    destroy: unsafe extern "C-unwind" fn(&mut T),
}

impl<T> Session<T> {
    /// # Safety
    /// `T` is libjpeg's compression or decompression struct, for which zeroes are valid and safe to destroy.
    /// `on_error` does not return.
    pub unsafe fn new(
        destroy: unsafe extern "C-unwind" fn(&mut T),
        on_error: unsafe extern "C-unwind" fn(&mut Common),
        on_message: unsafe extern "C-unwind" fn(&mut Common, c_int),
    ) -> Box<Self> {
        // SAFETY: these are C structs of numbers and nullable pointers.
        let mut session = Box::new(unsafe {
            Self { object: mem::zeroed(), errors: mem::zeroed(), progress: mem::zeroed(), destroy }
        });
        // SAFETY: it only fills in the struct.
        unsafe { sys::jpeg_std_error(&mut session.errors) };
        session.errors.error_exit = Some(on_error);
        session.errors.emit_message = Some(on_message);
        session
    }
}

impl<T> Drop for Session<T> {
    fn drop(&mut self) {
        // SAFETY: libjpeg allows this in any state, after an error too.
        unsafe { (self.destroy)(&mut self.object) }
    }
}

/// Leaves a callback for the nearest [`catch_error`]. This is no panic, so the panic hook does not hear of it.
pub fn unwind_with(error: Error) -> ! {
    resume_unwind(Box::new(error))
}

/// Runs calls to libjpeg, and returns the error of [`unwind_with`]. A panic is a fault of ours, and goes on unwinding.
pub fn catch_error<T>(calls: impl FnOnce() -> Result<T>) -> Result<T> {
    let payload = match catch_unwind(AssertUnwindSafe(calls)) {
        Ok(result) => return result,
        Err(payload) => payload,
    };
    match payload.downcast::<Error>() {
        Ok(error) => Err(*error),
        Err(panic) => resume_unwind(panic),
    }
}
