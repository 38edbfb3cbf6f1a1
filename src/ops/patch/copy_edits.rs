//! Finds what has been edited in a skill's synced copies, and what that means for its source.

use std::collections::BTreeMap;
use std::path::Path;

use super::unrender::unrender;
use super::{PatchedSkill, metadata};
use crate::common::{Digest, Error, IoContext, RelPath, Result, SkillName, escape, fs, limits};
use crate::config::{OwnershipRecord, RECORD};
use crate::format::SKILL_MD;
use crate::git::merge_text;
use crate::project::{Project, at_commit};
use crate::resolve::{Reach, Resolver};
use crate::source::patch::{FileChanges, PatchedFile, as_text};
use crate::sync::{AgentFolder, CopyFile, SkillCopy};

/// The commits whose settings an out-of-date copy may have been written from.
const EARLIER_COMMITS: [&str; 3] = ["HEAD", "ORIG_HEAD", "HEAD~"];
/// How many of a copy's committed versions are searched for the one that navyk wrote.
const COMMITTED_VERSIONS: usize = 20;

/// How the copies differ from what navyk would write now.
pub struct CopyEdits {
    written: SkillCopy,
    /// A file that is `None` has been deleted.
    files: BTreeMap<RelPath, Option<PatchedFile>>,
}

/// One agent folder's copy.
struct CopyOnDisk<'a> {
    project: &'a Project,
    folder: AgentFolder,
    name: &'a SkillName,
    /// What navyk wrote there.
    recorded: BTreeMap<RelPath, Digest>,
}

pub fn read(project: &Project, name: &SkillName) -> Result<CopyEdits> {
    let resolver = Resolver::new(project)?;
    let written = SkillCopy::new(
        &resolver,
        &Default::default(),
        &resolver.one(name, Reach::Catalog)?,
        &Default::default(),
    )?;
    let (mut edits, mut has_copy) = (CopyEdits { written, files: BTreeMap::new() }, false);
    for folder in AgentFolder::all(&project.disk, &resolver.agent_folders())? {
        let recorded = OwnershipRecord::load(&folder.real.join(RECORD))?
            .and_then(|mut record| record.skills.remove(name));
        let place = folder.real.join(&**name);
        let (Some(recorded), true) = (recorded, place.is_dir() && !place.is_symlink()) else { continue };
        has_copy = true;
        let copy = CopyOnDisk { project, folder, name, recorded: recorded.files };
        for (path, file) in copy.edits(&place, &edits.written)? {
            edits.add(path, file)?;
        }
    }
    if !has_copy {
        return Err(Error::usage(format!("`{name}` has no synced copy to take edits from"))
            .hint(format!("`navyk patch {} --edit` opens its source", escape::shell_word(name))));
    }
    Ok(edits)
}

impl CopyEdits {
    /// Whether a sync would have to destroy any of this.
    pub fn has_edited_file(&self) -> bool {
        self.files.iter().any(|(path, file)| file.is_some() && self.written.file(path).is_some())
    }

    /// Joins one copy's edit with those of the others.
    fn add(&mut self, path: RelPath, file: Option<PatchedFile>) -> Result<()> {
        let clash = |lines| {
            Error::content(format!("the agents' folders have different edits of {path}"))
                .details(lines)
                .hint("make them agree")
        };
        let joined = match (self.files.get(&path), file) {
            (Some(Some(first)), Some(second)) => {
                let written = self.written.file(&path).and_then(text_of).unwrap_or_default();
                let text = merge_text(&written, [("one", &first.text), ("another", &second.text)])?
                    .map_err(clash)?;
                Some(PatchedFile { text, ..second })
            }
            (Some(first), second) if *first != second => return Err(clash(vec![])),
            (_, file) => file,
        };
        self.files.insert(path, joined);
        Ok(())
    }
}

fn text_of(file: &CopyFile) -> Option<String> {
    as_text(&file.bytes()?)
}

