//! Finds access tokens by the prefixes that their issuers give them, and files of credentials by their names.

use std::sync::{Arc, LazyLock};

use aho_corasick::{AhoCorasick, MatchKind};

use crate::common::{Diagnostic, Location, Rule, TextFile, limits};

/// A prefix, the least number of characters after it, and what it starts.
const KINDS: &[(&str, usize, &str)] = &[
    ("AKIA", 16, "an AWS access key"),
    ("AIza", 35, "a Google API key"),
    ("AQVN", 35, "a Yandex Cloud API key"),
    ("y0_", 50, "a Yandex OAuth token"),
    ("ghp_", 36, "a GitHub token"),
    ("gho_", 36, "a GitHub token"),
    ("ghs_", 36, "a GitHub token"),
    ("github_pat_", 60, "a GitHub token"),
    ("glpat-", 20, "a GitLab token"),
    ("xoxb-", 24, "a Slack token"),
    ("xoxp-", 24, "a Slack token"),
    ("sk_live_", 24, "a Stripe key"),
    ("sk-", 32, "an API key"),
    ("npm_", 36, "an npm token"),
    ("hf_", 34, "a Hugging Face token"),
    ("PRIVATE KEY-----\n", 40, "a private key"),
    // As a string of JSON has it.
    ("PRIVATE KEY-----\\n", 40, "a private key"),
];

/// The files in which tools keep passwords and keys, which need have no prefix.
const CREDENTIALS_FILES: &[&str] = &[
    ".dev.vars",
    ".netrc",
    "_netrc",
    ".pgpass",
    ".pypirc",
    ".git-credentials",
    "id_rsa",
    "id_ecdsa",
    "id_ed25519",
];
const SAMPLE_WORDS: &[&str] = &["example", "sample", "template", "dist"];

/// What documentation writes in place of a real token.
const FILLERS: &[&str] = &["example", "xxxx", "your", "12345", "abcde", "00000", "placeholder", "dummy"];

static PREFIXES: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(KINDS.iter().map(|kind| kind.0)).ok()
});

/// Whether `name` is one of those files, or such as `.env`, `.env.local` or `prod.env`, and no sample of one.
pub fn is_credentials_file(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_env =
        name.strip_prefix(".env").is_some_and(|rest| rest == "rc" || !rest.starts_with(char::is_alphabetic))
            || name.ends_with(".env");
    let is_sample = name.split(['.', '-', '_']).any(|word| SAMPLE_WORDS.contains(&word));
    (is_env && !is_sample) || CREDENTIALS_FILES.contains(&&*name)
}

/// The problem with such a file, which messages call `shown`.
pub fn credentials_file(shown: String) -> Diagnostic {
    let report =
        Location::path(shown).report(Rule::Secret, "a file of this name is where credentials are kept");
    report.help("move it away or have git ignore it; a sample's name can end in `.example`")
}

pub fn check(file: &Arc<TextFile>, found: &mut Vec<Diagnostic>) {
    for hit in PREFIXES.iter().flat_map(|prefixes| prefixes.find_iter(&file.text)) {
        let (_, least, what) = KINDS[hit.pattern()];
        let rest = file.text[hit.end()..].trim_start_matches(' ');
        let is_token = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_+/".contains(byte);
        let length = rest.bytes().take(256).take_while(is_token).count();
        let token = &rest[..length];
        let is_random = token.contains(|c: char| c.is_ascii_uppercase())
            && (token.contains(|c: char| c.is_ascii_digit()) || !token.contains(['-', '_', '/']));
        let starts_word = !file.text[..hit.start()].ends_with(char::is_alphanumeric);
        if found.len() <= limits::PROBLEMS
            && length >= least
            && is_random
            && starts_word
            && !FILLERS.iter().any(|filler| token.to_ascii_lowercase().contains(filler))
        {
            let message = format!("this looks like {what}");
            let report = file.report(&(hit.start()..hit.end() + length), Rule::Secret, message);
            found.push(report.help("revoke it, and refer to an environment variable instead"));
        }
    }
}
