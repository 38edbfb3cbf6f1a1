//! Turns the texts to match into weighted terms: their words and their pairs of neighbouring words.

use std::collections::HashMap;
use std::ops::Range;

use super::stop_words::{is_everyday, is_stop};
use super::words;
use super::words::{Script, Word};

/// Bytes read at each end of a long text. A request stands before or after what was pasted with it.
const END: usize = 2048;
/// The words of a pair are at most this far apart, so that "fix the build" meets "fix builds".
const REACH: usize = 2;
/// A request tends to name its subject first and give details later, so the first word gets this much
/// extra weight, and the word `LEAD_WORDS` after it half as much.
const LEAD: f64 = 2.0;
const LEAD_WORDS: f64 = 10.0;

/// A term as one text has it.
pub struct SearchTerm {
    /// Its number in the vocabulary.
    pub id: usize,
    pub weight: f64,
    /// Where the word first stands in the text; a pair has no span.
    pub span: Option<Range<usize>>,
    /// Whether it is a word that can make a document fit.
    pub telling: bool,
}

/// The terms of all the texts to match, numbered from zero.
pub struct Vocabulary {
    stems: HashMap<String, usize>,
    pairs: HashMap<(usize, usize), usize>,
    starts: WordStarts,
}

impl Vocabulary {
    pub fn new() -> Self {
        Self { stems: HashMap::new(), pairs: HashMap::new(), starts: WordStarts::new() }
    }

    pub fn size(&self) -> usize {
        self.stems.len() + self.pairs.len()
    }

    /// Takes in the terms of `text`, and returns them in the order of their first appearance.
    pub fn add(&mut self, text: &str) -> Vec<SearchTerm> {
        let mut terms: Vec<SearchTerm> = vec![];
        let mut previous: Option<(usize, usize)> = None;
        let mut seen = 0.0;
        split_ends(text, |word| {
            let Some((id, telling)) = self.add_word(text, word) else { return };
            let weight = 1.0 + LEAD * LEAD_WORDS / (LEAD_WORDS + seen);
            let span = Some(word.start..word.start + word.text.len());
            let at = add_once(&mut terms, SearchTerm { id, weight, span, telling });
            if let Some((first, place)) = previous
                && are_neighbours(place, word.place)
            {
                let (next, weight) = (self.size(), terms[first].weight);
                let id = *self.pairs.entry((terms[first].id, id)).or_insert(next);
                add_once(&mut terms, SearchTerm { id, weight, span: None, telling: false });
            }
            previous = Some((at, word.place));
            seen += 1.0;
        });
        terms
    }

    /// The word's number, and whether it is telling. A stop word has neither.
    fn add_word(&mut self, text: &str, word: Word) -> Option<(usize, bool)> {
        let folded = words::fold(word.text);
        if is_stop(&folded) {
            return None;
        }
        let stem = words::stem(&folded);
        self.starts.add(&stem);
        self.starts.add(&folded);
        let lone_letter = folded.chars().count() == 1;
        let telling =
            !(lone_letter || is_everyday(&stem)) || is_proper_name(text, word) || is_borrowed(text, word);
        let next = self.size();
        Some((*self.stems.entry(stem).or_insert(next), telling))
    }

    /// A cheap test that rules out most words of a document before they are stemmed.
    pub fn may_hold(&self, word: Word) -> bool {
        word.script != Script::Plain || self.starts.admit(word.text)
    }

    /// The term that `word` is a form of.
    pub fn word(&self, word: &str) -> Option<usize> {
        let folded = words::fold(word);
        if is_stop(&folded) { None } else { self.exact(&words::stem(&folded)) }
    }

    pub fn exact(&self, stem: &str) -> Option<usize> {
        self.stems.get(stem).copied()
    }

    pub fn pair(&self, first: usize, second: usize) -> Option<usize> {
        self.pairs.get(&(first, second)).copied()
    }
}

/// Calls `visit` with each word of `text`, or of its two ends if it is long.
pub fn split_ends<'a>(text: &'a str, mut visit: impl FnMut(Word<'a>)) {
    words::split(text, |word| {
        if word.start < END || word.start + END >= text.len() {
            visit(word);
        }
    });
}

