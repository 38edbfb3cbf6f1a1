//! Which parts of a text are code and which are links. It is parsed only once a rule has a suspicion.

use std::cell::OnceCell;

use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::common::{Span, limits};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MarkdownContext {
    Prose,
    /// Between backticks.
    Inline,
    Block,
}

#[derive(Default)]
struct ParsedMarkdown {
    /// In order.
    code: Vec<(Span, MarkdownContext)>,
    links: Vec<(Span, String)>,
}

pub struct Markdown<'a> {
    pub text: &'a str,
    parsed: OnceCell<ParsedMarkdown>,
}

impl<'a> Markdown<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, parsed: OnceCell::new() }
    }

    fn parsed(&self) -> &ParsedMarkdown {
        self.parsed.get_or_init(|| {
            let mut parsed = ParsedMarkdown::default();
            for (event, span) in Parser::new_ext(self.text, Options::ENABLE_FOOTNOTES).into_offset_iter() {
                match event {
                    Event::Code(_) => parsed.code.push((span, MarkdownContext::Inline)),
                    Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock) => {
                        parsed.code.push((span, MarkdownContext::Block))
                    }
                    Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                        parsed.links.push((span, dest_url.into_string()))
                    }
                    _ => {}
                }
            }
            parsed
        })
    }

    pub fn context(&self, offset: usize) -> MarkdownContext {
        let code = &self.parsed().code;
        let next = code.get(code.partition_point(|(span, _)| span.end <= offset));
        next.filter(|(span, _)| span.contains(&offset))
            .map_or(MarkdownContext::Prose, |(_, context)| *context)
    }

    /// The language that the fence around `offset` names. It is empty if there is none.
    pub fn language(&self, offset: usize) -> &str {
        let code = &self.parsed().code;
        let block = code
            .get(code.partition_point(|(span, _)| span.end <= offset))
            .filter(|(span, _)| span.contains(&offset));
        let opening = block
            .and_then(|(span, _)| self.text[span.clone()].lines().next())
            .filter(|line| line.starts_with(['`', '~']));
        opening
            .and_then(|line| line.trim_start_matches(['`', '~']).split_whitespace().next())
            .unwrap_or_default()
    }

    /// Whether `offset` lies in a link, or in its text.
    pub fn is_in_link(&self, offset: usize) -> bool {
        let links = &self.parsed().links;
        links[..links.partition_point(|(span, _)| span.start <= offset)]
            .last()
            .is_some_and(|(span, _)| span.contains(&offset))
    }

    /// The links whose targets `is_suspect`.
    pub fn links(&self, is_suspect: impl Fn(&str) -> bool) -> Vec<&(Span, String)> {
        let roughly = |at: usize| {
            let rest = self.text[at + 1..].strip_prefix(['(', ':'])?.trim_start_matches([' ', '<']);
            rest.split(|c: char| c.is_whitespace() || ")>]".contains(c)).next()
        };
        if !memchr::memchr_iter(b']', self.text.as_bytes()).filter_map(roughly).any(&is_suspect) {
            return vec![];
        }
        self.parsed().links.iter().filter(|(_, target)| is_suspect(target)).take(limits::PROBLEMS).collect()
    }
}
