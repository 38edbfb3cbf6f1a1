//! `.sourcecraft/tests/NAME.yaml`. An unknown key is an error, since ignoring it would drop a check.

use std::sync::Arc;

use super::{Case, CaseKind, Eval, TextCheck, add_case, filled_text, read_routing};
use crate::common::{Diagnostic, TextFile};
use crate::format::{Arguments, Node, Raw, Reader, yaml};

type CaseReader = fn(&mut Reader, &Node) -> Option<CaseKind>;

/// The sound cases, and what is wrong with the rest.
pub fn read_own(file: &Arc<TextFile>) -> (Vec<Case>, Vec<Diagnostic>) {
    let document = match yaml::parse(file) {
        Ok(document) => document,
        Err(found) => return (vec![], vec![found]),
    };
    let (mut reader, mut cases) = (Reader { file, problems: document.duplicates }, vec![]);
    let sections: [(&str, CaseReader); 3] = [("routing", routing), ("render", render), ("evals", eval)];
    reader.fields(&document.root, "a file of cases", &sections.map(|(key, _)| key));
    for (key, read) in sections {
        let Some(section) = document.root.get(key) else { continue };
        for node in reader.list(section, &format!("`{key}`")) {
            add_case(&mut cases, &mut reader, node, read);
        }
    }
    (cases, reader.problems)
}

fn routing(reader: &mut Reader, node: &Node) -> Option<CaseKind> {
    if !reader.fields(node, "a routing case", &["query", "should_trigger"]) {
        return None;
    }
    let query = reader.required(node, "query", "a routing case")?;
    read_routing(reader, node, query)
}

fn render(reader: &mut Reader, node: &Node) -> Option<CaseKind> {
    reader.fields(node, "a render case", &["inputs", "task", "contains", "not_contains", "regex"]);
    let task = node.get("task").and_then(|task| filled_text(reader, task, "`task`"));
    let arguments = Arguments { named: inputs(reader, node), bare: vec![], task };
    Some(CaseKind::Render { arguments, checks: checks(reader, node) })
}

fn eval(reader: &mut Reader, node: &Node) -> Option<CaseKind> {
    if !reader.fields(node, "an eval", &["prompt", "inputs", "files", "assertions"]) {
        return None;
    }
    let mut eval = Eval::read(reader, node)?;
    eval.arguments.named = inputs(reader, node);
    let assertions = node.get("assertions").map(|list| reader.one_or_many(list, "`assertions`"));
    for assertion in assertions.unwrap_or_default() {
        if assertion.is_map() {
            reader.fields(assertion, "an assertion", &TextCheck::KEYS);
            eval.checks.extend(checks(reader, assertion));
        } else {
            eval.sentences.extend(filled_text(reader, assertion, "an assertion"));
        }
    }
    Some(CaseKind::Eval(eval))
}

fn inputs(reader: &mut Reader, case: &Node) -> Vec<(String, Raw)> {
    let mut named = vec![];
    for entry in case.get("inputs").map(|inputs| reader.map(inputs, "`inputs`")).unwrap_or_default() {
        let raw = Raw::read(reader, &entry.value, "an input's value");
        named.extend(raw.map(|raw| (entry.key.clone(), raw)));
    }
    named
}

/// Each key of a check takes one text or a list of them.
fn checks(reader: &mut Reader, node: &Node) -> Vec<TextCheck> {
    let mut checks = vec![];
    for entry in node.entries().iter().filter(|entry| TextCheck::KEYS.contains(&&*entry.key)) {
        let values =
            if entry.value.is_list() { entry.value.items() } else { std::slice::from_ref(&entry.value) };
        checks.extend(values.iter().filter_map(|value| TextCheck::read(reader, &entry.key, value)));
    }
    checks
}
