//! Finds the parts of a description that say what a skill is not for.

use std::ops::Range;

use super::words;

/// The words that turn the rest of their clause into what the skill is not for.
const REFUSALS: &[&[&str]] = &[
    &["not", "for"],
    &["never", "for"],
    &["not", "when"],
    &["not", "use"],
    &["don", "t", "use"],
    &["never", "use"],
    &["not", "trigger"],
    &["don", "t", "trigger"],
    &["not", "intended"],
    &["not", "meant"],
    &["not", "suitable"],
    &["не", "для"],
    &["не", "используй"],
    &["не", "используйте"],
    &["не", "использовать"],
    &["не", "применять"],
    &["не", "подходит"],
];

/// The spans, in order, of "not for X" and of "For X, see another skill".
pub fn find(description: &str) -> Vec<Range<usize>> {
    let mut spans = vec![];
    for clause in clauses(description) {
        let (mut starts, mut folded) = (vec![], vec![]);
        words::split(&description[clause.clone()], |word| {
            starts.push(clause.start + word.start);
            folded.push(words::fold(word.text));
        });
        let is_refusal =
            |at: &usize| REFUSALS.iter().any(|refusal| folded[*at..].iter().take(refusal.len()).eq(*refusal));
        if sends_elsewhere(&folded) {
            spans.push(clause);
        } else if let Some(at) = (0..folded.len()).find(is_refusal) {
            spans.push(starts[at]..clause.end);
        }
    }
    spans
}

/// Whether one of `spans`, which are in order, holds `offset`.
pub fn hold(spans: &[Range<usize>], offset: usize) -> bool {
    spans.get(spans.partition_point(|span| span.end <= offset)).is_some_and(|span| span.start <= offset)
}

fn sends_elsewhere(clause: &[String]) -> bool {
    let has = |wanted: &[&str]| clause.iter().any(|word| wanted.contains(&&**word));
    clause.first().is_some_and(|first| first == "for" || first == "для") && has(&["see", "instead", "см"])
}

/// A clause ends at a full stop, a semicolon, or the end of an aside such as "(not for mail)". The dot in `go.mod`
/// ends nothing.
fn clauses(text: &str) -> Vec<Range<usize>> {
    let (mut clauses, mut start, mut is_in_aside) = (vec![], 0, false);
    for (at, mark) in text.match_indices(['.', ';', '!', '?', '\n', '(', ')']) {
        let is_end = match mark {
            "\n" => true,
            "(" => {
                is_in_aside =
                    ["(not ", "(Not ", "(NOT ", "(не "].iter().any(|aside| text[at..].starts_with(aside));
                false
            }
            ")" => std::mem::take(&mut is_in_aside),
            _ => {
                text[at + 1..].starts_with(' ')
                    && !["e.g", "i.e"].iter().any(|short| text[..at].ends_with(short))
            }
        };
        if is_end {
            clauses.push(start..at);
            start = at + 1;
        }
    }
    clauses.push(start..text.len());
    clauses
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exclusion_ends_with_its_clause() {
        for (description, excluded) in [
            ("Plans work, not for incidents or go.mod. Use daily.", &["not for incidents or go.mod"][..]),
            (
                "Edits (not for PDFs) and prints. Do NOT use for, e.g. mail",
                &["not for PDFs", "NOT use for, e.g. mail"],
            ),
            ("For teams. For outages, see triage.", &[" For outages, see triage."]),
            ("Отчёты; не для аварий", &["не для аварий"]),
            ("Says what is not found, for now.", &[]),
        ] {
            let found: Vec<&str> = find(description).into_iter().map(|span| &description[span]).collect();
            assert_eq!(found, excluded);
        }
    }
}
