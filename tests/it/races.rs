//! What happens while navyk is at work: an editor saves, another navyk runs, or it is stopped.
#![cfg(unix)]

use std::process::Child;
use std::time::{Duration, Instant};

use crate::support::*;

/// A project with the import `a`, whose source has `b` too.
fn project() -> Repo {
    let app = Repo::project();
    app.upstream("up", &["a", "b"]);
    app.write(CONFIG, "agents: [claude]\n").write(AI, "skills:\n").ok("add ../up --skill a");
    app
}

/// Has the host run `commands` in the project before it sends each pack.
fn meanwhile(app: &Repo, commands: &str) {
    let hook =
        app.script("../hook", &format!("(cd '{}' && {commands}) >&2\nexec \"$@\"", app.path.display()));
    app.git(&["config", "--global", "uploadpack.packObjectsHook", &hook]);
}

/// Starts `line`, and returns once it waits for a host. That answers when `../go` is there.
fn stuck_in_a_fetch(app: &Repo, line: &str) -> Child {
    meanwhile(app, "touch ../busy; while [ -e ../busy ] && [ ! -e ../go ]; do sleep 0.02; done");
    let child = app.command(&line.split(' ').collect::<Vec<_>>()).spawn().unwrap();
    let start = Instant::now();
    while !app.has("../busy") {
        assert!(start.elapsed() < Duration::from_secs(60), "the fetch never began");
        std::thread::sleep(Duration::from_millis(10));
    }
    app.git(&["config", "--global", "--unset", "uploadpack.packObjectsHook"]);
    child
}

#[test]
fn an_edit_that_is_saved_during_a_fetch_is_kept() {
    for (file, line) in [
        (AI, "add issue-summary"),
        (AI, "set review --instructions More."),
        (LOCK, "add ../up --skill b"),
        (CONFIG, "sync --agent codex"),
    ] {
        let app = project();
        // The pinned commit has to be fetched again, after the one that `add` looks at.
        app.beside("up").commit();
        app.drop_cache();
        let before = app.files();
        meanwhile(&app, &format!("echo '# mine' >> {file}"));
        app.navyk(line).exits(1).says(&[&format!("{file} was edited while navyk was at work"), "again"]);
        let mut after = app.files();
        assert!(after.insert(file.to_owned(), before[file].clone()).unwrap().ends_with(b"# mine\n"));
        assert!(after == before, "{line}");
    }
}

/// A git that runs `commands` when it is asked for the ignore rules for the first time in a command.
fn with_git_that(app: &Repo, commands: &str) -> Repo {
    let path = std::env::var("PATH").unwrap();
    app.script(
        "../bin/git",
        &format!("case \"$*\" in *check-ignore*) {commands};; esac\nPATH='{path}' exec git \"$@\""),
    );
    app.with_env("PATH", &format!("{}:{path}", app.top().join("bin").display()))
}

#[test]
fn an_edit_to_a_copy_between_the_plan_and_the_write_is_kept() {
    for line in ["set a --instructions More.", "remove a"] {
        let app = project();
        app.ok("sync --agent codex");
        // Once the settings are saved, and before any copy is, navyk asks whether git ignores them.
        let racing = with_git_that(&app, "echo 'My edit.' >> .agents/skills/a/SKILL.md");
        racing.navyk(line).exits(1).says(&["was edited while navyk was at work, and is kept"]);
        app.navyk("sync").exits(1).says(&["+My edit."]);
    }
}

#[test]
fn a_wait_says_what_it_waits_for_and_ends() {
    let app = project();
    app.drop_cache();
    let mut first = stuck_in_a_fetch(&app, "sync");
    let impatient = app.with_env("NAVYK_GIT_TIMEOUT", "2");
    impatient.refuses("remove a", 3).says(&["waiting for another navyk that is at work in", "gave up after"]);
    impatient.refuses("cache prune --all", 3).says(&["waiting for another navyk that is using the cache"]);
    // Another project is not held up by the fetch from the same source.
    impatient.beside("other").ok("add ../up --skill a");
    app.write("../go", "");
    assert!(first.wait().unwrap().success());
    app.ok(GATE);
}

