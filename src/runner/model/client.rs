//! One request to a chat endpoint, repeated while the endpoint is busy.

use std::io::{BufReader, Read};
use std::time::{Duration, SystemTime};

use reqwest::blocking::Response;
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{StatusCode, Url};
use serde_json::Value;

use super::reply::Reply;
use super::{ModelEvent, ModelListener, ModelOptions, failed, stream};
use crate::common::{Error, Result, http, limits, words};

/// The key of a request that asks for a count of tokens.
pub const USAGE_OPTION: &str = "stream_options";
/// A longer `Retry-After` is a refusal.
const LONGEST_PAUSE: Duration = Duration::from_secs(120);

pub struct ChatClient<'a> {
    http: reqwest::blocking::Client,
    url: Url,
    options: &'a ModelOptions,
}

impl<'a> ChatClient<'a> {
    pub fn new(options: &'a ModelOptions) -> Result<Self> {
        let url = http::endpoint(&options.base_url, "chat/completions", "OPENAI_BASE_URL")?;
        // In the blocking client the timeout is on each wait, not on the whole stream.
        let http = http::client(reqwest::blocking::Client::builder().timeout(options.patience), &url)?;
        Ok(Self { http, url, options })
    }

    /// A strict endpoint may refuse to count tokens. The `request` then stops asking for that.
    pub fn send(&self, request: &mut Value, listener: ModelListener) -> Result<Reply> {
        match self.send_as_is(request, listener) {
            Err(error) if error.details.iter().any(|cause| cause.contains(USAGE_OPTION)) => {
                let removed = request.as_object_mut().and_then(|request| request.shift_remove(USAGE_OPTION));
                removed.ok_or(error).and_then(|_| self.send_as_is(request, listener))
            }
            reply => reply,
        }
    }

    fn send_as_is(&self, request: &Value, listener: ModelListener) -> Result<Reply> {
        let mut attempt = 0;
        loop {
            listener(ModelEvent::Request)?;
            let response = self.post(request)?;
            let status = response.status();
            log::debug!("{} answered {status}", self.url.origin().ascii_serialization());
            if status.is_success() {
                let kind = response.headers().get(CONTENT_TYPE);
                let is_whole = kind.is_some_and(|kind| kind.as_bytes().starts_with(b"application/json"));
                let body = BufReader::new(response.take(limits::ANSWER as u64));
                return stream::read(body, is_whole, self.options.patience, listener);
            }
            let pause = retry_after(&response).unwrap_or(Duration::from_millis(500 << attempt.min(6)));
            if attempt == self.options.retries
                || pause > LONGEST_PAUSE
                || !(status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error())
            {
                return Err(refusal(response));
            }
            listener(ModelEvent::Retry(status.as_u16(), pause))?;
            std::thread::sleep(pause);
            attempt += 1;
        }
    }

    fn post(&self, request: &Value) -> Result<Response> {
        let mut post = self.http.post(self.url.clone()).header(CONTENT_TYPE, "application/json");
        if let Some(key) = &self.options.key {
            post = post.bearer_auth(key);
        }
        let origin = self.url.origin().ascii_serialization();
        post.body(request.to_string()).send().map_err(|error| match error {
            _ if error.is_timeout() && !error.is_connect() => stream::stalled(self.options.patience),
            _ if error.is_builder() => Error::usage("OPENAI_API_KEY cannot be sent in a header"),
            _ => Error::environment(format!("cannot reach {origin}: {}", http::describe(error))),
        })
    }
}

fn retry_after(response: &Response) -> Option<Duration> {
    let value = response.headers().get(RETRY_AFTER)?.to_str().ok()?.trim();
    let seconds = value.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.or_else(|| {
        Some(httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default())
    })
}

fn refusal(response: Response) -> Error {
    let (status, mut body) = (response.status(), vec![]);
    let _ = response.take(1 << 16).read_to_end(&mut body);
    let complaint = serde_json::from_slice(&body).ok().and_then(|body| stream::complaint(&body));
    let cause = complaint.unwrap_or_else(|| String::from_utf8_lossy(&body).into_owned());
    let message = format!("the endpoint answered {status}");
    let details = Some(words::brief(&cause, 1 << 16)).filter(|cause| !cause.is_empty());
    match status.as_u16() {
        401 | 403 => Error::environment(message).hint("check OPENAI_API_KEY"),
        300..=399 | 404 => Error::environment(message)
            .hint("check OPENAI_BASE_URL, which usually ends in `/v1`, and the model's name"),
        400 if cause.contains("tool") => {
            failed(message).hint("`--no-tools` suits models that cannot call tools")
        }
        _ => failed(message),
    }
    .details(details)
}
