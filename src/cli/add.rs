//! `navyk add`. It also takes the flags of `npx skills add`, so that a pack's README holds for navyk too.

use std::collections::BTreeMap;

use clap::Args;
use console::style;

use super::output::{bold, plain};
use super::sync::{AllowUnlistedArg, ForceArg, aftermath};
use super::{GlobalArgs, ask, complete, output, report};
use crate::common::{Error, Result, Rule, SpecialCase, escape, words};
use crate::config::Agent;
use crate::format::versions::VersionRange;
use crate::ops::{
    self, AddOptions, Added, AddedSkill, CompletionKind, LeftOut, SkillChoice, SourceContents, SourceSkill,
};

#[derive(Args)]
#[command(
    override_usage = "navyk add [OPTIONS] <SOURCE>",
    after_help = "Examples:\n  navyk add issue-summary\n  navyk add github:acme/skills --skill release-notes --ref v2\n  \
                  navyk add https://github.com/acme/skills/tree/main/skills/release-notes\n  \
                  navyk add github:acme/marketplace --plugin reviews"
)]
pub struct Add {
    /// A catalog name, org/repo, github:org/repo, org/repo@skill, a git URL, a folder's web URL, or a path
    #[arg(add = complete::names(CompletionKind::Addable), required_unless_present_any = ["skills", "agents"])]
    source: Option<String>,
    /// Skills to take; a `*` in a name stands for any text
    #[arg(short, long = "skill", value_name = "NAME", num_args = 1.., conflicts_with_all = ["all", "list"])]
    skills: Vec<String>,
    /// Look only in this folder of the source
    #[arg(long)]
    path: Option<String>,
    /// Take the skills of this plugin of the source's marketplace, wherever it lies
    #[arg(long, value_name = "NAME", conflicts_with = "path")]
    plugin: Option<String>,
    /// Take every skill; same-named and broken ones are skipped and counted
    #[arg(long, conflicts_with = "list")]
    all: bool,
    /// Ask nothing: without --skill, take every skill
    #[arg(short, long)]
    yes: bool,
    /// Do not add the skills that these require, or whose files they name
    #[arg(long)]
    no_deps: bool,
    /// A branch, a tag or a commit [default: the default branch]
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,
    /// Follow the highest tag in this range, such as '^1.2'
    #[arg(long, value_name = "RANGE", conflicts_with = "reference", value_parser = VersionRange::parse)]
    version: Option<VersionRange>,
    /// Call the skill by another name
    #[arg(long = "as", value_name = "NAME")]
    rename: Option<String>,
    /// Also fill these agents' folders, from now on
    #[arg(short, long = "agent", value_name = "AGENT", num_args = 1.., value_delimiter = ',',
          add = clap_complete::ArgValueCandidates::new(complete::agents))]
    agents: Vec<String>,
    /// List the source's skills and plugins, and add none
    #[arg(short, long)]
    list: bool,
    /// navyk always copies, and always looks at every depth.
    #[arg(long, alias = "full-depth", hide = true, action = clap::ArgAction::Count)]
    copy: u8,
    #[command(flatten)]
    force: ForceArg,
    #[command(flatten)]
    unlisted: AllowUnlistedArg,
}

fn skill_rows(skills: &[SourceSkill]) -> String {
    let row = |skill: &SourceSkill| {
        let path = style(escape::line(&skill.path)).dim().to_string();
        vec![bold(&skill.name), path, plain(&words::brief(&skill.description, 100))]
    };
    output::table(&skills.iter().map(row).collect::<Vec<_>>())
}

fn print_contents(global: &GlobalArgs, contents: &SourceContents) -> Result<()> {
    if global.json {
        output::json(contents)?;
    } else {
        output::print(&skill_rows(&contents.skills))?;
    }
    if !global.json && !contents.plugins.is_empty() {
        let mut rows = vec![];
        for plugin in &contents.plugins {
            let source = style(escape::line(&words::brief(&escape::credentials(&plugin.source), 60)))
                .dim()
                .to_string();
            rows.push(vec![bold(&plugin.name), source, plain(&words::brief(&plugin.description, 100))]);
        }
        let gap = if contents.skills.is_empty() { "" } else { "\n" };
        output::print(&format!("{gap}Plugins, for `--plugin NAME`:\n{}", output::table(&rows)))?;
    }
    passed_over(&contents.left_out, &contents.notes);
    Ok(())
}

fn passed_over(left_out: &[LeftOut], notes: &[String]) {
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    left_out.iter().for_each(|skill| by_reason.entry(skill.reason).or_default().push(&skill.path));
    for (reason, paths) in by_reason {
        let (count, paths) = (words::count(paths.len(), reason.noun()), words::list(paths, "and"));
        output::note(&format!("left out {count}, which only `--path` takes: {paths}"));
    }
    notes.iter().for_each(|note| output::note(note));
}

