//! `convert`: turns a single-file skill into the folder that every agent reads.

use std::fs;

use super::synced::Synced;
use super::transaction::{Scope, Transaction};
use crate::common::write_lock::FileWrite;
use crate::common::{Error, RelPath, Result, SourceFile};
use crate::config::ai::EntrySource;
use crate::format::input::Input;
use crate::format::skill::front_matter::State;
use crate::format::skill::{Form, MANIFEST, Selection, Skill};
use crate::format::yaml::edit::{Edit, Key};
use crate::format::yaml::{self, Node};
use crate::project::Project;
use crate::resolve::{Reach, Resolver};
use crate::sync::Mode;

/// Moves the local single-file skill `name` into a folder beside it, and syncs if agents are set.
/// Returns its new file.
pub fn convert(project: &Project, name: &str) -> Result<(RelPath, Synced)> {
    let mut transaction = Transaction::begin(project, Mode::Write)?;
    let project = transaction.project.clone();
    let resolved = Resolver::new(&project)?.one(name, Reach::Catalog)?;
    let (skill, root) = (&resolved.skill, &project.disk.root);
    let (Some((path, _)), Form::Markdown | Form::Yaml) = (resolved.home.local(), skill.form) else {
        return Err(Error::usage(format!("`{name}` is not a single-file skill of this project")));
    };
    let folder = path.parent().child(&skill.name).map_err(Error::content)?;
    let file = folder.join(MANIFEST);
    if fs::symlink_metadata(folder.under(root.path())).is_ok() {
        return Err(Error::content(format!("{folder} already exists")).hint("move it away first"));
    }
    match (project.disk.is_ignored(path)?, project.disk.is_ignored(&file)?) {
        (true, false) => {
            return Err(Error::content(format!("{path} is ignored by git, and {file} would not be"))
                .hint(format!("ignore {folder} first")));
        }
        (false, true) => {
            return Err(Error::content(format!("git would ignore {file}, so no clone would have the skill"))
                .hint(format!("rename the skill, or add `!/{folder}/` to .gitignore")));
        }
        _ => {}
    }
    let mut old = FileWrite::read(root, path.clone())?;
    if crate::common::fs::to_source(String::new(), Ok(old.before.as_deref().unwrap_or_default()))
        .is_ok_and(|now| now.text != skill.file.text)
    {
        return Err(Error::content(format!("{path} was edited while navyk was at work"))
            .hint("run the command again"));
    }
    let text = as_manifest(skill);
    let (twin, problems) =
        Skill::read(skill.name.clone(), Form::Folder, &SourceFile::new(&*file, text.clone()));
    if !problems.is_empty() || twin.body() != skill.body() || twin.inputs.len() != skill.inputs.len() {
        return Err(Error::caused_by(format!("`{name}` would not read the same as a folder"), problems)
            .hint("convert it by hand"));
    }
    // Whatever would stop the sync has to stop the move, which comes before it.
    let scope = Scope::Batch(std::slice::from_ref(&skill.name));
    let lock = transaction.lock.clone();
    transaction.plan(scope)?;
    transaction.lock = lock;
    for (at, _) in project
        .files
        .ai
        .entries
        .iter()
        .enumerate()
        .filter(|(_, entry)| entry.source == EntrySource::Path(path.clone()))
    {
        transaction.ai.edit(
            &[Key::Name("skills"), Key::Index(at), Key::Name("source"), Key::Name("path")],
            Edit::Set(Node::string(&folder)),
        )?;
    }
    old.after = None;
    let new = FileWrite {
        path: file.clone(),
        before: None,
        after: Some(text.into_bytes()),
        like: Some(root.resolve(path)?),
    };
    transaction.moved_file = Some([new, old]);
    transaction.save()?;
    drop(transaction);
    Ok((file, Transaction::begin(&project, Mode::Write)?.finish(scope)?))
}

fn as_manifest(skill: &Skill) -> String {
    let root = &skill.header.root;
    let stated =
        |key, fallback: &str| (key, root.get(key).cloned().unwrap_or_else(|| Node::string(fallback)));
    let head = [stated("name", &skill.name), stated("description", &skill.description)];
    if skill.form == Form::Markdown {
        let added = if skill.header.state == State::Absent {
            format!("---\n{}---\n", yaml::block(&Node::map(head)))
        } else {
            String::new()
        };
        return added + &skill.file.text;
    }
    let those = |is_wanted: &dyn Fn(&str) -> bool| -> Vec<(&str, Node)> {
        root.entries()
            .iter()
            .filter(|entry| is_wanted(&entry.key))
            .map(|entry| (&*entry.key, entry.value.clone()))
            .collect()
    };
    let group = |key, entries: Vec<(&str, Node)>| (!entries.is_empty()).then(|| (key, Node::map(entries)));
    let inputs = skill.inputs.iter().map(|input| (&*input.name, declaration(root, input))).collect();
    let mut metadata = those(&|key| key == "title");
    metadata.extend(
        root.get("metadata")
            .map_or(&[][..], Node::entries)
            .iter()
            .map(|entry| (&*entry.key, entry.value.clone())),
    );
    metadata.extend(
        group("inputs", inputs)
            .into_iter()
            .chain(group("navyk", those(&|key| Selection::KEYS.contains(&key)))),
    );
    let others = those(&|key| {
        key != "metadata"
            && !crate::format::skill::YAML_KEYS.contains(&key)
            && !Selection::KEYS.contains(&key)
    });
    let header = Node::map(head.into_iter().chain(others).chain(group("metadata", metadata)));
    let comments: String =
        yaml::comments(&skill.file.text, root).into_iter().map(|(_, comment)| comment + "\n").collect();
    format!("---\n{comments}{}---\n{}", yaml::block(&header), skill.body())
}

/// An input's declaration as a mapping without its name, whichever form it had.
fn declaration(root: &Node, input: &Input) -> Node {
    let inputs = root.get("inputs");
    let in_list =
        || inputs?.items().iter().find(|item| item.get("name").and_then(Node::text) == Some(&input.name));
    match inputs.and_then(|inputs| inputs.get(&input.name)).or_else(in_list).filter(|spec| spec.is_map()) {
        Some(spec) => Node::map(
            spec.entries()
                .iter()
                .filter(|entry| entry.key != "name")
                .map(|entry| (&*entry.key, entry.value.clone())),
        ),
        None => Node::map([("type", Node::string(input.kind.name()))]),
    }
}
