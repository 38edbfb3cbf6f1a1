//! The files that a skill names outside its folder are there for the agent, from the copy and from `run`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::*;

const COPY: &str = ".claude/skills/tidy";
const GUIDE: &str = "Read [it](../../common/guide.md).";
const SIBLING: &str = "Read [it](../ground/rules.md).";

/// A project whose agent is Claude Code, and `../up`, in which `tidy` has `body`.
fn project(body: &str) -> (Repo, Repo) {
    let app = Repo::project();
    let upstream = app.upstream("up", &["ground", "plain"]);
    upstream
        .write("skills/tidy/SKILL.md", skill("tidy", body))
        .write("skills/ground/rules.md", "Rules.")
        .write("common/guide.md", "Guide.")
        .write("common/other.md", "Other.")
        .commit();
    app.write(CONFIG, "agents: [claude]\n");
    (app, upstream)
}

/// What an agent finds behind the link `[it](…)` of `text`, starting from `folder`.
#[track_caller]
fn behind_link(text: &str, folder: &Path) -> String {
    let link = text.split_once("[it](").unwrap().1.split_once(')').unwrap().0;
    std::fs::read_to_string(folder.join(link)).unwrap_or_else(|cause| panic!("{link}: {cause}"))
}

fn folder_of(prompt: &str) -> PathBuf {
    prompt.split_once("its folder: ").unwrap().1.lines().next().unwrap().into()
}

/// Checks that the link of `tidy` leads to `content` from the copy, from `run` and from the hook.
#[track_caller]
fn assert_reaches(app: &Repo, content: &str) {
    assert_eq!(behind_link(&app.read(&format!("{COPY}/SKILL.md")), &app.path.join(COPY)), content);
    let answer = app.piped(&["hook"], json!({"prompt": "~tidy"}).to_string()).exits(0).out;
    let answer: Value = serde_json::from_str(&answer).unwrap();
    for prompt in [&app.ok("run tidy"), answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap()] {
        assert_eq!(behind_link(prompt, &folder_of(prompt)), content);
    }
}

fn files_of_copy(app: &Repo) -> Vec<String> {
    files_in(&app.path.join(COPY)).into_keys().collect()
}

#[test]
fn an_outside_file_is_carried_pinned_diffed_and_removed_like_the_skills_own() {
    let (app, upstream) = project(GUIDE);
    app.navyk("add ../up --skill tidy").exits(0).says(&["`common/guide.md`"]);
    assert_eq!(files_of_copy(&app), ["SKILL.md", "_upstream/common/guide.md"]);
    assert_reaches(&app.with_env("NAVYK_OFFLINE", "1"), "Guide.");

    upstream.write("common/other.md", "Changed.").commit();
    app.refuses("update --check", 0);
    upstream.write("common/guide.md", "Newer.").commit();
    app.refuses("update --check", 1);
    app.save().drop_cache();
    let clone = app.cloned("clone", &[]);
    clone.refuses(GATE, 0);
    assert_reaches(&clone, "Guide.");
    clone.write(&format!("{COPY}/_upstream/common/guide.md"), "Edited.").refuses(GATE, 1);

    app.navyk("update").exits(0).prints(&["-Guide.", "+Newer."]);
    assert_reaches(&app, "Newer.");
    app.ok("remove tidy");
    assert!(!app.has(COPY));
}

#[test]
fn a_skill_that_names_nothing_outside_keeps_its_bytes_and_the_first_lock() {
    let body = "Edit package.json and common/guide.md.\r\nimport a from '../utils/a'; cd ../..";
    let (app, upstream) = project(body);
    upstream.write("package.json", "{}").commit();
    assert!(!app.navyk("add ../up --skill tidy").exits(0).err.contains("warning"));
    assert_eq!(files_in(&app.path.join(COPY)), upstream.folder("skills/tidy").files());
    assert_has(&app.read(LOCK), &["version: 1\n"]);
}

#[test]
fn the_nearest_licence_is_carried_unless_the_skill_has_its_own() {
    let (app, upstream) = project("Tidy.");
    upstream
        .write("LICENSE", "Far.")
        .write("skills/LICENSE.md", "Near.")
        .write("skills/plain/COPYING", "Own.")
        .commit();
    app.ok("add ../up --skill tidy plain");
    assert_eq!(files_of_copy(&app), ["SKILL.md", "_upstream/skills/LICENSE.md"]);
    assert!(!app.has(".claude/skills/plain/_upstream"));
    assert_eq!(app.ok("run tidy"), "Tidy.\n");
}

