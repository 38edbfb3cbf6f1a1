//! navyk.yaml: everything that SourceCraft has no key for.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use super::{FOLDER, GitPath};
use crate::common::{
    Diagnostic, Error, Location, RelPath, Rule, Severity, SkillName, TextFile, limits, words,
};
use crate::config::agents::Agent;
use crate::format::versions::VersionRange;
use crate::format::yaml::MapEntry;
use crate::format::{Node, Reader, Repo, RepoPrefix, SavedDefault, SkillRef};

pub const KEYS: &[&str] = &[
    "agents",
    "allow",
    "default_host",
    "folders",
    "managed_only",
    "extends",
    "rename",
    "versions",
    "budget",
    "max_skills",
    "include",
    "overrides",
    "exclusive_groups",
    "routes",
    "lint",
];

#[derive(Clone, Debug, Default)]
pub struct NavykFile {
    /// As written.
    pub text: String,
    pub agents: Vec<&'static Agent>,
    /// Whether `agents` is there at all. An empty list takes the copies away.
    pub has_agents: bool,
    /// More folders to fill, for agents that navyk does not know. An empty list replaces a base's.
    pub folders: Option<Vec<String>>,
    /// Whether a check fails on skills that navyk has not written.
    pub managed_only: bool,
    pub allow: Option<AllowList>,
    /// Where a typed `org/repo` is. It counts only in the user's own settings.
    pub default_host: Option<(DefaultHost, Location)>,
    /// The base's `.sourcecraft` folder.
    pub extends: Option<(GitPath, Location)>,
    /// The way to a project of the same repository, which is the base in place of that.
    pub extends_path: Option<(String, Location)>,
    /// Other names for imports. An import is known by `repo` and `path`, whatever its ref.
    pub rename: Vec<(SkillName, GitPath, Location)>,
    /// The ranges whose highest tags imports follow.
    pub versions: BTreeMap<SkillName, (VersionRange, Location)>,
    pub shared: InheritableSettings,
    /// With any, a restriction may have been lost.
    pub problems: Vec<Diagnostic>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DefaultHost {
    SourceCraft,
    GitHub,
}

#[derive(Clone, Debug)]
pub struct AllowList {
    pub prefixes: Vec<RepoPrefix>,
    /// The file or the variable that sets it.
    pub origin: String,
}

impl AllowList {
    pub fn check(&self, repo: &Repo) -> Result<(), Error> {
        let allowed = match self.prefixes[..] {
            _ if self.prefixes.iter().any(|prefix| prefix.covers(repo)) => return Ok(()),
            [] => "no git source".to_owned(),
            _ => format!("only {}", words::list(self.prefixes.iter().map(|prefix| &prefix.written), "and")),
        };
        Err(Error::breaking(Rule::SourceNotAllowed, format!("{repo} is not an allowed source"))
            .hint(format!("{} allows {allowed}", self.origin)))
    }
}

/// The settings for selecting and linting, which a repository inherits from its base.
#[derive(Clone, Debug, Default)]
pub struct InheritableSettings {
    pub budget: Option<usize>,
    pub max_skills: Option<usize>,
    pub include: Option<Vec<SkillRef>>,
    pub overrides: BTreeMap<String, Override>,
    pub exclusive_groups: Vec<Vec<SkillRef>>,
    pub routes: BTreeMap<String, SkillRoute>,
    /// `None` turns a rule off.
    pub lint: BTreeMap<Rule, Option<Severity>>,
}

#[derive(Clone, Debug)]
pub struct Override {
    pub priority: Option<u8>,
    pub enabled: Option<bool>,
    pub description: Option<String>,
    pub location: Location,
}

#[derive(Clone, Debug)]
pub struct SkillRoute {
    /// One skill, or several to run in order.
    pub steps: Vec<SkillRef>,
    pub inputs: Vec<SavedDefault>,
}

impl InheritableSettings {
    fn read(reader: &mut Reader, root: &Node) -> Self {
        let groups = root
            .get("exclusive_groups")
            .map(|node| reader.list(node, "`exclusive_groups`"))
            .unwrap_or_default();
        let mut table = |key: &str| {
            root.get(key).map(|node| reader.map(node, &format!("`{key}`"))).unwrap_or_default().iter()
        };
        let (overrides, routes, lint) = (table("overrides"), table("routes"), table("lint"));
        Self {
            budget: root.get("budget").and_then(|node| read_count(reader, node, "`budget`", limits::PROMPT)),
            max_skills: root
                .get("max_skills")
                .and_then(|node| read_count(reader, node, "`max_skills`", limits::PROMPT)),
            include: root.get("include").map(|node| SkillRef::read_all(reader, Some(node), "`include`")),
            overrides: overrides.map(|entry| (entry.key.clone(), read_override(reader, entry))).collect(),
            exclusive_groups: groups.iter().map(|group| read_group(reader, group)).collect(),
            routes: routes
                .filter_map(|entry| Some((entry.key.clone(), read_route(reader, entry)?)))
                .collect(),
            lint: lint.filter_map(|entry| read_severity(reader, entry)).collect(),
        }
    }

