//! Seeded inputs for the property tests.

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed};

/// Property tests that try the same inputs on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Text made of YAML's punctuation and navyk's keys, mostly broken.
pub fn yaml_soup() -> impl Strategy<Value = String> {
    let keys = "skills|source|repo|path|ref|settings|inputs|metadata|navyk|type|options|default|prompt|triggers|routes|version|a";
    let marks =
        r#"\n|\n  |\n    |\n- |: |:|- | |\t|\r|\[|\]|\{|\}|, |"|'|\||>|&a |\*a|<<|#|@|!|\?|---|\.\.|я|1"#;
    proptest::string::string_regex(&format!("(({keys}): |({keys}):\n +|{marks}|{marks}|\\PC){{0,30}}"))
        .unwrap()
}

/// Text made of brackets, keywords and names of inputs.
pub fn tag_soup() -> impl Strategy<Value = String> {
    let pieces = "<<|>>|\\{\\{|\\}\\}| |\n|\\\\|if |elif |else|endif|a|on|n|items|язык|'|\"|\\||\\*|\\[|\\]|\\(|\\)|9|\\$|upper|-|\\.";
    proptest::string::string_regex(&format!("({pieces}|<< if on >>|<< endif >>|\\PC){{0,40}}")).unwrap()
}
