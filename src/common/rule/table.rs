//! The rules. Each comment is the text of `lint --explain`, and of the rule's entry in docs/lint-rules.md.

use super::{Severity, rules};

rules! {
    /// A file or a repository could not be read.
    ///
    /// The cause lies outside the project: the network, access rights, the disk, a missing `git`, or
    /// `--offline` with a cold cache. The message gives the cause. navyk.yaml cannot lower this rule.
    Unavailable = "unavailable", Error;

    /// A skill cannot be used, for a cause that no other rule names.
    ///
    /// The message gives the cause. navyk.yaml cannot lower this rule.
    Unusable = "unusable", Error;

    /// A file is not UTF-8, or UTF-16 with a byte-order mark.
    ///
    /// navyk does not guess encodings. Save the file as UTF-8.
    InvalidEncoding = "invalid-encoding", Error;

    /// A file, a folder or a YAML document is past one of navyk's limits.
    ///
    /// The message names the limit. Move long text into files that the skill links to, and large data out
    /// of the skill.
    TooLarge = "too-large", Error;

    /// A path or a link leads out of the project, or into `.git`, or a file's name would not work on every system.
    ///
    /// A cloned repository must not be able to read other files of the machine into a prompt. Copy the
    /// file into the project, or import it with `source.repo`. Rename a file that differs from another only in
    /// case or Unicode form, or that has the name of a Windows device, such as `aux.md`.
    UnsafePath = "unsafe-path", Error;

    /// A link, an include or a `source.path` leads to a file that git ignores.
    ///
    /// A cloned repository must not be able to read `.env` into a prompt or a copy. Commit the file with
    /// `git add --force`, or remove what points at it.
    IgnoredFile = "ignored-file", Error;

    /// The text is not valid YAML.
    ///
    /// In front matter, navyk loads text that only lacks its quotes, such as `[file] [style]` or `Use when: asked`,
    /// but strict agents drop such a skill. Quote the value; `--fix` does that.
    InvalidYaml = "invalid-yaml", Error;

    /// A YAML mapping has the same key twice.
    ///
    /// Parsers disagree on which one counts. Keep one, or merge the two.
    DuplicateKey = "duplicate-key", Error;

    /// A key that navyk and SourceCraft do not know.
    ///
    /// Ignoring it would silently drop what it was meant to set. Correct the key; `--fix` does that when
    /// there is one obvious match.
    UnknownKey = "unknown-key", Error;

    /// A key has a value of the wrong shape, or a required key is missing.
    ///
    /// The message says what belongs there.
    InvalidValue = "invalid-value", Error;

    /// A `source` names no skill that could exist.
    ///
    /// A source is `name` alone, `path` alone, or `repo` with `path` and an optional `ref`. A `repo` is
    /// `org/name`, a git URL, or a path that starts with `/`, `./` or `../`.
    InvalidSource = "invalid-source", Error;

    /// ai.yaml has two entries with the same source.
    ///
    /// Merge their settings into one entry.
    DuplicateEntry = "duplicate-entry", Error;

    /// A name or a path leads to no skill.
    ///
    /// Correct it, or remove what refers to it. `navyk list --all` shows the names, and
    /// `navyk add SOURCE --list` a repository's paths.
    UnknownSkill = "unknown-skill", Error;

    /// A `ref`, or the commit in ai.lock, is not in its repository.
    ///
    /// Correct the `ref`. If the repository's history was rewritten, `navyk update` moves to what it has now.
    UnknownRef = "unknown-ref", Error;

    /// A `ref` names a commit that is on no branch or tag of its repository.
    ///
    /// Hosts serve the commits of strangers' forks and pull requests under the repository's own address. If you
    /// have reviewed this one, pin it with `navyk update NAME --allow-unlisted`.
    UnlistedCommit = "unlisted-commit", Error;

    /// A source is a repository on disk that you have not let this project read.
    ///
    /// A clone could name any of your other repositories. Run `navyk trust`, or set `NAVYK_TRUST` in CI.
    /// navyk.yaml cannot lower this rule.
    UntrustedSource = "untrusted-source", Error;

    /// A file has the conflict markers of a merge.
    ///
    /// `navyk sync` settles ai.yaml, navyk.yaml, ai.lock and the copies, unless both sides changed the same thing.
    MergeConflict = "merge-conflict", Error;

    /// Two skills have one name, or names that differ only in case or Unicode form.
    ///
    /// They would share one folder. Rename a local one, or import one with `navyk add --as NAME`.
    DuplicateName = "duplicate-name", Error;

    /// A chain, a route, an include or `extends` leads back to itself.
    ///
    /// The message shows the circle. Remove one of its links.
    Cycle = "cycle", Error;

    /// A git source lies outside `allow`.
    ///
    /// A source must lie under a prefix of every `allow` that is set. Use an allowed source, or have the
    /// list extended. navyk.yaml cannot lower this rule.
    SourceNotAllowed = "source-not-allowed", Error;

    /// ai.lock is damaged, or pins content that its commit does not have.
    ///
    /// Restore the file from git. If it pins one name twice, delete one of the two pins.
    InvalidLock = "invalid-lock", Error;

    /// A patch is damaged, reaches outside its skill, or does not fit the version that is pinned.
    ///
    /// The skill does not run, and its copies stay as they are. Correct the patch, or forget it with
    /// `navyk patch NAME --drop`.
    InvalidPatch = "invalid-patch", Error;

    /// A patch and a new version of its skill change the same lines.
    ///
    /// Only `update` reports this, and the skill keeps its pin. Take your change back there, update, and make it again.
    PatchConflict = "patch-conflict", Error;

    /// ai.lock and ai.yaml disagree on what is imported.
    ///
    /// An import that is not locked changes whenever its source does. Run `navyk sync` and commit ai.lock.
    StaleLock = "stale-lock", Warning;

    /// One skill hides another of the same name.
    ///
    /// Local skills beat imports, which beat bundled skills, and among local ones the shallowest wins.
    /// Rename one of them, or remove the one that is not wanted. Hiding an inherited skill, or a bundled one
    /// that ai.yaml does not name, is only a note.
    Shadowed = "shadowed", Warning;

    /// An entry's settings are for a skill that another one hides.
    ///
    /// They do not reach the skill that runs. Put them under `source: {name: NAME}`.
    IgnoredSettings = "ignored-settings", Warning;

    /// A value is set for an input that the skill does not declare.
    ///
    /// The agent never sees it. Correct the name, or move the text to `settings.instructions`.
    UndeclaredInput = "undeclared-input", Error;

    /// A default does not fit its input's type or options.
    ///
    /// `navyk show NAME` lists what each input takes.
    InvalidInput = "invalid-input", Error;

    /// An input has a type that navyk does not know.
    ///
    /// The types are `string`, `bool`, `choice`, `number` and `list`.
    UnknownType = "unknown-type", Error;

    /// A `choice` input has no options.
    ///
    /// List them under `options`, or make the input a `string`.
    MissingOptions = "missing-options", Error;

    /// An `<< if >>` or a `<< for >>` is not closed, or a tag cannot be evaluated.
    ///
    /// Close each `<< if … >>` with `<< endif >>`, and put `<< else >>` after every `<< elif … >>`. A
    /// `<< for ITEM in LIST >>` takes a list input, and ends with `<< endfor >>`. A backslash before a tag keeps it as text.
    InvalidTag = "invalid-tag", Error;

    /// An `<< include >>` names a file that is not there.
    ///
    /// The path starts from the file that has the tag, or else from the repository's root. A backslash before the
    /// tag keeps it as text.
    MissingInclude = "missing-include", Error;

    /// A skill's name breaks the Agent Skills specification.
    ///
    /// A name has 1 to 64 lowercase letters, digits and single hyphens, and neither starts nor ends with a
    /// hyphen. Strict agents skip other skills.
    InvalidName = "invalid-name", Error;

    /// A SKILL.md does not start with front matter.
    ///
    /// navyk loads it, but most agents do not. Start the file with `name` and `description` between two
    /// lines of `---`. Where only comments or blank lines stand above them, `--fix` moves the comments inside.
    MissingFrontMatter = "missing-front-matter", Error;

    /// The front matter has no `name`.
    ///
    /// The Agent Skills specification requires one. Add the folder's name.
    MissingName = "missing-name", Error;

    /// `name` is not the name of the skill's folder.
    ///
    /// navyk goes by the folder, other agents by `name`, and some refuse a skill where the two differ.
    /// Change either.
    NameMismatch = "name-mismatch", Error;

    /// The front matter has no `description`, or one that is not text.
    ///
    /// Agents choose skills by their descriptions. Say what the skill does and when to use it, in one text:
    /// a map of languages works only in navyk.
    MissingDescription = "missing-description", Error;

    /// The description has more than 1,024 characters.
    ///
    /// Agents cut or refuse it. Keep what the skill does and when to use it, and move the rest to the body.
    LongDescription = "long-description", Error;

    /// `compatibility` is not text, or has more than 500 characters.
    ///
    /// Name the requirements in a sentence, and move the details to the body.
    InvalidCompatibility = "invalid-compatibility", Error;

    /// A front matter key is one slip away from a key that agents use.
    ///
    /// Agents ignore it. Correct the key; `--fix` does that.
    MisspelledKey = "misspelled-key", Warning;

    /// A front matter key is neither in the Agent Skills specification nor used by an agent that navyk knows.
    ///
    /// It does no harm here, but the reference validator refuses it. Move it under `metadata`.
    ExtraKey = "extra-key", Note;

    /// A description holds ` #`, where YAML starts a comment.
    ///
    /// Every agent loses the rest of the line. Quote the value; `--fix` does that.
    CutDescription = "cut-description", Warning;

    /// Inputs are declared where, or in a shape that, nothing reads.
    ///
    /// In a SKILL.md they stand under `metadata.inputs`, and each is a mapping: `version: {type: string}`.
    IgnoredInputs = "ignored-inputs", Warning;

    /// A trigger's pattern is not a valid regular expression.
    ///
    /// The syntax is that of Rust's `regex` crate, which has no lookaround and no backreferences.
    InvalidPattern = "invalid-pattern", Error;

    /// A tag compares an input with a value that it can never have.
    ///
    /// That branch is dead. Use one of the options, spelled as declared, and test a bool by its bare name.
    UnknownOption = "unknown-option", Warning;

    /// No tag uses an input.
    ///
    /// navyk lists its value after the text, but other agents drop it. Place it with `{{ name }}`, or remove it.
    UnusedInput = "unused-input", Warning;

    /// Something looks like a tag, but names no declared input, or is a statement such as `{% set %}` or `{% raw %}`.
    ///
    /// It reaches the agent as it stands. Correct the name or declare the input. If it is meant as text, put
    /// it in a code span. A backslash keeps a real tag as text.
    UnknownTag = "unknown-tag", Warning;

    /// A declared input is written `{name}`, or tested in a `{% if name %}` that is not closed or names other variables.
    ///
    /// Neither is filled in. Write `{{ name }}`, which `--fix` does, and end each block with `{% endif %}`.
    WrongPlaceholder = "wrong-placeholder", Warning;

    /// A link in one of the skill's Markdown files leads to no file, or out of the repository.
    ///
    /// The agent will look for it and fail. Add the file, or correct the path, which starts from the file that has it.
    BrokenLink = "broken-link", Warning;

    /// Code or prose sends the agent to a file that the skill does not have.
    ///
    /// That is a path in `scripts/`, `references/` or `assets/`, one that starts with a variable for the skill's
    /// folder, or one with a choice's tag and no file for some option. Add the file, or correct the path. If the
    /// file is the user's, or the agent is to make it, say so in front of the path.
    MissingFile = "missing-file", Warning;

    /// A path leads into one person's home folder.
    ///
    /// It works on no other machine. Start it from the skill's folder, or from `~`.
    HomePath = "home-path", Warning;

    /// An import names something that it will not have.
    ///
    /// That is a path which leads nowhere in its source, a skill that the project lacks, a part of its plugin, or a
    /// file in Git LFS. Run the command that the message gives, or tell its authors. A skill that it only calls by
    /// name is a note.
    IncompleteImport = "incomplete-import", Warning;

    /// A skill's file is called `skill.md`.
    ///
    /// navyk reads it, and its copies have `SKILL.md`. Most agents and installers pass it over. Rename it.
    LowerCaseFile = "lower-case-file", Warning;

    /// A SKILL.md starts with a byte-order mark.
    ///
    /// navyk reads it, and its copies have none. Some agents then find no front matter. Save it as plain UTF-8.
    ByteOrderMark = "byte-order-mark", Note;

    /// `argument-hint` is a list to YAML, as `[file]` is without quotes.
    ///
    /// Some agents drop such a skill. Quote the value; `--fix` does that.
    UnquotedHint = "unquoted-hint", Note;

    /// The body has more than 10,000 tokens, at four bytes each.
    ///
    /// An agent reads all of it on each use. Move reference material to files that the body links to. Above the
    /// 5,000 that the specification advises, it is a note.
    LongBody = "long-body", Warning;

    /// The body is larger than the skill's own `max_budget`.
    ///
    /// `navyk prompt --full` would list the skill without its text. Shorten it, or raise `max_budget`.
    OverBudget = "over-budget", Warning;

    /// The text has bidirectional controls, tag characters or zero-width characters.
    ///
    /// A model reads what a reviewer cannot see. Delete them. Joiners in emoji, and in scripts that need
    /// them, are fine.
    HiddenCharacter = "hidden-character", Warning;

    /// Something looks like an access token or a private key.
    ///
    /// Skills are committed, copied and sent to models. Revoke the secret, and refer to an environment
    /// variable instead. `navyk export` refuses a skill that has one in any of its files, unless this rule is off.
    Secret = "secret", Warning;

    /// The body has a shell line: `!` before a code span, or a code fence opened with `!`.
    ///
    /// OpenCode runs such a command as it loads the skill, without asking, and Claude Code does where it is
    /// permitted. Tell the agent to run the command instead, so that its approvals apply.
    ShellLine = "shell-line", Warning;

    /// Something in the skills folder is no skill.
    ///
    /// A skill is a folder with a SKILL.md, a `NAME.md` that starts with `# name`, or a `NAME.yaml`. Rename it
    /// or move it.
    StrayFile = "stray-file", Warning;

    /// A test case cannot be run.
    ///
    /// It names a file that is not there, or a skill's `evals/evals.json` or trigger list does not have the shape
    /// that `navyk test` reads. The message says what belongs there. In an import this is a warning.
    InvalidCase = "invalid-case", Error;

    /// The repository imports from itself.
    ///
    /// The import runs the locked commit and ignores the working copy. Use `source.path` or `source.name`.
    SelfImport = "self-import", Warning;

    /// An import was not checked, because it is not in the cache and `--offline` is set.
    ///
    /// It fails `--strict`. Lint once with the network. navyk.yaml cannot lower this rule.
    UncheckedImport = "unchecked-import", Warning;

    /// A tag goes beyond SourceCraft's documented `{{ name }}`: it uses `<< >>`, a condition or an expression.
    ///
    /// It works in navyk and in synced copies. SourceCraft's chat may show it as it stands.
    NonportableTag = "nonportable-tag", Note;

    /// An input uses `default`, `number` or `list`, which SourceCraft does not document.
    ///
    /// Its documented types are `string`, `bool` and `choice`, and a default can go in ai.yaml.
    NonportableInput = "nonportable-input", Note;

    /// A source works only in navyk: a URL or a path as `repo`, or a skill that only navyk ships.
    ///
    /// SourceCraft documents `org/repo` imports, and has a catalog of its own.
    NonportableSource = "nonportable-source", Note;

    /// An import has a patch.
    ///
    /// SourceCraft's chat does not apply patches, and so runs the skill as it is upstream.
    NonportablePatch = "nonportable-patch", Note;

    /// A skill is a single file.
    ///
    /// SourceCraft and other agents read only folders. `navyk convert NAME` turns it into one.
    SingleFileSkill = "single-file-skill", Note;

    /// A value in ai.yaml is a number, a bool, a list or nothing to YAML.
    ///
    /// SourceCraft's schema wants strings. Quote it; `--fix` does that for a scalar.
    UnquotedInput = "unquoted-input", Note;
}
