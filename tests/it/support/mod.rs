//! A machine of one's own for each test: a home, a cache, projects and upstream repositories.

mod forge;
mod http;
mod tls;

pub use forge::{Forge, State};
pub use http::Request;

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;

pub const AI: &str = ".sourcecraft/ai.yaml";
pub const CONFIG: &str = ".sourcecraft/navyk.yaml";
pub const LOCK: &str = ".sourcecraft/ai.lock";

pub const RECORD: &str = ".claude/skills/.navyk.json";
pub const GATE: &str = "sync --locked --check";

/// The variables that programs get from the real machine. Windows needs all of them.
const INHERITED: &[&str] =
    if cfg!(windows) { &["PATH", "PATHEXT", "SYSTEMROOT", "TEMP", "TMP"] } else { &["PATH"] };

const IDENTITY: [&str; 4] = ["-c", "user.name=test", "-c", "user.email=test@example.test"];

/// A valid SKILL.md without inputs.
pub fn skill(name: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: The {name} skill.\n---\n{body}\n")
}

/// A valid SKILL.md with `inputs`, a YAML mapping on one line.
pub fn typed(name: &str, inputs: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: The {name} skill.\nmetadata:\n  inputs: {inputs}\n---\n{body}\n")
}

/// A git repository on a scratch machine.
#[derive(Clone)]
pub struct Repo {
    machine: Arc<TempDir>,
    pub path: PathBuf,
    env: Vec<(String, String)>,
    /// The arguments of a `ulimit` that navyk runs under.
    ulimit: Option<&'static str>,
}

impl Repo {
    /// An empty project on a new machine.
    pub fn project() -> Self {
        let machine = Arc::new(TempDir::new().unwrap());
        let path = dunce::canonicalize(machine.path()).unwrap().join("home");
        fs::create_dir(&path).unwrap();
        Self { machine, path, env: vec![], ulimit: None }.beside("app")
    }

    /// Another repository on the same machine.
    pub fn beside(&self, name: &str) -> Self {
        let repo = Self { path: self.top().join(name), ..self.clone() };
        fs::create_dir_all(&repo.path).unwrap();
        repo.git(&["init", "-qb", "main"]);
        repo
    }

    /// A repository beside this one with a committed `skills/NAME/SKILL.md` for each name.
    pub fn upstream(&self, name: &str, skills: &[&str]) -> Self {
        let upstream = self.beside(name);
        upstream.git(&["config", "uploadpack.allowFilter", "true"]);
        for name in skills {
            upstream.write(&format!("skills/{name}/SKILL.md"), skill(name, &format!("{name} v1")));
        }
        upstream.commit();
        upstream
    }

    /// The folder that holds everything on the machine.
    pub fn top(&self) -> PathBuf {
        dunce::canonicalize(self.machine.path()).unwrap()
    }

    pub fn cache(&self) -> PathBuf {
        self.top().join("cache")
    }

    pub fn drop_cache(&self) {
        fs::remove_dir_all(self.cache()).unwrap();
    }

    /// The same repository, with a variable set for every command.
    pub fn with_env(&self, name: &str, value: &str) -> Self {
        let mut repo = self.clone();
        repo.env.push((name.to_owned(), value.to_owned()));
        repo
    }

    /// The same repository, where navyk runs under `ulimit` with `arguments` if the system has that.
    pub fn under(&self, arguments: &'static str) -> Self {
        Self { ulimit: cfg!(target_os = "linux").then_some(arguments), ..self.clone() }
    }

    pub fn variable(&self, name: &str) -> &str {
        &self.env.iter().rfind(|(known, _)| known == name).unwrap().1
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Writes a local skill.
    pub fn local(&self, name: &str, text: impl AsRef<[u8]>) -> &Self {
        self.write(&format!(".sourcecraft/skills/{name}/SKILL.md"), text)
    }

    #[cfg(unix)]
    pub fn link(&self, path: &str, target: impl AsRef<Path>) -> &Self {
        let path = self.path.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, path).unwrap();
        self
    }

