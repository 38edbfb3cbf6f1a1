//! `convert`: turns a single-file skill into the folder that every agent reads.

use std::fs;

use super::change::{Scope, Synced, Transaction};
use crate::config::ai::Source;
use crate::error::{Error, IoContext, Result};
use crate::input::Input;
use crate::name::RelPath;
use crate::project::Project;
use crate::resolve::{Reach, Resolver};
use crate::skill::front_matter::State;
use crate::skill::{Form, MANIFEST, Selection, Skill};
use crate::source::Home;
use crate::sync::Mode;
use crate::text::{SourceFile, Span};
use crate::yaml::edit::{Edit, Key};
use crate::yaml::{self, Node};

/// Moves the local single-file skill `name` into a folder beside it, and syncs if agents are set.
/// Returns its new file.
pub fn convert(project: &Project, name: &str) -> Result<(RelPath, Synced)> {
    let mut transaction = Transaction::begin(project)?;
    let project = transaction.project.clone();
    let resolved = Resolver::new(&project)?.one(name, Reach::Catalog)?;
    let (skill, root) = (&resolved.skill, &project.disk.root);
    let (Home::Local { path, .. }, Form::Markdown | Form::Yaml) = (&resolved.home, skill.form) else {
        return Err(Error::usage(format!("`{name}` is not a single-file skill of this project")));
    };
    let folder = path.parent().child(&skill.name).map_err(Error::content)?;
    let file = folder.join(MANIFEST);
    if fs::symlink_metadata(folder.under(root.path())).is_ok() {
        return Err(Error::content(format!("{folder} already exists")).hint("move it away first"));
    }
    if project.disk.leaves_out(path) && !project.disk.leaves_out(&file) {
        return Err(Error::content(format!("{path} is ignored by git, and {file} would not be"))
            .hint(format!("ignore {folder} first")));
    }
    let text = as_manifest(skill);
    let (twin, problems) =
        Skill::read(skill.name.clone(), Form::Folder, &SourceFile::new(&*file, text.clone()));
    if !problems.is_empty() || twin.body() != skill.body() || twin.inputs.len() != skill.inputs.len() {
        return Err(Error::caused_by(format!("`{name}` would not read the same as a folder"), problems)
            .hint("convert it by hand"));
    }
    for (at, _) in project
        .files
        .ai
        .entries
        .iter()
        .enumerate()
        .filter(|(_, entry)| entry.source == Source::Path(path.clone()))
    {
        project.refuse_if_locked("ai.yaml")?;
        transaction.ai.edit(
            &[Key::Name("skills"), Key::Index(at), Key::Name("source"), Key::Name("path")],
            Edit::Set(Node::string(&folder)),
        )?;
    }
    let (old, new) = (root.resolve(&path.parent())?.join(path.file_name()), root.resolve(&file)?);
    let write = || {
        crate::fs::write_atomic(&new, text.as_bytes())?;
        fs::metadata(&old)
            .and_then(|old| fs::set_permissions(&new, old.permissions()))
            .doing("write", &new)?;
        transaction.ai.save()
    };
    write().inspect_err(|_| drop(fs::remove_dir_all(folder.under(root.path()))))?;
    fs::remove_file(&old).doing("remove", &old)?;
    Ok((file, transaction.finish(Scope::Batch(std::slice::from_ref(&skill.name)), Mode::Write)?))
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
        key != "metadata" && !crate::skill::YAML_KEYS.contains(&key) && !Selection::KEYS.contains(&key)
    });
    let header = Node::map(head.into_iter().chain(others).chain(group("metadata", metadata)));
    format!("---\n{}{}---\n{}", comments(&skill.file.text, root), yaml::block(&header), skill.body())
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

/// The comments of a YAML text, a line each.
fn comments(text: &str, root: &Node) -> String {
    fn scalars(node: &Node, spans: &mut Vec<Span>) {
        spans.extend(node.text().map(|_| node.span.clone()));
        node.items().iter().for_each(|item| scalars(item, spans));
        for entry in node.entries() {
            spans.push(entry.key_span.clone());
            scalars(&entry.value, spans);
        }
    }
    let mut spans = vec![];
    scalars(root, &mut spans);
    let comment = |(start, line): (usize, &str)| {
        let (at, _) =
            line.match_indices('#').find(|(at, _)| !spans.iter().any(|span| span.contains(&(start + at))))?;
        Some(format!("{}\n", line[at..].trim_end()))
    };
    crate::text::lines(text).filter_map(comment).collect()
}
