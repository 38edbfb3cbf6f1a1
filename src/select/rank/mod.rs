//! Ranks documents by how well their words fit a text, with no model and no index.

mod count;
mod reasons;
mod score;
mod stop_words;
mod terms;
#[cfg(test)]
mod tests;
mod words;

use count::TermCounts;
use score::Scorer;
use terms::SearchTerms;

/// The points at which the best document scores one half: about what a word earns by being in both the name
/// and the description.
const HALF: f64 = 3.0;
/// Extra points when the text is just the document's name, which longer names may hold as well.
const NAMED: f64 = HALF;
/// A document with less than this share of the best one's points is noise beside it.
const TAIL: f64 = 0.2;
/// So many of the text's words in a body are no accident, however long the text.
const BODY_WORDS: usize = 3;

/// The searchable text of a skill.
pub struct Document<'a> {
    pub name: &'a str,
    pub title: &'a str,
    pub description: &'a str,
    pub body: &'a str,
}

/// A document that fits a text.
#[derive(Debug, PartialEq)]
pub struct RankedDocument {
    /// Its position among the documents that were ranked.
    pub index: usize,
    /// How well it fits, from 0 to 1.
    pub score: f64,
    /// Lines for users, such as `description: release, service`.
    pub reasons: Vec<String>,
}

/// The documents that fit `text`, best first, ties by index.
pub fn rank(text: &str, documents: &[Document]) -> Vec<RankedDocument> {
    let query = SearchTerms::new(text);
    let telling = query.terms.iter().filter(|term| term.telling).count();
    let whole = text.trim();
    let is_named = |document: &Document| !whole.is_empty() && document.name.eq_ignore_ascii_case(whole);
    if telling == 0 && !documents.iter().any(is_named) {
        return Vec::new();
    }
    let hits = count::count(&query, documents);
    let scorer = Scorer::new(&query, documents, &hits);
    let points = |index: usize| {
        let document = &documents[index];
        scorer.total(document, &hits[index]) + if is_named(document) { NAMED } else { 0.0 }
    };
    let mut ranked: Vec<_> = (0..documents.len())
        .filter(|&index| is_named(&documents[index]) || fits(&query, telling, &hits[index]))
        .map(|index| (index, points(index)))
        .collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let best = ranked.first().map_or(0.0, |&(_, points)| points);
    // One divisor for all keeps the gaps between documents, which saturating each alone would squeeze.
    let fit = |(index, points): (usize, f64)| RankedDocument {
        index,
        score: points / (best + HALF),
        reasons: reasons::reasons(&query, &scorer, &documents[index], &hits[index]),
    };
    ranked.into_iter().take_while(|&(_, points)| points >= TAIL * best).map(fit).collect()
}

/// Whether `hits` are more than chance, for a text with `telling` telling words.
///
/// One such word is enough in a name or a description. A body mentions much in passing and needs several.
fn fits(query: &SearchTerms, telling: usize, hits: &[TermCounts]) -> bool {
    let mut in_body = 0;
    for hit in hits.iter().filter(|hit| query.terms[hit.term].telling) {
        match hit.counts {
            [0, 0, _] => in_body += 1,
            _ => return true,
        }
    }
    in_body >= BODY_WORDS || (in_body > 1 && 2 * in_body >= telling)
}
