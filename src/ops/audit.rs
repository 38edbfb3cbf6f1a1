//! `audit`: the facts about each skill that bear on trusting it. It calls none of them safe.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde::Serialize;

use super::pins::resolve;
use crate::common::{
    Diagnostic, DigestCache, IoContext, Location, Network, Result, SkillName, digest, limits, parallel, text,
};
use crate::config::Pin;
use crate::format::skill::carried::{carried_from, is_licence};
use crate::format::skill::{capabilities, hidden, licence};
use crate::format::{Capabilities, Commit, Node};
use crate::project::Project;
use crate::resolve::{Resolution, ResolvedSkill, Resolver};
use crate::source::Origin;
use crate::sync::{self, SkillCopy};

/// One skill, as its agents get it.
#[derive(Clone, Debug, Serialize)]
pub struct AuditedSkill {
    pub name: SkillName,
    pub origin: Origin,
    /// Where it comes from, in words.
    pub source: String,
    pub repo: Option<String>,
    pub commit: Option<Commit>,
    /// When that was committed, in UTC.
    pub date: Option<String>,
    /// What its front matter says, else what its licence files read like, else where those are.
    pub license: Option<String>,
    pub patched: bool,
    pub patches: Vec<String>,
    #[serde(flatten)]
    pub capabilities: Capabilities,
    /// Whether its commit is on no branch or tag, if that was asked and could be told.
    pub unlisted: Option<bool>,
}

/// The outcome of [`audit`].
#[derive(Clone, Debug, Default, Serialize)]
pub struct Audit {
    pub skills: Vec<AuditedSkill>,
    /// The skills in agents' folders that navyk did not write.
    pub unmanaged: Vec<String>,
    /// The bases whose commits are on no branch or tag.
    pub unlisted_bases: Vec<String>,
    /// What could not be looked at.
    pub diagnostics: Vec<Diagnostic>,
}

/// Audits the declared and the local skills. With `asks_hosts`, it also checks that each pin is on a branch or tag.
pub fn audit(project: &Project, asks_hosts: bool) -> Result<Audit> {
    let resolver = Resolver::new(project)?;
    let resolution = resolve(&resolver, None);
    let diagnostics = resolution.obstacles().cloned().collect();
    let mut audit = Audit { unmanaged: sync::unmanaged_skills(project)?, diagnostics, ..Audit::default() };
    let mut listed = HashMap::new();
    let mut is_unlisted = |pin: &Pin, diagnostics: &mut Vec<Diagnostic>| {
        let ask = || {
            let answer = project.fetcher.with_remote(&pin.source.repo, |remote| remote.lists(&pin.commit));
            answer
                .map_err(|error| diagnostics.push(Location::path(pin.source.repo.to_string()).blame(error)))
                .ok()
        };
        listed
            .entry((pin.source.repo.clone(), pin.commit.clone()))
            .or_insert_with(ask)
            .map(|is_listed| !is_listed)
    };
    if asks_hosts {
        project.refuse_if_offline("`--remote`")?;
        let bases = resolver
            .base_pins()
            .into_iter()
            .filter(|pin| is_unlisted(pin, &mut audit.diagnostics) == Some(true));
        audit.unlisted_bases = bases.map(|pin| pin.source.repo.to_string()).collect();
    }
    let audited =
        parallel::map(resolution.skills.iter().collect(), |resolved| one(&resolver, &resolution, resolved));
    let pins: Vec<&Pin> = resolution.skills.iter().filter_map(|resolved| resolved.pin()).collect();
    let mut all_needs = resolver.needs(&pins, Network::Online).into_iter();
    for (resolved, audited) in resolution.skills.iter().zip(audited) {
        let seconds = resolved.pin().and_then(|_| all_needs.next()?.ok()?.committed);
        let date = seconds
            .and_then(|seconds| jiff::Timestamp::from_second(seconds).ok())
            .map(|time| time.to_string());
        let unlisted =
            resolved.pin().filter(|_| asks_hosts).and_then(|pin| is_unlisted(pin, &mut audit.diagnostics));
        match audited {
            Ok(skill) => audit.skills.push(AuditedSkill { date, unlisted, ..skill }),
            Err(error) => audit.diagnostics.extend(resolved.skill.location().explain(error)),
        }
    }
    Ok(audit)
}

fn one(resolver: &Resolver, resolution: &Resolution, resolved: &Arc<ResolvedSkill>) -> Result<AuditedSkill> {
    let copy = SkillCopy::new(resolver, resolution, resolved, &DigestCache::default())?;
    let entries: Vec<_> = copy.files.iter().map(|file| file.entry.clone()).collect();
    let mut found =
        Capabilities { hidden_characters: vec![], ..Capabilities::of(&resolved.skill, &entries, None) };
    let (mut hosts, mut licences) = (BTreeSet::new(), BTreeSet::new());
    for file in &copy.files {
        let path = &file.entry.path;
        let bytes = file.content.read(limits::FOLDER_BYTES).doing("read", (**path).as_ref())?;
        // One stray byte must not hide a script's text.
        let text = match text::decode(&bytes) {
            Err(_) if digest::is_binary(&bytes) && !capabilities::is_script(path, file.entry.executable) => {
                continue;
            }
            decoded => decoded.unwrap_or_else(|_| String::from_utf8_lossy(&bytes)),
        };
        found.lfs_pointers.extend(capabilities::is_lfs_pointer(&bytes).then(|| path.to_string()));
        if is_licence(path.file_name()) && (path.parent().is_root() || carried_from(path).is_some()) {
            licences.insert(licence::identify(&text).map_or_else(|| format!("see {path}"), str::to_owned));
        }
        if **path == *crate::format::SKILL_MD {
            found.shell_lines = capabilities::shell_lines(&text).map(|span| text[span].to_owned()).collect();
        }
        hosts.extend(capabilities::hosts(&text));
        for (at, character, _) in
            hidden::characters(&text).take(limits::PROBLEMS.saturating_sub(found.hidden_characters.len()))
        {
            let line = memchr::memchr_iter(b'\n', &text.as_bytes()[..at]).count() + 1;
            found.hidden_characters.push(format!("U+{:04X} in {path}:{line}", u32::from(character)));
        }
    }
    let stated = resolved.skill.header.root.get("license").and_then(Node::prose);
    let is_reference =
        |stated: &&str| stated.contains("LICENSE") && licences.iter().any(|found| !found.starts_with("see "));
    let from_files = (!licences.is_empty()).then(|| Vec::from_iter(licences.iter().cloned()).join(", "));
    Ok(AuditedSkill {
        name: resolved.skill.name.clone(),
        origin: resolved.origin(),
        source: resolved.files.to_string(),
        repo: resolved.pin().map(|pin| pin.source.repo.to_string()),
        commit: resolved.pin().map(|pin| pin.commit.clone()),
        date: None,
        license: stated.filter(|stated| !is_reference(stated)).map(str::to_owned).or(from_files),
        patched: !resolved.files.patches().is_empty(),
        patches: resolved.files.patches().to_vec(),
        capabilities: Capabilities { hosts: hosts.into_iter().collect(), ..found },
        unlisted: None,
    })
}
