//! The rules for inputs and the tags that place them.

use super::LintedSkill;
use crate::common::{Diagnostic, Rule, Span, limits, words};
use crate::format::markdown::{Markdown, MarkdownContext};
use crate::format::template::{self, Brackets, Keyword, Tag, TagKind};
use crate::format::{Input, InputType, Skill, Template};

struct TaggedText<'a> {
    template: &'a Template,
    markdown: &'a Markdown<'a>,
    inputs: &'a [Input],
    /// Whether `{{ }}` in prose means an input even if none is declared.
    is_native: bool,
}

pub fn check(linted: &LintedSkill, found: &mut Vec<Diagnostic>) {
    let skill = linted.skill;
    let (markdown, is_native) = (&linted.body, linted.is_native);
    let text = TaggedText { template: &skill.body, markdown, inputs: &skill.inputs, is_native };
    // Where an `if` is not closed, no tag has been found.
    if !skill.inputs.is_empty()
        && skill.body.tags.is_empty()
        && Template::parse(skill.body.source.clone(), &skill.inputs).is_err()
    {
        return;
    }
    let misplaced = text.check(found);
    let selection = &skill.selection;
    let is_shared = !selection.chain.is_empty() || !selection.requires.is_empty();
    for (index, input) in skill.inputs.iter().enumerate() {
        let report = |rule, message: String| skill.file.report(&input.span, rule, message);
        if !is_shared && !misplaced.contains(&index) && !uses(&skill.body, index) {
            let unused = report(Rule::UnusedInput, format!("no tag uses the input `{}`", input.name));
            found.push(unused.help(format!("place it with `{{{{ {} }}}}`, or remove it", input.name)));
        }
        if matches!(input.kind, InputType::Number | InputType::List(_)) {
            let message = format!("SourceCraft does not document the type `{}`", input.kind.name());
            found.push(report(Rule::NonportableInput, message).help("use `string`"));
        }
        if input.default.is_some() {
            found.push(
                report(Rule::NonportableInput, "SourceCraft does not document `default`".to_owned())
                    .help("set the default in ai.yaml"),
            );
        }
    }
}

/// An input that the instructions use is not unused, so that problem is taken out of `found`.
pub fn check_instructions(skill: &Skill, template: &Template, found: &mut Vec<Diagnostic>) {
    let used = skill.inputs.iter().enumerate().filter(|(index, _)| uses(template, *index));
    for (_, input) in used {
        found.retain(|found| {
            found.rule != Rule::UnusedInput
                || found.location.span != input.span
                || found.location.file() != skill.file.path
        });
    }
    let markdown = &Markdown::new(template.source.text());
    TaggedText { template, markdown, inputs: &skill.inputs, is_native: true }.check(found);
}

fn uses(template: &Template, input: usize) -> bool {
    template.tags.iter().filter_map(Tag::expression).any(|expression| expression.inputs.contains(&input))
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
}

