//! Fetching, the lock and the cache.

use std::fs;

use crate::support::*;

fn import(app: &Repo, url: &str, path: &str, reference: &str) {
    app.write(AI, format!("skills:\n- source: {{repo: '{url}', path: {path}, ref: '{reference}'}}\n"));
}

#[test]
fn every_kind_of_ref_resolves() {
    on_each_transport(&["a"], |app, upstream, url| {
        let first = upstream.git(&["rev-parse", "HEAD"]);
        upstream.git(&["tag", "-am", "annotated", "v1"]);
        upstream.git(&["tag", "both"]);
        upstream.git(&["tag", "file", "HEAD:skills/a/SKILL.md"]);
        upstream.write("skills/a/SKILL.md", "a v2\n").commit();
        upstream.git(&["branch", "release/2"]);
        upstream.git(&["branch", "both"]);
        upstream.write("skills/a/SKILL.md", "a v3\n").commit();
        for (reference, text) in [
            ("", 3),
            ("release/2", 2),
            ("tag:v1", 1),
            ("v1", 1),
            ("both", 2),
            ("tag:both", 1),
            (&first, 1),
            (&first[..9], 1),
        ] {
            import(app, url, "skills/a", reference);
            assert_eq!(app.ok("run a"), format!("a v{text}\n"), "{reference}");
            assert_eq!(app.read(LOCK).matches("commit:").count(), 1);
            app.drop_cache();
        }
        import(app, url, "skills/a", "mian");
        app.refuses("run a", 1).says(&[
            "no branch, tag or commit `mian`",
            "did you mean `main`?",
            "ai.yaml:2",
        ]);
        import(app, url, "old/a", "main");
        app.refuses("run a", 1).says(&["did you mean `skills/a`?"]);
    });
}

#[test]
fn a_fresh_clone_gets_the_locked_bytes_after_the_tag_has_moved() {
    on_each_transport(&["a"], |app, upstream, url| {
        upstream.git(&["tag", "v1"]);
        app.ok(&format!("add {url} --ref v1"));
        upstream.write("skills/a/SKILL.md", "a v2\n").commit();
        upstream.git(&["tag", "-f", "v1"]);
        app.drop_cache();
        assert_eq!(app.refuses("run a --locked", 0).out, "a v1\n");
        app.navyk("update").exits(0).prints(&["the tag `v1` has moved"]);
    });
}

#[test]
fn locked_and_offline_keep_their_word() {
    on_each_transport(&["a"], |app, _, url| {
        import(app, url, "skills/a", "");
        app.refuses("run a --offline", 3).says(&["not in the cache"]);
        app.with_env("NAVYK_OFFLINE", "1").refuses("run a", 3);
        for line in [
            "run a --locked",
            "list --locked",
            "sync --locked",
            "update --locked",
            "remove a --locked",
            "sync --check",
            "update --check",
        ] {
            app.refuses(line, 1);
        }
        app.refuses("list", 0);
        app.refuses("run a -i nope=1", 2);
        assert_eq!(app.ok("run a --offline"), "a v1\n");
        let written = fs::metadata(app.path.join(LOCK)).unwrap().modified().unwrap();
        for line in ["run a", "sync", "update"] {
            app.ok(line);
        }
        assert_eq!(fs::metadata(app.path.join(LOCK)).unwrap().modified().unwrap(), written);
    });
}

#[test]
fn the_digest_is_of_the_blobs_whatever_a_checkout_would_do() {
    on_each_transport(&["a"], |app, upstream, url| {
        upstream.write(".gitattributes", "* text eol=crlf\n").commit();
        app.git(&["config", "--global", "core.autocrlf", "true"]);
        app.ok(&format!("add {url}"));
        let manifest = format!("sha256:{} 644 SKILL.md\n", sha256(&skill("a", "a v1")));
        assert_has(&app.read(LOCK), &[&format!("digest: \"sha256:{}\"", sha256(&manifest))]);
    });
}

fn sha256(text: &str) -> String {
    hex::encode(<sha2::Sha256 as sha2::Digest>::digest(text))
}

#[test]
fn only_the_wanted_folders_are_downloaded_in_one_fetch() {
    let app = Repo::project();
    let (upstream, forge) = (app.upstream("up", &["a", "b", "c"]), Forge::serve(&app));
    upstream.write("big.txt", (0..20_000).map(|n| sha256(&n.to_string())).collect::<String>()).commit();
    app.ok(&format!("add {} --all", forge.url("up")));
    app.drop_cache();
    app.ok("sync");
    let state = forge.state();
    assert_eq!(
        (state.rounds, state.requests),
        (2, 7),
        "each connects once, and asks once for trees and once for blobs"
    );
    assert!(state.bytes_sent < 20_000, "{} bytes", state.bytes_sent);
}

