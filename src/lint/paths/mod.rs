//! The rules for the paths that a skill names, in its body and in its other Markdown files.

mod home;
mod intent;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::LintedSkill;
use crate::common::{Diagnostic, RelPath, Rule, Span, SpannedText, TextFile, limits, words};
use crate::format::markdown::Markdown;
use crate::format::marketplace::MANIFESTS;
use crate::format::references::{self, Start, TextPlace};

use crate::format::template::{Tag, TagKind};
use crate::format::{InputType, SKILL_MD};

/// More likeness than this makes a file worth proposing.
const LIKENESS: f64 = 0.85;
/// Proposals cost a comparison with each file, so a text gets only this many.
const PROPOSALS: usize = 50;

pub struct PathChecker<'a> {
    linted: &'a LintedSkill<'a>,
    /// The folder that its paths start from. Like the others here, it starts from the repository's root.
    folder: RelPath,
    /// They spare most questions to the disk.
    files: &'a [RelPath],

    plugin: OnceCell<RelPath>,
}

/// One of the skill's texts.
struct CheckedText<'a> {
    source: &'a SpannedText,
    markdown: &'a Markdown<'a>,
    file: RelPath,
    is_main: bool,
    /// The folders beside the skill whose names it has.
    named_neighbours: OnceCell<Vec<RelPath>>,
}

impl<'a> PathChecker<'a> {
    /// `folder` is the skill's, from the repository's root.
    pub fn new(linted: &'a LintedSkill, folder: RelPath) -> Self {
        Self { linted, folder, files: &linted.listing.files, plugin: OnceCell::new() }
    }

    pub fn check_body(&self) -> Vec<Diagnostic> {
        let main = CheckedText {
            source: &self.linted.skill.body.source,
            markdown: &self.linted.body,
            file: self.folder.join(SKILL_MD),
            is_main: true,
            named_neighbours: OnceCell::new(),
        };
        [self.problems(&main), self.missing_options(&main)].concat()
    }

    /// Checks the `text` of the skill's file `own`, if that is one which an agent follows.
    pub fn check_file(&self, own: &RelPath, text: &Arc<TextFile>) -> Vec<Diagnostic> {
        if !references::is_markdown(own) || intent::is_sample(own) {
            return vec![];
        }
        self.problems(&CheckedText {
            source: &SpannedText::verbatim(text, 0..text.text.len()),
            markdown: &Markdown::new(&text.text),
            file: self.folder.unchecked_child(own),
            is_main: false,
            named_neighbours: OnceCell::new(),
        })
    }
}

impl CheckedText<'_> {
    fn report(&self, span: Span, rule: Rule, message: String) -> Diagnostic {
        self.source.file.report(&self.source.locate(span), rule, message)
    }
}

