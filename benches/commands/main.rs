//! Times every command, the MCP server and the library on generated projects, and races the peers on the PATH.
//!
//! `cargo bench` prints the tables of docs/performance.md, and writes its chart. `cargo bench -- PART…` runs only
//! some of `peers`, `local`, `imports`, `hosts` and `adopt`.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod adopt;
mod chart;
mod generate;
mod imports;
mod interfaces;
mod local;
mod measure;
mod peers;
#[allow(dead_code, unused_imports)]
#[path = "../../tests/it/support/mod.rs"]
mod support;

use measure::{heading, milliseconds, row};

fn against_peers() {
    let races = peers::run();
    heading(&["Job", "navyk", "Others, and their time divided by navyk's"]);
    for race in &races {
        let ours = race.times[0].1;
        let other =
            |(tool, time): &(&str, f64)| format!("{tool} {} ({:.2})", milliseconds(*time), time / ours);
        row(race.job, [milliseconds(ours), race.times[1..].iter().map(other).collect::<Vec<_>>().join(", ")]);
    }
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/performance.svg");
    std::fs::write(path, chart::draw(&races)).unwrap();
    eprintln!("The chart is in {path}");
}

fn main() {
    std::fs::copy(env!("CARGO_BIN_EXE_navyk"), measure::NAVYK).unwrap();
    let asked: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let parts: [(&str, fn()); 5] = [
        ("peers", against_peers),
        ("local", local::run),
        ("imports", imports::many_skills),
        ("hosts", imports::many_hosts),
        ("adopt", adopt::run),
    ];
    for (_, run) in parts.iter().filter(|(name, _)| asked.is_empty() || asked.iter().any(|word| word == name))
    {
        run();
    }
}
