//! Where a repository is: an address that is safe to hand to git, to store and to show.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use crate::common::{escape, windows};

const SOURCECRAFT: &str = "https://git.sourcecraft.dev";
const CATALOG: &str = "examples/skills";
const SHARE: &str = "it is a network share; map that to a drive letter";

/// A git repository. Two are equal when they are the same host and path, however they are spelled.
#[derive(Clone)]
pub struct Repo {
    /// As typed, less any credentials.
    written: String,
    /// What git is given, with any credentials.
    address: String,
    identity: String,
}

impl Repo {
    /// Reads `org/name`, `github:org/name`, a git URL, or a path, which starts from the folder `start`.
    pub(crate) fn parse(text: &str, start: &Path) -> Result<Self, String> {
        let text = text.trim();
        // In an address that cannot be read, anything before an `@` may be a secret.
        let shown = text.rsplit_once('@').map_or(text.into(), |(_, rest)| format!("…@{rest}"));
        let refuse = |why: &str| format!("`{}` is not a repository: {why}", escape::credentials(&shown));
        if text.starts_with('-') || text.contains(char::is_control) {
            return Err(refuse("it starts with `-` or holds a control character"));
        }
        if is_share(text) {
            return Err(refuse(SHARE));
        }
        if is_path(text) {
            let address = tidy(&start.join(text)).to_string_lossy().into_owned();
            return Ok(Self { written: text.to_owned(), identity: path_identity(&address), address });
        }
        let hosted = |host: &str, name: &str| {
            format!("{host}/{}.git", name.trim_end_matches('/').trim_end_matches(".git"))
        };
        let (written, address) = match text.strip_prefix("github:") {
            Some(name) if is_short(name) => (None, hosted("https://github.com", name)),
            Some(_) => return Err(refuse("expected `github:org/name`")),
            None if is_short(text) => (Some(text.to_owned()), hosted(SOURCECRAFT, text)),
            None => (None, text.to_owned()),
        };
        let url = Url::split(&address).map_err(refuse)?;
        if url.path.trim_matches('/').is_empty() {
            return Err(refuse("it has no path after the host"));
        }
        Ok(Self {
            written: written.unwrap_or_else(|| url.public(&address)),
            identity: url.identity(),
            address,
        })
    }

    /// The same repository, written `org/name` if it is on SourceCraft, which reads no other form.
    pub(crate) fn shortened(self) -> Self {
        let name = self.written.strip_prefix(&format!("{SOURCECRAFT}/")).map(without_suffix);
        let means_it = |name: &&str| is_short(name) && Self::parse(name, Path::new("")).as_ref() == Ok(&self);
        Self { written: name.filter(means_it).unwrap_or(&self.written).to_owned(), ..self }
    }

    pub(crate) fn catalog() -> Self {
        let identity = format!("git.sourcecraft.dev/{CATALOG}");
        Self { written: CATALOG.to_owned(), address: format!("{SOURCECRAFT}/{CATALOG}.git"), identity }
    }

    pub(crate) fn is_catalog(&self) -> bool {
        *self == Self::catalog()
    }

    /// For git alone: it may hold a password.
    pub(crate) fn address(&self) -> &str {
        &self.address
    }

    pub(crate) fn had_credentials(&self) -> bool {
        Url::split(&self.address).is_ok_and(|url| url.public(&self.address) != self.address)
    }

    /// The host and path, or the absolute path, in one spelling.
    pub(crate) fn identity(&self) -> &str {
        &self.identity
    }

    /// The last part of the path.
    pub(crate) fn name(&self) -> &str {
        self.identity.rsplit('/').next().unwrap_or_default()
    }

    /// Where it is, if it is on disk.
    pub(crate) fn folder(&self) -> Option<&Path> {
        self.identity.strip_prefix("file:").map(Path::new)
    }

    pub(crate) fn is_local(&self) -> bool {
        self.folder().is_some()
    }

    /// Whether it is a path that depends on the folder it starts from.
    pub(crate) fn is_relative(&self) -> bool {
        self.written.starts_with('.') && self.is_local()
    }

    /// Whether it was written `org/name`, which is SourceCraft's own form.
    pub(crate) fn is_short(&self) -> bool {
        is_short(&self.written)
    }
}

impl PartialEq for Repo {
    fn eq(&self, other: &Self) -> bool {
        self.identity == other.identity
    }
}

impl Eq for Repo {}

impl std::hash::Hash for Repo {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.identity.hash(hasher);
    }
}

impl fmt::Display for Repo {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.written)
    }
}

impl fmt::Debug for Repo {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.written.fmt(out)
    }
}

/// An entry of `allow`: a host, an organisation, a repository or a folder.
#[derive(Clone, Debug)]
pub struct RepoPrefix {
    pub written: String,
    identity: String,
}

