//! Checks a project, or any files and folders of skills, with the readers and the resolver that `run` uses.

mod content;
mod files;
pub mod fix;

mod imports;
mod listing;
mod paths;
mod project;
pub mod secrets;
mod spec;
mod tags;
mod target;

use std::path::PathBuf;

use crate::common::{Diagnostic, Rule};
use crate::format::markdown::Markdown;
use crate::format::{Skill, SkillForm, SkillPath};
use crate::source::{LocalSource, cases};

use listing::FolderListing;
pub use target::LintTarget;

/// A skill of the user's own, and what the rules need to know of its surroundings.
struct LintedSkill<'a> {
    skill: &'a Skill,
    /// The real folder that its links start from.
    folder: PathBuf,
    /// Empty for a skill that is one file.
    listing: FolderListing,
    disk: &'a LocalSource,
    /// Whether it is written for navyk or SourceCraft, where `{{ }}` means an input.
    is_native: bool,
    body: Markdown<'a>,
}

impl<'a> LintedSkill<'a> {
    fn new(skill: &'a Skill, real: &std::path::Path, disk: &'a LocalSource) -> Self {
        let (folder, listing) = match skill.form {
            SkillForm::Folder => (real, FolderListing::of(real, disk)),
            _ => (real.parent().unwrap_or(real), FolderListing::default()),
        };
        let is_native = skill.file.path.starts_with(&*disk.layout.folder);
        Self {
            skill,
            folder: folder.to_path_buf(),
            listing,
            disk,
            is_native,
            body: Markdown::new(skill.body()),
        }
    }

    fn check(&self) -> Vec<Diagnostic> {
        let mut found = vec![];
        spec::check(self, &mut found);
        files::check(self, &mut found);
        tags::check(self, &mut found);
        content::check(self, &mut found);
        if self.listing.may_have_cases {
            found.extend(cases::in_folder(self.skill, &self.folder, self.disk).problems);
        }
        found
    }
}

/// Reads and checks a skill that no resolver has read.
fn check_unread(disk: &LocalSource, located: &SkillPath) -> Vec<Diagnostic> {
    match disk.read(located) {
        Ok((real, text)) => {
            let (skill, problems) =
                disk.fetched(located, real.clone(), text).read(located.name.clone(), disk);
            [problems, LintedSkill::new(&skill, &real, disk).check()].concat()
        }
        Err(found) => vec![found],
    }
}

/// The reference of one rule, or of all, in Markdown.
pub fn explain(rule: Option<Rule>) -> String {
    let entry = |rule: &Rule| {
        format!("## {}\n\nDefault: {}.\n\n{}", rule.id(), rule.severity().word(), rule.explanation())
    };
    match rule {
        Some(rule) => entry(&rule),
        None => {
            let entries: Vec<String> = Rule::ALL.iter().map(entry).collect();
            format!(
                "# Lint rules\n\nThis page is the output of `navyk lint --explain`.\n\n{}",
                entries.join("\n")
            )
        }
    }
}
