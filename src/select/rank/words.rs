//! Splits text into words and reduces them to the form in which they are compared.

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer runs of letters are hashes or encoded data, and stemming them could take quadratic time.
const LONGEST: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Script {
    /// ASCII and Russian letters and digits, which normalization leaves in their places.
    Plain,
    /// Two neighbouring characters of Chinese or Japanese, which put no spaces between words.
    Unspaced,
    Other,
}

#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub text: &'a str,
    /// The byte offset in the text that was split.
    pub start: usize,
    /// The number of words before it. An unspaced run counts as one.
    pub place: usize,
    pub script: Script,
}

/// Calls `visit` with each word of `text`, in order.
pub fn split<'a>(text: &'a str, mut visit: impl FnMut(Word<'a>)) {
    let bytes = text.as_bytes();
    let (mut start, mut place) = (0, 0);
    while let Some(&first) = bytes.get(start) {
        if first.is_ascii() && !first.is_ascii_alphanumeric() {
            start += 1;
            continue;
        }
        let mut end = start + ascii_run(&bytes[start..]);
        let mut script = Script::Plain;
        if bytes.get(end).is_some_and(|byte| !byte.is_ascii()) {
            (end, script) = spaced_end(text, end);
        }
        if end > start {
            if end - start <= LONGEST {
                visit(Word { text: &text[start..end], start, place, script });
            }
            place += 1;
        } else {
            let mut characters = text[start..].chars();
            let first = characters.next().unwrap_or_default();
            end += first.len_utf8();
            if is_unspaced(first) {
                for next in characters.take_while(|&next| is_unspaced(next)) {
                    let pair = &text[start..end + next.len_utf8()];
                    visit(Word { text: pair, start, place, script: Script::Unspaced });
                    (start, end) = (end, end + next.len_utf8());
                }
                place += 1;
            }
        }
        start = end;
    }
}

/// The number of ASCII letters and digits that `bytes` begins with.
///
/// Testing eight bytes at once saves the mispredicted branch that ends every word in a loop over bytes.
fn ascii_run(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    // Adding 128 - n to a seven-bit lane sets its top bit exactly when it holds n or more.
    let at_least = |lanes: u64, n: u8| lanes + ONES * u64::from(128 - n);
    let within = |lanes: u64, low: u8, high: u8| at_least(lanes, low) & !at_least(lanes, high + 1);
    let mut length = 0;
    while let Some(&chunk) = bytes[length..].first_chunk() {
        let chunk = u64::from_le_bytes(chunk);
        let lanes = chunk & (ONES * 0x7f);
        let wanted = within(lanes, b'0', b'9') | within(lanes | (ONES * 0x20), b'a', b'z');
        let others = (chunk | !wanted) & (ONES * 0x80);
        if others != 0 {
            return length + others.trailing_zeros() as usize / 8;
        }
        length += 8;
    }
    length + bytes[length..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count()
}

/// Where the word that goes on at `from` ends, and its script.
fn spaced_end(text: &str, from: usize) -> (usize, Script) {
    let mut script = Script::Plain;
    for (offset, character) in text[from..].char_indices() {
        if character.is_ascii_alphanumeric() || is_russian(character) {
            continue;
        }
        if is_unspaced(character) || !(character.is_alphanumeric() || is_accent(character)) {
            return (from + offset, script);
        }
        script = Script::Other;
    }
    (text.len(), script)
}

fn is_russian(character: char) -> bool {
    matches!(character, 'А'..='я' | 'Ё' | 'ё')
}

/// Variation selectors are marks too, but they belong to the emoji before a word.
fn is_accent(character: char) -> bool {
    is_combining_mark(character) && !matches!(character, '\u{fe00}'..='\u{fe0f}')
}

pub fn is_hiragana(character: char) -> bool {
    matches!(character, '\u{3041}'..='\u{3096}')
}

fn is_unspaced(character: char) -> bool {
    let katakana = matches!(character, '\u{30a1}'..='\u{30fa}' | 'ー');
    let han = matches!(character, '々' | '\u{3400}'..='\u{4dbf}' | '\u{4e00}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}');
    han || katakana || is_hiragana(character)
}

/// `word` without the differences of case, width and composition, and with ё as е.
pub fn fold(word: &str) -> String {
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    word.nfkc().flat_map(char::to_lowercase).map(|letter| if letter == 'ё' { 'е' } else { letter }).collect()
}

/// The stem of a folded English or Russian word; any other word is its own stem.
pub fn stem(folded: &str) -> String {
    let algorithm = match folded.chars().next_back() {
        Some(last) if last.is_ascii_alphabetic() => Algorithm::English,
        Some(last) if is_russian(last) => Algorithm::Russian,
        _ => return folded.to_owned(),
    };
    Stemmer::create(algorithm).stem(folded).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<&str> {
        let mut words = Vec::new();
        split(text, |word| words.push(word.text));
        words
    }

    #[test]
    fn words_end_at_punctuation_in_any_script() {
        assert_eq!(words("k8s-deploy: `a_b` — «Ёлка», café…"), ["k8s", "deploy", "a", "b", "Ёлка", "café"]);
        assert_eq!(words("⚠\u{fe0f}careful"), ["careful"]);
        assert_eq!(words(&format!("a {} b", "y".repeat(LONGEST + 1))), ["a", "b"]);
    }

    #[test]
    fn unspaced_text_splits_into_overlapping_pairs() {
        assert_eq!(words("用SQL查数据库。テスト"), ["SQL", "查数", "数据", "据库", "テス", "スト"]);
    }

    #[test]
    fn the_wide_test_agrees_with_the_plain_one() {
        for byte in 0..=u8::MAX {
            for at in 0..19 {
                let mut bytes = *b"azAZ09azAZ09azAZ09z";
                bytes[at] = byte;
                assert_eq!(ascii_run(&bytes), if byte.is_ascii_alphanumeric() { 19 } else { at });
            }
        }
    }

    #[test]
    fn forms_of_a_word_share_a_stem() {
        let forms =
            [("Deploying", "deploys"), ("отчёты", "ОТЧЕТА"), ("отче\u{308}т", "отчет"), ("ＳＱＬ", "sql")];
        for (one, other) in forms {
            assert_eq!(stem(&fold(one)), stem(&fold(other)));
        }
    }
}
