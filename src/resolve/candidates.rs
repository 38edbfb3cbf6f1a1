//! What each source has under which name. No skill is read for this, and as a rule nothing is fetched.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use super::precedence::Rank;
use super::{Import, Reach, Resolution, Resolver, SkillQuery};
use crate::common::{Diagnostic, Error, Location, Result, Rule, Severity, SkillName, SpecialCase, fold};
use crate::config::{AiEntry, EntrySource, OwnershipRecord, RECORD};
use crate::format::SkillPath;
use crate::format::skill::{self, discover};
use crate::source::local::IgnoredSkillPolicy;
use crate::source::{LocalSource, Origin, Source, VerifyScope, bundled};

/// One thing that bears on a name: a skill that has it, or an entry for it.
pub struct Candidate<'r> {
    pub name: SkillName,
    pub kind: CandidateKind,
    /// How many `extends` lead to the repository that it comes from.
    pub distance: usize,
    pub entry: Option<&'r AiEntry>,
}

pub enum CandidateKind {
    /// The entry only sets up a skill that something else provides.
    Settings,
    Skill(ProvidedSkill),
    Broken(Vec<Diagnostic>),
}

/// A skill in its source.
pub struct ProvidedSkill {
    pub source: Arc<dyn Source>,
    pub located: SkillPath,
    /// How it stands to the lock, if it has a place there.
    pub import: Option<Box<Import>>,
}

/// A skill that the project has or declares, whether or not it wins its name.
pub struct SkillSummary {
    pub name: SkillName,
    pub folded: String,
    pub rank: Rank,
    pub described: String,
    /// The index of the project's own entry that declares it.
    pub entry: Option<usize>,
    /// Where it is, if it is on disk.
    pub located: Option<SkillPath>,
}

impl CandidateKind {
    pub fn of(source: Arc<dyn Source>, located: SkillPath) -> Self {
        Self::Skill(ProvidedSkill { source, located, import: None })
    }

    pub fn import(&self) -> Option<&Import> {
        if let Self::Skill(provided) = self { provided.import.as_deref() } else { None }
    }
}

impl Candidate<'_> {
    pub fn skill(&self) -> Option<&ProvidedSkill> {
        if let CandidateKind::Skill(provided) = &self.kind { Some(provided) } else { None }
    }

    pub fn is_bundled(&self) -> bool {
        self.skill().is_some_and(|skill| skill.source.origin() < Origin::Import)
    }

    /// Its skill, if that lies in the project.
    pub fn local_path(&self) -> Option<&SkillPath> {
        self.skill()
            .filter(|skill| skill.source.origin() == Origin::Local && self.distance == 0)
            .map(|skill| &skill.located)
    }

    /// One that provides no skill has the lowest rank.
    pub fn rank(&self) -> Rank {
        let rank = match self.skill() {
            None => Rank::of_entry(Origin::System),
            Some(skill) if skill.import.as_ref().is_some_and(|import| import.is_bases_own) => {
                Rank::of_path(&skill.located)
            }
            Some(skill) if skill.source.origin() == Origin::Local => Rank::of_path(&skill.located),
            Some(skill) => Rank::of_entry(skill.source.origin()),
        };
        Rank {
            is_declared: self.entry.is_some() || !self.is_bundled(),
            distance: Reverse(self.distance),
            ..rank
        }
    }

    /// Whether both provide the very same skill.
    pub fn is_twin_of(&self, other: &Self) -> bool {
        let identity = |candidate: &Self| {
            candidate.skill().map(|skill| (skill.source.origin(), skill.source.entry(&skill.located)))
        };
        // Two projects may each have a skill at the same path.
        let is_local = self.skill().is_some_and(|skill| skill.source.origin() == Origin::Local);
        (self.is_bundled() && other.is_bundled())
            || (identity(self) == identity(other) && (!is_local || self.distance == other.distance))
    }

    /// Whether this is another version of the import that a base has as `other`.
    pub fn holds_back(&self, other: &Self) -> bool {
        let imports = self.kind.import().zip(other.kind.import());
        self.distance < other.distance
            && imports.is_some_and(|(own, other)| own.request.source.is_same_place(&other.request.source))
    }

    pub fn location(&self) -> Location {
        match (self.entry, self.kind.import(), self.local_path()) {
            (Some(entry), ..) => entry.location.clone(),
            (_, Some(import), _) => import.location.clone(),
            (.., Some(located)) => Location::path(&*located.file()),
            _ => Location::path(&*self.name),
        }
    }
}

impl fmt::Display for Candidate<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.skill() {
            Some(skill) => out.write_str(&skill.source.describe(&skill.located)),
            None => write!(out, "the entry at {}", self.location()),
        }
    }
}

