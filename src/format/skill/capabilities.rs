//! What a skill brings beyond text: things that an agent may run, permissions that it grants itself, and
//! content that is not what it seems.

use std::path::Path;

use serde::Serialize;

use super::{FileEntry, SKILL_MD, Skill, hidden};
use crate::common::{Span, SpannedText, TextFile, fs, limits, words};
use crate::format::yaml;

const SCRIPTS: &[&str] =
    &["sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "rb", "pl", "php", "ps1", "bat", "cmd", "exe"];

/// How a file that stands for one in Git LFS starts, and the most bytes that it has.
const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";
pub const LFS_POINTER_SIZE: usize = 1024;

/// How far back along a line the start of a code span is looked for.
const LINE: usize = 2000;

/// What a reviewer should know of a skill before trusting it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Capabilities {
    /// Files that are executable, or named like scripts.
    pub scripts: Vec<String>,
    /// Tools that an agent may use without asking.
    pub allowed_tools: Vec<String>,
    /// Its `hooks`, in YAML's flow style.
    pub hooks: Vec<String>,
    /// Commands that some agents run as they load it.
    pub shell_lines: Vec<String>,
    /// The lines of its text that hold characters which no screen shows.
    pub hidden_characters: Vec<String>,
    /// Files that only point to their content, which is in Git LFS and is not fetched.
    pub lfs_pointers: Vec<String>,
    /// The SKILL.md files in its folders, which some agents load as skills of their own.
    pub inner_skills: Vec<String>,
    /// The hosts of the URLs in its files. Only what reads all of those fills this in.
    pub hosts: Vec<String>,
}

impl Capabilities {
    /// `files` lie in `folder`, if the skill has one.
    pub(crate) fn of(skill: &Skill, files: &[FileEntry], folder: Option<&Path>) -> Self {
        let is_pointer = |file: &&FileEntry| {
            let bytes = folder.and_then(|folder| fs::read(&file.path.under(folder), LFS_POINTER_SIZE).ok());
            bytes.is_some_and(|bytes| is_lfs_pointer(&bytes))
        };
        let hidden = |(file, (at, character, _)): (&TextFile, (usize, char, _))| {
            let line = words::brief(file.slice(&file.line_at(at)), 40);
            format!("U+{:04X} in \"{line}\"", u32::from(character))
        };
        let is_script = |file: &&FileEntry| is_script(&file.path, file.executable);
        let is_inner_skill = |file: &&FileEntry| file.path.ends_with(&format!("/{SKILL_MD}"));
        let values = |key| {
            let node = skill.header.root.get(key).into_iter();
            let items =
                node.flat_map(|node| if node.is_list() { node.items() } else { std::slice::from_ref(node) });
            items.map(|item| item.text().map_or_else(|| yaml::flow(item), str::to_owned)).collect()
        };
        let texts = skill.texts().map(SpannedText::text);
        Self {
            scripts: files.iter().filter(is_script).map(|file| file.path.to_string()).collect(),
            lfs_pointers: files.iter().filter(is_pointer).map(|file| file.path.to_string()).collect(),
            inner_skills: files.iter().filter(is_inner_skill).map(|file| file.path.to_string()).collect(),
            hidden_characters: skill
                .text_files()
                .flat_map(|file| hidden::characters(&file.text).map(|found| (&**file, found)))
                .take(limits::PROBLEMS)
                .map(hidden)
                .collect(),
            hosts: vec![],
            allowed_tools: values("allowed-tools"),
            hooks: values("hooks"),
            shell_lines: texts.flat_map(|text| shell_lines(text).map(|span| text[span].to_owned())).collect(),
        }
    }

    /// Without what `known` already had.
    pub(crate) fn beyond(mut self, known: &Self) -> Self {
        self.scripts.retain(|item| !known.scripts.contains(item));
        self.allowed_tools.retain(|item| !known.allowed_tools.contains(item));
        self.hidden_characters.retain(|item| !known.hidden_characters.contains(item));
        self.lfs_pointers.retain(|item| !known.lfs_pointers.contains(item));
        self.inner_skills.retain(|item| !known.inner_skills.contains(item));
        self.hooks.retain(|item| !known.hooks.contains(item));
        self.shell_lines.retain(|item| !known.shell_lines.contains(item));
        self
    }

    /// Each kind that there is, with its items.
    pub fn kinds(&self) -> Vec<(&'static str, &Vec<String>)> {
        let kinds = [
            ("scripts", &self.scripts),
            ("allowed-tools", &self.allowed_tools),
            ("hooks", &self.hooks),
            ("shell lines", &self.shell_lines),
            ("hosts", &self.hosts),
            ("hidden characters", &self.hidden_characters),
            ("Git LFS pointers, without their content", &self.lfs_pointers),
            ("skills inside it, which some agents load too", &self.inner_skills),
        ];
        kinds.into_iter().filter(|(_, items)| !items.is_empty()).collect()
    }

    /// A short line for each kind.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = vec![];
        for (kind, items) in self.kinds() {
            let shown: Vec<String> = items.iter().take(6).map(|item| words::brief(item, 100)).collect();
            let rest = if items.len() > 6 { format!(" and {} more", items.len() - 6) } else { String::new() };
            lines.push(format!("{kind}: {}{rest}", shown.join(", ")));
        }
        lines
    }
}

pub fn is_script(path: &str, executable: bool) -> bool {
    executable || path.rsplit_once('.').is_some_and(|(_, end)| SCRIPTS.contains(&end))
}

/// The host of each URL in `text`, in lower case.
pub fn hosts(text: &str) -> impl Iterator<Item = String> {
    memchr::memmem::find_iter(text.as_bytes(), b"://").filter_map(|at| {
        let is_authority = |c: char| c.is_alphanumeric() || "-._~%:@${}".contains(c);
        let rest = &text[at + 3..];
        let authority = &rest[..rest.len() - rest.trim_start_matches(is_authority).len()];
        let host = authority.rsplit('@').next()?.split(':').next()?.trim_end_matches(['.', '_', '}']);
        let has_scheme =
            text[..at].ends_with(|c: char| c.is_ascii_alphanumeric()) && !text[..at].ends_with("file");
        (has_scheme && (host.contains('.') || host == "localhost")).then(|| host.to_lowercase())
    })
}

pub fn is_lfs_pointer(bytes: &[u8]) -> bool {
    bytes.len() <= LFS_POINTER_SIZE && bytes.starts_with(LFS_POINTER)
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
        let line = before.bytes().rev().take(LINE).take_while(|&byte| byte != b'\n');
        let is_in_code = || line.filter(|&byte| byte == b'`').count() % 2 == 1;
        let stands_apart =
            before.ends_with(char::is_whitespace) && !after[1..].starts_with(char::is_whitespace);
        if stands_apart || !is_in_code() { Some(at..at + length + 3) } else { None }
    })
}
