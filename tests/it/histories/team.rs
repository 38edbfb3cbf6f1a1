//! One team's repositories, and the promises that are checked at each thing that it does.

use std::collections::BTreeSet;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::model::{self, Facts};
use crate::support::*;

pub const SKILLS: [&str; 5] = ["a", "b", "c", "d", "e"];
const SECRET: &str = "s3cret";
const FOLDERS: [&str; 3] = [".sourcecraft", ".claude", ".agents"];

/// How often each thing has happened, so that a test can tell that its histories were not idle.
pub type Counts = std::collections::BTreeMap<&'static str, usize>;

pub struct Team {
    pub app: Repo,
    pub upstream: Repo,
    pub counts: Counts,
    /// Everything that was done, for the message of a failure.
    pub log: Vec<String>,
    rng: TestRng,
    serial: usize,
}

impl Drop for Team {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}\n{}", self.log.join("\n"), self.text(AI));
        }
    }
}

impl Team {
    pub fn new(seed: u64) -> Self {
        let app = Repo::project().with_env("GIT_EDITOR", "true");
        let upstream = app.beside("up");
        let rng = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
        let mut team =
            Self { app, upstream, rng, counts: Counts::new(), log: vec![format!("seed {seed}")], serial: 0 };
        for name in SKILLS {
            let file = |path: &str| format!("skills/{name}/{path}");
            team.upstream
                .write(&file("LICENSE"), "The same\nin every\nskill.\n")
                .write(&file("crlf.txt"), "1\r\n2\r\n");
            team.upstream.script(&file("run.sh"), "echo");
        }
        team.publish(&SKILLS);
        let ignored = team.pick(&["", "", ".claude/\n.agents/\n", ".agents/skills\n"]);
        let attributes = team.pick(&["", "* text=auto\n"]);
        let agents = team.pick(&["claude", "claude,codex"]);
        team.log.push(format!("ignored {ignored:?}, attributes {attributes:?}"));
        team.app.write(".gitignore", format!("{ignored}*.key\n")).write(".gitattributes", attributes);
        team.app.write("src/main.rs", "").write("docs/a.md", "").local("own", skill("own", "Own."));
        team.app.write("../home/.config/git/ignore", ".DS_Store\n");
        team.navyk(&format!("init --agent {agents}")).exits(0);
        team.app.save();
        team.settle_in();
        team
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.random_range(0..choices.len())]
    }

    pub fn count(&mut self, what: &'static str) {
        *self.counts.entry(what).or_default() += 1;
    }

    /// A word that stands nowhere else.
    pub fn fresh(&mut self, kind: &str) -> String {
        self.serial += 1;
        format!("{kind}-{}-", self.serial)
    }

    pub fn publish(&mut self, names: &[&str]) {
        for name in names {
            let version = self.fresh("version");
            let body = format!(
                "{name} {version}\n\nFor {{{{ who }}}}.\n\nOne.\nTwo.\n\nEnd of {version} for {{{{ who }}}}."
            );
            self.upstream.write(&format!("skills/{name}/SKILL.md"), typed(name, "{who: {}}", &body));
            if self.pick(&[true, false]) {
                self.upstream.write(&format!("skills/{name}/mixed.txt"), format!("{version}\r\n2\n"));
            }
        }
        self.upstream.commit();
    }

    fn configure(&mut self, clone: &Repo, cones: &[&[&str]]) {
        let cone = self.pick(cones);
        if !cone.is_empty() {
            clone.git(&[&["sparse-checkout", "set", "--cone", "--sparse-index", "src"], cone].concat());
        } else if self.pick(&[true, false]) {
            clone.git(&["update-index", "--split-index"]);
        }
        self.log.push(format!("  sparse: {cone:?}"));
    }

    fn clone_app(&mut self, name: &str, cones: &[&[&str]]) -> Repo {
        let settings = [
            format!("core.autocrlf={}", self.pick(&["false", "true", "input"])),
            format!("core.fileMode={}", self.pick(&["true", "false"])),
            format!("merge.conflictStyle={}", self.pick(&["merge", "diff3"])),
        ];
        self.log.push(format!("clone {settings:?}"));
        let clone =
            self.app.cloned(name, &settings.iter().flat_map(|setting| ["-c", setting]).collect::<Vec<_>>());
        self.configure(&clone, cones);
        clone
    }

    /// Goes on as another member of the team, in a clone with ways and secrets of its own.
    pub fn settle_in(&mut self) {
        let name = self.fresh("member");
        self.app = self.clone_app(&name, &[&[], &[], &FOLDERS]);
        self.app.write(".git/info/exclude", ".env\n/.sourcecraft/skills/mine\n").local("mine", SECRET);
        for file in [".env", ".DS_Store", "deploy.key"] {
            self.app.write(&format!(".sourcecraft/skills/own/{file}"), SECRET);
        }
    }

    pub fn git(&mut self, line: &str) -> bool {
        let has_succeeded = self.app.git_succeeds(&line.split(' ').collect::<Vec<_>>());
        self.log.push(format!("git {line}: {has_succeeded}"));
        has_succeeded
    }

    pub fn text(&self, path: &str) -> String {
        if self.app.has(path) { self.app.read(path) } else { String::new() }
    }

    pub fn committed(&self, commit: &str, path: &str) -> String {
        let output = self.app.program("git").args(["show", &format!("{commit}:{path}")]).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    }

    /// The words that people have typed into files under `folders`, each with its folder.
    pub fn edits(&self, folders: &[&'static str]) -> BTreeSet<(&'static str, String)> {
        let mut edits = BTreeSet::new();
        for folder in folders {
            for bytes in files_in(&self.app.path.join(folder)).values() {
                let text = String::from_utf8_lossy(bytes).into_owned();
                edits.extend(
                    text.split_whitespace()
                        .filter(|word| word.starts_with("edit-"))
                        .map(|word| (*folder, word.to_owned())),
                );
            }
        }
        edits
    }

    /// Runs navyk where the lock is in no conflict.
    pub fn navyk(&mut self, line: &str) -> Run {
        self.navyk_from(&model::pins(&self.text(LOCK)), line)
    }

    /// Runs navyk, and checks that it reports each pin that is not in `known`, loses no edit and leaks no secret.
    pub fn navyk_from(&mut self, known: &Facts, line: &str) -> Run {
        let (edits, lock) = (self.edits(&FOLDERS), self.text(LOCK));
        let run = self.app.navyk(line);
        let said = format!("{}{}", run.out, run.err);
        self.log.push(format!("navyk {line}: {:?}\n{said}", run.code));
        assert!(matches!(run.code, Some(0..=2)));
        let written = Some(self.text(LOCK)).filter(|now| *now != lock).unwrap_or_default();
        for (name, commit) in
            model::pins(&written).iter().filter(|(name, commit)| known.get(*name) != Some(commit))
        {
            assert_has(&said, &[&commit[..7]]);
            let version = |commit: &str| {
                self.upstream
                    .git(&["show", &format!("{commit}:skills/{name}/SKILL.md")])
                    .lines()
                    .nth(6)
                    .unwrap()
                    .to_owned()
            };
            if known.get(name).is_some_and(|old| version(old) != version(commit)) {
                assert_has(&said, &[&format!("+{}", version(commit))]);
                assert!(!line.starts_with("update ") || line.ends_with(name.as_str()), "`{name}` moved");
                self.count("pins moved");
            }
        }
        assert!(
            line.contains("--force") || edits.is_subset(&self.edits(&FOLDERS)),
            "an edit of {edits:?} is lost"
        );
        assert!(!said.contains(SECRET));
        for (path, bytes) in self.app.files() {
            // A skill that git ignores may be copied into folders that it ignores too.
            let is_ignored_copy =
                path.contains("skills/mine/") && self.app.git_succeeds(&["check-ignore", &path]);
            assert!(
                path.starts_with(".sourcecraft/skills/own/")
                    || is_ignored_copy
                    || !String::from_utf8_lossy(&bytes).contains(SECRET),
                "{path}"
            );
        }
        run
    }

    /// Commits, and returns the gate's verdict, which a fresh clone has to share.
    pub fn commit_and_compare_verdicts(&mut self) -> bool {
        self.app.save();
        let ours = self.navyk(GATE);
        let theirs = self.clone_app("ci", &[&[], &[], &["docs"], &[".sourcecraft"]]).navyk(GATE);
        assert_eq!(ours.code, theirs.code, "in the clone: {}", theirs.err);
        self.count(if ours.code == Some(0) { "gates passed" } else { "gates failed" });
        ours.code == Some(0)
    }
}
