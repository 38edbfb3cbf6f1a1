//! What has to hold for any text at all, for each parser. The property tests and `fuzz/` both run these.
#![allow(clippy::unwrap_used)]

use std::path::Path;
use std::sync::Arc;

use crate::cache::Cache;
use crate::common::{
    Diagnostic, Options, RelPath, SkillName, SpannedText, TextFile, conflict_markers, escape,
};
use crate::config::foreign::{ForeignSource, LockFormat, apm, gh};
use crate::config::{AiFile, Lock, NavykFile, OwnershipRecord};
use crate::format::cases::{self, CaseKind};
use crate::format::marketplace::Marketplace;
use crate::format::references::{Reference, TextPlace, mend};
use crate::format::skill::carried::carried_path;
use crate::format::template::{Output, UnsetInputs};
use crate::format::versions::{VersionRange, VersionTag};
use crate::format::yaml::{self, edit};
use crate::format::{
    Arguments, Binding, Capabilities, Edit, GitRef, Input, Key, Node, Raw, Repo, RepoPrefix, SKILL_MD, Skill,
    SkillForm, Template,
};
use crate::git::packets;
use crate::git::unpack::UnpackedBlobs;
use crate::ops::patch::unrender::unrender;
use crate::project::Project;
use crate::project::git_merge::comments;
use crate::select::skill_call::SkillCall;
use crate::source::patch::FileChanges;

const INPUTS: &str = "{a: {required: true}, my-input: string, язык: string, on: bool, n: number, items: list, who: {options: [x, y]}}";

fn file(text: &str) -> Arc<TextFile> {
    TextFile::new("f", text.to_owned())
}

fn start() -> &'static Path {
    Path::new("/app")
}

fn inputs() -> Vec<Input> {
    let file = file(INPUTS);
    crate::format::input::read_own(&mut yaml::Reader::new(&file), &yaml::parse(&file).unwrap().root)
}

/// Each problem points into its file, and can be shown on a terminal without acting on it.
fn assert_placed<'a>(problems: impl IntoIterator<Item = &'a Diagnostic>) {
    for found in problems.into_iter().take(8) {
        assert!(found.location.file.text.get(found.location.span.clone()).is_some(), "{found:?}");
        assert!(!crate::cli::report::render(found, false).contains(['\x1b', '\r']), "{found:?}");
    }
}

fn assert_inside(path: &RelPath) {
    let place = path.under(start());
    assert!(place.strip_prefix(start()).unwrap().iter().all(|part| part != ".." && part != ".git"));
}

/// A skill's file, as Markdown and as YAML. The body is the end of the file, unchanged.
pub fn front_matter(text: &str) {
    let file = file(text);
    for form in [SkillForm::Folder, SkillForm::Yaml] {
        let (skill, problems) = Skill::read(SkillName::new("s").unwrap(), form, &file);
        assert_placed(&problems);
        assert!(form == SkillForm::Yaml || file.text.ends_with(skill.body()));
        Capabilities::of(&skill, &[], None).lines();
        let written = yaml::block(&skill.header.root);
        assert_eq!(edit::tree(&written).map(|root| yaml::flow(&root)), Some(yaml::flow(&skill.header.root)));
    }
}

/// A skill's body. Without a tag it stays as it is.
pub fn tags(text: &str) {
    let (file, inputs) = (file(text), inputs());
    let given = [("a", "v {{ n }}"), ("n", "2"), ("items", "p,q"), ("язык", "я")];
    let named = given.map(|(name, value)| (name.to_owned(), Raw::Text(value.to_owned()))).to_vec();
    let values = Binding::new(&inputs, &Arguments { named, ..Arguments::default() }).values;
    let assert_at_tag = |found: &Diagnostic| {
        assert_placed([found]);
        assert!(file.text[found.location.span.clone()].starts_with(['<', '{']));
    };
    let template = match Template::parse(SpannedText::verbatim(&file, 0..file.text.len()), &inputs) {
        Ok(template) => template,
        Err(found) => return assert_at_tag(&found),
    };
    assert_placed(&template.probe(&inputs));
    template.tags.iter().filter_map(|tag| tag.expression()).for_each(|code| drop(code.comparisons()));
    for unset in [UnsetInputs::Empty, UnsetInputs::Open] {
        let mut out = Output::new(true);
        match template.render(&inputs, &values, unset, &mut out) {
            Ok(()) => assert!(!template.tags.is_empty() || out.text == file.text),
            Err(found) => assert_at_tag(&found),
        }
    }
}

