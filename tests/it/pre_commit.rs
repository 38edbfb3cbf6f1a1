//! The hooks in .pre-commit-hooks.yaml, started the way that pre-commit starts a script, and the GitHub Action.
#![cfg(unix)]

use crate::support::*;

const SOURCE: &str = env!("CARGO_MANIFEST_DIR");
const SCRIPT: &str = ".ci/pre-commit-navyk";

#[test]
fn the_hooks_build_once_from_the_lock_and_catch_a_deletion() {
    let app = Repo::project();
    let checkout = app.beside("checkout");
    // This cargo notes how it was called, and installs the navyk under test.
    let cargo = "#!/bin/sh\necho \"$*\" >>calls\nwhile [ \"$1\" != --root ]; do shift; done\n\
        mkdir -p \"$2/bin\" && ln -s \"$NAVYK\" \"$2/bin/navyk\"\n";
    checkout.write("cargo.sh", cargo).link(SCRIPT, format!("{SOURCE}/{SCRIPT}"));
    // A child makes the copy: a file that this process has had open for writing may be busy when run.
    assert!(checkout.program("install").args(["cargo.sh", "cargo"]).status().unwrap().success());
    let path = format!("{}:{}", checkout.path.display(), std::env::var("PATH").unwrap());
    let app = app.with_env("PATH", &path).with_env("NAVYK", env!("CARGO_BIN_EXE_navyk"));

    let manifest = std::fs::read_to_string(format!("{SOURCE}/.pre-commit-hooks.yaml")).unwrap();
    let run_hooks = || {
        let run = |hook: &str| {
            assert_has(hook, &["language: script\n", "always_run: true\n"]);
            let entry = hook.lines().find_map(|line| line.strip_prefix("  entry: ")).unwrap();
            let (script, arguments) = entry.split_once(' ').unwrap();
            let mut command = app.program(checkout.path.join(script).to_str().unwrap());
            command.args(arguments.split(' ')).output().unwrap().status.code()
        };
        manifest.split("- id: ").skip(1).map(run).collect::<Vec<_>>()
    };
    app.local("a", skill("a", "A.")).ok("init --agent claude");
    app.ok("set a --instructions More.");
    assert_eq!(run_hooks(), [Some(0); 2]);
    app.delete(".sourcecraft/skills/a");
    assert_eq!(run_hooks(), [Some(1); 2]);
    let calls = checkout.read("calls");
    assert!(calls.lines().count() == 1 && calls.contains(" --locked "), "{calls}");
}

/// A machine whose `curl` notes each URL, and answers with an installer for the navyk under test.
fn with_releases(app: &Repo) -> Repo {
    let installer =
        r#"mkdir -p "$NAVYK_UNMANAGED_INSTALL" && ln -s "$NAVYK" "$NAVYK_UNMANAGED_INSTALL/navyk""#;
    let programs = app.beside("programs");
    programs
        .script("curl", &format!("for url; do :; done; echo \"$url\" >>\"$HOME/urls\"; echo '{installer}'"));
    programs.script("cargo", "echo 'It was built.' >&2; exit 1");
    let path = format!("{}:{}", programs.path.display(), std::env::var("PATH").unwrap());
    app.with_env("PATH", &path).with_env("NAVYK", env!("CARGO_BIN_EXE_navyk"))
}

#[test]
fn the_hooks_download_a_release_and_build_any_other_commit() {
    let app = with_releases(&Repo::project());
    let upstream = app.beside("navyk");
    for script in [SCRIPT, ".ci/install-release"] {
        upstream.write(script, std::fs::read(format!("{SOURCE}/{script}")).unwrap());
    }
    let released = upstream.commit();
    upstream.git(&["tag", "-a", "-m", "release", "v1.2.3"]);
    let later = upstream.commit();
    app.mirror("https://example.test/navyk.git", upstream.path.to_str().unwrap());
    let run_at = |commit: &str| {
        let checkout = upstream.cloned("checkout", &["--no-tags"]);
        checkout.git(&["remote", "set-url", "origin", "https://example.test/navyk.git"]);
        checkout.git(&["checkout", "-q", commit]);
        app.program("sh").arg(checkout.path.join(SCRIPT)).arg("--version").output().unwrap()
    };
    assert_has(&String::from_utf8(run_at(&later).stderr).unwrap(), &["It was built."]);
    assert!(run_at(&released).stdout.starts_with(b"navyk "));
    assert_eq!(
        app.read("../home/urls"),
        "https://example.test/navyk/releases/download/v1.2.3/navyk-installer.sh\n"
    );
}

#[test]
fn the_action_installs_its_own_version_and_keeps_its_inputs_text() {
    let app = with_releases(&Repo::project());
    let action = std::fs::read_to_string(format!("{SOURCE}/action.yml")).unwrap();
    let script = action.split_once("run: |\n").unwrap().1;
    assert!(!script.contains("${{"));
    let run = |address: &str, version: &str| {
        let variables = [
            ("GITHUB_ACTION_PATH", SOURCE),
            ("GITHUB_PATH", "path"),
            ("RUNNER_TEMP", "temp"),
            ("ADDRESS", address),
            ("VERSION", version),
        ];
        app.program("bash").args(["-e", "-c", script]).envs(variables).output().unwrap().status.code()
    };
    assert_eq!(run("https://example.test", "1; touch made"), Some(2));
    assert_eq!(run("https://example.test/$(touch made)", ""), Some(0));
    assert!(app.has(&format!("{}/navyk", app.read("path").trim())) && !app.has("made"));
    let release = format!("$(touch made)/releases/download/v{}/", env!("CARGO_PKG_VERSION"));
    assert_has(&app.read("../home/urls"), &[&release]);
}
