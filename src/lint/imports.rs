//! The rules for imports: what they lack, and the patches and ranges that the project has for them.

use super::secrets;
use crate::common::{Diagnostic, Location, Network, Rule};
use crate::format::GitRef;
use crate::format::versions::VersionTag;
use crate::resolve::{Resolution, Resolver};

pub fn check(resolver: &Resolver, resolution: &Resolution) -> Vec<Diagnostic> {
    let mut found = vec![];
    let imports: Vec<_> =
        resolution.skills.iter().filter_map(|resolved| Some((resolved, resolved.pin()?))).collect();
    let pins: Vec<_> = imports.iter().map(|(_, pin)| *pin).collect();
    for ((resolved, pin), needs) in imports.iter().zip(resolver.needs(&pins, Network::Online)) {
        let place = resolved.entries.last().cloned().unwrap_or_else(|| resolved.skill.location());
        found.extend(resolver.gaps(&resolved.skill.name, pin, needs, &place));
    }
    found.extend(check_named_settings(resolver, resolution));
    if let (Some((_, place)), None) =
        (&resolver.project.settings.navyk.default_host, &resolver.project.layout().home)
    {
        let report =
            place.report(Rule::IgnoredSettings, "a repository cannot say what its users' commands mean");
        found.push(report.help("move `default_host` to your own navyk.yaml, in ~/.config/navyk"));
    }
    found
}

/// The project's patches and ranges, each of which is for the import of its name.
fn check_named_settings(resolver: &Resolver, resolution: &Resolution) -> Vec<Diagnostic> {
    let (project, mut found) = (resolver.project, vec![]);
    let is_unknown = |name: &str| {
        resolution.failure(name).is_none() && resolver.shared.is_enabled(name) && resolver.problems.is_empty()
    };
    let pin_of = |name: &str| resolution.get(name).and_then(|resolved| resolved.pin());
    let unused = |place: &Location, name| {
        place.report(Rule::IgnoredSettings, format!("no import is called `{name}`")).help("remove this")
    };
    for (name, patch) in &project.settings.patches {
        let place = Location::path(&*project.layout().patch(name));
        patch.iter().for_each(|file| secrets::check(file, &mut found));
        match pin_of(name) {
            Some(_) => {
                found.push(place.report(Rule::NonportablePatch, "SourceCraft's chat does not apply patches"))
            }
            None => found.extend(is_unknown(name).then(|| unused(&place, name))),
        }
    }
    for (name, (range, place)) in &project.settings.navyk.versions {
        match pin_of(name).map(|pin| &pin.source.reference) {
            Some(GitRef::Tag(tag) | GitRef::Named(tag))
                if VersionTag::parse(tag).is_some_and(|tag| range.admits(&tag)) => {}
            Some(reference) => {
                let report = place.report(
                    Rule::StaleLock,
                    format!("`{name}` is at {reference}, which is not in the range {range}"),
                );
                found.push(report.help(format!("run `navyk update {name}`")));
            }
            None => found.extend(is_unknown(name).then(|| unused(place, name))),
        }
    }
    found
}
