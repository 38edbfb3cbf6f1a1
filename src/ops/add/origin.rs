//! Makes sense of the SOURCE that was typed or pasted.

use std::path::Path;

use crate::common::{Error, RelPath, Result, Root, words};
use crate::config::skill_path;
use crate::format::{Reference, Repo};
use crate::git::Remote;
use crate::project::Project;
use crate::source::bundled::{self, Bundled};

#[derive(Debug)]
pub enum Origin {
    Bundled(Bundled),
    /// A folder or a file of the project itself.
    Local(RelPath),
    Git(Repo, Within),
}

/// What a SOURCE says beyond the repository.
#[derive(Debug, PartialEq)]
pub enum Within {
    Known(Option<Reference>, RelPath),
    /// A ref and a path with nothing between them but one of their slashes.
    Joined(String),
}

impl Within {
    /// The ref, if any is named, and the path. `asked` is a `--ref`, which beats the one in a URL.
    pub fn settle(self, remote: &mut Remote, asked: Option<&str>) -> Result<(Option<Reference>, RelPath)> {
        let asked = asked.map(Reference::parse).transpose().map_err(Error::usage)?;
        let (stated, path) = match self {
            Self::Known(reference, path) => (reference, path),
            Self::Joined(joined) => {
                let (reference, path) = split(&joined, &remote.refs()?).map_err(Error::usage)?;
                (Some(reference), path)
            }
        };
        Ok((asked.or(stated), path))
    }
}

/// Relative paths start from `start`.
pub fn parse(project: &Project, start: &Path, text: &str) -> Result<Origin> {
    let text = text.trim();
    if let Some(bundled) = bundled::named(text) {
        return Ok(Origin::Bundled(bundled));
    }
    let is_pathlike = text.starts_with(['.', '/', '\\']) || Path::new(text).is_absolute();
    let place = crate::common::fs::from(start, Path::new(text));
    // `a/b` is a repository on SourceCraft unless it plainly is a skill here.
    if is_pathlike
        || place.join(crate::format::skill::MANIFEST).exists()
        || (text.matches('/').count() != 1 && place.exists())
    {
        return on_disk(project, &place, Path::new(text).is_absolute());
    }
    if !text.contains(['/', ':']) {
        let hint = words::did_you_mean(text, bundled::all().map(|bundled| bundled.name).collect::<Vec<_>>());
        let hint = hint.unwrap_or_else(|| {
            "`navyk list --all` shows the catalog; a repository is `org/name`, `github:org/name` or a URL"
                .to_owned()
        });
        return Err(Error::usage(format!("the catalog has no skill `{text}`")).hint(hint));
    }
    let (repo, within) = split_remote(text).map_err(Error::usage)?;
    Ok(Origin::Git(Repo::parse(&repo, project.root()).map_err(Error::usage)?.shortened(), within))
}

fn on_disk(project: &Project, place: &Path, is_absolute: bool) -> Result<Origin> {
    let real = Root::new(place)
        .map_err(|cause| Error::usage(format!("cannot read {}: {cause}", place.display())))?;
    let is_repository = |folder: &Path| {
        folder.join(".git").exists() || (folder.join("HEAD").is_file() && folder.join("objects").is_dir())
    };
    let (root, top) = (&project.disk.root, real.ancestor(is_repository));
    let path_in =
        |root: &Root| skill_path(&root.relative(real.path()).unwrap_or_default()).map_err(Error::usage);
    if root.relative(real.path()).is_some()
        && top.as_ref().is_none_or(|top| root.path().starts_with(top.path()))
    {
        return path_in(root).map(Origin::Local);
    }
    let Some(top) = top else {
        let error =
            Error::usage(format!("{} is neither in this project nor in a git repository", place.display()));
        return Err(error.hint("commit it to a repository, or copy it to .sourcecraft/skills/"));
    };
    let written =
        if is_absolute { top.path().display().to_string() } else { relative(root.path(), top.path()) };
    Ok(Origin::Git(
        Repo::parse(&written, root.path()).map_err(Error::usage)?,
        Within::Known(None, path_in(&top)?),
    ))
}

/// The way from the folder `from` to `to`, starting with `./` or `../`.
fn relative(from: &Path, to: &Path) -> String {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    let up = from.iter().count() - shared;
    let down = to.iter().skip(shared).map(|part| part.to_string_lossy());
    let start = if up == 0 { vec![".".into()] } else { vec!["..".into(); up] };
    start.into_iter().chain(down).collect::<Vec<_>>().join("/")
}

