//! JPEG headers, and the host's preparation for the kernels.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| pantograph::fuzzing::jpeg(data));
