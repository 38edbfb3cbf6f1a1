//! `fleet`: which repository runs which version of which skill, from the checkouts' own files.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::UpdateOptions;
use crate::common::{
    Diagnostic, Digest, Error, ErrorKind, IoContext, Location, Network, Result, SkillName, parallel, windows,
};
use crate::common::{Options, Scope};
use crate::config::{EntrySource, FOLDER, GitPath, Lock, Pin, SettingsFiles};
use crate::format::Commit;
use crate::project::Project;
use crate::resolve::precedence::{self, Precedence};
use crate::resolve::{Resolver, SkillSummary};
use crate::source::git::Download;
use crate::source::{FetchRequest, Origin, VerifyScope};
use crate::sync::{self, SyncMode};

/// How far below a given folder checkouts are looked for.
const DEPTH: usize = 4;

/// A skill or a base, as one repository has it.
#[derive(Clone, Debug, Serialize)]
pub struct FleetSkill {
    /// The skill's name; for a base, its repository.
    pub name: String,
    pub origin: Origin,
    pub repo: Option<String>,
    /// The ref that an import follows.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub commit: Option<Commit>,
    /// The digest of its files, or of a local skill's text. Equal digests are the same version, whatever their commits.
    pub digest: Option<Digest>,
    /// Whether it comes through the base.
    pub inherited: bool,
    /// Whether this repository sets instructions or defaults for it.
    pub customised: bool,
    /// Whether this repository has a patch for it.
    pub patched: bool,
    /// Whether one of its copies has an edit that no patch holds.
    pub edited: bool,
    /// Whether `update` would change it, if that was asked and could be told.
    pub outdated: Option<bool>,
    #[serde(skip)]
    pin: Option<Pin>,
}

/// A checkout.
#[derive(Clone, Serialize)]
pub struct FleetRepository {
    /// Its folder, as reached from the one that was given.
    pub path: String,
    /// The repository that it extends.
    pub base: Option<FleetSkill>,
    /// Its declared, inherited and local skills, by name.
    pub skills: Vec<FleetSkill>,
    /// The skills that it turns off.
    pub disabled: Vec<String>,
    /// Why the version of its base that was asked about does not fit it.
    pub misfit: Option<Vec<String>>,
    #[serde(skip)]
    project: Project,
}

/// The outcome of [`fleet`].
#[derive(Clone, Default, Serialize)]
pub struct Fleet {
    /// Sorted by path.
    pub repositories: Vec<FleetRepository>,
    /// Files that could not be read, and sources that could not be asked.
    pub diagnostics: Vec<Diagnostic>,
}

impl FleetSkill {
    fn new(name: &str, origin: Origin, source: Option<&GitPath>, pin: Option<&Pin>) -> Self {
        Self {
            name: name.to_owned(),
            origin,
            repo: source.map(|source| source.repo.to_string()),
            reference: source.and_then(|source| source.reference.written()),
            commit: pin.map(|pin| pin.commit.clone()),
            digest: pin.map(|pin| pin.digest),
            inherited: false,
            customised: false,
            patched: false,
            edited: false,
            outdated: None,
            pin: pin.cloned(),
        }
    }
}

/// Reads every checkout at or below `folders`, which start from `start`. With `outdated`, asks each
/// distinct source once what it has now. With `against`, tries that ref of each one's base.
pub fn fleet(
    here: &Project,
    start: &Path,
    folders: &[PathBuf],
    outdated: bool,
    against: Option<&str>,
) -> Result<Fleet> {
    let (mut fleet, mut found) = (Fleet::default(), BTreeMap::new());
    for folder in folders {
        find_checkouts(start, folder, 0, &mut found, &mut fleet.diagnostics)
            .map_err(|error| Error { kind: ErrorKind::Usage, ..error })?;
    }
    for read in parallel::map(found.into_iter().collect(), |(real, shown)| read_member(here, &real, shown)) {
        let (member, problems) = read?;
        fleet.repositories.push(member);
        fleet.diagnostics.extend(problems);
    }
    fleet.repositories.sort_by(|a, b| a.path.cmp(&b.path));
    if outdated {
        mark_outdated(here, &mut fleet)?;
    }
    if let Some(reference) = against {
        here.refuse_if_offline("`--against`")?;
        try_base(reference, &mut fleet);
    }
    Ok(fleet)
}

