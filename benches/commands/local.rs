//! Projects of many local skills.

use serde_json::json;

use crate::measure::{command, commands, heading};
use crate::support::{CONFIG, Repo};
use crate::{generate, interfaces};

const SKILLS: &str = ".sourcecraft/skills";

pub fn project(skills: usize) -> Repo {
    let app = Repo::project();
    generate::skills(&app, SKILLS, skills, 1, 200);
    app
}

/// Gives each of the first 1,000 skills a routing case, made of the words of its description.
fn routing_cases(app: &Repo, skills: usize) {
    for number in 0..skills.min(1_000) {
        let query = format!("{}for service {number}", generate::prose(number, 60));
        app.write(
            &format!(".sourcecraft/tests/skill-{number}.yaml"),
            format!("routing: [{{query: {query}}}]"),
        );
    }
}

pub fn run() {
    let sizes = [10, 1_000, 10_000];
    let apps = sizes.map(project);
    for app in &apps {
        app.write(CONFIG, "agents: [claude]\n").write("hook.json", json!({"prompt": "~skill-7"}).to_string());
    }
    heading(&["Local skills", "10", "1,000", "10,000"]);
    commands(
        &apps,
        &["run skill-7", "hook", "show skill-7", "run review", "list", "lint", "match review+the+release"],
    );
    commands(
        &apps,
        &[
            "detect",
            "prompt",
            "budget",
            "fleet .",
            "sync",
            "sync --check",
            "set skill-7 --instructions Brief.",
        ],
    );
    command("`sync` into an empty folder", &apps, |_| "sync".to_owned(), |app| app.delete(".claude"));
    let one_file = |app: &Repo| {
        let _ = std::fs::remove_dir_all(app.path.join(SKILLS).join("extra"));
        app.write(&format!("{SKILLS}/extra.md"), "# extra\n\nText.\n");
    };
    command("`convert`", &apps, |_| "convert extra".to_owned(), one_file);
    command("`new`", &apps, |_| "new extra".to_owned(), |app| app.delete(&format!("{SKILLS}/extra")));
    command("`disable`", &apps, |_| "disable skill-7".to_owned(), |app| drop(app.navyk("enable skill-7")));
    command("`enable`", &apps, |_| "enable skill-7".to_owned(), |app| drop(app.navyk("disable skill-7")));
    let export = |_: &Repo| "export pack".to_owned();
    command("`export` into an empty folder", &apps, export, |app| generate::clear(app, &["pack"]));
    apps.iter().for_each(|app| drop(app.ok(&export(app))));
    commands(
        &apps,
        &["export pack --check", "init", "trust", "cache prune", "schema", "completions bash", "man"],
    );
    interfaces::rows(&apps);
    apps.iter().zip(sizes).for_each(|(app, skills)| routing_cases(app, skills));
    command("`test`, a routing case for each of up to 1,000 skills", &apps, |_| "test".to_owned(), |_| {});
    commands(&apps, &["test skill-7"]);
    users_own(sizes);
}

/// As many skills in a user's own set, seen from an empty project.
fn users_own(sizes: [usize; 3]) {
    let apps = sizes.map(|skills| {
        let app = Repo::project();
        generate::skills(&app, "../home/.config/navyk/skills", skills, 1, 200);
        app.ok("sync -g --agent claude");
        app
    });
    for line in ["sync -g", "list", "run skill-7"] {
        command(&format!("`{line}`, with the skills in the user's set"), &apps, |_| line.to_owned(), |_| {});
    }
}
