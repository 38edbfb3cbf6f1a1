//! Several requests to an HTTP host over one connection, in version 2 of git's protocol.
//!
//! Each `git fetch` starts five processes, connects, signs in, and indexes what arrives. Git's HTTP helper can
//! instead stay connected and relay requests (`stateless-connect` in gitremote-helpers(7)), which keeps the
//! user's credentials, proxies and certificates in git's hands.

use std::collections::BTreeMap;
use std::io::{self, BufRead};

use super::error::GitResult;
use super::packets;
use super::packets::{DELIMITER, END, FLUSH, Pack};
use super::process::{GitProcess, REMOTE, ScratchGit};
use crate::common::Error;

/// What a branch or tag points at.
pub struct RefTarget {
    pub id: String,
    /// The same, through any annotated tags.
    pub peeled: String,
}

pub struct HttpSession(GitProcess);

impl HttpSession {
    /// `None` unless the address leads to an HTTP host that has the protocol, with filters and SHA-1 ids.
    pub fn open(git: &ScratchGit) -> GitResult<Option<Self>> {
        // The user's `insteadOf` may change the scheme.
        let helper = match git.run(&["ls-remote", "--get-url", REMOTE], "")?.split_once("://") {
            Some(("https", _)) => "remote-https",
            Some(("http", _)) => "remote-http",
            _ => {
                log::debug!("{} is not reached over HTTP, so each request is a `git fetch`", git.repo);
                return Ok(None);
            }
        };
        git.asking(|may_ask| {
            let mut session = Self(git.start(&[helper, REMOTE], may_ask)?);
            let Ok(summaries) = session.greet() else { return session.0.finish().map(|_| None) };
            session.0.may_ask = false;
            let values = |key| summaries.iter().filter_map(move |offer| offer.strip_prefix(key));
            let can = |feature| values("fetch=").flat_map(|list| list.split(' ')).any(|word| word == feature);
            let suits =
                can("shallow") && can("filter") && values("object-format=").all(|hash| hash == "sha1");
            if !suits {
                log::debug!("{} offers only {summaries:?}, so each request is a `git fetch`", git.repo);
                return Ok(None);
            }
            Ok(Some(session))
        })
    }

    /// What the host can do; nothing if it has only an older protocol.
    fn greet(&mut self) -> io::Result<Vec<String>> {
        self.0.send("stateless-connect git-upload-pack\n")?;
        let mut reply = String::new();
        self.0.read_line(&mut reply)?;
        match &*reply {
            "" => Err(io::ErrorKind::UnexpectedEof.into()),
            "\n" => std::iter::from_fn(|| packets::line(&mut self.0, FLUSH).transpose()).collect(),
            _ => Ok(vec![]),
        }
    }

    /// The error for a host that has stopped answering.
    pub fn stall(&self) -> Option<Error> {
        self.0.stall()
    }

    /// The refs whose full names start with any of `prefixes`, and perhaps others.
    pub fn refs(&mut self, prefixes: &[&str]) -> io::Result<BTreeMap<String, RefTarget>> {
        let arguments = prefixes.iter().map(|prefix| format!("ref-prefix {prefix}"));
        self.ask("ls-refs", arguments.chain(["peel".to_owned()]))?;
        let mut refs = BTreeMap::new();
        while let Some(line) = packets::line(&mut self.0, FLUSH)? {
            let mut words = line.split(' ');
            let (id, name) = words.next().zip(words.next()).ok_or(io::ErrorKind::InvalidData)?;
            let peeled = words.find_map(|word| word.strip_prefix("peeled:")).unwrap_or(id);
            refs.insert(name.to_owned(), RefTarget { id: id.to_owned(), peeled: peeled.to_owned() });
        }
        packets::line(&mut self.0, END).map(|_| refs)
    }

    /// Asks for the objects `wanted`, and has `take` read their pack as it arrives.
    pub fn fetch<T>(
        &mut self,
        wanted: impl IntoIterator<Item = impl std::fmt::Display>,
        options: &[&str],
        take: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
    ) -> io::Result<T> {
        let options = options.iter().chain(&["filter blob:none", "ofs-delta", "no-progress", "done"]);
        let requests = wanted.into_iter().map(|id| format!("want {id}"));
        self.ask("fetch", requests.chain(options.map(|option| (*option).to_owned())))?;
        while packets::line(&mut self.0, END)?.ok_or(io::ErrorKind::UnexpectedEof)? != "packfile" {}
        let mut pack = io::BufReader::with_capacity(1 << 16, Pack::new(&mut self.0));
        let taken = take(&mut pack)?;
        io::copy(&mut pack, &mut io::sink()).map(|_| taken)
    }

    fn ask(&mut self, command: &str, arguments: impl Iterator<Item = String>) -> io::Result<()> {
        log::debug!("`{command}` over the open connection");
        let packet = |line: String| format!("{:04x}{line}\n", line.len() + 5);
        let (head, body) = (packet(format!("command={command}")), arguments.map(packet).collect::<String>());
        self.0.send(&format!("{head}{DELIMITER:04x}{body}{FLUSH:04x}"))
    }
}