/// Tries `update --base --to` in each repository that has a base, and writes nothing.
fn try_base(reference: &str, fleet: &mut Fleet) {
    let options = UpdateOptions { base: true, to: Some(reference.to_owned()), ..UpdateOptions::default() };
    for member in fleet.repositories.iter_mut().filter(|member| member.base.is_some()) {
        let outcome = super::update(&member.project, &options, SyncMode::Check);
        member.project.fetcher.close();
        match outcome {
            Ok(updated) if updated.diagnostics.is_empty() => {}
            Ok(updated) => {
                member.misfit = Some(updated.diagnostics.iter().map(ToString::to_string).collect())
            }
            Err(error) if error.kind == ErrorKind::Content => {
                let causes = error.diagnostics.iter().map(ToString::to_string);
                member.misfit =
                    Some(if error.diagnostics.is_empty() { vec![error.message] } else { causes.collect() });
            }
            Err(error) => fleet.diagnostics.push(Location::path(&member.path).blame(error)),
        }
    }
}

/// Marks what the repository has made of its skills, and returns those that it turns off.
fn mark_changes(project: &Project, skills: &mut BTreeMap<SkillName, FleetSkill>) -> Result<Vec<String>> {
    let (settings, edited) = (&project.settings, sync::edited_copies(project)?);
    let overrides = &settings.navyk.shared.overrides;
    for (name, held) in skills {
        held.patched = settings.patches.contains_key(name);
        held.edited = edited.contains(name);
        held.customised |= overrides.get(&**name).is_some_and(|found| found.description.is_some());
    }
    Ok(overrides.keys().filter(|name| !settings.navyk.shared.is_enabled(name)).cloned().collect())
}

/// Collects each checkout's real path and the name to show it by.
fn find_checkouts(
    start: &Path,
    shown: &Path,
    depth: usize,
    found: &mut BTreeMap<PathBuf, String>,
    problems: &mut Vec<Diagnostic>,
) -> Result<()> {
    let folder = start.join(shown);
    if folder.join(FOLDER).is_dir() {
        let name = shown.strip_prefix(".").ok().filter(|rest| !rest.as_os_str().is_empty()).unwrap_or(shown);
        found.insert(dunce::canonicalize(&folder).doing("read", &folder)?, windows::with_slashes(name));
    }
    // A checkout's nested projects are looked for as far below its top.
    let depth = if folder.join(".git").exists() { 0 } else { depth };
    if depth == DEPTH {
        return Ok(());
    }
    for entry in std::fs::read_dir(&folder).doing("read", &folder)?.flatten() {
        let name = entry.file_name();
        if !name.as_encoded_bytes().starts_with(b".")
            && name != "node_modules"
            && name != "target"
            && entry.path().is_dir()
            && (depth == 0 && !folder.join(".git").exists() || !entry.path().is_symlink())
        {
            let below = shown.join(name);
            if let Err(error) = find_checkouts(start, &below, depth + 1, found, problems) {
                problems.push(Location::path(below.to_string_lossy()).blame(error));
            }
        }
    }
    Ok(())
}

fn read_member(here: &Project, real: &Path, path: String) -> Result<(FleetRepository, Vec<Diagnostic>)> {
    let project = Project::open(real, Options { scope: Scope::Repository, ..here.options.clone() })?;
    let (settings, resolver) = (&project.settings, Resolver::without_bases(&project));
    let no_lock = Lock::default();
    let lock = settings.lock.as_ref().unwrap_or(&no_lock);
    let mut skills = BTreeMap::<SkillName, FleetSkill>::new();
    // The lock has what is inherited, so no base has to be at hand.
    if settings.navyk.extends.is_some() || settings.navyk.extends_path.is_some() {
        for (name, pin) in &lock.skills {
            let held = FleetSkill::new(name, Origin::Import, Some(&pin.source), Some(pin));
            skills.insert(name.clone(), FleetSkill { inherited: true, ..held });
        }
    }
    let (mut by_name, mut unreadable) = (BTreeMap::<SkillName, Vec<SkillSummary>>::new(), vec![]);
    resolver
        .summaries()
        .into_iter()
        .for_each(|summary| by_name.entry(summary.name.clone()).or_default().push(summary));
    for rivals in by_name.into_values() {
        let Some(Precedence { winner: summary, .. }) = precedence::decide(rivals, |summary| summary.rank)
        else {
            continue;
        };
        let source = match summary.entry.map(|at| &settings.ai.entries[at].source) {
            Some(EntrySource::Git(source)) if summary.rank.origin == Origin::Import => Some(source),
            _ => None,
        };
        let pin = source.and_then(|source| lock.find(Some(&summary.name), source)).map(|(_, pin)| pin);
        let mut held = FleetSkill::new(&summary.name, summary.rank.origin, source, pin);
        match summary.located.map(|located| project.disk.read(&located)) {
            Some(Ok((_, file))) => held.digest = Some(Digest::of(file.text.as_bytes())),
            Some(Err(found)) => unreadable.push(found),
            None => {}
        }
        skills.insert(summary.name, held);
    }
    for (entry, name) in settings.ai.entries.iter().zip(resolver.entry_names()) {
        let Some(name) = name else { continue };
        if let Some(bundled) = crate::source::bundled::named(&name) {
            skills.entry(name.clone()).or_insert_with(|| FleetSkill::new(&name, bundled.origin, None, None));
        }
        skills.entry(name).and_modify(|held| held.customised |= entry.has_settings());
    }
    skills.retain(|name, _| settings.navyk.shared.is_enabled(name));
    let disabled = mark_changes(&project, &mut skills)
        .map_err(|error| unreadable.push(Location::path(".").blame(error)));
    let (base, problems) = (base_of(settings, lock), settings.problems());
    let placed = |found: &Diagnostic| {
        found.clone().in_file(found.location.file.renamed(format!("{path}/{}", found.location.file.path)))
    };
    let problems = problems.chain(&unreadable).map(placed).collect();
    Ok((
        FleetRepository {
            project: project.clone(),
            disabled: disabled.unwrap_or_default(),
            misfit: None,
            path,
            base,
            skills: skills.into_values().collect(),
        },
        problems,
    ))
}

