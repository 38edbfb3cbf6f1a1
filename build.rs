//! The catalog is embedded, so a skill that is added or removed must rebuild the crate.

fn main() {
    println!("cargo::rerun-if-changed=catalog");
}
