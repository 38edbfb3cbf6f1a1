//! Build settings that have to hold for `cargo install` too.

use std::env;

fn main() {
    // The catalog is embedded, so a skill that is added or removed must rebuild the crate.
    println!("cargo::rerun-if-changed=catalog");
    // navyk starts at every prompt of an agent. As a position-independent executable each start would
    // relocate the tables of the TLS, MCP and regex code, which most runs never use.
    let is = |name: &str, value: &str| {
        env::var(format!("CARGO_CFG_TARGET_{name}")).is_ok_and(|actual| actual == value)
    };
    let is_static =
        env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if is("OS", "linux") && is("ENV", "gnu") && is("ARCH", "x86_64") && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // Loading the shared libgcc costs more than reading a skill does, and it is only for backtraces.
        println!("cargo::rustc-link-arg-bins=-Wl,--push-state,--whole-archive,-lgcc_eh,--pop-state");
    }
}