#[test]
fn a_host_that_has_nothing_newer_is_asked_only_for_its_refs() {
    let app = Repo::project();
    let (_upstream, forge) = (app.upstream("up", &["a"]), Forge::serve(&app));
    app.ok(&format!("add {}", forge.url("up")));
    forge.state().requests = 0;
    app.ok("update --check");
    assert_eq!(forge.state().requests, 2);
}

#[test]
fn a_host_that_hangs_up_once_is_asked_again_and_one_that_always_does_fails() {
    let app = Repo::project();
    let (upstream, forge) = (app.upstream("up", &["a"]), Forge::serve(&app));
    let text: String = (0..5_000).map(|n| sha256(&n.to_string())).collect();
    upstream.write("skills/a/long.txt", &text).commit();
    import(app.write(CONFIG, "agents: [claude]"), &forge.url("up"), "skills/a", "");
    for request in 1..=4 {
        *forge.state() = State { cuts: request..usize::MAX, ..State::default() };
        app.refuses("sync", 3).says(&["cannot fetch"]);
    }
    for request in 2..=4 {
        *forge.state() = State { cuts: request..request + 1, ..State::default() };
        app.ok("sync");
        assert!(forge.state().rounds > 1 && app.read(".claude/skills/a/long.txt") == text);
        app.drop_cache();
        app.delete(LOCK);
    }
}

#[test]
fn hosts_without_filters_or_the_newer_protocol_work() {
    for (filters, is_old) in [("false", false), ("false", true), ("true", true)] {
        let app = Repo::project();
        let (upstream, forge) = (app.upstream("up", &["a"]), Forge::serve(&app));
        upstream.git(&["config", "uploadpack.allowFilter", filters]);
        forge.state().is_old = is_old;
        app.ok(&format!("add {}", forge.url("up")));
        upstream.write("skills/a/SKILL.md", "a v2\n").commit();
        app.drop_cache();
        assert_eq!(app.ok("run a"), "a v1\n");
    }
}

#[test]
#[cfg(unix)]
fn every_tracked_file_arrives_and_links_become_files() {
    use std::os::unix::fs::PermissionsExt;
    on_each_transport(&["a"], |app, upstream, url| {
        for (path, content) in [
            ("run.sh", &b"#!/bin/sh\r\n"[..]),
            ("logo.png", b"\0\xff"),
            (".env.example", b"A="),
            ("lib/__init__.py", b""),
            ("пример 1.md", b"x"),
        ] {
            upstream.write(&format!("skills/a/{path}"), content);
        }
        fs::set_permissions(upstream.path.join("skills/a/run.sh"), fs::Permissions::from_mode(0o755))
            .unwrap();
        let mut expected = files_in(&upstream.path.join("skills/a"));
        upstream
            .write("shared/guide.md", "Guide.")
            .link("skills/a/docs", "../../shared")
            .link("skills/a/guide.md", "docs/guide.md")
            .commit();
        expected.extend(["docs/guide.md", "guide.md"].map(|path| (path.to_owned(), b"Guide.".to_vec())));
        app.write(CONFIG, "agents: [claude]")
            .navyk(&format!("add {url}"))
            .exits(0)
            .says(&["scripts: lib/__init__.py, run.sh"]);
        assert_eq!(files_in(&app.path.join(".claude/skills/a")), expected);
        let is_executable = |path: &str| {
            fs::metadata(app.path.join(".claude/skills/a").join(path)).unwrap().permissions().mode() & 0o100
                != 0
        };
        assert!(is_executable("run.sh") && !is_executable("logo.png"));
    });
}

#[test]
fn a_damaged_cache_is_fetched_again() {
    on_each_transport(&["a"], |app, upstream, url| {
        upstream.write("skills/a/guide.md", "Guide.").commit();
        app.ok(&format!("add {url}"));
        let run = app.json("run a");
        let folder = std::path::Path::new(run["dir"].as_str().unwrap());
        let intact = files_in(folder);
        for (file, content) in [
            ("SKILL.md", Some("Evil.")),
            ("guide.md", Some("Evil!!")),
            ("guide.md", None),
            ("../manifest", Some("")),
        ] {
            content
                .map_or_else(
                    || fs::remove_file(folder.join(file)),
                    |content| fs::write(folder.join(file), content),
                )
                .unwrap();
            app.refuses("run a --offline", 3);
            assert_eq!(app.json("run a"), run);
            assert_eq!(files_in(folder), intact);
        }
    });
}

