//! Settles what a merge, a rebase or a cherry-pick has left unmerged of a project's own files.
//!
//! Git merges by lines, so two branches that each add a skill clash though they touch different things. Here the
//! same versions are merged by skill and by key.

mod copies;
mod lock;
mod settings;

pub use copies::MergedCopies;

use crate::config::FOLDER;
use crate::config::lock::Lock;
use crate::draft::Draft;
use crate::error::{Error, Result};
use crate::git::Checkout;
use crate::name::RelPath;
use crate::rule::Rule;
use crate::writer::FileWrite;
use crate::{fs, limits, markers, text};

/// Where git keeps the fields of [`Versions`].
const VERSIONS: [&str; 4] = [":1", ":2", ":3", "AUTO_MERGE"];

/// The texts that git has of an unmerged file. One that is `None` had no such file.
struct Versions {
    ancestor: Option<String>,
    ours: Option<String>,
    theirs: Option<String>,
    /// The file as the merge left it. Git keeps this from version 2.34 on.
    as_left: Option<String>,
}

/// What has been settled.
#[derive(Debug, Default)]
pub struct Settled {
    /// The files that were merged.
    pub files: Vec<RelPath>,
    /// The merged lock, if it was among them.
    pub lock: Option<Lock>,
    /// A line for each pin that both sides moved, where the user has taken one side.
    pub notes: Vec<String>,
}

/// Merges the unmerged among `drafts` in place, and the `lock`. Where both sides changed one thing, the error names
/// both versions.
pub fn settle(checkout: &Checkout, drafts: [&mut Draft; 2], lock: &FileWrite) -> Result<Settled> {
    let (mut settled, mut clashes) = (Settled::default(), Vec::<Error>::new());
    let root = fs::Root::new(checkout.root()).map_err(|cause| Error::environment(cause.to_string()))?;
    let versions_of = |path: &RelPath| -> Result<Option<Versions>> {
        let real = root.relative(&root.resolve(path)?).unwrap_or_default();
        if checkout.unmerged_in(&real)?.is_empty() {
            return Ok(None);
        }
        let contents = checkout.contents(&VERSIONS.map(|version| (version, &real)))?;
        let [ancestor, ours, theirs, as_left] = [0, 1, 2, 3].map(|at| decoded(contents.get(at)?.as_deref()?));
        Ok(Some(Versions { ancestor, ours, theirs, as_left }))
    };
    for draft in drafts {
        let Some(versions) = versions_of(&draft.path)? else { continue };
        match settings::merge(draft, versions) {
            Ok(is_merged) => settled.files.extend(is_merged.then(|| draft.path.clone())),
            Err(error) => clashes.push(error),
        }
    }
    if let Some(versions) = versions_of(&lock.path)? {
        let on_disk = lock.before.as_deref().and_then(decoded);
        match lock::merge(on_disk, versions, checkout.root(), &mut settled.notes) {
            Ok(merged) => settled.lock = merged,
            Err(error) => clashes.push(error),
        }
        settled.files.extend(settled.lock.is_some().then(|| lock.path.clone()));
    }
    clashes.extend(refuse_conflicts(checkout, &RelPath::fixed(FOLDER).join("skills")).err());
    let join = |all: Error, next: Error| all.details(next.details).hints(next.hints);
    clashes.into_iter().reduce(join).map_or(Ok(settled), Err)
}

fn decoded(bytes: &[u8]) -> Option<String> {
    text::decode(bytes).ok().map(|text| text::with_lf(text.into_owned()))
}

/// The error for what only a person can settle, with a line for each thing.
fn clash(details: Vec<String>) -> Error {
    let message = "both sides of the merge changed the same thing, so nothing was written";
    Error::breaking(Rule::MergeConflict, message).details(details)
}

/// Fails if a file at or below `path` still has the conflict that a merge left in it. No agent must read that.
pub fn refuse_conflicts(checkout: &Checkout, path: &RelPath) -> Result<()> {
    let mut details = vec![];
    for file in checkout.unmerged_in(path)? {
        let place = file.under(checkout.root());
        let bytes =
            if place.is_symlink() { vec![] } else { fs::read(&place, limits::FILE).unwrap_or_default() };
        if markers::first(&String::from_utf8_lossy(&bytes)).is_some() {
            details.push(format!("{file} has conflict markers"));
        }
    }
    if details.is_empty() {
        return Ok(());
    }
    Err(clash(details).hint("edit the skill to say what it should, then run `navyk sync`"))
}
