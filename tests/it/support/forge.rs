//! A git host on loopback, which serves every repository of a machine through `git http-backend`, and
//! the files of its `static` folder as they are.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use super::{Repo, Request};

pub trait Stream: Read + Write + Send {}

impl<T: Read + Write + Send> Stream for T {}

#[derive(Clone, Default)]
pub struct State {
    /// Conversations that git has opened.
    pub rounds: usize,
    pub requests: usize,
    pub bytes_sent: usize,
    /// The ids of the objects that each fetch has asked for.
    pub wants: Vec<Vec<String>>,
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
    scheme: &'static str,
    port: u16,
    state: Arc<Mutex<State>>,
}

impl Forge {
    pub fn serve(machine: &Repo) -> Self {
        Self::serve_through(machine, "http", |stream| stream)
    }

    /// Speaks `scheme` over what `wrap` makes of each connection.
    pub fn serve_through<S: Stream + 'static>(
        machine: &Repo,
        scheme: &'static str,
        wrap: impl Fn(TcpStream) -> S + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let forge = Self { scheme, port: listener.local_addr().unwrap().port(), state: Arc::default() };
        let (state, machine) = (forge.state.clone(), machine.clone());
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !state.lock().unwrap().has_ended) {
                let (state, machine) = (state.clone(), machine.clone());
                stream.set_nodelay(true).unwrap();
                let mut stream = wrap(stream);
                thread::spawn(move || while answer(&mut stream, &machine, &state).is_some() {});
            }
        });
        forge
    }

    pub fn url(&self, repo: &str) -> String {
        format!("{}://127.0.0.1:{}/{repo}.git", self.scheme, self.port)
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

/// Answers one request. `None` when the connection is over.
fn answer(stream: &mut dyn Stream, machine: &Repo, state: &Mutex<State>) -> Option<()> {
    let request = Request::read(&mut *stream)?;
    let now = {
        let mut state = state.lock().unwrap();
        state.rounds += usize::from(request.method == "GET");
        state.requests += 1;
        state.wants.extend(Some(wants(&request)).filter(|ids| !ids.is_empty()));
        state.clone()
    };
    thread::sleep(now.latency);
    let reply = if now.stalls {
        return io::copy(stream, &mut io::sink()).ok().and(None);
    } else if now.is_down {
        b"Status: 503 Down\r\n\r\n".to_vec()
    } else if now.authorization.is_some_and(|expected| request.header("authorization") != expected) {
        b"Status: 401 Who\r\nWWW-Authenticate: Basic realm=\"test\"\r\n\r\n".to_vec()
    } else if let Ok(file) =
        std::fs::read(machine.top().join("static").join(request.target[1..].split('?').next()?))
    {
        [&b"Status: 200 File\r\n\r\n"[..], &file].concat()
    } else {
        backend(&request, machine, now.is_old).ok()?
    };
    state.lock().unwrap().bytes_sent += reply.len();
    let status =
        reply.strip_prefix(b"Status: ").map_or("200".into(), |rest| String::from_utf8_lossy(&rest[..3]));
    let length = reply.len() - reply.windows(4).position(|end| end == b"\r\n\r\n")? - 4;
    let is_cut = now.cuts.contains(&now.requests);
    let (framing, sent) = match is_cut {
        true => ("Connection: close".to_owned(), reply.len() - length / 2),
        false => (format!("Content-Length: {length}"), reply.len()),
    };
    let head = format!("HTTP/1.1 {status} -\r\n{framing}\r\n");
    stream
        .write_all(&[head.as_bytes(), &reply[..sent]].concat())
        .and_then(|()| stream.flush())
        .ok()
        .filter(|()| !is_cut)
}

fn wants(request: &Request) -> Vec<String> {
    let mut body = request.body.clone();
    if request.header("content-encoding") == "gzip" {
        body.clear();
        flate2::read::GzDecoder::new(&request.body[..]).read_to_end(&mut body).unwrap();
    }
    let text = String::from_utf8_lossy(&body);
    text.split("want ").skip(1).map(|rest| rest.chars().take(40).collect()).collect()
}

/// The headers and the body that git answers with.
fn backend(request: &Request, machine: &Repo, is_old: bool) -> io::Result<Vec<u8>> {
    let (path, query) = request.target.split_once('?').unwrap_or((&request.target, ""));
    let mut git = machine.program("git");
    git.arg("http-backend").env("GIT_PROJECT_ROOT", machine.top()).envs([
        ("GIT_HTTP_EXPORT_ALL", "1"),
        ("PATH_INFO", &path.replace(".git/", "/")),
        ("QUERY_STRING", query),
        ("REQUEST_METHOD", &request.method),
        ("CONTENT_TYPE", request.header("content-type")),
        ("CONTENT_LENGTH", &request.body.len().to_string()),
        ("HTTP_CONTENT_ENCODING", request.header("content-encoding")),
        ("GIT_PROTOCOL", if is_old { "" } else { request.header("git-protocol") }),
    ]);
    let mut child = git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    child.stdin.take().unwrap().write_all(&request.body)?;
    Ok(child.wait_with_output()?.stdout)
}
