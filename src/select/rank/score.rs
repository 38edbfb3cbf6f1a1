//! BM25, computed for each field apart and summed.
//!
//! Rarity is also per field: a word that every body mentions still singles out the one name that holds it.

use super::count::{EXCLUDED, FIELDS, Posting, fields};
use super::{BODY_WORDS, Document};

/// BM25's k1 by field: the count that earns half of a term's worth. A body has to dwell on a word.
const SATURATION: [f64; FIELDS.len()] = [1.2, 1.2, 4.0];
/// BM25's b: how far a field's length discounts its counts.
const LENGTH_EFFECT: f64 = 0.75;
/// The share of a term's worth in a description that it costs a skill which is "not for" it. It is about what one
/// mention earns.
const EXCLUSION_COST: f64 = 0.4;

/// Fills in the points and the evidence of each term's postings.
pub fn award_points(postings: &mut [Vec<Posting>], documents: &[Document]) {
    let total = documents.len() as f64;
    let mean_length = |field| documents.iter().map(|document| length(document, field)).sum::<f64>() / total;
    let means: [f64; FIELDS.len()] = std::array::from_fn(|field| mean_length(field).max(1.0));
    let size = |document: &Document, field: usize| {
        1.0 - LENGTH_EFFECT + LENGTH_EFFECT * length(document, field) / means[field]
    };
    let rarity = |holders: f64| ((total + 1.0) / (holders + 0.5)).ln();
    for postings in postings {
        let holders = |field: usize| postings.iter().filter(|posting| posting.counts[field] > 0).count();
        // Relative to a term that one document holds, so that scores do not grow with the collection.
        let worth: [f64; FIELDS.len()] =
            std::array::from_fn(|field| rarity(holders(field).max(1) as f64) / rarity(1.0));
        for posting in postings {
            let document = &documents[posting.document as usize];
            let earned = |field: usize| {
                let count = f64::from(posting.counts[field]);
                worth[field] * count / (count + SATURATION[field] * size(document, field))
            };
            let (points, evidence) = match posting.counts {
                // The body is likely to repeat what the skill is not for, so that earns nothing.
                [0, 0, _, _] if posting.counts[EXCLUDED] > 0 => (-EXCLUSION_COST * worth[1], 0),
                [0, 0, _, _] => (earned(2), 1),
                _ => ((0..FIELDS.len()).map(earned).sum(), BODY_WORDS as u8),
            };
            (posting.points, posting.evidence) = (points as f32, evidence);
        }
    }
}

fn length(document: &Document, field: usize) -> f64 {
    fields(document)[field].iter().map(|text| text.len() as f64).sum()
}