impl Resolver<'_> {
    /// The candidates on the names that `query` asks for. What belongs to no name goes into `out`.
    pub(super) fn candidates(&self, query: SkillQuery, out: &mut Resolution) -> Vec<Candidate<'_>> {
        let (mut candidates, nameless) = self.declared(query, out);
        let wanted = query.name.map(fold);
        let is_wanted = |name: &str| {
            wanted.as_ref().is_none_or(|wanted| fold(name) == *wanted)
                && query.among.is_none_or(|names| names.binary_search_by(|other| (**other).cmp(name)).is_ok())
        };
        candidates.retain(|candidate| is_wanted(&candidate.name));
        for bundled in bundled::all().filter(|bundled| is_wanted(bundled.name)) {
            let counts = query.reach != Reach::Declared
                || candidates.iter().any(|candidate| *candidate.name == *bundled.name);
            if counts && let Some(located) = bundled.path() {
                let (name, kind) = (located.name.clone(), CandidateKind::of(Arc::new(bundled), located));
                candidates.push(Candidate { name, kind, distance: self.bases.len(), entry: None });
            }
        }
        // The names in `among` are pinned, so none of them waits for a fetch to be known.
        if query.among.is_none() {
            let is_provided =
                candidates.iter().any(|candidate| !matches!(candidate.kind, CandidateKind::Settings));
            let named = self.name_root_imports(nameless, query, is_provided, out);
            candidates.extend(named.into_iter().filter(|candidate| is_wanted(&candidate.name)));
        }
        candidates
    }

    /// The candidates of every entry and local skill, and apart from them those of root imports whose names are not known.
    fn declared(&self, query: SkillQuery, out: &mut Resolution) -> (Vec<Candidate<'_>>, Vec<Candidate<'_>>) {
        let (mut candidates, mut nameless) = (vec![], vec![]);
        for ((settings, base), distance) in self.layers().zip((0..=self.bases.len()).rev()) {
            for entry in &settings.ai.entries {
                let (name, kind) = self.read_entry(entry, settings, base);
                if kind.import().is_some() && !self.trusts_allow {
                    continue;
                }
                // The name of a broken entry is only a guess, so it may have been meant for the skill that is asked for.
                if let (EntrySource::Broken(Some(guess)), Some(asked)) = (&entry.source, query.name)
                    && **guess != *asked
                {
                    out.diagnostics.extend(entry.problems.iter().cloned().map(Diagnostic::tolerated));
                }
                let candidate = |name, kind| Candidate { name, kind, distance, entry: Some(entry) };
                match (name, kind) {
                    (Some(name), kind) => candidates.push(candidate(name, kind)),
                    (None, CandidateKind::Skill(skill)) => {
                        nameless.push(candidate(skill.located.name.clone(), CandidateKind::Skill(skill)))
                    }
                    (None, CandidateKind::Broken(causes)) => {
                        out.diagnostics.extend([causes, entry.problems.clone()].concat())
                    }
                    (None, CandidateKind::Settings) => {}
                }
            }
            let mut push = |name, kind| candidates.push(Candidate { name, kind, distance, entry: None });
            if let Some((base, pin)) = base.and_then(|base| Some((base, base.pin()?))) {
                for located in &base.skills {
                    push(located.name.clone(), self.bases_own(base, pin, &located.path, &base.location));
                }
                continue;
            }
            let disk = self.disk_at(distance);
            for located in local_skills(disk, query.name, out) {
                push(located.name.clone(), CandidateKind::of(disk.clone(), located));
            }
        }
        (candidates, nameless)
    }

    /// A repository's root skill that is not locked yet has a name only once it is fetched. A query for one name waits
    /// for that only if the repository has that name, or the name `is_provided` by nothing else.
    fn name_root_imports<'r>(
        &self,
        nameless: Vec<Candidate<'r>>,
        query: SkillQuery,
        is_provided: bool,
        out: &mut Resolution,
    ) -> Vec<Candidate<'r>> {
        let mut needed = vec![];
        for candidate in nameless {
            let Some(repo) = candidate.skill().and_then(|skill| skill.source.repo()) else { continue };
            if query.name.is_some_and(|name| is_provided && repo.name() != name) {
                let message =
                    format!("the skill at the root of {repo} is not locked, so its name is not known");
                out.diagnostics
                    .push(candidate.location().report(Rule::StaleLock, message).help("run `navyk sync`"));
            } else if self.project.options.locked {
                let found = candidate.location().blame(super::pins::unlocked(repo));
                out.diagnostics.push(found.with_severity(Severity::Error));
            } else {
                needed.push(candidate);
            }
        }
        let requests = needed.iter().filter_map(|candidate| Some(candidate.kind.import()?.request.clone()));
        self.project.fetcher.prefetch(requests.collect(), VerifyScope::MainFile, query.network);
        let name_of = |skill: &ProvidedSkill| -> Result<SkillName> {
            let text = skill.source.fetch(&skill.located, VerifyScope::MainFile, query.network)?.text;
            skill::root_name(&text, &skill.located.name)
                .map_err(|why| Error::breaking(Rule::InvalidName, why))
        };
        let mut named = vec![];
        for candidate in needed {
            match candidate.skill().map(name_of) {
                Some(Ok(name)) => named.push(Candidate { name, ..candidate }),
                Some(Err(error)) => out.diagnostics.extend(candidate.location().explain(error)),
                None => {}
            }
        }
        named
    }

    fn declared_offline(&self) -> Vec<Candidate<'_>> {
        let query = SkillQuery::offline(Reach::Declared);
        self.candidates(query, &mut Resolution::default())
    }

    /// Every git source that is declared, whether or not it wins its name.
    pub(super) fn imports(&self) -> Vec<(SkillName, Import)> {
        let candidates = self.declared_offline().into_iter();
        candidates.filter_map(|candidate| Some((candidate.name, candidate.kind.import()?.clone()))).collect()
    }

    pub(crate) fn summaries(&self) -> Vec<SkillSummary> {
        let (own, mut summaries) = (&self.project.settings.ai.entries, vec![]);
        for candidate in self.declared_offline() {
            if candidate.skill().is_some() && candidate.rank().is_declared {
                summaries.push(SkillSummary {
                    folded: fold(&candidate.name),
                    rank: candidate.rank(),
                    described: candidate.to_string(),
                    entry: candidate
                        .entry
                        .and_then(|entry| own.iter().position(|own| std::ptr::eq(own, entry))),
                    located: candidate.local_path().cloned(),
                    name: candidate.name,
                });
            }
        }
        summaries
    }

    /// The name that each of the project's own entries goes by, as far as it is known without fetching.
    pub(crate) fn entry_names(&self) -> Vec<Option<SkillName>> {
        let settings = &self.project.settings;
        settings.ai.entries.iter().map(|entry| self.read_entry(entry, settings, None).0).collect()
    }

    /// The real places of the repositories on disk that wait for the user's word.
    pub(crate) fn untrusted(&self) -> BTreeSet<PathBuf> {
        let mut problems = self.problems.clone();
        for (settings, base) in self.layers() {
            for entry in &settings.ai.entries {
                if let (_, CandidateKind::Broken(causes)) = self.read_entry(entry, settings, base) {
                    problems.extend(causes);
                }
            }
        }
        let place = |found: Diagnostic| match found.cause.as_deref() {
            Some(SpecialCase::Untrusted(place)) => Some(place.clone()),
            _ => None,
        };
        problems.into_iter().filter_map(place).collect()
    }
}

