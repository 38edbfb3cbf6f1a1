//! Results go to stdout, and everything else to stderr.

use std::io::{self, IsTerminal, Write};

use serde::Serialize;

use crate::error::{Error, Result};
use crate::escape;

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

pub fn json(value: &impl Serialize) -> Result<()> {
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

pub fn note(text: &str) {
    log(&format!("{}: {}\n", console::style("note").for_stderr().cyan().bold(), escape::line(text)));
}

/// The width of the terminal that stdout is, if it is one.
pub fn width() -> Option<usize> {
    console::Term::stdout().size_checked().map(|(_, columns)| columns.into())
}

/// Lines up `rows`, whose cells may be styled. On a terminal the last column is cut to fit.
pub fn table(rows: &[Vec<String>]) -> String {
    let mut widths: Vec<usize> = vec![];
    for row in rows {
        widths.resize(widths.len().max(row.len()), 0);
        for (width, cell) in widths.iter_mut().zip(&row[..row.len().saturating_sub(1)]) {
            *width = (*width).max(console::measure_text_width(cell));
        }
    }
    let (mut out, limit) = (String::new(), width());
    for row in rows {
        let padded = |(cell, width): (&String, &usize)| {
            if *width == 0 {
                cell.clone()
            } else {
                console::pad_str(cell, *width + 2, console::Alignment::Left, None).into_owned()
            }
        };
        let line: String = row.iter().zip(&widths).map(padded).collect();
        match limit {
            Some(limit) => out += &console::truncate_str(line.trim_end(), limit, "…"),
            None => out += line.trim_end(),
        }
        out.push('\n');
    }
    out
}
