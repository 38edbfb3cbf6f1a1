//! The same jobs, done in turn by navyk and by each other tool that is installed.

use crate::generate::{self, clear};
use crate::local;
use crate::measure::{Job, NAVYK, medians};
use crate::support::{CONFIG, Forge, Repo};

const MANAGERS: [&str; 3] = ["navyk", "kasetto", "skillcask"];

/// A job, and the milliseconds of each tool at it, navyk's first.
pub struct Race {
    pub job: &'static str,
    pub times: Vec<(&'static str, f64)>,
}

/// `entries` are a tool, its project and its arguments. `prepare` is not timed.
fn race(job: &'static str, entries: &[(&'static str, &Repo, String)], prepare: impl Fn(&str, &Repo)) -> Race {
    let program = |tool| if tool == "navyk" { NAVYK } else { tool };
    let jobs: Vec<_> = entries
        .iter()
        .filter_map(|(tool, app, line)| Some((*tool, app, Job::new(app, program(tool), line)?)))
        .collect();
    let time = |at: usize| {
        let (tool, app, job) = &jobs[at];
        prepare(tool, app);
        job.time()
    };
    Race { job, times: jobs.iter().map(|(tool, ..)| *tool).zip(medians(jobs.len(), time)).collect() }
}

/// Serves what `fill` writes as the tag `v1.0.0` of `acme/NAME`, and as the archive that a code host would offer.
fn publish(machine: &Repo, name: &str, fill: impl Fn(&Repo)) {
    // skillcask passes over a release that is only days old.
    let upstream =
        machine.with_env("GIT_COMMITTER_DATE", "2026-01-01T00:00:00Z").upstream(&format!("acme/{name}"), &[]);
    fill(&upstream);
    upstream.commit();
    upstream.git(&["tag", "v1.0.0"]);
    upstream.git(&["repack", "-adq"]);
    let archive = upstream
        .program("git")
        .args(["archive", "--format=tar.gz", "--prefix=r/", "v1.0.0"])
        .output()
        .unwrap();
    machine.write(&format!("../static/acme/{name}/archive/v1.0.0.tar.gz"), archive.stdout);
}

/// Each manager adds `skills`, or all, to a new project for two agents, with an empty cache.
fn add(job: &'static str, apps: &[Repo; 3], url: &str, skills: &[&str]) -> Race {
    let picks: String = skills.iter().map(|name| format!(" --skill {name}")).collect();
    let subset = if skills.is_empty() { String::new() } else { format!(", skills = {skills:?}") };
    let lines = [
        format!("add {url} --ref tag:v1.0.0{}", if skills.is_empty() { " --all" } else { &picks }),
        format!("add {} --ref v1.0.0{picks}", url.trim_end_matches(".git")),
        "install --max-download 500M --max-unpacked 500M".to_owned(),
    ];
    let reset = |tool: &str, app: &Repo| {
        clear(app, &[&format!("../{tool}-home"), ""]);
        let home = app.top().join(format!("{tool}-home"));
        // This fails if a cache was left there.
        std::fs::create_dir(home).unwrap();
        app.beside(tool);
        match tool {
            "navyk" => app.write(CONFIG, "agents: [claude, codex]\n"),
            "kasetto" => {
                app.write("kasetto.yaml", "scope: project\nagent: [claude-code, codex]\nskills: []\n")
            }
            _ => app.write(
                "skills.toml",
                format!("[skills]\n\"acme/all\" = {{ git = \"{url}\", version = \"v1.0.0\"{subset} }}\n"),
            ),
        };
    };
    let race = race(job, &entries(apps, lines), reset);
    assert_installed(&race, apps, skills.last().unwrap_or(&"skill-17"));
    race
}

fn entries(apps: &[Repo; 3], lines: [impl ToString; 3]) -> Vec<(&'static str, &Repo, String)> {
    MANAGERS
        .into_iter()
        .zip(apps)
        .zip(lines)
        .map(|((tool, app), line)| (tool, app, line.to_string()))
        .collect()
}

