//! The conflict markers that git leaves in a file.

use crate::common::text::{self, Span};

/// Whether `line` is a marker made of `sign`. Git makes them seven signs long, or longer where conflicts nest.
fn is_marker(line: &str, sign: char) -> bool {
    let rest = line.trim_start_matches(sign);
    line.len() - rest.len() >= 7 && (rest.trim().is_empty() || (sign != '=' && rest.starts_with(' ')))
}

/// The line that opens the first conflict in `text`.
pub fn first(text: &str) -> Option<Span> {
    let candidates = memchr::memmem::find_iter(text.as_bytes(), b"<<<<<<<").map(|at| text::line_at(text, at));
    let opening = candidates.into_iter().find(|line| is_marker(&text[line.clone()], '<'))?;
    text[opening.end..].lines().any(|line| is_marker(line, '>')).then_some(opening)
}

/// `text` with our side of each conflict, and with theirs. Whatever git merged by itself is in both.
pub fn sides(text: &str) -> [String; 2] {
    enum Part {
        Shared,
        Ours,
        Ancestor,
        Theirs,
    }
    let (mut ours, mut theirs, mut part) = (String::new(), String::new(), Part::Shared);
    // The ancestor's part may hold a conflict of its own, whose markers are longer.
    let (length, mut size) = (|line: &str, sign| line.len() - line.trim_start_matches(sign).len(), 0);
    for line in text.split_inclusive('\n') {
        let is = |sign| is_marker(line, sign) && length(line, sign) == size;
        match part {
            Part::Shared if is_marker(line, '<') => (part, size) = (Part::Ours, length(line, '<')),
            Part::Ours if is('|') => part = Part::Ancestor,
            Part::Ours | Part::Ancestor if is('=') => part = Part::Theirs,
            Part::Theirs if is('>') => part = Part::Shared,
            Part::Shared => {
                ours += line;
                theirs += line;
            }
            Part::Ours => ours += line,
            Part::Ancestor => {}
            Part::Theirs => theirs += line,
        }
    }
    [ours, theirs]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_style_of_conflict_gives_both_sides() {
        for ancestor in ["", "||||||| base\nold\n", "||||||| b\n<<<<<<<<< x\n1\n=========\n2\n>>>>>>>>> y\n"]
        {
            let text = format!("a\n<<<<<<< HEAD\nours\n{ancestor}=======\ntheirs\n>>>>>>> topic\nz\n");
            assert_eq!(first(&text), Some(2..14));
            assert_eq!(sides(&text), ["a\nours\nz\n", "a\ntheirs\nz\n"]);
        }
        assert_eq!(first("Title\n=======\n  <<<<<<< quoted\n  >>>>>>> quoted\n"), None);
    }
}