    /// Lays `nearer` over these.
    pub fn extend(&mut self, nearer: &Self) {
        self.budget = nearer.budget.or(self.budget);
        self.max_skills = nearer.max_skills.or(self.max_skills);
        self.include = nearer.include.clone().or(self.include.take());
        for (name, new) in &nearer.overrides {
            let old = self.overrides.entry(name.clone()).or_insert_with(|| new.clone());
            *old = Override {
                priority: new.priority.or(old.priority),
                enabled: new.enabled.or(old.enabled),
                description: new.description.clone().or(old.description.take()),
                ..new.clone()
            };
        }
        self.exclusive_groups.extend(nearer.exclusive_groups.iter().cloned());
        self.routes.extend(nearer.routes.clone());
        self.lint.extend(&nearer.lint);
    }

    pub fn is_enabled(&self, name: &str) -> bool {
        self.overrides.get(name).and_then(|found| found.enabled) != Some(false)
    }
}

impl NavykFile {
    pub fn read(file: &Arc<TextFile>, start: &Path) -> Self {
        let reader = &mut Reader::new(file);
        let root = super::parse(reader);
        reader.fields(&root, "navyk.yaml", KEYS);
        let agents = root.get("agents").map(|node| reader.one_or_many(node, "`agents`")).unwrap_or_default();
        let mut table = |key: &str| {
            root.get(key).map(|node| reader.map(node, &format!("`{key}`"))).unwrap_or_default().iter()
        };
        let (rename, versions) = (table("rename"), table("versions"));
        let extends = root.get("extends");
        Self {
            text: file.text.clone(),
            has_agents: root.entry("agents").is_some(),
            agents: agents
                .iter()
                .filter_map(|node| reader.parsed(node, "an agent", Rule::InvalidValue, Agent::named))
                .collect(),
            allow: root.get("allow").map(|node| read_allow(reader, node, start)),
            default_host: root.get("default_host").and_then(|node| match node.text() {
                Some("sourcecraft") => Some((DefaultHost::SourceCraft, reader.locate(&node.span))),
                Some("github") => Some((DefaultHost::GitHub, reader.locate(&node.span))),
                _ => reader.mismatch(node, "`default_host`", "`github` or `sourcecraft`"),
            }),
            extends: extends.filter(|node| node.get("path").is_none()).and_then(|node| {
                let source = read_git(reader, node, "`extends`", &["repo", "ref"], start)?;
                Some((source, reader.locate(&node.get("repo")?.span)))
            }),
            extends_path: extends.and_then(|node| read_extends_path(reader, node)),
            folders: root.get("folders").map(|node| reader.texts(node, "`folders`")),
            managed_only: root.get("managed_only").and_then(|node| reader.boolean(node, "`managed_only`"))
                == Some(true),
            rename: rename.filter_map(|entry| read_rename(reader, entry, start)).collect(),
            versions: versions.filter_map(|entry| read_range(reader, entry)).collect(),
            shared: InheritableSettings::read(reader, &root),
            problems: std::mem::take(&mut reader.problems),
        }
    }
}

/// A whole number up to `most`. A schema sees `16.0` and `0x10` as it sees `16`, so they are taken too.
fn read_count<T>(reader: &mut Reader, node: &Node, what: &str, most: T) -> Option<T>
where
    T: FromStr + PartialOrd + Display + Default,
{
    let decimal = match node.text() {
        _ if node.is_string() => None,
        Some(text) if text.starts_with("0x") => {
            u64::from_str_radix(&text[2..], 16).ok().map(|n| n.to_string())
        }
        Some(text) if text.starts_with("0o") => {
            u64::from_str_radix(&text[2..], 8).ok().map(|n| n.to_string())
        }
        Some(text) => text.parse::<f64>().ok().map(|number| number.to_string()),
        None => None,
    };
    let number = decimal.and_then(|text| text.parse().ok()).filter(|number| *number <= most);
    number.or_else(|| reader.number(node, what, T::default()..=most))
}

fn read_allow(reader: &mut Reader, node: &Node, start: &Path) -> AllowList {
    let items = reader.one_or_many(node, "`allow`").iter();
    let prefixes = items.filter_map(|item| {
        if item.is_null() {
            return reader.mismatch(item, "a prefix", "text");
        }
        reader.parsed(item, "a prefix", Rule::InvalidValue, |text| RepoPrefix::parse(text, start))
    });
    AllowList { prefixes: prefixes.collect(), origin: reader.file.path.clone() }
}

fn read_git(reader: &mut Reader, node: &Node, what: &str, keys: &[&str], start: &Path) -> Option<GitPath> {
    if node.is_null() {
        return reader.mismatch(node, what, "a mapping");
    }
    let fixed_path = if keys.contains(&"path") { None } else { Some(RelPath::fixed(FOLDER)) };
    if reader.fields(node, what, keys) { GitPath::read(reader, node, what, start, fixed_path) } else { None }
}

fn read_extends_path(reader: &mut Reader, node: &Node) -> Option<(String, Location)> {
    let path = node.get("path")?;
    reader.fields(node, "an `extends` with `path`", &["path"]);
    Some((reader.text(path, "`path`")?.trim().to_owned(), reader.locate(&path.span)))
}

fn read_rename(
    reader: &mut Reader,
    entry: &MapEntry,
    start: &Path,
) -> Option<(SkillName, GitPath, Location)> {
    let location = reader.locate(&entry.key_span);
    let name = SkillName::new(&entry.key)
        .map_err(|why| reader.problems.push(location.report(Rule::InvalidValue, why)))
        .ok();
    let source = read_git(reader, &entry.value, "an entry of `rename`", &["repo", "path"], start);
    Some((name?, source?, location))
}

fn read_range(reader: &mut Reader, entry: &MapEntry) -> Option<(SkillName, (VersionRange, Location))> {
    let range = reader.parsed(&entry.value, "a range", Rule::InvalidValue, VersionRange::parse)?;
    Some((SkillName::new(&entry.key).ok()?, (range, reader.locate(&entry.key_span))))
}

fn read_override(reader: &mut Reader, entry: &MapEntry) -> Override {
    let node = &entry.value;
    reader.fields(node, "an override", &["priority", "enabled", "description"]);
    Override {
        priority: node.get("priority").and_then(|node| read_count(reader, node, "`priority`", 100)),
        enabled: node.get("enabled").and_then(|node| reader.boolean(node, "`enabled`")),
        description: node
            .get("description")
            .and_then(|node| reader.text(node, "`description`"))
            .map(str::trim)
            .filter(|text| !text.is_empty())
            .map(str::to_owned),
        location: reader.locate(&entry.key_span),
    }
}

fn read_group(reader: &mut Reader, node: &Node) -> Vec<SkillRef> {
    let members = reader.list(node, "an exclusive group");
    members.iter().filter_map(|member| SkillRef::read(reader, member)).collect()
}

fn read_route(reader: &mut Reader, entry: &MapEntry) -> Option<SkillRoute> {
    let node = &entry.value;
    if node.text().is_some() && !node.is_null() {
        return Some(SkillRoute { steps: vec![SkillRef::read(reader, node)?], inputs: vec![] });
    } else if !reader.fields(node, "a route", &["skill", "steps", "inputs"]) {
        return None;
    }
    let steps = match (node.get("skill"), node.get("steps")) {
        (Some(skill), None) => SkillRef::read(reader, skill).into_iter().collect(),
        (None, Some(steps)) if !(steps.is_list() && steps.items().is_empty()) => {
            SkillRef::read_all(reader, Some(steps), "`steps`")
        }
        _ => {
            let message = format!("the route `{}` leads nowhere or two ways", entry.key);
            let found = reader.file.report(&entry.key_span, Rule::InvalidValue, message);
            reader.problems.push(found.help("give it either `skill` or `steps`"));
            return None;
        }
    };
    Some(SkillRoute {
        steps,
        inputs: node.get("inputs").map(|node| SavedDefault::read_all(reader, node)).unwrap_or_default(),
    })
}

fn read_severity(reader: &mut Reader, entry: &MapEntry) -> Option<(Rule, Option<Severity>)> {
    let Some(rule) = Rule::from_id(&entry.key) else {
        let ids = Rule::ALL.iter().map(|rule| rule.id());
        let message = format!("there is no rule `{}`", entry.key);
        let found = reader.file.report(&entry.key_span, Rule::UnknownKey, message);
        let found = found.fix(words::near_miss(&entry.key, ids.clone()).map(str::to_owned));
        reader.problems.push(found.help(
            words::did_you_mean(&entry.key, ids).unwrap_or("`navyk lint --explain` lists them".into()),
        ));
        return None;
    };
    let severity = match entry.value.text() {
        // Tools that read YAML 1.1 rewrite `off` as `false`.
        Some("off" | "false") => None,
        Some("False" | "FALSE") if entry.value.to_json() == false => None,
        Some("note") => Some(Severity::Note),
        Some("warning") => Some(Severity::Warning),
        Some("error") => Some(Severity::Error),
        _ => return reader.mismatch(&entry.value, "a severity", "`off`, `note`, `warning` or `error`"),
    };
    Some((rule, severity))
}
