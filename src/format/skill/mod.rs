//! A skill, and the three file forms that it is read from.

mod banner;
pub(crate) mod capabilities;
pub(crate) mod carried;
pub(crate) mod discover;
pub(crate) mod front_matter;
pub(crate) mod hidden;
pub(crate) mod include;
pub(crate) mod licence;
mod selection;
mod unquoted;

pub use capabilities::Capabilities;
pub use selection::{SelectionKeys, SkillRef, TriggerPattern};

use std::sync::Arc;

use crate::common::{
    Diagnostic, Digest, Location, RelPath, Rule, SkillName, SpannedText, TextFile, text, words,
};
use crate::format::input::{self, Input};
use crate::format::template::Template;
use crate::format::yaml::{Node, Reader};
use front_matter::Header;

/// The file that makes a folder a skill.
pub const SKILL_MD: &str = "SKILL.md";
/// What some authors call it. A copy has it as [`SKILL_MD`].
pub(crate) const LOWER_CASE_SKILL_MD: &str = "skill.md";
/// The longest description that the Agent Skills specification allows, in characters.
pub(crate) const DESCRIPTION_LENGTH: usize = 1024;
/// The same for `compatibility`.
pub(crate) const COMPATIBILITY_LENGTH: usize = 500;
/// The specification's keys, then those that Claude Code, Cursor and Copilot read.
pub(crate) const FRONT_MATTER_KEYS: &[&str] = &[
    "name",
    "description",
    "license",
    "compatibility",
    "metadata",
    "allowed-tools",
    "disallowed-tools",
    "argument-hint",
    "arguments",
    "disable-model-invocation",
    "user-invocable",
    "when_to_use",
    "model",
    "effort",
    "context",
    "agent",
    "hooks",
    "paths",
    "shell",
    "version",
];
/// The keys of a YAML skill, apart from those of [`SelectionKeys`].
pub(crate) const YAML_KEYS: &[&str] = &["name", "title", "description", "prompt", "instructions", "inputs"];

/// How a skill is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SkillForm {
    /// `NAME/SKILL.md`
    Folder,
    /// `NAME.md`
    Markdown,
    /// `NAME.yaml` or `NAME.yml`
    Yaml,
}

impl SkillForm {
    pub(crate) const EXTENSIONS: [(&str, Self); 3] =
        [(".md", Self::Markdown), (".yaml", Self::Yaml), (".yml", Self::Yaml)];

    /// The skill's name and form, going by the last part of its path.
    pub(crate) fn of(path: &RelPath) -> (&str, Self) {
        let name = path.file_name();
        let single = Self::EXTENSIONS
            .iter()
            .find_map(|&(extension, form)| Some((name.strip_suffix(extension)?, form)));
        single.filter(|(stem, _)| !stem.is_empty()).unwrap_or((name, Self::Folder))
    }
}

/// A file of a skill.
#[derive(Clone, Debug, PartialEq)]
pub struct FileEntry {
    pub path: RelPath,
    pub digest: Digest,
    pub executable: bool,
}

impl FileEntry {
    /// The entry of a plain file that navyk makes itself.
    pub fn of(path: &'static str, bytes: &[u8]) -> Self {
        Self { path: RelPath::fixed(path), digest: Digest::of(bytes), executable: false }
    }
}

/// A skill as its file describes it, before a repository's settings.
#[derive(Clone, Debug)]
pub struct Skill {
    /// The name that it is called by: its folder's, or its file's stem.
    pub name: SkillName,
    pub title: Option<String>,
    pub description: String,
    pub inputs: Vec<Input>,
    pub selection: SelectionKeys,
    /// Whether it is offered only when named.
    pub manual: bool,
    pub form: SkillForm,
    pub(crate) file: Arc<TextFile>,
    pub(crate) header: Header,
    pub(crate) body: Template,
    /// The files whose text the body has taken in.
    pub(crate) included: Vec<Arc<TextFile>>,
}

impl Skill {
    /// Reads as much as can be read. With any diagnostic, the skill is broken and must not run.
    pub(crate) fn read(name: SkillName, form: SkillForm, file: &Arc<TextFile>) -> (Self, Vec<Diagnostic>) {
        let mut reader = Reader::new(file);
        let (header, body) = match form {
            SkillForm::Yaml => read_yaml(&mut reader),
            _ => front_matter::read(&mut reader),
        };
        let root = &header.root;
        let ours = if form == SkillForm::Yaml { Some(root) } else { root.get("metadata") };
        let get = |key| ours.and_then(|node| node.get(key));
        let (inputs, selection) = if form == SkillForm::Yaml {
            (
                get("inputs").map(|node| input::read_own(&mut reader, node)),
                Some(SelectionKeys::read(&mut reader, root)),
            )
        } else {
            let selection = get("navyk").map(|node| {
                reader.fields(node, "`metadata.navyk`", SelectionKeys::KEYS);
                SelectionKeys::read(&mut reader, node)
            });
            (get("inputs").map(|node| input::read_foreign(&mut reader, node)), selection)
        };
        let (inputs, selection) = (inputs.unwrap_or_default(), selection.unwrap_or_default());
        if form == SkillForm::Yaml
            && reader.problems.is_empty()
            && body.text().trim().is_empty()
            && selection.chain.is_empty()
        {
            let found = file.report(&root.span, Rule::InvalidValue, format!("`{name}` has no text"));
            reader.problems.push(found.help("add `prompt`, or a `composition.chain`"));
        }
        let description = root.get("description").and_then(Node::prose);
        let skill = Self {
            title: get("title").and_then(Node::prose).map(str::to_owned),
            description: description.map_or_else(|| first_paragraph(body.text()), str::to_owned),
            manual: root.get("disable-model-invocation").and_then(Node::text).and_then(text::boolean)
                == Some(true),
            body: Template::parse(body.clone(), &inputs).unwrap_or_else(|found| {
                reader.problems.push(found);
                Template::prose(body)
            }),
            file: file.clone(),
            included: vec![],
            name,
            inputs,
            selection,
            form,
            header,
        };
        (skill, reader.problems)
    }

