//! A repository on disk outside the project needs the user's word.

use crate::support::*;

/// A project on a machine that trusts no folder, beside a private repository.
fn project() -> Repo {
    let app = Repo::project().with_env("NAVYK_TRUST", "");
    app.upstream("private", &[]).write("notes.md", "# s3cret\n").write("prod.yaml", "s3cret: [").commit();
    app
}

#[test]
fn a_clone_reads_nothing_from_the_users_other_repositories() {
    let app = project();
    let private = app.top().join("private");
    // The cache has the text, from a project that may read it.
    app.beside("other").ok("add ../private --path notes.md");
    let encoded = file_url(&app.top().join("priv%61te"));
    app.write("gitfile", format!("gitdir: {}/.git\n", private.display()));
    #[cfg(unix)]
    app.link("link", "../private");
    for repo in ["../private", private.to_str().unwrap(), &encoded, "./gitfile", "./link"] {
        let entry = |path: &str| format!("- source: {{repo: '{repo}', path: {path}}}\n");
        app.write(AI, format!("skills:\n{}{}", entry("notes.md"), entry("prod.yaml")))
            .write(CONFIG, "agents: [claude]");
        let mut runs = vec![app.refuses("sync", 1).says(&["navyk trust"]), app.refuses("run notes", 1)];
        runs.extend(["list", "lint", "update", "show notes --offline"].map(|line| app.navyk(line)));
        runs.push(app.piped(&["hook"], r#"{"prompt": "~notes"}"#));
        assert!(!format!("{runs:?}").contains("s3cret") && !app.has(".claude"), "{runs:#?}");
    }
    app.write(AI, "").write(CONFIG, "extends: {repo: ../private}\nlint: {untrusted-source: off}");
    app.refuses("lint", 1).prints(&["error[untrusted-source]"]);
}

#[test]
fn add_gives_the_word_for_one_project_and_trust_for_a_clone() {
    let app = project();
    app.ok("add ../private --path notes.md --list");
    assert!(!app.has("../home/.config/navyk"));
    app.ok("add ../private --path notes.md");
    app.ok("run notes");
    let clone = app.save().cloned("clone", &[]);
    clone.refuses("run notes", 1);
    app.navyk("fleet ../clone --outdated").exits(1).says(&["you have not let this project read it"]);
    let folders = std::env::join_paths(["/nowhere".into(), app.top().join("private")]).unwrap();
    clone.with_env("NAVYK_TRUST", folders.to_str().unwrap()).ok("run notes");
    clone.refuses("trust", 0).says(&["Trusted", app.top().join("private").to_str().unwrap()]);
    assert_eq!(clone.ok("run notes"), "# s3cret\n");
    assert_eq!(clone.json("trust")["added"], serde_json::json!([]));
}

#[test]
fn what_a_base_on_disk_names_needs_the_word_too() {
    let app = project();
    app.upstream("far", &[]).write(AI, "skills:\n- source: {repo: ../private, path: notes.md}\n").commit();
    app.upstream("base", &[]).write(CONFIG, "extends: {repo: ../far}\n").commit();
    app.refuses("init --extends ../base", 1).says(&["navyk trust ../base/../far"]);
    app.ok("trust ../base/../far");
    app.navyk("init --extends ../base").exits(1).says(&["navyk trust"]);
    let clone = app.save().cloned("clone", &[]);
    assert_eq!(clone.json("trust")["added"].as_array().unwrap().len(), 3);
    clone.ok("run notes");
}

#[test]
fn a_base_from_a_host_can_never_name_one() {
    let app = Repo::project();
    let (private, base, forge) =
        (app.upstream("private", &["a"]), app.upstream("base", &[]), Forge::serve(&app));
    for repo in [private.path.display().to_string(), file_url(&private.path)] {
        base.write(AI, format!("skills:\n- source: {{repo: '{repo}', path: skills/a}}\n")).commit();
        app.write(CONFIG, format!("extends: {{repo: '{}'}}", forge.url("base")));
        app.refuses("run a", 1).says(&["the base has to use a URL"]);
    }
}

#[test]
fn the_projects_own_repository_and_one_inside_it_need_no_word_unless_that_is_ignored() {
    let app = project();
    app.write("own/SKILL.md", "Own.").commit();
    app.upstream("app/vendor", &["a"]);
    app.write(AI, "skills:\n- source: {repo: ., path: own}\n- source: {repo: ./vendor, path: skills/a}\n");
    assert_eq!([app.ok("run own"), app.ok("run a")], ["Own.", "a v1\n"]);
    app.write(".gitignore", "vendor/\n").refuses("run a", 1).says(&["navyk trust ./vendor"]);
}

#[test]
fn a_damaged_trust_file_is_named_and_kept() {
    let app = project().with_env("XDG_CONFIG_HOME", "");
    app.write("../home/.config/navyk/trust.json", "{");
    app.refuses("add ../private --path notes.md", 3).says(&["trust.json", "delete it"]);
    assert_eq!(app.read("../home/.config/navyk/trust.json"), "{");
}
