//! Writes YAML in which any text stays text.

use std::fmt::Write;

use super::{Node, NodeKind};
use crate::common::text;

/// Whether parsers of both YAML 1.1 and 1.2 take the plain scalar `text` for a string.
pub fn is_plain_string(text: &str) -> bool {
    let digits = text.trim_start_matches(['+', '-']);
    let numeric = |c: char| c.is_ascii_digit() || "_:-+".contains(c);
    let has_number_prefix =
        ["0x", "0o", "0b", ".inf", ".nan"].iter().any(|start| digits.to_lowercase().starts_with(start));
    let date = digits.split(['T', 't', ' ', '.']).next().unwrap_or_default();
    let is_date = date.len() > 3 && date.chars().all(numeric);
    let is_number = digits.starts_with(|c: char| c.is_ascii_digit() || c == '.')
        && (digits.replace('_', "").parse::<f64>().is_ok() || has_number_prefix || is_date);
    let is_word = ["", "~", "null", "y", "n", "=", "<<"].iter().any(|word| word.eq_ignore_ascii_case(text));
    !is_number && !is_word && text::boolean(text).is_none()
}

/// `text` in double quotes.
pub fn quote(text: &str) -> String {
    let mut out = String::from('"');
    for character in text.chars() {
        let _ = match character {
            '"' | '\\' | '\n' | '\t' => write!(out, "{}", character.escape_default()),
            c if c.is_control()
                || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}') =>
            {
                write!(out, "\\u{:04x}", u32::from(c))
            }
            c => out.write_char(c),
        };
    }
    out + "\""
}

/// `text` as a string in any YAML context, quoted only if it has to be.
pub fn scalar(text: &str) -> String {
    let simple = |c: char| c.is_alphanumeric() || "._/- ".contains(c);
    let body = text.strip_prefix("https://").unwrap_or(text);
    let plain =
        body.chars().all(simple) && text.trim() == text && !text.starts_with('-') && !text.starts_with("...");
    if plain && is_plain_string(text) { text.to_owned() } else { quote(text) }
}

/// `node` on one line. Plain numbers, bools and nulls keep their type.
pub fn flow(node: &Node) -> String {
    match &node.kind {
        _ if node.is_null() => "null".to_owned(),
        NodeKind::Scalar { text, plain: true }
            if text.chars().all(|c| c.is_ascii_alphanumeric() || "+-._".contains(c))
                && !is_plain_string(text) =>
        {
            text.clone()
        }
        NodeKind::Scalar { text, .. } => scalar(text),
        NodeKind::List(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        NodeKind::Map(entries) => {
            let pairs: Vec<_> = entries
                .iter()
                .map(|entry| format!("{}: {}", scalar(&entry.key), flow(&entry.value)))
                .collect();
            format!("{{{}}}", pairs.join(", "))
        }
    }
}

/// Text of several lines as a literal block, whose lines are yet to be indented, if that keeps it exactly.
fn literal(text: &str) -> Option<String> {
    let body = text.strip_suffix('\n').unwrap_or(text);
    let is_kept = |line: &str| {
        quote(line).len() == line.len() + 2 + line.matches(['"', '\\']).count() && line.trim_end() == line
    };
    let fits = body.contains('\n') && body.trim() == body && body.split('\n').all(is_kept);
    fits.then(|| format!("|{}\n{body}", if body == text { "-" } else { "" }))
}

/// `node` in block style, ending in a line end.
pub fn block(node: &Node) -> String {
    let nested = |node: &Node| block(node).trim_end().replace('\n', "\n  ").replace("\n  \n", "\n\n");
    let is_leaf = |node: &Node| node.items().is_empty() && node.entries().is_empty();
    if is_leaf(node) {
        return node.text().and_then(literal).unwrap_or_else(|| flow(node)) + "\n";
    }
    let mut out = String::new();
    for item in node.items() {
        let _ = writeln!(out, "- {}", nested(item));
    }
    for entry in node.entries() {
        let gap = if is_leaf(&entry.value) { " " } else { "\n  " };
        let _ = writeln!(out, "{}:{gap}{}", scalar(&entry.key), nested(&entry.value));
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(crate::testing::generators::seeded(1000))]

        #[test]
        fn any_text_is_read_back(text in crate::testing::generators::yaml_soup()) {
            let node = Node::map([(&*text, Node::list([Node::string(&text)]))]);
            for written in [block(&node), flow(&node)] {
                let root = crate::format::yaml::parse(&crate::common::text::TextFile::new("f", written)).unwrap().root;
                proptest::prop_assert_eq!(root.entry(&text).unwrap().value.items()[0].text(), Some(&*text));
            }
        }
    }

    #[test]
    fn text_that_yaml_would_retype_is_quoted() {
        for text in [
            "1.10",
            "007",
            "no",
            "Null",
            "",
            "1e3",
            "0x1f",
            "2024-01-02",
            ".5",
            "a: b",
            "- a",
            "tag:v1",
            "a #b",
        ] {
            assert_eq!(scalar(text), format!("\"{text}\""));
        }
        for text in
            [".", ".sourcecraft/skills/x", "https://example.test/a.git", "Правила для веток", "v1.2", "1.2.3"]
        {
            assert_eq!(scalar(text), text);
        }
    }
}
