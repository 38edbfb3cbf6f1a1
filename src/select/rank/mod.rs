//! Ranks documents by how well their words fit a text, with no model and no stored index.

mod count;
mod exclusions;
pub mod phrases;
mod reasons;
mod score;
mod stop_words;
mod terms;
#[cfg(test)]
mod tests;
mod words;

use count::Posting;
use terms::{SearchTerm, Vocabulary};

/// The points at which the best document scores one half: about what a word earns by being in both the name
/// and the description.
const HALF: f64 = 3.0;
/// Extra points when the text is just the document's name, which longer names may hold as well.
const NAMED: f64 = HALF;
/// A document with less than this share of the best one's points is noise beside it.
const TAIL: f64 = 0.2;
/// So many of the text's words in a body are no accident, however long the text.
const BODY_WORDS: u32 = 3;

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
}

/// The documents that fit `text`, best first, ties by index.
pub fn rank(text: &str, documents: &[Document]) -> Vec<RankedDocument> {
    let scores = Ranker::new(&[text], documents).scores(0).into_iter().enumerate();
    let mut ranked: Vec<_> = scores
        .filter(|(_, score)| *score > 0.0)
        .map(|(index, score)| RankedDocument { index, score })
        .collect();
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
    ranked
}

/// Ranks the same documents for any number of texts, and reads each document only once for them all.
pub struct Ranker<'a> {
    names: Vec<&'a str>,
    /// Each text, with its terms in the order of their first appearance.
    texts: Vec<(&'a str, Vec<SearchTerm>)>,
    /// By term: the documents that hold it, in their order.
    postings: Vec<Vec<Posting>>,
}

impl<'a> Ranker<'a> {
    pub fn new(texts: &[&'a str], documents: &[Document<'a>]) -> Self {
        let mut vocabulary = Vocabulary::new();
        let texts = texts.iter().map(|text| (*text, vocabulary.add(text))).collect();
        let mut postings = count::count(&vocabulary, documents);
        score::award_points(&mut postings, documents);
        Self { names: documents.iter().map(|document| document.name).collect(), texts, postings }
    }

    /// How well each document fits the text at `text`: from 0, for not at all, to 1.
    pub fn scores(&self, text: usize) -> Vec<f64> {
        let (text, terms) = &self.texts[text];
        let (mut points, mut evidence) = (vec![0.0; self.names.len()], vec![0; self.names.len()]);
        for term in terms {
            for posting in &self.postings[term.id] {
                let document = posting.document as usize;
                points[document] += term.weight * f64::from(posting.points);
                evidence[document] += u32::from(term.telling) * u32::from(posting.evidence);
            }
        }
        let telling = terms.iter().filter(|term| term.telling).count() as u32;
        let whole = text.trim();
        for ((points, evidence), name) in points.iter_mut().zip(evidence).zip(&self.names) {
            if !whole.is_empty() && name.eq_ignore_ascii_case(whole) {
                *points += NAMED;
            } else if !is_more_than_chance(evidence, telling) {
                *points = 0.0;
            }
        }
        let best = points.iter().copied().fold(0.0, f64::max);
        // One divisor for all keeps the gaps between documents, which saturating each alone would squeeze.
        points
            .into_iter()
            .map(|points| if points < TAIL * best { 0.0 } else { points / (best + HALF) })
            .collect()
    }

    /// Why `document` fits the text at `text`, in lines for users such as `description: release, service`.
    pub fn reasons(&self, text: usize, document: usize) -> Vec<String> {
        let (text, terms) = &self.texts[text];
        let mut hits = vec![];
        for term in terms {
            let postings = &self.postings[term.id];
            if let Ok(at) = postings.binary_search_by_key(&document, |posting| posting.document as usize) {
                hits.push((term, &postings[at]));
            }
        }
        reasons::reasons(text, &hits)
    }
}

/// One telling word is enough in a name or a description. A body mentions much in passing and needs several, or
/// half of the text's `telling` words.
fn is_more_than_chance(evidence: u32, telling: u32) -> bool {
    evidence >= BODY_WORDS || (evidence > 1 && 2 * evidence >= telling)
}
