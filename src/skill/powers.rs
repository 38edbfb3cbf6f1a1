//! What a skill brings beyond text: things that an agent may run, and permissions that it grants itself.

use serde::Serialize;

use super::Skill;
use crate::cache::FileEntry;
use crate::text::{Excerpt, Span};
use crate::{words, yaml};

const SCRIPTS: &[&str] =
    &["sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "rb", "pl", "php", "ps1", "bat", "cmd", "exe"];

/// How far back along a line the start of a code span is looked for.
const LINE: usize = 2000;

/// What a reviewer should know of a skill before trusting it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Powers {
    /// Files that are executable, or named like scripts.
    pub scripts: Vec<String>,
    /// Tools that an agent may use without asking.
    pub allowed_tools: Vec<String>,
    /// Its `hooks`, in YAML's flow style.
    pub hooks: Vec<String>,
    /// Commands that some agents run as they load it.
    pub shell_lines: Vec<String>,
}

impl Powers {
    pub(crate) fn of(skill: &Skill, files: &[FileEntry]) -> Self {
        let is_script = |file: &&FileEntry| {
            file.executable || file.path.rsplit_once('.').is_some_and(|(_, end)| SCRIPTS.contains(&end))
        };
        let values = |key| {
            let node = skill.header.root.get(key).into_iter();
            let items =
                node.flat_map(|node| if node.is_list() { node.items() } else { std::slice::from_ref(node) });
            items.map(|item| item.text().map_or_else(|| yaml::flow(item), str::to_owned)).collect()
        };
        Self {
            scripts: files.iter().filter(is_script).map(|file| file.path.to_string()).collect(),
            allowed_tools: values("allowed-tools"),
            hooks: values("hooks"),
            shell_lines: skill
                .texts()
                .map(Excerpt::text)
                .flat_map(|text| shell_lines(text).map(|span| text[span].to_owned()))
                .collect(),
        }
    }

    /// Without what `known` already had.
    pub(crate) fn beyond(mut self, known: &Self) -> Self {
        self.scripts.retain(|item| !known.scripts.contains(item));
        self.allowed_tools.retain(|item| !known.allowed_tools.contains(item));
        self.hooks.retain(|item| !known.hooks.contains(item));
        self.shell_lines.retain(|item| !known.shell_lines.contains(item));
        self
    }

    /// A line for each kind that there is.
    pub fn lines(&self) -> Vec<String> {
        let kinds = [
            ("scripts", &self.scripts),
            ("allowed-tools", &self.allowed_tools),
            ("hooks", &self.hooks),
            ("shell lines", &self.shell_lines),
        ];
        let brief = |items: &[String]| {
            items.iter().take(6).map(|item| words::brief(item, 100)).collect::<Vec<_>>().join(", ")
        };
        let rest = |items: &[String]| {
            if items.len() > 6 { format!(" and {} more", items.len() - 6) } else { String::new() }
        };
        kinds
            .iter()
            .filter(|(_, items)| !items.is_empty())
            .map(|(kind, items)| format!("{kind}: {}{}", brief(items), rest(items)))
            .collect()
    }
}

/// Each `` !`command` `` and each fence opened with `!`. A `!` that ends inline code, as in a Rust macro's
/// name, opens none.
pub fn shell_lines(body: &str) -> impl Iterator<Item = Span> {
    memchr::memchr_iter(b'!', body.as_bytes()).filter_map(|at| {
        let (before, after) = (&body[..at], &body[at + 1..]);
        if before.ends_with("```") && after.starts_with(char::is_whitespace) {
            return Some(at - 3..at + 1 + after.find("```").map_or(0, |end| end + 3));
        }
        let length = after.strip_prefix('`')?.find('`').filter(|&length| length > 0)?;
        let in_code = || {
            before
                .bytes()
                .rev()
                .take(LINE)
                .take_while(|&byte| byte != b'\n')
                .filter(|&byte| byte == b'`')
                .count()
                % 2
                == 1
        };
        (before.ends_with(char::is_whitespace) && !after[1..].starts_with(char::is_whitespace) || !in_code())
            .then_some(at..at + length + 3)
    })
}
