//! `<< include "PATH" >>` puts another file's text into a skill's, before any other tag is read.

use std::sync::Arc;

use super::Skill;
use crate::common::{
    Diagnostic, Error, Location, RelPath, Result, Rule, Span, SpannedText, TextFile, limits, text,
};
use crate::format::input::Input;
use crate::format::template::{Brackets, Template, possible_tags};

/// Gives the file at a path from the repository's root, if there is one.
pub type IncludeReader<'a> = &'a mut dyn FnMut(&RelPath) -> Result<Option<Arc<TextFile>>>;

/// Each include in `text`, with its path as written.
pub fn tags(text: &str) -> impl Iterator<Item = (Span, &str)> {
    let may_have_any = memchr::memmem::find_iter(text.as_bytes(), b"<<")
        .any(|at| text[at + 2..].trim_start_matches([' ', '\t']).starts_with("include"));
    let possible = possible_tags(if may_have_any { text } else { "" });
    possible.filter(|tag| tag.brackets == Brackets::Angle).filter_map(|tag| {
        let quoted = tag.inner.strip_prefix("include")?.trim_start();
        let path = ['"', '\''].into_iter().find_map(|mark| quoted.strip_prefix(mark)?.strip_suffix(mark))?;
        (!path.contains(['<', '"'])).then_some((tag.span, path))
    })
}

/// Every path that the includes in `bytes`, which are those of `file`, may mean. It serves whoever lays out a part of
/// a repository, and does not know yet which folder above the file is the project's root.
pub fn possible_paths(file: &RelPath, bytes: &[u8]) -> Vec<RelPath> {
    let (text, mut paths) = (text::decode(bytes).unwrap_or_default(), vec![]);
    for (_, written) in tags(&text).take(limits::INCLUDES) {
        paths.extend(file.parent().follow(written));
        if let Ok(from_root) = RelPath::parse(written) {
            let roots = file.parent().ancestors().chain([RelPath::default()]);
            paths.extend(roots.filter_map(|root| root.follow(&from_root).ok()));
        }
    }
    paths.retain(|path| !file.lies_in(path));
    paths
}

impl Skill {
    /// Puts the included files into its body. `main` is the path of its own file in its repository.
    pub(crate) fn include(&mut self, main: &RelPath, read: IncludeReader) -> Result<(), Diagnostic> {
        let mut includer =
            Includer { read, inputs: &self.inputs, open: vec![main.clone()], files: vec![], bytes: 0 };
        let source = includer.expand(self.body.source.clone())?;
        self.included = includer.files;
        self.body = Template::parse(source, &self.inputs)?;
        Ok(())
    }

    pub(crate) fn has_includes(&self) -> bool {
        tags(self.body()).next().is_some()
    }
}

struct Includer<'a> {
    read: IncludeReader<'a>,
    inputs: &'a [Input],
    /// The files that are being expanded, outermost first.
    open: Vec<RelPath>,
    /// A file for each include so far.
    files: Vec<Arc<TextFile>>,
    bytes: usize,
}

impl Includer<'_> {
    fn expand(&mut self, source: SpannedText) -> Result<SpannedText, Diagnostic> {
        let mut replacements = vec![];
        for (span, written) in tags(source.text()) {
            if source.text()[..span.start].ends_with('\\') {
                replacements.push((span.start - 1..span.start, String::new()));
                continue;
            }
            let place = Location::new(&source.file, &source.locate(span.clone()));
            let (path, file) = self.find(written).map_err(|error| place.blame(error))?;
            self.files.push(file.clone());
            self.open.push(path);
            let inner = self.expand(SpannedText::verbatim(&file, 0..file.text.len()))?;
            self.open.pop();
            // A block that is not closed is then reported in the file that has it.
            let inner = Template::parse(inner, self.inputs)?.source;
            replacements.push((span, inner.text().strip_suffix('\n').unwrap_or(inner.text()).to_owned()));
        }
        Ok(if replacements.is_empty() { source } else { source.splice(&replacements) })
    }

    /// A path starts from the file that has the tag, or else from the repository's root.
    fn find(&mut self, written: &str) -> Result<(RelPath, Arc<TextFile>)> {
        let here = self.open.last().map(RelPath::parent).unwrap_or_default();
        let near = here.follow(written).map_err(|why| {
            Error::breaking(Rule::UnsafePath, why).hint("copy the file into the repository")
        })?;
        for path in [near].into_iter().chain(RelPath::parse(written)) {
            if let Some(start) = self.open.iter().position(|open| *open == path) {
                let circle: Vec<&str> =
                    self.open[start..].iter().chain([&path]).map(|path| &**path).collect();
                let message = format!("the includes go round in a circle: {}", circle.join(" -> "));
                return Err(Error::breaking(Rule::Cycle, message).hint("remove one of them"));
            }
            if let Some(file) = (self.read)(&path)? {
                self.bytes += file.text.len();
                return self.check_limits().map(|()| (path, file));
            }
        }
        Err(Error::breaking(Rule::MissingInclude, format!("there is no file `{written}` to include"))
            .hint("give its path from this file; a backslash before the tag keeps it as text"))
    }

    fn check_limits(&self) -> Result<()> {
        let message = if self.open.len() > limits::INCLUDE_DEPTH {
            format!("includes are nested deeper than the limit of {} levels", limits::INCLUDE_DEPTH)
        } else if self.files.len() >= limits::INCLUDES {
            format!("the skill has more than the limit of {} includes", limits::INCLUDES)
        } else if self.bytes > limits::FILE {
            format!("the included text is {}", limits::over(limits::FILE))
        } else {
            return Ok(());
        };
        Err(Error::breaking(Rule::TooLarge, message))
    }
}
