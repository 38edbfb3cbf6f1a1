//! What a sync plans for one copy, for each state that the copy can be in.

use super::*;
use crate::common::{Options, RootFolder};
use crate::config::Home;
use crate::config::ProjectLayout;
use crate::resolve::Reach;
use crate::source::LocalSource;

const SOURCE: &str = "settings/skills/a/SKILL.md";
const NOTES: &str = "settings/skills/a/notes.md";
const COPY: &str = ".junie/skills/a/SKILL.md";
const RECORD_FILE: &str = ".junie/skills/.navyk.json";
const OLD: &str = "---\nname: a\ndescription: Old.\n---\n";
const NEW: &str = "---\nname: a\ndescription: New.\n---\n";

/// A text of `None` removes the file or folder.
type Edits<'a> = &'a [(&'a str, Option<&'a str>)];

/// Syncs the skill `a`, makes `edits`, and describes the next plan. The project is a user's own set.
fn planned(edits: Edits, mode: SyncMode) -> String {
    let folder = tempfile::tempdir().unwrap();
    let root = RootFolder::new(folder.path()).unwrap();
    let edit = |edits: Edits| {
        for (path, text) in edits {
            let place = root.path().join(path);
            std::fs::create_dir_all(place.parent().unwrap()).unwrap();
            let remove = || std::fs::remove_file(&place).or_else(|_| std::fs::remove_dir_all(&place));
            text.map_or_else(remove, |text| std::fs::write(&place, text)).unwrap();
        }
        let layout = ProjectLayout::of_user(Home(root.path().to_path_buf()));
        let settings = RootFolder::new(&root.path().join("settings")).unwrap().with_any_link();
        Project::at(
            LocalSource::new(settings, layout),
            Options { cache: None, ..Options::from_env().unwrap() },
        )
    };
    let plan = |project: &Project, mode| {
        let (is_check, is_forced) = (mode == SyncMode::Check, mode == SyncMode::Force);
        let policy = SyncPolicy { is_check, is_forced: &|_| is_forced, may_go: &|_| true, earlier: project };
        let resolver = Resolver::new(project).unwrap();
        SyncPlan::new(&resolver, &resolver.all(Reach::Declared), &policy).unwrap()
    };
    let project =
        edit(&[("settings/navyk.yaml", Some("agents: [junie]")), (SOURCE, Some(OLD)), (NOTES, Some(""))]);
    plan(&project, SyncMode::Write).apply(&project.begin_writing().unwrap(), &project).unwrap();
    let next = plan(&edit(edits), mode);
    let names = |files: &[RelPath]| files.iter().map(|file| &**file).collect::<Vec<_>>().join(" ");
    let changes =
        next.changes().into_iter().map(|change| format!("{:?} {}", change.action, names(&change.files)));
    changes.chain(next.conflicts.iter().map(|conflict| conflict.message.clone())).collect()
}

#[test]
fn each_state_of_a_copy_has_its_plan() {
    use SyncMode::{Check, Force, Write};
    let edited = "~/.junie/skills/a/SKILL.md was edited after navyk wrote it";
    let crlf = OLD.replace('\n', "\r\n");
    let cases: &[(Edits, SyncMode, &str)] = &[
        (&[], Write, ""),
        (&[(SOURCE, Some(NEW))], Write, "Updated SKILL.md"),
        (&[(NOTES, None)], Write, "Updated notes.md"),
        (&[(COPY, None)], Write, "Updated SKILL.md"),
        (&[(".junie/skills", None)], Write, "Added SKILL.md notes.md"),
        (&[("settings/skills/a", None)], Write, "Removed SKILL.md notes.md"),
        (&[("settings/navyk.yaml", Some("agents: []"))], Write, "Removed SKILL.md notes.md"),
        // A skill that cannot be read keeps its copy.
        (&[(SOURCE, Some("---\n["))], Write, ""),
        (&[(COPY, Some("Mine."))], Write, edited),
        (&[(COPY, Some("Mine.")), (NOTES, Some("New."))], Write, edited),
        (&[(COPY, Some("Mine.")), ("settings/skills/a", None)], Write, edited),
        (&[(COPY, Some("Mine."))], Force, "Updated SKILL.md"),
        (&[(COPY, Some(&crlf))], Check, ""),
        (&[(".junie/skills/a/output.log", Some(""))], Check, ""),
        // A copy that equals what navyk would write is navyk's, and any other is not.
        (&[(RECORD_FILE, None)], Write, "Added "),
        (
            &[(RECORD_FILE, None), (COPY, Some("Mine."))],
            Force,
            "~/.junie/skills/a is in the way, and navyk did not write it",
        ),
    ];
    for (edits, mode, expected) in cases {
        assert_eq!(planned(edits, *mode), *expected, "{edits:?} {mode:?}");
    }
}
