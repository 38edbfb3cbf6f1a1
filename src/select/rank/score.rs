//! BM25, computed for each field apart and summed.
//!
//! Rarity is also per field: a word that every body mentions still singles out the one name that holds it.

use super::Document;
use super::count::{FIELDS, TermCounts, fields};
use super::terms::SearchTerms;

/// BM25's k1 by field: the count that earns half of a term's worth. A body has to dwell on a word.
const SATURATION: [f64; FIELDS.len()] = [1.2, 1.2, 4.0];
/// BM25's b: how far a field's length discounts its counts.
const LENGTH_EFFECT: f64 = 0.75;

pub struct Scorer {
    /// By term and field: the most that the term can earn there.
    worth: Vec<[f64; FIELDS.len()]>,
    mean_lengths: [f64; FIELDS.len()],
}

impl Scorer {
    pub fn new(query: &SearchTerms, documents: &[Document], hits: &[Vec<TermCounts>]) -> Self {
        let mut holders = vec![[0.0; FIELDS.len()]; query.terms.len()];
        for hit in hits.iter().flatten() {
            for (holders, count) in holders[hit.term].iter_mut().zip(hit.counts) {
                *holders += f64::from(count.min(1));
            }
        }
        let total = documents.len() as f64;
        let rarity = |holders: f64| ((total + 1.0) / (holders + 0.5)).ln();
        // Relative to a term that one document holds, so that scores do not grow with the collection.
        let terms = query.terms.iter().zip(holders);
        let worth =
            terms.map(|(term, holders)| holders.map(|holders| term.weight * rarity(holders) / rarity(1.0)));
        let mean = |field| documents.iter().map(|document| length(document, field)).sum::<f64>() / total;
        Self { worth: worth.collect(), mean_lengths: std::array::from_fn(|field| mean(field).max(1.0)) }
    }

    /// What `hit` earns `document` in one field.
    pub fn points(&self, document: &Document, hit: &TermCounts, field: usize) -> f64 {
        let count = f64::from(hit.counts[field]);
        let size = 1.0 - LENGTH_EFFECT + LENGTH_EFFECT * length(document, field) / self.mean_lengths[field];
        self.worth[hit.term][field] * count / (count + SATURATION[field] * size)
    }

    pub fn total(&self, document: &Document, hits: &[TermCounts]) -> f64 {
        hits.iter().flat_map(|hit| (0..FIELDS.len()).map(|field| self.points(document, hit, field))).sum()
    }
}

fn length(document: &Document, field: usize) -> f64 {
    fields(document)[field].iter().map(|text| text.len() as f64).sum()
}
