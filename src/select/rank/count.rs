//! Counts the terms of a vocabulary in each document, in one pass.

use std::cell::LazyCell;
use std::collections::HashMap;

use rayon::prelude::*;

use super::terms::{Vocabulary, are_neighbours};
use super::words::{Script, Word};
use super::{Document, exclusions, words};

/// The title counts as part of the name.
pub const FIELDS: [&str; 3] = ["name", "description", "body"];
const DESCRIPTION: usize = 1;
/// The place in [`Posting::counts`] for the parts of a description that say what the skill is not for.
pub const EXCLUDED: usize = FIELDS.len();

const LARGE_VOCABULARY: usize = 1000;

type Counts = [u16; FIELDS.len() + 1];

/// A document that holds a term.
pub struct Posting {
    pub document: u32,
    /// How often it does in each field.
    pub counts: Counts,
    /// What the term earns the document, before its weight in a text.
    pub points: f32,
    /// How far the term goes to show that the document fits by more than chance.
    pub evidence: u8,
}

/// The texts that make up each of `FIELDS`.
pub fn fields<'a>(document: &Document<'a>) -> [[&'a str; 2]; FIELDS.len()] {
    [[document.name, document.title], [document.description, ""], [document.body, ""]]
}

/// By term, the documents that hold it, as yet without points.
pub fn count(vocabulary: &Vocabulary, documents: &[Document]) -> Vec<Vec<Posting>> {
    // Every share stems its spellings anew, so there are only enough of them to even out the load. A large
    // vocabulary rules out few spellings beforehand, and that cost then outweighs an even load.
    let shares_per_thread = if vocabulary.size() > LARGE_VOCABULARY { 1 } else { 4 };
    let share = documents.len() / (shares_per_thread * rayon::current_num_threads());
    let counted = documents.par_iter().with_min_len(share);
    let counted: Vec<_> =
        counted.map_init(|| Counter::new(vocabulary), |counter, document| counter.count(document)).collect();
    let mut postings: Vec<Vec<Posting>> = std::iter::repeat_with(Vec::new).take(vocabulary.size()).collect();
    for (document, hits) in (0..).zip(counted) {
        for (term, counts) in hits {
            postings[term].push(Posting { document, counts, points: 0.0, evidence: 0 });
        }
    }
    postings
}

struct Counter<'a> {
    vocabulary: &'a Vocabulary,
    /// The term of each spelling met so far, so that it is stemmed once.
    spellings: HashMap<&'a str, Option<usize>>,
    /// By term; all zero between documents.
    counts: Vec<Counts>,
    /// The terms whose counts are not zero.
    found: Vec<usize>,
}

impl<'a> Counter<'a> {
    fn new(vocabulary: &'a Vocabulary) -> Self {
        let counts = vec![Counts::default(); vocabulary.size()];
        Self { vocabulary, spellings: HashMap::new(), counts, found: vec![] }
    }

    fn count(&mut self, document: &Document<'a>) -> Vec<(usize, Counts)> {
        let excluded = LazyCell::new(|| exclusions::find(document.description));
        for (field, texts) in fields(document).into_iter().enumerate() {
            for text in texts {
                let mut previous = None;
                words::split(text, |word| {
                    if let Some(term) = self.term(word) {
                        let is_excluded = field == DESCRIPTION && exclusions::hold(&excluded, word.start);
                        self.add(term, word.place, if is_excluded { EXCLUDED } else { field }, &mut previous);
                    }
                });
            }
        }
        self.found.drain(..).map(|term| (term, std::mem::take(&mut self.counts[term]))).collect()
    }

    fn term(&mut self, word: Word<'a>) -> Option<usize> {
        let vocabulary = self.vocabulary;
        match word.script {
            _ if !vocabulary.may_hold(word) => None,
            Script::Unspaced => vocabulary.exact(word.text),
            _ => *self.spellings.entry(word.text).or_insert_with(|| vocabulary.word(word.text)),
        }
    }

    /// `previous` holds the term and place of the last word that was counted.
    fn add(&mut self, term: usize, place: usize, field: usize, previous: &mut Option<(usize, usize)>) {
        let neighbour =
            previous.replace((term, place)).filter(|&(_, earlier)| are_neighbours(earlier, place));
        let pair = neighbour.and_then(|(first, _)| self.vocabulary.pair(first, term));
        for found in pair.into_iter().chain([term]) {
            let counts = &mut self.counts[found];
            if *counts == Counts::default() {
                self.found.push(found);
            }
            counts[field] = counts[field].saturating_add(1);
        }
    }
}
