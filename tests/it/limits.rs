//! What is at a limit works. What is past it is refused by name, in no more than 512 MB.

use std::fs::File;

use crate::support::*;

const MIB: usize = 1 << 20;
const S: &str = ".sourcecraft/skills/s/SKILL.md";

fn project() -> Repo {
    let app = Repo::project().under("-d 524288");
    app.local("s", skill("s", "Text.")).write(CONFIG, "agents: [claude]\n");
    app
}

/// Makes the file at `path` that long, without using the disk.
fn stretch(repo: &Repo, path: &str, length: usize) {
    File::options()
        .create(true)
        .append(true)
        .open(repo.path.join(path))
        .unwrap()
        .set_len(length as u64)
        .unwrap();
}

#[test]
fn a_file_may_have_4_mib() {
    for (path, start) in [(S, "# s\n"), (AI, "skills:\n#"), (CONFIG, "budget: 9\n#")] {
        let app = project();
        app.write(path, start.to_owned() + &"x".repeat(4 * MIB - start.len())).ok("run s");
        for length in [4 * MIB + 1, 4096 * MIB] {
            stretch(&app, path, length);
            app.navyk("run s").exits(1).says(&[path, "limit of 4 MiB"]);
        }
    }
}

#[test]
fn yaml_may_have_64_levels_and_250_000_nodes() {
    let app = project();
    let run = |header: String| app.write(S, format!("---\n{header}\n---\n")).navyk("run s");
    let nested = |depth: usize| format!("d: a: b\na: {}{}", "[".repeat(depth - 1), "]".repeat(depth - 1));
    let nodes = |count: usize| format!("a: [{}]", "1,".repeat(count - 3));
    run(nested(64)).exits(0);
    run(nodes(250_000)).exits(0);
    for (depth, count) in [(65, 250_001), (MIB, 2_000_000)] {
        run(nested(depth)).exits(1).says(&["limit of 64 levels"]);
        run(nodes(count)).exits(1).says(&["limit of 250000 nodes"]);
    }
    let aliases = |first: &str| {
        (1..30).fold(format!("a0: &a0 {first}"), |text, n| {
            text + &format!("\na{n}: &a{n} [*a{0}, *a{0}, *a{0}]", n - 1)
        })
    };
    run(aliases("x")).exits(1).says(&["limit of 250000 nodes"]);
    run(aliases(&"x".repeat(MIB))).exits(1).says(&["limit of 8 MiB"]);
}

#[test]
fn a_prompt_may_have_16_mib() {
    let app = project();
    let run = |tags: usize, tail: &str| {
        let text = typed("s", "{a: {}}", &("{{ a }}".repeat(tags) + tail));
        app.write(S, text.trim_end()).piped(&["run", "s", "--input-file", "a=-"], "x".repeat(MIB))
    };
    assert_eq!(run(16, "").exits(0).out.len(), 16 * MIB);
    for (tags, tail) in [(16, "x"), (100_000, "")] {
        run(tags, tail).exits(1).says(&["limit of 16 MiB"]);
    }
    run(0, "{{ a | replace('x', a) }}").exits(1).says(&["fuel"]);
}

#[test]
fn a_folder_may_have_10_000_files() {
    let app = project();
    let (upstream, forge) = (app.upstream("up", &["a"]), Forge::serve(&app));
    let fill = |repo: &Repo, folder: &str, files: std::ops::Range<usize>| {
        for number in files {
            repo.write(&format!("{folder}/{number}"), "");
        }
    };
    fill(&upstream, "skills/a", 1..10_000);
    upstream.commit();
    app.ok(&format!("add {} --skill a", forge.url("up")));
    assert!(app.has(".claude/skills/a/9999"));
    std::fs::rename(upstream.path.join("skills/a"), app.path.join(".sourcecraft/skills/b")).unwrap();
    app.ok("sync");
    fill(&app, ".sourcecraft/skills/b", 0..1);
    app.navyk("sync").exits(1).says(&["limit of 10000 files"]);
    std::fs::rename(app.path.join(".sourcecraft/skills/b"), upstream.path.join("skills/a")).unwrap();
    upstream.commit();
    app.navyk("update").exits(1).says(&["limit of 10000 files"]);
}

