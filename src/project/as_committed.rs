//! Lets a check see the project as a commit has it, where the disk differs: outside a sparse checkout, in files that
//! git is told not to look at, and in a commit's hook. It lays out a scratch copy of the files that bear on the
//! check. The rest of the repository, which may be huge, stays where it is.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use tempfile::TempDir;

use super::nested::related_places;
use crate::common::{IoContext, RelPath, Result, RootFolder, fs, limits};
use crate::config::{EntrySource, FOLDER};
use crate::format::skill::include;
use crate::git::{Checkout, TrackedFile, TrackedKind};
use crate::project::Project;
use crate::source::LocalSource;

/// `project` as a commit from `checkout` would have it, and the folder that holds that until it is dropped. As a
/// rule that is the project itself.
pub fn fill_in(project: &Project, checkout: &Checkout) -> Result<(Project, Option<TempDir>)> {
    let places = project.skill_places();
    checkout.require_submodules(&places)?;
    checkout.refuse_embedded_clones(&places)?;
    let top = checkout.at_top().filter(|_| !checkout.prefix().is_root());
    if !differs_from_disk(checkout, top.as_ref())? {
        return Ok((project.clone(), None));
    }
    let scratch = project.fetcher.cache()?.scratch()?;
    log::debug!(
        "a commit would differ from the disk, so the check reads a copy in {}",
        scratch.path().display()
    );
    let stand_in = Arc::new(checkout.with_working_tree(scratch.path()));
    let root = std::fs::create_dir_all(stand_in.root()).and_then(|()| RootFolder::new(stand_in.root()));
    let root = root.doing("write in", scratch.path())?;
    top.iter().try_for_each(|top| copy_surroundings(top, &checkout.prefix(), scratch.path()))?;

    let mut copier =
        CommittedFilesCopier { from: &project.disk.root, checkout, to: root.clone(), done: HashSet::new() };
    copier.bring(project.layout().folder.clone())?;
    let disk = Arc::new(LocalSource::in_checkout(stand_in, root, project.layout().clone()));
    for folder in project.agent_folder_labels().into_iter().chain(disk.remembered_folders()) {
        RelPath::parse(&folder).into_iter().try_for_each(|folder| copier.bring(folder))?;
    }
    let files = disk.settings(project.root());
    for entry in &files.ai.entries {
        if let EntrySource::Path(path) = &entry.source {
            copier.bring(path.clone())?;
        }
    }
    for file in checkout
        .tracked()?
        .iter()
        .filter(|file| RelPath::parse(&file.path).is_ok_and(|path| copier.done.contains(&path)))
    {
        let content = |root: &RootFolder| fs::read(&root.path().join(&file.path), limits::FILE).ok();
        if let Some(command) = checkout.how_to_unflag(file)
            && content(&project.disk.root) != content(&disk.root)
        {
            let note = format!(
                "git is told not to see your change to {}, and nor does the check; `{command}` ends that",
                file.path
            );
            project.options.listener.note(&note);
        }
    }
    Ok((Project { disk, ..project.with_settings(files) }, Some(scratch)))
}

/// Whether a commit would take any file of the project, or any settings of the repository, from elsewhere than the disk.
fn differs_from_disk(checkout: &Checkout, top: Option<&Checkout>) -> Result<bool> {
    let is_setting = |file: &&TrackedFile| file.path.split('/').any(|part| part == FOLDER);
    let others = top.map(Checkout::tracked).transpose()?.unwrap_or_default().iter().filter(is_setting);
    Ok(checkout.tracked()?.iter().chain(others).any(|file| checkout.is_taken_from_index(file)))
}

/// Copies what bears on the project at `own` from outside it: ignore files, and the projects above and beside it.
fn copy_surroundings(top: &Checkout, own: &RelPath, scratch: &Path) -> Result<()> {
    let [from, to] = [top.root(), scratch].map(|folder| RootFolder::new(folder).doing("read", folder));
    let mut copier = CommittedFilesCopier { from: &from?, checkout: top, to: to?, done: HashSet::new() };
    copier.copy(
        own.parent()
            .ancestors()
            .chain([RelPath::default()])
            .map(|folder| folder.join(".gitignore"))
            .collect(),
    )?;
    let mut brought = HashSet::new();
    loop {
        let mut places = related_places(&copier.to, own);
        places.retain(|place| brought.insert(place.clone()));
        if places.is_empty() {
            return Ok(());
        }
        places.into_iter().try_for_each(|place| copier.bring(place))?;
    }
}

struct CommittedFilesCopier<'a> {
    from: &'a RootFolder,
    checkout: &'a Checkout,
    to: RootFolder,
    done: HashSet<RelPath>,
}

