//! Lint of the paths that a skill names.

use super::findings;
use crate::support::*;

fn pack(body: &str) -> Repo {
    let app = Repo::project();
    app.write(
        "skills/a/SKILL.md",
        typed("a", "{engine: {options: [pg, my]}}", &format!("On {{{{ engine }}}}.\n\n{body}")),
    );
    app.write("skills/a/scripts/fill.py", "")
        .write("skills/a/references/pg.md", "")
        .write("scripts/build.sh", "");
    app.write("skills/beside/references/theirs.md", "");
    app
}

fn warnings(app: &Repo) -> Vec<String> {
    findings(app, "lint skills").into_iter().filter(|found| !found.starts_with("nonportable")).collect()
}

#[test]
fn a_file_that_the_agent_is_sent_to_has_to_be_there() {
    for (body, expected) in [
        ("```sh\npython scripts/fil.py x\n```", "missing-file: the skill has no `scripts/fil.py`"),
        ("Read `references/api.md`.", "missing-file: the skill has no `references/api.md`"),
        ("见references/api.md文件", "missing-file: the skill has no `references/api.md`"),
        ("**Reference:** See `assets/a.json`", "missing-file: the skill has no `assets/a.json`"),
        ("Output formats: See references/api.md", "missing-file: the skill has no `references/api.md`"),
        ("Full page: `assets/a.html`", "missing-file: the skill has no `assets/a.html`"),
        ("Read this skill's `references/api.md`.", "missing-file: the skill has no `references/api.md`"),
        (
            "SKILL.md, SKILL.md, SKILL.md, SKILL.md and SKILL.md are short. See references/api.md for more.",
            "missing-file: the skill has no `references/api.md`",
        ),
        ("```python\n# See references/api.md\n```", "missing-file: the skill has no `references/api.md`"),
        ("Run `${CLAUDE_SKILL_DIR}/go.sh`.", "missing-file: the skill has no `${CLAUDE_SKILL_DIR}/go.sh`"),
        ("Read references/{{ engine }}.md.", "missing-file: the skill has no `references/my.md`"),
        ("[references/api.md](references/api.md)", "broken-link: the skill has no `references/api.md`"),
        (
            "[a](../../../home/.gitconfig)",
            "broken-link: `../../../home/.gitconfig` leads out of the repository",
        ),
        ("Open /Users/maria/notes.", "home-path: this is one person's home folder"),
    ] {
        assert_eq!(warnings(&pack(body)), [expected], "{body}");
    }
}

#[test]
fn the_users_files_and_those_to_be_made_raise_nothing() {
    for body in [
        "Run `python scripts/fill.py`, then `scripts/build.sh`, and edit `src/main.rs`.",
        "Create `scripts/new.sh`.\n\n```sh\n./scripts/new.sh\n```",
        "```python\n# scripts/check.py\n```\n\nRun `scripts/check.py`.",
        "```yaml\nrun: ./scripts/deploy.sh\n```\n\nThe logo is `assets/logo.png`.",
        "Run your `scripts/test.sh`, or `scripts/*.py`, or `scripts/step.{n}.py`.",
        "Read `references/routes/<name>.md` and `references/*.md`.",
        "See the guide. The track lands at `assets/bgm.mp3`, and `references/X.md` is any page.",
        "A SKILL.md is short. SKILL.md, SKILL.md, SKILL.md and SKILL.md name `references/api.md`.",
        "See `references/theirs.md` of the skill `beside`.",
        "Follow `references/a.md` in the far-away skill, and the `other` skill's `references/b.md`.",
        "<< if engine == 'pg' >>references/{{ engine }}.md<< endif >>",
        "import a from '../utils/a.js'; /home/user/x, https://example.test/home/maria/x",
    ] {
        assert_eq!(warnings(&pack(body)), [""; 0], "{body}");
    }
}

#[test]
fn reference_files_are_read_unless_git_ignores_them() {
    let app = pack("Go.");
    app.write("skills/a/references/guide.md", "[ok](pg.md)\n\n[near](fill.py)\n")
        .write(".gitignore", "private.md\n");
    app.write("skills/a/private.md", "[x](secret.md)")
        .write("skills/a/templates/readme.md", "[x](CONTRIBUTING.md)");
    assert_eq!(warnings(&app), ["broken-link: the skill has no `fill.py`"]);
    let run = app.navyk("lint skills");
    assert_has(&(run.out + &run.err), &["references/guide.md:3:1", "did you mean `../scripts/fill.py`?"]);
}

#[test]
fn secrets_are_sought_in_every_text_file_that_git_does_not_ignore() {
    let token = format!("T=ghp_{}", "aB3dE5fG7hI9".repeat(3));
    let in_text = ["scripts/a.sh", "references/pg.md", "assets/settings.json"].map(|file| (file, &*token));
    let by_name = [".env", ".envrc", ".env~", "scripts/.env_local"].map(|file| (file, "A=b"));
    for (file, text) in in_text.into_iter().chain(by_name) {
        let (app, path) = (pack(""), format!("skills/a/{file}"));
        app.write("skills/a/.env.example", "A=")
            .write("skills/a/.environment", "")
            .ok("lint --strict skills");
        app.write(&path, text).refuses("lint --strict skills", 1).prints(&["[secret]", &path]);
        app.write(".gitignore", &path).ok("lint --strict skills");
    }
}
