//! Finds the skills that a source has, and picks those that were asked for.

use std::sync::Arc;

use super::left_out::{self, LeftOut, LeftOutReason};
use super::{AddOptions, SourceSkill, plugins, typed_source};
use crate::common::{Error, RelPath, Result, Rule, SkillName, escape, fold, name, words};
use crate::format::GitRef;
use crate::format::marketplace::MARKETPLACES;
use crate::format::skill::{discover, parse_skill_path};
use crate::format::versions::{self, VersionRange, VersionTag};
use crate::format::{Repo, Skill, SkillPath};
use crate::project::Project;
use crate::resolve::precedence::Precedence;
use crate::resolve::{FailedSkill, Resolver};
use crate::source::Source;

/// The skills in one version of one source.
pub struct SourceListing {
    pub project: Project,
    pub source: Arc<dyn Source>,
    /// The repository that the user has typed. A plugin may lie in another.
    pub typed: Option<Repo>,
    /// Whether the user has named that version.
    pub is_ref_given: bool,
    /// Where the search began.
    pub start: RelPath,
    /// Shallowest first.
    skills: Vec<SkillPath>,
    left_out: Vec<(SkillPath, LeftOutReason)>,
    submodules: Vec<RelPath>,
}

/// Skills that were picked from a listing.
#[derive(Default)]
pub struct Chosen {
    /// Each with what there is to say of the choice.
    pub skills: Vec<(SkillPath, Option<String>)>,
    pub skipped: Vec<FailedSkill>,
}

/// The name that a skill gives itself, if every agent takes that.
pub fn declared_name(skill: &Skill) -> Option<SkillName> {
    name::for_new_skill(skill.declared_name()?).ok()
}

impl SourceListing {
    pub fn new(project: &Project, options: &AddOptions) -> Result<Self> {
        let (source, within) = typed_source::parse(project, options)?;
        let typed = source.repo().cloned();
        typed.iter().for_each(|repo| project.trust.grant(repo));
        let resolver = Resolver::new(project)?;
        typed.iter().try_for_each(|repo| resolver.check_allowed(repo))?;
        let (reference, mut start) = within.settle(|| source.versions(), options.reference.as_deref())?;
        if let Some(below) = &options.path {
            // Listings give paths from the source's root.
            let is_from_root = RelPath::parse(below).is_ok_and(|below| below.lies_in(&start));
            start = if is_from_root { RelPath::default() } else { start }
                .follow(below)
                .and_then(|full| parse_skill_path(&full))
                .map_err(Error::usage)?;
        }
        if MARKETPLACES.contains(&&*start) {
            start = RelPath::default();
        }
        let reference = options
            .range
            .as_ref()
            .map_or(Ok(reference), |range| highest_tag(&*source, range, &start, options).map(Some))?;
        let is_ref_given = reference.is_some();
        let source = source.at(reference).map_err(Error::callers_fault)?;
        let (source, start, mut found) = match &options.plugin {
            Some(name) => plugins::open(&resolver, source, name)?,
            None => {
                let found = source.skills(&start, options.path.is_some())?;
                (source, start, found)
            }
        };
        Ok(Self {
            left_out: left_out::take(&*source, &start, &mut found.skills)?,
            is_ref_given: is_ref_given && source.repo() == typed.as_ref(),
            project: project.clone(),
            skills: found.skills,
            submodules: found.submodules,
            source,
            typed,
            start,
        })
    }

    /// The same source, searched from its root.
    pub fn whole(&self) -> Result<Self> {
        let (start, mut skills) =
            (RelPath::default(), self.source.skills(&RelPath::default(), false)?.skills);
        Ok(Self {
            left_out: left_out::take(&*self.source, &start, &mut skills)?,
            project: self.project.clone(),
            source: self.source.clone(),
            typed: None,
            is_ref_given: false,
            submodules: vec![],
            skills,
            start,
        })
    }