impl CopyOnDisk<'_> {
    fn edits(&self, place: &Path, written: &SkillCopy) -> Result<Vec<(RelPath, Option<PatchedFile>)>> {
        let is_deleted =
            |path: &&RelPath| written.file(path).is_some() && path.under(place).symlink_metadata().is_err();
        let mut edits: Vec<_> =
            self.recorded.keys().filter(is_deleted).map(|path| (path.clone(), None)).collect();
        let mut folders = vec![RelPath::default()];
        while let Some(folder) = folders.pop() {
            for entry in fs::entries(&folder.under(place))? {
                let Some(path) = entry.file_name().to_str().and_then(|name| folder.child(name).ok()) else {
                    continue;
                };
                let is_known = self.recorded.keys().any(|recorded| recorded.lies_in(&path));
                let metadata = entry.metadata().doing("read", &entry.path())?;
                if !is_known && self.is_private(&path)? {
                    log::debug!("{path} is new in the copy and is ignored, so it stays out of the patch");
                } else if metadata.is_dir() {
                    folders.push(path);
                } else if metadata.is_file() {
                    let executable = fs::is_executable(&metadata) == Some(true);
                    let text = self.edited_text(&path, &entry.path(), written)?;
                    edits.extend(text.map(|text| (path, Some(PatchedFile { text, executable }))));
                }
            }
        }
        Ok(edits)
    }

    /// Whether the text of `path` must stay where it is. Where git ignores the copies as a whole, names have to tell.
    fn is_private(&self, path: &RelPath) -> Result<bool> {
        let checkout = &self.project.disk.checkout;
        if checkout.ignores(&self.folder.inside.join(RECORD))? {
            let in_a_skill = self.project.layout().skills.unchecked_child(self.name).unchecked_child(path);
            return Ok(path.parts().any(|part| part.starts_with('.') || part == "node_modules")
                || checkout.ignores(&in_a_skill)?);
        }
        checkout.ignores(&self.folder.path_of(self.name, path))
    }

    /// What the file `path`, which is at `place`, should be for its edit to be kept. `None` if it has none.
    fn edited_text(&self, path: &RelPath, place: &Path, written: &SkillCopy) -> Result<Option<String>> {
        let (recorded, wanted) = (self.recorded.get(path), written.file(path));
        let spellings = Digest::of_each_spelling_of(place).doing("read", place)?;
        if recorded
            .into_iter()
            .chain(wanted.map(|file| &file.entry.digest))
            .any(|digest| spellings.contains(digest))
        {
            return Ok(None);
        }
        let shown = self.folder.path_of(self.name, path);
        let refuse = |why: &str| Error::content(format!("cannot keep the edit of {shown}: {why}"));
        let text = fs::read(place, limits::FILE).ok().and_then(|bytes| {
            crate::common::text::decode(&bytes).ok().map(|text| text.replace("\r\n", "\n"))
        });
        let Some(recorded) = recorded else {
            // Running a skill may leave files in its folder.
            return Ok(text);
        };
        let text = text.ok_or_else(|| {
            refuse("a patch holds only text").hint("write a local skill of that name instead")
        })?;
        if self.is_private(path)? {
            return Err(
                refuse("git ignores that file, and would commit the patch").hint("move it out of the copy")
            );
        }
        let is_original = |file: &&CopyFile| file.spellings().is_ok_and(|all| all.contains(recorded));
        if wanted.is_some_and(|file| is_original(&file)) {
            return Ok(Some(text));
        }
        let redo = "move the file away, run `navyk sync`, and make the edit in the new copy";
        let out_of_date = || refuse("the copy is out of date").hint(redo);
        let now = wanted.and_then(text_of).ok_or_else(out_of_date)?;
        let (mut original, mut text) = (self.original(path, recorded, &now)?.ok_or_else(out_of_date)?, text);
        // Navyk's keys leaving the front matter must not clash with an edit of the line above them.
        if metadata::entry(&original) == metadata::entry(&text) {
            [original, text] = [original, text].map(|old| metadata::replaced(&old, metadata::entry(&now)));
        }
        let merged = merge_text(&original, [("the edit", &text), ("now", &now)])?;
        merged.map(Some).map_err(|lines| refuse("the skill has changed there too").details(lines).hint(redo))
    }

    /// The text with the digest `recorded` that navyk once wrote at `path`, where it would write `now`.
    fn original(&self, path: &RelPath, recorded: &Digest, now: &str) -> Result<Option<String>> {
        let is_original = |bytes: &[u8]| Digest::of_each_spelling(bytes).contains(recorded);
        // Only git has what another version of navyk has made of the same source.
        let (checkout, file) = (&self.project.disk.checkout, self.folder.path_of(self.name, path));
        let commits = checkout.commits_that_changed(&file, COMMITTED_VERSIONS)?;
        let versions: Vec<_> =
            commits.iter().map(|commit| &**commit).chain([":0"]).map(|at| (at, &file)).collect();
        let committed = checkout.contents(&versions)?.into_iter().flatten();
        // Where the copies are not committed, the usual difference is that the source's front matter stayed whole.
        let resolved = Resolver::new(self.project)?.one(self.name, Reach::Catalog)?;
        let (source, body) = (&resolved.skill, now.split_once("\n---\n").map_or("", |(_, body)| body));
        let with_header = format!("---\n{}---\n{body}", source.file.slice(&source.header.span)).into_bytes();
        let remade = EARLIER_COMMITS.iter().filter_map(|commit| {
            let (earlier, _scratch) = at_commit::open(self.project, commit).ok()?;
            SkillCopy::of(&earlier, self.name)?.file(path)?.bytes()
        });
        let original = committed.chain([with_header]).chain(remade).find(|bytes| is_original(bytes));
        Ok(original.and_then(|bytes| as_text(&bytes)))
    }
}

