//! Finds the phrases of `words` triggers in texts.
//!
//! A phrase such as `test|spec fail*|red` is found if each of its parts is, in any order. A part has choices between
//! bars. A choice is a word in any of its forms, the start of one with a `*`, or several that stand together, as in
//! `go.mod` or `how-does`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use super::stop_words::{is_everyday, is_stop};
use super::words::{self, Script, Word};
use super::{reasons, terms};

/// A word of so many letters is still known with one left out, one added or two swapped.
const LONG_WORD: usize = 6;
/// Russian makes verbs of a borrowed word with any of these, so `ревью*` also finds "проревьюй".
const VERB_PREFIXES: [&str; 6] = ["про", "пере", "по", "за", "от", "до"];
/// The fewest letters that may be looked for behind such a prefix. Fewer are often another word's.
const ROOT: usize = 5;

/// The words of some texts, filed so that a phrase is looked for in all of them at once.
pub struct PhraseFinder<'a> {
    texts: Vec<(&'a str, Vec<TextWord>)>,
    spellings: Vec<Spelling>,
    /// The spellings by their first two letters, which no form of a word changes, and by those behind a prefix.
    by_start: HashMap<[char; 2], Vec<usize>>,
}

struct TextWord {
    spelling: usize,
    span: Range<usize>,
}

struct Spelling {
    folded: String,
    stem: String,
    /// How much of a text's meaning it carries.
    weight: f64,
    /// Each text that has it, and its place among that text's words.
    places: Vec<(usize, usize)>,
}

/// By text, the places of the words that were found in it.
pub type Found = BTreeMap<usize, BTreeSet<usize>>;