/// Splits a short name or a URL into the repository and what lies within it.
pub fn split_remote(text: &str) -> Result<(String, Within), String> {
    if text.split('/').next().is_some_and(|host| host.contains('.') && !host.contains(':'))
        && text.matches('/').count() > 1
    {
        return split_remote(&format!("https://{text}"));
    }
    if let Some((scheme @ ("https" | "http"), rest)) = text.split_once("://") {
        let rest = rest.split('#').next().unwrap_or_default();
        let (location, query) = rest.split_once('?').unwrap_or((rest, ""));
        return WebAddress { scheme, location, query }.split();
    }
    let is_short = !text.strip_prefix("github:").unwrap_or(text).contains(':');
    match text.match_indices('/').nth(1).filter(|_| is_short) {
        Some((at, _)) => Ok((text[..at].to_owned(), Within::Known(None, skill_path(&text[at + 1..])?))),
        None => Ok((text.to_owned(), Within::Known(None, RelPath::default()))),
    }
}

/// The keys with which git hosts choose a version or a folder in a page's query.
const SELECTORS: [&str; 9] = ["at", "branch", "h", "id", "path", "ref", "rev", "tag", "version"];

/// A repository's URL, or that of one of its pages.
struct WebAddress<'a> {
    scheme: &'a str,
    /// The host and the path.
    location: &'a str,
    query: &'a str,
}

impl WebAddress<'_> {
    fn split(&self) -> Result<(String, Within), String> {
        let parts: Vec<&str> = self.location.split('/').filter(|part| !part.is_empty()).collect();
        let authority = parts.first().copied().unwrap_or_default();
        let host = authority.rsplit('@').next().unwrap_or_default().trim_start_matches("www.");
        // The repository is the first `length` parts, and `skipped` more come before the ref and the path.
        let page = |length: usize, skipped: usize| {
            Ok((
                self.clone_url(&parts[..length]),
                Within::Joined(decode(&parts[length + skipped..].join("/"))),
            ))
        };
        if let Some(at) = parts.windows(2).position(|pair| matches!(pair, ["-", "tree" | "blob" | "raw"])) {
            return page(at, 2);
        }
        let bitbucket_server = parts
            .windows(5)
            .position(|parts| matches!(parts, ["projects" | "users", _, "repos", _, "browse" | "raw"]));
        match (host, &parts[..]) {
            ("sourcecraft.dev", [_, org, name, path @ ..]) => {
                let path = path.strip_prefix(&["browse"]).unwrap_or_default().join("/");
                Ok((format!("{org}/{name}"), known(self.value("rev"), &decode(&path))?))
            }
            ("raw.githubusercontent.com", [_, org, name, rest @ ..]) if !rest.is_empty() => {
                Ok((self.clone_url(&["github.com", org, name]), Within::Joined(decode(&rest.join("/")))))
            }
            // On another host `src` may as well be a group, with a repository after it.
            ("bitbucket.org", [_, _, _, "src" | "raw", _, ..]) => page(3, 1),
            ("bitbucket.org", [_, _, _, "src"]) => {
                Ok((self.clone_url(&parts[..3]), known(self.value("at"), "")?))
            }
            ("github.com", [_, _, _, "tree" | "blob" | "raw", _, ..]) => page(3, 1),
            (_, [_, _, _, "src" | "raw", "branch" | "tag" | "commit", _, ..]) => page(3, 2),
            (_, [.., "_git", _]) => self.split_azure(&parts, None),
            (_, [.., "_git", _, "commit", id]) => self.split_azure(&parts[..parts.len() - 2], Some(id)),
            _ if self.location.ends_with(".git") => self.whole(),
            (_, [_, _, _, "tree" | "blob" | "raw", _, ..]) => page(3, 1),
            _ => match bitbucket_server {
                Some(at) => self.split_bitbucket_server(&parts, at),
                None => self.whole(),
            },
        }
    }

    /// Azure DevOps has the path and the version in the query, and no `.git` after a repository's name.
    fn split_azure(&self, repo: &[&str], commit: Option<&str>) -> Result<(String, Within), String> {
        let reference = match self.value("version") {
            None => commit.map(str::to_owned),
            Some(version) => Some(match version.split_at_checked(2) {
                Some(("GB", branch)) => format!("refs/heads/{branch}"),
                Some(("GT", tag)) => format!("refs/tags/{tag}"),
                Some(("GC", commit)) => commit.to_owned(),
                _ => {
                    return Err(format!("`version={version}` names no branch (GB), tag (GT) or commit (GC)"));
                }
            }),
        };
        let path = self.value("path").unwrap_or_default();
        Ok((format!("{}://{}", self.scheme, repo.join("/")), known(reference, &path)?))
    }

    /// Bitbucket Data Center shows at `projects/KEY/repos/NAME/browse` what git gets from `scm/KEY/NAME.git`.
    fn split_bitbucket_server(&self, parts: &[&str], at: usize) -> Result<(String, Within), String> {
        let (site, page) = parts.split_at(at);
        let [kind, owner, _, name, _, path @ ..] = page else { return self.whole() };
        let owner = format!("{}{owner}", if *kind == "users" { "~" } else { "" });
        let repo = self.clone_url(&[site, &["scm", &owner, name]].concat());
        Ok((repo, known(self.value("at"), &decode(&path.join("/")))?))
    }

    /// The address as a repository's. Dropping a version from it would pin the default branch in silence.
    fn whole(&self) -> Result<(String, Within), String> {
        if let Some(key) = SELECTORS.into_iter().find(|key| self.value(key).is_some()) {
            return Err(format!(
                "navyk does not know what `{key}=` means on this page; give the repository's URL, with `--ref` and `--path`"
            ));
        }
        Ok((format!("{}://{}", self.scheme, self.location.trim_end_matches('/')), known(None, "")?))
    }

    fn clone_url(&self, parts: &[&str]) -> String {
        format!("{}://{}.git", self.scheme, parts.join("/").trim_end_matches(".git"))
    }

    /// The value of `key` in the query.
    fn value(&self, key: &str) -> Option<String> {
        let mut pairs = self.query.split('&').filter_map(|pair| pair.split_once('='));
        pairs.find(|(name, _)| *name == key).map(|(_, value)| decode(value))
    }
}

