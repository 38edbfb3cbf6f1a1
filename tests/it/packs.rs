//! Finding a source's skills, as packs publish them.

use crate::support::*;

const TIDY: &str = ".claude/skills/tidy/SKILL.md";

/// A project whose agent is Claude Code, and an empty `github:acme/skills`.
fn project() -> (Repo, Repo) {
    let app = Repo::project();
    let upstream = app.upstream("up", &[]);
    app.write(CONFIG, "agents: [claude]\n")
        .mirror("https://github.com/acme/skills.git", upstream.path.to_str().unwrap());
    (app, upstream)
}

fn copies(app: &Repo) -> Vec<String> {
    let name =
        |path: String| Some(path.strip_prefix(".claude/skills/")?.strip_suffix("/SKILL.md")?.to_owned());
    app.files().into_keys().filter_map(name).collect()
}

#[test]
fn fixtures_internal_skills_and_copies_need_their_path() {
    let (app, upstream) = project();
    upstream.local("own", skill("own", "Own.")).write(CONFIG, "agents: [codex]\n").ok("sync");
    upstream
        .write("skills/tidy/SKILL.md", skill("tidy", "Tidy."))
        .write("skills/tests/unit/SKILL.md", skill("unit", "A group may be called so."))
        .write("scripts/check/tests/wrong/SKILL.md", skill("wrong", "Wrong."))
        .write("skills/house/SKILL.md", "---\ndescription: Ours.\nmetadata:\n  internal: true\n---\n")
        .commit();
    app.navyk("add ../up --all").exits(0).says(&["1 test fixture", "1 internal skill", "1 synced copy"]);
    assert_eq!(copies(&app), ["own", "tidy", "unit"]);
    for (name, path) in [("house", "skills/house"), ("wrong", "scripts/check/tests/wrong")] {
        app.refuses(&format!("add ../up --skill {name}"), 2).says(&[&format!("`--path {path}`")]);
        app.ok(&format!("add ../up --path {path}"));
    }
    assert_eq!(copies(&app), ["house", "own", "tidy", "unit", "wrong"]);
}

#[test]
fn identical_twins_are_one_skill() {
    let (app, upstream) = project();
    for folder in ["one", "two"] {
        upstream.write(&format!("{folder}/tidy/SKILL.md"), skill("tidy", "Tidy."));
    }
    upstream.commit();
    assert!(!app.navyk("add ../up --all").exits(0).err.contains("kipped"));
    assert_eq!(copies(&app), ["tidy"]);
}

#[test]
fn the_first_agents_build_is_taken() {
    let (app, upstream) = project();
    let text = |folder: &str| skill("tidy", &format!("For {folder}. Run {folder}/skills/tidy/go.sh."));
    for folder in [".agents", ".claude"] {
        upstream
            .write(&format!("{folder}/skills/tidy/SKILL.md"), text(folder))
            .write(&format!("{folder}/skills/tidy/go.sh"), "true\n");
    }
    upstream.commit();
    app.navyk("add ../up --skill tidy").exits(0).says(&["2 builds", "the one in .claude/skills"]);
    assert_eq!(app.read(TIDY), text(".claude"));

    let other = app.beside("other");
    other.ok("add ../up --skill tidy --agent codex claude --as neat");
    assert_has(&other.read(".claude/skills/neat/SKILL.md"), &["For .agents. Run ./go.sh."]);
}

#[test]
fn a_new_import_keeps_its_declared_name_and_an_entry_keeps_its_own() {
    let (app, upstream) = project();
    upstream
        .write("skill/SKILL.md", skill("tidy", "Tidy."))
        .write("odd/SKILL.md", skill("Not Valid", "Odd."))
        .commit();
    app.ok("add ../up --skill tidy odd");
    assert_eq!(copies(&app), ["odd", "tidy"]);
    assert_eq!(app.read(TIDY), skill("tidy", "Tidy."));

    let older = app.beside("older");
    older.write(AI, "skills:\n- source: {repo: ../up, path: skill}\n").ok("add ../up --skill tidy -a claude");
    assert_eq!(copies(&older), ["skill"]);
}

#[test]
fn a_lower_case_file_is_a_skill_and_lint_names_it() {
    let (app, upstream) = project();
    upstream.write("skills/tidy/skill.md", skill("tidy", "Tidy.")).commit();
    app.ok("add ../up --all");
    assert_eq!(app.read(TIDY), skill("tidy", "Tidy."));
    let run = app.navyk("lint ../up/skills");
    assert_has(&(run.out + &run.err), &["lower-case-file", "tidy"]);
}

#[test]
fn slips_in_front_matter_do_not_stop_an_import() {
    let (app, upstream) = project();
    let header = "name: tidy\ndescription: Tidies.\nargument-hint: [file] [style]\n";
    upstream.write("tidy/SKILL.md", format!("<!-- made by a script -->\n---\n{header}---\nTidy.\n")).commit();
    app.ok("add ../up");
    let copy = app.read(TIDY);
    assert!(copy.starts_with("---\n") && copy.ends_with("\n---\nTidy.\n"), "{copy}");
    assert_has(&copy, &["\ndescription: Tidies.\n", "\nargument-hint: \"[file] [style]\"\n"]);
}

