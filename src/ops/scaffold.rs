//! `init` and `new`: starting points, which never replace a file.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::add::{AddOptions, typed_source};
use super::register;
use super::sync_report::SyncReport;
use super::transaction::{SyncScope, Transaction};
use crate::common::{Error, FileWrite, RelPath, Result, SkillName, name};
use crate::config::{Agent, FOLDER, Lock};
use crate::format::skill::discover;
use crate::format::{Capabilities, Edit, Key, Node, SKILL_MD, yaml};
use crate::project::Project;
use crate::resolve::{Reach, ResolvedSkill, Resolver, SkillQuery};
use crate::source::VerifyScope;
use crate::source::git::GitSource;
use crate::sync::SyncMode;

const AI_TEMPLATE: &str = "\
# This repository's skills and their settings. `navyk add` and `navyk set` edit this file.
#
# An entry looks like this:
#
#   - source: {name: review}
#     settings:
#       instructions: Check that every change has a test.
#       inputs: {focus: security}
skills:
";

const TRIGGERS: &str = "  navyk:
    priority: 50
    triggers:
      - words: a phrase that calls for it, another phrase
        confidence: 0.8
";

/// What [`init`] sets up beyond ai.yaml.
#[derive(Clone, Debug, Default)]
pub struct InitOptions {
    /// Agents to add to navyk.yaml.
    pub agents: Vec<&'static Agent>,
    /// A repository to inherit skills and settings from, in any form that `add` takes.
    pub extends: Option<AddOptions>,
    /// Register the MCP server with the project's agents.
    pub mcp: bool,
    /// Register the prompt hook with them.
    pub hook: bool,
}

/// The outcome of [`init`].
#[derive(Clone, Debug, Default, Serialize)]
pub struct Initialised {
    /// The files that were created or added to.
    pub written: Vec<RelPath>,
    /// What the user still has to do in an agent.
    pub notes: Vec<String>,
    /// What each skill of a new base brings beyond text.
    pub inherited: BTreeMap<SkillName, Capabilities>,
    /// The sync that followed, if there was anything to sync.
    pub sync: Option<SyncReport>,
}

/// Creates ai.yaml unless it is there, and adds what `options` ask for. Nothing that is set is replaced.
pub fn init(project: &Project, options: &InitOptions) -> Result<Initialised> {
    let mut transaction = Transaction::begin(project, SyncMode::Write)?;
    if !transaction.ai.exists() {
        transaction.ai.text = AI_TEMPLATE.to_owned();
    }
    transaction.add_agents(&options.agents)?;
    if let Some(base) = &options.extends {
        extend(&mut transaction, base)?;
    }
    let future = transaction.preview();
    let is_new_base = options.extends.is_some() && transaction.project.settings.navyk.extends.is_none();
    let inherited =
        if is_new_base { inherited(&future, &mut transaction.announced)? } else { BTreeMap::new() };
    let (registrations, notes) = register::plan(&future, options.mcp, options.hook)?;
    let file_edits = [&transaction.ai, &transaction.navyk].into_iter().chain(&registrations);
    let written = file_edits
        .filter(|file_edit| file_edit.is_changed())
        .map(|file_edit| file_edit.path.clone())
        .collect();
    transaction.others = registrations;
    let sync = match options.extends.is_some() || !options.agents.is_empty() || transaction.is_in_merge()? {
        true => Some(transaction.finish(SyncScope::Everything)?),
        false => transaction.save().map(|_| None)?,
    };
    Ok(Initialised { written, notes, inherited, sync })
}

/// What each skill of the base brings. Their pins go into `announced`.
fn inherited(project: &Project, announced: &mut Lock) -> Result<BTreeMap<SkillName, Capabilities>> {
    let resolver = Resolver::new(project)?;
    let resolution = resolver.resolve(SkillQuery::all(Reach::Declared, VerifyScope::AllFiles));
    let old = project.settings.sound_lock()?;
    let is_new = |resolved: &&Arc<ResolvedSkill>| {
        resolved.files.is_inherited() && old.get(&resolved.skill.name).is_none()
    };
    resolver.add_pins(announced, resolution.skills.iter().filter(is_new));
    let mut capabilities = BTreeMap::new();
    for resolved in resolution.skills.iter().filter(|resolved| resolved.files.is_inherited()) {
        let skill = &resolved.skill;
        capabilities.insert(
            skill.name.clone(),
            Capabilities::of(skill, resolved.files.pinned_files(), resolved.folder()),
        );
    }
    Ok(capabilities)
}

fn extend(transaction: &mut Transaction, base: &AddOptions) -> Result<()> {
    let project = &transaction.project;
    let (typed, within) = typed_source::parse(project, base)?;
    let Some(repo) = typed.repo() else {
        return Err(Error::usage(format!("`{}` is not another git repository", base.source)));
    };
    project.trust.grant(repo);
    transaction.typed_source = Some(repo.clone());
    Resolver::of_environment(project)?.check_allowed(repo)?;
    project.settings.navyk.allow.iter().try_for_each(|list| list.check(repo))?;
    let (reference, path) = within.settle(|| typed.versions(), base.reference.as_deref())?;
    if !path.is_root() && *path != *FOLDER {
        return Err(Error::usage("a base is a whole repository, not a folder of one"));
    }
    let version = GitSource::new(&project.fetcher, repo.clone()).fixed_at(&reference.unwrap_or_default());
    let source = version.map_err(Error::callers_fault)?.path(&RelPath::fixed(FOLDER));
    match &project.settings.navyk.extends {
        Some((old, _)) if *old == source => Ok(()),
        Some((old, place)) => {
            Err(Error::content(format!("the project already extends {} at {}", old.repo, old.reference))
                .hint(format!("change it at {place}")))
        }
        None => {
            let fields = source.fields().into_iter().filter(|(key, _)| *key != "path");
            transaction.navyk.edit(&[Key::Name("extends")], Edit::Set(Node::map(fields)))
        }
    }
}

/// Creates a local skill, with an example of `triggers` if asked. Returns its file.
pub fn new_skill(project: &Project, name: &str, triggers: bool) -> Result<RelPath> {
    let name = &*name::for_new_skill(name)?;
    let (writer, project) = (project.begin_writing()?, project.reread());
    let folder = project.layout().skills.clone();
    project.disk.require_on_disk(&folder)?;
    let skills = discover::discover(&*project.disk, &folder).skills;
    if let Some(skill) = skills.iter().find(|skill| name::fold(&skill.name) == name::fold(name)) {
        return Err(Error::content(format!("{} already exists", skill.file()))
            .hint("edit it, or choose another name"));
    }
    let folder = folder.child(name).map_err(Error::usage)?;
    if let Some(member) = skills.iter().find(|skill| skill.path.lies_in(&folder)) {
        let message = format!("{folder} is a group, and a skill there would hide `{}`", member.name);
        return Err(Error::content(message).hint("choose another name"));
    }
    let path = folder.join(SKILL_MD);
    let text = format!(
        "---
name: {}
description: Says what this skill does. Use when the situation that it is for comes up.
metadata:
  inputs:
    target:
      type: string
      description: The file or folder to work on
{}---
<< if target >>
Work on {{{{ target }}}}.
<< else >>
Work on the whole repository.
<< endif >>

1. Replace these steps with what the agent should do.
2. Say what it should check.
3. Say what it should report.
",
        yaml::scalar(name),
        if triggers { TRIGGERS } else { "" },
    );
    writer.commit(&[FileWrite::new(path.clone(), text)])?;
    Ok(path)
}