/// What `add` takes, and a `repo`, `ref` or `path`. What navyk stores of it means the same when it is read back.
pub fn sources(text: &str) {
    let pasted = crate::format::web_address::split_remote(text).map(|(repo, _)| repo);
    for repo in
        [Ok(text), pasted.as_deref()].into_iter().flatten().flat_map(|text| Repo::parse(text, start()))
    {
        let stored = repo.clone().shortened().to_string();
        let again = Repo::parse(&stored, start()).unwrap();
        assert!(again == repo && !stored.starts_with('-'), "{stored}");
        assert!(again.is_local() || !again.had_credentials(), "{stored}");
    }
    let _ = RepoPrefix::parse(text, start()).map(|prefix| prefix.covers(&Repo::catalog()));
    if let Ok(reference) = GitRef::parse(text) {
        assert_eq!(GitRef::parse(&reference.written().unwrap_or_default()), Ok(reference));
    }
    if let Ok(path) = crate::format::skill::parse_skill_path(text) {
        assert_inside(&path);
        assert_eq!(crate::format::skill::parse_skill_path(&crate::config::written_path(&path)), Ok(path));
    }
    assert_eq!(escape::credentials(text).len(), text.len());
}

/// A `~name values…` line. Each of its values arrives somewhere.
pub fn line(text: &str) {
    let (Some(line), inputs) = (SkillCall::parse(text, &['~', '/']), inputs()) else { return };
    let arguments = line.arguments(&inputs, &Arguments::default());
    let letters = |text: &str| text.matches('ж').count();
    assert_eq!(letters(line.name) + letters(&format!("{arguments:?}")), letters(text));
    let binding = Binding::new(&inputs, &arguments);
    let _ = binding.verify("s", &binding.missing());
}

/// ai.lock. One that opens is the same after it has been written again.
pub fn lock(text: &str) {
    match Lock::read(&file(text), start()) {
        Ok(lock) => {
            lock.skills.iter().for_each(|(_, pin)| assert_inside(&pin.source.path));
            assert_eq!(Lock::read(&file(&lock.to_text()), start()).unwrap(), lock);
        }
        Err(problems) => assert_placed(&problems),
    }
}

/// An ownership record. It reaches no file outside its skills' folders, and is the same after it has been
/// written again.
pub fn record(text: &str) {
    let Ok(record) = OwnershipRecord::parse(text) else { return };
    for (name, owned) in &record.skills {
        assert_eq!(RelPath::default().child(name).unwrap().parts().count(), 1);
        assert!(owned.files.keys().inspect(|path| assert_inside(path)).all(|path| !path.is_root()));
    }
    let mut written = vec![];
    OwnershipRecord::write(&record.skills, &mut written).unwrap();
    assert_eq!(OwnershipRecord::parse(str::from_utf8(&written).unwrap()).unwrap(), record);
}

/// The entries of a pack. It is refused, or it stays within its limit and gives each blob under its true id.
pub fn pack(entries: &[u8]) {
    const LIMIT: u64 = 1 << 20;
    let (count, entries) = entries.split_first().unwrap_or((&0, &[]));
    let bytes = [b"PACK\0\0\0\x02\0\0\0", &[count % 8][..], entries].concat();
    let Ok(blobs) = UnpackedBlobs::receive(&*bytes, &std::env::temp_dir(), LIMIT, |_| {}) else { return };
    assert!(blobs.length <= 2 * LIMIT);
    for id in blobs.ids() {
        assert_eq!(
            git2::Oid::hash_object(git2::ObjectType::Blob, &blobs.read(id).unwrap().unwrap()).unwrap(),
            id
        );
    }
}

