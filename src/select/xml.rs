//! The XML of a system prompt.

pub const OPEN: &str = "<available_skills>\n";
pub const CLOSE: &str = "</available_skills>\n";

fn escape(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => out += "&amp;",
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '\t' | '\n' => out.push(character),
            // XML has no way to write these, even as references.
            '\0'..='\x1f' | '\u{fffe}' | '\u{ffff}' => out.push(char::REPLACEMENT_CHARACTER),
            _ => out.push(character),
        }
    }
    out
}

/// A skill that the agent can choose to read.
pub fn entry(name: &str, description: &str, location: &str) -> String {
    let [name, description, location] = [name, description, location].map(escape);
    format!(
        "<skill>\n<name>{name}</name>\n<description>{description}</description>\n<location>{location}</location>\n</skill>\n"
    )
}

pub fn full(name: &str, text: &str) -> String {
    let name = escape(name).replace('"', "&quot;");
    format!("<skill name=\"{name}\">\n{}\n</skill>\n", escape(text.trim_matches('\n')))
}
