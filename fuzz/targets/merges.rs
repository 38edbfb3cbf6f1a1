#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| navyk::testing::fuzzing::merges(text));
