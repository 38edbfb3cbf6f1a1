//! `add` with the address of a page on a git host, which git is told to find on disk.

use crate::support::*;

const AZURE: &str = "https://dev.azure.com/org/project/_git/skills";

#[test]
fn a_pages_version_and_folder_are_what_is_pinned() {
    let machine = Repo::project();
    let upstream = machine.upstream("up", &["a", "b"]);
    let first = upstream.commit();
    upstream.git(&["tag", "v1"]);
    upstream.write("skills/a/SKILL.md", skill("a", "a v2")).commit();
    upstream.git(&["branch", "release/2"]);
    upstream.write("skills/a/SKILL.md", skill("a", "a v3")).commit();
    let (cloud, server) = ("https://bitbucket.org/team/skills.git", "https://git.test/scm/TEAM/skills.git");
    for repo in [AZURE, cloud, server] {
        machine.mirror(repo, upstream.path.to_str().unwrap());
    }
    let pages = [
        (format!("{AZURE}?path=/skills/a&version=GTv1"), AZURE, "a v1\n"),
        (format!("{AZURE}?version=GBrelease%2F2&path=%2Fskills%2Fa%2FSKILL.md&_a=preview"), AZURE, "a v2\n"),
        (format!("{AZURE}?path=/skills/a&version=GC{first}"), AZURE, "a v1\n"),
        (format!("{AZURE}?path=/skills/a"), AZURE, "a v3\n"),
        ("https://bitbucket.org/team/skills/src/v1/skills/a/".to_owned(), cloud, "a v1\n"),
        ("bitbucket.org/team/skills/src/release/2/skills/a/SKILL.md#lines-1".to_owned(), cloud, "a v2\n"),
        (format!("https://bitbucket.org/team/skills/src/{first}/skills/a/?at=main"), cloud, "a v1\n"),
        (
            "https://git.test/projects/TEAM/repos/skills/browse/skills/a?at=refs%2Ftags%2Fv1".to_owned(),
            server,
            "a v1\n",
        ),
    ];
    for (number, (page, repo, text)) in pages.iter().enumerate() {
        let app = machine.beside(&format!("app{number}"));
        app.ok(&format!("add {page}"));
        assert_eq!(app.ok("run a"), *text, "{page}");
        assert_has(&app.read(AI), &[&format!("repo: {repo}\n"), "path: skills/a\n"]);
    }
}

#[test]
fn a_version_that_is_not_understood_is_not_dropped() {
    let app = Repo::project();
    let upstream = app.upstream("up", &["a"]);
    for repo in [AZURE, "https://git.test/skills"] {
        app.mirror(repo, upstream.path.to_str().unwrap());
    }
    app.refuses(&format!("add {AZURE}?version=v1"), 2).says(&["`version=v1` names no branch"]);
    app.refuses("add https://git.test/skills?ref=v1", 2).says(&["`ref=`", "`--ref`"]);
    app.ok("add https://git.test/skills?tab=readme");
}
