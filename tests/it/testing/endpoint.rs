//! A chat endpoint on loopback whose behaviour is a function of the prompt.

use std::io::Write;
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::*;

pub enum Reply {
    Text(String),
    Tool(&'static str, Value),
    Status(u16),
    /// The connection is closed in the middle of an answer.
    Crash,
    Stall,
}

pub fn say(text: &str) -> Reply {
    Reply::Text(text.to_owned())
}

/// Whether `prompt` is a judge's, and if so, the answer that it is about.
pub fn judged(prompt: &str) -> Option<&str> {
    Some(prompt.split_once("<answer>\n")?.1.split_once("\n</answer>")?.0)
}

pub struct Endpoint {
    /// The project, pointed at the endpoint.
    pub app: Repo,
    requests: Arc<Mutex<Vec<Value>>>,
}

impl Endpoint {
    /// `behave` gets the last message of each request.
    pub fn serve(app: &Repo, behave: impl Fn(&str) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let app = app.with_env("OPENAI_BASE_URL", &format!("http://{}/v1", listener.local_addr().unwrap()));
        let (requests, behave) = (Arc::new(Mutex::new(vec![])), Arc::new(behave));
        let log = requests.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (log, behave) = (log.clone(), behave.clone());
                std::thread::spawn(move || {
                    let body: Value = serde_json::from_slice(&Request::read(&stream)?.body).unwrap();
                    log.lock().unwrap().push(body.clone());
                    match behave(body["messages"].as_array()?.last()?["content"].as_str()?) {
                        Reply::Stall => std::io::copy(&mut stream, &mut std::io::sink()).ok().map(drop),
                        reply => stream.write_all(response(reply).as_bytes()).ok(),
                    }
                });
            }
        });
        Self { app, requests }
    }

    /// The requests since this was last asked.
    pub fn requests(&self) -> Vec<Value> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }

    pub fn count(&self) -> usize {
        self.requests.lock().unwrap().len()
    }
}

fn response(reply: Reply) -> String {
    let (delta, end) = match reply {
        Reply::Status(code) => return format!("HTTP/1.1 {code} No\r\nConnection: close\r\n\r\n"),
        Reply::Text(text) => (json!({"content": text}), Some("stop")),
        Reply::Tool(name, arguments) => (
            json!({"tool_calls": [{"function": {"name": name, "arguments": arguments}}]}),
            Some("tool_calls"),
        ),
        Reply::Crash | Reply::Stall => (json!({"content": "GOOD"}), None),
    };
    let choice = json!({"choices": [{"delta": delta, "finish_reason": end}]});
    let usage = json!({"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 2}});
    format!("HTTP/1.1 200 OK\r\nConnection: close\r\n\r\ndata: {choice}\n\ndata: {usage}\n\n")
}
