//! Keeps untrusted text from acting on whatever displays it.

use std::borrow::Cow;
use std::fmt::Write;

/// What has to be percent-encoded in the path of a URI.
pub const URI_PATH: &percent_encoding::AsciiSet =
    &percent_encoding::NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// Characters that reorder the text around them.
pub fn is_bidi(character: char) -> bool {
    matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Unicode's tag characters, which spell ASCII that no screen shows.
pub fn is_tag(character: char) -> bool {
    matches!(character, '\u{e0000}'..='\u{e007f}')
}

fn visible<'a>(text: &'a str, kept: &[char]) -> Cow<'a, str> {
    let acts = |c: char| (c.is_control() || is_bidi(c) || is_tag(c)) && !kept.contains(&c);
    if !text.contains(acts) {
        return text.into();
    }
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        if acts(character) {
            let _ = write!(out, "{}", character.escape_default());
        } else {
            out.push(character);
        }
    }
    out.into()
}

/// One line for a terminal or a log, with control characters spelled out.
pub fn line(text: &str) -> Cow<'_, str> {
    inert(visible(text, &[]))
}

/// One word of a shell command. Quoting fails only for a NUL, which no name, path or address has.
pub fn shell_word(text: &str) -> Cow<'_, str> {
    shlex::try_quote(text).unwrap_or_default()
}

/// Several lines for a terminal or a log.
pub fn block(text: &str) -> Cow<'_, str> {
    inert(visible(text, &['\n', '\t']))
}

/// The same JSON, with the characters that JSON may leave bare but a terminal or a log acts on escaped.
pub fn json(text: String) -> String {
    let acts = |c: char| matches!(c, '\u{7f}'..='\u{9f}') || is_bidi(c);
    let spell = |c: char| if acts(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    // The first bytes that those characters have in UTF-8.
    let may_act = memchr::memchr3(0x7f, 0xc2, 0xe2, text.as_bytes()).is_some();
    let text = if may_act && text.contains(acts) { text.chars().map(spell).collect() } else { text };
    if text.contains("##") {
        text.replace("##[", "##\\u005b").replace("##vso[", "##vso\\u005b")
    } else {
        text
    }
}

/// CI runners obey a log line that starts with `::`, and `##[` or `##vso[` anywhere in one.
fn inert(text: Cow<'_, str>) -> Cow<'_, str> {
    let is_command = |line: &str| line.trim_start().starts_with("::");
    if !text.contains("##[") && !text.contains("##vso[") && !text.lines().any(is_command) {
        return text;
    }
    let spelled =
        |line: &str| if is_command(line) { line.replacen("::", "\\::", 1) } else { line.to_owned() };
    let text: String = text.split_inclusive('\n').map(spelled).collect();
    text.replace("##[", "##\\[").replace("##vso[", "##vso\\[").into()
}

/// Masks the credentials of every URL in `text`, byte for byte, so that spans still fit.
pub fn credentials(text: &str) -> Cow<'_, str> {
    let mut out = Cow::from(text);
    for (at, _) in text.match_indices("://") {
        let start = at + 3;
        let url = text[start..].split("://").next().unwrap_or_default();
        let url = url.split(|c: char| c.is_whitespace() || "\"'`".contains(c)).next().unwrap_or_default();
        let mut mask = |from: usize, to: usize| {
            out.to_mut().replace_range(start + from..start + to, &"*".repeat(to - from));
        };
        let authority = url.split('/').next().unwrap_or_default();
        // A password with an unescaped `/` ends the authority early; a port is all digits.
        let cut_short = authority.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
        if let Some(end) = authority.rfind('@').or_else(|| url.find('@').filter(|_| cut_short)) {
            let public_user = text[..at].ends_with("ssh");
            mask(if public_user { url[..end].find(':').map_or(end, |colon| colon + 1) } else { 0 }, end);
        }
        if let Some(token) = url.find("token=") {
            mask(token + "token=".len(), url.len());
        }
    }
    out
}

/// `text` as the content of an XML element.
pub fn xml(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => out += "&amp;",
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '\t' | '\n' => out.push(character),
            // XML has no way to write these, even as references.
            '\0'..='\x1f' | '\u{fffe}' | '\u{ffff}' => out.push(char::REPLACEMENT_CHARACTER),
            _ => out.push(character),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_workflow_commands_stay_text() {
        assert_eq!(line("a\x1b[2J\nb\u{202e}"), "a\\u{1b}[2J\\nb\\u{202e}");
        assert_eq!(block("a\n ::error::x\n##[group]"), "a\n \\::error::x\n##\\[group]");
    }

    #[test]
    fn credentials_are_masked_in_place() {
        assert_eq!(credentials("repo: https://me:s3@h/a@b"), "repo: https://*****@h/a@b");
        assert_eq!(credentials("https://me:a/b@h/x"), "https://******@h/x");
        assert_eq!(credentials("ssh://git@h/x ssh://git:pw@h"), "ssh://git@h/x ssh://git:**@h");
        assert_eq!(credentials("https://h:8/x?private_token=abc"), "https://h:8/x?private_token=***");
    }
}
