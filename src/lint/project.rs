//! The rules for a project as a whole: ai.yaml, navyk.yaml, the lock, and how skills refer to each other.

use std::collections::HashSet;

use super::{LintedSkill, check_unread, content, secrets, tags};
use crate::common::{
    Diagnostic, Location, Network, RelPath, Result, Rule, Severity, SpecialCase, parallel, words,
};
use crate::config::{AiEntry, EntrySource, GitPath, SettingsFiles};
use crate::format::{Repo, SKILL_MD, SkillRef, yaml};
use crate::project::{Project, as_committed};
use crate::prompt::{self, PromptPlan};
use crate::resolve::{Reach, Resolution, ResolvedSkill, Resolver};
use crate::source::{LocalSource, Origin, bundled, cases};
use crate::sync;

/// The bundled skills that SourceCraft has editions of.
const ON_SOURCECRAFT: &[&str] = &["configs-helper", "ca-review", "issue-summary", "repo-summary"];

/// Returns the problems, and the number of skills.
pub fn check(project: &Project) -> Result<(Vec<Diagnostic>, usize)> {
    // Few checkouts are sparse, so the check need not wait for git to say that this one is not.
    let (checked, filled_in) =
        parallel::both(|| check_on_disk(project), || as_committed::fill_in(project, &project.disk.checkout));
    let (whole, scratch) = filled_in?;
    let (found, count) = if scratch.is_some() { check_on_disk(&whole)? } else { checked? };
    Ok((excuse_ignored_skills(&whole, found)?, count))
}

/// No clone has a skill that git ignores, so its problems must not fail the check here either.
fn excuse_ignored_skills(project: &Project, found: Vec<Diagnostic>) -> Result<Vec<Diagnostic>> {
    let is_weighty = |found: &&Diagnostic| found.severity > Severity::Note;
    let files =
        found.iter().filter(is_weighty).filter_map(|found| RelPath::parse(found.location.file()).ok());
    let files: Vec<RelPath> = files.filter(|file| file.lies_in(&project.layout().skills)).collect();
    let ignored = files.iter().zip(project.disk.ignored(&files)?).filter(|(_, is_ignored)| *is_ignored);
    let ignored: HashSet<&str> = ignored.map(|(file, _)| &**file).collect();
    if ignored.is_empty() || sync::is_personal(project)? {
        return Ok(found);
    }
    let excuse = |found: Diagnostic| {
        if ignored.contains(found.location.file()) { found.with_severity(Severity::Note) } else { found }
    };
    Ok(found.into_iter().map(excuse).collect())
}

fn check_on_disk(project: &Project) -> Result<(Vec<Diagnostic>, usize)> {
    let resolver = Resolver::lenient(project)?;
    let resolution = resolver.all(Reach::Declared);
    let mut found: Vec<Diagnostic> = resolver.problems.iter().chain(resolution.problems()).cloned().collect();
    found.extend(project.settings.problems().cloned());
    found.extend(resolution.strays.iter().map(|path| stray(&project.disk, path)));
    found.extend(resolution.unread.iter().flat_map(|skill| check_unread(&project.disk, skill)));
    let partial = resolution.failures.iter().filter_map(|failure| failure.partial.as_deref());
    let count = resolution.skills.len() + partial.clone().count() + resolution.unread.len();
    found.extend(partial.clone().flat_map(|resolved| resolved.warnings.clone()));
    let read = resolution.skills.iter().map(|resolved| &**resolved).chain(partial).collect();
    found.extend(parallel::map(read, |resolved| check_skill(&project.disk, resolved)).into_iter().flatten());
    found.extend(super::imports::check(&resolver, &resolution));
    let nodes = project.settings.ai.root.get("skills").map_or(&[][..], yaml::Node::items);
    for (entry, node) in project.settings.ai.entries.iter().zip(nodes) {
        check_entry(project, entry, node, &mut found)?;
    }
    if let Some(entry) = project.settings.ai.entries.first() {
        content::hidden_characters(&entry.location.file, &mut found);
        secrets::check(&entry.location.file, &mut found);
    }
    // With unreadable settings, a name may only seem to lead nowhere.
    if resolver.problems.iter().all(|found| ![Rule::InvalidYaml, Rule::Unavailable].contains(&found.rule)) {
        check_steps(&resolver, &resolution, &mut found);
        check_names(&resolver, &resolution, &mut found);
        check_cases(&project.disk, &resolution, &mut found);
    }
    if resolver.problems.is_empty() {
        check_lock(&resolver, &resolution, &mut found);
    }
    // Opting out of an inherited skill may break a base's route or chain, which cannot be mended here.
    let bases: Vec<String> =
        resolver.base_pins().iter().map(|base| format!("{}:", base.source.repo)).collect();
    let is_inherited = |found: &Diagnostic| bases.iter().any(|base| found.location.file().starts_with(base));
    let is_offline = project.options.network == Network::Offline;
    let soften = |found: Diagnostic| match found.cause.as_deref() {
        Some(SpecialCase::NotCached) if is_offline => found
            .location
            .report(Rule::UncheckedImport, found.message.clone())
            .help("lint once without `--offline`"),
        Some(SpecialCase::Disabled) if is_inherited(&found) => found.tolerated(),
        _ => found,
    };
    Ok((found.into_iter().map(soften).collect(), count))
}

