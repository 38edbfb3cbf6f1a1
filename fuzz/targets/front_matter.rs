#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| navyk::fuzzing::front_matter(text));
