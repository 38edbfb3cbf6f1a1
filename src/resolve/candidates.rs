//! What each source has under which name. No skill is read for this, and as a rule nothing is fetched.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use super::precedence::Rank;
use super::{Import, Query, Reach, Resolution, Resolver};
use crate::common::name::fold;
use crate::common::{Cause, Diagnostic, Error, Location, Network, Result, Rule, Severity, SkillName};
use crate::config::ai::{Entry, EntrySource};
use crate::config::record::{RECORD, Record};
use crate::format::skill;
use crate::format::skill::discover::{self, Spot};
use crate::source::git::Use;
use crate::source::local::IgnoredSkills;
use crate::source::{Origin, Source, bundled};

/// One thing that bears on a name: a skill that has it, or an entry for it.
pub struct Claim<'r> {
    pub name: SkillName,
    pub contribution: Contribution,
    /// How many `extends` lead to the repository that it comes from.
    pub distance: usize,
    pub entry: Option<&'r Entry>,
}

pub enum Contribution {
    /// The entry only sets up a skill that something else provides.
    Settings,
    Skill(Provided),
    Broken(Vec<Diagnostic>),
}

/// A skill in its source.
pub struct Provided {
    pub source: Arc<dyn Source>,
    pub spot: Spot,
    /// How it stands to the lock, if it has a place there.
    pub import: Option<Box<Import>>,
}

/// A skill that the project has or declares, whether or not it wins its name.
pub struct Offer {
    pub name: SkillName,
    pub folded: String,
    pub rank: Rank,
    pub described: String,
    /// The index of the project's own entry that declares it.
    pub entry: Option<usize>,
    /// Where it is, if it is on disk.
    pub spot: Option<Spot>,
}

impl Contribution {
    pub fn of(source: Arc<dyn Source>, spot: Spot) -> Self {
        Self::Skill(Provided { source, spot, import: None })
    }

    pub fn import(&self) -> Option<&Import> {
        if let Self::Skill(provided) = self { provided.import.as_deref() } else { None }
    }
}

impl Claim<'_> {
    pub fn skill(&self) -> Option<&Provided> {
        if let Contribution::Skill(provided) = &self.contribution { Some(provided) } else { None }
    }

    pub fn is_bundled(&self) -> bool {
        self.skill().is_some_and(|skill| skill.source.origin() < Origin::Import)
    }

    /// Its skill, if that lies in the project.
    pub fn local_spot(&self) -> Option<&Spot> {
        self.skill().filter(|skill| skill.source.origin() == Origin::Local).map(|skill| &skill.spot)
    }

    /// One that provides no skill has the lowest rank.
    pub fn rank(&self) -> Rank {
        let rank = match self.skill() {
            None => Rank::of_entry(Origin::System),
            Some(skill) if skill.import.as_ref().is_some_and(|import| import.is_bases_own) => {
                Rank::of_path(&skill.spot)
            }
            Some(skill) if skill.source.origin() == Origin::Local => Rank::of_path(&skill.spot),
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
        let identity = |claim: &Self| {
            claim.skill().map(|skill| (skill.source.origin(), skill.source.entry(&skill.spot)))
        };
        (self.is_bundled() && other.is_bundled()) || identity(self) == identity(other)
    }

    pub fn location(&self) -> Location {
        match (self.entry, self.contribution.import(), self.local_spot()) {
            (Some(entry), ..) => entry.location.clone(),
            (_, Some(import), _) => import.location.clone(),
            (.., Some(spot)) => Location::path(&*spot.file()),
            _ => Location::path(&*self.name),
        }
    }
}

impl fmt::Display for Claim<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.skill() {
            Some(skill) => out.write_str(&skill.source.describe(&skill.spot)),
            None => write!(out, "the entry at {}", self.location()),
        }
    }
}

