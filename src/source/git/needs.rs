//! Reads a skill's Markdown for what it needs of its source beyond its own folder.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::neighbours::Neighbours;
use crate::common::{RelPath, Result, SkillName, TextFile, limits, text};
use crate::config::{Mending, Outside};
use crate::format::markdown::Markdown;
use crate::format::references::{self, Reference, Start, TextPlace};
use crate::format::skill::capabilities::{self, LFS_POINTER_SIZE};
use crate::format::skill::carried::carried_path;
use crate::format::{FileTree, SKILL_MD, Skill, SkillForm};
use crate::git::{Blob, CommitTree, PathKind, SkillBlobs};

/// A text may name a folder only in passing, so one with more files than this is not carried.
const NAMED_FOLDER_FILES: usize = 200;
const PLUGIN_ROOT: &str = "CLAUDE_PLUGIN_ROOT";

/// What one version of a skill needs. Paths start from the source's root, unless they are said to be its own.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SkillNeeds {
    /// What a new pin gets.
    pub outside: Outside,
    /// The names in its `requires` and its chain.
    pub required: Vec<String>,
    /// The skills that it calls by their names alone.
    pub called: BTreeSet<RelPath>,
    /// The parts of its plugin that it counts on, in words.
    pub plugin_parts: BTreeSet<String>,
    /// The paths that lead to nothing that can be had, as they are written.
    pub missing: BTreeSet<String>,
    /// Symbolic links that lead nowhere, or out of the source.
    pub dead_links: Vec<RelPath>,
    /// Its own files that only point to their content.
    pub lfs_pointers: Vec<RelPath>,
    pub is_internal: bool,
    /// When this version was committed, in seconds since 1970.
    pub committed: Option<i64>,
    /// The paths whose symbolic links have to be fetched before all this can be told.
    #[serde(skip)]
    pub(super) behind_links: BTreeSet<RelPath>,
    /// The included files that have to be fetched for the same reason.
    #[serde(skip)]
    pub(super) unread_includes: BTreeSet<RelPath>,
}

impl SkillNeeds {
    pub(super) fn is_complete(&self) -> bool {
        self.behind_links.is_empty() && self.unread_includes.is_empty()
    }
}

/// The licence files that cover the skill at `path`, unless it has its own.
pub(super) fn licences(neighbours: &Neighbours, tree: &CommitTree, path: &RelPath) -> Vec<RelPath> {
    for folder in path.ancestors().chain([RelPath::default()]) {
        let mut found = neighbours.licences_in(tree, &folder);
        if !found.is_empty() {
            found.retain(|licence| !licence.lies_in(path) && has_room(tree, path, licence));
            return found;
        }
    }
    vec![]
}

/// A skill that was once a copy has carried files of its own.
fn has_room(tree: &CommitTree, skill: &RelPath, path: &RelPath) -> bool {
    !tree.has(&RelPath::parse(&format!("{skill}/{}", carried_path(path))).unwrap_or_default())
}

/// `own` are the files of the skill at `path`, which have been fetched.
pub(super) fn read(
    neighbours: &Neighbours,
    tree: &CommitTree,
    path: &RelPath,
    own: &SkillBlobs,
) -> Result<SkillNeeds> {
    let plugin = Neighbours::plugin_root(tree, path);
    let real = tree.real_path(path).filter(|real| real != path && !real.is_root());
    let mut reader = NeedsReader {
        plugin: &plugin,
        real: real.as_ref(),
        needs: SkillNeeds { dead_links: own.dead_links.clone(), ..SkillNeeds::default() },
        carried: licences(neighbours, tree, path).into_iter().collect(),
        skills: BTreeSet::new(),
        has_references: false,
        skill: path,
        tree,
    };
    let is_single = tree.kind_of(path) != PathKind::Folder;
    for blob in &own.blobs[..own.own] {
        let is_main = is_single || *blob.path == *SKILL_MD;
        let Some((text, is_exact)) = reader.text_of(blob, is_main)? else { continue };
        if is_main {
            let (form, main) = if is_single {
                (SkillForm::of(path).1, path.clone())
            } else {
                (SkillForm::Folder, path.join(SKILL_MD))
            };
            reader.read_header(form, &text);
            let place = TextPlace { file: &main, skill: path, plugin: &plugin, real: real.as_ref() };
            for included in reader.read_includes(form, &main, &text) {
                reader.read_references(place, &included.text, true);
            }
        }
        if references::is_markdown(&blob.path) {
            let file = if is_single { path.clone() } else { path.follow(&blob.path).unwrap_or_default() };
            let place = TextPlace { file: &file, skill: path, plugin: &plugin, real: real.as_ref() };
            reader.read_references(place, &text, is_exact);
            reader.read_links(place, &text, is_main);
            neighbours.read_calls(tree, path, &plugin, &text, &mut reader.needs);
        }
    }
    Ok(reader.finish())
}

