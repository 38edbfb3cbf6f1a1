//! Results go to stdout, and everything else to stderr.

use std::cell::RefCell;
use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;

use console::{Alignment, measure_text_width, pad_str, truncate_str};
use serde::Serialize;
use serde_json::Value;

use crate::common::{Error, Result, escape, locked};

/// Writes to stdout. A reader that has gone away is no error.
pub fn print(text: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::environment(format!("cannot write the output: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Prints text that a program takes exactly, and that must not act on a terminal.
pub fn print_exactly(text: &str) -> Result<()> {
    if io::stdout().is_terminal() {
        print(&format!("{}\n", escape::block(text.strip_suffix('\n').unwrap_or(text))))
    } else {
        print(text)
    }
}

thread_local! {
    /// Set while JSON is held back, to become part of a larger result.
    static CAPTURED: RefCell<Option<Value>> = const { RefCell::new(None) };
}

/// Does `work`, and returns the JSON that it would have printed.
pub fn capture_json<T>(work: impl FnOnce() -> T) -> (T, Option<Value>) {
    CAPTURED.set(Some(Value::Null));
    (work(), CAPTURED.take())
}

pub fn json(value: &impl Serialize) -> Result<()> {
    if CAPTURED.with_borrow(Option::is_some) {
        CAPTURED.set(Some(serde_json::to_value(value).unwrap_or_default()));
        return Ok(());
    }
    let text = serde_json::to_string_pretty(value)
        .map_err(|cause| Error::environment(format!("cannot write JSON: {cause}")))?;
    print(&(escape::json(text) + "\n"))
}

/// Writes to stderr, which nothing depends on.
pub fn log(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// One line of news on stderr, as in "   Created .sourcecraft/ai.yaml".
pub fn status(verb: &str, rest: &str) {
    log(&format!("{:>10} {}\n", console::style(verb).for_stderr().green().bold(), escape::line(rest)));
}

static ADVISED_FLAGS: Mutex<String> = Mutex::new(String::new());

/// Sets the flags that point a command at what the running one is about, such as ` -g`.
pub fn advise_with(flags: &str) {
    flags.clone_into(&mut locked(&ADVISED_FLAGS));
}

/// `text`, in which each command that is advised has those flags.
pub fn advice(text: &str) -> String {
    let (flags, mut parts) = (locked(&ADVISED_FLAGS), text.split("`navyk "));
    let mut advice = parts.next().unwrap_or_default().to_owned();
    for command in parts {
        let (verb, rest) = command.split_at(command.find([' ', '`']).unwrap_or(command.len()));
        advice.extend(["`navyk ", verb, if rest.starts_with(" -g") { "" } else { &flags }, rest]);
    }
    advice
}

pub fn note(text: &str) {
    let text = &advice(text);
    log(&format!("{}: {}\n", console::style("note").for_stderr().cyan().bold(), escape::line(text)));
}

/// Untrusted `text` as a table's cell.
pub fn plain(text: &str) -> String {
    escape::line(text).into_owned()
}

pub fn bold(text: &str) -> String {
    console::style(escape::line(text)).bold().to_string()
}

/// The width of the terminal that stdout is, if it is one.
pub fn width() -> Option<usize> {
    console::Term::stdout().size_checked().map(|(_, columns)| columns.into())
}

/// Each of `rows`, whose cells may be styled, as its lined-up first cells and its last one.
fn lined_up(rows: &[Vec<String>]) -> impl Iterator<Item = (String, &str)> {
    let rows = rows.iter().filter_map(|row| row.split_last());
    let mut widths: Vec<usize> = vec![];
    for (_, cells) in rows.clone() {
        widths.resize(widths.len().max(cells.len()), 0);
        widths
            .iter_mut()
            .zip(cells)
            .for_each(|(width, cell)| *width = (*width).max(measure_text_width(cell)));
    }
    rows.map(move |(last, cells)| {
        let filled = cells.iter().zip(&widths).filter(|(_, width)| **width > 0);
        (filled.map(|(cell, width)| pad_str(cell, width + 2, Alignment::Left, None)).collect(), &**last)
    })
}

/// On a terminal the last column is cut to fit.
pub fn table(rows: &[Vec<String>]) -> String {
    let (mut out, limit) = (String::new(), width());
    for (start, last) in lined_up(rows) {
        let line = start + last;
        out += &limit.map_or(line.trim_end().into(), |limit| truncate_str(line.trim_end(), limit, "…"));
        out.push('\n');
    }
    out
}

/// On a terminal the last column goes on in further lines, below the others if there is no room beside them.
pub fn wrapped_table(rows: &[Vec<String>]) -> String {
    let (mut out, limit) = (String::new(), width().unwrap_or(usize::MAX));
    for (mut line, last) in lined_up(rows) {
        let mut column = measure_text_width(&line);
        let indent = if column > limit / 2 { 4 } else { column };
        for word in last.split_inclusive(' ') {
            if column > indent && column + measure_text_width(word.trim_end()) > limit {
                out.extend([line.trim_end(), "\n"]);
                (line, column) = (" ".repeat(indent), indent);
            }
            line += word;
            column += measure_text_width(word);
        }
        out.extend([line.trim_end(), "\n"]);
    }
    out
}
