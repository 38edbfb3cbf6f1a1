//! What has the shape of a skill in a source, and is not offered as one.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::common::{RelPath, Result, escape};
use crate::config::{OwnershipRecord, RECORD};
use crate::format::{Repo, SkillPath};
use crate::project::Project;
use crate::source::Source;

/// Folders that hold a project's tests. Under `skills`, the first two may as well be groups of skills.
const TEST_FOLDERS: &[&str] = &[
    "test",
    "tests",
    "__tests__",
    "fixture",
    "fixtures",
    "__fixtures__",
    "test-fixtures",
    "test_fixtures",
    "testdata",
    "test-data",
    "test_data",
];

/// A skill that only `--path` takes.
#[derive(Clone, Debug, Serialize)]
pub struct LeftOut {
    pub path: RelPath,
    pub reason: LeftOutReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LeftOutReason {
    Fixture,
    /// It has `metadata.internal: true`.
    Internal,
    /// navyk wrote it into an agent's folder.
    Copy,
}

impl LeftOutReason {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Fixture => "test fixture",
            Self::Internal => "internal skill",
            Self::Copy => "synced copy",
        }
    }
}

/// Takes the fixtures and the copies out of `skills`. Whatever lies on the way to `start` has been asked for.
pub fn take(
    source: &dyn Source,
    start: &RelPath,
    skills: &mut Vec<SkillPath>,
) -> Result<Vec<(SkillPath, LeftOutReason)>> {
    let folders: BTreeSet<RelPath> = skills.iter().map(|skill| skill.path.parent()).collect();
    let files: Vec<RelPath> = folders.iter().map(|folder| folder.join(RECORD)).collect();
    let mut records = BTreeMap::new();
    for (folder, file) in folders.iter().zip(source.texts(&files)?) {
        records.extend(file.and_then(|file| Some((folder, OwnershipRecord::parse(&file.text).ok()?))));
    }
    let mut left_out = vec![];
    skills.retain(|skill| {
        let record = records.get(&skill.path.parent()).filter(|_| skill.path != *start);
        if record.is_some_and(|record| record.skills.contains_key(&skill.name)) {
            left_out.push((skill.clone(), LeftOutReason::Copy));
        } else if skill.path.parent().ancestors().take_while(|folder| !start.lies_in(folder)).any(holds_tests)
        {
            left_out.push((skill.clone(), LeftOutReason::Fixture));
        } else {
            return true;
        }
        false
    });
    Ok(left_out)
}

fn holds_tests(folder: RelPath) -> bool {
    let is_group = ["skills", "plugins"].contains(&folder.parent().file_name());
    TEST_FOLDERS[if is_group { 2 } else { 0 }..].contains(&folder.file_name())
}

/// A line for each of the submodules at `paths`, which may hold skills too.
pub fn submodules(project: &Project, source: &dyn Source, paths: &[RelPath]) -> Result<Vec<String>> {
    let (Some(repo), false) = (source.repo(), paths.is_empty()) else { return Ok(vec![]) };
    let file = source.texts(&[RelPath::fixed(".gitmodules")])?.pop().flatten();
    let describe = |path: &RelPath| {
        let address = file.as_ref().and_then(|file| address_of(&file.text, path));
        let command = address.and_then(|address| submodule_repo(project, repo, address)).map(|repo| {
            format!("; `navyk add {}` takes its skills", escape::shell_word(&project.typed_name(&repo)))
        });
        format!("{path} is a submodule, which navyk does not fetch{}", command.unwrap_or_default())
    };
    Ok(paths.iter().map(describe).collect())
}

fn address_of<'a>(gitmodules: &'a str, path: &str) -> Option<&'a str> {
    let value = |section: &'a str, key: &str| {
        let mut pairs = section.lines().filter_map(|line| line.split_once('='));
        pairs.find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim().trim_matches('"'))
    };
    value(gitmodules.split("[submodule").find(|section| value(section, "path") == Some(path))?, "url")
}

/// A relative address starts from the repository's own.
fn submodule_repo(project: &Project, repo: &Repo, address: &str) -> Option<Repo> {
    let (mut start, mut rest) = (repo.to_string(), address);
    while let Some(below) = rest.strip_prefix("../") {
        start.truncate(start.rfind('/')?);
        rest = below;
    }
    let full = if rest.len() < address.len() { format!("{start}/{rest}") } else { address.to_owned() };
    Repo::parse(&full, project.root()).ok().filter(|found| !found.is_local() || repo.is_local())
}
