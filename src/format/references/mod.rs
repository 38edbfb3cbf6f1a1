//! The paths that a skill's text names: in links, in code, in prose and in front matter.
//!
//! A path counts only if it climbs from the file that names it, starts with a variable for a folder, or starts with
//! the skill's own path in its repository. Any other may as well mean the user's project.

mod mend;
mod scan;
#[cfg(test)]
mod tests;

pub use mend::{mend, relative};

use std::borrow::Cow;

use crate::common::{RelPath, Span};
use crate::format::skill::include;
use scan::{Spelling, Variable};

/// Where a text lies. Every path starts from the repository's root.
#[derive(Clone, Copy)]
pub struct TextPlace<'a> {
    pub file: &'a RelPath,
    /// The skill's folder, or its single file.
    pub skill: &'a RelPath,
    /// What `${CLAUDE_PLUGIN_ROOT}` stands for.
    pub plugin: &'a RelPath,
    /// Where the skill really lies, if a symbolic link leads to it. Its author may count from either place.
    pub real: Option<&'a RelPath>,
}

/// What a path starts from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Start {
    /// The file that names it: `../guide.md`.
    File,
    /// `{baseDir}/guide.md`, or another variable for the skill's folder.
    SkillFolder,
    /// `${CLAUDE_PLUGIN_ROOT}/guide.md`
    PluginRoot,
    /// `skills/NAME/guide.md`
    Repository,
}

/// A path in a text.
#[derive(Clone, Debug)]
pub struct Reference {
    pub start: Start,
    /// Empty unless it starts with a variable.
    pub variable: Span,
    /// What follows the variable.
    pub path: Span,
    /// The file or folder that it leads to, if there is one.
    pub target: Option<RelPath>,
    /// Whether it gets there without leaving the skill's folder, and so works wherever that lies.
    pub stays_inside: bool,
}

impl Reference {
    pub fn span(&self) -> Span {
        self.variable.start..self.path.end
    }
}