    /// The `name` in the file, which may differ from the one it is called by.
    pub fn declared_name(&self) -> Option<&str> {
        self.header.root.get("name").and_then(Node::text).map(str::trim)
    }

    /// Whether its authors keep it for their own repository.
    pub(crate) fn is_internal(&self) -> bool {
        let internal = self.header.root.get("metadata").and_then(|metadata| metadata.get("internal"));
        internal.and_then(Node::text).and_then(text::boolean) == Some(true)
    }

    /// The instructions, with their tags unfilled.
    pub fn body(&self) -> &str {
        self.body.source.text()
    }

    /// Each of its texts that reaches an agent as it stands.
    pub(crate) fn texts(&self) -> impl Iterator<Item = &SpannedText> {
        let contexts = self.selection.chain.iter().filter_map(|step| step.context.as_ref());
        std::iter::once(&self.body.source).chain(contexts).chain(&self.selection.fallback)
    }

    /// Its own file, and those that it includes.
    pub(crate) fn text_files(&self) -> impl Iterator<Item = &Arc<TextFile>> {
        std::iter::once(&self.file).chain(&self.included)
    }

    /// The start of its file.
    pub(crate) fn location(&self) -> Location {
        Location::new(&self.file, &self.file.line_at(0))
    }
}

/// A skill's path. One that ends in SKILL.md means the folder.
pub fn parse_skill_path(text: &str) -> Result<RelPath, String> {
    RelPath::parse(text.trim()).map(|path| if path.file_name() == SKILL_MD { path.parent() } else { path })
}

/// The name of a repository's root skill, which has no folder of its own to be named after.
pub(crate) fn root_name(file: &Arc<TextFile>, fallback: &str) -> Result<SkillName, String> {
    declared_name(&file.text).map_or_else(|| SkillName::new(fallback), Ok)
}

/// The name in the front matter of `text`, if that can be a folder's.
pub(crate) fn declared_name(text: &str) -> Option<SkillName> {
    let (header, _) = front_matter::read(&mut Reader::new(&TextFile::new("", text.to_owned())));
    SkillName::new(header.root.get("name")?.text()?.trim()).ok()
}

/// Whether a lone Markdown file means to be a skill.
pub(crate) fn is_markdown_skill(text: &str) -> bool {
    text.trim_start().starts_with("# ") || front_matter::opening(text).is_some()
}

fn read_yaml(reader: &mut Reader) -> (Header, SpannedText) {
    let file = reader.file;
    let header = Header::parse(reader, 0..file.text.len());
    let known = [YAML_KEYS, SelectionKeys::KEYS].concat();
    reader.slips(&header.root, "a YAML skill", &known);
    let mut texts =
        ["prompt", "instructions"].into_iter().filter_map(|key| Some((key, header.root.get(key)?)));
    let body = texts.next().and_then(|(key, node)| reader.excerpt(node, &format!("`{key}`")));
    if let Some((_, second)) = texts.next() {
        let found =
            file.report(&second.span, Rule::InvalidValue, "the skill has both `prompt` and `instructions`");
        reader.problems.push(found.help("they are two names for one key; merge the texts"));
    }
    (header, body.unwrap_or_else(|| SpannedText::verbatim(file, 0..0)))
}

/// The first paragraph that is not a heading, else the first heading.
fn first_paragraph(body: &str) -> String {
    let is_heading = |line: &str| line.trim_start().starts_with('#');
    let mut lines =
        text::lines(body).skip_while(|(_, line)| line.trim().is_empty() || is_heading(line)).peekable();
    let start = lines.peek().map(|(at, _)| *at);
    let end =
        lines.find(|(_, line)| line.trim().is_empty() || is_heading(line)).map_or(body.len(), |(at, _)| at);
    let heading = || body.trim_start().lines().next().unwrap_or_default().trim_start_matches('#');
    words::brief(start.map_or_else(heading, |start| &body[start..end]), DESCRIPTION_LENGTH)
}

#[cfg(test)]
mod tests;