/// The changes to the source of `skill` that give the `edits` of its copies.
pub fn to_source(project: &Project, skill: &PatchedSkill, edits: CopyEdits) -> Result<FileChanges> {
    let resolved = Resolver::new(project)?.one(&skill.name, Reach::Catalog)?;
    let mut changes = FileChanges::default();
    for (file, edited) in edits.files {
        let path = skill.source_of(&file);
        let (source, written) = (skill.file(&path)?, edits.written.file(&file));
        let changed = match (source, written.and_then(text_of), edited) {
            (Some(source), Some(written), Some(edited)) => {
                let mend = |text: &str| resolved.files.mended_text(&file, text).unwrap_or(text.to_owned());
                let text = edited_source(&source.text, &written, &edited.text, mend);
                Some(PatchedFile {
                    text: text.map_err(|line| filled_in(&skill.name, &file, &line))?,
                    ..source
                })
            }
            (.., None) if *file == *SKILL_MD => continue,
            (.., edited) => edited,
        };
        changes.0.insert(path, changed);
    }
    Ok(changes)
}

/// As [`unrender`], but a `metadata` that the copy does not show as the source has it is set aside meanwhile.
fn edited_source(
    source: &str,
    written: &str,
    edited: &str,
    mend: impl Fn(&str) -> String,
) -> Result<String, String> {
    let [own, shown, new] = [source, written, edited].map(metadata::entry);
    if own == shown || own.is_empty() {
        return unrender(source, &mend(source), written, edited);
    }
    let new = metadata::carry(own, shown, new).ok_or("metadata:")?;
    // The bare key holds its place, since the other two texts then have no such line.
    let source = metadata::replaced(source, "metadata:\n");
    let [written, edited] = [written, edited].map(|text| metadata::replaced(text, ""));
    Ok(metadata::replaced(&unrender(&source, &mend(&source), &written, &edited)?, &new))
}

fn filled_in(name: &SkillName, file: &RelPath, line: &str) -> Error {
    let name = escape::shell_word(name);
    Error::content(format!(
        "navyk filled in a line that was edited in {file}, so the source has no such line"
    ))
    .details([line.trim_end().to_owned()])
    .hint(format!(
        "make the edit in the source with `navyk patch {name} --edit --force`, which rewrites the copy"
    ))
    .hint(format!("`navyk set {name}` changes defaults, instructions and the description"))
    .hint("a line from an include can be edited in that file, which the copy has too")
}
