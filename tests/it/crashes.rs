//! Kills and second processes lose no file and no entry.

use std::thread;
use std::time::Instant;

use crate::support::*;

const NAMES: [&str; 8] = ["a", "b", "c", "d", "e", "f", "g", "h"];

fn publish(upstream: &Repo, version: usize) {
    for name in NAMES {
        upstream.write(&format!("skills/{name}/SKILL.md"), skill(name, &format!("v{version}")));
        for file in 0..6 {
            upstream.write(
                &format!("skills/{name}/docs/{}.md", file + version % 2),
                format!("{name} {file} {version}"),
            );
        }
        let _ = std::fs::remove_file(
            upstream.path.join(format!("skills/{name}/docs/{}.md", 6 * (1 - version % 2))),
        );
    }
    upstream.commit();
}

/// Syncs, and checks the result against a sync from nothing.
fn assert_recovers(app: &Repo) {
    app.ok("sync");
    app.ok("sync --locked --check");
    let recovered = app.files();
    let clean = app.beside("clean");
    for (path, content) in
        recovered.iter().filter(|(path, _)| [AI, CONFIG, LOCK].contains(&&***path) || path.contains("mine"))
    {
        clean.write(path, content);
    }
    clean.ok("sync --locked");
    assert_eq!(recovered.keys().collect::<Vec<_>>(), clean.files().keys().collect::<Vec<_>>());
    assert!(recovered == clean.files());
    assert!(app.read(AI).starts_with("# kept\n") && app.read(".claude/skills/mine/SKILL.md") == "Mine.");
    clean.delete("");
}

/// Runs `test` over each transport, in a project with a comment and a hand-written skill to lose.
fn in_each_project(test: impl Fn(&Repo, &Repo, &str)) {
    on_each_transport(&[], |app, upstream, url| {
        app.write(AI, "# kept\nskills:\n")
            .write(CONFIG, "agents: [claude, codex]\n")
            .write(".claude/skills/mine/SKILL.md", "Mine.");
        publish(upstream, 0);
        test(app, upstream, url);
    });
}

#[test]
fn the_next_sync_finishes_what_a_kill_cut_short() {
    in_each_project(|app, upstream, url| {
        let add = format!("add {url} --all");
        let rounds = std::env::var("NAVYK_TEST_KILLS").map_or(12, |count| count.parse().unwrap());
        let (mut lengths, mut killed) = (std::collections::HashMap::new(), 0);
        for round in 0..rounds + 3 {
            let line = [&*add, "update", "sync"][round % 3];
            match line {
                "update" => publish(upstream, round),
                "sync" => app.delete(".agents"),
                _ => drop(app.navyk("remove c d e f g h")),
            }
            let declared = app.read(AI).matches("- source").count();
            let (mut child, start) =
                (app.command(&line.split(' ').collect::<Vec<_>>()).spawn().unwrap(), Instant::now());
            // The first run of each command shows how long it takes; later ones are cut at spread-out moments.
            if let Some(length) = lengths.get(line) {
                thread::sleep(std::time::Duration::mul_f64(
                    *length,
                    (round as f64 * 0.618_034).fract().sqrt(),
                ));
                child.kill().unwrap();
            }
            killed += usize::from(!child.wait_with_output().unwrap().status.success());
            lengths.entry(line).or_insert(start.elapsed());
            assert!(app.read(AI).matches("- source").count() >= declared);
            assert_recovers(app);
            app.ok(&format!("add {url} --skill a"));
        }
        assert!(killed >= rounds / 4, "only {killed} of {rounds} runs were cut short");
    });
}

#[test]
fn files_of_an_interrupted_sync_are_not_taken_for_edits() {
    in_each_project(|app, upstream, url| {
        app.ok(&format!("add {url} --all"));
        let old = app.files();
        publish(upstream, 1);
        app.ok("update");
        // As if the kill came halfway through the copies, and the lock was then reverted.
        app.write(".claude/skills/.navyk-pending.json", app.read(".claude/skills/.navyk.json"));
        for path in [".claude/skills/.navyk.json", ".claude/skills/a/SKILL.md", LOCK] {
            app.write(path, &old[path]);
        }
        app.write(".claude/.navyk-tmp1/b/SKILL.md", "Half").write(".sourcecraft/.navyk-tmp2", "Half");
        assert_recovers(app);
        assert!(app.files() == old);
    });
}

#[test]
fn eight_at_once_lose_no_entry() {
    in_each_project(|app, upstream, url| {
        let at_once = |lines: [String; 8]| {
            thread::scope(|scope| lines.iter().for_each(|line| drop(scope.spawn(|| app.ok(line)))))
        };
        at_once(NAMES.map(|name| format!("add {url} --skill {name}")));
        publish(upstream, 1);
        app.drop_cache();
        at_once(
            [
                "update a",
                "update b",
                "sync",
                "run c",
                "remove d",
                "set e --instructions More.",
                "sync",
                "update f",
            ]
            .map(str::to_owned),
        );
        assert_recovers(app);
        let texts = ["a", "b", "c", "e", "f", "g", "h"]
            .map(|name| app.ok(&format!("run {name} --locked"))[..2].to_owned());
        assert_eq!(texts, ["v1", "v1", "v0", "v0", "v1", "v0", "v0"]);
        assert!(app.read(AI).contains("More.") && !app.read(LOCK).contains("skills/d"));
    });
}