    pub fn refuse_if_empty(&self, plugin: Option<&str>) -> Result<()> {
        if !self.skills.is_empty() {
            return Ok(());
        }
        let place = match (plugin, self.source.repo()) {
            (Some(name), _) => {
                return Err(
                    Error::usage(format!("the plugin `{name}` has no skill")).hints(self.submodules()?)
                );
            }
            (_, Some(repo)) if self.start.is_root() => repo.to_string(),
            (_, Some(repo)) => format!("{} in {repo}", self.start),
            (_, None) => self.start.to_string(),
        };
        let mut hints = self.submodules()?;
        hints.extend(self.left_out.iter().take(5).map(|(skill, reason)| how_to_take(skill, *reason)));
        if self.start.is_root() && !plugins::list(&*self.source).unwrap_or_default().is_empty() {
            hints.push(
                "it is a marketplace: `--list` shows its plugins, and `--plugin NAME` takes one".to_owned(),
            );
        } else if hints.is_empty() {
            hints.push(
                "a skill is a folder with a SKILL.md, and an import reads only what is committed".to_owned(),
            );
        }
        Err(Error::usage(format!("there is no skill at {place}")).hints(hints))
    }

    /// A line for each submodule.
    pub fn submodules(&self) -> Result<Vec<String>> {
        left_out::submodules(&self.project, &*self.source, &self.submodules)
    }

    pub fn left_out(&self) -> Vec<LeftOut> {
        self.left_out
            .iter()
            .map(|(skill, reason)| LeftOut { path: skill.path.clone(), reason: *reason })
            .collect()
    }

    /// Sets `skill` aside as internal, unless its own path was asked for. Says whether it did.
    pub fn leave_out_internal(&mut self, skill: &SkillPath) -> bool {
        if skill.path != self.start {
            self.skills.retain(|other| other.path != skill.path);
            self.left_out.push((skill.clone(), LeftOutReason::Internal));
        }
        skill.path != self.start
    }

    /// Each of `skills`, as far as its text can be read.
    fn read(&self, skills: &[SkillPath]) -> Result<Vec<Option<Skill>>> {
        let texts = self.source.texts(&skills.iter().map(SkillPath::file).collect::<Vec<_>>())?;
        let read = |(located, text): (&SkillPath, Option<_>)| {
            Some(Skill::read(located.name.clone(), located.form, &text?).0)
        };
        Ok(skills.iter().zip(texts).map(read).collect())
    }

    /// Reads `skills`, sets the internal ones aside, and gives the others under the names that they declare.
    fn look_into(&mut self, skills: Vec<SkillPath>) -> Result<Vec<(SkillPath, String)>> {
        let mut offered = vec![];
        for (skill, mut located) in self.read(&skills)?.into_iter().zip(skills) {
            if !(skill.as_ref().is_some_and(Skill::is_internal) && self.leave_out_internal(&located)) {
                let declared =
                    skill.as_ref().and_then(declared_name).filter(|_| self.source.repo().is_some());
                located.name = declared.unwrap_or(located.name);
                offered.push((located, skill.map(|skill| skill.description).unwrap_or_default()));
            }
        }
        Ok(offered)
    }

    /// What the source offers. Twins and builds for other agents are not among that.
    pub fn offers(&mut self) -> Result<Vec<(SkillPath, SourceSkill)>> {
        let described = self.look_into(self.skills.clone())?;
        let mut distinct = std::collections::HashSet::new();
        for group in discover::by_name(described.iter().map(|(located, _)| located.clone()).collect()) {
            let Some(Precedence { winner, tied, hidden }) = self.decide(group)?.map(|found| found.outcome)
            else {
                continue;
            };
            distinct.extend([vec![winner], tied, hidden].concat().into_iter().map(|located| located.path));
        }
        let offer = |(located, description): (SkillPath, String)| {
            let skill = SourceSkill { name: located.name.clone(), path: located.path.clone(), description };
            (located, skill)
        };
        Ok(described.into_iter().filter(|(located, _)| distinct.contains(&located.path)).map(offer).collect())
    }

    /// The name that all of the skills have, if they have but one.
    pub fn only_name(&self) -> Option<String> {
        let first = &self.skills.first()?.name;
        self.skills.iter().all(|located| located.name == *first).then(|| first.to_string())
    }

    /// The skills whose folders are called `name`.
    pub fn in_folders_named(&self, name: &str) -> Vec<SkillPath> {
        self.skills.iter().filter(|located| *located.name == *name).cloned().collect()
    }

