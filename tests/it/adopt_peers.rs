//! `adopt` after the real `npx skills`, apm and kasetto. docs/switching.md says how to run this.

use std::path::Path;

use crate::support::*;

/// How many commits behind a pack is when its skills are installed.
const AGE: usize = 40;

/// Each manager's shell line for the skills `$SKILLS` of `$URL`, in a project and for the user.
const MANAGERS: [(&str, [&str; 2]); 4] = [
    (
        "skills 1.7",
        [r#"node "$MODULES/skills-1.7/dist/cli.mjs" add $URL.git -a claude-code codex -y -s $SKILLS"#, "-g"],
    ),
    (
        "skills 1.8",
        [r#"node "$MODULES/skills-1.8/dist/cli.mjs" add $URL.git -a claude-code codex -y -s $SKILLS"#, "-g"],
    ),
    ("apm", ["apm install $URL.git --target claude,codex $(printf -- '--skill %s ' $SKILLS)", "-g"]),
    (
        "kasetto",
        [
            r#"printf 'scope: project\nagent: [claude-code, codex]\nskills:\n- {source: "%s", skills: [%s]}\n' $URL "$(echo $SKILLS | tr ' ' ,)" >kasetto.yaml && kasetto sync --config kasetto.yaml"#,
            "--global",
        ],
    ),
];

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("set {name}, as docs/switching.md says"))
}

/// Serves `pack` as it was some commits ago. Returns it, its newest commit, and four skills that have changed since.
fn serve_old(machine: &Repo, pack: &Path) -> (Repo, String, Vec<String>) {
    let upstream = machine.upstream("acme/pack", &[]);
    upstream.git(&["fetch", "-q", pack.to_str().unwrap(), "HEAD"]);
    let newest = upstream.git(&["rev-parse", "FETCH_HEAD"]);
    upstream.git(&["reset", "-q", "--hard", &format!("{newest}~{AGE}")]);
    upstream.git(&["config", "uploadpack.allowAnySHA1InWant", "true"]);
    let archive =
        upstream.program("git").args(["archive", "--format=tar.gz", "--prefix=r/", "main"]).output().unwrap();
    for path in ["main", "refs/heads/main"] {
        machine.write(&format!("../static/acme/pack/archive/{path}.tar.gz"), &archive.stdout);
    }
    let changed = upstream.git(&[
        "diff",
        "--name-only",
        "--no-renames",
        "--diff-filter=MD",
        "HEAD",
        &newest,
        "--",
        ":(glob)skills/*/SKILL.md",
    ]);
    let names = changed.lines().map(|path| path.split('/').nth(1).unwrap().to_owned());
    let is_named_so = |name: &String| {
        upstream.read(&format!("skills/{name}/SKILL.md")).contains(&format!("\nname: {name}\n"))
    };
    let skills: Vec<String> = names.filter(is_named_so).take(4).collect();
    assert!(skills.len() > 2, "{} has too few skills in skills/ that have changed", pack.display());
    (upstream, newest, skills)
}

fn switch(pack: &Path, [line, user_flag]: [&str; 2], is_users: bool) {
    let app = Repo::project();
    let forge = Forge::serve_securely(&app.folder("../tls")).unwrap();
    let ((upstream, newest, skills), authority) = (serve_old(&app, pack), app.top().join("tls/ca.pem"));
    let mut app = app.with_env("GIT_ALLOW_PROTOCOL", "file:https").with_env("DISABLE_TELEMETRY", "1");
    for name in ["SSL_CERT_FILE", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE"] {
        app = app.with_env(name, authority.to_str().unwrap());
    }
    let (place, theirs, ours) =
        if is_users { (app.folder("../home"), user_flag, "-g") } else { (app.clone(), "", "") };
    let mut install = app.program("sh");
    install.args(["-c", &format!("{line} {theirs}")]).env("MODULES", variable("NAVYK_TEST_MODULES"));
    let url = forge.url("acme/pack");
    let output =
        install.env("URL", url.trim_end_matches(".git")).env("SKILLS", skills.join(" ")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
    let installed = upstream.git(&["rev-parse", "HEAD"]);
    upstream.git(&["reset", "-q", "--hard", &newest]);

    let main = |name: &str| format!(".claude/skills/{name}/SKILL.md");
    for name in &skills[..2] {
        place.write(&main(name), place.read(&main(name)) + "\nOur own rule.\n");
    }
    place.write(&main("mine"), skill("mine", "Mine."));
    let adopted = app.json(&format!("adopt {ours}"));

    for (at, name) in skills.iter().enumerate() {
        let skill =
            adopted["skills"].as_array().unwrap().iter().find(|skill| skill["name"] == **name).unwrap();
        let folder_at = |commit: &str| upstream.git(&["rev-parse", &format!("{commit}:skills/{name}")]);
        assert_eq!(folder_at(skill["commit"].as_str().unwrap()), folder_at(&installed), "{skill}");
        assert_eq!(skill["patch"].is_string(), at < 2, "{skill}");
    }
    if !is_users {
        app.save().cloned("clone", &[]).ok("sync --locked --check --strict");
    }
    app.ok(&format!("sync --locked --check --strict {ours}"));
    place.delete(".claude/skills");
    app.ok(&format!("sync --locked {ours}"));
    assert!(skills[..2].iter().all(|name| place.read(&main(name)).ends_with("\nOur own rule.\n")));
    assert_eq!(place.read(&main("mine")), skill("mine", "Mine."));
}

#[test]
#[ignore = "needs the other managers, and clones of real packs"]
fn what_the_real_managers_install_is_adopted() {
    for pack in std::env::split_paths(&variable("NAVYK_TEST_PACKS")) {
        for (manager, lines) in MANAGERS {
            for is_users in [false, true] {
                eprintln!("{}, {manager}, user-wide: {is_users}", pack.display());
                switch(&pack, lines, is_users);
            }
        }
    }
}
