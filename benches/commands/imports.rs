//! Projects that import many skills from one repository, and one skill from each of many.

use std::time::Duration;

use serde_json::{Map, json};

use crate::measure::{command, commands, heading};
use crate::support::{AI, CONFIG, Forge, LOCK, Repo};
use crate::{generate, interfaces};

/// The rows that both tables have. `url` is where a project's `skill-0` comes from.
fn rows(apps: &[Repo], url: impl Fn(&Repo) -> String) {
    command("`sync --locked`, cold cache", apps, |_| "sync --locked".to_owned(), Repo::drop_cache);
    commands(apps, &["sync", "run skill-0", "list", "lint", "update --check"]);
    let add = |app: &Repo| format!("add {} --skill skill-0", url(app));
    command("`remove`", apps, |_| "remove skill-0".to_owned(), |app| drop(app.ok(&add(app))));
    command("`add` one more", apps, add, |app| drop(app.navyk("remove skill-0")));
}

pub fn many_skills() {
    let apps = [(); 3].map(|()| Repo::project());
    let forges = apps.each_ref().map(Forge::serve);
    for (app, count) in apps.iter().zip([10, 1_000, 10_000]) {
        let upstream = app.upstream("up", &[]);
        generate::skills(&upstream, "skills", count, 1, 200);
        upstream.commit();
        upstream.git(&["repack", "-adq"]);
    }
    let url = |app: &Repo| forges[apps.iter().position(|other| other.path == app.path).unwrap()].url("up");
    let reset = |app: &Repo| {
        app.write(AI, "skills:\n").write(CONFIG, "agents: [claude]\n");
        generate::clear(app, &[LOCK, ".claude", "../cache"]);
    };
    heading(&["Skills imported from one repository", "10", "1,000", "10,000"]);
    command("`add --all`, cold cache", &apps, |app| format!("add {} --all", url(app)), reset);
    apps.iter().for_each(|app| drop(app.ok(&format!("add {} --all", url(app)))));
    rows(&apps, url);
    command("`add --list`", &apps, |app| format!("add {} --list", url(app)), |_| {});
    commands(&apps, &["search review+the+release"]);
    interfaces::rows(&apps);
    reviews(&apps, url);
    adoption(&apps, url);
}

/// Every skill is installed as `npx skills` leaves it.
fn adoption(apps: &[Repo], url: impl Fn(&Repo) -> String) {
    let install = |app: &Repo| {
        generate::clear(app, &[".sourcecraft", ".claude", "../cache"]);
        let (upstream, mut skills) = (app.folder("../up"), Map::new());
        for path in upstream.git(&["ls-files"]).lines() {
            app.write(&format!(".claude/{path}"), upstream.read(path));
            if let Some(folder) = path.strip_suffix("/SKILL.md") {
                let entry = json!({"source": url(app), "sourceType": "git", "skillPath": path});
                skills.insert(folder.replace("skills/", ""), entry);
            }
        }
        app.write("skills-lock.json", json!({"version": 1, "skills": skills}).to_string());
        app.write(CONFIG, "agents: [claude]\n");
    };
    command("`adopt`, cold cache", apps, |_| "adopt".to_owned(), install);
    assert!(apps.iter().all(|app| app.read(LOCK).contains("name: skill-7\n")));
}

/// The rows of `audit`, `diff` and `patch`, beside the check that they are held against.
fn reviews(apps: &[Repo], url: impl Fn(&Repo) -> String) {
    for app in apps {
        app.ok(&format!("add {} --all", url(app)));
        app.save();
    }
    commands(apps, &["sync --check", "audit", "diff"]);
    for app in apps {
        let upstream = app.folder("../up");
        for path in upstream.git(&["ls-files", "*/SKILL.md"]).lines() {
            upstream.write(path, upstream.read(path) + "\nOne more line.\n");
        }
        upstream.commit();
    }
    let undo = |app: &Repo| drop(app.git(&["checkout", "-q", "."]));
    command("`update`, every skill changed", apps, |_| "update --stat".to_owned(), undo);
    apps.iter().for_each(|app| drop(app.ok("update --stat")));
    command("`diff`, every skill changed", apps, |_| "diff".to_owned(), |_| {});
    let copy = ".claude/skills/skill-0/SKILL.md";
    let edit = |app: &Repo| {
        app.write(copy, app.read(copy) + "Ours.\n");
    };
    command("`patch`", apps, |_| "patch skill-0".to_owned(), edit);
}

pub fn many_hosts() {
    let machine = Repo::project();
    let forge = Forge::serve(&machine);
    let entry = |number: usize| {
        let (name, upstream) = (format!("skill-{number}"), machine.upstream(&format!("up{number}"), &[]));
        upstream
            .write(&format!("{name}/SKILL.md"), crate::support::skill(&name, &generate::prose(number, 4500)))
            .commit();
        format!("- source: {{repo: '{}', path: {name}}}\n", forge.url(&format!("up{number}")))
    };
    let entries: Vec<String> = (0..30).map(entry).collect();
    let apps = [1, 30].map(|count| {
        let app = machine.beside(&format!("app{count}"));
        app.write(AI, format!("skills:\n{}", entries[..count].concat()))
            .write(CONFIG, "agents: [claude]\n")
            .ok("sync");
        app
    });
    forge.state().latency = Duration::from_millis(50);
    heading(&["Repositories, with 50 ms added to each request", "1", "30"]);
    rows(&apps, |_| forge.url("up0"));
}
