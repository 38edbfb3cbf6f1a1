//! Every kind of problem that navyk reports, with its stable id and its explanation.

use serde::Serialize;

/// How much a problem matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Works here, but may not elsewhere.
    Note,
    /// Probably not what the author meant.
    Warning,
    /// Wrong.
    Error,
}

impl Severity {
    /// The word for it in messages.
    pub fn word(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

macro_rules! rules {
    ($($(#[doc = $doc:literal])+ $variant:ident = $id:literal, $severity:ident;)+) => {
        /// A kind of problem.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule {
            $($(#[doc = $doc])+ $variant,)+
        }

        impl Rule {
            /// Every rule.
            pub const ALL: &[Rule] = &[$(Rule::$variant,)+];

            /// The stable id.
            pub fn id(self) -> &'static str {
                match self { $(Rule::$variant => $id,)+ }
            }

            /// The severity unless navyk.yaml sets another.
            pub fn severity(self) -> Severity {
                match self { $(Rule::$variant => Severity::$severity,)+ }
            }

            /// What the rule finds, why that matters and what to do, in Markdown.
            pub fn explanation(self) -> String {
                let lines: &[&str] = match self { $(Rule::$variant => &[$($doc,)+],)+ };
                lines.iter().flat_map(|line| [line.strip_prefix(' ').unwrap_or(line), "\n"]).collect()
            }
        }
    };
}

impl Rule {
    /// The rule with this id.
    pub fn from_id(id: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|rule| rule.id() == id)
    }
}

rules! {
    /// A file or a repository could not be read.
    ///
    /// The cause lies outside the project: the network, access rights, the disk, a missing `git`, or
    /// `--offline` with a cold cache. The message gives the cause.
    Unavailable = "unavailable", Error;

    /// A file is not UTF-8, or UTF-16 with a byte-order mark.
    ///
    /// navyk does not guess encodings. Save the file as UTF-8.
    InvalidEncoding = "invalid-encoding", Error;

    /// A file, a folder or a YAML document is past one of navyk's limits.
    ///
    /// The message names the limit. Move long text into files that the skill links to, and large data out
    /// of the skill.
    TooLarge = "too-large", Error;

    /// A path or a link leads out of the project, or into `.git`.
    ///
    /// A cloned repository must not be able to read other files of the machine into a prompt. Copy the
    /// file into the project, or import it with `source.repo`.
    UnsafePath = "unsafe-path", Error;

    /// The text is not valid YAML.
    ///
    /// In front matter, navyk loads a plain value that holds `: ` or starts with `@` as if it were quoted,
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

    /// A name, a path or a ref leads to no skill.
    ///
    /// Correct it, or remove what refers to it. `navyk list --all` shows the names, and
    /// `navyk add SOURCE --list` a repository's paths.
    UnknownSkill = "unknown-skill", Error;

    /// Two skills have one name, or names that differ only in case or Unicode form.
    ///
    /// They would share one folder. Rename a local one, or import one with `navyk add --as NAME`.
    DuplicateName = "duplicate-name", Error;

    /// A chain, a route or `extends` leads back to itself.
    ///
    /// The message shows the circle. Remove one of its links.
    Cycle = "cycle", Error;

    /// A git source lies outside `allow`.
    ///
    /// A source must lie under a prefix of every `allow` that is set. Use an allowed source, or have the
    /// list extended.
    SourceNotAllowed = "source-not-allowed", Error;

    /// ai.lock is damaged, or pins content that its commit does not have.
    ///
    /// Restore the file from git. After a merge conflict, take either side and run `navyk sync`.
    InvalidLock = "invalid-lock", Error;

    /// ai.lock and ai.yaml disagree on what is imported.
    ///
    /// An import that is not locked changes whenever its source does. Run `navyk sync` and commit ai.lock.
    StaleLock = "stale-lock", Warning;

    /// One skill hides another of the same name.
    ///
    /// Local skills beat imports, which beat bundled skills, and among local ones the shallowest wins.
    /// Rename one of them, or remove the one that is not wanted.
    Shadowed = "shadowed", Warning;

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

    /// An `<< if >>` is not closed, or a tag cannot be evaluated.
    ///
    /// Close each `<< if … >>` with `<< endif >>`, and put `<< else >>` after every `<< elif … >>`. A
    /// backslash before a tag keeps it as text.
    InvalidTag = "invalid-tag", Error;

    /// A skill's name breaks the Agent Skills specification.
    ///
    /// A name has 1 to 64 lowercase letters, digits and single hyphens, and neither starts nor ends with a
    /// hyphen. Strict agents skip other skills.
    InvalidName = "invalid-name", Error;
}
