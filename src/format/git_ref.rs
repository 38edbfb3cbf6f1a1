//! Branches, tags and commits, checked so that none can become an option or a refspec.

use std::fmt;

use serde::Serialize;

/// A full commit id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Commit(String);

impl Commit {
    pub(crate) fn parse(text: &str) -> Result<Self, &'static str> {
        let valid = text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        valid.then(|| Self(text.to_ascii_lowercase())).ok_or("a commit is 40 hexadecimal digits")
    }

    /// The first digits, for people.
    pub fn short(&self) -> &str {
        &self.0[..7]
    }
}

impl std::ops::Deref for Commit {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// What a `ref` asks for.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum GitRef {
    /// The default branch.
    #[default]
    Head,
    /// A branch, else a tag, else the start of a commit id.
    Named(String),
    /// `tag:NAME`.
    Tag(String),
    /// A full commit id.
    Commit(Commit),
}

impl GitRef {
    /// Reads a `ref` as ai.yaml writes it.
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.is_empty() || text == "HEAD" {
            return Ok(Self::Head);
        }
        let tag = text.strip_prefix("tag:").or_else(|| text.strip_prefix("refs/tags/")).map(str::trim_start);
        let name = tag.or_else(|| text.strip_prefix("refs/heads/")).unwrap_or(text);
        let forbidden = |c: char| c.is_control() || c.is_whitespace() || "~^:?*[\\".contains(c);
        let bad_part = |part: &str| part.is_empty() || part.starts_with('.') || part.ends_with(".lock");
        if name.starts_with(['-', '+'])
            || name.contains(forbidden)
            || name.contains("..")
            || name.contains("@{")
            || name.ends_with('.')
            || name.split('/').any(bad_part)
        {
            return Err(format!("`{text}` is not a branch, a commit or `tag:NAME`"));
        }
        Ok(match (tag, Commit::parse(name)) {
            (Some(_), _) => Self::Tag(name.to_owned()),
            (None, Ok(commit)) => Self::Commit(commit),
            (None, Err(_)) => Self::Named(name.to_owned()),
        })
    }

    /// As ai.yaml writes it; `None` for the default branch.
    pub fn written(&self) -> Option<String> {
        match self {
            Self::Head => None,
            // A branch may be called `HEAD` or `refs/tags/x`.
            Self::Named(name) if Self::parse(name).as_ref() != Ok(self) => Some(format!("refs/heads/{name}")),
            Self::Named(name) => Some(name.clone()),
            Self::Tag(name) => Some(format!("tag:{name}")),
            Self::Commit(commit) => Some(commit.to_string()),
        }
    }
}

impl fmt::Display for GitRef {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.written().as_deref().unwrap_or("HEAD"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_and_refspecs_are_refused() {
        for text in ["--upload-pack=x", "tag:-x", "a:b", "+main", "a*", "a b", "a..b", "tag:", "main^{tree}"]
        {
            assert!(GitRef::parse(text).is_err(), "{text}");
        }
        assert_eq!(GitRef::parse("release/1.0"), Ok(GitRef::Named("release/1.0".into())));
    }
}
