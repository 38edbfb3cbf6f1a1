//! `convert`: turns a single-file skill into the folder that every agent reads.

use super::sync_report::SyncReport;
use super::transaction::{SyncScope, Transaction};
use crate::common::{Error, FileWrite, RelPath, Result, TextFile, fs};
use crate::config::EntrySource;
use crate::format::skill::front_matter::HeaderState;
use crate::format::skill::{SelectionKeys, YAML_KEYS};
use crate::format::{Edit, Input, Key, Node, SKILL_MD, Skill, SkillForm, yaml};
use crate::project::Project;
use crate::resolve::{Reach, Resolver};
use crate::sync::SyncMode;

/// Moves the local single-file skill `name` into a folder beside it, and syncs if agents are set.
/// Returns its new file.
pub fn convert(project: &Project, name: &str) -> Result<(RelPath, SyncReport)> {
    let mut transaction = Transaction::begin(project, SyncMode::Write)?;
    let project = transaction.project.clone();
    let resolved = Resolver::new(&project)?.one(name, Reach::Catalog)?;
    let (skill, root) = (&resolved.skill, &project.disk.root);
    let (Some((path, _)), SkillForm::Markdown | SkillForm::Yaml) =
        (resolved.files.local().filter(|_| !resolved.files.is_inherited()), skill.form)
    else {
        return Err(Error::usage(format!("`{name}` is not a single-file skill of this project")));
    };
    if skill.body.source.is_spliced() {
        return Err(Error::content(format!(
            "the includes of `{name}` would not read the same from a folder"
        ))
        .hint("convert it by hand"));
    }
    let folder = path.parent().child(&skill.name).map_err(Error::content)?;
    let file = folder.join(SKILL_MD);
    check_destination(&project, path, &file)?;
    let mut old = FileWrite::read(root, path.clone())?;
    let now = fs::to_source(String::new(), Ok(old.before.as_deref().unwrap_or_default()));
    if now.is_ok_and(|now| now.text != skill.file.text) {
        return Err(Error::content(format!("{path} was edited while navyk was at work"))
            .hint("run the command again"));
    }
    let text = as_skill_md(skill);
    let (twin, problems) =
        Skill::read(skill.name.clone(), SkillForm::Folder, &TextFile::new(&*file, text.clone()));
    if !problems.is_empty() || twin.body() != skill.body() || twin.inputs.len() != skill.inputs.len() {
        return Err(Error::caused_by(format!("`{name}` would not read the same as a folder"), problems)
            .hint("convert it by hand"));
    }
    // Whatever would stop the sync has to stop the move, which comes before it.
    let scope = SyncScope::Batch(std::slice::from_ref(&skill.name));
    let lock = transaction.lock.clone();
    transaction.plan(scope)?;
    transaction.lock = lock;
    for (at, entry) in project.settings.ai.entries.iter().enumerate() {
        if entry.source == EntrySource::Path(path.clone()) {
            let key = [Key::Name("skills"), Key::Index(at), Key::Name("source"), Key::Name("path")];
            transaction.ai.edit(&key, Edit::Set(Node::string(&folder)))?;
        }
    }
    old.after = None;
    let new = FileWrite { like: Some(root.resolve(path)?), ..FileWrite::new(file.clone(), text) };
    transaction.moved_file = Some([new, old]);
    transaction.save()?;
    drop(transaction);
    Ok((file, Transaction::begin(&project, SyncMode::Write)?.finish(scope)?))
}

/// The `new` file's folder must be free, and git must see that file exactly if it sees the `old` one.
fn check_destination(project: &Project, old: &RelPath, new: &RelPath) -> Result<()> {
    let folder = new.parent();
    if folder.under(project.root()).symlink_metadata().is_ok() {
        return Err(Error::content(format!("{folder} already exists")).hint("move it away first"));
    }
    match (project.disk.is_ignored(old)?, project.disk.is_ignored(new)?) {
        (true, false) => Err(Error::content(format!("{old} is ignored by git, and {new} would not be"))
            .hint(format!("ignore {folder} first"))),
        (false, true) => {
            Err(Error::content(format!("git would ignore {new}, so no clone would have the skill"))
                .hint(format!("rename the skill, or add `!/{folder}/` to .gitignore")))
        }
        _ => Ok(()),
    }
}

fn as_skill_md(skill: &Skill) -> String {
    let root = &skill.header.root;
    let stated =
        |key, fallback: &str| (key, root.get(key).cloned().unwrap_or_else(|| Node::string(fallback)));
    let head = [stated("name", &skill.name), stated("description", &skill.description)];
    if skill.form == SkillForm::Markdown {
        let added = if skill.header.state == HeaderState::Absent {
            format!("---\n{}---\n", yaml::block(&Node::map(head)))
        } else {
            String::new()
        };
        return added + &skill.file.text;
    }
    let (mut header, mut metadata, mut selection) = (head.to_vec(), vec![], vec![]);
    metadata.extend(root.entry("title").map(pair));
    for entry in root.entries() {
        match &*entry.key {
            "metadata" => metadata.extend(entry.value.entries().iter().map(pair)),
            key if SelectionKeys::KEYS.contains(&key) => selection.push(pair(entry)),
            key if YAML_KEYS.contains(&key) => {}
            _ => header.push(pair(entry)),
        }
    }
    let inputs = skill.inputs.iter().map(|input| (&*input.name, declaration(root, input))).collect();
    push_unless_empty(&mut metadata, "inputs", inputs);
    push_unless_empty(&mut metadata, "navyk", selection);
    push_unless_empty(&mut header, "metadata", metadata);
    let comments: String =
        yaml::comments(&skill.file.text, root).into_iter().map(|(_, comment)| comment + "\n").collect();
    format!("---\n{comments}{}---\n{}", yaml::block(&Node::map(header)), skill.body())
}

fn pair(entry: &yaml::MapEntry) -> (&str, Node) {
    (&entry.key, entry.value.clone())
}

fn push_unless_empty<'k>(map: &mut Vec<(&'k str, Node)>, key: &'k str, entries: Vec<(&str, Node)>) {
    if !entries.is_empty() {
        map.push((key, Node::map(entries)));
    }
}

/// An input's declaration as a mapping without its name, whichever form it had.
fn declaration(root: &Node, input: &Input) -> Node {
    let inputs = root.get("inputs");
    let in_list =
        || inputs?.items().iter().find(|item| item.get("name").and_then(Node::text) == Some(&input.name));
    match inputs.and_then(|inputs| inputs.get(&input.name)).or_else(in_list).filter(|spec| spec.is_map()) {
        Some(spec) => Node::map(spec.entries().iter().filter(|entry| entry.key != "name").map(pair)),
        None => Node::map([("type", Node::string(input.kind.name()))]),
    }
}
