//! `init` and `new`: starting points, which never replace a file.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use super::add::{AddOptions, typed_source};
use super::register;
use super::sync_report::SyncReport;
use super::transaction::{SyncScope, Transaction};
use crate::common::{Error, FileWrite, RelPath, Result, SkillName, WriteLock, name, words};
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
    pub written: Vec<String>,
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
    if let Some(base) = &options.extends {
        extend(&mut transaction, base)?;
    }
    transaction.add_agents(&options.agents)?;
    let future = transaction.preview();
    let old = &transaction.project.settings.navyk;
    let is_new_base = options.extends.is_some() && old.extends.is_none() && old.extends_path.is_none();
    let inherited =
        if is_new_base { inherited(&future, &mut transaction.announced)? } else { BTreeMap::new() };
    let (registrations, mut notes) = register::plan(&future, options.mcp, options.hook)?;
    let own = [&transaction.ai, &transaction.navyk].map(|edit| (edit, edit.path.to_string()));
    let edits = own.into_iter().chain(registrations.iter().map(|file| (&file.edit, file.shown.clone())));
    let written = edits.filter(|(edit, _)| edit.is_changed()).map(|(_, shown)| shown).collect();
    let (inside, elsewhere): (Vec<_>, Vec<_>) =
        registrations.into_iter().partition(|file| file.folder.is_none());
    transaction.others = inside.into_iter().map(|file| file.edit).collect();
    if let (Some(above), false) = (project.above(), transaction.ai.exists() || options.extends.is_some()) {
        let way = above.disk.shown_root.trim_end_matches('/').to_owned();
        notes.push(format!("this is a project of its own, inside the one at {way}; `navyk init --extends {way}` inherits from that"));
    }
    let sync = match options.extends.is_some() || !options.agents.is_empty() || transaction.is_in_merge()? {
        true => Some(transaction.finish(SyncScope::Everything)?),
        false => transaction.save().map(|_| None)?,
    };
    for register::Registration { folder, edit, .. } in elsewhere {
        folder
            .iter()
            .try_for_each(|folder| WriteLock::begin(folder, &project.options)?.commit(&[edit.to_write()]))?;
    }
    if let count @ 1.. = crate::sync::unmanaged_skills(project).unwrap_or_default().len() {
        notes.push(format!(
            "the agents' folders have {} that navyk did not write; `navyk adopt` takes over",
            words::count(count, "skill")
        ));
    }
    Ok(Initialised { written, notes, inherited, sync })
}

/// The agents that the project, or for a user's own set their home, shows signs of, unless it has agents already.
pub fn likely_agents(project: &Project) -> Vec<&'static Agent> {
    let has_signs = |agent: &&Agent| match &project.layout().home {
        Some(home) => {
            home.0.join(format!(".{}", agent.name)).is_dir()
                || home.expand(&format!("$XDG_CONFIG_HOME/{}", agent.name)).is_dir()
        }
        None => {
            let own = format!(".{}/", agent.name);
            agent
                .signs
                .iter()
                .copied()
                .chain([&*own])
                .any(|sign| sign != format!("{FOLDER}/") && project.disk.has(sign))
        }
    };
    let has_agents = Resolver::lenient(project).is_ok_and(|resolver| resolver.agents().is_some());
    if has_agents { vec![] } else { Agent::ALL.iter().filter(has_signs).collect() }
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
    let (settings, place) =
        (&project.settings.navyk, crate::common::fs::from(&base.start, base.source.as_ref()));
    if let Some((way, place)) = &settings.extends_path {
        let error = Error::content(format!("the project already extends {way}"))
            .hint(format!("change it at {place}"));
        return if way.trim_end_matches('/') == base.source.trim_end_matches('/') {
            Ok(())
        } else {
            Err(error)
        };
    }
    let way = dunce::canonicalize(place).map(|real| typed_source::relative(project.root(), &real));
    if let (Ok(way), None, None) = (way, &base.reference, &settings.extends)
        && project.beside(&way).is_ok()
    {
        return transaction
            .navyk
            .edit(&[Key::Name("extends")], Edit::Set(Node::map([("path", Node::string(&way))])));
    }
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

/// Creates a local skill, with an example of `triggers` if asked. It goes into `folder`, or else
/// among the project's skills. Returns its file.
pub fn new_skill(project: &Project, name: &str, folder: Option<&Path>, triggers: bool) -> Result<RelPath> {
    let name = &*name::for_new_skill(name)?;
    let (writer, project) = (project.begin_writing()?, project.reread());
    let folder = match folder {
        None => project.layout().skills.clone(),
        Some(folder) => {
            project.disk.root.relative(&super::export::real_place(&project, folder)?).ok_or_else(|| {
                Error::usage(format!("{} is not a folder of this project", folder.display()))
                    .hint("start there, with `-C`")
            })?
        }
    };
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
