//! The options of every dialect, and the plans made from them.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| pantograph::fuzzing::options(data));
