//! Makes sense of the SOURCE that was typed or pasted.

use std::path::Path;
use std::sync::Arc;

use super::AddOptions;
use crate::common::{Error, RelPath, Result, RootFolder, fs, windows, words};
use crate::config::navyk::DefaultHost;
use crate::format::skill::parse_skill_path;
use crate::format::web_address::{RefAndPath, split_remote};
use crate::format::{Repo, SKILL_MD};
use crate::project::Project;
use crate::source::git::GitSource;
use crate::source::{Source, bundled};

/// The source, and what was typed of the version and the path in it. No host is asked yet.
pub fn parse(project: &Project, options: &AddOptions) -> Result<(Arc<dyn Source>, RefAndPath)> {
    let text = options.source.trim();
    if let Some((bundled, skill)) = bundled::named(text).and_then(|bundled| Some((bundled, bundled.path()?)))
    {
        // The binary has one edition of a skill, and the catalog's repository has the others.
        let source =
            if options.reference.is_some() { git(project, Repo::catalog()) } else { Arc::new(bundled) };
        return Ok((source, RefAndPath::Known(None, skill.path)));
    }
    let is_absolute = Path::new(text).is_absolute();
    let place = fs::from(&options.start, Path::new(text));
    // `a/b` is a repository on SourceCraft unless it plainly is a skill here.
    let is_here = place.join(SKILL_MD).exists() || (text.matches('/').count() != 1 && place.exists());
    if is_absolute || is_here || text.starts_with(['.', '/', '\\']) {
        let (source, path) = on_disk(project, &place, is_absolute)?;
        return Ok((source, RefAndPath::Known(None, path)));
    }
    if !text.contains(['/', ':']) {
        let names: Vec<&str> = bundled::all().map(|bundled| bundled.name).collect();
        let forms =
            "`navyk list --all` shows the catalog; a repository is `org/name`, `github:org/name` or a URL";
        let hint = words::did_you_mean(text, names).unwrap_or(forms.to_owned());
        return Err(Error::usage(format!("the catalog has no skill `{text}`")).hint(hint));
    }
    let (mut repo, within) = split_remote(text).map_err(Error::usage)?;
    if text.starts_with(&repo) && !repo.contains(':') && project.default_host()? == DefaultHost::GitHub {
        repo.insert_str(0, "github:");
    }
    Ok((git(project, Repo::parse(&repo, project.root()).map_err(Error::usage)?.shortened()), within))
}

/// Splits `org/repo@skill` into the source and the skill. Anywhere else an `@` belongs to the address.
pub fn split_skill(text: &str) -> (&str, Option<&str>) {
    match text.split_once('@') {
        Some((repo, skill))
            if repo.matches('/').count() == 1 && !repo.starts_with(['.', '/']) && !skill.is_empty() =>
        {
            (repo, Some(skill))
        }
        _ => (text, None),
    }
}

fn git(project: &Project, repo: Repo) -> Arc<dyn Source> {
    Arc::new(GitSource::new(&project.fetcher, repo))
}

fn on_disk(project: &Project, place: &Path, is_absolute: bool) -> Result<(Arc<dyn Source>, RelPath)> {
    let real = RootFolder::new(place)
        .map_err(|cause| Error::usage(format!("cannot read {}: {cause}", place.display())))?;
    let is_repository = |folder: &Path| {
        folder.join(".git").exists() || (folder.join("HEAD").is_file() && folder.join("objects").is_dir())
    };
    let (root, top) = (&project.disk.root, real.ancestor(is_repository));
    let path_in = |root: &RootFolder| {
        parse_skill_path(&root.relative(real.path()).unwrap_or_default()).map_err(Error::usage)
    };
    if root.relative(real.path()).is_some()
        && top.as_ref().is_none_or(|top| root.path().starts_with(top.path()))
    {
        return Ok((project.disk.clone(), path_in(root)?));
    }
    let Some(top) = top else {
        let error =
            Error::usage(format!("{} is neither in this project nor in a git repository", place.display()));
        return Err(error.hint(format!(
            "commit it to a repository, or copy it to {}",
            project.layout().skills.under(project.root()).display()
        )));
    };
    let written = if is_absolute || project.layout().home.is_some() {
        windows::with_slashes(top.path())
    } else {
        relative(root.path(), top.path())
    };
    Ok((git(project, Repo::parse(&written, root.path()).map_err(Error::usage)?), path_in(&top)?))
}

/// The way from the folder `from` to `to`, starting with `./` or `../`.
pub fn relative(from: &Path, to: &Path) -> String {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        // No such way leads to another drive.
        return windows::with_slashes(to);
    }
    let up = from.iter().count() - shared;
    let down = to.iter().skip(shared).map(|part| part.to_string_lossy());
    let start = if up == 0 { vec![".".into()] } else { vec!["..".into(); up] };
    start.into_iter().chain(down).collect::<Vec<_>>().join("/")
}

#[cfg(all(test, windows))]
mod tests {
    use super::*;

    #[test]
    fn a_folder_on_another_drive_is_named_in_full() {
        assert_eq!(relative(Path::new(r"C:\app"), Path::new(r"D:\packs\a")), "D:/packs/a");
        assert_eq!(relative(Path::new(r"C:\app"), Path::new(r"C:\packs\a")), "../packs/a");
    }
}
