//! What each source offers under which name. No skill is read for this, and as a rule nothing is fetched.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::layers::Base;
use super::{Query, Reach, Resolution, Resolver};
use crate::common::name::fold;
use crate::common::{Cause, Diagnostic, Location, Network, RelPath, Rule, SkillName};
use crate::config::ai::{Entry, EntrySource};
use crate::config::record::{RECORD, Record};
use crate::config::{Files, GitPath};
use crate::format::Repo;
use crate::format::skill::discover::{self, SKILLS_FOLDER, Spot};
use crate::format::skill::{self, Form};
use crate::source::Origin;
use crate::source::bundled::{self, Bundled};
use crate::source::fetch::{Use, Want};
use crate::source::local::IgnoredSkills;

pub struct Claim<'r> {
    pub name: SkillName,
    pub place: Place,
    /// The index in `Resolver::layers`.
    pub layer: usize,
    pub entry: Option<&'r Entry>,
}

pub enum Place {
    /// The entry only sets up a skill that something else provides.
    Named,
    Bundled(Bundled),
    Local(Spot),
    Git(Box<Import>),
    Broken(Vec<Diagnostic>),
}

/// A git source that the project or a base declares.
#[derive(Clone, Debug)]
pub struct Import {
    pub want: Want,
    /// The base that it is inherited from.
    pub via: Option<Repo>,
    /// It is that base's own skill, not one that the base imports.
    pub is_bases_own: bool,
    /// The base fixes its commit, so it moves only when the base does.
    pub is_fixed: bool,
    /// The project's lock has it.
    pub is_locked: bool,
    pub location: Location,
}

/// A skill that the project has or declares, whether or not it wins its name.
pub struct Offer {
    pub name: SkillName,
    pub folded: String,
    pub origin: Origin,
    pub described: String,
    /// The index of the project's own entry that declares it.
    pub entry: Option<usize>,
    pub is_inherited: bool,
    /// Where it is, if it is on disk.
    pub spot: Option<Spot>,
}

