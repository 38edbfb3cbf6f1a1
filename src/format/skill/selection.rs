//! The keys that say when a skill is picked and what goes with it.

use crate::common::{Location, RelPath, Rule, SpannedText, limits};
use crate::format::yaml::{self, Node, Reader};

/// When a skill is picked, and what goes with it.
#[derive(Clone, Debug)]
pub struct SelectionKeys {
    /// From 0 to 100; the higher gets the budget first.
    pub priority: u8,
    /// Texts that call for the skill.
    pub patterns: Vec<TriggerPattern>,
    /// What people say when they want it.
    pub phrases: Vec<TriggerPhrases>,
    /// Paths that make the skill specific to a repository. A folder's ends in `/`.
    pub files: Vec<String>,
    /// Tools that the prompt describes.
    pub tools: Vec<ExpectedTool>,
    /// The most bytes that it may take of a system prompt.
    pub max_budget: Option<usize>,
    /// Skills that come with it.
    pub requires: Vec<SkillRef>,
    /// Skills that it runs in order.
    pub chain: Vec<SkillRef>,
    /// What to do when a step fails.
    pub fallback: Option<SpannedText>,
}

/// A regular expression that marks a task as the skill's.
#[derive(Clone, Debug)]
pub struct TriggerPattern {
    /// The expression; case is ignored.
    pub regex: String,
    /// From 0 to 1.
    pub confidence: f64,
    pub location: Location,
}

/// Words and phrases, any of which marks a task as the skill's.
#[derive(Clone, Debug)]
pub struct TriggerPhrases {
    /// The phrases, between commas. Only matching takes them apart, so that loading a skill stays cheap.
    pub list: String,
    /// From 0 to 1.
    pub confidence: f64,
}

/// A tool that a skill expects its agent to have.
#[derive(Clone, Debug)]
pub struct ExpectedTool {
    pub name: String,
    pub description: String,
    /// Its parameters, in YAML's flow style.
    pub parameters: Option<String>,
}

/// A reference to another skill.
#[derive(Clone, Debug)]
pub struct SkillRef {
    pub skill: String,
    /// What to tell the agent at this step.
    pub context: Option<SpannedText>,
    pub location: Location,
}

impl Default for SelectionKeys {
    fn default() -> Self {
        Self {
            priority: 50,
            patterns: vec![],
            phrases: vec![],
            files: vec![],
            tools: vec![],
            max_budget: None,
            requires: vec![],
            chain: vec![],
            fallback: None,
        }
    }
}

impl SelectionKeys {
    pub(crate) const KEYS: &[&str] =
        &["priority", "triggers", "tools", "constraints", "composition", "version", "category"];

    /// The skills that it cannot run without.
    pub(crate) fn steps(&self) -> impl Iterator<Item = &SkillRef> {
        self.chain.iter().chain(&self.requires)
    }

    pub(super) fn read(reader: &mut Reader, node: &Node) -> Self {
        let mut selection = Self::default();
        if let Some(priority) =
            node.get("priority").and_then(|node| reader.number(node, "`priority`", 0..=100))
        {
            selection.priority = priority;
        }
        for trigger in
            node.get("triggers").map(|node| reader.one_or_many(node, "`triggers`")).unwrap_or_default()
        {
            selection.read_trigger(reader, trigger);
        }
        if selection.phrases.iter().map(|phrases| phrases.list.len()).sum::<usize>() > limits::TRIGGER_WORDS {
            let message =
                format!("the triggers' words are over the limit of {} KiB", limits::TRIGGER_WORDS / 1024);
            reader.problems.push(reader.file.report(&node.span, Rule::TooLarge, message));
        }
        let tools = node.get("tools").map(|node| reader.one_or_many(node, "`tools`")).unwrap_or_default();
        selection.tools = tools.iter().filter_map(|tool| read_tool(reader, tool)).collect();
        if let Some(constraints) = node.get("constraints") {
            reader.fields(constraints, "`constraints`", &["max_budget", "requires"]);
            selection.max_budget =
                constraints.get("max_budget").and_then(|node| reader.size(node, "`max_budget`"));
            selection.requires = SkillRef::read_all(reader, constraints.get("requires"), "`requires`");
        }
        if let Some(composition) = node.get("composition") {
            reader.fields(composition, "`composition`", &["chain", "fallback"]);
            selection.chain = SkillRef::read_all(reader, composition.get("chain"), "`chain`");
            selection.fallback =
                composition.get("fallback").and_then(|node| reader.excerpt(node, "`fallback`"));
        }
        selection
    }

    fn read_trigger(&mut self, reader: &mut Reader, node: &Node) {
        if node.is_map()
            && reader.fields(node, "a trigger", &["words", "pattern", "confidence", "files"])
            && node.get("files").or(node.get("words")).is_none()
        {
            reader.required(node, "pattern", "a trigger");
        }
        let confidence =
            node.get("confidence").and_then(|node| reader.number(node, "`confidence`", 0.0..=1.0));
        let confidence = confidence.unwrap_or(0.5);
        if let Some(words) = node.get("words") {
            self.phrases.push(TriggerPhrases { list: reader.texts(words, "`words`").join(", "), confidence });
        }
        if let Some(pattern) = if node.is_map() { node.get("pattern") } else { Some(node) }
            && let Some(regex) = reader.text(pattern, "a pattern")
        {
            let location = reader.locate(&pattern.span);
            self.patterns.push(TriggerPattern { regex: regex.to_owned(), confidence, location });
        }
        for file in node.get("files").map(|node| reader.one_or_many(node, "`files`")).unwrap_or_default() {
            let checked = |text: &str| RelPath::parse(text).map(|_| text.to_owned());
            self.files.extend(reader.parsed(file, "a path", Rule::UnsafePath, checked));
        }
    }
}

fn read_tool(reader: &mut Reader, node: &Node) -> Option<ExpectedTool> {
    let name = if node.is_map() {
        reader.fields(node, "a tool", &["name", "description", "parameters"]);
        reader.required(node, "name", "a tool")?
    } else {
        node
    };
    Some(ExpectedTool {
        name: reader.text(name, "a tool's name")?.to_owned(),
        description: node.get("description").and_then(Node::prose).unwrap_or_default().to_owned(),
        parameters: node.get("parameters").map(yaml::flow),
    })
}

impl SkillRef {
    /// Reads a list of names, or of mappings with `skill` and `context`.
    pub(crate) fn read_all(reader: &mut Reader, node: Option<&Node>, what: &str) -> Vec<Self> {
        let items = node.map(|node| reader.one_or_many(node, what)).unwrap_or_default();
        items.iter().filter_map(|item| Self::read(reader, item)).collect()
    }

    pub(crate) fn read(reader: &mut Reader, node: &Node) -> Option<Self> {
        let name = if node.is_map() {
            if !reader.fields(node, "a step", &["skill", "context"]) {
                return None;
            }
            reader.required(node, "skill", "a step")?
        } else {
            node
        };
        Some(Self {
            skill: reader.text(name, "a skill's name")?.to_owned(),
            context: node.get("context").and_then(|node| reader.excerpt(node, "`context`")),
            location: reader.locate(&name.span),
        })
    }
}
