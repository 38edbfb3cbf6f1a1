//! Counts the query's terms in each document, in one pass and without an index.

use std::collections::HashMap;

use rayon::prelude::*;

use super::terms::{SearchTerms, are_neighbours};
use super::words::{Script, Word};
use super::{Document, words};

/// The title counts as part of the name.
pub const FIELDS: [&str; 3] = ["name", "description", "body"];

/// A term that a document holds, and how often in each field.
pub struct TermCounts {
    pub term: usize,
    pub counts: [u16; FIELDS.len()],
}

/// The texts that make up each of `FIELDS`.
pub fn fields<'a>(document: &Document<'a>) -> [[&'a str; 2]; FIELDS.len()] {
    [[document.name, document.title], [document.description, ""], [document.body, ""]]
}

/// The counts of each document, in the order of the query's terms.
pub fn count(query: &SearchTerms, documents: &[Document]) -> Vec<Vec<TermCounts>> {
    // Every share stems its vocabulary anew, so there are only enough of them to even out the load.
    let share = documents.len().div_ceil(4 * rayon::current_num_threads());
    let documents = documents.par_iter().with_min_len(share);
    documents.map_init(|| Counter::new(query), |counter, document| counter.count(document)).collect()
}

struct Counter<'a> {
    query: &'a SearchTerms<'a>,
    /// The term of each spelling met so far, so that it is stemmed once.
    spellings: HashMap<&'a str, Option<usize>>,
    /// By term; all zero between documents.
    counts: Vec<[u16; FIELDS.len()]>,
}

impl<'a> Counter<'a> {
    fn new(query: &'a SearchTerms<'a>) -> Self {
        Self { query, spellings: HashMap::new(), counts: vec![Default::default(); query.terms.len()] }
    }

    fn count(&mut self, document: &Document<'a>) -> Vec<TermCounts> {
        for (field, texts) in fields(document).into_iter().enumerate() {
            for text in texts {
                let mut previous = None;
                words::split(text, |word| {
                    if self.query.may_hold(word) {
                        self.count_word(word, field, &mut previous);
                    }
                });
            }
        }
        let hits = self.counts.iter_mut().enumerate().filter(|(_, counts)| **counts != [0; FIELDS.len()]);
        hits.map(|(term, counts)| TermCounts { term, counts: std::mem::take(counts) }).collect()
    }

    /// `previous` holds the term and place of the last word that was counted.
    fn count_word(&mut self, word: Word<'a>, field: usize, previous: &mut Option<(usize, usize)>) {
        let query = self.query;
        let term = match word.script {
            Script::Unspaced => query.exact(word.text),
            _ => *self.spellings.entry(word.text).or_insert_with(|| query.word(word.text)),
        };
        let Some(term) = term else { return };
        let neighbour =
            previous.replace((term, word.place)).filter(|&(_, place)| are_neighbours(place, word.place));
        let pair = neighbour.and_then(|(first, _)| query.pair(first, term));
        for found in pair.into_iter().chain([term]) {
            let count = &mut self.counts[found][field];
            *count = count.saturating_add(1);
        }
    }
}