struct NeedsReader<'a> {
    tree: &'a CommitTree,
    skill: &'a RelPath,
    plugin: &'a RelPath,
    real: Option<&'a RelPath>,
    needs: SkillNeeds,
    carried: BTreeSet<RelPath>,
    skills: BTreeSet<RelPath>,
    /// Whether any reference would fail in a copy as it is written.
    has_references: bool,
}

impl NeedsReader<'_> {
    /// The text of a Markdown or main file, and whether all of it could be decoded. Any file is looked at for being
    /// an LFS pointer.
    fn text_of(&mut self, blob: &Blob, is_main: bool) -> Result<Option<(String, bool)>> {
        let is_wanted = is_main || references::is_markdown(&blob.path);
        let objects = self.tree.objects();
        if objects.size(blob)? > if is_wanted { limits::FILE } else { LFS_POINTER_SIZE } {
            return Ok(None);
        }
        objects.read(blob, |bytes| {
            if capabilities::is_lfs_pointer(bytes) {
                self.needs.lfs_pointers.push(blob.path.clone());
            }
            is_wanted.then(|| match text::decode(bytes) {
                Ok(text) => (text.into_owned(), true),
                Err(_) => (String::from_utf8_lossy(bytes).into_owned(), false),
            })
        })
    }

    fn read_header(&mut self, form: SkillForm, text: &str) {
        let may_matter = ["requires", "chain", "internal"].iter().any(|key| text.contains(key));
        if let (true, Ok(name)) = (may_matter, SkillName::new("skill")) {
            let (skill, _) = Skill::read(name, form, &TextFile::new("", text.to_owned()));
            self.needs.required = skill.selection.steps().map(|step| step.skill.clone()).collect();
            self.needs.is_internal = skill.is_internal();
        }
    }

    /// Carries the files that the skill includes, and returns them. A bad include is reported when the skill is read.
    fn read_includes(&mut self, form: SkillForm, main: &RelPath, text: &str) -> Vec<Arc<TextFile>> {
        let (true, Ok(name)) = (text.contains("<<") && text.contains("include"), SkillName::new("skill"))
        else {
            return vec![];
        };
        let (mut skill, _) = Skill::read(name, form, &TextFile::new("", text.to_owned()));
        let _ = skill.include(main, &mut |path| self.included(path));
        skill.included
    }

    /// A file that has not been fetched counts as empty for now, so that one request brings all that a text names.
    fn included(&mut self, path: &RelPath) -> Result<Option<Arc<TextFile>>> {
        if matches!(self.tree.kind_of(path), PathKind::Nothing | PathKind::Folder) {
            return Ok(None);
        } else if !path.lies_in(self.skill) && has_room(self.tree, self.skill, path) {
            self.carried.insert(path.clone());
        }
        let text = match self.tree.fetched_file(path) {
            Some(blob) => self.text_of(&blob, true)?.map(|(text, _)| text),
            None => {
                self.needs.unread_includes.insert(path.clone());
                None
            }
        };
        Ok(Some(TextFile::new("", text.unwrap_or_default())))
    }

    /// A text that is not `is_exact` cannot be written again, so what it names outside the skill will be missing.
    fn read_references(&mut self, place: TextPlace, text: &str, is_exact: bool) {
        let found = place.references(text, |target| match self.tree.kind_of(target) {
            PathKind::Nothing => false,
            PathKind::BehindLink => {
                self.needs.behind_links.insert(target.clone());
                false
            }
            PathKind::File { .. } | PathKind::Folder => true,
        });
        let of_plugin =
            found.iter().filter(|reference| text[reference.variable.clone()].contains(PLUGIN_ROOT));
        let names_root_itself = text.matches(PLUGIN_ROOT).count() > of_plugin.count();
        if names_root_itself {
            self.note_missing(&format!("${{{PLUGIN_ROOT}}}"));
        }
        for reference in &found {
            let can_work = is_exact || reference.stays_inside;
            let is_had =
                can_work && reference.target.as_ref().is_some_and(|target| self.take(reference, target));
            // A path that climbs to nothing, or only to a folder above the skill, is most often an example of code.
            // As a link it is named all the same.
            let is_example = reference.start == Start::File
                && reference.target.as_ref().is_none_or(|target| self.is_above(target));
            if is_example {
                self.note_neighbour(&text[reference.path.clone()]);
            } else if !is_had {
                self.note_missing(&text[reference.span()]);
            }
            // A program that is given the plugin's root will look beside the files that the text names.
            if let (true, Start::PluginRoot, Some(target)) =
                (names_root_itself, reference.start, &reference.target)
                && let Some(top) = target.ancestors().find(|above| above.parent() == *self.plugin)
            {
                self.take(reference, &top);
            }
        }
    }

    /// Provides for `target`, and says whether that can be done.
    fn take(&mut self, reference: &Reference, target: &RelPath) -> bool {
        if target.lies_in(self.skill) {
            self.has_references |= !reference.stays_inside;
            return true;
        } else if self.is_above(target) {
            return false;
        }
        if let Some(owner) = self.owner_of(target) {
            self.skills.insert(owner);
        } else if let Some(path) = self.to_carry(target).filter(|path| has_room(self.tree, self.skill, path))
        {
            self.carried.insert(path);
        } else {
            return false;
        }
        self.has_references = true;
        true
    }

    /// Whether `folder` is the skill's own or holds that.
    fn is_above(&self, folder: &RelPath) -> bool {
        self.skill.lies_in(folder) || self.real.is_some_and(|real| real.lies_in(folder))
    }

    /// The other skill whose folder has `path`.
    fn owner_of(&self, path: &RelPath) -> Option<RelPath> {
        let beside = path.ancestors().take_while(|above| !self.is_above(above));
        beside.filter(|above| self.tree.has_skill_md(above)).last()
    }

    /// Some authors write every path from the skill's folder, whichever file it stands in. Such a path is no
    /// reference, but the skill that it would lead to is worth naming.
    fn note_neighbour(&mut self, written: &str) {
        let target = self.skill.follow(written).ok().filter(|target| self.tree.has(target));
        self.needs.called.extend(target.and_then(|target| self.owner_of(&target)));
    }

    fn to_carry(&self, target: &RelPath) -> Option<RelPath> {
        match self.tree.kind_of(target) {
            PathKind::File { executable } if capabilities::is_script(target, executable) => {
                let folder = target.parent();
                let is_root = self.is_above(&folder) || Neighbours::is_plugin(self.tree, &folder);
                Some(if is_root { target.clone() } else { folder })
            }
            PathKind::Folder if !self.carried.contains(target) => {
                let files = self.tree.paths_below(target).ok()?;
                let has_skill = files.iter().any(|file| file.file_name() == SKILL_MD);
                (files.len() <= NAMED_FOLDER_FILES && !has_skill).then(|| target.clone())
            }
            _ => Some(target.clone()),
        }
    }

    /// Notes the links that lead to nothing. In other files than the main one, which are often templates for the
    /// user's project, only those count that climb.
    fn read_links(&mut self, place: TextPlace, text: &str, is_main: bool) {
        let folders = place.folders();
        let is_missing = |target: &str| {
            let Some(path) = references::linked_path(target) else { return false };
            let exists_from =
                |folder: &RelPath| folder.follow(&path).is_ok_and(|path| self.tree.may_have(&path));
            let is_had = |path: RelPath| {
                path.lies_in(self.skill)
                    || path
                        .ancestors()
                        .any(|above| self.carried.contains(&above) || self.skills.contains(&above))
            };
            if path.contains("../") {
                !folders.iter().any(|folder| exists_from(folder) && folder.follow(&path).is_ok_and(is_had))
            } else {
                is_main && !folders.iter().any(exists_from) && !exists_from(&RelPath::default())
            }
        };
        let markdown = Markdown::new(text);
        for (_, target) in markdown.links(is_missing) {
            self.note_missing(target.split('#').next().unwrap_or_default());
        }
    }

    fn note_missing(&mut self, written: &str) {
        if self.needs.missing.len() < limits::PROBLEMS {
            self.needs.missing.insert(written.to_owned());
        }
    }

    fn finish(mut self) -> SkillNeeds {
        // A folder whose every file is named takes one line of the lock.
        let folders: BTreeSet<RelPath> = self.carried.iter().map(RelPath::parent).collect();
        for folder in folders.into_iter().filter(|folder| !self.skill.lies_in(folder)) {
            let entries = self.tree.entries(&folder).unwrap_or_default();
            let is_carried = |(name, _): &(String, _)| self.carried.contains(&folder.unchecked_child(name));
            if entries.len() > 1 && entries.iter().all(is_carried) {
                self.carried.insert(folder);
            }
        }
        let is_outermost =
            |path: &&RelPath| !path.parent().ancestors().any(|above| self.carried.contains(&above));
        let carried = self.carried.iter().filter(is_outermost).cloned().collect();
        self.needs.called.retain(|called| !self.skills.contains(called));
        let mending = Mending {
            plugin: self.plugin.clone(),
            real: self.real.cloned(),
            skills: self.skills.into_iter().collect(),
        };
        SkillNeeds {
            outside: Outside { carried, mending: self.has_references.then_some(mending) },
            ..self.needs
        }
    }
}
