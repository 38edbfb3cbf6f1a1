//! Build settings that have to hold for `cargo install` too.

fn main() {
    // The catalog is embedded, so a skill that is added or removed must rebuild the crate.
    println!("cargo::rerun-if-changed=catalog");
}
