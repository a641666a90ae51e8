//! Every format that is read without a helper process.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| pantograph::fuzzing::pictures(data));