fn announce(skill: &AddedSkill) {
    let commit = skill.commit.as_ref().map(|commit| format!(" at {}", commit.short())).unwrap_or_default();
    if !skill.is_new {
        output::status("Present", &format!("{}{commit}", skill.name));
        return skill.notes.iter().for_each(|line| output::status("", line));
    }
    output::status("Added", &format!("{} from {}{commit}", skill.name, skill.source));
    let mut lines = Vec::from_iter(skill.reason.iter().map(|reason| format!("because {reason}")));
    let mut inputs = vec![];
    for input in &skill.inputs {
        let remark = if input.required { ", required" } else { "" };
        inputs.push(format!("{} ({}{remark})", input.name, input.kind));
    }
    if !inputs.is_empty() {
        lines.push(format!("inputs: {}", inputs.join(", ")));
    }
    if !skill.outside.is_empty() {
        lines.push(format!("carries from outside its folder: {}", words::list(&skill.outside, "and")));
    }
    lines.extend(skill.capabilities.lines());
    lines.iter().chain(&skill.notes).chain(&skill.shadowing).for_each(|line| output::status("", line));
}

fn report_added(added: &Added) {
    added.skills.iter().for_each(announce);
    if added.dropped_credentials {
        output::note("the URL's credentials were not saved; later fetches need a git credential helper");
    }
    report::warnings(added.skills.iter().flat_map(|skill| &skill.gaps));
    super::test::changes::rerouted(&added.rerouted);
    aftermath(&added.sync);
    if added.sync.folders.is_empty() {
        output::note(super::sync::NO_AGENTS);
    }
    // A repository's translations can shadow hundreds; the closing count covers them.
    let (hidden, others): (Vec<_>, Vec<_>) =
        added.diagnostics.iter().partition(|found| found.rule == Rule::Shadowed);
    for found in hidden.into_iter().take(5).chain(others) {
        let why = if found.location.file.text.is_empty() { found.summary() } else { found.to_string() };
        output::status("Skipped", &why);
    }
    report::skipped(&added.skipped);
    passed_over(&added.left_out, &added.notes);
}

fn pick(global: &GlobalArgs, skills: &[SourceSkill]) -> Result<Vec<usize>> {
    if !ask::is_possible() {
        print_contents(global, &SourceContents { skills: skills.to_vec(), ..SourceContents::default() })?;
        return Err(Error::usage(format!("the source has {} skills", skills.len()))
            .hint("choose with `--skill NAME`, or take them all with `--all`"));
    }
    let label = |skill: &SourceSkill| {
        let is_shared = skills.iter().filter(|other| other.name == skill.name).count() > 1;
        let name: &str = if is_shared { &skill.path } else { &skill.name };
        format!("{name}: {}", words::brief(&skill.description, 200))
    };
    let chosen = ask::several("Skills to add", &skills.iter().map(label).collect::<Vec<_>>())?;
    if chosen.is_empty() { Err(Error::usage("no skill was chosen")) } else { Ok(chosen) }
}

impl Add {
    /// A source that stands after `--skill NAME` or `--agent NAME` has been taken for one more name.
    fn take_source(&mut self) -> Result<String> {
        if let Some(source) = self.source.take() {
            return Ok(source);
        }
        let lists = [&mut self.skills, &mut self.agents];
        let is_address = |word: &String| word.contains(['/', ':', '\\']) || word.starts_with('.');
        let list =
            lists.into_iter().filter(|list| list.len() > 1).max_by_key(|list| list.iter().any(is_address));
        let list = list.ok_or_else(|| {
            Error::usage("the source is missing").hint("write `navyk add SOURCE --skill NAME`")
        })?;
        Ok(list.remove(list.iter().position(is_address).unwrap_or(list.len() - 1)))
    }

    pub fn run(mut self, global: &GlobalArgs) -> Result<()> {
        let typed = self.take_source()?;
        let (source, skill) = ops::split_skill(&typed);
        self.skills.extend(skill.map(str::to_owned));
        let Err(error) = self.add_from(global, source) else { return Ok(()) };
        match error.cause.as_deref() {
            Some(SpecialCase::NotOnSourceCraft)
                if ask::is_possible() && !self.yes && !source.contains(':') =>
            {
                report::error(&error);
                if !ask::confirm(&format!("Look for {source} on GitHub?"))? {
                    return Err(Error::new(error.kind, "nothing was changed"));
                }
                self.add_from(global, &format!("github:{source}"))
            }
            _ => Err(error),
        }
    }

    fn add_from(&self, global: &GlobalArgs, source: &str) -> Result<()> {
        let project = self.unlisted.project(global)?;
        let mut options = AddOptions {
            source: source.to_owned(),
            start: global.directory.clone(),
            path: self.path.clone(),
            plugin: self.plugin.clone(),
            reference: self.reference.clone(),
            range: self.version.clone().map(|range| (range, self.skills.clone())),
            rename: self.rename.clone(),
            declines_needed: self.no_deps,
            agents: vec![],
        };
        for name in &self.agents {
            match &**name {
                "*" => options.agents.extend(Agent::ALL),
                name => options.agents.push(Agent::named(name).map_err(Error::usage)?),
            }
        }
        if self.list {
            return print_contents(global, &ops::source_contents(&project, &options)?);
        }
        let mut pick = |skills: &[SourceSkill]| pick(global, skills);
        let choice = match &self.skills[..] {
            [] if self.all || self.yes || self.plugin.is_some() => SkillChoice::All,
            [] => SkillChoice::Pick(&mut pick),
            names => SkillChoice::Named(names),
        };
        let added = ops::add(&project, &options, choice, self.force.mode())?;
        report_added(&added);
        if global.json { output::json(&added) } else { Ok(()) }
    }
}