impl CommittedFilesCopier<'_> {
    /// Copies the file or folder at `path`, the ignore files on the way to it, and whatever its links and includes lead to.
    fn bring(&mut self, path: RelPath) -> Result<()> {
        let mut queue = vec![path];
        while let Some(path) = queue.pop() {
            let mut folder = RelPath::default();
            for part in path.parts() {
                self.copy(vec![folder.join(".gitignore")])?;
                folder = folder.unchecked_child(part);
                if folder == path || self.is_link(&folder)? {
                    break;
                }
            }
            let files = self.files_in(&folder)?;
            let new: Vec<RelPath> = files.iter().filter(|file| !self.done.contains(*file)).cloned().collect();
            for link in self.copy(files)? {
                queue.extend(self.target(&link));
            }
            queue.extend(new.iter().flat_map(|file| self.includes_of(file)));
            // There was a link on the way, and the rest of the path lies behind it.
            if folder != path && self.done.insert(path.clone()) {
                queue.extend(self.target(&path));
            }
        }
        Ok(())
    }

    fn includes_of(&self, file: &RelPath) -> Vec<RelPath> {
        let place = file.under(self.to.path());
        let bytes = if place.is_symlink() { None } else { fs::read(&place, limits::FILE).ok() };
        include::possible_paths(file, &bytes.unwrap_or_default())
    }

    /// Where `path` leads in the copy. One that leads out of it is refused when it is read.
    fn target(&self, path: &RelPath) -> Option<RelPath> {
        self.to.relative(&self.to.resolve(path).ok()?)
    }

    fn is_link(&self, path: &RelPath) -> Result<bool> {
        let is_tracked_link = matches!(self.checkout.tracked_in(path)?, [file] if file.kind == TrackedKind::Link && *file.path == **path);
        Ok(is_tracked_link || path.under(self.from.path()).is_symlink())
    }

    /// What a commit would have at or below `path`.
    fn files_in(&self, path: &RelPath) -> Result<Vec<RelPath>> {
        let (root, checkout) = (self.from, self.checkout);
        let mut files: Vec<RelPath> =
            checkout.tracked_in(path)?.iter().filter_map(|file| file.path.clone().try_into().ok()).collect();
        let mut queue = vec![path.clone()];
        while let Some(path) = queue.pop() {
            let place = path.under(root.path());
            if place.is_symlink() || !place.is_dir() {
                files.push(path);
            } else if !checkout.ignores(&path)? {
                let entries = std::fs::read_dir(&place).doing("read", &place)?.flatten();
                queue.extend(entries.filter_map(|entry| root.relative(&entry.path())));
            }
        }
        Ok(files)
    }

    /// Copies each of `files` from where a commit would take it. Returns those that are links.
    fn copy(&mut self, mut files: Vec<RelPath>) -> Result<Vec<RelPath>> {
        let checkout = self.checkout;
        files.retain(|path| {
            self.done.insert(path.clone()) && path.under(self.to.path()).symlink_metadata().is_err()
        });
        let (mut links, mut in_index) = (vec![], vec![]);
        for (path, rule) in files.iter().zip(checkout.ignore_rules(&files)?) {
            let (from, to) = (path.under(self.from.path()), path.under(self.to.path()));
            if let [file] = checkout.tracked_in(path)?
                && *file.path == **path
                && checkout.is_taken_from_index(file)
            {
                in_index.push((path, file.kind == TrackedKind::Link));
            } else if checkout.is_commit_under_way() && checkout.nested_at(&path.parent()).is_none() {
                continue;
            } else if let Ok(target) = from.read_link() {
                make_link(&target, &to)?;
                links.push(path.clone());
            } else if from.is_file() && rule.is_none() {
                let copy = || {
                    std::io::copy(&mut std::fs::File::open(&from)?, &mut fs::create_with_parents(&to, false)?)
                };
                copy().doing("write", &to)?;
            }
        }
        let contents =
            checkout.contents(&in_index.iter().map(|(path, _)| (":0", *path)).collect::<Vec<_>>())?;
        // A submodule has no content in the index.
        for ((path, is_link), bytes) in in_index.into_iter().zip(contents) {
            let (Some(bytes), to) = (bytes, path.under(self.to.path())) else { continue };
            if is_link {
                make_link(Path::new(&*String::from_utf8_lossy(&bytes)), &to)?;
                links.push(path.clone());
            } else {
                let write = || std::io::Write::write_all(&mut fs::create_with_parents(&to, false)?, &bytes);
                write().doing("write", &to)?;
            }
        }
        Ok(links)
    }
}

/// Where git cannot make links, it writes the target as a file's text, and so does this.
pub(super) fn make_link(target: &Path, place: &Path) -> Result<()> {
    let make = || {
        std::fs::create_dir_all(place.parent().unwrap_or(place))?;
        #[cfg(unix)]
        return std::os::unix::fs::symlink(target, place);
        #[cfg(not(unix))]
        return std::fs::write(place, target.as_os_str().as_encoded_bytes());
    };
    make().doing("write", place)
}