fn assert_installed(race: &Race, apps: &[Repo; 3], skill: &str) {
    for (tool, app) in
        MANAGERS.iter().zip(apps).filter(|(tool, _)| race.times.iter().any(|(raced, _)| raced == *tool))
    {
        assert!(app.has(&format!(".claude/skills/{skill}/SKILL.md")), "{tool} did not {}", race.job);
    }
}

fn managers() -> Option<Vec<Race>> {
    let machine = Repo::project();
    let forge = Forge::serve_securely(&machine)?;
    let apps = MANAGERS.map(|tool| {
        let (home, authority) = (machine.top().join(format!("{tool}-home")), machine.path.join("ca.pem"));
        let (home, authority) = (home.to_str().unwrap(), authority.to_str().unwrap());
        let places = [("HOME", home), ("NAVYK_CACHE_DIR", home), ("GIT_ALLOW_PROTOCOL", "https")];
        let trust = ["SSL_CERT_FILE", "GIT_SSL_CAINFO", "SKILLCASK_CA_FILE"].map(|name| (name, authority));
        let quiet = ["DO_NOT_TRACK", "KASETTO_NO_UPDATE_CHECK"].map(|name| (name, "1"));
        places
            .iter()
            .chain(&trust)
            .chain(&quiet)
            .fold(machine.beside(tool), |app, (name, value)| app.with_env(name, value))
    });
    publish(&machine, "pack", |upstream| generate::skills(upstream, "skills", 18, 22, 22_000));
    publish(&machine, "large", |upstream| {
        generate::skills(upstream, "skills", 50, 4, 4000);
        for number in 0..2000 {
            upstream.write(&format!("src/{}/{number}", number % 50), generate::noise(number, 50_000));
        }
    });
    let mut races = vec![
        add("add 1 skill of a 100 MB repository", &apps, &forge.url("acme/large"), &["skill-7"]),
        add(
            "add 3 of 18 skills, cold cache",
            &apps,
            &forge.url("acme/pack"),
            &["skill-0", "skill-1", "skill-2"],
        ),
        add("add all 18, cold cache", &apps, &forge.url("acme/pack"), &[]),
    ];
    for (job, gone) in
        [("restore them, cold cache", 3), ("restore them, warm cache", 2), ("sync with nothing to do", 0)]
    {
        let prepare =
            |tool: &str, app: &Repo| clear(app, &[".claude", ".agents", &format!("../{tool}-home")][..gone]);
        let race = race(job, &entries(&apps, ["sync --locked", "sync", "install --frozen"]), prepare);
        assert_installed(&race, &apps, "skill-17");
        races.push(race);
    }
    races.push(race(
        "list them",
        &entries(&apps, ["list --json", "list --project --json", "status --json"]),
        |_, _| {},
    ));
    Some(races)
}

fn readers() -> Vec<Race> {
    let app = local::project(1000).with_env("DO_NOT_TRACK", "1");
    let listing = ("agent-skills", "list .sourcecraft/skills");
    let jobs: [(_, &[(_, &str)]); 4] = [
        (
            "lint 1,000 local skills",
            &[
                ("navyk", "lint"),
                ("agent-skills", "list .sourcecraft/skills --check"),
                ("agnix", ".sourcecraft/skills"),
            ],
        ),
        ("list 1,000", &[("navyk", "list"), listing]),
        ("match among 1,000, against only listing them", &[("navyk", "match review+the+release"), listing]),
        ("run 1 of 1,000", &[("navyk", "run skill-7"), ("cat", ".sourcecraft/skills/skill-7/SKILL.md")]),
    ];
    let entry = |&(tool, line): &(&'static str, &str)| (tool, &app, line.to_owned());
    jobs.map(|(job, tools)| race(job, &tools.iter().map(entry).collect::<Vec<_>>(), |_, _| {})).into()
}

pub fn run() -> Vec<Race> {
    managers().into_iter().flatten().chain(readers()).collect()
}
