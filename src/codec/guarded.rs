//! Keeps a decoder's panic to its own request.

use crate::model::{Error, Result};

/// Runs a decoder so that its panic fails one request, as a damaged picture.
pub fn guarded<T>(decoder: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(decoder)).unwrap_or_else(|panic| {
        // libjpeg reports its errors by unwinding with one of ours.
        Err(panic.downcast::<Error>().map_or_else(|_| Error::broken("its decoder gave up"), |error| *error))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ErrorKind;

    #[test]
    fn a_panic_in_a_decoder_is_a_broken_picture() {
        let error = guarded::<()>(|| panic!("index out of bounds")).unwrap_err();
        assert_eq!(error.kind, ErrorKind::BrokenImage);
    }
}