/// A host's answer. Neither its lines nor its pack come to more than was sent.
pub fn packets(answer: &[u8]) {
    let (mut rest, mut pack) = (answer, vec![]);
    let lines = std::iter::from_fn(|| packets::line(&mut rest, packets::FLUSH).ok()?);
    assert!(lines.map(|line| line.chars().count() + 4).sum::<usize>() <= answer.len());
    let _ = std::io::Read::read_to_end(&mut packets::Pack::new(&mut &*answer), &mut pack);
    assert!(pack.len() <= answer.len());
}

/// A skill's Markdown. Its references lie in order and stay in the repository, and mending them keeps every line.
pub fn references(text: &str) {
    let [skill, plugin] = ["pack/skills/s", "pack"].map(RelPath::fixed);
    for name in [SKILL_MD, "notes/a.md"] {
        let file = skill.join(name);
        let found = TextPlace { file: &file, skill: &skill, plugin: &plugin, real: None }
            .references(text, |path| path.len() % 3 != 0);
        assert!(found.windows(2).all(|pair| pair[0].span().end <= pair[1].span().start));
        assert!(found.iter().all(|reference| text.get(reference.span()).is_some()));
        found.iter().flat_map(|reference| &reference.target).for_each(assert_inside);
        let place_of = |reference: &Reference| Some(carried_path(reference.target.as_ref()?).to_string());
        if let Some(mended) = mend(text, &RelPath::fixed(name), &found, place_of) {
            assert_eq!(mended.matches('\n').count(), text.matches('\n').count());
        }
    }
}

/// A marketplace's file. No plugin leads out of its repository, or gives git an option.
pub fn marketplace(text: &str) {
    let Ok(marketplace) = serde_json::from_str::<Marketplace>(text) else { return };
    for plugin in &marketplace.plugins {
        let Ok(place) = marketplace.source_of(plugin) else { continue };
        place.repo.as_deref().into_iter().chain(place.reference).for_each(sources);
        let Ok(root) = RelPath::parse(&place.path) else { continue };
        assert_inside(&root);
        plugin
            .skill_paths()
            .into_iter()
            .flat_map(|path| root.follow(path))
            .for_each(|path| assert_inside(&path));
    }
}

/// What `adopt` would write into ai.yaml for `source` reads back as that source.
fn assert_storable(source: &ForeignSource) {
    source.path.iter().for_each(assert_inside);
    let stored = Repo::parse(&source.repo.to_string(), start()).unwrap();
    assert!(stored == source.repo && !stored.had_credentials());
    assert_eq!(GitRef::parse(&source.reference.to_string()).unwrap(), source.reference);
}

/// Another manager's lock, in each format. No entry leads out of an agent's folder or of its repository.
pub fn foreign_locks(text: &str) {
    let locks = LockFormat::ALL.map(|format| format.read(&file(text), start()));
    for entry in locks.iter().flatten().flat_map(|lock| &lock.entries) {
        assert_eq!(RelPath::default().child(&entry.name).unwrap().parts().count(), 1);
        entry.source.iter().flatten().for_each(assert_storable);
    }
}

/// A SKILL.md that `gh skill` or apm may have written in. With nothing to take back, it stays as it is.
pub fn foreign_copy(text: &str) {
    assert_eq!(apm::without_module_links(text, ""), text);
    gh::source(text, start()).iter().flatten().for_each(assert_storable);
    assert!(gh::without_notes(text, text).is_none_or(|plain| plain == file(text).text));
}

/// ai.yaml and navyk.yaml. An entry that is appended to a sound ai.yaml is one more entry.
pub fn settings(text: &str) {
    let file = file(text);
    let ai = AiFile::read(&file, start());
    assert_placed(ai.problems.iter().chain(ai.entries.iter().flat_map(|entry| &entry.problems)));
    assert_placed(&NavykFile::read(&file, start()).problems);
    if ai.problems.is_empty() {
        let (skills, first) = (Key::Name("skills"), Key::Index(0));
        let entry = Node::map([("source", Node::map([("name", Node::string("new"))]))]);
        if let Some(edited) = edit::apply(&file.text, &[skills], &Edit::Append(vec![entry.clone()])) {
            assert_eq!(AiFile::read(&self::file(&edited), start()).entries.len(), ai.entries.len() + 1);
        }
        edit::apply(&file.text, &[skills, first, Key::Name("settings")], &Edit::Set(entry));
        edit::apply(&file.text, &[skills, first], &Edit::Remove);
    }
}

