//! `apm.lock.yaml`, which lists packages and the files that each has put in place.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::{ForeignEntry, ForeignLock, ForeignSource, VersionMark, installed_at, text};
use crate::common::SkillName;
use crate::format::skill::parse_skill_path;
use crate::format::{Commit, Node};

/// YAML that is cut off may still be YAML. But apm ends its last line, and by 0.35 `deployments` follows the packages.
fn is_cut_short(root: &Node, whole: &str) -> bool {
    let release =
        text(root, "apm_version").unwrap_or_default().split('.').map_while(|part| part.parse::<u32>().ok());
    let has_no_packages =
        root.get("dependencies").is_some_and(|list| list.is_list() && list.items().is_empty());
    let may_end_here = whole.ends_with('\n') && release.lt([0, 35]);
    root.get("lockfile_version").is_some()
        && root.entry("deployments").is_none()
        && !has_no_packages
        && !may_end_here
}

pub(super) fn read(root: &Node, whole: &str, start: &Path) -> Result<ForeignLock, String> {
    let packages = &root.entry("dependencies").ok_or("it has no `dependencies`")?.value;
    if !packages.is_list() && !packages.is_null() {
        return Err("`dependencies` is not a list".to_owned());
    } else if is_cut_short(root, whole) {
        return Err("it is cut short within `dependencies`".to_owned());
    }
    let has_servers = root.get("mcp_servers").is_some_and(|servers| !servers.items().is_empty());
    let mut lock = ForeignLock { entries: vec![], has_more: has_servers };
    for package in packages.items() {
        let texts = |key| package.get(key).into_iter().flat_map(Node::items).filter_map(Node::text);
        let mut skills = BTreeMap::<&str, BTreeSet<String>>::new();
        for file in texts("deployed_files") {
            match installed_at(file) {
                Some((folder, name)) => drop(skills.entry(name).or_default().insert(folder)),
                None => lock.has_more = true,
            }
        }
        if package.get("deployed_files").is_none() {
            let whole = text(package, "virtual_path").filter(|_| package.get("skill_subset").is_none());
            let names = texts("skill_subset").chain(whole).filter_map(|path| path.rsplit('/').next());
            skills.extend(names.map(|name| (name, BTreeSet::new())));
        }
        for (name, folders) in skills {
            let Ok(name) = SkillName::new(name) else { continue };
            let source = source(package, &name, start);
            lock.entries.push(ForeignEntry { name, folders: folders.into_iter().collect(), source });
        }
    }
    Ok(lock)
}

fn source(package: &Node, name: &SkillName, start: &Path) -> Result<Option<ForeignSource>, String> {
    if package.get("local_path").is_some() || text(package, "source").is_some_and(|kind| kind != "git") {
        return Ok(None);
    }
    let scheme = if text(package, "is_insecure") == Some("true") { "http" } else { "https" };
    let host = text(package, "host").unwrap_or("github.com");
    let port = text(package, "port").map(|port| format!(":{port}")).unwrap_or_default();
    let repository = text(package, "repo_url").ok_or("it has no `repo_url`")?.trim_end_matches(".git");
    let path = text(package, "virtual_path").map(parse_skill_path).transpose()?;
    let commit = text(package, "resolved_commit").and_then(|id| Commit::parse(id).ok());
    Ok(Some(ForeignSource {
        repo: super::repo(&format!("{scheme}://{host}{port}/{repository}.git"), start)?,
        reference: super::reference(text(package, "resolved_ref"))?,
        // A package may be a folder of skills.
        path: path.filter(|path| path.file_name() == &**name),
        version: commit.map(VersionMark::Commit),
    }))
}

/// `installed` with the links that the `original` has, where apm has pointed them at its own clone of the package.
pub fn without_module_links(installed: &str, original: &str) -> String {
    let target = |rest: &'_ str| rest.find([')', '#', '\n']).unwrap_or(rest.len());
    let originals: BTreeSet<&str> = original.split("](").skip(1).map(|rest| &rest[..target(rest)]).collect();
    let restore = |(at, part): (usize, &str)| {
        let (link, rest) = part.split_at(if at == 0 { 0 } else { target(part) });
        let Some((_, in_clone)) = link.split_once("/apm_modules/") else { return part.to_owned() };
        let tails = originals
            .iter()
            .filter(|old| old.starts_with("../"))
            .map(|old| (old.trim_start_matches("../"), old));
        let same = tails
            .filter(|(tail, _)| in_clone.ends_with(&format!("/{tail}")))
            .max_by_key(|(tail, _)| tail.len());
        [same.map_or(link, |(_, old)| old), rest].concat()
    };
    installed.split("](").enumerate().map(restore).collect::<Vec<_>>().join("](")
}
