//! Splits a short name, a repository's URL or the address of one of its pages into the repository, the ref and the path.

use super::GitRef;
use super::skill::parse_skill_path;
use crate::common::{Error, RelPath, Result};

/// What an address says beyond the repository.
#[derive(Debug, PartialEq)]
pub enum RefAndPath {
    Known(Option<GitRef>, RelPath),
    /// A ref and a path with nothing between them but one of their slashes.
    Joined(String),
}

impl RefAndPath {
    /// The ref, if any is named, and the path. `asked` is a `--ref`, which beats the one in a URL.
    /// `refs` is asked for the repository's branches and tags only if those are needed.
    pub fn settle(
        self,
        refs: impl FnOnce() -> Result<Vec<String>>,
        asked: Option<&str>,
    ) -> Result<(Option<GitRef>, RelPath)> {
        let asked = asked.map(GitRef::parse).transpose().map_err(Error::usage)?;
        let (stated, path) = match self {
            Self::Known(reference, path) => (reference, path),
            Self::Joined(joined) => {
                let (reference, path) = split(&joined, &refs()?).map_err(Error::usage)?;
                (Some(reference), path)
            }
        };
        Ok((asked.or(stated), path))
    }
}

/// Splits a short name or a URL into the repository and what lies within it.
pub fn split_remote(text: &str) -> Result<(String, RefAndPath), String> {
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
        Some((at, _)) => {
            Ok((text[..at].to_owned(), RefAndPath::Known(None, parse_skill_path(&text[at + 1..])?)))
        }
        None => Ok((text.to_owned(), RefAndPath::Known(None, RelPath::default()))),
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
    fn split(&self) -> Result<(String, RefAndPath), String> {
        let parts: Vec<&str> = self.location.split('/').filter(|part| !part.is_empty()).collect();
        let authority = parts.first().copied().unwrap_or_default();
        let host = authority.rsplit('@').next().unwrap_or_default().trim_start_matches("www.");
        // The repository is the first `length` parts, and `skipped` more come before the ref and the path.
        let page = |length: usize, skipped: usize| {
            Ok((
                self.clone_url(&parts[..length]),
                RefAndPath::Joined(decode(&parts[length + skipped..].join("/"))),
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
                Ok((self.clone_url(&["github.com", org, name]), RefAndPath::Joined(decode(&rest.join("/")))))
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
    fn split_azure(&self, repo: &[&str], commit: Option<&str>) -> Result<(String, RefAndPath), String> {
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
    fn split_bitbucket_server(&self, parts: &[&str], at: usize) -> Result<(String, RefAndPath), String> {
        let (site, page) = parts.split_at(at);
        let [kind, owner, _, name, _, path @ ..] = page else { return self.whole() };
        let owner = format!("{}{owner}", if *kind == "users" { "~" } else { "" });
        let repo = self.clone_url(&[site, &["scm", &owner, name]].concat());
        Ok((repo, known(self.value("at"), &decode(&path.join("/")))?))
    }

    /// The address as a repository's. Dropping a version from it would pin the default branch in silence.
    fn whole(&self) -> Result<(String, RefAndPath), String> {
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

fn known(reference: Option<String>, path: &str) -> Result<RefAndPath, String> {
    let reference = reference.as_deref().map(GitRef::parse).transpose()?;
    Ok(RefAndPath::Known(reference, parse_skill_path(path.trim_start_matches('/'))?))
}

/// Splits `joined` after the longest branch or tag among `refs` that it starts with, else after its first part.
fn split(joined: &str, refs: &[String]) -> Result<(GitRef, RelPath), String> {
    let joined =
        ["refs/heads/", "refs/tags/"].iter().find_map(|start| joined.strip_prefix(start)).unwrap_or(joined);
    let ends = || joined.match_indices('/').map(|(at, _)| at).chain([joined.len()]);
    let is_ref = |end: &usize| {
        ["heads", "tags"].iter().any(|kind| refs.contains(&format!("refs/{kind}/{}", &joined[..*end])))
    };
    let (reference, path) = joined.split_at(ends().rfind(is_ref).or(ends().next()).unwrap_or_default());
    Ok((GitRef::parse(reference)?, parse_skill_path(path.trim_start_matches('/'))?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pasted_pages_keep_their_host_port_and_subgroups() {
        // A row is the page, its repository, and then either the ref and the path or both of them joined.
        let rows = "
            https://github.com/o/r/tree/main/skills/x | https://github.com/o/r.git | main/skills/x
            github.com/o/r/blob/v1/a%20b/SKILL.md#L3 | https://github.com/o/r.git | v1/a b/SKILL.md
            https://git.test:8443/g/sub/r/-/tree/a/b/x?ref_type=heads | https://git.test:8443/g/sub/r.git | a/b/x
            https://sourcecraft.dev/o/r/browse/s/x?rev=tag%3Av2 | o/r | tag:v2 | s/x
            https://git.test/g/sub/tree/r.git | https://git.test/g/sub/tree/r.git | - | .
            https://git.test/g/sub/src/r | https://git.test/g/sub/src/r | - | .
            https://git.test/o/r?tab=readme | https://git.test/o/r | - | .
            https://git.test/o/r/raw/tag/v1/x | https://git.test/o/r.git | v1/x
            https://github.com/o/r/raw/tag/v1/x | https://github.com/o/r.git | tag/v1/x
            https://raw.githubusercontent.com/o/r/v1/x | https://github.com/o/r.git | v1/x
            https://me@bitbucket.org/o/r/src/tag/x/ | https://me@bitbucket.org/o/r.git | tag/x
            https://bitbucket.org/o/r/src/ | https://bitbucket.org/o/r.git | - | .
            https://h.test/bb/users/me/repos/r/browse/x?at=refs%2Fheads%2Fa%2Fb | https://h.test/bb/scm/~me/r.git | a/b | x
            https://o.visualstudio.com/_git/r?path=%2Fa%20b | https://o.visualstudio.com/_git/r | - | a b
            https://dev.azure.com/o/p/_git/r/commit/abc1234 | https://dev.azure.com/o/p/_git/r | abc1234 | .
            github:o/r/skills/x | github:o/r | - | skills/x
            git@git.test:g/sub/r.git | git@git.test:g/sub/r.git | - | .";
        for row in rows.trim().lines().map(str::trim) {
            let page = row.split(" | ").next().unwrap();
            let found = match split_remote(page).unwrap() {
                (repo, RefAndPath::Joined(joined)) => format!("{repo} | {joined}"),
                (repo, RefAndPath::Known(None, path)) => format!("{repo} | - | {path}"),
                (repo, RefAndPath::Known(Some(reference), path)) => format!("{repo} | {reference} | {path}"),
            };
            assert_eq!(format!("{page} | {found}"), row);
        }
    }
}