/// What is imported cannot be mended here, so only what bears on trusting it is checked.
fn check_skill(disk: &LocalSource, resolved: &ResolvedSkill) -> Vec<Diagnostic> {
    let mut found = vec![];
    if let Some((_, real)) = resolved.files.local().filter(|_| !resolved.files.is_inherited()) {
        found = LintedSkill::new(&resolved.skill, real, disk).check();
    } else if resolved.origin() == Origin::Import {
        resolved.skill.text_files().for_each(|file| content::hidden_characters(file, &mut found));
        resolved.skill.texts().for_each(|text| content::shell_lines(text, &mut found));
        let broken_cases = cases::of_skill(&resolved.skill, &resolved.files, disk).problems;
        found.extend(broken_cases.into_iter().map(Diagnostic::tolerated));
    }
    for template in &resolved.instructions {
        tags::check_instructions(&resolved.skill, template, &mut found);
        content::shell_lines(&template.source, &mut found);
    }
    found
}

pub fn stray(disk: &LocalSource, path: &RelPath) -> Diagnostic {
    use crate::format::skill::discover::FileTree;
    let place = path.under(disk.root.path());
    let inside = disk.entries(path).unwrap_or_default();
    let help = match inside.iter().find(|(name, _)| words::slips(name, SKILL_MD).is_some()) {
        Some((name, _)) => format!("rename {name} to {SKILL_MD}"),
        None if place.is_dir() => format!("give it a {SKILL_MD}, or move it"),
        None if path.file_name() == SKILL_MD => "move it into a folder that has the skill's name".to_owned(),
        None if path.ends_with(".md") => "start it with `# name` or with front matter, or move it".to_owned(),
        None => format!("a skill is a folder: move its text to NAME/{SKILL_MD}"),
    };
    Location::path(&**path).report(Rule::StrayFile, format!("{path} is no skill")).help(help)
}

fn check_entry(
    project: &Project,
    entry: &AiEntry,
    node: &yaml::Node,
    found: &mut Vec<Diagnostic>,
) -> Result<()> {
    let file = &entry.location.file;
    let mut check_bundled = |name: &str| {
        if !ON_SOURCECRAFT.contains(&name) {
            let report = entry.location.report(Rule::NonportableSource, format!("only navyk ships `{name}`"));
            found.push(report.help("SourceCraft's chat needs a local skill of that name"));
        }
    };
    match (&entry.source, node.get("source").and_then(|source| source.get("repo"))) {
        (EntrySource::Name(name), _) if bundled::named(name).is_some() => check_bundled(name),
        (EntrySource::Git(source), _) if bundled::edition_of(source).is_some() => {
            check_bundled(source.path.file_name())
        }
        (EntrySource::Git(GitPath { repo, path, .. }), Some(written)) => {
            let report = |rule, message: &str| file.report(&written.span, rule, message);
            if !repo.is_short() {
                let message = "SourceCraft imports only from `org/repo`";
                found.push(report(Rule::NonportableSource, message).help("mirror the repository there"));
            }
            if repo.had_credentials() {
                let help = "revoke them, and use a git credential helper";
                found.push(report(Rule::Secret, "the URL holds credentials").help(help));
            }
            let mut own = project.disk.checkout.remotes()?.into_iter().chain(["."]);
            if own.any(|address| Repo::parse(address, project.root()).is_ok_and(|own| own == *repo)) {
                let help = format!("write `source: {{path: {path}}}`");
                found.push(report(Rule::SelfImport, "this is the repository itself").help(help));
            }
        }
        _ => {}
    }
    let settings = node.get("settings");
    let fields = [node.get("source"), settings.and_then(|settings| settings.get("inputs"))];
    let instructions = settings.and_then(|settings| settings.entry("instructions"));
    for field in fields.into_iter().flatten().flat_map(yaml::Node::entries).chain(instructions) {
        let (key, value) = (&field.key, &field.value);
        if value.is_null() {
            let report = file.report(&field.key_span, Rule::UnquotedInput, format!("`{key}` has no value"));
            found.push(report.help("SourceCraft wants a string; give it one, or remove the key"));
        } else if !value.is_string() && !value.is_map() {
            let report =
                file.report(&value.span, Rule::UnquotedInput, format!("`{key}` is not a string to YAML"));
            found.push(report.help("SourceCraft wants it in quotes").fix(value.text().map(yaml::quote)));
        }
    }
    Ok(())
}