/// A patch. One that fits changes only the skill's own files, and does the same once navyk has written it.
pub fn patch(text: &str) {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::new(folder.path());
    let builder = cache.builder().unwrap();
    let files = [("SKILL.md", "---\nname: a\ndescription: The a skill.\n---\na v1\n"), ("a", "a\n")]
        .map(|(path, text)| builder.add(&RelPath::parse(path).unwrap(), false, text.as_bytes()).unwrap());
    let upstream = cache.publish("upstream", builder, files.to_vec()).unwrap();

    let Ok(changes) = FileChanges::parse(&file(text).text, &upstream) else { return };
    assert!(changes.0.keys().inspect(|path| assert_inside(path)).all(|path| !path.is_root()));
    if let (Ok(patched), Ok(Some(written))) =
        (changes.applied_to(&upstream, &cache), changes.to_patch(&upstream))
    {
        let again = FileChanges::parse(&file(&written).text, &upstream).unwrap();
        assert_eq!(again.applied_to(&upstream, &cache).unwrap().digest, patched.digest);
    }
}

/// A range, then a tag on each line. No prerelease passes for a release, and the range means the same once stored.
pub fn versions(text: &str) {
    let (range, tags) = text.split_once('\n').unwrap_or((text, text));
    let range = VersionRange::parse(range).ok();
    let stored = range.as_ref().map(|range| VersionRange::parse(&range.to_string()).unwrap());
    for tag in tags.lines().filter_map(VersionTag::parse) {
        assert!(tag.tag.starts_with(tag.series) && !tag.version.is_prerelease());
        let admits = |range: &VersionRange| range.admits(&tag);
        assert_eq!(range.as_ref().map(admits), stored.as_ref().map(admits));
    }
}

/// A file of test cases, in navyk's own format and in the public ones.
pub fn cases(text: &str) {
    let file = file(text);
    for (cases, problems) in [cases::read_own(&file), cases::read_public(&file)] {
        assert_placed(&problems);
        for case in cases {
            assert!(file.text.get(case.location.span).is_some());
            if let CaseKind::Eval(eval) = case.kind {
                assert!(eval.size() > 0);
                eval.files.iter().for_each(|(path, _)| assert_inside(path));
            }
        }
    }
}

/// A skill, a file that it may include, and a reference file, with a form feed between them. Lint reads all three.
pub fn linted_skill(text: &str) {
    let folder = tempfile::tempdir().unwrap();
    let skill = folder.path().join(".sourcecraft/skills/s");
    std::fs::create_dir_all(skill.join("references")).unwrap();
    for (path, text) in [SKILL_MD, "a.md", "references/a.md"].into_iter().zip(text.split('\x0c')) {
        std::fs::write(skill.join(path), text).unwrap();
    }
    assert_placed(&Project::open(folder.path(), Options::from_env().unwrap()).unwrap().lint().unwrap());
}

/// Three versions of a text, with a form feed between them. A side that changes nothing leaves the other as it is.
pub fn merges(text: &str) {
    let file = file(text);
    let mut parts = file.text.split('\x0c');
    let [ancestor, ours, theirs] = [(); 3].map(|()| parts.next().unwrap_or_default());
    let ancestors = conflict_markers::sides(ancestor);
    assert!(ancestor.contains("<<<<<<<") || ancestors == [ancestor; 2]);
    assert!(conflict_markers::first(ancestor).is_none_or(|line| ancestor[line].starts_with('<')));
    let merged = comments::merge(ours, &ancestors, theirs);
    let meaning = |text| edit::tree(text).map(|root| yaml::flow(&root));
    assert!(meaning(ours).is_none() || meaning(&merged) == meaning(ours));
    assert!(unrender(ancestor, ancestor, ours, ours).unwrap().lines().eq(ancestor.lines()));
    let _ = unrender(ancestor, ancestor, ours, theirs);
}

#[cfg(test)]
mod tests;