    /// The skill whose folder has this name, else whose front matter has.
    pub fn named(&mut self, name: &str) -> Result<(SkillPath, Option<String>)> {
        let mut found = self.in_folders_named(name);
        if found.is_empty() {
            let has_name =
                |skill: &Skill| skill.declared_name().is_some_and(|declared| fold(declared) == fold(name));
            let skills = self.skills.iter().zip(self.read(&self.skills)?);
            found.extend(
                skills
                    .filter(|(_, skill)| skill.as_ref().is_some_and(has_name))
                    .map(|(located, _)| located.clone()),
            );
        }
        if found.len() > 1 {
            found = self.look_into(found)?.into_iter().map(|(located, _)| located).collect();
        }
        match self.decide(found.clone())? {
            Some(found) if found.outcome.tied.is_empty() => Ok((found.outcome.winner, found.note)),
            Some(_) => Err(Error::usage(format!("several skills are called `{name}`"))
                .details(found.iter().map(|located| located.path.to_string()))
                .hint("choose one with `--path`")),
            None => Err(self.not_offered(name)),
        }
    }

    pub fn not_offered(&self, name: &str) -> Error {
        let set_aside = self.left_out.iter().find(|(skill, _)| *skill.name == *name);
        let hint = set_aside.map(|(skill, reason)| how_to_take(skill, *reason));
        let hint =
            hint.or_else(|| words::did_you_mean(name, self.skills.iter().map(|located| &*located.name)));
        Error::usage(format!("the source offers no skill `{name}`"))
            .hint(hint.unwrap_or_else(|| "`--list` shows its skills".to_owned()))
            .hints(self.submodules().unwrap_or_default())
    }

    /// The winner of each name that `fits`, and the others with the reason that they are left.
    pub fn all(&mut self, fits: impl Fn(&str) -> bool) -> Result<Chosen> {
        let groups =
            discover::by_name(self.skills.iter().filter(|located| fits(&located.name)).cloned().collect());
        let (lone, shared): (Vec<_>, Vec<_>) = groups.partition(|group| group.len() == 1);
        // Folders that share a name, such as `skill`, may hold skills that do not.
        let shared = if shared.is_empty() { vec![] } else { self.look_into(shared.concat())? };
        let mut skills = lone.concat();
        skills.extend(shared.into_iter().map(|(located, _)| located));
        let mut chosen = Chosen::default();
        let mut skip = |located: &SkillPath, rule, why: &str, other: &SkillPath| {
            let found =
                self.source.location(located).report(rule, format!("{} {why} {}", located.path, other.path));
            let found =
                found.help(format!("`--path {} --as NAME` imports it", escape::shell_word(&located.path)));
            chosen.skipped.push(FailedSkill::new(located.name.clone(), vec![found]));
        };
        for group in discover::by_name(skills) {
            let Some(found) = self.decide(group)? else { continue };
            let Precedence { winner, tied, hidden } = found.outcome;
            if let Some(second) = tied.first() {
                skip(&winner, Rule::DuplicateName, "has the same name as", second);
                for located in tied.iter().chain(&hidden) {
                    skip(located, Rule::DuplicateName, "has the same name as", &winner);
                }
            } else {
                hidden.iter().for_each(|located| {
                    skip(located, Rule::Shadowed, "lies deeper than its namesake", &winner)
                });
                chosen.skills.push((winner, found.note));
            }
        }
        Ok(chosen)
    }
}

fn highest_tag(
    source: &dyn Source,
    (range, skills): &(VersionRange, Vec<String>),
    start: &RelPath,
    options: &AddOptions,
) -> Result<GitRef> {
    let repo = source.repo().ok_or_else(|| Error::usage("only a git repository has versions"))?;
    let refs = source.versions()?;
    let tags = VersionTag::all(&refs);
    let mut names: Vec<&str> = if let [only] = &skills[..] { vec![only] } else { vec![] };
    names.extend(start.parts().rev().chain(options.plugin.as_deref()).chain([repo.name()]));
    let tag = versions::highest(&tags, versions::series_for(&tags, &names), range, repo)
        .map_err(Error::callers_fault)?;
    Ok(GitRef::Tag(tag.tag.to_owned()))
}

fn how_to_take(skill: &SkillPath, reason: LeftOutReason) -> String {
    format!("`--path {}` takes the {} `{}`", escape::shell_word(&skill.path), reason.noun(), skill.name)
}