/// The project's own files of test cases. One that outlives its skill breaks nothing else.
fn check_cases(disk: &LocalSource, resolution: &Resolution, found: &mut Vec<Diagnostic>) {
    let sets = cases::of_project(disk).unwrap_or_else(|error| {
        found.push(Location::path(&*disk.layout.tests).blame(error));
        vec![]
    });
    for (name, location, set) in sets {
        found.extend(set.problems);
        if bundled::named(&name).is_none() && resolution.names().all(|known| known != name) {
            found.push(cases::orphan(&location, &name, resolution.names()).tolerated());
        }
    }
}

/// Routes, chains and requirements.
fn check_steps(resolver: &Resolver, resolution: &Resolution, found: &mut Vec<Diagnostic>) {
    let lookup = resolver.lookup(resolution);
    let mut check = |name: &str, steps: &[SkillRef], plan: Result<PromptPlan>| {
        // A plan stops at its first problem, so each step is also tried alone.
        let errors = steps.iter().filter_map(|step| prompt::find(step, &lookup).err());
        found.extend(errors.flat_map(|error| error.diagnostics));
        found.extend(plan.map_or_else(|error| error.diagnostics, |plan| plan.warnings(name)));
    };
    for resolved in &resolution.skills {
        let steps = [&resolved.skill.selection.chain[..], &resolved.skill.selection.requires].concat();
        if !steps.is_empty() {
            check(&resolved.skill.name, &steps, PromptPlan::of(resolved.clone(), &lookup));
        }
    }
    for (name, route) in &resolver.shared.routes {
        check(name, &route.steps, PromptPlan::of_route(route, &lookup));
    }
}

/// The skills that the project's own navyk.yaml includes, groups, overrides and renames.
fn check_names(resolver: &Resolver, resolution: &Resolution, found: &mut Vec<Diagnostic>) {
    let SettingsFiles { ai, navyk: config, .. } = &resolver.project.settings;
    for (name, source, place) in &config.rename {
        let is_it =
            |entry: &AiEntry| matches!(&entry.source, EntrySource::Git(git) if git.is_same_place(source));
        if !ai.entries.iter().any(is_it) {
            let message = format!("`{name}` renames {source}, which ai.yaml does not import");
            found.push(place.report(Rule::UnknownSkill, message).help("remove it"));
        }
    }
    let steps = config.shared.include.iter().chain(&config.shared.exclusive_groups).flatten();
    let mut named: Vec<(&str, &Location)> = steps.map(|step| (&*step.skill, &step.location)).collect();
    named.extend(config.shared.overrides.iter().map(|(name, overridden)| (&**name, &overridden.location)));
    if named.is_empty() {
        return;
    }
    let summaries = resolver.summaries();
    let mut known: Vec<&str> = bundled::all().map(|bundled| bundled.name).collect();
    known.extend(summaries.iter().map(|summary| &*summary.name).chain(resolution.names()));
    for (name, place) in named.into_iter().filter(|(name, _)| !known.contains(name)) {
        let help = words::did_you_mean(name, known.iter().copied()).unwrap_or_else(|| "remove it".to_owned());
        found.push(place.report(Rule::UnknownSkill, format!("there is no skill `{name}`")).help(help));
    }
}

fn check_lock(resolver: &Resolver, resolution: &Resolution, found: &mut Vec<Diagnostic>) {
    let project = resolver.project;
    let Ok(lock) = &project.settings.lock else { return };
    if lock.skills.is_empty() && project.settings.ai.entries.is_empty() && resolver.base_pins() == lock.bases
    {
        return;
    }
    let stale = |place: &Location, message: String| {
        let found = place.report(Rule::StaleLock, message).help("run `navyk sync`, and commit ai.lock");
        found.with_severity(if project.options.locked { Severity::Error } else { Severity::Warning })
    };
    // An import that failed is not waiting to be locked.
    let errors =
        found.iter().filter(|found| found.rule != Rule::Unavailable && found.severity == Severity::Error);
    let reported: Vec<Location> = errors.map(|found| found.location.clone()).collect();
    for (name, import) in resolver.imports_in_use(Network::Offline).0 {
        if !import.is_locked && !reported.iter().any(|place| place.is(&import.location)) {
            found.push(stale(&import.location, format!("`{name}` is not locked")));
        }
    }
    let whole_lock = Location::path(&*project.layout().lock);
    if let Ok(needed) = resolver.lock_for(&Resolution::default(), |_| resolution.is_conclusive()) {
        for (name, pin) in lock.skills.iter().filter(|(name, _)| needed.get(name).is_none()) {
            found.push(stale(
                &whole_lock,
                format!("`{name}` is locked to {}, which ai.yaml does not ask for", pin.source),
            ));
        }
        if needed.bases != lock.bases {
            let place = project.settings.navyk.extends.as_ref().map_or(&whole_lock, |(_, place)| place);
            found.push(stale(place, "ai.lock and `extends` disagree on the base".to_owned()));
        }
    }
}
