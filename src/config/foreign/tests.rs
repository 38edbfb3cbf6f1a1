use super::*;

fn entries(format: LockFormat, text: &str) -> Vec<ForeignEntry> {
    format.read(&TextFile::new("lock", text.to_owned()), Path::new("/app")).unwrap().entries
}

fn source(entry: &ForeignEntry) -> ForeignSource {
    entry.source.clone().unwrap().unwrap()
}

#[test]
fn the_hashes_are_those_that_the_tools_give() {
    let lone =
        FolderHash::of_npx("93c36952d8843b33e68ae970ebabcc03e1687c9bb0dd1ecaf357060318952f55").unwrap();
    assert!(lone.fits(&[("SKILL.md", b"# hi\r\n"), ("metadata.json", b"{}"), ("a/__pycache__/x", b"")]));
    assert!(!lone.fits(&[("SKILL.md", b"# ho\n")]));

    // Each file holds its own path. Node gave the first hash, and kasetto 3.12 the second.
    let paths = [
        "SKILL.md",
        "references/x.md",
        "references.md",
        "a-b",
        "a_b",
        "A.md",
        "a.md",
        "a/b",
        "é",
        "z",
        "10",
        "9",
    ];
    let files = paths.map(|path| (path, path.as_bytes()));
    assert!(
        FolderHash::of_npx("f4a37c9032268d7348a667be1a797fc0aab1ad9e1b5d34bc6121f8f13974961f")
            .unwrap()
            .fits(&files)
    );
    assert!(
        FolderHash::of_kasetto("baee38bf56af41f93a1fed9394348648374ee70d16b6a23c85ec5e1e289d3df5")
            .unwrap()
            .fits(&files)
    );
}

#[test]
fn npx_names_folders_and_hosts_in_its_own_way() {
    let text = r#"{"version": 1, "skills": {
        "My Notes!": {"source": "a/b", "sourceType": "github", "skillPath": "x/SKILL.md", "ref": "v1"},
        "c": {"source": "a/b", "sourceType": "git", "sourceUrl": "https://me:s3cret@git.test/a/b.git"},
        "d": {"source": "./d", "sourceType": "local"},
        "e": {"source": "a/b", "sourceType": "github", "skillPath": "../SKILL.md"}}}"#;
    let mut entries = entries(LockFormat::Npx, text);
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    let [c, d, e, notes] = &entries[..] else { panic!("{entries:?}") };
    assert_eq!((&*notes.name, &*source(notes).repo.to_string()), ("my-notes", "https://github.com/a/b.git"));
    assert_eq!(
        (source(notes).path, source(notes).reference),
        (Some(RelPath::fixed("x")), GitRef::Named("v1".into()))
    );
    assert_eq!(source(c).repo.to_string(), "https://git.test/a/b.git");
    assert!(matches!(d.source, Ok(None)) && e.source.is_err());
}

#[test]
fn a_lock_that_lists_hooks_or_servers_has_more_than_skills() {
    let has_more = |format: LockFormat, text: &str| {
        format.read(&TextFile::new("lock", text.to_owned()), Path::new("/app")).unwrap().has_more
    };
    let apm = "dependencies:\n- repo_url: a/b\n  deployed_files:\n  - .claude/skills/x/SKILL.md\n";
    assert!(
        !has_more(LockFormat::Apm, apm) && has_more(LockFormat::Apm, &format!("{apm}  - .claude/hooks/h\n"))
    );
    assert!(!has_more(LockFormat::Kasetto, "skills: {}\nassets: {}\n"));
    assert!(has_more(LockFormat::Kasetto, "skills: {}\nassets: {m: {kind: mcp}}\n"));
}

#[test]
fn a_lock_that_is_cut_anywhere_is_refused_or_has_every_source() {
    let npx = |name| format!(r#""{name}": {{"source": "a/b", "sourceType": "github", "ref": "v1"}}"#);
    let apm = |name| {
        format!(
            "- repo_url: a/b\n  resolved_ref: v1\n  deployed_files:\n  - .claude/skills/{name}/SKILL.md\n"
        )
    };
    let kasetto = |name| {
        format!(
            "  u::{name}:\n    skill: {name}\n    source: https://h.test/a/b\n    source_revision: ref:v1\n"
        )
    };
    let apm_head = "lockfile_version: '1'\napm_version: 0.35.0\ndependencies:\n";
    for (format, whole) in [
        (LockFormat::Npx, format!("{{\"skills\": {{\n{},\n{}\n}}}}\n", npx("one"), npx("two"))),
        (LockFormat::Apm, format!("{apm_head}{}{}deployments:\n- kind: x\n", apm("one"), apm("two"))),
        (
            LockFormat::Kasetto,
            format!("version: 3\nskills:\n{}{}assets: {{}}\n", kasetto("one"), kasetto("two")),
        ),
    ] {
        let expected = entries(format, &whole);
        assert_eq!(expected.len(), 2);
        for cut in (0..whole.len()).map(|length| &whole[..length]) {
            if let Ok(read) = format.read(&TextFile::new("lock", cut.to_owned()), Path::new("/app")) {
                assert_eq!(format!("{:?}", read.entries), format!("{expected:?}"), "{cut}");
            }
        }
    }
}