/// The place of `term` in `terms`, which it joins unless it is there.
fn add_once(terms: &mut Vec<SearchTerm>, term: SearchTerm) -> usize {
    let Some(at) = terms.iter().position(|known| known.id == term.id) else {
        terms.push(term);
        return terms.len() - 1;
    };
    terms[at].telling |= term.telling;
    at
}

/// Whether words at these places, in this order, make a pair.
pub fn are_neighbours(earlier: usize, later: usize) -> bool {
    earlier < later && later - earlier <= REACH
}

/// Whether `word` has a capital in the middle of a sentence, which tells "in Go" from "go on".
fn is_proper_name(text: &str, word: Word) -> bool {
    let mut letters = word.text.chars();
    letters.next().is_some_and(char::is_uppercase)
        && letters.all(char::is_lowercase)
        && text[..word.start].trim_end_matches(' ').ends_with(char::is_alphabetic)
}

/// Whether `word` is in Latin letters beside a word in others, as in "сборка go".
fn is_borrowed(text: &str, word: Word) -> bool {
    let before = text[..word.start].trim_end().chars().next_back();
    let after = text[word.start + word.text.len()..].trim_start().chars().next();
    word.text.is_ascii() && before.into_iter().chain(after).any(|c| c > '\u{3ff}' && c.is_alphabetic())
}

/// The first three letters that a word may have if it is to share a stem with the query.
///
/// A letter is known by its five low bits, which are the same in both cases of English and Russian.
struct WordStarts(Vec<bool>);

impl WordStarts {
    const LETTERS: usize = 3;
    const BITS: usize = 5;

    fn new() -> Self {
        Self(vec![false; 1 << (Self::LETTERS * Self::BITS)])
    }

    fn key(mut letters: impl Iterator<Item = char>) -> usize {
        (0..Self::LETTERS).fold(0, |key, _| {
            let letter = letters.next().map_or(0, |c| if matches!(c, 'ё' | 'Ё') { 'е' } else { c } as usize);
            (key << Self::BITS) | (letter % (1 << Self::BITS))
        })
    }

    fn add(&mut self, stem: &str) {
        // Stemming may rewrite the last letter that it keeps: "try" becomes "tri", and "using" "use".
        let length = stem.chars().count();
        let certain = if length < Self::LETTERS { length } else { Self::LETTERS.min(length - 1) };
        let first = Self::key(stem.chars().take(certain));
        self.0[first..first + (1 << ((Self::LETTERS - certain) * Self::BITS))].fill(true);
    }

    fn admit(&self, word: &str) -> bool {
        self.0[Self::key(word.chars())]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vocabulary(text: &str) -> Vocabulary {
        let mut vocabulary = Vocabulary::new();
        vocabulary.add(text);
        vocabulary
    }

    #[test]
    fn the_filter_admits_every_form_of_a_word() {
        let forms =
            [("tries", "Try"), ("use", "using"), ("go", "GOING"), ("елка", "Ёлки"), ("счет", "счёта")];
        for (typed, written) in forms {
            let query = vocabulary(typed);
            assert!(query.starts.admit(written), "{written}");
            assert_eq!(query.word(written), Some(0), "{written}");
        }
        assert!(!vocabulary("release").starts.admit("report"));
    }

    #[test]
    fn a_pair_spans_one_stop_word() {
        let query = vocabulary("prune the roses and then the hedge");
        let [prune, roses, hedge] = ["prune", "roses", "hedge"].map(|word| query.word(word).unwrap());
        assert!(query.pair(prune, roses).is_some());
        assert!(query.pair(roses, prune).is_none());
        assert!(query.pair(roses, hedge).is_none());
    }

    #[test]
    fn a_long_text_is_read_at_both_ends() {
        let filler = "filler ".repeat(END);
        let text = format!("opening {filler} middle {filler} closing");
        let query = vocabulary(&text);
        assert_eq!(
            ["opening", "middle", "closing"].map(|word| query.word(word).is_some()),
            [true, false, true]
        );
    }
}
