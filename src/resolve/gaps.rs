//! What an import names and will not have, so that it does not fail in silence.

use super::Resolver;
use crate::common::{
    Diagnostic, Location, Network, RelPath, Result, Rule, Severity, SkillName, escape, fold, words,
};
use crate::config::{AiEntry, EntrySource, GitPath, Pin};
use crate::format::skill::carried;
use crate::source::{FetchRequest, SkillNeeds};

impl Resolver<'_> {
    /// The needs of each of `pins`. The cache has those of whatever this version of navyk has fetched.
    pub(crate) fn needs(&self, pins: &[&Pin], network: Network) -> Vec<Result<SkillNeeds>> {
        let requests: Vec<_> =
            pins.iter().map(|pin| FetchRequest::new(pin.source.clone(), Some(pin))).collect();
        self.project.fetcher.needs(&requests, network)
    }

    /// What the skill `name` goes without, reported at its source.
    pub(crate) fn gaps_of(&self, name: &SkillName, pin: &Pin) -> Vec<Diagnostic> {
        let place = Location::path(format!("{}:{}", pin.source.repo, pin.source.path));
        self.needs(&[pin], Network::Online)
            .into_iter()
            .flat_map(|needs| self.gaps(name, pin, needs, &place))
            .collect()
    }

    /// Which of its `needs` the skill `name` goes without, reported at `place`.
    pub(crate) fn gaps(
        &self,
        name: &SkillName,
        pin: &Pin,
        needs: Result<SkillNeeds>,
        place: &Location,
    ) -> Vec<Diagnostic> {
        let needs = match needs {
            Ok(needs) => needs,
            Err(error) => return vec![place.blame(error)],
        };
        let report = |message: String| place.report(Rule::IncompleteImport, format!("`{name}` {message}"));
        let mut gaps = vec![];
        let is_named = |path: &RelPath| !carried::is_licence(path.file_name());
        let lacks_files =
            needs.outside.carried.iter().any(|path| is_named(path) && !pin.outside.carries(path));
        if lacks_files || (needs.outside.mending.is_some() && pin.outside.mending.is_none()) {
            let gap = report(
                "names files by their place in its source, and its pin does not provide for that".to_owned(),
            );
            let update = format!("`navyk update {}`", escape::shell_word(name));
            let own = &self.project.settings.ai.entries;
            let is_own =
                |entry: &AiEntry| matches!(&entry.source, EntrySource::Git(git) if *git == pin.source);
            gaps.push(gap.help(match own.iter().any(is_own) {
                true => format!("{update} brings them"),
                false => format!("{update} in the base brings them, and then `navyk update --base` here"),
            }));
        }
        for (paths, verb) in
            [(needs.outside.skills().to_vec(), "names files of"), (Vec::from_iter(needs.called), "calls")]
        {
            let absent: Vec<RelPath> =
                paths.into_iter().filter(|path| self.import_name(&pin.source.repo, path).is_none()).collect();
            if !absent.is_empty() {
                let names = words::list(absent.iter().map(RelPath::file_name), "and");
                let commands =
                    absent.into_iter().map(|path| self.add_command(&GitPath { path, ..pin.source.clone() }));
                let gap = report(format!("{verb} {names}, which the project lacks"));
                let gap = gap.helps(commands.map(|command| format!("run `{command}`")));
                // A name may be only mentioned.
                gaps.push(if verb == "calls" { gap.with_severity(Severity::Note) } else { gap });
            }
        }
        if !needs.plugin_parts.is_empty() {
            let parts = Vec::from_iter(needs.plugin_parts).join(", ");
            gaps.push(report(format!("counts on parts of its plugin that will be missing: {parts}")));
        }
        if !needs.missing.is_empty() {
            gaps.push(report(format!("names {}, which will be missing", words::list(&needs.missing, "and"))));
        }
        if !needs.dead_links.is_empty() {
            let links = words::list(&needs.dead_links, "and");
            gaps.push(report(format!("goes without the dead link {links}")));
        }
        gaps.extend(lfs_gap(name, &needs.lfs_pointers, place));
        gaps
    }

    /// The command that imports `source`, under another name if its own is in use.
    fn add_command(&self, source: &GitPath) -> String {
        let (reference, name) = (source.reference.written(), fold(source.path.file_name()));
        let mut flags = vec![("--path", &*source.path)];
        flags.extend(reference.as_deref().map(|name| ("--ref", name)));
        let taken =
            self.taken_names.get_or_init(|| self.summaries().into_iter().map(|known| known.folded).collect());
        let free = (2..).map(|number| format!("{name}-{number}")).find(|other| !taken.contains(other));
        flags.extend(free.as_deref().filter(|_| taken.contains(&name)).map(|free| ("--as", free)));
        words::add_command(&self.project.typed_name(&source.repo), flags)
    }
}

pub(crate) fn lfs_gap(name: &SkillName, pointers: &[RelPath], place: &Location) -> Option<Diagnostic> {
    let message = format!("`{name}` has only Git LFS pointers for {}", words::list(pointers, "and"));
    (!pointers.is_empty())
        .then(|| place.report(Rule::IncompleteImport, message).help("navyk does not fetch from Git LFS"))
}

/// The user cannot correct the path of an import's include, and an older navyk pinned no included files.
pub(super) fn advised_for_import(name: &SkillName, found: Diagnostic) -> Diagnostic {
    if found.rule != Rule::MissingInclude {
        return found;
    }
    let name = escape::shell_word(name);
    found.without_help().help(format!("if its source has the file, `navyk update {name}` brings it"))
}
