//! Several requests to an HTTP host over one connection, in version 2 of git's protocol.
//!
//! Each `git fetch` starts five processes, connects, signs in, and indexes what arrives. Git's HTTP helper can
//! instead stay connected and relay requests (`stateless-connect` in gitremote-helpers(7)), which keeps the
//! user's credentials, proxies and certificates in git's hands.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Read};

use super::error::GitResult;
use super::process::{Git, Process, REMOTE};
use crate::common::Error;

/// Packets that are only a number: the end of a section, of a request's head, and of an answer.
const FLUSH: usize = 0;
const DELIMITER: usize = 1;
const END: usize = 2;

/// The first byte of a packet that carries part of a pack.
const PACK_BAND: u8 = 1;

/// What a branch or tag points at.
pub struct Target {
    pub id: String,
    /// The same, through any annotated tags.
    pub peeled: String,
}

pub struct Conversation(Process);

impl Conversation {
    /// `None` unless the address leads to an HTTP host that has the protocol, with filters and SHA-1 ids.
    pub fn open(git: &Git) -> GitResult<Option<Self>> {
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
            let mut conversation = Self(git.start(&[helper, REMOTE], may_ask)?);
            let Ok(offers) = conversation.greet() else { return conversation.0.finish().map(|_| None) };
            conversation.0.may_ask = false;
            let values = |key| offers.iter().filter_map(move |offer| offer.strip_prefix(key));
            let can = |feature| values("fetch=").flat_map(|list| list.split(' ')).any(|word| word == feature);
            let suits =
                can("shallow") && can("filter") && values("object-format=").all(|hash| hash == "sha1");
            if !suits {
                log::debug!("{} offers only {offers:?}, so each request is a `git fetch`", git.repo);
                return Ok(None);
            }
            Ok(Some(conversation))
        })
    }

    /// What the host can do; nothing if it has only an older protocol.
    fn greet(&mut self) -> io::Result<Vec<String>> {
        self.0.send("stateless-connect git-upload-pack\n")?;
        let mut reply = String::new();
        self.0.read_line(&mut reply)?;
        match &*reply {
            "" => Err(io::ErrorKind::UnexpectedEof.into()),
            "\n" => std::iter::from_fn(|| self.line(FLUSH).transpose()).collect(),
            _ => Ok(vec![]),
        }
    }

    /// The error for a host that has stopped answering.
    pub fn stall(&self) -> Option<Error> {
        self.0.stall()
    }

    /// The refs whose full names start with any of `prefixes`, and perhaps others.
    pub fn refs(&mut self, prefixes: &[&str]) -> io::Result<BTreeMap<String, Target>> {
        let arguments = prefixes.iter().map(|prefix| format!("ref-prefix {prefix}"));
        self.ask("ls-refs", arguments.chain(["peel".to_owned()]))?;
        let mut refs = BTreeMap::new();
        while let Some(line) = self.line(FLUSH)? {
            let mut words = line.split(' ');
            let (id, name) = words.next().zip(words.next()).ok_or(io::ErrorKind::InvalidData)?;
            let peeled = words.find_map(|word| word.strip_prefix("peeled:")).unwrap_or(id);
            refs.insert(name.to_owned(), Target { id: id.to_owned(), peeled: peeled.to_owned() });
        }
        self.line(END).map(|_| refs)
    }

    /// Asks for the objects `wanted`, and has `take` read their pack as it arrives.
    pub fn fetch<T>(
        &mut self,
        wanted: impl IntoIterator<Item = impl std::fmt::Display>,
        options: &[&str],
        take: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
    ) -> io::Result<T> {
        let options = options.iter().chain(&["filter blob:none", "ofs-delta", "no-progress", "done"]);
        let wants = wanted.into_iter().map(|id| format!("want {id}"));
        self.ask("fetch", wants.chain(options.map(|option| (*option).to_owned())))?;
        while self.line(END)?.ok_or(io::ErrorKind::UnexpectedEof)? != "packfile" {}
        let mut pack = io::BufReader::with_capacity(1 << 16, Pack { process: &mut self.0, left: Some(0) });
        let taken = take(&mut pack)?;
        io::copy(&mut pack, &mut io::sink()).map(|_| taken)
    }

    fn ask(&mut self, command: &str, arguments: impl Iterator<Item = String>) -> io::Result<()> {
        log::debug!("`{command}` over the open connection");
        let packet = |line: String| format!("{:04x}{line}\n", line.len() + 5);
        let (head, body) = (packet(format!("command={command}")), arguments.map(packet).collect::<String>());
        self.0.send(&format!("{head}{DELIMITER:04x}{body}{FLUSH:04x}"))
    }

    /// The next packet's text, or `None` at the number `end`. A host's refusal is an error.
    fn line(&mut self, end: usize) -> io::Result<Option<String>> {
        let Some(length) = next_length(&mut self.0, end)? else { return Ok(None) };
        let mut bytes = vec![0; length];
        self.0.read_exact(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes).trim_end_matches('\n').to_owned();
        if text.starts_with("ERR ") { Err(io::Error::other(text)) } else { Ok(Some(text)) }
    }
}

/// The length of the next packet that has any content, or `None` at the number `end`.
fn next_length(process: &mut Process, end: usize) -> io::Result<Option<usize>> {
    loop {
        let (mut digits, mut number) = ([0; 4], [0; 2]);
        process.read_exact(&mut digits)?;
        hex::decode_to_slice(digits, &mut number).map_err(io::Error::other)?;
        match usize::from(u16::from_be_bytes(number)) {
            number if number == end => return Ok(None),
            END => return Err(io::ErrorKind::UnexpectedEof.into()),
            0..=4 => {}
            number => return Ok(Some(number - 4)),
        }
    }
}

/// The bytes of a pack, out of the packets that carry it.
struct Pack<'a> {
    process: &'a mut Process,
    /// Of the packet being read; `None` once the answer has ended.
    left: Option<usize>,
}

impl Read for Pack<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.left == Some(0) {
            self.left = next_length(self.process, END)?.map(|length| length - 1);
            let mut band = [PACK_BAND];
            if let Some(length) = self.left {
                self.process.read_exact(&mut band)?;
                // After a message of failure the pack is cut short, which its reader notices.
                if band != [PACK_BAND] {
                    self.process.read_exact(&mut vec![0; length])?;
                    self.left = Some(0);
                }
            }
        }
        let Some(left) = &mut self.left else { return Ok(0) };
        let length = buffer.len().min(*left);
        *left -= length;
        self.process.read_exact(&mut buffer[..length]).map(|()| length)
    }
}
