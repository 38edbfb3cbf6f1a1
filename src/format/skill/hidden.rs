//! Characters that an agent reads and a reviewer does not see.

use crate::common::{escape, text};

/// The first hidden character of each line: its offset, itself, and its kind in words.
pub fn characters(text: &str) -> impl Iterator<Item = (usize, char, &'static str)> {
    // Emoji and the scripts from Hebrew to Khmer use joiners and direction marks. Latin, Cyrillic and CJK do not.
    let joins = |c: char| matches!(c, '\u{590}'..='\u{18af}' | '\u{2190}'..='\u{2bff}' | '\u{fb1d}'..='\u{fefc}' | '\u{1f000}'..='\u{1faff}');
    let (mut previous, mut flag_tags, mut reported) = (' ', None, 0);
    let suspect = if text.is_ascii() { "" } else { text };
    suspect.char_indices().filter_map(move |(at, character)| {
        // A regional flag is a black flag and up to seven tag characters.
        flag_tags = if character == '\u{1f3f4}' {
            Some(0)
        } else {
            flag_tags.map(|count| count + 1).filter(|&count| escape::is_tag(character) && count <= 7)
        };
        let kind = match character {
            _ if escape::is_bidi(character) => Some("a bidirectional control"),
            _ if escape::is_tag(character) && flag_tags.is_none() => Some("a tag character"),
            '\u{200c}'..='\u{200f}' if joins(previous) => None,
            '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{2064}' | '\u{feff}' => Some("a zero-width character"),
            _ => None,
        };
        previous = character;
        let kind = kind.filter(|_| at >= reported)?;
        reported = text::line_at(text, at).end;
        Some((at, character, kind))
    })
}
