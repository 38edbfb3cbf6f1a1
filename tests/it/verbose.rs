//! `-v` shows each decision, git command and fallback, and no secret.

use crate::support::*;

#[test]
fn it_shows_decisions_commands_and_times_on_stderr_alone() {
    let app = Repo::project();
    app.upstream("up", &["a"]);
    let phrases =
        ["git: git fetch", "git ended after", "is not in the cache", "writing .sourcecraft/ai.lock", " ms] "];
    app.write(CONFIG, "agents: [claude]")
        .navyk("add ../up -v")
        .exits(0)
        .says(&phrases)
        .says(&["skills/a: write 1"]);
    let quiet = app.local("a", "Own.").navyk("run a").exits(0);
    let logged = app
        .with_env("NAVYK_LOG", "1")
        .navyk("run a")
        .says(&["resolve: `a` is .sourcecraft/skills/a", "skills/a in ../up"]);
    assert_eq!((&*quiet.err, &quiet.out), ("", &logged.out));
    assert_eq!(app.with_env("NAVYK_LOG", "0").navyk("run a").err, "");
}

#[test]
fn it_names_the_cause_of_a_fallback_and_shows_no_token_and_no_value() {
    let app = Repo::project();
    let (_upstream, forge) = (app.upstream("up", &["a"]), Forge::serve(&app));
    forge.state().is_old = true;
    app.git(&["config", "http.extraHeader", "X-Token: s3cret"]);
    let url = forge.url("up").replace("://", "://me:s3cret@");
    let added = app
        .navyk(&format!("-v add {url}"))
        .exits(0)
        .says(&["offers only [], so each request is a `git fetch`"]);
    let model =
        app.with_env("OPENAI_BASE_URL", &format!("{url}?key=s3cret")).with_env("OPENAI_API_KEY", "s3cret");
    let asked = model.navyk("-v run review -i focus=s3cret --model m").says(&["runner: http://127.0.0.1"]);
    assert!(!added.err.contains("s3cret") && !asked.err.contains("s3cret"), "{}{}", added.err, asked.err);
}
