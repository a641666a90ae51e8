//! libjpeg's errors and warnings: their codes, as `jerror.h` lists them, and their text.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int};
use std::mem;

use mozjpeg_sys as sys;
use sys::jpeg_common_struct as Common;

// A code is a place in a list that differs from version to version, and the binding has the list of this one alone.
const _: () =
    assert!(sys::JPEG_LIB_VERSION == 62, "mozjpeg-sys's features jpeg70_abi and jpeg80_abi renumber messages");

/// The binding leaves out the two codes that arithmetic coding adds after `JERR_BAD_CROP_SPEC`, of which this is the
/// second. So its constants for all later codes are 2 too low.
const JWRN_ARITH_BAD_CODE: c_int = sys::JERR_BAD_CROP_SPEC + 2;

/// Errors which mean that the file may be sound, but is of a kind that libjpeg does not read.
pub const NOT_READ: [c_int; 8] = [
    sys::JERR_ARITH_NOTIMPL,
    sys::JERR_BAD_PRECISION,
    sys::JERR_CCIR601_NOTIMPL,
    sys::JERR_CONVERSION_NOTIMPL,
    sys::JERR_FRACT_SAMPLE_NOTIMPL,
    sys::JERR_IMAGE_TOO_BIG,
    sys::JERR_SOF_UNSUPPORTED,
    sys::JERR_UNKNOWN_MARKER,
];

/// Warnings which mean that libjpeg is making up picture data. It is harmless to read on after any other.
pub const DATA_LOST: [c_int; 4] =
    [sys::JWRN_HIT_MARKER, sys::JWRN_HUFF_BAD_CODE, JWRN_ARITH_BAD_CODE, sys::JWRN_MUST_RESYNC];

/// Those of them which say that a marker came where more data, or a restart marker, should have.
pub const DATA_ENDED: [c_int; 2] = [sys::JWRN_HIT_MARKER, sys::JWRN_MUST_RESYNC];

/// The code of the message that a callback was called for.
pub fn code(common: &Common) -> c_int {
    // SAFETY: `err` is the session's manager.
    unsafe { (*common.err).msg_code }
}

/// The text of the message that a callback was called for.
pub fn text(common: &mut Common) -> String {
    // The binding's signature has a buffer that is too short, and not mutable.
    type Declared = unsafe extern "C-unwind" fn(&mut Common, &[u8; 80]);
    type Actual = unsafe extern "C-unwind" fn(&mut Common, *mut u8);
    const JMSG_LENGTH_MAX: usize = 200;

    let mut buffer = [0u8; JMSG_LENGTH_MAX];
    // SAFETY: `err` is the session's manager, and the two signatures pass the same pointers.
    unsafe {
        if let Some(declared) = (*common.err).format_message {
            let format = mem::transmute::<Declared, Actual>(declared);
            format(common, buffer.as_mut_ptr());
        }
    }
    let text = CStr::from_bytes_until_nul(&buffer).unwrap_or_default();
    text.to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text_of(code: c_int) -> String {
        // SAFETY: these are C structs of numbers and nullable pointers, and `errors` outlives the call.
        unsafe {
            let mut errors: sys::jpeg_error_mgr = mem::zeroed();
            sys::jpeg_std_error(&mut errors);
            errors.msg_code = code;
            let mut common: Common = mem::zeroed();
            common.err = &raw mut errors;
            text(&mut common)
        }
    }

    #[test]
    fn the_codes_are_those_of_the_library_as_it_is_built() {
        let phrases = ["premature end of data", "bad Huffman code", "bad arithmetic code", "instead of RST"];
        for (code, phrase) in DATA_LOST.into_iter().zip(phrases) {
            let text = text_of(code);
            assert!(text.contains(phrase), "{code}: {text}");
        }
        let refusals = ["not implemented", "Unsupported", "Maximum supported"];
        for code in NOT_READ {
            let text = text_of(code);
            assert!(refusals.iter().any(|phrase| text.contains(phrase)), "{code}: {text}");
        }
        assert_eq!(text_of(sys::JWRN_JPEG_EOF), "Premature end of JPEG file");
    }
}
