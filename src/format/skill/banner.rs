//! The comments that authors and generators put above a skill's front matter.

use super::unquoted::split_key;
use crate::common::escape;

/// How each kind of comment starts and ends.
const COMMENTS: [(&str, &str); 6] =
    [("<!--", "-->"), ("{/*", "*/}"), ("/*", "*/"), ("#", "\n"), ("//", "\n"), ("[//]:", "\n")];

/// The length of the comments and the blank space that `text` starts with.
pub fn length(text: &str) -> usize {
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || ['\u{feff}', '\u{200b}'].contains(&c));
        let after = |(start, end): &(&str, &str)| Some(rest.strip_prefix(start)?.split_once(end)?.1);
        match COMMENTS.iter().find_map(after) {
            Some(after) => rest = after,
            None => return text.len() - rest.len(),
        }
    }
}

/// Whether the text between two lines of `---` is a skill's header, and not a section between two rules.
pub fn is_header(text: &str) -> bool {
    let lines = || text.lines().filter(|line| !line.is_empty() && !line.starts_with([' ', '#', '-']));
    let has = |wanted| lines().filter_map(split_key).any(|(key, _)| key == wanted);
    match (has("name"), has("description")) {
        (true, true) => lines().next().and_then(split_key).is_some(),
        (false, false) => false,
        _ => lines().all(|line| split_key(line).is_some()),
    }
}

/// The words of `banner` as YAML comments, which can stand inside the front matter.
pub fn as_comments(banner: &str) -> String {
    let mut comments = String::new();
    // Older YAML parsers end a comment at these separators too.
    for line in banner.split(['\n', '\u{2028}', '\u{2029}']) {
        let line = line.trim();
        let line = COMMENTS.iter().find_map(|(start, _)| line.strip_prefix(start)).unwrap_or(line);
        let line = COMMENTS.iter().find_map(|(_, end)| line.strip_suffix(end)).unwrap_or(line);
        if line.contains(char::is_alphanumeric) {
            // A simple reader takes any three hyphens for the closing fence.
            comments += &format!("# {}\n", escape::line(line.trim()).replace("---", "—"));
        }
    }
    comments
}
