//! Settles what a merge, a rebase or a cherry-pick has left unmerged of a project's own files.
//!
//! Git merges by lines, so two branches that each add a skill clash though they touch different things. Here the
//! same versions are merged by skill and by key.

pub mod comments;
mod copies;
mod lock;
mod settings;

pub use copies::MergeEvidence;

use crate::common::{Error, FileWrite, RelPath, Result, Rule, SkillName, conflict_markers, text};
use crate::config::{FileEdit, Lock, ProjectLayout};
use crate::git::conflicts::{clash, refuse_conflicts};
use crate::source::LocalSource;

/// Where git keeps the fields of [`MergeVersions`].
const VERSIONS: [&str; 4] = [":1", ":2", ":3", "AUTO_MERGE"];

/// The texts that git has of an unmerged file. One that is `None` had no such file.
struct MergeVersions {
    ancestor: Option<String>,
    ours: Option<String>,
    theirs: Option<String>,
    /// The file as the merge left it. Git keeps this from version 2.34 on.
    as_left: Option<String>,
    /// Whether the conflict has been marked as resolved.
    is_staged: bool,
}

impl MergeVersions {
    /// Branches that have merged each other have two ancestors. Git then gives their own conflict as the ancestor.
    fn ancestors(&self) -> [String; 2] {
        conflict_markers::sides(self.ancestor.as_deref().unwrap_or_default())
    }
}

/// What has been settled.
#[derive(Debug, Default)]
pub struct MergeOutcome {
    /// The files that were merged.
    pub files: Vec<RelPath>,
    /// The merged lock, if it was among them.
    pub lock: Option<Lock>,
    /// A line for each pin that both sides moved, where the user has taken one side.
    pub notes: Vec<String>,
    /// The skills that one side removed, and whose pins the user has chosen to keep.
    kept_skills: Vec<SkillName>,
    /// The same for the base.
    keeps_base: bool,
}

impl MergeOutcome {
    /// Fails if a pin that the user chose to keep is not in `lock`, because git has merged the removal of its entry.
    /// A skill that the command `is_about` may be meant to go.
    pub fn verify_kept(
        &self,
        layout: &ProjectLayout,
        lock: &Lock,
        is_about: impl Fn(&SkillName) -> bool,
    ) -> Result<()> {
        let lost = self.kept_skills.iter().find(|name| lock.get(name).is_none() && !is_about(name));
        let (what, file) = match lost {
            _ if self.keeps_base && lock.bases.is_empty() => ("the base".to_owned(), &layout.navyk),
            Some(name) => (format!("`{name}`"), &layout.ai),
            None => return Ok(()),
        };
        let message =
            format!("the pin of {what} is to stay, and the merge has taken its entry out of {file}");
        Err(Error::breaking(Rule::MergeConflict, message)
            .hint(format!("to keep it, put the entry back, which `git log -p --all {file}` shows"))
            .hint(format!("to let it go, take the other side of {}; then run `navyk sync`", layout.lock)))
    }
}

/// Merges the unmerged among `file_edits` in place, and the `lock`. Where both sides changed one thing, the error names
/// both versions.
pub fn settle(disk: &LocalSource, file_edits: [&mut FileEdit; 2], lock: &FileWrite) -> Result<MergeOutcome> {
    let (root, checkout) = (&disk.root, &disk.checkout);
    let (mut settled, mut clashes) = (MergeOutcome::default(), Vec::<Error>::new());
    let versions_of = |path: &RelPath| -> Result<Option<MergeVersions>> {
        let real = root.relative(&root.resolve(path)?).unwrap_or_default();
        let Some((_, conflict)) = checkout.conflicts_in(&real)?.pop() else { return Ok(None) };
        log::debug!("git's merge has had a conflict in {path}, so its versions are merged again");
        let contents = checkout.contents(&VERSIONS.map(|version| (version, &real)))?;
        let [ancestor, ours, theirs, as_left] = [0, 1, 2, 3].map(|at| decoded(contents.get(at)?.as_deref()?));
        Ok(Some(MergeVersions { ancestor, ours, theirs, as_left, is_staged: conflict.is_staged }))
    };
    for file_edit in file_edits {
        let Some(versions) = versions_of(&file_edit.path)? else { continue };
        match settings::merge(file_edit, versions) {
            Ok(true) => settled.files.push(file_edit.path.clone()),
            Ok(false) => {}
            Err(error) => clashes.push(error),
        }
    }
    if let Some(versions) = versions_of(&lock.path)? {
        let on_disk = lock.before.as_deref().and_then(decoded);
        match lock::merge(on_disk, versions, &lock.path, checkout.root(), &mut settled) {
            Ok(None) => {}
            Ok(merged) => {
                settled.lock = merged;
                settled.files.push(lock.path.clone());
            }
            Err(error) => clashes.push(error),
        }
    }
    clashes.extend(refuse_conflicts(checkout, &disk.layout.skills).err());
    let join = |all: Error, next: Error| all.details(next.details).hints(next.hints);
    clashes.into_iter().reduce(join).map_or(Ok(settled), Err)
}

fn decoded(bytes: &[u8]) -> Option<String> {
    text::decode(bytes).ok().map(|text| text::with_lf(text.into_owned()))
}
