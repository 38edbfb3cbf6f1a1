//! What `add` and `update` say of test cases.

use std::collections::BTreeMap;

use super::text;
use crate::cli::{output, report};
use crate::common::words;
use crate::ops::{Rerouted, Updated};

/// The requests that are quoted for each pair of skills.
const QUOTED: usize = 3;

pub fn rerouted(cases: &[Rerouted]) {
    let mut groups = BTreeMap::<_, Vec<&str>>::new();
    for case in cases {
        groups.entry((&case.skill, case.should_trigger, &case.taken_by)).or_default().push(&case.query);
    }
    for ((skill, should_trigger, taken_by), queries) in groups {
        let count = words::count(queries.len(), "request");
        let what = match taken_by {
            _ if !should_trigger => {
                format!("`{skill}` now takes {count} that its routing cases say it should not")
            }
            Some(taker) => format!("`{taker}` takes {count} from the routing cases of `{skill}`"),
            None => format!("no skill matches {count} from the routing cases of `{skill}` any more"),
        };
        let quoted: Vec<String> =
            queries.iter().take(QUOTED).map(|query| format!("\"{}\"", words::brief(query, 60))).collect();
        report::warning(&format!("{what}: {}", quoted.join(", ")));
    }
}

/// The report of the changes keeps stdout.
pub fn tested(updated: &Updated, is_dry_run: bool) {
    let Some(tests) = &updated.tests else { return };
    report::diagnostics(&tests.diagnostics);
    if !tests.cases.is_empty() {
        output::log(&format!("\n{}\n", console::strip_ansi_codes(&text::report(tests, is_dry_run))));
    }
    let moved = updated.pins.skills.iter().filter(|skill| skill.is_newer()).map(|skill| &skill.name);
    let untested: Vec<_> = moved
        .filter(|name| tests.skills.iter().all(|group| group.skill != **name || group.change.is_none()))
        .collect();
    if !untested.is_empty() && !is_dry_run {
        report::warning(&format!("no case was compared for {}", words::list(untested, "and")));
    }
}
