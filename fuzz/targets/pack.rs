#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| navyk::testing::fuzzing::pack(bytes));