impl<'a> PhraseFinder<'a> {
    pub fn new(texts: &[&'a str]) -> Self {
        let mut finder = Self { texts: vec![], spellings: vec![], by_start: HashMap::new() };
        let mut known: HashMap<&str, usize> = HashMap::new();
        for (at, text) in texts.iter().enumerate() {
            let mut found = vec![];
            terms::split_ends(text, |word| {
                let spelling = *known.entry(word.text).or_insert_with(|| finder.add_spelling(word));
                finder.spellings[spelling].places.push((at, found.len()));
                found.push(TextWord { spelling, span: word.start..word.start + word.text.len() });
            });
            finder.texts.push((text, found));
        }
        finder
    }

    fn add_spelling(&mut self, word: Word) -> usize {
        let folded = words::fold(word.text);
        let stem = words::stem(&folded);
        let weight = match word.script {
            _ if is_stop(&folded) => 0.2,
            // Pairs of characters overlap, so it takes about two to make a word.
            Script::Unspaced => 0.5,
            _ if is_everyday(&stem) => 0.5,
            _ => 1.0,
        };
        for start in BTreeSet::from([start_of(&folded), start_of(without_prefix(&folded))]) {
            self.by_start.entry(start).or_default().push(self.spellings.len());
        }
        self.spellings.push(Spelling { folded, stem, weight, places: vec![] });
        self.spellings.len() - 1
    }

    /// Looks for each phrase of `list`, in which commas part them.
    pub fn find(&self, list: &str) -> Found {
        let mut found = Found::new();
        for phrase in list.split([',', '\n', '，']) {
            for (text, places) in self.find_phrase(phrase) {
                found.entry(text).or_default().extend(places);
            }
        }
        found
    }

    fn find_phrase(&self, phrase: &str) -> Found {
        let mut parts = phrase.split_whitespace();
        let mut found = parts.next().map(|part| self.find_part(part)).unwrap_or_default();
        while !found.is_empty()
            && let Some(part) = parts.next()
        {
            let mut further = self.find_part(part);
            found.retain(|text, places| {
                let known = places.len();
                places.extend(further.remove(text).unwrap_or_default());
                places.len() > known
            });
        }
        found
    }

    fn find_part(&self, part: &str) -> Found {
        let mut found = Found::new();
        for choice in part.split('|') {
            // Each place at which the choice starts, while its words go on to fit.
            let (mut starts, mut length): (Vec<(usize, usize)>, usize) = (vec![], 0);
            words::split(choice, |word| {
                let is_start = choice[word.start + word.text.len()..].starts_with('*');
                if length == 0 {
                    let forms = self.forms_of(word.text, is_start);
                    starts.extend(forms.into_iter().flat_map(|form| &self.spellings[form].places));
                } else if !starts.is_empty() {
                    let forms = self.forms_of(word.text, is_start);
                    starts.retain(|&(text, start)| {
                        self.texts[text]
                            .1
                            .get(start + length)
                            .is_some_and(|next| forms.contains(&next.spelling))
                    });
                }
                length += 1;
            });
            for (text, start) in starts {
                found.entry(text).or_default().extend(start..start + length);
            }
        }
        found
    }

    /// The spellings that stand for `word`, or that start with it.
    fn forms_of(&self, word: &str, is_start: bool) -> Vec<usize> {
        let Some(candidates) = self.by_start.get(&start_of(word)) else { return vec![] };
        let folded = words::fold(word);
        let stem = if is_start { String::new() } else { words::stem(&folded) };
        let is_root = folded.chars().count() >= ROOT;
        let is_form = |spelling: &Spelling| match &spelling.folded {
            typed if is_start => {
                typed.starts_with(&folded) || (is_root && without_prefix(typed).starts_with(&folded))
            }
            typed if *typed == folded => true,
            // Stemming makes one word of "как" and "какая", and of "on" and "one".
            typed if is_stop(typed) || is_stop(&folded) => false,
            typed => spelling.stem == stem || is_slip(typed, &folded),
        };
        candidates.iter().copied().filter(|&at| is_form(&self.spellings[at])).collect()
    }

    /// The share of the text at `text` that its words at `places` make up, from 0 to 1.
    pub fn share(&self, text: usize, places: &BTreeSet<usize>) -> f64 {
        let words = &self.texts[text].1;
        let weight = |word: &TextWord| self.spellings[word.spelling].weight;
        places.iter().map(|&at| weight(&words[at])).sum::<f64>() / words.iter().map(weight).sum::<f64>()
    }

    /// Those words, as they were typed.
    pub fn quote(&self, text: usize, places: &BTreeSet<usize>) -> String {
        let (text, words) = &self.texts[text];
        let spans = reasons::join_overlaps(places.iter().map(|&at| words[at].span.clone()).collect());
        spans.into_iter().map(|span| &text[span]).collect::<Vec<_>>().join(" ")
    }
}

fn without_prefix(word: &str) -> &str {
    VERB_PREFIXES.iter().find_map(|prefix| word.strip_prefix(prefix)).unwrap_or(word)
}

fn start_of(word: &str) -> [char; 2] {
    let mut letters = word.chars().flat_map(char::to_lowercase).map(|c| if c == 'ё' { 'е' } else { c });
    [(); 2].map(|()| letters.next().unwrap_or_default())
}

/// A changed letter does not count, since that too often makes another word: "string" is no slip for "spring".
fn is_slip(typed: &str, word: &str) -> bool {
    let [typed_length, length] = [typed, word].map(|word| word.chars().count());
    length >= LONG_WORD
        && typed_length.abs_diff(length) <= 1
        && strsim::osa_distance(typed, word) == 1
        && strsim::hamming(typed, word) != Ok(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_is_found_by_its_words_in_any_form_and_order() {
        for (list, text, quoted) in [
            ("hedge, test fail|red", "Failing tests again", Some("Failing tests")),
            ("test fail|red", "the tests", None),
            ("test test", "one test", None),
            ("почин*", "Почините это", Some("Почините")),
            ("ревью*", "проревьюй", Some("проревьюй")),
            ("пада*", "попадание", None),
            ("go.mod, how-does", "how does GO.MOD work", Some("how does GO MOD")),
            ("go-test", "go on and test", None),
            ("как", "какая погода", None),
            ("数据库迁移", "做数据库迁移吧", Some("数据库迁移")),
            ("refactor", "refacotr it", Some("refacotr")),
            ("spring", "a string", None),
            (", |, * ,", "anything * at all", None),
        ] {
            let finder = PhraseFinder::new(&["other", text]);
            let found = finder.find(list);
            assert_eq!(found.get(&1).map(|places| finder.quote(1, places)).as_deref(), quoted, "{list}");
            assert!(!found.contains_key(&0));
        }
    }
}
