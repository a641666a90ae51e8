//! Owns an object that a C library made.
#![allow(unsafe_code)]

use std::ptr::NonNull;

pub struct Foreign<T> {
    pointer: NonNull<T>,
    delete: unsafe extern "C" fn(*mut T),
}

impl<T> Foreign<T> {
    /// `None` if the pointer is null.
    ///
    /// # Safety
    /// Nothing else frees the object, and `delete` is the function that does.
    pub unsafe fn new(pointer: *mut T, delete: unsafe extern "C" fn(*mut T)) -> Option<Self> {
        NonNull::new(pointer).map(|pointer| Self { pointer, delete })
    }

    pub fn get(&self) -> *mut T {
        self.pointer.as_ptr()
    }
}

impl<T> Drop for Foreign<T> {
    fn drop(&mut self) {
        // SAFETY: promised to `new`.
        unsafe { (self.delete)(self.pointer.as_ptr()) }
    }
}
