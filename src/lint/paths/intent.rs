//! Tells a path that the agent is sent to from one that is an example, or is the user's, or is yet to be made.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::common::{Span, text};
use crate::format::markdown::{Markdown, MarkdownContext};

/// How much of a line is read on each side of a path, in bytes.
const NEAR: usize = 200;
const SHELLS: &[&str] = &["", "bash", "sh", "shell", "zsh", "console", "powershell", "text"];

fn pattern(text: &str) -> Option<Regex> {
    Regex::new(text).ok()
}

static MAKES_OR_SHOWS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    pattern(
        r"(?i-u)\b(creat(e|es|ed|ing)|sav(e|es|ed)|writ(e|es|ten)|generat(e|es|ed)|add|put|place|move|store|outputs?|produces?|emits?|touch|examples?|e\.g|such as|like|your|user's|project's|bad|good|illustrative|file:)(\b|\W)|(^|\s)(>>?|-o|--out\S*)\s*$|(?u:如|созда|сохран|например)",
    )
});
static SENDS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    pattern(r"(?i-u)\b(see|read|load|use|copy|template|consult)\b[^.|]{0,40}$|^\s*([-*]|[0-9]+\.)\s*[*`]*$")
});
static LABELS: LazyLock<Option<Regex>> = LazyLock::new(|| pattern(r"(?-u)^[^.|]*:\** `$"));
static IN_ANOTHER_SKILL: LazyLock<Option<Regex>> = LazyLock::new(|| {
    pattern(r"(?-u)(\w-\w+|`) skill's `?\x00|\x00`? (in|of|from) the (`[\w-]+`|\w+-[\w-]+) skill\b")
});
static RUNS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    pattern(r#"(?-u)(^\s*(\$ )?|\b(python3?|node|bash|sh|run|tsx|bun|ruby|pwsh|source|cat)( -\S+)* )"?$"#)
});

fn matches(pattern: &Option<Regex>, text: &str) -> bool {
    pattern.as_ref().is_some_and(|pattern| pattern.is_match(text.as_bytes()))
}

/// The words on the line of `path`, before it and after it.
fn surroundings<'a>(text: &'a str, path: &Span) -> (&'a str, &'a str) {
    let start = (path.start.saturating_sub(NEAR)..path.start)
        .find(|&at| text.is_char_boundary(at))
        .unwrap_or(path.start);
    let end = (path.end..=(path.end + NEAR).min(text.len()))
        .rfind(|&at| text.is_char_boundary(at))
        .unwrap_or(path.end);
    let line = text::line_at(&text[start..end], path.start - start);
    (&text[start + line.start..path.start], &text[path.end..(start + line.end).max(path.end)])
}

/// Whether the text has the agent make the file, or gives its content, or names it as an example.
pub fn is_made_or_shown(markdown: &Markdown, path: &Span) -> bool {
    let (before, after) = surroundings(markdown.text, path);
    let is_decoration = |part: &str| part.chars().all(|c| "#/*`: -".contains(c));
    let is_caption = is_decoration(before) && is_decoration(after) && !before.trim_start().starts_with("- ");
    let is_command = before.trim().is_empty() && markdown.context(path.start) == MarkdownContext::Block;
    let clause = before.rsplit(". ").next().filter(|_| !before.contains("e.g.")).unwrap_or(before);
    let is_placeholder = markdown.text[path.clone()].contains("/X.");
    (is_caption && !is_command)
        || is_placeholder
        || (matches(&MAKES_OR_SHOWS, clause) && !is_cited(markdown, path))
}

/// Whether the text sends the agent to the file. `may_run` says whether a block of commands can mean the skill's.
pub fn is_sent_to(markdown: &Markdown, path: &Span, may_run: bool) -> bool {
    let (before, after) = surroundings(markdown.text, path);
    match markdown.context(path.start) {
        _ if matches(&IN_ANOTHER_SKILL, &format!("{before}\0{after}")) => false,
        MarkdownContext::Block if before.ends_with("# See ") => {
            !["markdown", "md"].contains(&markdown.language(path.start))
        }
        MarkdownContext::Block => {
            may_run && SHELLS.contains(&markdown.language(path.start)) && matches(&RUNS, before)
        }
        // Many projects have a folder of that name.
        _ if markdown.text[path.clone()].trim_start_matches("./").starts_with("assets/") => {
            matches(&SENDS, before) || (matches(&LABELS, before) && after.trim_end() == "`")
        }
        _ => true,
    }
}

/// Whether the text teaches how to write skills or plugins, so that the paths which it shows are another's.
pub fn is_about_skills(text: &str) -> bool {
    ["SKILL.md", "plugin.json", "hooks.json"]
        .iter()
        .any(|file| text.match_indices(file).filter(|(at, _)| !text[..*at].ends_with('/')).count() >= 5)
}

/// Whether a sentence says "See" and the bare path. A text about skills puts the paths that it only shows in code.
pub fn is_cited(markdown: &Markdown, path: &Span) -> bool {
    markdown.text[..path.start].ends_with("See ") && markdown.context(path.start) == MarkdownContext::Prose
}

/// Whether the text has the agent work in a repository that it clones.
pub fn works_in_a_clone(text: &str) -> bool {
    ["git clone", "that clone", "this clone", "the clone"].iter().any(|words| text.contains(words))
}

/// Whether a file of a skill is a pattern for the user's project, whose paths start from there.
pub fn is_sample(file: &str) -> bool {
    let file = file.to_ascii_lowercase();
    let in_folder =
        file.split('/').rev().skip(1).any(|folder| {
            ["assets", "templates", "examples", "evals", "tests", "fixtures"].contains(&folder)
        });
    in_folder
        || ["template.md", "example.md", "examples.md", "changelog.md"].iter().any(|end| file.ends_with(end))
}
