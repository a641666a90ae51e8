//! Forms, stored entries, rights, an SVG's styles and an AVIF's boxes.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| pantograph::fuzzing::texts(data));