impl RepoPrefix {
    pub fn parse(text: &str, start: &Path) -> Result<Self, String> {
        let text = text.trim();
        let written = escape::credentials(text).into_owned();
        let refuse = |why: &str| format!("`{written}` is not the start of a repository's address: {why}");
        if is_share(text) {
            return Err(refuse(SHARE));
        }
        if is_path(text) {
            return Ok(Self { identity: path_identity(&tidy(&start.join(text)).to_string_lossy()), written });
        }
        let first = text.split('/').next().unwrap_or_default();
        let url = match text.strip_prefix("github:") {
            _ if text.is_empty() => return Err("an entry of `allow` is empty".to_owned()),
            Some(rest) => format!("https://github.com/{rest}"),
            None if first.contains(':') => text.to_owned(),
            None if first.contains('.') => format!("https://{text}"),
            None => format!("{SOURCECRAFT}/{text}"),
        };
        Ok(Self { identity: Url::split(&url).map_err(refuse)?.identity(), written })
    }

    /// Matches whole parts of the path.
    pub fn covers(&self, repo: &Repo) -> bool {
        // A link in an allowed folder must not lead to a repository outside it.
        let real = |identity: &str| {
            identity
                .strip_prefix("file:")
                .and_then(|path| dunce::canonicalize(if path.is_empty() { "/" } else { path }).ok())
        };
        if let Some(repo) = real(&repo.identity) {
            return real(&self.identity).is_some_and(|folder| repo.starts_with(folder));
        }
        repo.identity
            .strip_prefix(self.identity.trim_end_matches('/'))
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

fn is_path(text: &str) -> bool {
    [".", ".."].contains(&text)
        || ["/", "./", "../", ".\\", "..\\"].iter().any(|start| text.starts_with(start))
        || Path::new(text).is_absolute()
}

fn is_share(text: &str) -> bool {
    let path = percent_encoding::percent_decode_str(text.strip_prefix("file://").unwrap_or(text));
    windows::is_share(&path.decode_utf8_lossy())
}

fn is_short(text: &str) -> bool {
    let is_slug =
        |part: &str| !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    text.trim_end_matches('/')
        .split_once('/')
        .is_some_and(|(org, name)| is_slug(org) && !org.starts_with(['.', '-']) && is_slug(name))
}

/// Resolves `.` and `..` without looking at the disk.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(tidy.pop()),
            _ => tidy.push(part),
        }
    }
    tidy
}

fn without_suffix(path: &str) -> &str {
    let path = path.trim_end_matches('/');
    path.strip_suffix("/.git").or_else(|| path.strip_suffix(".git")).unwrap_or(path)
}

/// On disk `x` and `x.git` can be two repositories, so only the `.git` folder of a checkout is dropped.
fn path_identity(path: &str) -> String {
    let path = if cfg!(windows) { &in_windows_spelling(path) } else { path };
    let path = path.trim_end_matches('/').trim_end_matches("/.git");
    // `C:` alone would be the working folder, and not the root of the drive.
    format!("file:{path}{}", if cfg!(windows) && path.ends_with(':') { "/" } else { "" })
}

/// One spelling for `C:\x`, `c:/x`, and the `/C:/x` of a URL.
fn in_windows_spelling(path: &str) -> String {
    let path = path.replace('\\', "/");
    match path.strip_prefix('/').unwrap_or(&path).split_once(':') {
        Some((drive, rest)) if drive.len() == 1 => format!("{}:{rest}", drive.to_ascii_uppercase()),
        _ => path,
    }
}

struct Url<'a> {
    scheme: &'a str,
    user: Option<&'a str>,
    host: &'a str,
    path: &'a str,
}