fn local_skills(disk: &LocalSource, name: Option<&str>, out: &mut Resolution) -> Vec<SkillPath> {
    let folder = disk.layout.skills.clone();
    // Nothing is shallower than a direct child, so finding one ends the search.
    let mut skills = name.map(|name| disk.direct(&folder, name)).unwrap_or_default();
    if skills.is_empty() {
        let found = match name {
            Some(name) => discover::discover_named(disk, &folder, name),
            None => discover::discover(disk, &folder),
        };
        out.diagnostics
            .extend(found.failures.into_iter().map(|(path, error)| Location::path(&*path).blame(error)));
        (skills, out.strays) = (found.skills, found.strays);
    }
    if disk.ignored_skills == IgnoredSkillPolicy::Hidden {
        match disk.ignored(&skills.iter().map(SkillPath::file).collect::<Vec<_>>()) {
            Ok(ignored) => {
                let mut ignored = ignored.into_iter();
                out.ignored.extend(
                    skills.extract_if(.., |_| ignored.next() == Some(true)).map(|located| located.name),
                );
            }
            Err(error) => {
                skills.clear();
                out.diagnostics.push(Location::path(&*folder).blame(error));
            }
        }
    }
    // Where an agent's folder is a link to this one, it also holds the copies of imports.
    if let Ok(Some(record)) = OwnershipRecord::load(&folder.under(disk.root.path()).join(RECORD)) {
        skills.retain(|located| {
            located.path.parent() != folder
                || record.skills.get(&located.name).is_none_or(|owned| owned.local)
        });
    }
    skills
}