impl TaggedText<'_> {
    fn report(&self, span: Span, rule: Rule, message: impl Into<String>) -> Diagnostic {
        let source = &self.template.source;
        source.file.report(&source.locate(span), rule, message)
    }

    /// Returns the inputs that were reported as written in a way that is not filled in.
    fn check(&self, found: &mut Vec<Diagnostic>) -> Vec<usize> {
        self.comparisons(found);
        found.extend(self.template.probe(self.inputs));
        let text = self.markdown.text;
        let is_documented = |tag: &&Tag| match &tag.kind {
            TagKind::Value(expression) => expression.is_name() && text[tag.span.clone()].starts_with('{'),
            kind => matches!(kind, TagKind::Escaped),
        };
        if let Some(tag) = self.template.tags.iter().find(|tag| !is_documented(tag)) {
            let message = "SourceCraft documents only `{{ name }}`";
            let report = self.report(tag.span.clone(), Rule::NonportableTag, message);
            found.push(report.help("use plain `{{ name }}` tags if the skill must also run in its chat"));
        }
        self.unknown_statements(found);
        [self.unknown_tags(found), self.placeholders(found)].concat()
    }

    fn comparisons(&self, found: &mut Vec<Diagnostic>) {
        for (tag, expression) in self.template.tags.iter().filter_map(|tag| Some((tag, tag.expression()?))) {
            for (at, value) in expression.comparisons() {
                let Some(input) = self.inputs.get(at) else { continue };
                let help = match &input.kind {
                    InputType::Choice(options) if !value.is_empty() && !options.contains(&value) => {
                        words::did_you_mean(&value, options.iter().map(String::as_str))
                            .unwrap_or_else(|| format!("it is {}", input.kind.expects()))
                    }
                    InputType::Bool => format!("it is a bool: test `{0}` or `not {0}`", input.name),
                    InputType::Number => "it is a number: drop the quotes".to_owned(),
                    _ => continue,
                };
                let message = format!("`{}` is never \"{value}\"", input.name);
                found.push(self.report(tag.span.clone(), Rule::UnknownOption, message).help(help));
            }
        }
    }

    fn is_in_tag(&self, offset: usize) -> bool {
        let tags = &self.template.tags;
        tags.get(tags.partition_point(|tag| tag.span.end <= offset))
            .is_some_and(|tag| tag.span.contains(&offset))
    }

    fn unknown_tags(&self, found: &mut Vec<Diagnostic>) -> Vec<usize> {
        let (text, mut meant) = (self.markdown.text, vec![]);
        for possible in template::possible_tags(text) {
            let (start, is_ours) = (possible.span.start, self.is_in_tag(possible.span.start));
            let name = match possible.keyword() {
                Some(Keyword::If(condition) | Keyword::Elif(condition)) => {
                    condition.trim_start_matches("not ").split([' ', '=', '!']).next()
                }
                Some(Keyword::For(_, list)) => Some(list),
                Some(_) => None,
                None if possible.brackets == Brackets::Percent => None,
                None => possible.inner.split('|').next().map(str::trim),
            };
            // Of `loop.depth` or `user.name`, the first part is what is unknown.
            let name = name.and_then(|name| name.split(['.', '[']).next());
            let Some(name) = name.filter(|name| !is_ours && is_name(name) && !text[..start].ends_with('\\'))
            else {
                continue;
            };
            let near = words::near_miss(name, self.inputs.iter().map(|input| &*input.name));
            let is_spaced = text[start + 2..].starts_with(' ');
            let looks_meant = match possible.brackets {
                Brackets::Angle => is_spaced,
                // A condition on an input has a rule of its own.
                Brackets::Percent
                    if near == Some(name) && !matches!(possible.keyword(), Some(Keyword::For(..))) =>
                {
                    continue;
                }
                Brackets::Curly | Brackets::Percent => {
                    !self.inputs.is_empty() || (self.is_native && is_spaced)
                }
            };
            let is_shown = || match self.markdown.context(start) {
                MarkdownContext::Prose => false,
                MarkdownContext::Inline => near.is_none(),
                MarkdownContext::Block => near.is_none() || possible.brackets != Brackets::Angle,
            };
            if (near.is_some() || looks_meant) && found.len() <= limits::PROBLEMS && !is_shown() {
                let (message, help) = match near {
                    Some(real) if real == name => (
                        "this is no expression of declared inputs".to_owned(),
                        "check its syntax and its other names".to_owned(),
                    ),
                    None if name == "loop" => (
                        "`loop` has nothing of this name here".to_owned(),
                        format!("inside a `for`, there are {}", words::list(template::LOOP_FACTS, "and")),
                    ),
                    Some(real) => (format!("there is no input `{name}`"), format!("did you mean `{real}`?")),
                    None => (
                        format!("there is no input `{name}`"),
                        "declare it under `metadata.inputs`, or put the text in a code span".to_owned(),
                    ),
                };
                meant.extend(self.inputs.iter().position(|input| Some(&*input.name) == near));
                let report = self.report(possible.span, Rule::UnknownTag, message);
                found.push(report.label("this stays as text").help(help));
            }
        }
        meant
    }

    /// Jinja's other statements. In code they are taken for a quotation, but for a `raw` that fails to guard a tag.
    fn unknown_statements(&self, found: &mut Vec<Diagnostic>) {
        if self.inputs.is_empty() {
            return;
        }
        let (text, tags) = (self.markdown.text, &self.template.tags);
        let statements = template::possible_tags(text).filter(|tag| tag.brackets == Brackets::Percent);
        let mut statements = statements.filter(|tag| tag.keyword().is_none()).peekable();
        while let Some(statement) = statements.next().filter(|_| found.len() <= limits::PROBLEMS) {
            let (span, word) = (statement.span, statement.inner.split(' ').next().unwrap_or_default());
            let next_tag = tags.get(tags.partition_point(|tag| tag.span.start < span.end));
            let end = statements.peek().filter(|end| word == "raw" && end.inner == "endraw");
            let guards_tag = next_tag.zip(end).is_some_and(|(tag, end)| tag.span.start < end.span.start);
            let is_prose = self.markdown.context(span.start) == MarkdownContext::Prose;
            if !is_name(word)
                || word.starts_with("end")
                || text[..span.start].ends_with('\\')
                || !(is_prose || guards_tag)
            {
                continue;
            }
            let help = match word {
                "raw" => "the tags in it are filled in; put a backslash before each to keep it as text",
                "include" => "write `<< include \"PATH\" >>`",
                _ => "the statements are `if` and `for`; if it is meant as text, put it in a code span",
            };
            let report = self.report(span, Rule::UnknownTag, format!("navyk has no statement `{word}`"));
            found.push(report.label("this stays as text").help(help));
        }
    }

    fn placeholders(&self, found: &mut Vec<Diagnostic>) -> Vec<usize> {
        let (text, mut meant) = (self.markdown.text, vec![]);
        if self.inputs.is_empty() {
            return meant;
        }
        for start in memchr::memchr_iter(b'{', text.as_bytes()) {
            let Some(length) = text[start + 1..].bytes().take(200).position(|byte| b"{}\n".contains(&byte))
            else {
                continue;
            };
            let (inner, span) = (&text[start + 1..start + 1 + length], start..start + length + 2);
            if text[..start].ends_with(|c: char| c.is_ascii_alphanumeric() || "{$\\".contains(c))
                || !text[span.end - 1..].starts_with('}')
                || self.is_in_tag(start)
            {
                continue;
            }
            let statement = inner.strip_prefix('%').map(|rest| rest.trim_start_matches(['-', ' ']));
            let condition = statement
                .and_then(|statement| statement.strip_prefix("if ").or(statement.strip_prefix("elif ")));
            let name = condition.map_or(Some(inner.trim()), |condition| {
                condition.trim_start_matches("not ").split([' ', '=', '!', '%']).next()
            });
            let Some(index) = self.inputs.iter().position(|input| Some(&*input.name) == name) else {
                continue;
            };
            let name = &self.inputs[index].name;
            // In code or in a path it may be a placeholder for the agent to fill, unless nothing else places the input.
            match self.markdown.context(start) {
                MarkdownContext::Prose if !text[..start].ends_with('/') => {}
                MarkdownContext::Prose | MarkdownContext::Inline
                    if condition.is_none() && !uses(self.template, index) => {}
                _ => continue,
            }
            if found.len() > limits::PROBLEMS {
                break;
            }
            meant.push(index);
            let message = format!("`{}` is not filled in", &text[span.clone()]);
            let report = self.report(span, Rule::WrongPlaceholder, message);
            let (tag, is_placed) = (format!("{{{{ {name} }}}}"), !report.location.span.is_empty());
            found.push(match condition {
                Some(_) => {
                    report.help("name only declared inputs, and end every such block with `{% endif %}`")
                }
                None => report.help(format!("write `{tag}`")).fix(is_placed.then_some(tag)),
            });
        }
        meant
    }
}