fn decode(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn known(reference: Option<String>, path: &str) -> Result<Within, String> {
    let reference = reference.as_deref().map(Reference::parse).transpose()?;
    Ok(Within::Known(reference, skill_path(path.trim_start_matches('/'))?))
}

/// Splits `joined` after the longest branch or tag among `refs` that it starts with, else after its first part.
fn split(joined: &str, refs: &[String]) -> Result<(Reference, RelPath), String> {
    let joined =
        ["refs/heads/", "refs/tags/"].iter().find_map(|start| joined.strip_prefix(start)).unwrap_or(joined);
    let ends = || joined.match_indices('/').map(|(at, _)| at).chain([joined.len()]);
    let is_ref = |end: &usize| {
        ["heads", "tags"].iter().any(|kind| refs.contains(&format!("refs/{kind}/{}", &joined[..*end])))
    };
    let (reference, path) = joined.split_at(ends().rfind(is_ref).or(ends().next()).unwrap_or_default());
    Ok((Reference::parse(reference)?, skill_path(path.trim_start_matches('/'))?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pasted_pages_keep_their_host_port_and_subgroups() {
        let joined = |text: &str| Within::Joined(text.to_owned());
        let known = |reference: Option<&str>, path| {
            Within::Known(
                reference.map(|text| Reference::parse(text).unwrap()),
                RelPath::parse(path).unwrap(),
            )
        };
        for (text, repo, within) in [
            (
                "https://github.com/o/r/tree/main/skills/x",
                "https://github.com/o/r.git",
                joined("main/skills/x"),
            ),
            (
                "github.com/o/r/blob/v1/a%20b/SKILL.md#L3",
                "https://github.com/o/r.git",
                joined("v1/a b/SKILL.md"),
            ),
            (
                "https://git.test:8443/g/sub/r/-/tree/a/b/x?ref_type=heads",
                "https://git.test:8443/g/sub/r.git",
                joined("a/b/x"),
            ),
            ("https://sourcecraft.dev/o/r/browse/s/x?rev=tag%3Av2", "o/r", known(Some("tag:v2"), "s/x")),
            ("https://git.test/g/sub/tree/r.git", "https://git.test/g/sub/tree/r.git", known(None, ".")),
            ("https://git.test/g/sub/src/r", "https://git.test/g/sub/src/r", known(None, ".")),
            ("https://git.test/o/r?tab=readme", "https://git.test/o/r", known(None, ".")),
            ("https://git.test/o/r/raw/tag/v1/x", "https://git.test/o/r.git", joined("v1/x")),
            ("https://github.com/o/r/raw/tag/v1/x", "https://github.com/o/r.git", joined("tag/v1/x")),
            ("https://raw.githubusercontent.com/o/r/v1/x", "https://github.com/o/r.git", joined("v1/x")),
            ("https://me@bitbucket.org/o/r/src/tag/x/", "https://me@bitbucket.org/o/r.git", joined("tag/x")),
            ("https://bitbucket.org/o/r/src/", "https://bitbucket.org/o/r.git", known(None, ".")),
            (
                "https://git.test/bb/users/me/repos/r/browse/x?at=refs%2Fheads%2Fa%2Fb",
                "https://git.test/bb/scm/~me/r.git",
                known(Some("a/b"), "x"),
            ),
            (
                "https://o.visualstudio.com/_git/r?path=%2Fa%20b",
                "https://o.visualstudio.com/_git/r",
                known(None, "a b"),
            ),
            (
                "https://dev.azure.com/o/p/_git/r/commit/abc1234",
                "https://dev.azure.com/o/p/_git/r",
                known(Some("abc1234"), "."),
            ),
            ("github:o/r/skills/x", "github:o/r", known(None, "skills/x")),
            ("git@git.test:g/sub/r.git", "git@git.test:g/sub/r.git", known(None, ".")),
        ] {
            assert_eq!(split_remote(text).unwrap(), (repo.to_owned(), within));
        }
    }
}
