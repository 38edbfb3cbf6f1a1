//! Finds paths into one person's home folder.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::common::{Span, limits};

static HOMES: LazyLock<[Finder; 3]> = LazyLock::new(|| ["/Users/", "/home/", ":\\Users\\"].map(Finder::new));
/// Placeholders, and the accounts that images and CI machines come with.
const NOBODYS: &[&str] = &[
    "me",
    "you",
    "name",
    "foo",
    "example",
    "alice",
    "bob",
    "john",
    "jane",
    "dev",
    "developer",
    "admin",
    "test",
    "shared",
    "public",
    "default",
    "runner",
    "node",
    "ubuntu",
    "app",
    "vscode",
    "linuxbrew",
    "jovyan",
    "claude",
    "agent",
    "deploy",
    "site",
    "git",
    "nonroot",
];

pub fn home_folders(text: &str) -> impl Iterator<Item = Span> {
    let starts = HOMES
        .iter()
        .flat_map(|home| home.find_iter(text.as_bytes()).map(|at| (at, at + home.needle().len())));
    let owned = starts.filter_map(|(start, name_start)| {
        let rest = &text[name_start..];
        let name = &rest[..rest.find(|c: char| !c.is_alphanumeric() && !"._-".contains(c))?];
        let lower = name.to_lowercase();
        let is_placeholder = NOBODYS.contains(&&*lower)
            || ["user", "your", "xx", ".."].iter().any(|part| lower.contains(part));
        let is_in_address = text[start..].starts_with('/')
            && text[..start].ends_with(|c: char| c.is_alphanumeric() || "}.".contains(c));
        let is_folder = name.len() > 1 && rest[name.len()..].starts_with(['/', '\\']);
        (is_folder && !is_placeholder && !is_in_address).then_some(start..name_start + name.len())
    });
    owned.take(limits::PROBLEMS)
}