    pub fn delete(&self, path: &str) {
        let path = self.path.join(path);
        fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path.join(path)).unwrap_or_else(|cause| panic!("{path}: {cause}"))
    }

    pub fn has(&self, path: &str) -> bool {
        fs::symlink_metadata(self.path.join(path)).is_ok()
    }

    /// Every file outside `.git`, with its content.
    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        files_in(&self.path)
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.path)
            .env_clear()
            .envs(std::env::vars().filter(|(name, _)| INHERITED.contains(&&*name.to_uppercase())));
        if cfg!(windows) {
            command
                .env("USERPROFILE", self.top().join("home"))
                .env("APPDATA", self.top().join("home").join(".config"));
        }
        command
            .env("HOME", self.top().join("home"))
            .env("NAVYK_CACHE_DIR", self.cache())
            .env("NAVYK_TRUST", self.top())
            .env("GIT_CONFIG_NOSYSTEM", "1");
        // A slip in a test must not reach a real host.
        command.env("GIT_ALLOW_PROTOCOL", "file:http").envs(self.env.clone());
        command
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        let output = self.program("git").args(IDENTITY).args(arguments).output().unwrap();
        assert!(output.status.success(), "git {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Commits everything, and returns the commit's id.
    pub fn commit(&self) -> String {
        self.git(&["add", "-Af"]);
        self.git(&["commit", "-qm", "change", "--allow-empty"]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// Commits what git does not ignore, as people do.
    pub fn save(&self) -> &Self {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", "change", "--allow-empty"]);
        self
    }

    /// Whether a git command that may fail, such as a merge, succeeds.
    pub fn git_succeeds(&self, arguments: &[&str]) -> bool {
        self.program("git").args(IDENTITY).args(arguments).output().unwrap().status.success()
    }

    /// A fresh clone beside this repository, made with `options`, in place of any earlier one of that name.
    pub fn cloned(&self, name: &str, options: &[&str]) -> Self {
        let clone = Self { path: self.top().join(name), ..self.clone() };
        let _ = fs::remove_dir_all(&clone.path);
        self.git(&[&["clone", "-q"], options, &[".", clone.path.to_str().unwrap()]].concat());
        clone
    }

    /// The same for a folder inside it.
    pub fn folder(&self, path: &str) -> Self {
        fs::create_dir_all(self.path.join(path)).unwrap();
        Self { path: self.path.join(path), ..self.clone() }
    }

    /// Writes an executable shell script, and returns its full path.
    #[cfg(unix)]
    pub fn script(&self, path: &str, text: &str) -> String {
        // A file that this process has had open for writing can be busy to a child that another test forks.
        let write =
            ["-c", r#"mkdir -p "$(dirname "$0")" && printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""#];
        let path = self.path.join(path).to_str().unwrap().to_owned();
        assert!(self.program("sh").args(write).args([&path, text]).status().unwrap().success());
        path
    }

    /// Makes git on this machine fetch from `target` in place of `url`.
    pub fn mirror(&self, url: &str, target: &str) {
        self.git(&["config", "--global", "--add", &format!("url.{target}.insteadOf"), url]);
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let navyk = env!("CARGO_BIN_EXE_navyk");
        let mut command = self.program(if self.ulimit.is_some() { "sh" } else { navyk });
        if let Some(limit) = self.ulimit {
            command.args(["-c", &format!("trap '' XFSZ; ulimit {limit} && exec \"$0\" \"$@\""), navyk]);
        }
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn piped(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Run {
        let mut child = self.command(arguments).spawn().unwrap();
        let _ = child.stdin.take().unwrap().write_all(input.as_ref());
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { code: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }

    pub fn args(&self, arguments: &[&str]) -> Run {
        self.piped(arguments, "")
    }

    /// Runs navyk with the words of `line`.
    pub fn navyk(&self, line: &str) -> Run {
        self.args(&line.split_whitespace().collect::<Vec<_>>())
    }

    /// The output of a command that has to succeed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.navyk(line).exits(0).out
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }

    /// Runs a command that has to fail with `code` and leave the project as it was.
    #[track_caller]
    pub fn refuses(&self, line: &str, code: i32) -> Run {
        let before = self.files();
        let run = self.navyk(line).exits(code);
        assert!(before == self.files(), "`{line}` changed the project");
        run
    }
}

/// `path` as navyk writes it into a prompt or a command, on every system.
pub fn slashed(path: &Path) -> String {
    path.to_str().unwrap().replace('\\', "/")
}

/// The `file://` address of `path`.
pub fn file_url(path: &Path) -> String {
    format!("file:///{}", slashed(path).trim_start_matches('/'))
}

pub fn files_in(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .filter_entry(|entry| entry.file_name() != ".git")
        .build();
    let files = entries.flatten().filter(|entry| entry.file_type().unwrap().is_file());
    let relative = |path: &Path| slashed(path.strip_prefix(folder).unwrap());
    files.map(|entry| (relative(entry.path()), fs::read(entry.path()).unwrap())).collect()
}

/// Runs `test` once with upstream reached by its path, and once over HTTP. It gets the project, the
/// upstream repository with `skills`, and upstream's address.
pub fn on_each_transport(skills: &[&str], test: impl Fn(&Repo, &Repo, &str)) {
    for is_served in [false, true] {
        let app = Repo::project();
        let (upstream, forge) = (app.upstream("up", skills), Forge::serve(&app));
        test(&app, &upstream, &if is_served { forge.url("up") } else { "../up".to_owned() });
    }
}

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.out, self.err);
        self
    }

    /// Checks that stderr has each of `phrases`.
    #[track_caller]
    pub fn says(self, phrases: &[&str]) -> Self {
        assert_has(&self.err, phrases);
        self
    }

    /// Checks that stdout has each of `phrases`.
    #[track_caller]
    pub fn prints(self, phrases: &[&str]) -> Self {
        assert_has(&self.out, phrases);
        self
    }
}

#[track_caller]
pub fn assert_has(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no `{phrase}` in:\n{text}");
    }
}

/// The value of `key` in each object of a JSON list.
pub fn column<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap()).collect()
}