impl<'a> Url<'a> {
    fn split(text: &'a str) -> Result<Self, &'static str> {
        const FORMS: &str = "expected `org/name`, a git URL, or a path that starts with `/`, `./` or `../`";
        let (scheme, authority, path) = match (text.split_once("://"), text.split_once(':')) {
            (Some((scheme @ ("https" | "http" | "ssh" | "git" | "file"), rest)), _) => {
                let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
                (scheme, authority, path)
            }
            // Git would start a helper program named after any other scheme, or after what precedes `::`.
            (Some(_), _) => return Err("the scheme must be https, http, ssh, git or file"),
            (None, Some((authority, path))) if !authority.contains('/') && !path.starts_with([':', '-']) => {
                ("ssh", authority, path)
            }
            (None, _) => return Err(FORMS),
        };
        let (user, host) =
            authority.rsplit_once('@').map_or((None, authority), |(user, host)| (Some(user), host));
        let (name, port) = host.rsplit_once(':').filter(|_| !host.ends_with(']')).unwrap_or((host, "1"));
        let host_is_sound =
            name.chars().all(|c| c.is_alphanumeric() || "-._[]:".contains(c)) && port.parse::<u16>().is_ok();
        let decoded = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
        if !host_is_sound
            || host.starts_with('-')
            || host.is_empty() != (scheme == "file")
            || authority.contains(['?', '#', '\\'])
        {
            Err("its host is not valid")
        } else if scheme != "file" && path.contains(['?', '#', '@']) {
            Err("its path has a `?`, `#` or `@`; a version goes in `ref`, or after `--ref`")
        } else if decoded.split(['/', '\\']).any(|part| part == ".." || part == ".") {
            Err("its path has a `.` or `..` part")
        } else {
            Ok(Self { scheme, user, host, path })
        }
    }

    /// `whole` without credentials. An SSH user is no secret, and is needed.
    fn public(&self, whole: &str) -> String {
        let Some(user) = self.user else { return whole.to_owned() };
        let kept = if self.scheme == "ssh" {
            format!("{}@", user.split(':').next().unwrap_or_default())
        } else {
            String::new()
        };
        whole.replacen(&format!("{user}@"), &kept, 1)
    }

    /// HTTPS and SSH both prove who the host is, so they share an identity. Plain transports do not.
    fn identity(&self) -> String {
        let (label, default_port) = match self.scheme {
            // Git decodes such a path before it opens it.
            "file" => {
                return path_identity(&percent_encoding::percent_decode_str(self.path).decode_utf8_lossy());
            }
            "https" => ("", ":443"),
            "ssh" => ("", ":22"),
            "http" => ("http:", ":80"),
            _ => ("git:", ":9418"),
        };
        let host = self.host.strip_suffix(default_port).unwrap_or(self.host).to_lowercase();
        let host = if host == "ssh.sourcecraft.dev" { "git.sourcecraft.dev" } else { &host };
        let parts = without_suffix(self.path).split('/').filter(|part| !part.is_empty());
        parts.fold(format!("{label}{host}"), |identity, part| identity + "/" + part)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repo(text: &str) -> Result<Repo, String> {
        Repo::parse(text, Path::new("/src/app"))
    }

    #[test]
    fn each_form_keeps_its_host_port_and_path() {
        for (text, address) in [
            ("acme/skills", "https://git.sourcecraft.dev/acme/skills.git"),
            ("github:acme/skills", "https://github.com/acme/skills.git"),
            ("https://git.example.test:8443/a/b/c.git", "https://git.example.test:8443/a/b/c.git"),
            ("git@example.test:a/b.git", "git@example.test:a/b.git"),
            ("../skills", if cfg!(windows) { r"\src\skills" } else { "/src/skills" }),
        ] {
            assert_eq!(repo(text).unwrap().address(), address);
        }
        assert_eq!(repo("git@Example.test:a/b.git"), repo("https://example.test:443/a/b/"));
    }

    #[test]
    fn options_and_helpers_are_refused() {
        for text in [
            "--upload-pack=x",
            "ext::sh -c x",
            "fd::3",
            "evil://x/y",
            "ssh://-oProxyCommand=x/y",
            "a:-x",
            "x",
            "https://h/a/%2e%2e/b",
        ] {
            assert!(repo(text).is_err(), "{text}");
        }
    }

    #[test]
    fn credentials_are_never_shown() {
        let secret = repo("https://me:s3cret@example.test/a.git").unwrap();
        assert_eq!(
            format!("{secret} {secret:?}"),
            "https://example.test/a.git \"https://example.test/a.git\""
        );
        assert_eq!(repo("ssh://git:s3cret@example.test/a").unwrap().to_string(), "ssh://git@example.test/a");
        assert!(!repo("https://me:s3/cret@example.test/a").unwrap_err().contains("cret"));
    }

    #[test]
    fn a_folder_is_a_prefix_whatever_its_name() {
        let start = std::env::temp_dir().join("50%25 #1");
        let prefix = RepoPrefix::parse("./packs", &start).unwrap();
        assert!(prefix.covers(&Repo::parse("./packs/a", &start).unwrap()));
        assert!(!prefix.covers(&Repo::parse("./packs-2/a", &start).unwrap()));
    }

    #[test]
    #[cfg(windows)]
    fn a_windows_folder_has_many_spellings_and_a_share_is_refused() {
        let spellings = [r"C:\packs\a", "c:/packs/a/", r"C:\packs\a\.git", "file:///C:/packs/a"];
        for text in spellings {
            assert_eq!(repo(text).unwrap().folder(), Some(Path::new(r"C:\packs\a")), "{text}");
            assert!(RepoPrefix::parse(text, Path::new("")).unwrap().covers(&repo(r"C:\packs\a\b").unwrap()));
        }
        for text in [r"\\host\share", "//host/share", "file:////host/share", r"\??\UNC\host\share"] {
            assert!(repo(text).unwrap_err().contains("drive letter"), "{text}");
        }
    }

    #[test]
    fn a_prefix_matches_whole_parts() {
        let covers =
            |prefix, text| RepoPrefix::parse(prefix, Path::new("/")).unwrap().covers(&repo(text).unwrap());
        assert!(covers("https://github.com/acme/", "git@github.com:acme/x.git") && covers("acme", "acme/x"));
        for text in [
            "github:acme-evil/x",
            "https://github.com.evil.test/acme/x",
            "http://github.com/acme/x",
            "https://github.com@evil.test/acme/x",
        ] {
            assert!(!covers("https://github.com/acme", text), "{text}");
        }
    }
}
