//! Just enough HTTP for the loopback servers.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};

pub struct Request {
    pub method: String,
    pub target: String,
    pub body: Vec<u8>,
    headers: HashMap<String, String>,
}

impl Request {
    pub fn read(stream: impl Read) -> Option<Self> {
        let mut reader = BufReader::new(stream);
        let head: Vec<String> =
            reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let mut start = head.first()?.split(' ').map(str::to_owned);
        let headers = head
            .iter()
            .filter_map(|line| line.split_once(": "))
            .map(|(name, value)| (name.to_lowercase(), value.to_owned()));
        let mut request =
            Self { method: start.next()?, target: start.next()?, body: vec![], headers: headers.collect() };
        request.body = vec![0; request.header("content-length").parse().unwrap_or(0)];
        reader.read_exact(&mut request.body).ok()?;
        while request.header("transfer-encoding") == "chunked" {
            let length = u64::from_str_radix(&reader.by_ref().lines().next()?.ok()?, 16).ok()?;
            reader.by_ref().take(length).read_to_end(&mut request.body).ok()?;
            reader.skip_until(b'\n').ok()?;
            if length == 0 {
                break;
            }
        }
        Some(request)
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }
}
