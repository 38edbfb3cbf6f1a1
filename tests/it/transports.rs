//! Reaching a host as the user's git would: over SSH, by the project's configuration, and past a host's quirks.
#![cfg(unix)]

use crate::support::*;

/// Makes `ssh` a script that prints a long banner, and then runs git's command here, in the machine's top folder.
fn with_ssh(app: &Repo, before: &str) -> Repo {
    let banner = "for n in 1 2 3 4 5 6 7 8 9 10 11 12; do echo \"Notice $n: authorised use only\" >&2; done";
    let serve =
        format!("for last; do :; done\ncd '{}' && exec sh -c \"git ${{last#git-}}\"", app.top().display());
    let ssh = app.script("../ssh", &format!("{banner}\n{before}\n{serve}"));
    app.with_env("GIT_ALLOW_PROTOCOL", "ssh").with_env("GIT_SSH", &ssh).with_env("GIT_SSH_VARIANT", "ssh")
}

#[test]
fn a_tag_is_imported_updated_and_restored_over_ssh_behind_a_banner() {
    let app = with_ssh(&Repo::project(), "");
    let upstream = app.upstream("up", &["a", "b"]);
    upstream.git(&["tag", "-am", "release", "v1"]);
    app.write(CONFIG, "agents: [claude]").ok("add git@git.example.test:up --skill a --ref v1");
    app.ok("add git@git.example.test:up --skill b");
    upstream.write("skills/b/SKILL.md", skill("b", "b v2")).commit();
    app.navyk("update").exits(0).prints(&["+b v2"]);
    app.drop_cache();
    app.ok(GATE);
    app.refuses("add git@git.example.test:up --ref v9", 2).says(&["has no branch, tag or commit `v9`"]);
    app.refuses("add git@git.example.test:none", 3).says(&["does not appear to be a git repository"]);
}

#[test]
fn a_key_that_ssh_refuses_is_named_behind_a_banner() {
    let app = with_ssh(&Repo::project(), "echo 'git@host: Permission denied (publickey).' >&2; exit 255");
    app.refuses("add git@git.example.test:up", 3).says(&["Permission denied (publickey)", "an unlocked key"]);
}

#[test]
fn a_host_that_offers_filters_and_fails_on_them_is_asked_again_without() {
    on_each_transport(&["a"], |app, upstream, url| {
        let hook = app.script(
            "../hook",
            "case \"$*\" in *--filter*) echo 'no filters' >&2; exit 1;; esac\nexec \"$@\"",
        );
        app.git(&["config", "--global", "uploadpack.packObjectsHook", &hook]);
        let first = upstream.git(&["rev-parse", "HEAD"]);
        app.ok(&format!("add {url}"));
        upstream.commit();
        app.drop_cache();
        assert_eq!(app.ok("run a --locked"), "a v1\n");
        app.ok(&format!("add {url} --ref {}", &first[..8]));
    });
}

const URL: &str = "http://127.0.0.1:9/private.git";

/// A project, and the git configuration that leads from [`URL`] to a source.
fn project() -> (Repo, String) {
    let app = Repo::project();
    let mirror = format!("[url \"{}\"]\ninsteadOf = {URL}\n", app.upstream("up", &["a"]).path.display());
    (app, mirror)
}

#[test]
fn a_fetch_gets_the_configuration_that_applies_in_the_project() {
    let (app, mirror) = project();
    let include = format!("[includeIf \"gitdir:{}/\"]\npath = work\n", app.path.display());
    app.write("../home/work", &mirror).write("../home/.gitconfig", include).ok(&format!("add {URL}"));
    app.beside("elsewhere").refuses(&format!("add {URL}"), 3);

    let (app, mirror) = project();
    app.write(".git/config", app.read(".git/config") + &mirror).folder("sub").ok(&format!("add {URL}"));
}

#[test]
fn a_fetch_gets_nothing_that_a_cloned_file_could_set() {
    for is_indirect in [false, true] {
        let (app, mirror) = project();
        app.write("../outside", &mirror);
        app.write(".gitconfig", if is_indirect { "[include]\npath = ../outside\n" } else { &mirror });
        app.git(&["config", "include.path", "../.gitconfig"]);
        app.save().git(&["worktree", "add", "-q", "../linked"]);
        for tree in [app.clone(), app.folder("../linked")] {
            tree.git(&["ls-remote", URL]);
            tree.refuses(&format!("add {URL}"), 3);
        }
    }
}

#[test]
fn a_committed_folder_that_looks_like_a_repository_configures_nothing() {
    let top = Repo::project();
    let app = top.folder("service");
    let config =
        "[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\nfsmonitor = \"touch ran; false\"\n";
    app.write("HEAD", "ref: refs/heads/main\n")
        .write("objects/x", "")
        .write("refs/x", "")
        .write("config", config);
    app.local("a", "A.")
        .write(".sourcecraft/skills/a/.env", "")
        .write("../.gitignore", ".env\n")
        .ok("sync --agent claude");
    assert!(!app.has("ran") && !app.has(".claude/skills/a/.env"));
}

#[test]
fn a_header_of_the_project_is_sent_and_never_written_or_shown() {
    let app = Repo::project();
    let (_upstream, forge) = (app.upstream("up", &["a"]), Forge::serve(&app));
    forge.state().authorization = Some("Bearer s3cret");
    app.git(&["config", "http.extraHeader", "Authorization: Bearer s3cret"]);
    let run = app.navyk(&format!("add {}", forge.url("up"))).exits(0);
    let written =
        files_in(&app.top()).into_values().any(|bytes| String::from_utf8_lossy(&bytes).contains("s3cret"));
    assert!(!written && !run.err.contains("s3cret"));
}

#[test]
fn a_tag_and_a_short_commit_are_found_with_the_oldest_protocol() {
    let app = with_ssh(&Repo::project(), "unset GIT_PROTOCOL");
    let upstream = app.upstream("up", &["a", "b"]);
    upstream.git(&["tag", "v1"]);
    let commit = upstream.git(&["rev-parse", "--short", "HEAD"]);
    app.ok("add git@git.example.test:up --skill a --ref v1");
    app.ok(&format!("add git@git.example.test:up --skill b --ref {commit}"));
}

#[test]
fn a_relative_path_in_the_configuration_starts_from_the_top() {
    let app = with_ssh(&Repo::project(), "");
    app.upstream("up", &["a"]);
    app.git(&["config", "core.sshCommand", "../ssh"]);
    app.folder("sub").ok("add git@git.example.test:up");
}