impl Resolver<'_> {
    /// The claims on the names that `query` asks for. What belongs to no name goes into `out`.
    pub(super) fn claims(&self, query: Query, out: &mut Resolution) -> Vec<Claim<'_>> {
        let (mut claims, nameless) = self.declared(query, out);
        let wanted = query.name.map(fold);
        let is_wanted = |name: &str| {
            wanted.as_ref().is_none_or(|wanted| fold(name) == *wanted)
                && query.among.is_none_or(|names| names.binary_search_by(|other| (**other).cmp(name)).is_ok())
        };
        claims.retain(|claim| is_wanted(&claim.name));
        for bundled in bundled::all().filter(|bundled| is_wanted(bundled.name)) {
            let counts =
                query.reach != Reach::Declared || claims.iter().any(|claim| *claim.name == *bundled.name);
            if counts && let Some(spot) = bundled.spot() {
                let (name, contribution) = (spot.name.clone(), Contribution::of(Arc::new(bundled), spot));
                claims.push(Claim { name, contribution, distance: self.bases.len(), entry: None });
            }
        }
        // The names in `among` are pinned, so none of them waits for a fetch to be known.
        if query.among.is_none() {
            let is_provided =
                claims.iter().any(|claim| !matches!(claim.contribution, Contribution::Settings));
            let named = self.name_root_imports(nameless, query, is_provided, out);
            claims.extend(named.into_iter().filter(|claim| is_wanted(&claim.name)));
        }
        claims
    }

    /// The claims of every entry and local skill, and apart from them those of root imports whose names are not known.
    fn declared(&self, query: Query, out: &mut Resolution) -> (Vec<Claim<'_>>, Vec<Claim<'_>>) {
        let (mut claims, mut nameless) = (vec![], vec![]);
        for ((files, base), distance) in self.layers().zip((0..=self.bases.len()).rev()) {
            for entry in &files.ai.entries {
                let (name, contribution) = self.read_entry(entry, files, base);
                if contribution.import().is_some() && !self.trusts_allow {
                    continue;
                }
                // The name of a broken entry is only a guess, so it may have been meant for the skill that is asked for.
                if let (EntrySource::Broken(Some(guess)), Some(asked)) = (&entry.source, query.name)
                    && **guess != *asked
                {
                    out.diagnostics.extend(entry.problems.iter().cloned().map(Diagnostic::tolerated));
                }
                let claim = |name, contribution| Claim { name, contribution, distance, entry: Some(entry) };
                match (name, contribution) {
                    (Some(name), contribution) => claims.push(claim(name, contribution)),
                    (None, Contribution::Skill(skill)) => {
                        nameless.push(claim(skill.spot.name.clone(), Contribution::Skill(skill)))
                    }
                    (None, Contribution::Broken(causes)) => {
                        out.diagnostics.extend([causes, entry.problems.clone()].concat())
                    }
                    (None, Contribution::Settings) => {}
                }
            }
            for spot in base.map_or_else(|| self.local_spots(query.name, out), |base| base.spots.clone()) {
                let name = spot.name.clone();
                let contribution = match base {
                    Some(base) => self.bases_own(base, &spot.path, &base.location),
                    None => Contribution::of(self.project.disk.clone(), spot),
                };
                claims.push(Claim { name, contribution, distance, entry: None });
            }
        }
        (claims, nameless)
    }

    fn local_spots(&self, name: Option<&str>, out: &mut Resolution) -> Vec<Spot> {
        let (disk, folder) = (&*self.project.disk, self.project.places().skills.clone());
        // Nothing is shallower than a direct child, so finding one ends the search.
        let mut spots = name.map(|name| disk.direct(&folder, name)).unwrap_or_default();
        if spots.is_empty() {
            let found = match name {
                Some(name) => discover::discover_named(disk, &folder, name),
                None => discover::discover(disk, &folder),
            };
            out.diagnostics
                .extend(found.failures.into_iter().map(|(path, error)| Location::path(&*path).blame(error)));
            (spots, out.strays) = (found.spots, found.strays);
        }
        if disk.ignored_skills == IgnoredSkills::Hidden {
            match disk.ignored(&spots.iter().map(Spot::file).collect::<Vec<_>>()) {
                Ok(ignored) => {
                    let mut ignored = ignored.into_iter();
                    out.ignored
                        .extend(spots.extract_if(.., |_| ignored.next() == Some(true)).map(|spot| spot.name));
                }
                Err(error) => {
                    spots.clear();
                    out.diagnostics.push(Location::path(&*folder).blame(error));
                }
            }
        }
        // Where an agent's folder is a link to this one, it also holds the copies of imports.
        if let Ok(Some(record)) = Record::load(&folder.under(disk.root.path()).join(RECORD)) {
            spots.retain(|spot| {
                spot.path.parent() != folder || record.skills.get(&spot.name).is_none_or(|owned| owned.local)
            });
        }
        spots
    }

    /// A repository's root skill that is not locked yet has a name only once it is fetched. A query for one name waits
    /// for that only if the repository has that name, or the name `is_provided` by nothing else.
    fn name_root_imports<'r>(
        &self,
        nameless: Vec<Claim<'r>>,
        query: Query,
        is_provided: bool,
        out: &mut Resolution,
    ) -> Vec<Claim<'r>> {
        let mut needed = vec![];
        for claim in nameless {
            let Some(repo) = claim.skill().and_then(|skill| skill.source.repo()) else { continue };
            if query.name.is_some_and(|name| is_provided && repo.name() != name) {
                let message =
                    format!("the skill at the root of {repo} is not locked, so its name is not known");
                out.diagnostics
                    .push(claim.location().report(Rule::StaleLock, message).help("run `navyk sync`"));
            } else if self.project.options.locked {
                let found = claim.location().blame(super::pins::unlocked(repo));
                out.diagnostics.push(found.with_severity(Severity::Error));
            } else {
                needed.push(claim);
            }
        }
        let requests = needed.iter().filter_map(|claim| Some(claim.contribution.import()?.want.clone()));
        self.project.fetcher.prefetch(requests.collect(), Use::Text, query.network);
        let name_of = |skill: &Provided| -> Result<SkillName> {
            let text = skill.source.fetch(&skill.spot, Use::Text, query.network)?.text;
            skill::root_name(&text, &skill.spot.name).map_err(|why| Error::breaking(Rule::InvalidName, why))
        };
        let mut named = vec![];
        for claim in needed {
            match claim.skill().map(name_of) {
                Some(Ok(name)) => named.push(Claim { name, ..claim }),
                Some(Err(error)) => out.diagnostics.extend(claim.location().explain(error)),
                None => {}
            }
        }
        named
    }

    fn declared_offline(&self) -> Vec<Claim<'_>> {
        let query = Query { network: Network::Offline, ..Query::all(Reach::Declared, Use::Text) };
        self.claims(query, &mut Resolution::default())
    }

    /// Every git source that is declared, whether or not it wins its name.
    pub(super) fn imports(&self) -> Vec<(SkillName, Import)> {
        let claims = self.declared_offline().into_iter();
        claims.filter_map(|claim| Some((claim.name, claim.contribution.import()?.clone()))).collect()
    }

    pub(crate) fn offers(&self) -> Vec<Offer> {
        let (own, mut offers) = (&self.project.files.ai.entries, vec![]);
        for claim in self.declared_offline() {
            if claim.skill().is_some() && claim.rank().is_declared {
                offers.push(Offer {
                    folded: fold(&claim.name),
                    rank: claim.rank(),
                    described: claim.to_string(),
                    entry: claim.entry.and_then(|entry| own.iter().position(|own| std::ptr::eq(own, entry))),
                    spot: claim.local_spot().cloned(),
                    name: claim.name,
                });
            }
        }
        offers
    }

    /// The name that each of the project's own entries goes by, as far as it is known without fetching.
    pub(crate) fn entry_names(&self) -> Vec<Option<SkillName>> {
        let files = &self.project.files;
        files.ai.entries.iter().map(|entry| self.read_entry(entry, files, None).0).collect()
    }

    /// The real places of the repositories on disk that wait for the user's word.
    pub(crate) fn untrusted(&self) -> BTreeSet<PathBuf> {
        let mut problems = self.problems.clone();
        for (files, base) in self.layers() {
            for entry in &files.ai.entries {
                if let (_, Contribution::Broken(causes)) = self.read_entry(entry, files, base) {
                    problems.extend(causes);
                }
            }
        }
        let place = |found: Diagnostic| match found.cause.as_deref() {
            Some(Cause::Untrusted(place)) => Some(place.clone()),
            _ => None,
        };
        problems.into_iter().filter_map(place).collect()
    }
}