#[test]
fn a_folder_may_have_256_mib() {
    let (app, data) = (project(), ".sourcecraft/skills/s/data");
    let room = 256 * MIB - app.read(S).len();
    stretch(&app, data, room);
    app.navyk("sync --check").exits(1).says(&[".claude/skills/s is missing"]);
    for length in [room + 1, 4096 * MIB] {
        stretch(&app, data, length);
        app.navyk("sync").exits(1).says(&["limit of 256 MiB"]);
    }
}

#[test]
fn an_import_past_256_mib_does_not_stop_its_siblings() {
    let app = project();
    let (upstream, forge) = (app.upstream("up", &["a", "b", "c"]), Forge::serve(&app));
    stretch(&upstream, "skills/b/data", 256 * MIB + 1);
    upstream.git(&["config", "core.compression", "1"]);
    upstream.commit();
    upstream.git(&["repack", "-adq"]);
    app.navyk(&format!("add {} --all", forge.url("up")))
        .exits(0)
        .says(&["limit of 256 MiB", "skipped 1 skill"]);
    app.refuses("add ../up --skill b", 1).says(&["limit of 256 MiB"]);
    assert_eq!(["a", "b", "c"].map(|name| app.has(&format!(".claude/skills/{name}"))), [true, false, true]);
}

/// A tree that holds `entry` under `count` names.
fn repeated(upstream: &Repo, entry: &str, count: usize) -> String {
    let listing: String = (0..count).map(|number| format!("040000 tree {entry}\tn{number}\n")).collect();
    let mut git = upstream.program("git");
    upstream.write("../listing", listing);
    git.arg("mktree").stdin(std::fs::File::open(upstream.top().join("listing")).unwrap());
    String::from_utf8(git.output().unwrap().stdout).unwrap().trim().to_owned()
}

fn publish(upstream: &Repo, tree: &str) {
    upstream.git(&["update-ref", "refs/heads/main", &upstream.git(&["commit-tree", "-m", "tree", tree])]);
}

#[test]
fn a_tiny_repository_cannot_make_the_search_for_skills_endless() {
    let app = project();
    let upstream = app.upstream("up", &["a"]);
    let skill = upstream.git(&["rev-parse", "HEAD:skills/a"]);
    publish(
        &upstream,
        &[1000, 100, 100].into_iter().fold(skill, |tree, count| repeated(&upstream, &tree, count)),
    );
    app.refuses("add ../up --list", 1).says(&["the search for skills passed the limit of 50000 skills"]);

    upstream.write("skills/a/SKILL.md", "x".repeat(4 << 20)).commit();
    publish(&upstream, &repeated(&upstream, &upstream.git(&["rev-parse", "HEAD:skills/a"]), 65));
    app.refuses("add ../up --list", 1).says(&["over the limit of 256 MiB"]);
}

#[test]
fn no_lock_is_written_that_could_not_be_read() {
    let app = project();
    let upstream = app.upstream("up", &["a"]);
    let mut tree = repeated(&upstream, &upstream.git(&["rev-parse", "HEAD:skills/a"]), 1220);
    // With paths this long, ai.yaml is just within its limit and the lock is past it.
    for _ in 0..13 {
        upstream.git(&["read-tree", "--empty"]);
        upstream.git(&["read-tree", &format!("--prefix={}/", "d".repeat(254)), &tree]);
        tree = upstream.git(&["write-tree"]);
    }
    publish(&upstream, &tree);
    app.write(CONFIG, "").refuses("add ../up --all", 1).says(&["ai.lock would be past its limits"]);
}
