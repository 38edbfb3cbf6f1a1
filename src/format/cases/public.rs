//! `evals/evals.json` and trigger lists. Many tools add keys to them, so unknown ones are passed over.

use std::sync::Arc;

use super::{Case, CaseKind, EVALS_FOLDER, Eval, TextCheck, add_case, filled_text, read_routing};
use crate::common::{Diagnostic, RelPath, TextFile};
use crate::format::{Node, Reader, yaml};

const EVALS_FILE: &str = "evals.json";
/// What authors call the list when it is not the whole file.
const LISTS: [&str; 4] = ["evals", "queries", "cases", "tests"];
/// What they call the sentence when an assertion is an object.
const SENTENCES: [&str; 5] = ["text", "assertion", "criterion", "check", "description"];

/// Whether the file at `path` in a skill holds cases. Other JSON files there are fixtures and results.
pub fn is_case_file(path: &RelPath) -> bool {
    let name = path.file_name();
    let is_trigger_list = name.ends_with(".json")
        && (name.contains("trigger") || name.contains("queries"))
        && !name.contains("result");
    **path == *"eval_queries.json"
        || (*path.parent() == *EVALS_FOLDER && (name == EVALS_FILE || is_trigger_list))
}

/// The sound cases, and what is wrong with the rest.
pub fn read_public(file: &Arc<TextFile>) -> (Vec<Case>, Vec<Diagnostic>) {
    // JSON is YAML, and that parser knows where each value stands.
    let root = match yaml::parse(file) {
        Ok(document) => document.root,
        Err(found) => return (vec![], vec![found]),
    };
    let (mut reader, mut cases) = (Reader::new(file), vec![]);
    let list = LISTS.iter().find_map(|key| root.get(key)).unwrap_or(&root);
    if !list.is_list() {
        reader.mismatch::<()>(list, "a file of cases", "a list, or an object with `evals`");
    }
    let has_evals = file.path.rsplit(['/', ':']).next() == Some(EVALS_FILE);
    for node in list.items() {
        let is_routing = !has_evals || node.get("should_trigger").is_some();
        if is_routing {
            add_case(&mut cases, &mut reader, node, routing);
        }
        if !is_routing || (has_evals && assertions(node).any(|list| !list.items().is_empty())) {
            add_case(&mut cases, &mut reader, node, eval);
        }
    }
    (cases, reader.problems)
}

fn routing(reader: &mut Reader, node: &Node) -> Option<CaseKind> {
    let query = node.get("prompt").filter(|_| node.get("query").is_none());
    let query = query.or_else(|| reader.required(node, "query", "a routing case"))?;
    // Under another name it could say the opposite of the default.
    reader.required(node, "should_trigger", "a routing case")?;
    read_routing(reader, node, query)
}

fn assertions(case: &Node) -> impl Iterator<Item = &Node> {
    ["assertions", "expectations"].into_iter().filter_map(|key| case.get(key))
}

fn eval(reader: &mut Reader, node: &Node) -> Option<CaseKind> {
    let mut eval = Eval::read(reader, node)?;
    for list in assertions(node) {
        for assertion in reader.one_or_many(list, "the assertions") {
            add_assertion(&mut eval, reader, assertion);
        }
    }
    if let Some(expected) = node.get("expected_output").and_then(Node::prose).filter(|_| eval.size() == 0) {
        eval.sentences.push(format!("The answer fits this description: {expected}"));
    }
    Some(CaseKind::Eval(eval))
}

fn add_assertion(eval: &mut Eval, reader: &mut Reader, node: &Node) {
    let kind = node.get("type").and_then(Node::text).filter(|kind| TextCheck::KEYS.contains(kind));
    let sentence = if node.is_map() { SENTENCES.iter().find_map(|key| node.get(key)) } else { Some(node) };
    match (kind.zip(node.get("value")), sentence) {
        (Some((kind, value)), _) => eval.checks.extend(TextCheck::read(reader, kind, value)),
        (None, Some(sentence)) => eval.sentences.extend(filled_text(reader, sentence, "an assertion")),
        (None, None) => {
            let expected = "a sentence, or a `value` with the `type` contains, not_contains or regex";
            reader.mismatch::<()>(node, "an assertion", expected);
        }
    }
}