impl PathChecker<'_> {
    fn exists(&self, path: &RelPath) -> bool {
        let is_listed = path.below(&self.folder).is_some_and(|own| self.files.binary_search(&own).is_ok());
        is_listed || path.under(self.linted.disk.root.path()).exists()
    }

    fn plugin(&self) -> &RelPath {
        let is_plugin =
            |folder: &RelPath| MANIFESTS.iter().any(|manifest| self.exists(&folder.join(manifest)));
        let above_skills = || {
            self.folder
                .ancestors()
                .find(|folder| folder.file_name() == "skills")
                .map(|folder| folder.parent())
        };
        self.plugin
            .get_or_init(|| self.folder.ancestors().find(is_plugin).or_else(above_skills).unwrap_or_default())
    }

    /// Authors count from the file, from a folder of the skill above it, and from the repository's root.
    fn leads_somewhere(&self, text: &CheckedText, path: &str) -> bool {
        let starts = text.file.parent().ancestors().take_while(|folder| folder.lies_in(&self.folder));
        starts.chain([RelPath::default()]).any(|start| self.is_in(&start, path))
    }

    fn is_in(&self, folder: &RelPath, path: &str) -> bool {
        folder.follow(path).is_ok_and(|target| self.exists(&target))
    }

    /// Whether `path` is a file of its plugin, or of a skill beside it that the text names.
    fn is_a_neighbours(&self, text: &CheckedText, path: &str) -> bool {
        let neighbours = text.named_neighbours.get_or_init(|| {
            let parent = self.folder.parent();
            let beside = self.linted.disk.folders_in(&parent);
            let words = text.markdown.text.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c));
            let named: BTreeSet<&str> = words.filter(|word| beside.contains(*word)).collect();
            named.into_iter().filter_map(|name| parent.child(name).ok()).collect()
        });
        neighbours.iter().chain([self.plugin()]).any(|folder| self.is_in(folder, path))
    }

    fn problems(&self, text: &CheckedText) -> Vec<Diagnostic> {
        let is_dead = |target: &str| {
            references::linked_path(target).is_some_and(|path| {
                !self.is_in(&text.file.parent(), &path) && !self.is_in(&RelPath::default(), &path)
            })
        };
        let links = text
            .markdown
            .links(is_dead)
            .into_iter()
            .map(|(span, target)| (span.clone(), &**target, Rule::BrokenLink));
        let named = self
            .missing_paths(text)
            .into_iter()
            .map(|span| (span.clone(), &text.markdown.text[span], Rule::MissingFile));
        let mut found = vec![];
        for (span, written, rule) in links.chain(named) {
            let shown = words::brief(written, 100);
            found.push(
                if rule == Rule::BrokenLink
                    && text.file.parent().follow(written).is_err_and(|_| written.contains("../"))
                {
                    text.report(span, rule, format!("`{shown}` leads out of the repository"))
                        .help("copy the file in, or link to its address")
                } else {
                    let nearest = if found.len() < PROPOSALS { self.nearest(text, written) } else { None };
                    text.report(span, rule, format!("the skill has no `{shown}`"))
                        .help(nearest.unwrap_or("add the file, or correct the path".to_owned()))
                },
            );
        }
        for span in home::home_folders(text.markdown.text) {
            let report = text.report(span, Rule::HomePath, "this is one person's home folder".to_owned());
            found.push(report.help("start the path from the skill's folder, or from `~`"));
        }
        found
    }

    /// The paths outside links that the agent is sent to, and that lead nowhere.
    fn missing_paths(&self, text: &CheckedText) -> Vec<Span> {
        let (markdown, words) = (text.markdown, text.markdown.text);
        let plugin = if words.contains("ROOT") || words.contains('{') { self.plugin() } else { &self.folder };
        let place = TextPlace { file: &text.file, skill: &self.folder, plugin, real: None };
        let mut paths = vec![];
        for reference in place.references(words, |target| self.exists(target)) {
            let written = &words[reference.path.clone()];
            // Other paths that climb are most often imports in an example of code.
            let counts = reference.start != Start::File
                || (references::is_markdown(written) && !self.leads_somewhere(text, written));
            if reference.target.is_none() && counts && references::names_file(words, &reference.path) {
                paths.push(reference.span());
            }
        }
        let is_missing = |path: &Span| {
            let written = &words[path.clone()];
            references::names_file(words, path)
                && !self.leads_somewhere(text, written)
                && !self.is_a_neighbours(text, written)
        };
        paths.extend(
            references::conventional_paths(words).into_iter().filter(is_missing).take(limits::PROBLEMS),
        );
        paths.truncate(limits::PROBLEMS);
        if paths.is_empty() {
            return vec![];
        } else if intent::is_about_skills(words) {
            paths.retain(|path| intent::is_cited(markdown, path));
        } else if intent::works_in_a_clone(words) && self.files.iter().all(|file| file.parent().is_root()) {
            paths.retain(|path| !words[path.clone()].starts_with(|c: char| c.is_alphabetic() || c == '.'));
        }
        let key = |path: &Span| words[path.clone()].trim_start_matches("./");
        let excused: BTreeSet<&str> =
            paths.iter().filter(|path| intent::is_made_or_shown(markdown, path)).map(key).collect();
        let has_scripts = || self.files.iter().any(|file| file.starts_with("scripts/"));
        paths.retain(|path| {
            !excused.contains(key(path))
                && !markdown.is_in_link(path.start)
                && intent::is_sent_to(markdown, path, text.is_main || has_scripts())
        });
        paths
    }

    /// A path such as `references/{{ engine }}.md` needs a file for each option.
    fn missing_options(&self, text: &CheckedText) -> Vec<Diagnostic> {
        let (skill, words, mut found) = (self.linted.skill, text.markdown.text, vec![]);
        let conditions = skill.body.tags.iter().filter(|tag| !matches!(tag.kind, TagKind::Value(_)));
        let tested: BTreeSet<&usize> =
            conditions.filter_map(Tag::expression).flat_map(|test| &test.inputs).collect();
        for tag in skill.body.tags.iter().take(limits::PROBLEMS) {
            let TagKind::Value(expression) = &tag.kind else { continue };
            // Under a condition on the input, some options may never come here.
            let index =
                expression.inputs.first().filter(|index| expression.is_name() && !tested.contains(index));
            let Some(InputType::Choice(options)) =
                index.and_then(|&index| skill.inputs.get(index)).map(|input| &input.kind)
            else {
                continue;
            };
            let span = references::path_around(words, &tag.span);
            let (start, end) = (&words[span.start..tag.span.start], &words[tag.span.end..span.end]);
            let paths: Vec<String> = options
                .iter()
                .take(limits::INPUTS)
                .map(|option| format!("{start}{option}{end}").trim_start_matches('/').to_owned())
                .collect();
            let (there, missing): (Vec<_>, Vec<_>) =
                paths.iter().partition(|path| self.leads_somewhere(text, path));
            let is_own = |path: &&String| self.is_in(&self.folder, path);
            let is_skills = start.starts_with("references/")
                || (!(start.is_empty() && end.is_empty()) && there.iter().any(is_own));
            if is_skills && !missing.is_empty() {
                let message = format!("the skill has no {}", words::list(missing, "or"));
                found.push(
                    text.report(span, Rule::MissingFile, message)
                        .help("add a file for each option, or remove the option"),
                );
            }
        }
        found
    }

    /// Proposes the skill's file that `written` most likely means, by its path from `text`.
    fn nearest(&self, text: &CheckedText, written: &str) -> Option<String> {
        let name = written.split('#').next()?.rsplit('/').next()?;
        let files = self.files.iter().filter(|file| ***file != *SKILL_MD);
        let (likeness, real) = *words::by_likeness(name, files.clone().map(RelPath::file_name)).first()?;
        let file = files.into_iter().find(|file| file.file_name() == real && likeness > LIKENESS)?;
        Some(format!("did you mean `{}`?", references::relative(&text.file.below(&self.folder)?, file)))
    }
}
