//! The hooks in .pre-commit-hooks.yaml, started the way that pre-commit starts a script.
#![cfg(unix)]

use crate::support::*;

const SCRIPT: &str = ".ci/pre-commit-navyk";

#[test]
fn the_hooks_build_once_from_the_lock_and_catch_a_deletion() {
    let app = Repo::project();
    let checkout = app.beside("checkout");
    let source = env!("CARGO_MANIFEST_DIR");
    // This cargo notes how it was called, and installs the navyk under test.
    let cargo = "#!/bin/sh\necho \"$*\" >>calls\nwhile [ \"$1\" != --root ]; do shift; done\n\
        mkdir -p \"$2/bin\" && ln -s \"$NAVYK\" \"$2/bin/navyk\"\n";
    checkout.write("cargo.sh", cargo).link(SCRIPT, format!("{source}/{SCRIPT}"));
    // A child makes the copy: a file that this process has had open for writing may be busy when run.
    assert!(checkout.program("install").args(["cargo.sh", "cargo"]).status().unwrap().success());
    let path = format!("{}:{}", checkout.path.display(), std::env::var("PATH").unwrap());
    let app = app.with_env("PATH", &path).with_env("NAVYK", env!("CARGO_BIN_EXE_navyk"));

    let manifest = std::fs::read_to_string(format!("{source}/.pre-commit-hooks.yaml")).unwrap();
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
