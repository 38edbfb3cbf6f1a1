//! The schemas of single values. Their patterns restate the readers' rules, and the tests compare the two.
//!
//! The patterns use no look-around, which some validators lack. The readers trim most values, hence `\s*`.

use serde_json::{Value, json};

/// A control character that trimming does not remove.
const CONTROL: &str = r"[\x00-\x08\x0e-\x1f\x7f]|\S\s*[\t-\r]\s*\S";
/// A part of a path that is git's own folder, after the separator before it.
const GIT_FOLDER: &str = r"(\.[gG][iI][tT]|[gG][iI][tT]~1)[. ]*([/\\]|\s*$)";
const FOLDER_ON_DISK: &str = r"\.\.?|(/|\.\.?[/\\]).*";
const SCHEME: &str = "(https?|ssh|git)://";
const HOST: &str = r"([^/?#\\]*@)?(\[[0-9A-Fa-f:.]+\]|[^-\s/:@?#\\][^\s/:@?#\\]*)";
const PORT: &str = "(:[0-9]{1,5})?";
/// An address that git would take for an option, or that has a `.` or `..` part.
const BAD_ADDRESS: &str = r"^\s*-|^\s*[^\s./][^/]*:(.*/)?\.\.?(/|\s*$)";

/// A pattern for the whole of a value that is one of `forms`.
fn one_of(forms: &[&str]) -> String {
    format!(r"^\s*({})\s*$", forms.join("|"))
}

/// Text in which none of `faults` is found.
fn text_without(description: &str, faults: &[&str]) -> Value {
    let fault = json!({"type": "string", "pattern": faults.join("|")});
    json!({"type": "string", "description": description, "not": fault})
}

/// A name that can be a folder's.
pub fn name(description: &str) -> Value {
    let mut name =
        text_without(description, &[CONTROL, r"[/\\]", r"^[.\s]*$", &format!(r"^\s*{GIT_FOLDER}")]);
    name["maxLength"] = json!(255);
    name
}

/// A path that stays in its repository.
pub fn path(description: &str) -> Value {
    let absolute = r"^\s*([A-Za-z]:)?[/\\]";
    let upwards = r"^\s*(\.[/\\]+)*\.\.([/\\]|\s*$)";
    let only_dots = r"(^|[/\\])\.{3,}([/\\]|$)";
    text_without(description, &[CONTROL, absolute, upwards, only_dots, &format!(r"(^\s*|[/\\]){GIT_FOLDER}")])
}

pub fn repo() -> Value {
    let description = "`org/name` on SourceCraft, a git URL, or a path that starts with `/`, `./` or `../`";
    let short = r"[A-Za-z0-9_][A-Za-z0-9_.-]*/[A-Za-z0-9_.-]+/*";
    let url = format!("{SCHEME}{HOST}{PORT}/+[^/?#@][^?#@]*");
    let over_ssh = format!("{HOST}:/?[^-/:?#@][^?#@]*");
    let mut repo = text_without(description, &[CONTROL, BAD_ADDRESS]);
    repo["pattern"] = json!(one_of(&[FOLDER_ON_DISK, short, &url, "file:///+[^/].*", &over_ssh]));
    repo["if"] = json!({"type": "string", "pattern": r"^\s*github:"});
    repo["then"] = json!({"pattern": one_of(&[&format!("github:{short}")])});
    repo
}

/// An entry of `allow`.
pub fn prefix() -> Value {
    let description = "A host, an organisation, a repository or a folder";
    let url = format!("{SCHEME}{HOST}{PORT}(/[^?#@]*)?");
    let over_ssh = format!("{HOST}:(/?[^-/:?#@][^?#@]*)?");
    let on_host = format!(r"{HOST}\.{HOST}(/[^?#@]*)?");
    let on_sourcecraft = r"[^\s/:?#@][^/:?#@]*(/[^?#@]*)?";
    let pattern = one_of(&[FOLDER_ON_DISK, &url, "file://(/.*)?", &over_ssh, &on_host, on_sourcecraft]);
    let mut prefix = text_without(description, &[r"^\s*[^\s./][^/]*[/:](.*/)?\.\.?(/|\s*$)"]);
    prefix["pattern"] = json!(pattern);
    prefix
}

pub fn reference() -> Value {
    let description = "A branch, a commit or `tag:NAME`; the default branch if empty";
    let part = r"[^\x00-\x20\x7f~^:?*\[\\/.][^\x00-\x20\x7f~^:?*\[\\/]*";
    let like_option = r"^\s*(tag:\s*|refs/(heads|tags)/)?[-+]";
    let mut reference = text_without(description, &[like_option, r"\.\.|@\{|\.lock(/|\s*$)|\.\s*$"]);
    reference["pattern"] = json!(one_of(&["", &format!(r"(tag:\s*)?{part}(/{part})*")]));
    reference
}

/// A whole number from 0 to `most`, which may stand in quotes.
pub fn count(description: &str, most: usize) -> Value {
    let digits = most.to_string();
    let mut forms = vec![digits.clone(), format!("[0-9]{{1,{}}}", digits.len() - 1)];
    // A smaller number with as many digits starts like `most`, and then has a lower digit.
    for (at, digit) in digits.bytes().enumerate().filter(|(_, digit)| *digit > b'0') {
        let (same, lower, rest) = (&digits[..at], char::from(digit - 1), digits.len() - at - 1);
        forms.push(format!("{same}[0-{lower}][0-9]{{{rest}}}"));
    }
    let pattern = one_of(&[&format!(r"\+?0*({})", forms.join("|"))]);
    json!({"type": ["integer", "string"], "description": description, "minimum": 0, "maximum": most, "pattern": pattern})
}

pub fn boolean() -> Value {
    let any_case = |word: &str| word.chars().map(|c| format!("[{c}{}]", c.to_ascii_uppercase())).collect();
    let words: [String; 8] = ["true", "false", "yes", "no", "on", "off", "1", "0"].map(any_case);
    let pattern = one_of(&[&words.join("|")]);
    json!({"type": ["boolean", "integer", "string"], "minimum": 0, "maximum": 1, "pattern": pattern})
}