/// Whether the file is one whose paths count.
pub fn is_markdown(path: &str) -> bool {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    ["md", "markdown", "mdx"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

impl TextPlace<'_> {
    /// The references in `text`, in order. Each leads to the first of its possible meanings that `exists`.
    pub fn references(&self, text: &str, mut exists: impl FnMut(&RelPath) -> bool) -> Vec<Reference> {
        let (mut references, mut at, mut taken) = (vec![], 0, 0);
        // An include's path is read by its own rules, and is never mended.
        let mut includes = include::tags(text).map(|(span, _)| span).peekable();
        while let Some(word) = scan::next_word(text, at, taken) {
            while includes.next_if(|tag| tag.end <= word.span.start).is_some() {}
            if includes.peek().is_some_and(|tag| tag.contains(&word.span.start)) {
                at = word.span.end;
                continue;
            }
            let mut meanings = vec![];
            if word.variable.is_some() || self.may_count(&text[word.span.clone()]) {
                meanings.extend(
                    word.spellings(text).into_iter().filter_map(|spelling| self.read(text, spelling)),
                );
            }
            let unresolved = meanings.first().map(|(reference, _)| reference.clone());
            let resolved = meanings.into_iter().find_map(|(reference, targets)| {
                let target = targets.into_iter().find(&mut exists)?;
                let stays_inside = reference.stays_inside && target.lies_in(self.skill);
                Some(Reference { target: Some(target), stays_inside, ..reference })
            });
            let reference = resolved.or(unresolved);
            taken = reference.as_ref().map_or(taken, |reference| reference.path.end);
            at = taken.max(word.span.end);
            references.extend(reference);
        }
        references
    }

    /// The folders that a relative path in the file may start from.
    pub fn folders(&self) -> Vec<RelPath> {
        let real = self.real.and_then(|real| real.follow(&self.file.below(self.skill)?).ok());
        [self.file].into_iter().chain(&real).map(RelPath::parent).collect()
    }

    /// Most words with a slash fail this, which costs next to nothing.
    fn may_count(&self, word: &str) -> bool {
        word.contains("../") || (!self.skill.is_root() && word.contains(&**self.skill))
    }

    /// The reference that `spelling` is, if it counts, and where it may lead.
    fn read(&self, text: &str, spelling: Spelling) -> Option<(Reference, Vec<RelPath>)> {
        let Spelling { variable, path } = spelling;
        let written = &text[path.clone()];
        let (start, folders) = match &variable {
            // Authors use these variables for their plugin's root too.
            Some((Variable::SkillFolder, _)) => {
                let folders = [self.skill].into_iter().chain(self.real).chain([self.plugin]);
                (Start::SkillFolder, folders.cloned().collect())
            }
            Some((Variable::PluginRoot, _)) => (Start::PluginRoot, vec![self.plugin.clone()]),
            None if climbs(written) => (Start::File, self.folders()),
            None if self.is_own_path(written) => (Start::Repository, vec![RelPath::default()]),
            None => return None,
        };
        let decoded =
            percent_encoding::percent_decode_str(written.trim_start_matches('/')).decode_utf8_lossy();
        let targets = folders.iter().filter_map(|folder| folder.follow(&decoded).ok());
        let targets = targets.filter(|target| stays_text(target, written)).collect();
        let variable = variable.map_or(path.start..path.start, |(_, span)| span);
        let from_skill = match start {
            Start::File => self.file.parent().below(self.skill),
            Start::SkillFolder => Some(RelPath::default()),
            Start::PluginRoot | Start::Repository => None,
        };
        let stays_inside = from_skill.is_some_and(|folder| folder.follow(&decoded).is_ok());
        Some((Reference { start, variable, path, target: None, stays_inside }, targets))
    }

    /// The folder alone does not count: a text names that to say where the skill is to be installed.
    fn is_own_path(&self, written: &str) -> bool {
        let rest = written.trim_start_matches("./").strip_prefix(&**self.skill);
        !self.skill.is_root() && rest.is_some_and(|rest| rest.len() > 1 && rest.starts_with('/'))
    }
}

/// Whether `target` can stand in the place of `written`. A folder's name or a `%60` could otherwise bring in a shell
/// line or a grant that the text did not show.
fn stays_text(target: &str, written: &str) -> bool {
    let is_encoded = |c: char| written.contains('%') && "(),'&".contains(c);
    target
        .chars()
        .all(|c| !c.is_ascii_punctuation() || "/._-+@~".contains(c) || written.contains(c) || is_encoded(c))
}

fn climbs(path: &str) -> bool {
    let path = path.trim_start_matches("./");
    path == ".." || path.starts_with("../")
}

/// The files that `text` names in the folders which the specification gives a skill, as in `scripts/fill.py`.
/// They are no references, since they work from any copy and may as well mean the user's project.
pub fn conventional_paths(text: &str) -> Vec<Span> {
    let (mut paths, mut at) = (vec![], 0);
    while let Some(word) = scan::next_word(text, at, at) {
        at = word.span.end;
        let has_folder = |path: &str| {
            ["scripts/", "references/", "assets/"]
                .iter()
                .any(|folder| path.trim_start_matches("./").starts_with(folder))
        };
        if word.variable.is_none()
            && (has_folder(&text[word.span.clone()]) || !text[word.span.clone()].is_ascii())
        {
            let spellings = word.spellings(text).into_iter().map(|spelling| spelling.path);
            paths.extend(
                spellings
                    .take(2)
                    .filter(|path| has_folder(&text[path.clone()]))
                    .min_by_key(|path| (!names_file(text, path), path.len())),
            );
        }
    }
    paths
}

/// Whether the `path` in `text` is one file's, and no folder or pattern.
pub fn names_file(text: &str, path: &Span) -> bool {
    let (written, after) = (&text[path.clone()], text[path.end..].trim_start_matches(['.', '_']));
    let extension = written.rsplit_once('.').map_or("", |(_, extension)| extension);
    let goes_on =
        after.starts_with(['{', '<', '$', '[', '/']) || (after.starts_with('*') && !after.starts_with("**"));
    extension.starts_with(|c: char| c.is_ascii_alphabetic())
        && extension.chars().all(|c| c.is_ascii_alphanumeric())
        && !goes_on
        && !written.contains(['{', '<', '$', '[', '*', ' '])
        && !written.contains("...")
        && !written.contains("path/to")
}

/// The whole path that a tag at `span` is a part of.
pub fn path_around(text: &str, span: &Span) -> Span {
    let start = text[..span.start].trim_end_matches(scan::is_path_character).len();
    let end = text.len() - text[span.end..].trim_start_matches(scan::is_path_character).len();
    start..span.end + text[span.end..end].trim_end_matches('.').len()
}

/// The relative path to a file that a link's `target` is, unless it is an address or a placeholder.
pub fn linked_path(target: &str) -> Option<Cow<'_, str>> {
    let path = target.split(['#', '?']).next().unwrap_or_default();
    let first = path.split('/').next().unwrap_or_default();
    let is_address = first.contains([':', '@']) || first.starts_with("www.") || path.starts_with(['/', '~']);
    let is_pattern =
        path.contains(['{', '<', '$', '*', '[', '…']) || path.contains("...") || path.contains("path/to");
    let has_extension = path.rsplit('/').next().is_some_and(|name| name.contains('.'));
    let is_placeholder = is_pattern || !(path.starts_with('.') || path.ends_with('/') || has_extension);
    if is_address || is_placeholder {
        return None;
    }
    Some(percent_encoding::percent_decode_str(path).decode_utf8_lossy())
}
