//! Says which words made a document fit.

use std::ops::Range;

use super::Document;
use super::count::{FIELDS, TermCounts};
use super::score::Scorer;
use super::terms::SearchTerms;

/// The most words listed for one field.
const LISTED: usize = 3;

/// A line per field with its weightiest words, as typed. A word is listed for the first field that holds it.
pub fn reasons(
    query: &SearchTerms,
    scorer: &Scorer,
    document: &Document,
    hits: &[TermCounts],
) -> Vec<String> {
    let line = |(field, label): (usize, &&str)| {
        let in_field =
            hits.iter().filter(|hit| hit.counts.iter().position(|&count| count > 0) == Some(field));
        let weigh = |hit: &TermCounts| {
            Some((scorer.points(document, hit, field), query.terms[hit.term].span.clone()?))
        };
        let mut words: Vec<_> = in_field.filter_map(weigh).collect();
        words.sort_by(|a, b| b.0.total_cmp(&a.0));
        let spans = words.into_iter().take(LISTED).map(|(_, span)| span).collect();
        let words: Vec<_> = join_overlaps(spans).into_iter().map(|span| &query.text[span]).collect();
        (!words.is_empty()).then(|| format!("{label}: {}", words.join(", ")))
    };
    FIELDS.iter().enumerate().filter_map(line).collect()
}

/// Sorts `spans`, and turns overlapping pairs of characters back into the word they came from.
fn join_overlaps(mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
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