#[test]
fn a_submodule_is_named_with_its_command() {
    let (app, upstream) = project();
    let id = upstream
        .write("skills/tidy/SKILL.md", skill("tidy", "Tidy."))
        .write(".gitmodules", "[submodule \"s\"]\n\tpath = skills/sweep\n\turl = ../sweep.git\n")
        .commit();
    upstream.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{id},skills/sweep")]);
    upstream.git(&["commit", "-qm", "change"]);
    app.navyk("add github:acme/skills --all")
        .exits(0)
        .says(&["skills/sweep is a submodule", "`navyk add https://github.com/acme/sweep.git`"]);
}

#[test]
#[cfg(unix)]
fn a_dead_link_is_left_out_with_a_warning() {
    let (app, upstream) = project();
    upstream
        .write("tidy/SKILL.md", skill("tidy", "Tidy."))
        .link("tidy/stray", app.top().join("nowhere"))
        .commit();
    app.navyk("add ../up").exits(0).says(&["dead link `tidy/stray`"]);
    assert!(app.has(TIDY) && !app.has(".claude/skills/tidy/stray"));
}

#[test]
fn lfs_pointers_are_named_and_stop_a_skill_that_needs_one() {
    let (app, upstream) = project();
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{:064}\nsize 123\n", 0);
    for (name, body) in [("tidy", "Tidy."), ("fill", "Fill in form.docx.")] {
        upstream
            .write(&format!("{name}/SKILL.md"), skill(name, body))
            .write(&format!("{name}/form.docx"), &pointer);
    }
    upstream.commit();
    app.refuses("add ../up --skill fill", 1).says(&["needs `form.docx` from Git LFS"]);
    app.write(AI, "skills:\n- source: {repo: ../up, path: tidy}\n")
        .navyk("sync")
        .exits(0)
        .says(&["LFS", "form.docx"]);
    app.delete(".claude");
    app.navyk("sync").exits(0).says(&["LFS", "form.docx"]);
    app.navyk("lint --strict").exits(1).prints(&["LFS", "form.docx"]);
}

#[test]
fn a_skill_inside_a_skill_and_a_whole_repository_are_pointed_out() {
    let (app, upstream) = project();
    upstream
        .write("tidy/SKILL.md", skill("tidy", "Tidy."))
        .write("tidy/assets/pattern/SKILL.md", skill("pattern", "Pattern."))
        .commit();
    app.navyk("add ../up").exits(0).says(&["assets/pattern"]);
    app.upstream("whole", &[]).write("SKILL.md", skill("whole", "All.")).write("src/a.c", "").commit();
    app.navyk("add ../whole").exits(0).says(&["the whole repository: 2 files"]);
}

#[test]
fn the_lines_of_a_readme_work_with_default_host() {
    let (machine, upstream) = project();
    for name in ["sweep", "tidy", "tie"] {
        upstream.write(&format!("skills/{name}/SKILL.md"), skill(name, "Text."));
    }
    upstream.commit();
    machine.refuses("add acme/skills -y", 3).says(&["github:acme/skills"]);
    machine.write("../home/.config/navyk/navyk.yaml", "default_host: github\n");
    let lines: [(&str, &[&str]); 6] = [
        ("acme/skills --skill * -y --agent claude-code", &["sweep", "tidy", "tie"]),
        ("acme/skills -y -a claude-code --copy", &["sweep", "tidy", "tie"]),
        ("acme/skills --skill sweep tie -a claude-code", &["sweep", "tie"]),
        ("acme/skills -s ti* -a claude-code", &["tidy", "tie"]),
        ("acme/skills@tidy -a claude-code", &["tidy"]),
        ("-a claude-code --skill tidy acme/skills", &["tidy"]),
    ];
    for (number, (line, expected)) in lines.into_iter().enumerate() {
        let app = machine.beside(&format!("app{number}"));
        app.ok(&format!("add {line}"));
        assert_eq!(copies(&app), expected, "{line}");
        assert_has(&app.read(AI), &["repo: https://github.com/acme/skills.git\n"]);
    }
}

#[test]
fn default_host_changes_no_stored_entry() {
    let (app, upstream) = project();
    upstream.write("skills/a/SKILL.md", skill("a", "From GitHub.")).commit();
    app.mirror(
        "https://git.sourcecraft.dev/acme/skills.git",
        app.upstream("ours", &["a"]).path.to_str().unwrap(),
    );
    app.write("../home/.config/navyk/navyk.yaml", "default_host: github\n")
        .write(AI, "skills:\n- source: {repo: acme/skills, path: skills/a}\n");
    assert_eq!(app.ok("run a"), "a v1\n");
}

#[test]
fn a_name_that_agents_refuse_is_pointed_out() {
    let (app, upstream) = project();
    upstream.write("Bad_Name/SKILL.md", skill("Bad_Name", "Text.")).commit();
    app.navyk("add github:acme/skills --all").exits(0).says(&["its name has capital letters", "--as NAME"]);
    let renamed = app.navyk("add github:acme/skills --skill Bad_Name --as good").exits(0);
    assert!(!renamed.err.contains("its name"), "{}", renamed.err);
    assert_eq!(copies(&app), ["good"]);
}