#[test]
fn prune_takes_what_a_stopped_fetch_has_left() {
    let app = project();
    let mut stopped = stuck_in_a_fetch(&app, "add ../up --skill b");
    stopped.kill().and_then(|()| stopped.wait()).unwrap();
    let left = || std::fs::read_dir(app.cache().join("v1/tmp")).unwrap().count();
    assert_eq!(left(), 1);
    app.ok("cache prune");
    assert_eq!(left(), 0);
}

/// Kills `line` at each write to the disk in turn, by lowering the size that a file may have to below that write's.
/// Unlike a full disk, that is a signal, and leaves navyk no time to clean up.
fn killed_at_each_size(set_up: impl Fn() -> Repo, line: &str, check: impl Fn(&Repo)) {
    let mut kills = 0;
    for blocks in [0, 1, 4, 16] {
        let app = set_up();
        let script = format!("ulimit -c 0; ulimit -f {blocks}; exec \"$0\" {line}");
        let run = app.program("sh").args(["-c", &script, env!("CARGO_BIN_EXE_navyk")]).output().unwrap();
        kills += usize::from(run.status.code().is_none());
        check(&app);
        assert_eq!(app.files().keys().find(|path| path.contains(".navyk-")), None, "{blocks}");
    }
    assert!(kills >= 3, "`{line}` was killed {kills} times");
}

#[test]
fn a_killed_convert_is_undone_by_the_next_command() {
    let set_up = || {
        let app = Repo::project();
        let entry = format!("skills:\n- source: {{path: tools/a.md}}\n#{}\n", "-".repeat(3000));
        app.write("tools/a.md", format!("# a\n{}\n", "x".repeat(600)))
            .write(AI, entry)
            .ok("sync --agent claude");
        app
    };
    killed_at_each_size(set_up, "convert a", |app| {
        app.ok("sync");
        assert!(app.has("tools/a.md") != app.has("tools/a"));
        app.navyk("convert a");
        assert!(app.has("tools/a/SKILL.md") && !app.has("tools/a.md"));
        app.ok(GATE);
    });
}

#[test]
fn a_killed_lint_fix_leaves_nothing_in_the_skill() {
    let set_up = || {
        let app = Repo::project();
        app.local("a", format!("---\nname: a\ndescription: Use: now\n---\n{}", "x".repeat(5000)))
            .write(CONFIG, "agents: [claude]");
        app
    };
    killed_at_each_size(set_up, "lint --fix", |app| drop(app.ok("sync")));
}

#[test]
fn a_change_that_was_cut_short_between_two_files_is_undone_unless_one_was_edited_since() {
    for is_edited in [false, true] {
        let app = Repo::project();
        let names: Vec<String> = (0..30).map(|number| format!("s{number}")).collect();
        app.upstream("up", &names.iter().map(String::as_str).collect::<Vec<_>>());
        app.ok("add ../up --all");
        let before = app.files();
        // ai.yaml and the journal fit into 4 KiB, and the lock does not.
        let script = "ulimit -c 0; ulimit -f 4; exec \"$0\" remove s0";
        app.program("bash").args(["-c", script, env!("CARGO_BIN_EXE_navyk")]).output().unwrap();
        assert!(!app.read(AI).contains("skills/s0") && app.read(LOCK).contains("skills/s0"));
        if is_edited {
            app.write(AI, app.read(AI) + "# mine\n").ok("sync");
            assert!(app.read(AI).ends_with("# mine\n") && !app.read(LOCK).contains("skills/s0"));
        } else {
            app.navyk("sync").exits(0).says(&["was cut short", "was undone"]);
            assert!(app.files() == before);
        }
    }
}

#[test]
fn a_stray_file_in_a_folder_that_becomes_a_file_stops_the_update_before_it_writes() {
    let app = Repo::project();
    let upstream = app.upstream("up", &["a"]);
    upstream.write("skills/a/run/main.py", "").commit();
    app.write(CONFIG, "agents: [claude]").ok("add ../up");
    upstream.delete("skills/a/run");
    upstream.write("skills/a/run", "").commit();
    app.write(".claude/skills/a/run/.DS_Store", "").refuses("update", 1).says(&["a/run is in the way"]);
    app.delete(".claude/skills/a/run/.DS_Store");
    app.ok("update");
}
