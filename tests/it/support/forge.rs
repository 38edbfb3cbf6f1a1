//! A git host on loopback, which serves every repository of a machine through `git http-backend`.

use std::io::{self, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use super::{Repo, Request};

#[derive(Default)]
pub struct State {
    /// Conversations that git has opened.
    pub rounds: usize,
    pub requests: usize,
    pub bytes_sent: usize,
    /// Hangs up halfway through its answers to these requests.
    pub cuts: std::ops::Range<usize>,
    /// Answers 503.
    pub is_down: bool,
    /// Accepts requests and never answers.
    pub stalls: bool,
    /// Speaks only git's first protocol.
    pub is_old: bool,
    /// The `Authorization` header that it insists on.
    pub authorization: Option<&'static str>,
    /// Waits this long before each answer.
    pub latency: std::time::Duration,
    pub has_ended: bool,
}

pub struct Forge {
    port: u16,
    state: Arc<Mutex<State>>,
}

impl Forge {
    pub fn serve(machine: &Repo) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let forge = Self { port: listener.local_addr().unwrap().port(), state: Arc::default() };
        let (state, machine) = (forge.state.clone(), machine.clone());
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !state.lock().unwrap().has_ended) {
                let (state, machine) = (state.clone(), machine.clone());
                thread::spawn(move || answer(&stream, &machine, &state));
            }
        });
        forge
    }

    pub fn url(&self, repo: &str) -> String {
        format!("http://127.0.0.1:{}/{repo}.git", self.port)
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

impl Drop for Forge {
    fn drop(&mut self) {
        self.state().has_ended = true;
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

fn answer(mut stream: &TcpStream, machine: &Repo, state: &Mutex<State>) -> io::Result<()> {
    let Some(request) = Request::read(stream) else { return Ok(()) };
    let (method, target, body, header) =
        (&*request.method, &*request.target, &request.body, |name| request.header(name));
    let (stalls, is_down, is_old, authorization, is_cut) = {
        let mut state = state.lock().unwrap();
        state.rounds += usize::from(method == "GET");
        state.requests += 1;
        (state.stalls, state.is_down, state.is_old, state.authorization, state.cuts.contains(&state.requests))
    };
    let latency = state.lock().unwrap().latency;
    thread::sleep(latency);
    let reply = if stalls {
        return io::copy(&mut stream, &mut io::sink()).map(drop);
    } else if is_down {
        b"Status: 503 Down\r\n\r\n".to_vec()
    } else if authorization.is_some_and(|expected| header("authorization") != expected) {
        b"Status: 401 Who\r\nWWW-Authenticate: Basic realm=\"test\"\r\n\r\n".to_vec()
    } else {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let mut backend = machine.program("git");
        backend.arg("http-backend").env("GIT_PROJECT_ROOT", machine.top()).env("GIT_HTTP_EXPORT_ALL", "1");
        backend
            .env("PATH_INFO", path.replace(".git/", "/"))
            .env("QUERY_STRING", query)
            .env("REQUEST_METHOD", method);
        backend.env("CONTENT_TYPE", header("content-type")).env("CONTENT_LENGTH", body.len().to_string());
        backend
            .env("HTTP_CONTENT_ENCODING", header("content-encoding"))
            .env("GIT_PROTOCOL", if is_old { "" } else { header("git-protocol") });
        let mut child = backend.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        child.stdin.take().unwrap().write_all(body)?;
        child.wait_with_output()?.stdout
    };
    state.lock().unwrap().bytes_sent += reply.len();
    let status =
        reply.strip_prefix(b"Status: ").map_or("200".into(), |rest| String::from_utf8_lossy(&rest[..3]));
    let head = reply.windows(4).position(|end| end == b"\r\n\r\n").unwrap_or(0);
    let reply = if is_cut { &reply[..(head + reply.len()) / 2] } else { &reply };
    stream.write_all(&[format!("HTTP/1.1 {status} -\r\nConnection: close\r\n").as_bytes(), reply].concat())
}
