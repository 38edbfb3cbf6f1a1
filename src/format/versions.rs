//! Tags that are versions, and npm's ranges of them.

use std::fmt;

use nodejs_semver::{Range, Version};

use super::Repo;
use crate::common::{Error, Rule, words};

/// A range such as `^1.2` or `>=1 <3`. No prerelease lies in one.
#[derive(Clone, Debug)]
pub struct VersionRange {
    written: String,
    range: Range,
}

/// A release's tag: `v1.2.3`, `1.2.3`, `NAME-v1.2.3`, `NAME--v1.2.3` or `NAME@1.2.3`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct VersionTag<'a> {
    /// What it is a version of. That is empty for the whole repository.
    pub series: &'a str,
    pub version: Version,
    pub tag: &'a str,
}

impl VersionRange {
    pub fn parse(text: &str) -> Result<Self, String> {
        // The library, like npm, passes over words that it does not know.
        let is_plain = text.chars().all(|c| c.is_ascii_digit() || " .*xXv^~<>=|-".contains(c));
        let range = Range::parse(text).ok().filter(|_| is_plain && !text.trim().is_empty());
        let range = range
            .ok_or_else(|| format!("`{text}` is not a range of versions, such as `^1.2` or `>=1 <3`"))?;
        Ok(Self { written: text.trim().to_owned(), range })
    }

    pub fn admits(&self, tag: &VersionTag) -> bool {
        self.range.satisfies(&tag.version)
    }
}

impl fmt::Display for VersionRange {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.written)
    }
}

impl<'a> VersionTag<'a> {
    pub fn parse(tag: &'a str) -> Option<Self> {
        let start = tag.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let number = &tag[start.len()..];
        let name = start.strip_suffix(['v', 'V']).unwrap_or(start);
        let series = name.trim_end_matches(['-', '@', '/', '_']);
        // `v2-beta.1` and `1.0.0-rc.1` end in numbers too, and so does a date.
        let is_marked = name.len() < start.len() || number.contains('.');
        let is_prerelease = series
            .split(['-', '@'])
            .any(|part| part.contains('.') && part.ends_with(|c: char| c.is_ascii_digit()));
        if !is_marked || is_prerelease || (!name.is_empty() && series.len() == name.len()) {
            return None;
        }
        let padding = ".0".repeat(2_usize.checked_sub(number.matches('.').count())?);
        Some(Self { series, version: Version::parse(format!("{number}{padding}")).ok()?, tag })
    }

    /// The releases among the full names of a repository's `refs`, lowest first in each series.
    pub fn all(refs: &'a [String]) -> Vec<Self> {
        let mut tags: Vec<Self> =
            refs.iter().filter_map(|name| Self::parse(name.strip_prefix("refs/tags/")?)).collect();
        tags.sort_by(|a, b| (a.series, &a.version, a.tag.len()).cmp(&(b.series, &b.version, b.tag.len())));
        tags
    }
}

/// The series of `tags` that is named after one of `names`, else the repository's own, else the only one.
pub fn series_for<'a>(tags: &[VersionTag<'a>], names: &[&str]) -> Option<&'a str> {
    let named = |name: &&str| tags.iter().find(|tag| tag.series.rsplit('/').next() == Some(name));
    let only = tags.first().filter(|first| tags.iter().all(|tag| tag.series == first.series));
    names.iter().chain(&[""]).find_map(named).or(only).map(|tag| tag.series)
}

/// The highest of `repo`'s `tags` in `series` that lies in `range`.
pub fn highest<'t, 'a>(
    tags: &'t [VersionTag<'a>],
    series: Option<&str>,
    range: &VersionRange,
    repo: &Repo,
) -> Result<&'t VersionTag<'a>, Error> {
    let mut in_series = tags.iter().filter(|tag| Some(tag.series) == series);
    let known = words::list(in_series.clone().rev().map(|tag| tag.tag), "and");
    in_series.rfind(|tag| range.admits(tag)).ok_or_else(|| {
        let hint = match series {
            Some(_) if !known.is_empty() => format!("it has {known}"),
            _ if tags.is_empty() => "none of its tags is a version; follow a branch with `--ref`".to_owned(),
            _ => "its tags are named after its parts; add one skill at a time, with `--skill`".to_owned(),
        };
        Error::breaking(Rule::UnknownRef, format!("{repo} has no tag in the range {range}")).hint(hint)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn releases_are_told_from_other_tags() {
        let read = |tag| VersionTag::parse(tag).map(|tag| format!("{} {}", tag.series, tag.version));
        for (tag, expected) in [
            ("v1.2.3", " 1.2.3"),
            ("1.2.3", " 1.2.3"),
            ("v2", " 2.0.0"),
            ("1.10", " 1.10.0"),
            ("my-skill-v1.2.3", "my-skill 1.2.3"),
            ("my-skill--v1.2.3", "my-skill 1.2.3"),
            ("@acme/dev@1.2.3", "@acme/dev 1.2.3"),
        ] {
            assert_eq!(read(tag).as_deref(), Some(expected));
        }
        for tag in [
            "v1.0.0-rc.1",
            "v1.0.0-1.2",
            "v2-beta.1",
            "1.0.0-beta",
            "latest",
            "2026-01-02",
            "rev1.2",
            "v1.2.3.4",
            "v",
        ] {
            assert_eq!(read(tag), None, "{tag}");
        }
    }

    #[test]
    fn ranges_are_npms() {
        let admits =
            |range, tag| VersionRange::parse(range).unwrap().admits(&VersionTag::parse(tag).unwrap());
        assert!(admits("^1.2", "v1.10.0") && admits("1.2", "v1.2.9") && admits(">=1 <3 || 5", "v5.1.0"));
        assert!(!admits("^1.2", "v2.0.0") && !admits("1.2", "v1.3.0") && !admits("^0.2", "v0.3.0"));
        assert!(["", "latest", "^1 or so"].iter().all(|text| VersionRange::parse(text).is_err()));
    }
}
