//! Ranks documents by how well their words fit a text.

/// The searchable text of a skill.
pub struct Document<'a> {
    pub name: &'a str,
    pub title: &'a str,
    pub description: &'a str,
    pub body: &'a str,
}

/// A document that fits, how well from 0 to 1, and why.
pub struct Fit {
    pub index: usize,
    pub score: f64,
    pub reasons: Vec<String>,
}

/// The documents that fit `text`, best first, ties by index.
pub fn rank(text: &str, documents: &[Document]) -> Vec<Fit> {
    let text = text.to_lowercase();
    let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 2).collect();
    let fit = |(index, document): (usize, &Document)| {
        let head = [document.name, document.title, document.description].join(" ").to_lowercase();
        let found: Vec<_> = words.iter().copied().filter(|word| head.contains(word)).collect();
        let score = found.len() as f64 / words.len() as f64;
        let reasons = vec![format!("description: {}", found.join(", "))];
        (!found.is_empty()).then_some(Fit { index, score, reasons })
    };
    let mut fits: Vec<_> = documents.iter().enumerate().filter_map(fit).collect();
    fits.sort_by(|a, b| b.score.total_cmp(&a.score));
    fits
}