#[test]
#[cfg(unix)]
fn a_script_brings_its_folder_unless_that_is_a_root() {
    let (app, upstream) =
        project("`${CLAUDE_PLUGIN_ROOT}/bin/go.sh` `{baseDir}/top.sh` `skills/tidy/own.sh`");
    upstream.script("bin/go.sh", r#". "$(dirname "$0")/words.sh""#);
    upstream.script("top.sh", "echo top");
    upstream.script("skills/tidy/own.sh", "echo own");
    upstream.write("bin/words.sh", "echo tidied").commit();
    app.navyk("add ../up --skill tidy").exits(0).says(&["scripts:", "_upstream/bin/go.sh"]);
    let carried = ["_upstream/bin/go.sh", "_upstream/bin/words.sh", "_upstream/top.sh"];
    assert_eq!(files_of_copy(&app), [&["SKILL.md"][..], &carried, &["own.sh"]].concat());

    let prompt = app.ok("run tidy");
    let copy = app.read(&format!("{COPY}/SKILL.md")).replace("{baseDir}", ".");
    for (text, folder) in [(&copy, app.path.join(COPY)), (&prompt, folder_of(&prompt))] {
        let commands: Vec<&str> = text.split('`').skip(1).step_by(2).collect();
        let output =
            app.program("sh").args(["-c", &commands.join(";")]).current_dir(folder).output().unwrap();
        assert_eq!(String::from_utf8(output.stdout).unwrap(), "tidied\ntop\nown\n");
    }
}

#[test]
fn a_sibling_comes_at_the_same_commit_and_is_missed_when_it_goes() {
    let (app, _) = project(SIBLING);
    app.navyk("add ../up --skill tidy").exits(0).says(&["Added ground", "because `tidy` names its files"]);
    assert_eq!(app.read(&format!("{COPY}/SKILL.md")), skill("tidy", SIBLING));
    assert_reaches(&app, "Rules.");
    app.ok("lint --strict");

    app.ok("add ../up --skill ground --as base");
    assert_reaches(&app, "Rules.");
    app.navyk("remove base").exits(0).says(&["`tidy` still needs `base`"]);
    app.navyk("lint --strict").exits(1).prints(&["`navyk add ../up --path skills/ground`"]);
}

#[test]
fn a_required_skill_comes_too_and_no_deps_declines() {
    let (app, upstream) = project(SIBLING);
    let header = "description: Tidies.\nmetadata: {navyk: {constraints: {requires: [plain]}}}";
    upstream.write("skills/tidy/SKILL.md", format!("---\n{header}\n---\n{SIBLING}\n")).commit();
    app.navyk("add ../up --skill tidy").exits(0).says(&["Added plain", "because `tidy` requires it"]);

    let other = app.beside("other");
    other.navyk("add ../up --skill tidy --no-deps").exits(0).says(&["--path skills/ground"]);
    assert_eq!(other.read(AI).matches("path:").count(), 1);
}

#[test]
fn a_sibling_hides_no_name_and_the_hint_takes_it_under_another() {
    let (app, _) = project(SIBLING);
    app.local("ground", skill("ground", "Ours."));
    let remedy = "add ../up --path skills/ground --as ground-2";
    app.navyk("add ../up --skill tidy").exits(0).says(&["the name `ground` is in use", remedy]);
    app.ok(remedy);
    assert_eq!(app.ok("run ground"), "Ours.\n");
    assert_reaches(&app, "Rules.");
}

#[test]
fn what_is_brought_brings_no_more_and_update_only_names_a_new_sibling() {
    let (app, upstream) = project(&format!("{SIBLING} See ../../common/guide.md."));
    upstream
        .write("common/guide.md", "[More](other.md)")
        .write("skills/ground/SKILL.md", skill("ground", "[p](../plain/SKILL.md) [o](../../common/other.md)"))
        .commit();
    app.navyk("add ../up --skill tidy")
        .exits(0)
        .says(&["1 more file in turn", "`ground` names files of `plain`"]);
    assert_eq!(files_of_copy(&app), ["SKILL.md", "_upstream/common/guide.md"]);
    assert!(app.has(".claude/skills/ground/_upstream/common/other.md"));

    upstream.write("skills/tidy/SKILL.md", skill("tidy", "[p](../plain/SKILL.md)")).commit();
    let run = app.navyk("update tidy").exits(0);
    assert_has(&(run.out + &run.err), &["`navyk add ../up --path skills/plain`"]);
    assert!(!app.has(".claude/skills/plain"));
    assert_eq!(files_of_copy(&app), ["SKILL.md"]);
}

#[test]
fn a_skill_that_is_only_called_or_hinted_at_is_named_with_its_command() {
    for (file, text) in [
        ("SKILL.md", "# Tidy\nStart `/ground`."),
        ("SKILL.md", "# Tidy\nUse pack:ground."),
        ("notes/a.md", "`../ground/rules.md`"),
    ] {
        let (app, upstream) = project("Tidy.");
        upstream.write(&format!("skills/tidy/{file}"), text).commit();
        app.navyk("add ../up --skill tidy").exits(0).says(&["`navyk add ../up --path skills/ground`"]);
        assert!(!app.has(".claude/skills/ground"), "{text}");
    }
}

#[test]
fn what_will_be_missing_is_named_by_add_update_and_lint() {
    let body = "[a](../../gone.md) ${CLAUDE_PLUGIN_ROOT}/lost.sh `../../many` [b](../../../secret.md)\n\
                Ask `critic`, after the hooks and the MCP server.";
    let (app, upstream) = project("Tidy.");
    app.write("../secret.md", "Secret.").ok("add ../up --skill tidy");
    for number in 0..201 {
        upstream.write(&format!("many/{number}"), "");
    }
    for path in ["agents/critic.md", "hooks/hooks.json", ".mcp.json", ".claude-plugin/plugin.json"] {
        upstream.write(path, "{}");
    }
    upstream
        .write("skills/tidy/SKILL.md", skill("tidy", body))
        .write("skills/tidy/old.md", b"caf\xe9 `../../common/guide.md`")
        .commit();
    let paths =
        ["`../../gone.md`", "/lost.sh`", "`../../many`", "`../../../secret.md`", "`../../common/guide.md`"];
    for run in [app.navyk("update"), app.navyk("lint"), app.beside("other").navyk("add ../up --skill tidy")] {
        let text = run.out + &run.err;
        assert_has(&text, &paths);
        assert_has(&text, &["the sub-agent `critic`", "the hooks", "the MCP servers"]);
    }
    assert_eq!(files_of_copy(&app), ["SKILL.md", "old.md"]);
}

#[test]
#[cfg(unix)]
fn links_are_followed_inside_the_commit_only_and_no_skill_md_is_carried() {
    let (app, upstream) = project("[it](../../alias/guide.md) [a](../../out.md) [b](../twin/SKILL.md)");
    app.write("../secret.md", "Secret.");
    upstream
        .link("alias", "common")
        .link("out.md", app.top().join("secret.md"))
        .link("skills/twin", "plain")
        .commit();
    app.navyk("add ../up --path skills/tidy").exits(0).says(&["`../../out.md`, which will be missing"]);
    assert_reaches(&app, "Guide.");
    assert_eq!(
        files_of_copy(&app),
        ["SKILL.md", "_upstream/alias/guide.md", "_upstream/skills/twin/SKILL.upstream.md"]
    );
}

#[test]
#[cfg(unix)]
fn a_skill_behind_a_link_finds_what_lies_around_its_real_place() {
    for (body, content) in [(GUIDE, "Guide."), (SIBLING, "Rules.")] {
        let (app, upstream) = project(body);
        upstream.link("plugins/kit/skills/tidy", "../../../skills/tidy").commit();
        assert!(!app.navyk("add ../up --path plugins/kit/skills/tidy").exits(0).err.contains("warning"));
        app.drop_cache();
        app.refuses(GATE, 0);
        assert_reaches(&app, content);
    }
}

#[test]
fn a_file_is_mended_however_it_was_saved() {
    let (app, upstream) = project("Tidy.");
    let wide = "\u{feff}[it](../../../common/other.md)\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    upstream
        .write("skills/tidy/SKILL.md", format!("\u{feff}{}", skill("tidy", GUIDE).replace('\n', "\r\n")))
        .write("skills/tidy/notes/wide.md", wide.collect::<Vec<_>>())
        .commit();
    app.ok("add ../up --skill tidy");
    assert_reaches(&app, "Guide.");
    let notes = app.folder(&format!("{COPY}/notes"));
    assert_eq!(behind_link(&notes.read("wide.md"), &notes.path), "Other.");
}

#[test]
fn a_bases_skill_reaches_the_files_of_its_repository() {
    let app = Repo::project();
    let base = app.upstream("base", &[]);
    base.local("tidy", skill("tidy", "[it](../../../docs/guide.md)"))
        .write("docs/guide.md", "Guide.")
        .commit();
    app.ok("init --extends ../base --agent claude");
    assert_reaches(&app, "Guide.");
}

#[test]
fn a_pin_of_the_first_lock_keeps_its_files_until_it_is_updated() {
    let (app, upstream) = project(GUIDE);
    // The skill's own files are the same in both commits, and so is the digest of a pin that has only those.
    let whole = upstream.commit();
    upstream.delete("common");
    let bare = upstream.commit();
    app.ok("add ../up --skill tidy");
    upstream.git(&["reset", "-q", "--hard", &whole]);
    app.write(LOCK, app.read(LOCK).replace(&bare, &whole)).drop_cache();
    assert_has(&app.read(LOCK), &["version: 1\n"]);
    app.refuses("sync", 0);
    assert_eq!(files_of_copy(&app), ["SKILL.md"]);
    app.navyk("lint").exits(0).prints(&["`navyk update tidy` brings them"]);
    app.save();
    let heir = app.beside("heir");
    heir.ok(&format!("init --extends {}", app.path.display()));
    heir.navyk("lint").exits(0).prints(&["`navyk update tidy` in the base brings them"]);
    app.ok("update");
    assert_has(&app.read(LOCK), &["version: 2\n"]);
    assert_reaches(&app, "Guide.");
}

#[test]
fn run_works_from_a_cache_that_cannot_be_written() {
    let (app, _) = project(GUIDE);
    app.ok("add ../up --skill tidy");
    // Permissions do not stop root, but a file in the place of the cache's scratch folder does.
    app.delete("../cache/v1/tmp");
    let run =
        app.write("../cache/v1/tmp", "").navyk("run tidy").exits(0).says(&["while the cache can be written"]);
    assert_eq!(behind_link(&run.out, &folder_of(&run.out)), "Guide.");
}

#[test]
fn outside_files_and_siblings_cost_add_two_more_requests_at_most_and_a_restore_none() {
    let cost = |body: &str| {
        let (app, upstream) = project(body);
        upstream.write("LICENSE", "Free.").write("skills/ground/more.md", "../../common/other.md").commit();
        let forge = Forge::serve(&app);
        app.ok(&format!("add {} --skill tidy", forge.url("up")));
        let adding = std::mem::take(&mut forge.state().requests);
        app.drop_cache();
        app.ok("sync --locked");
        assert_eq!(forge.state().rounds, 2);
        [adding, forge.state().requests]
    };
    // The greeting, the refs, the trees and the files. A restore does not ask for the refs.
    assert_eq!(cost("Tidy."), [4, 3]);
    assert_eq!(cost(GUIDE), [5, 3]);
    assert_eq!(cost(&format!("{GUIDE} {SIBLING}")), [6, 3]);
}

#[test]
fn the_limits_count_outside_files_and_a_failed_import_changes_nothing() {
    let (app, upstream) = project(&format!("{SIBLING} Run ../../bin/go.sh."));
    for number in 1..10_000 {
        upstream.write(&format!("bin/{number}"), "");
    }
    upstream.write("bin/go.sh", "true").commit();
    app.refuses("add ../up --skill tidy plain", 1).says(&["limit of 10000 files"]);
}

#[test]
fn a_host_that_fails_before_the_outside_files_changes_nothing() {
    let (app, _) = project(&format!("{GUIDE} {SIBLING}"));
    let forge = Forge::serve(&app);
    forge.state().cuts = 5..usize::MAX;
    app.refuses(&format!("add {} --skill tidy", forge.url("up")), 3);
}

#[test]
fn a_local_skills_links_work_from_its_copy_with_one_verdict_in_every_clone() {
    let app = Repo::project();
    app.write(CONFIG, "agents: [claude]\n")
        .write(AI, "skills:\n- source: {path: tools/tidy}\n")
        .write("tools/tidy/SKILL.md", skill("tidy", "[it](../../docs/guide.md) [mine](../../private.md)"))
        .write("docs/guide.md", "Guide.")
        .write("private.md", "Mine.")
        .write(".gitignore", "private.md\n")
        .ok("sync");
    let copy = app.read(&format!("{COPY}/SKILL.md"));
    assert_eq!(behind_link(&copy, &app.path.join(COPY)), "Guide.");
    assert_has(&copy, &["(../../private.md)"]);
    app.save().refuses(GATE, 0);
    app.cloned("clone", &[]).refuses(GATE, 0);
    app.cloned("crlf", &["-c", "core.autocrlf=true"]).refuses(GATE, 0);

    app.delete("docs");
    app.save().refuses(GATE, 1);
    app.cloned("clone", &[]).refuses(GATE, 1);
}
