//! The wording that messages share: lists, counts and suggestions.

use std::fmt::Display;

use crate::common::escape;
use crate::common::name::fold;

/// Lists longer than this end in a count.
const LISTED: usize = 12;

/// "`a`, `b` or `c`", with `last` as the final joint.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>, last: &str) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| format!("`{item}`")).collect();
    if items.len() > LISTED {
        let rest = items.drain(LISTED - 1..).count();
        items.push(format!("{rest} more"));
    }
    match items.split_last() {
        Some((only, [])) => only.clone(),
        Some((end, rest)) => format!("{} {last} {end}", rest.join(", ")),
        None => String::new(),
    }
}

/// "1 skill", "2 skills".
pub fn count(number: usize, noun: &str) -> String {
    match (number, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{number} {stem}ies"),
        (_, None) => format!("{number} {noun}s"),
    }
}

/// The start of `text`, on one line, for quoting in a message.
pub fn brief(text: &str, characters: usize) -> String {
    let mut start = String::with_capacity(text.len().min(characters));
    // No character has more than four bytes.
    for word in text.split_whitespace() {
        start.extend([if start.is_empty() { "" } else { " " }, word]);
        if start.len() / 4 > characters {
            break;
        }
    }
    if start.len() > characters && start.chars().count() > characters {
        start.truncate(start.char_indices().nth(characters.saturating_sub(1)).map_or(0, |(at, _)| at));
        start.push('…');
    }
    start
}

/// The shell command that adds from `source` with `flags`.
pub fn add_command<'a>(source: &str, flags: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let mut command = format!("navyk add {}", escape::shell_word(source));
    for (flag, value) in flags {
        let joint = if value.starts_with('-') { '=' } else { ' ' };
        command += &format!(" {flag}{joint}{}", escape::shell_word(value));
    }
    command
}

/// The number of slips of the hand between two words, if one could be a slip for the other.
pub fn slips(typed: &str, real: &str) -> Option<usize> {
    if typed.len() > 2 * real.len() + 8 {
        return None;
    }
    let [typed, real] = [typed, real].map(|word| fold(word).replace('_', "-"));
    let allowed = if real.chars().count() < 8 { 1 } else { 2 };
    Some(strsim::osa_distance(&typed, &real)).filter(|&distance| distance <= allowed)
}

/// The one candidate that `typed` is a slip for.
pub fn near_miss<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let mut near: Vec<_> =
        candidates.into_iter().filter_map(|real| Some((slips(typed, real)?, real))).collect();
    near.sort_unstable();
    near.dedup();
    match near[..] {
        [(_, only)] => Some(only),
        [(best, real), (next, _), ..] if best < next => Some(real),
        _ => None,
    }
}

/// The candidates with their likeness to `typed`, from 0 to 1, most alike first.
pub fn by_likeness<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<(f64, &'a str)> {
    let typed = fold(&brief(typed, 128));
    let likeness = |real: &str| strsim::jaro_winkler(&typed, &fold(&brief(real, 128)));
    let mut ranked: Vec<_> = candidates.into_iter().map(|real| (likeness(real), real)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    ranked
}

/// "did you mean `x`?", when a candidate is close to `typed`.
pub fn did_you_mean<'a>(
    typed: &str,
    candidates: impl IntoIterator<Item = &'a str> + Clone,
) -> Option<String> {
    let suggest = |real: &str| Some(format!("did you mean `{real}`?"));
    if let Some(real) = near_miss(typed, candidates.clone()) {
        return suggest(real);
    } else if let Some((0.8.., real)) = by_likeness(typed, candidates.clone()).first() {
        return suggest(real);
    }
    // It may be short for the only candidate that starts as it does.
    let start: String = fold(&brief(typed, 128)).chars().take(3).collect();
    match candidates.into_iter().filter(|real| fold(real).starts_with(&start)).collect::<Vec<_>>()[..] {
        [only] if start.chars().count() == 3 => suggest(only),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_has_one_obvious_target() {
        assert_eq!(near_miss("Alowed_tools", ["allowed-tools", "name"]), Some("allowed-tools"));
        assert_eq!(near_miss("rep", ["repo", "ref"]), None);
        assert_eq!(near_miss("author", ["name", "agent"]), None);
    }

    #[test]
    fn lists_read_as_english() {
        assert_eq!(list(["a", "b", "c"], "or"), "`a`, `b` or `c`");
        assert!(list(0..20, "and").ends_with("`10` and 9 more"));
        assert_eq!(brief("one\n  two three", 8), "one two…");
    }
}