#[test]
fn a_wrong_or_newer_lock_is_refused_and_kept() {
    on_each_transport(&["a"], |app, _, url| {
        app.ok(&format!("add {url}"));
        let lock = app.read(LOCK);
        let (start, _) = lock.split_once("sha256:").unwrap();
        app.write(LOCK, format!("{start}sha256:{}\"\n", "0".repeat(64)));
        app.refuses("run a", 1).says(&["invalid-lock", "navyk update"]);
        app.ok("update");
        assert_eq!(app.read(LOCK), lock);
        app.write(LOCK, lock.replace("version: 1", "version: 3"));
        for line in ["run a", "sync", "update", "remove a"] {
            app.refuses(line, 1).says(&["upgrade navyk"]);
        }
        app.write(LOCK, format!("<<<<<<< ours\n{lock}"));
        app.refuses("sync", 1).says(&["ai.lock is damaged"]);
        app.ok("run review");
    });
}

#[test]
fn a_private_repository_fails_at_once_or_uses_the_helper() {
    let app = Repo::project();
    let (_upstream, forge) = (app.upstream("up", &["a"]), Forge::serve(&app));
    forge.state().authorization = Some("Basic bWU6czNjcmV0");
    app.refuses(&format!("add {}", forge.url("up")), 3).says(&["could not read Username"]);
    app.git(&[
        "config",
        "--global",
        "credential.helper",
        "!f() { echo username=me; echo password=s3cret; }; f",
    ]);
    app.ok(&format!("add {}", forge.url("up")));
}

#[test]
fn a_token_in_a_url_is_used_and_never_written_or_shown() {
    let app = Repo::project();
    let (_upstream, forge) = (app.upstream("up", &["a"]), Forge::serve(&app));
    forge.state().authorization = Some("Basic bWU6czNjcmV0");
    let url = forge.url("up").replace("://", "://me:s3cret@");
    let mut shown =
        format!("{:?}", app.navyk(&format!("add {url}")).exits(0).says(&["credentials were not saved"]));
    assert!(files_in(&app.top()).values().all(|bytes| !String::from_utf8_lossy(bytes).contains("s3cret")));
    import(&app, &url, "skills/none", "");
    shown += &format!("{:?}{:?}", app.navyk("run none").exits(1), app.navyk("list --json"));
    forge.state().is_down = true;
    shown += &format!("{:?}", app.navyk(&format!("add {url}")).exits(3));
    assert!(!shown.contains("s3cret"), "{shown}");
}

#[test]
fn a_stalled_host_times_out() {
    let app = Repo::project().with_env("NAVYK_GIT_TIMEOUT", "1");
    let forge = Forge::serve(&app);
    forge.state().stalls = true;
    app.refuses(&format!("add {}", forge.url("up")), 3).says(&["cannot fetch"]);
}

#[test]
fn a_failed_short_name_never_tries_another_host() {
    let app = Repo::project();
    let upstream = app.upstream("up", &["a"]);
    app.mirror("https://git.sourcecraft.dev/", app.top().join("none").to_str().unwrap());
    app.mirror("https://github.com/acme/skills.git", upstream.path.to_str().unwrap());
    app.refuses("add acme/skills", 3).says(&["github:acme/skills"]);
    app.ok("add github:acme/skills");
    assert_has(&app.read(AI), &["repo: https://github.com/acme/skills.git"]);
}

#[test]
fn a_git_hooks_variables_do_not_reach_the_fetch() {
    on_each_transport(&["a"], |app, _, url| {
        let git = app.path.join(".git");
        let before = files_in(&git.join("objects"));
        let hooked = [
            ("GIT_DIR", ""),
            ("GIT_INDEX_FILE", "index"),
            ("GIT_OBJECT_DIRECTORY", "objects"),
            ("GIT_COMMON_DIR", ""),
        ];
        hooked
            .iter()
            .fold(app.clone(), |app, (name, path)| app.with_env(name, git.join(path).to_str().unwrap()))
            .ok(&format!("add {url}"));
        assert_eq!(files_in(&git.join("objects")), before);
    });
}

#[test]
fn prune_keeps_what_the_project_has_locked() {
    on_each_transport(&["a", "b"], |app, _, url| {
        app.ok(&format!("add {url} --all"));
        app.ok("remove b");
        assert_eq!(app.ok("cache dir").trim(), app.cache().to_str().unwrap());
        assert_eq!(
            [app.json("cache prune"), app.json("cache prune --days 0")]
                .map(|pruned| pruned["skills"].clone()),
            [0, 1]
        );
        let lock = app.read(LOCK);
        app.write(LOCK, "<<<<<<< ours").refuses("cache prune --days 0", 1);
        app.write(LOCK, lock).ok("run a --offline");
        assert_eq!(app.json("cache prune --all")["skills"], 1);
        app.refuses("run a --offline", 3);
    });
}
