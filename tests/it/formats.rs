//! A sample of each stored format, which every later release has to open whole.

use crate::support::*;

/// Rebuilds the repositories that the samples pin, commit for commit.
fn project() -> Repo {
    let dates = ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"];
    let app = dates.iter().fold(Repo::project(), |app, name| app.with_env(name, "2026-01-01T00:00:00Z"));
    app.upstream("up", &["a"]).git(&["tag", "v1"]);
    app.upstream("base", &[]).local("b", skill("b", "B.")).commit();
    app.local("own", skill("own", "Own."))
        .write(AI, "skills:\n- source: {repo: ../up, path: skills/a, ref: 'tag:v1'}\n");
    app.write(CONFIG, include_str!("../formats/navyk-1.yaml"));
    app
}

#[test]
fn version_1_of_the_lock_the_record_and_the_settings_opens_unchanged() {
    let app = project();
    app.ok("sync");
    app.write(LOCK, include_str!("../formats/ai-1.lock"))
        .write(".claude/skills/.navyk.json", include_str!("../formats/record-1.json"))
        .drop_cache();
    for line in ["sync --locked --check", "sync", "lint --strict"] {
        app.refuses(line, 0);
    }
    assert_eq!(app.ok("run alias"), "a v1\n");
}

#[test]
fn version_1_of_a_patch_a_range_and_a_description_opens_unchanged() {
    let app = project();
    app.write(CONFIG, include_str!("../formats/navyk-1-imports.yaml"))
        .write(".sourcecraft/patches/a.patch", include_str!("../formats/a-1.patch"))
        .ok("sync");
    for line in [GATE, "patch a", "update"] {
        app.refuses(line, 0);
    }
    assert_has(&app.read(".claude/skills/a/SKILL.md"), &["description: Our own words.", "a v1, patched"]);
    assert_eq!(app.read(".claude/skills/a/scripts/own.sh"), "echo own");
    app.folder("../up").git(&["tag", "v1.1.0"]);
    app.ok("update");
    assert_has(&app.read(AI), &["tag:v1.1.0"]);
}

#[test]
#[cfg(unix)]
fn version_2_of_the_lock_opens_unchanged() {
    let app = project();
    app.write(CONFIG, "agents: [claude]\n");
    let pack = app.upstream("pack", &["d"]);
    pack.write(
        "skills/c/SKILL.md",
        skill("c", "../../guide.md ../d/SKILL.md ${CLAUDE_PLUGIN_ROOT}/bin/go.sh"),
    )
    .write("guide.md", "Guide.")
    .write("LICENSE", "Free.")
    .write("kit/bin/go.sh", "true")
    .link("kit/skills/c", "../../skills/c")
    .commit();
    app.ok("add ../pack --path kit/skills/c");
    app.ok("sync");
    app.write(LOCK, include_str!("../formats/ai-2.lock")).drop_cache();
    for line in ["sync --locked --check", "sync", "lint --strict"] {
        app.refuses(line, 0);
    }
    assert_has(&app.ok("run c"), &["_upstream/guide.md ../d/SKILL.md _upstream/kit/bin/go.sh"]);
}

#[test]
#[cfg(unix)]
fn version_1_of_the_trust_file_opens() {
    let app = project().with_env("NAVYK_TRUST", "");
    app.refuses("run alias", 1);
    let sample = include_str!("../formats/trust-1.json").replace("TOP", app.top().to_str().unwrap());
    assert_eq!(app.write("../home/.config/navyk/trust.json", sample).ok("run alias"), "a v1\n");
}
