//! Keeps the text of ignored files where it is. A cloned repository can link to `.env`, or name it as a skill.

use std::path::PathBuf;

use super::LocalSource;
use crate::common::{Error, RelPath, Result, Rule};

/// Which skills that git ignores are seen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IgnoredSkillPolicy {
    /// None: the project is as every clone has it.
    Hidden,
    /// Those that no clone can have put there: directly in the skills folder, or behind a link or an ai.yaml
    /// that is ignored too.
    Personal,
    /// All, since the user has pointed at them.
    Shown,
}

impl LocalSource {
    /// The part of `path` that git can be asked about: the first link on the way, else all of it.
    fn first_link(&self, path: &RelPath) -> RelPath {
        let links = path.ancestors().filter(|above| above.under(self.root.path()).is_symlink());
        links.last().unwrap_or_else(|| path.clone())
    }

    /// Whether git ignores each of `paths`, or else the first link on the way to it.
    pub fn ignored(&self, paths: &[RelPath]) -> Result<Vec<bool>> {
        let asked: Vec<RelPath> = paths.iter().map(|path| self.first_link(path)).collect();
        Ok(self.checkout.ignore_rules(&asked)?.iter().map(Option::is_some).collect())
    }

    /// The same for one path.
    pub fn is_ignored(&self, path: &RelPath) -> Result<bool> {
        self.checkout.ignores(&self.first_link(path))
    }

    /// The real place of `path`. A link may lead to an ignored file only if it is ignored too, and so is the
    /// user's own. Git is asked only if there is a link.
    pub fn follow(&self, path: &RelPath) -> Result<PathBuf> {
        let real = self.root.resolve(path)?;
        let target = self.root.relative(&real).unwrap_or_default();
        if target == *path || !self.checkout.ignores(&target)? {
            return Ok(real);
        }
        if self.ignored_skills != IgnoredSkillPolicy::Hidden && self.is_ignored(path)? {
            return Ok(real);
        }
        let message = format!("{} is a link to an ignored file", self.first_link(path));
        Err(Error::breaking(Rule::IgnoredFile, message)
            .hint(format!("remove the link; only if {target} holds nothing private, commit it instead")))
    }

    /// Outside a repository no rule says what is private, so a name that starts with a dot does. That leaves out the
    /// folders which the `skill` that asks for `path` lies in.
    pub fn refuse_hidden(&self, path: &RelPath, skill: &RelPath) -> Result<()> {
        let shared = path.parts().zip(skill.parts()).take_while(|(one, other)| one == other).count();
        if self.checkout.top().is_some() || path.parts().skip(shared).all(|part| !part.starts_with('.')) {
            return Ok(());
        }
        Err(Error::breaking(
            Rule::IgnoredFile,
            format!("{path} is hidden, and outside a git repository may be private"),
        )
        .hint("remove what names it; only if it holds nothing private, rename it instead"))
    }

    /// Fails if a sparse checkout keeps any file of the folder `path` off the disk.
    pub fn require_on_disk(&self, path: &RelPath) -> Result<()> {
        self.checkout.require_on_disk(&self.root.relative(&self.root.resolve(path)?).unwrap_or_default())
    }

    /// Refuses the main `file` of a skill that ai.yaml names by its path, if git ignores it.
    pub(super) fn refuse_if_ignored(&self, file: &RelPath) -> Result<()> {
        let is_seen = match self.ignored_skills {
            IgnoredSkillPolicy::Hidden => !self.is_ignored(file)?,
            IgnoredSkillPolicy::Personal => !self.is_ignored(file)? || self.is_ignored(&self.layout.ai)?,
            IgnoredSkillPolicy::Shown => true,
        };
        if is_seen {
            return Ok(());
        }
        Err(Error::breaking(Rule::IgnoredFile, format!("git ignores {file}, so it is not read as a skill")).hint(
            "if it holds nothing private, commit it with `git add --force`; a skill for you alone goes directly into .sourcecraft/skills/",
        ))
    }
}
