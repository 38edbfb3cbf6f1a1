//! Rewrites references, so that they lead to their files from a copy of the skill.

use super::{Reference, Start};
use crate::common::{RelPath, Span, text};
use crate::format::skill::capabilities::shell_lines;
use crate::format::{SKILL_MD, skill::front_matter};

/// What Claude Code replaces with the skill's folder, in SKILL.md.
const FOLDER_VARIABLE: &str = "${CLAUDE_SKILL_DIR}";

/// `text`, which is the copy's `file`, with each of `references` leading to the place that `place_of` gives it.
/// A place starts from the copy's folder, and may climb out of it. `None` if nothing changes.
pub fn mend(
    text: &str,
    file: &RelPath,
    references: &[Reference],
    place_of: impl Fn(&Reference) -> Option<String>,
) -> Option<String> {
    let is_main = **file == *SKILL_MD && !references.is_empty();
    let header_end = if is_main { header_end(text) } else { 0 };
    let commands: Vec<Span> = if is_main { shell_lines(text).collect() } else { vec![] };
    let (mut mended, mut at) = (String::new(), 0);
    for reference in references {
        let Some(place) = place_of(reference).filter(|_| !reference.stays_inside) else { continue };
        let start = reference.variable.start;
        let command = commands.get(commands.partition_point(|command| command.end <= start));
        // A grant and a shell line count from the project's root, where a relative path would mean another file.
        let needs_variable = start < header_end || command.is_some_and(|command| command.contains(&start));
        let path = match reference.start {
            Start::SkillFolder => anchored(&text[reference.variable.clone()], &place),
            Start::File | Start::Repository if start < header_end && is_in_bare_list(text, start) => continue,
            Start::PluginRoot | Start::Repository if needs_variable => anchored(FOLDER_VARIABLE, &place),
            _ => relative(file, &place),
        };
        if path.trim_start_matches("./") == text[reference.span()].trim_start_matches("./") {
            continue;
        }
        let is_link = text[..start].ends_with("](") || text[reference.path.clone()].contains('%');
        mended += &text[at..start];
        mended +=
            &if is_link { path.replace(' ', "%20").replace('(', "%28").replace(')', "%29") } else { path };
        // A quote that closed after the variable now closes after the path.
        mended += &text[reference.variable.end..reference.path.start];
        at = reference.path.end;
    }
    (at > 0).then(|| mended + &text[at..])
}

fn anchored(variable: &str, place: &str) -> String {
    if place == "." { variable.to_owned() } else { format!("{variable}/{place}") }
}

/// The way from the copy's `file` to `place`. A lone name gets `./`, so that a shell takes it for a file.
pub fn relative(file: &RelPath, place: &str) -> String {
    let folder = file.parent();
    let to: Vec<&str> = place.split('/').filter(|part| *part != ".").collect();
    let shared = folder.parts().zip(&to).take_while(|(from, to)| from == *to).count();
    let mut parts = vec![".."; folder.parts().count() - shared];
    parts.extend(&to[shared..]);
    if parts.len() < 2 && parts != [".."] {
        parts.insert(0, ".");
    }
    parts.join("/")
}

/// Where the front matter ends, or 0.
fn header_end(text: &str) -> usize {
    let Some(open) = front_matter::opening(text) else { return 0 };
    let mut lines = text::lines(&text[open.end..]);
    lines.find(|(_, line)| line.trim_end() == "---").map_or(0, |(at, _)| open.end + at)
}

/// In `[a, b]` without quotes, YAML would take a variable's braces for a mapping.
fn is_in_bare_list(text: &str, at: usize) -> bool {
    let line = &text[text::line_at(text, at).start..at];
    line.contains(": [") && line.matches(['"', '\'']).count().is_multiple_of(2)
}