impl Resolver<'_> {
    /// The claims on `query`'s name, or on all. What belongs to no name goes into `out`.
    pub(super) fn claims(&self, query: Query, out: &mut Resolution) -> Vec<Claim<'_>> {
        let (mut claims, mut nameless) = (vec![], vec![]);
        for (layer, (files, base)) in self.layers().enumerate() {
            for entry in &files.ai.entries {
                match self.read_entry(entry, files, base) {
                    (_, Place::Git(_)) if !self.trusts_allow => {}
                    (Some(name), place)
                        if matches!(entry.source, EntrySource::Broken(_))
                            && query.name.is_some_and(|asked| *name != *asked) =>
                    {
                        // Its name is only a guess, so it may have been meant for the skill that is asked for.
                        out.diagnostics.extend(entry.problems.iter().cloned().map(Diagnostic::tolerated));
                        claims.push(Claim { name, place, layer, entry: Some(entry) });
                    }
                    (Some(name), place) => claims.push(Claim { name, place, layer, entry: Some(entry) }),
                    (None, Place::Git(import)) => nameless.push((layer, entry, import)),
                    (None, Place::Broken(problems)) => {
                        out.diagnostics.extend(problems.into_iter().chain(entry.problems.clone()))
                    }
                    (None, _) => {}
                }
            }
            let spots = base.map_or_else(|| self.local_spots(query.name, out), |base| base.spots.clone());
            claims.extend(spots.into_iter().map(|spot| Claim {
                name: spot.name.clone(),
                place: match base {
                    Some(base) => self.bases_own(base, &spot.path, &base.location),
                    None => Place::Local(spot),
                },
                layer,
                entry: None,
            }));
        }
        let wanted = query.name.map(fold);
        let is_wanted = |name: &str| {
            wanted.as_ref().is_none_or(|wanted| fold(name) == *wanted)
                && query.among.is_none_or(|names| names.binary_search_by(|other| (**other).cmp(name)).is_ok())
        };
        claims.retain(|claim| is_wanted(&claim.name));
        let is_claimed = |bundled: &Bundled| {
            query.reach != Reach::Declared || claims.iter().any(|claim| *claim.name == *bundled.name)
        };
        let shipped: Vec<_> =
            bundled::all().filter(|bundled| is_wanted(bundled.name) && is_claimed(bundled)).collect();
        claims.extend(shipped.into_iter().filter_map(|bundled| {
            Some(Claim {
                name: SkillName::new(bundled.name).ok()?,
                place: Place::Bundled(bundled),
                layer: 0,
                entry: None,
            })
        }));
        // The names in `among` are pinned, so none of them waits for a fetch to be known.
        if query.among.is_none() {
            self.name_root_imports(nameless, query, &mut claims, out);
        }
        claims.retain(|claim| is_wanted(&claim.name));
        claims
    }

    /// Every git source that is declared, whether or not it wins its name.
    pub(crate) fn imports(&self, network: Network) -> Vec<(SkillName, Import)> {
        let claims = self
            .claims(Query { network, ..Query::all(Reach::Declared, Use::Text) }, &mut Resolution::default());
        let import = |claim: Claim| match claim.place {
            Place::Git(import) => Some((claim.name, *import)),
            _ => None,
        };
        claims.into_iter().filter_map(import).collect()
    }

    /// The real places of the repositories on disk that wait for the user's word.
    pub(crate) fn untrusted(&self) -> BTreeSet<PathBuf> {
        let mut problems = self.problems.clone();
        for (files, base) in self.layers() {
            for entry in &files.ai.entries {
                if let (_, Place::Broken(causes)) = self.read_entry(entry, files, base) {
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

    pub(crate) fn offers(&self) -> Vec<Offer> {
        let query = Query { network: Network::Offline, ..Query::all(Reach::Declared, Use::Text) };
        let own = &self.project.files.ai.entries;
        let offer = |claim: Claim| {
            let origin = claim.origin().filter(|origin| claim.entry.is_some() || *origin == Origin::Local)?;
            Some(Offer {
                folded: fold(&claim.name),
                described: claim.to_string(),
                entry: claim.entry.and_then(|entry| own.iter().position(|own| std::ptr::eq(own, entry))),
                is_inherited: claim.layer < self.bases.len(),
                name: claim.name,
                spot: if let Place::Local(spot) = claim.place { Some(spot) } else { None },
                origin,
            })
        };
        self.claims(query, &mut Resolution::default()).into_iter().filter_map(offer).collect()
    }

    /// The name that each of the project's own entries goes by, as far as it is known without fetching.
    pub(crate) fn entry_names(&self) -> Vec<Option<SkillName>> {
        let files = &self.project.files;
        files.ai.entries.iter().map(|entry| self.read_entry(entry, files, None).0).collect()
    }

    fn local_spots(&self, name: Option<&str>, out: &mut Resolution) -> Vec<Spot> {
        let (disk, folder) = (&*self.project.disk, RelPath::fixed(SKILLS_FOLDER));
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

    fn read_entry(&self, entry: &Entry, files: &Files, base: Option<&Base>) -> (Option<SkillName>, Place) {
        let named_after = |path: &RelPath| SkillName::new(Form::of(path).0).ok();
        let broken = |error| Place::Broken(vec![entry.location.blame(error)]);
        match (&entry.source, base) {
            (EntrySource::Name(name), _) => (Some(name.clone()), Place::Named),
            (EntrySource::Broken(name), _) => (name.clone(), Place::Broken(vec![])),
            (EntrySource::Path(path), Some(base)) => {
                let source = GitPath { path: path.clone(), ..base.pin.source.clone() };
                (
                    named_after(path).or_else(|| self.pinned_name(&source)),
                    self.bases_own(base, path, &entry.location),
                )
            }
            (EntrySource::Path(path), None) => match self.project.disk.spot(path) {
                Ok(spot) => (Some(spot.name.clone()), Place::Local(spot)),
                Err(error) => (named_after(path), broken(error)),
            },
            (EntrySource::Git(written), _) => {
                let mut renames =
                    files.config.rename.iter().filter(|(_, source, _)| source.is_same_place(written));
                let renamed = renames.next();
                if let Some((first, ..)) = renamed
                    && let Some((second, _, place)) = renames.find(|(other, ..)| other != first)
                {
                    let message = format!("{written} is renamed twice, to `{first}` and to `{second}`");
                    let found = place.report(Rule::DuplicateEntry, message).help("remove one of the two");
                    return (Some(first.clone()), Place::Broken(vec![found]));
                }

                let name = renamed.map(|(name, ..)| name.clone()).or_else(|| named_after(&written.path));
                let pinned = files.lock.as_ref().ok().and_then(|lock| lock.find(name.as_ref(), written));
                let name = name
                    .or_else(|| pinned.as_ref().map(|(name, _)| name.clone()))
                    .or_else(|| self.pinned_name(written));
                let place = match (bundled::edition_of(written).filter(|_| pinned.is_none()), &files.lock) {
                    (_, Err(problems)) => Place::Broken(problems.clone()),
                    (Some(bundled), _) => Place::Bundled(bundled),
                    (None, _) => match self
                        .rebased(written, base)
                        .and_then(|source| self.check_allowed(&source.repo).map(|()| source))
                    {
                        Ok(source) => {
                            let fixed = base.and(pinned).map(|(_, pin)| Want::new(source.clone(), Some(pin)));
                            self.import(name.as_ref(), source, fixed, base, &entry.location)
                        }
                        Err(error) => broken(error),
                    },
                };
                (name, place)
            }
        }
    }

    fn pinned_name(&self, source: &GitPath) -> Option<SkillName> {
        Some(self.project.files.lock.as_ref().ok()?.find(None, source)?.0)
    }

    fn bases_own(&self, base: &Base, path: &RelPath, location: &Location) -> Place {
        let source = GitPath { path: path.clone(), ..base.pin.source.clone() };
        let fixed = Want { source: source.clone(), commit: Some(base.pin.commit.clone()), digest: None };
        self.import(SkillName::new(Form::of(path).0).ok().as_ref(), source, Some(fixed), Some(base), location)
    }

    /// `fixed` is the content that a base prescribes.
    fn import(
        &self,
        name: Option<&SkillName>,
        source: GitPath,
        fixed: Option<Want>,
        base: Option<&Base>,
        location: &Location,
    ) -> Place {
        let own = match &self.project.files.lock {
            Ok(lock) => Want::new(source.clone(), lock.find(name, &source).map(|(_, pin)| pin)),
            Err(problems) => return Place::Broken(problems.clone()),
        };
        let agrees = |fixed: &Want| {
            fixed.commit == own.commit && fixed.digest.is_none_or(|digest| own.digest == Some(digest))
        };
        let is_locked = own.digest.is_some() && fixed.as_ref().is_none_or(agrees);
        Place::Git(Box::new(Import {
            via: base.map(|base| base.pin.source.repo.clone()),
            is_bases_own: fixed.as_ref().is_some_and(|fixed| fixed.digest.is_none()),
            is_fixed: fixed.is_some(),
            want: fixed.filter(|_| !is_locked).unwrap_or(own),
            is_locked,
            location: location.clone(),
        }))
    }

    /// A repository's root skill that is not locked yet has a name only once it is fetched. A query for one
    /// name waits for that only if the repository has that name, or nothing else does.
    fn name_root_imports<'r>(
        &self,
        mut nameless: Vec<(usize, &'r Entry, Box<Import>)>,
        query: Query,
        claims: &mut Vec<Claim<'r>>,
        out: &mut Resolution,
    ) {
        let is_provided = claims.iter().any(|claim| !matches!(claim.place, Place::Named));
        nameless.retain(|(_, entry, import)| {
            let repo = &import.want.source.repo;
            let matters = query.name.is_none_or(|name| !is_provided || repo.name() == name);
            if self.project.options.locked && matters {
                out.diagnostics.push(
                    entry
                        .location
                        .blame(super::pins::unlocked(repo))
                        .with_severity(crate::common::rule::Severity::Error),
                );
            } else if !matters {
                let found = entry.location.report(
                    Rule::StaleLock,
                    format!("the skill at the root of {repo} is not locked, so its name is not known"),
                );
                out.diagnostics.push(found.help("run `navyk sync`"));
            }
            matters && !self.project.options.locked
        });
        let wants: Vec<Want> = nameless.iter().map(|(.., import)| import.want.clone()).collect();
        for ((layer, entry, import), fetched) in
            nameless.into_iter().zip(self.project.fetcher.obtain(&wants, Use::Text, query.network))
        {
            let named = fetched
                .map_err(|error| entry.location.blame(error))
                .and_then(|mut fetched| fetched.read())
                .and_then(|(_, file)| {
                    skill::root_name(&file, import.want.source.repo.name())
                        .map_err(|why| entry.location.report(Rule::InvalidName, why))
                });
            match named {
                Ok(name) => claims.push(Claim { name, place: Place::Git(import), layer, entry: Some(entry) }),
                Err(found) => out.diagnostics.push(found),
            }
        }
    }
}

impl Claim<'_> {
    /// The kind of source, as the repository that declares it sees it. `None` if it provides no skill.
    pub fn origin(&self) -> Option<Origin> {
        match &self.place {
            Place::Named | Place::Broken(_) => None,
            Place::Bundled(bundled) => Some(bundled.origin),
            Place::Git(import) if !import.is_bases_own => Some(Origin::Import),
            Place::Git(_) | Place::Local(_) => Some(Origin::Local),
        }
    }

    /// The path of a skill in its own repository.
    pub fn own_path(&self) -> Option<&RelPath> {
        match &self.place {
            Place::Local(spot) => Some(&spot.path),
            Place::Git(import) if import.is_bases_own => Some(&import.want.source.path),
            _ => None,
        }
    }

    pub fn location(&self) -> Location {
        match (&self.place, self.entry) {
            (_, Some(entry)) => entry.location.clone(),
            (Place::Git(import), _) => import.location.clone(),
            (Place::Local(spot), _) => Location::path(&*spot.file()),
            _ => Location::path(&*self.name),
        }
    }
}

impl std::fmt::Display for Claim<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.place {
            Place::Bundled(bundled) => write!(out, "the {} skill", bundled.origin),
            Place::Local(spot) => write!(out, "{}", spot.path),
            Place::Git(import) => write!(out, "{}", import.want.source),
            Place::Named | Place::Broken(_) => write!(out, "the entry at {}", self.location()),
        }
    }
}