fn base_of(settings: &SettingsFiles, lock: &Lock) -> Option<FleetSkill> {
    let (source, _) = settings.navyk.extends.as_ref()?;
    let pin = lock.bases.iter().find(|pin| pin.source == *source);
    Some(FleetSkill::new(&source.repo.to_string(), Origin::Import, Some(source), pin))
}

/// What a base imports moves when the base's lock does, so its own source is not asked.
fn follows_base(base: Option<&Pin>, held: &FleetSkill) -> bool {
    held.inherited
        && base.zip(held.pin.as_ref()).is_some_and(|(base, pin)| base.source.repo != pin.source.repo)
}

/// Asks each distinct source what it has now. One that no longer has the skill gives `None`.
fn newest_versions(here: &Project, fleet: &mut Fleet) -> Result<HashMap<GitPath, Option<Download>>> {
    here.refuse_if_offline("`--outdated`")?;
    let policy = Resolver::of_environment(here)?;
    let blame = |source: &GitPath, error| Location::path(source.repo.to_string()).blame(error);
    let (mut requests, mut seen) = (vec![], HashSet::new());
    for FleetRepository { base, skills, project, .. } in &fleet.repositories {
        let base = base.as_ref().and_then(|base| base.pin.as_ref());
        let own = skills.iter().filter(|held| !follows_base(base, held)).filter_map(|held| held.pin.as_ref());
        for pin @ Pin { source, .. } in own.chain(base) {
            let mut lists = policy.allow.iter().chain(&project.settings.navyk.allow);
            let allowed = lists.try_for_each(|list| list.check(&source.repo));
            match allowed.and_then(|()| project.trust.check(&source.repo, &project.disk.checkout)) {
                Ok(()) if seen.insert(source) => {
                    requests.push(FetchRequest::new(source.clone(), Some(pin)).newest())
                }
                Ok(()) => {}
                Err(error) => fleet.diagnostics.push(blame(source, error)),
            }
        }
    }
    let mut newest = HashMap::new();
    for (download, request) in
        here.fetcher.obtain(&requests, VerifyScope::AllFiles, Network::Online).into_iter().zip(requests)
    {
        match download {
            Err(error) if error.kind == ErrorKind::Environment => {
                fleet.diagnostics.push(blame(&request.source, error))
            }
            download => drop(newest.insert(request.source, download.ok())),
        }
    }
    Ok(newest)
}

fn mark_outdated(here: &Project, fleet: &mut Fleet) -> Result<()> {
    let (newest, mut base_locks) = (newest_versions(here, fleet)?, HashMap::new());
    for member in &mut fleet.repositories {
        let base = member.base.as_ref().and_then(|base| base.pin.clone());
        let base_lock = base.as_ref().and_then(|base| {
            let read = || newest.get(&base.source)?.as_ref()?.settings(here.root()).lock.ok();
            base_locks.entry(base.source.clone()).or_insert_with(read).as_ref()
        });
        for held in member.skills.iter_mut().chain(&mut member.base) {
            let Some(pin) = &held.pin else { continue };
            let is_other = |newest: Option<&Pin>| newest.is_none_or(|newest| newest.digest != pin.digest);
            held.outdated = if follows_base(base.as_ref(), held) {
                base_lock.map(|lock| is_other(lock.get(&held.name)))
            } else {
                newest
                    .get(&pin.source)
                    .map(|download| is_other(download.as_ref().map(|download| &download.pin)))
            };
        }
    }
    Ok(())
}
