//! Says which words made a document fit.

use std::ops::Range;

use super::count::{FIELDS, Posting};
use super::terms::SearchTerm;

/// The most words listed for one field.
const LISTED: usize = 3;

/// A line per field with its weightiest words, as `text` has them. A word is listed for the first field that holds
/// it, or else as one that counted against the document.
pub fn reasons(text: &str, hits: &[(&SearchTerm, &Posting)]) -> Vec<String> {
    let label_of = |posting: &Posting| match posting.counts.iter().position(|&count| count > 0) {
        Some(field) if posting.evidence > 0 => FIELDS[field],
        _ => "not for",
    };
    let line = |label: &str| {
        let mut words = vec![];
        for (term, posting) in hits.iter().filter(|(_, posting)| label_of(posting) == label) {
            words.extend(term.span.clone().map(|span| (term.weight * f64::from(posting.points.abs()), span)));
        }
        words.sort_by(|a, b| b.0.total_cmp(&a.0));
        let spans = words.into_iter().take(LISTED).map(|(_, span)| span).collect();
        let words: Vec<_> = join_overlaps(spans).into_iter().map(|span| &text[span]).collect();
        (!words.is_empty()).then(|| format!("{label}: {}", words.join(", ")))
    };
    FIELDS.into_iter().chain(["not for"]).filter_map(line).collect()
}

/// Sorts `spans`, and turns overlapping pairs of characters back into the word they came from.
pub fn join_overlaps(mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = next.end;
        }
        overlaps
    });
    spans
}
