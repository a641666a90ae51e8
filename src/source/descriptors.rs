//! Tells a lack of file descriptors, which passes, from a fault of the source.

use std::fs::File;
use std::io;

use crate::model::Error;

pub fn none_left() -> Error {
    Error::overloaded("it has no file descriptor left for the source")
}

pub fn ran_out(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE))
}

pub fn prevented_a_connection(error: &(dyn std::error::Error + 'static)) -> bool {
    let mut next = Some(error);
    while let Some(cause) = next {
        if cause.downcast_ref::<io::Error>().is_some_and(ran_out) {
            return true;
        }
        next = cause.source();
    }
    // A resolver that cannot open its files may only say that it does not know the name.
    File::open("/dev/null").is_err_and(|error| ran_out(&error))
}
