//! The XML of a system prompt.

use crate::common::escape::xml as escape;

pub const OPEN: &str = "<available_skills>\n";
pub const CLOSE: &str = "</available_skills>\n";

/// A skill that the agent can choose to read.
pub fn entry(name: &str, description: &str, location: &str) -> String {
    let [name, description, location] = [name, description, location].map(escape);
    format!(
        "<skill>\n<name>{name}</name>\n<description>{description}</description>\n<location>{location}</location>\n</skill>\n"
    )
}

/// The same, for a model that only has to choose.
pub fn summary(name: &str, description: &str) -> String {
    let [name, description] = [name, description].map(escape);
    format!("<skill>\n<name>{name}</name>\n<description>{description}</description>\n</skill>\n")
}

pub fn full(name: &str, text: &str) -> String {
    let name = escape(name).replace('"', "&quot;");
    format!("<skill name=\"{name}\">\n{}\n</skill>\n", escape(text.trim_matches('\n')))
}
