//! Asks the public index of skills on GitHub. Nothing in its answer is trusted.

use std::io;
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::blocking::Client;
use serde::Deserialize;
use serde_json::Value;

use crate::common::{Error, Result, escape, fs, http, limits};

/// Where the index is, unless [`VARIABLE`] says otherwise.
const HOST: &str = "https://skills.sh";
pub const VARIABLE: &str = "SKILLS_API_URL";
/// The longest name of a skill, an owner or a repository, in bytes.
const NAME_LENGTH: usize = 128;

/// A skill that the index lists.
#[derive(Debug, Deserialize)]
pub struct IndexedSkill {
    pub name: String,
    /// `owner/repo` on GitHub.
    pub source: String,
    pub installs: Option<u64>,
}

#[derive(Deserialize)]
struct Answer {
    skills: Vec<Value>,
}

impl IndexedSkill {
    /// Whether it can be shown as it is, and names nothing but a repository on GitHub.
    fn is_sound(&self) -> bool {
        let fits = |text: &str| (1..=NAME_LENGTH).contains(&text.len()) && !text.starts_with('-');
        let is_slug = |part: &str| {
            let has_only_dots = part.chars().all(|c| c == '.');
            fits(part)
                && !has_only_dots
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        self.source.split_once('/').is_some_and(|(owner, repo)| is_slug(owner) && is_slug(repo))
            && fits(&self.name)
            && escape::line(&self.name) == self.name
    }
}

/// Up to `limit` skills for `text`, in the index's order. The whole exchange has to end within `patience`.
pub fn search(host: Option<&str>, text: &str, limit: usize, patience: Duration) -> Result<Vec<IndexedSkill>> {
    let mut url = http::endpoint(host.unwrap_or(HOST), "api/search", VARIABLE)?;
    url.query_pairs_mut().append_pair("q", text).append_pair("limit", &limit.to_string());
    let origin = url.origin().ascii_serialization();
    let late = || Error::environment(format!("{origin} did not answer within {} s", patience.as_secs()));
    let client = http::client(Client::builder().user_agent("navyk"), &url)?;
    let response = client.get(url).timeout(patience).send().map_err(|error| match error {
        _ if error.is_timeout() => late(),
        _ => Error::environment(format!("cannot reach {origin}: {}", http::describe(error))),
    })?;
    let status = response.status();
    log::debug!("{origin} answered {status}");
    if !status.is_success() {
        let hint = (status == StatusCode::TOO_MANY_REQUESTS).then(|| "try again later".to_owned());
        return Err(Error::environment(format!("{origin} answered {status}")).hints(hint));
    }
    let body = fs::read_up_to(response, 0, limits::INDEX_ANSWER).map_err(|cause| match cause {
        _ if is_timeout(&cause) => late(),
        _ => Error::environment(format!("cannot read the answer of {origin}: {cause}")),
    })?;
    let skills = read(&body).ok_or_else(|| {
        Error::environment(format!("{origin} answered in a form that this navyk does not know"))
    })?;
    Ok(skills.into_iter().filter(IndexedSkill::is_sound).take(limit).collect())
}

fn is_timeout(cause: &io::Error) -> bool {
    cause.get_ref().and_then(|inner| inner.downcast_ref()).is_some_and(reqwest::Error::is_timeout)
}

/// One odd row is left out. If every row is odd, the format has changed.
fn read(body: &[u8]) -> Option<Vec<IndexedSkill>> {
    let rows = serde_json::from_slice::<Answer>(body).ok()?.skills;
    let skills: Vec<_> = rows.iter().filter_map(|row| IndexedSkill::deserialize(row).ok()).collect();
    (rows.is_empty() || !skills.is_empty()).then_some(skills)
}
