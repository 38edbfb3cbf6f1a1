//! Each layer of `src/` uses only those above it, and the modules of the two lowest form no circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

use crate::support::files_in;

/// From the first that may be used by all, to the last that none may use.
const LAYERS: &[&str] = &[
    "common", "format", "config", "git", "cache", "source", "project", "resolve", "prompt", "select", "sync",
    "lint", "runner", "ops", "mcp", "cli", "library",
];
const INTERFACES: &[&str] = &["mcp", "cli", "library"];
/// All that an interface may use: plain data, and the operations.
const FOR_INTERFACES: &[&str] = &["common", "format", "config", "project", "ops", "mcp"];

/// Each file that is not a test, by its path without `.rs`, with its code.
fn sources() -> Vec<(String, String)> {
    let files = files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).into_iter();
    let code = |(path, bytes): (String, Vec<u8>)| {
        let text = String::from_utf8(bytes).unwrap();
        Some((path.strip_suffix(".rs")?.to_owned(), text.split("#[cfg(test)]\nmod tests").next()?.to_owned()))
    };
    let is_test = |path: &str| {
        path.starts_with("testing") || path.ends_with("tests") || ["lib", "main"].contains(&path)
    };
    files.filter_map(code).filter(|(path, _)| !is_test(path)).collect()
}

/// The names that come right after `start` in `code`, alone or in braces.
fn names_after(start: &str, code: &str) -> Vec<String> {
    let pattern = Regex::new(&format!(r"\b{start}(?:(\w+)|\{{([^}}]*))")).unwrap();
    let lists = pattern.captures_iter(code).map(|found| found.extract::<1>().1[0]);
    lists
        .flat_map(|list| list.split(','))
        .map(|name| name.trim().to_owned())
        .filter(|name| !name.is_empty())
        .collect()
}

#[test]
fn a_layer_uses_only_those_above_it_and_an_interface_only_the_operations() {
    let rank = |name: &str| {
        LAYERS.iter().position(|layer| *layer == name).unwrap_or_else(|| panic!("{name} is no layer"))
    };
    for (path, code) in sources() {
        let layer = path.split('/').next().unwrap();
        for used in names_after("crate::", &code).iter().filter(|used| *used != layer) {
            assert!(rank(used) < rank(layer), "{path} uses {used}");
            assert!(
                !INTERFACES.contains(&layer) || FOR_INTERFACES.contains(&&**used),
                "{path} goes past ops to {used}"
            );
        }
    }
}

#[test]
fn the_modules_of_the_lowest_layers_form_no_circle() {
    for layer in ["common", "format"] {
        let mut uses = BTreeMap::<String, BTreeSet<String>>::new();
        for (path, code) in sources() {
            let [first, module, ..] = path.split('/').collect::<Vec<_>>()[..] else { continue };
            let used =
                names_after(&format!("crate::{layer}::"), &code).into_iter().filter(|used| used != module);
            if first == layer {
                uses.entry(module.to_owned()).or_default().extend(used);
            }
        }
        assert!(uses.values().any(|used| !used.is_empty()));
        while let Some(free) =
            uses.keys().find(|name| uses[*name].iter().all(|used| !uses.contains_key(used)))
        {
            uses.remove(&free.clone());
        }
        assert_eq!(uses, BTreeMap::new());
    }
}

#[test]
fn one_layer_runs_programs_one_prints_and_one_tells_sources_apart() {
    for (marker, owners) in [
        (r"Command::new\(", &["git/", "runner/agent", "runner/editor", "runner/program"][..]),
        (r"io::std(out|err)\(\)|println!", &["cli/"]),
        (r"SkillFiles::(Git|Local|Bundled)", &["source/"]),
    ] {
        let marker = Regex::new(marker).unwrap();
        let users: Vec<String> =
            sources().into_iter().filter(|(_, code)| marker.is_match(code)).map(|(path, _)| path).collect();
        assert!(!users.is_empty(), "{marker}");
        assert!(
            users.iter().all(|path| owners.iter().any(|owner| path.starts_with(owner))),
            "{marker}: {users:?}"
        );
    }
}
