//! Finds the test cases of skills, and the files that those name.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::{FileContent, FilePlace, LocalSource, SkillFiles};
use crate::common::{Diagnostic, DigestCache, Error, Location, RelPath, Result, Rule, fs, limits, words};
use crate::format::cases::{self, Case, CaseKind, EVALS_FOLDER};
use crate::format::skill::discover::EntryKind;
use crate::format::{FileTree, Skill};

/// A skill has cases only if its folder has one of these.
pub const PLACES: [&str; 2] = [EVALS_FOLDER, "eval_queries.json"];

/// Files by their paths from the folder that they are seen in.
pub type FileSet = BTreeMap<RelPath, Arc<FileContent>>;

/// The sound cases of some files, and what is wrong with the others.
#[derive(Default)]
pub struct CaseSet {
    /// Each with the files that it names.
    pub cases: Vec<(Case, FileSet)>,
    pub problems: Vec<Diagnostic>,
}

impl CaseSet {
    fn broken(found: Diagnostic) -> Self {
        Self { cases: vec![], problems: vec![found] }
    }

    /// A case can name nothing but what is among `files`, which `place` describes. A folder that it names comes without
    /// the files that `holds_cases` knows, since those give the assertions away.
    fn add(
        &mut self,
        (cases, problems): (Vec<Case>, Vec<Diagnostic>),
        files: &FileSet,
        place: &str,
        holds_cases: fn(&RelPath) -> bool,
    ) {
        self.problems.extend(problems);
        for case in cases {
            let (mut named, known) = (FileSet::new(), self.problems.len());
            for (path, location) in if let CaseKind::Eval(eval) = &case.kind { &eval.files[..] } else { &[] }
            {
                let mut found = files
                    .iter()
                    .filter(|(file, _)| *file == path || (file.lies_in(path) && !holds_cases(file)))
                    .peekable();
                if found.peek().is_none() {
                    let message = format!("there is no file `{}` in {place}", words::brief(path, 80));
                    let help = format!("paths start from {place}, and files that git ignores do not count");
                    self.problems.push(location.report(Rule::InvalidCase, message).help(help));
                }
                named.extend(found.map(|(path, content)| (path.clone(), content.clone())));
            }
            if self.problems.len() == known {
                self.cases.push((case, named));
            }
        }
    }
}

/// The cases that a skill brings with it.
pub fn of_skill(skill: &Skill, files: &SkillFiles, disk: &LocalSource) -> CaseSet {
    if !files.folder(skill.form).is_some_and(may_have_cases) {
        return CaseSet::default();
    }
    let listed = files.list(skill.form, disk, &DigestCache::default());
    among(
        skill,
        listed
            .map(|files| files.into_iter().map(|(entry, content)| (entry.path, Arc::new(content))).collect()),
    )
}

/// The same for a skill that lies in the real `folder`.
pub fn in_folder(skill: &Skill, folder: &Path, disk: &LocalSource) -> CaseSet {
    among(skill, local_files(disk, folder))
}

/// This spares listing the files of the many skills that have none.
fn may_have_cases(folder: &Path) -> bool {
    PLACES.iter().any(|name| folder.join(name).exists())
}

fn local_files(disk: &LocalSource, folder: &Path) -> Result<FileSet> {
    Ok(disk
        .files(folder)?
        .into_iter()
        .map(|file| (file.path, Arc::new(FileContent::File(FilePlace::At(file.real)))))
        .collect())
}

fn among(skill: &Skill, files: Result<FileSet>) -> CaseSet {
    let files = match files {
        Ok(files) => files,
        Err(error) => return CaseSet::broken(skill.location().blame(error)),
    };
    let folder = skill.file.path.trim_end_matches(|character| character != '/' && character != ':');
    let mut set = CaseSet::default();
    for (path, content) in files.iter().filter(|(path, _)| cases::is_case_file(path)) {
        match fs::to_source(format!("{folder}{path}"), content.read(limits::FILE)) {
            Ok(file) => set.add(cases::read_public(&file), &files, "the skill's folder", cases::is_case_file),
            Err(found) => set.problems.push(found),
        }
    }
    // These files may be written for another runner, so their problems have one rule that can be turned off.
    let under_one_rule = |found: Diagnostic| match found.rule {
        Rule::Unavailable => found,
        _ => found.location.report(Rule::InvalidCase, found.summary()).helps(found.help.clone()),
    };
    CaseSet { problems: set.problems.into_iter().map(under_one_rule).collect(), ..set }
}

/// The project's own files of cases, each with the name of the skill that it is for.
pub fn of_project(disk: &LocalSource) -> Result<Vec<(String, Location, CaseSet)>> {
    let folder = &disk.layout.tests;
    let entries = disk.entries(folder)?;
    if entries.is_empty() {
        return Ok(vec![]);
    }
    let real = disk.root.resolve(folder)?;
    if disk.root.relative(&real).is_none_or(|inside| inside != *folder) {
        let error = Error::breaking(Rule::UnsafePath, format!("{folder} is reached through a link"));
        return Err(error.hint("replace the link with a folder"));
    }
    let (files, mut sets) = (local_files(disk, &real)?, vec![]);
    for (file_name, kind) in entries {
        let path = RelPath::default().unchecked_child(&file_name);
        let Some(name) = skill_of(&path).filter(|_| kind != EntryKind::Folder) else { continue };
        let (shown, mut set) = (format!("{folder}/{path}"), CaseSet::default());
        match files.get(&path).map(|content| fs::to_source(shown.clone(), content.read(limits::FILE))) {
            Some(Ok(file)) => {
                set.add(cases::read_own(&file), &files, folder, |path| skill_of(path).is_some())
            }
            Some(Err(found)) => set.problems.push(found),
            None => {
                let found = Location::path(&*shown)
                    .report(Rule::InvalidCase, "git ignores these cases, so they are not read");
                set.problems.push(found.help("commit the file with `git add --force`, or move it elsewhere"));
            }
        }
        sets.push((name.to_owned(), Location::path(shown), set));
    }
    sets.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(sets)
}

/// The skill whose cases the file at `path` in the project's folder of tests holds.
fn skill_of(path: &RelPath) -> Option<&str> {
    let name = path.strip_suffix(".yaml").or(path.strip_suffix(".yml"));
    name.filter(|_| path.parent().is_root() && !path.starts_with('.'))
}

/// Whether `path`, in a skill's folder, may give away what a good answer is.
pub fn is_part_of_cases(path: &RelPath) -> bool {
    path.lies_in(&RelPath::fixed(EVALS_FOLDER)) || cases::is_case_file(path)
}

/// The problem of a file of cases at `location` whose `name` is none of the `known` skills.
pub fn orphan<'a>(
    location: &Location,
    name: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Diagnostic {
    let found =
        location.report(Rule::UnknownSkill, format!("these cases are for `{name}`, which is no skill here"));
    let help =
        words::did_you_mean(name, known).unwrap_or("name the file after its skill, or remove it".to_owned());
    found.help(help)
}
