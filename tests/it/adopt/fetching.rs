//! Which old files `adopt` asks a host for, and in how many requests.

use std::io::Write;
use std::process::Stdio;

use super::*;

const VERSIONS: usize = 40;
const NAMES: [&str; 3] = ["a", "b", "c"];

/// Each version has changed another line.
fn long_text(name: &str, version: usize) -> String {
    let line = |at| format!("Step {at} of {name} is {}.", if at < version { "new" } else { "old" });
    skill(name, &(0..VERSIONS).map(line).collect::<Vec<_>>().join("\n"))
}

fn edited_once(text: String) -> String {
    text.replacen("Step 5 ", "Ours.\nStep 5 ", 1)
}

fn edited_inside(text: String) -> String {
    edited_once(text).replacen("Step 25 ", "Ours too.\nStep 25 ", 1)
}

fn time_of(version: usize) -> usize {
    1_000_000_000 + 1000 * version
}

/// A project, and a host that has every version of each skill, with a README.md that changes along.
struct Scene {
    app: Repo,
    upstream: Repo,
    forge: Forge,
}

impl Scene {
    fn new() -> Self {
        let app = Repo::project();
        let (upstream, forge) = (app.upstream("up", &[]), Forge::serve(&app));
        let mut stream = String::new();
        for version in 0..VERSIONS {
            stream +=
                &format!("commit refs/heads/main\ncommitter a <a@b> {} +0000\ndata 0\n", time_of(version));
            let texts = NAMES.map(|name| (format!("{name}/SKILL.md"), long_text(name, version)));
            for (path, text) in texts.into_iter().chain([("c/README.md".to_owned(), format!("{version}\n"))])
            {
                stream += &format!("M 644 inline skills/{path}\ndata {}\n{text}\n", text.len());
            }
        }
        let mut git = upstream.program("git");
        let mut git = git.args(["fast-import", "--quiet", "--force"]).stdin(Stdio::piped()).spawn().unwrap();
        git.stdin.take().unwrap().write_all(stream.as_bytes()).unwrap();
        assert!(git.wait().unwrap().success());
        Self { app, upstream, forge }
    }

    /// Locks each skill with the hash of a version, if it has one.
    fn lock(&self, skills: &[(&str, Option<usize>)]) {
        let entry = |&(name, version): &(&str, Option<usize>)| {
            let text = version.map(|version| long_text(name, version));
            let hash =
                text.map(|text| hex::encode(Sha256::digest(format!("SKILL.md\0{}\0{text}", text.len()))));
            (
                name.to_owned(),
                json!({"source": self.forge.url("up"), "sourceType": "git", "computedHash": hash}),
            )
        };
        write_lock(&self.app, skills.iter().map(entry).collect());
    }

    fn put(&self, name: &str, text: String) {
        self.app.write(&format!(".agents/skills/{name}/SKILL.md"), text);
    }

    /// Adopts, and checks the pins. Returns how many blobs each request for blobs was for.
    #[track_caller]
    fn adopt(&self, expected: &[(&str, usize)]) -> Vec<usize> {
        let adopted = self.app.json("adopt");
        let commits = self.upstream.git(&["rev-list", "--reverse", "main"]);
        for &(name, version) in expected {
            assert_eq!(commit_of(&adopted, name), commits.lines().nth(version), "{name}");
        }
        let wants = self.forge.state().wants.clone();
        wants.iter().filter(|ids| !commits.contains(&ids[0])).map(Vec::len).collect()
    }
}

#[test]
fn only_the_pinned_files_are_fetched_where_nothing_is_edited_or_lines_are_appended() {
    let scene = Scene::new();
    scene.put("a", long_text("a", 3));
    scene.put("b", long_text("b", 17) + "\nOurs.\nAnd more.");
    scene.lock(&[("a", Some(3)), ("b", Some(17))]);
    assert_eq!(scene.adopt(&[("a", 3), ("b", 17)]), [2]);
}

#[test]
fn an_edit_in_one_place_is_undone_with_the_help_of_one_other_version() {
    let scene = Scene::new();
    scene.put("a", edited_once(long_text("a", 13)));
    scene.lock(&[("a", Some(13))]);
    assert_eq!(scene.adopt(&[("a", 13)]), [1, 1]);
}

#[test]
fn other_edits_cost_one_version_of_each_open_skill_in_a_request_and_halve_the_history() {
    let scene = Scene::new();
    scene.put("a", edited_inside(long_text("a", 39)));
    scene.put("b", edited_inside(long_text("b", 13)));
    scene.lock(&[("a", Some(39)), ("b", Some(13))]);
    let requests = scene.adopt(&[("a", 39), ("b", 13)]);
    assert!(requests[0] == 2 && requests[1..].iter().all(|&blobs| blobs == 1), "{requests:?}");
    assert!(requests.len() <= 7, "{requests:?}");
}

#[test]
fn the_time_of_the_lock_says_which_version_to_try_first() {
    let scene = Scene::new();
    scene.put("a", edited_inside(long_text("a", 11)));
    scene.lock(&[("a", Some(11)), ("b", Some(9))]);
    scene.app.with_env("GIT_COMMITTER_DATE", &format!("{} +0000", time_of(11) + 500)).save();
    assert_eq!(scene.adopt(&[("a", 11), ("b", 9)]), [2, 1, 1]);
}

#[test]
fn a_hash_that_fits_no_version_does_not_cost_a_request_for_each() {
    let scene = Scene::new();
    scene.lock(&[("a", Some(11))]);
    // The hash is that of another skill.
    scene.app.write(NPX, scene.app.read(NPX).replace(r#""a":"#, r#""b":"#));
    scene.put("b", edited_inside(long_text("b", 11)));
    assert_eq!(scene.adopt(&[("b", 11)]), [1, 1, 1, 1, 1, 1, 1, 1, 8, 16, 8]);
}

#[test]
fn without_a_hash_one_request_brings_the_texts_to_compare_and_no_other_file() {
    let scene = Scene::new();
    scene.put("c", edited_inside(long_text("c", 11)));
    scene.lock(&[("c", None)]);
    // The last request is for the README.md of the pinned version.
    assert_eq!(scene.adopt(&[("c", 11)]), [VERSIONS, 1]);
}

#[test]
fn the_ids_of_unedited_files_rule_versions_out() {
    let app = Repo::project();
    let (upstream, forge) = (app.upstream("up", &[]), Forge::serve(&app));
    // Each version has 64 kB of text that does not compress below half.
    let noise = |version: usize| {
        (0..1000).map(|at| hex::encode(Sha256::digest(format!("{version} {at}")))).collect::<String>()
    };
    let publish = |version| {
        upstream
            .write("skills/a/SKILL.md", text("a", version))
            .write("skills/a/data", noise(version))
            .commit()
    };
    let commits: Vec<String> = (0..8).map(publish).collect();
    app.write(".agents/skills/a/SKILL.md", text("a", 2) + "Ours.\n").write(".agents/skills/a/data", noise(2));
    write_lock(&app, json!({"a": {"source": forge.url("up"), "sourceType": "git"}}));
    assert_eq!(commit_of(&app.json("adopt"), "a"), Some(&*commits[2]));
    assert!((32_000..64_000).contains(&forge.state().bytes_sent), "{}", forge.state().bytes_sent);
}
