//! Plugins of a marketplace, in its own repository and in others.

use serde_json::{Value, json};

use crate::support::*;

const TOOLS: &str = "https://github.com/acme/tools.git";

/// `../market`, which lists `plugins`.
fn market(app: &Repo, plugins: Value) -> Repo {
    let file = json!({
        "name": "market",
        "metadata": {"pluginRoot": "./plugins"},
        "renames": {"old": "near", "gone": null},
        "plugins": plugins,
    });
    let market = app.upstream("market", &[]);
    market.write(".claude-plugin/marketplace.json", format!("\u{feff}{file}")).commit();
    market
}

/// `github:acme/tools`, and its first commit.
fn tools(app: &Repo) -> (Repo, String) {
    let tools = app.upstream("tools", &["top"]);
    let listed = tools.write("kit/skills/deep/SKILL.md", skill("deep", "deep v1")).commit();
    app.mirror(TOOLS, tools.path.to_str().unwrap());
    (tools, listed)
}

fn added(app: &Repo, flags: &str) -> Vec<String> {
    let added = app.json(&format!("add ../market {flags}"));
    column(&added["skills"], "name").into_iter().map(str::to_owned).collect()
}

#[test]
fn a_plugin_elsewhere_is_pinned_at_the_listed_commit_of_its_own_repository() {
    let app = Repo::project();
    let (tools, listed) = tools(&app);
    tools.write("kit/skills/deep/SKILL.md", skill("deep", "deep v2")).commit();
    market(
        &app,
        json!([
            {"name": "kit", "source": {"source": "git-subdir", "url": "acme/tools", "path": "kit", "sha": listed}},
            {"name": "by-url", "source": {"source": "url", "url": TOOLS, "ref": "main"}},
            {"name": "by-name", "source": {"source": "github", "repo": "acme/tools"}},
        ]),
    );
    app.refuses("add ../market --list", 0).prints(&["kit", "by-url", "github:acme/tools"]);
    app.refuses("add ../market", 2).says(&["`--plugin NAME`"]);
    assert_eq!(added(&app, "--plugin kit"), ["deep"]);
    assert_has(&app.read(AI), &[TOOLS, "path: kit/skills/deep"]);
    assert_has(&app.read(LOCK), &[&listed]);
    assert_eq!(app.ok("run deep"), "deep v1\n");
    app.ok("update");
    assert_eq!(app.ok("run deep"), "deep v2\n");
    for plugin in ["by-url", "by-name"] {
        assert_eq!(added(&app.beside(plugin), &format!("--plugin {plugin}")), ["top"]);
    }
}

#[test]
fn a_plugin_has_the_skills_that_its_entry_and_its_manifest_list() {
    let app = Repo::project();
    let plugins = json!([
        {"name": "near", "source": "near", "skills": "./extra/b"},
        {"name": "shared", "source": "./", "skills": ["./skills/d"]},
        {"name": "lone", "source": "./lone"},
    ]);
    let market = market(&app, plugins);
    for path in [
        "plugins/near/skills/a",
        "plugins/near/extra/b",
        "plugins/near/more/c",
        "skills/d",
        "skills/e",
        "lone",
    ] {
        market.write(&format!("{path}/SKILL.md"), "---\ndescription: Text.\n---\n");
    }
    market
        .write("plugins/near/.claude-plugin/plugin.json", r#"{"name": "near", "skills": "./more"}"#)
        .commit();
    assert_eq!(added(&app, "--plugin near --skill b"), ["b"]);
    assert_eq!(added(&app, "--plugin old"), ["a", "b", "c"]);
    assert_eq!(added(&app, "--plugin shared"), ["d"]);
    assert_eq!(added(&app, "--plugin lone"), ["lone"]);
}

#[test]
fn a_plugin_that_cannot_be_had_is_refused_with_the_cause() {
    let app = Repo::project();
    tools(&app);
    let lost = "1".repeat(40);
    market(
        &app,
        json!([
            {"name": "packaged", "source": {"source": "npm", "package": "x"}},
            {"name": "climber", "source": "./../app"},
            {"name": "stale", "source": {"source": "git-subdir", "url": TOOLS, "path": "kit", "sha": lost}},
            {"name": "fine", "source": {"source": "url", "url": TOOLS}},
        ]),
    );
    app.refuses("add ../market --plugin packaged", 1).says(&["`npm`"]);
    app.refuses("add ../market --plugin climber", 1).says(&["leads out of the repository"]);
    app.refuses("add ../market --plugin gone", 2).says(&["removed"]);
    app.refuses("add ../market --plugin stal", 2).says(&["did you mean `stale`"]);
    let remedy = format!("add {TOOLS} --path kit");
    app.refuses("add ../market --plugin stale", 1).says(&[&format!("`navyk {remedy}`")]);
    app.ok(&remedy);

    let strict = app.beside("strict");
    strict
        .write(CONFIG, "allow: [../market]\n")
        .refuses("add ../market --plugin fine", 1)
        .says(&[TOOLS, "allow"]);
}
