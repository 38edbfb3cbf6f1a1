//! Machines that lack something, or are set up in unusual ways.

use crate::support::*;

#[test]
fn a_missing_git_or_cache_is_the_environments_fault() {
    let app = Repo::project();
    app.upstream("up", &["a"]);
    app.write("file", "").with_env("PATH", "").refuses("add ../up", 3).says(&["install git"]);
    app.with_env("NAVYK_CACHE_DIR", "file/cache").refuses("add ../up", 3).says(&["NAVYK_CACHE_DIR"]);
}

#[test]
fn outside_a_repository_local_and_bundled_skills_need_neither_git_nor_a_cache() {
    let app = Repo::project().with_env("PATH", "").with_env("NAVYK_CACHE_DIR", "file/cache");
    app.write("file", "").local("own", skill("own", "Own.")).delete(".git");
    for line in [
        "init --agent claude",
        "add issue-summary",
        "run own",
        "run review",
        "budget",
        "lint",
        "sync --locked --check",
    ] {
        app.ok(line);
    }
    assert!(app.has(".claude/skills/own/SKILL.md") && app.has(".claude/skills/issue-summary/SKILL.md"));
}

#[test]
fn no_home_is_needed() {
    on_each_transport(&["a"], |app, _, url| {
        assert!(app.command(&["add", url]).env_remove("HOME").output().unwrap().status.success());
        assert_eq!(app.ok("run a --offline"), "a v1\n");
    });
}

#[test]
fn paths_may_have_spaces_and_cyrillic() {
    let machine = Repo::project();
    let (app, upstream) = (machine.beside("мой проект"), machine.beside("общие навыки"));
    let app = app.with_env("NAVYK_CACHE_DIR", machine.top().join("мой кэш").to_str().unwrap());
    upstream
        .write("все навыки/обзор/SKILL.md", skill("обзор", "Текст."))
        .write("все навыки/обзор/мой файл.md", "Да.")
        .commit();
    app.write(CONFIG, "agents: [claude]\n").args(&["add", "../общие навыки"]).exits(0);
    assert_eq!(app.read(".claude/skills/обзор/мой файл.md"), "Да.");
    assert_has(&app.ok("run обзор --offline"), &["Текст.", "мой кэш"]);
    app.ok("sync --locked --check");
}

/// A limit on the size of files fails writes as a full disk does.
#[test]
#[cfg(target_os = "linux")]
fn a_disk_that_fills_up_loses_nothing_and_the_next_sync_finishes() {
    on_each_transport(&["a"], |app, upstream, url| {
        let (full, nearly_full, long) = (app.under("-f 0"), app.under("-f 64"), "x".repeat(100_000));
        app.write(".sourcecraft/skills/c.md", "# c\n")
            .write(CONFIG, "agents: [claude]\n")
            .ok(&format!("add {url}"));
        upstream.write("skills/a/SKILL.md", skill("a", "a v2")).write("skills/a/long.md", &long).commit();
        for line in ["set a --instructions More.", "remove a", "update", "convert c", "new b", "add review"] {
            full.refuses(line, 3).says(&["cannot write"]);
        }
        nearly_full.refuses("update", 3).says(&["cannot write"]);
        app.ok("update --dry-run");
        nearly_full.navyk("update").exits(3).says(&["cannot write", "long.md"]);
        assert_has(&app.read(".claude/skills/a/SKILL.md"), &["name: a", "a v"]);
        app.ok("sync --locked");
        app.ok("convert c");
        assert!(app.read(".claude/skills/a/long.md") == long);
    });
}

#[test]
fn more_hosts_than_the_process_may_open_files_are_fetched() {
    let app = Repo::project().under("-n 256");
    let (_upstream, forge) = (app.upstream("up", &["a"]), Forge::serve(&app));
    let (mut entries, mut names) = ("skills:\n".to_owned(), "rename:\n".to_owned());
    for number in 0..100 {
        let source = format!("{{repo: 'https://git.example.test/{number}.git', path: skills/a}}");
        app.mirror(&format!("https://git.example.test/{number}.git"), &forge.url("up"));
        entries += &format!("- source: {source}\n");
        names += &format!("  a{number}: {source}\n");
    }
    app.write(AI, entries).write(CONFIG, names).ok("sync");
    assert_eq!((forge.state().rounds, app.read(LOCK).matches("commit:").count()), (100, 100));
}
