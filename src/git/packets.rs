//! Reads the packets of git's protocol (gitprotocol-common(5)).

use std::io::{self, Read};

/// Packets that are only a number: the end of a section, of a request's head, and of an answer.
pub const FLUSH: usize = 0;
pub const DELIMITER: usize = 1;
pub const END: usize = 2;

/// The first byte of a packet that carries part of a pack.
const PACK_BAND: u8 = 1;

/// The next packet's text, or `None` at the number `end`. A host's refusal is an error.
pub fn line(reader: &mut dyn Read, end: usize) -> io::Result<Option<String>> {
    let Some(length) = next_length(reader, end)? else { return Ok(None) };
    let mut bytes = vec![0; length];
    reader.read_exact(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes).trim_end_matches('\n').to_owned();
    if text.starts_with("ERR ") { Err(io::Error::other(text)) } else { Ok(Some(text)) }
}

/// The length of the next packet that has any content, or `None` at the number `end`.
fn next_length(reader: &mut dyn Read, end: usize) -> io::Result<Option<usize>> {
    loop {
        let (mut digits, mut number) = ([0; 4], [0; 2]);
        reader.read_exact(&mut digits)?;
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
pub struct Pack<'a> {
    reader: &'a mut dyn Read,
    /// Of the packet being read; `None` once the answer has ended.
    left: Option<usize>,
}

impl<'a> Pack<'a> {
    pub fn new(reader: &'a mut dyn Read) -> Self {
        Self { reader, left: Some(0) }
    }
}

impl Read for Pack<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.left == Some(0) {
            self.left = next_length(self.reader, END)?.map(|length| length - 1);
            let mut band = [PACK_BAND];
            if let Some(length) = self.left {
                self.reader.read_exact(&mut band)?;
                // After a message of failure the pack is cut short, which its reader notices.
                if band != [PACK_BAND] {
                    self.reader.read_exact(&mut vec![0; length])?;
                    self.left = Some(0);
                }
            }
        }
        let Some(left) = &mut self.left else { return Ok(0) };
        let length = buffer.len().min(*left);
        *left -= length;
        self.reader.read_exact(&mut buffer[..length]).map(|()| length)
    }
}
