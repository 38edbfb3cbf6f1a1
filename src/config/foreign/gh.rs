//! `gh skill` keeps no lock in a project. It notes a skill's source in the copy's front matter.

use std::path::Path;

use super::{ForeignSource, VersionMark, text};
use crate::common::{SkillName, TextFile};
use crate::format::skill::parse_skill_path;
use crate::format::{Node, Skill, SkillForm};

const PREFIX: &str = "github-";

fn parse(skill_md: &str) -> Option<Skill> {
    let file = TextFile::new("", skill_md.to_owned());
    Some(Skill::read(SkillName::new("skill").ok()?, SkillForm::Folder, &file).0)
}

fn notes(skill: &Skill) -> Option<&Node> {
    skill.header.root.get("metadata").filter(|metadata| metadata.get("github-tree-sha").is_some())
}

/// The source that `gh skill` has noted in `skill_md`, if it has. The error says what is damaged.
pub fn source(skill_md: &str, start: &Path) -> Result<Option<ForeignSource>, String> {
    let skill = parse(skill_md);
    let Some(notes) = skill.as_ref().and_then(notes) else { return Ok(None) };
    Ok(Some(ForeignSource {
        repo: super::repo(text(notes, "github-repo").ok_or("it has no `github-repo`")?, start)?,
        reference: super::reference(text(notes, "github-ref"))?,
        path: text(notes, "github-path").map(parse_skill_path).transpose()?,
        version: text(notes, "github-tree-sha").map(|id| VersionMark::Tree(id.to_ascii_lowercase())),
    }))
}

/// `installed` with the front matter of `upstream`, if those differ only by what `gh skill` does to it.
pub fn without_notes(installed: &str, upstream: &str) -> Option<String> {
    let installed = parse(installed).filter(|skill| notes(skill).is_some())?;
    let upstream = parse(upstream)?;
    let meaning = |skill: &Skill| {
        let mut header = skill.header.root.to_json();
        let keys = header.as_object_mut()?;
        let mut metadata = keys.remove("metadata").and_then(|found| found.as_object().cloned());
        metadata.iter_mut().for_each(|metadata| metadata.retain(|key, _| !key.starts_with(PREFIX)));
        Some((header, metadata.unwrap_or_default()))
    };
    let header = upstream.file.text.strip_suffix(upstream.body().trim_start())?;
    (meaning(&installed)? == meaning(&upstream)?).then(|| [header, installed.body().trim_start()].concat())
}
