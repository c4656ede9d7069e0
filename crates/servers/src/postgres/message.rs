//! The frames of the protocol, in both directions.

use std::io;

use crate::wire::{Wire, split_text, text};

pub(super) const VERSION: u32 = 3 << 16;
pub(super) const CANCEL: u32 = 80_877_102;
pub(super) const ASKS_FOR_TLS: u32 = 80_877_103;
pub(super) const ASKS_FOR_GSS: u32 = 80_877_104;

#[derive(Clone, Debug)]
pub(super) struct Message {
    pub kind: u8,
    pub body: Vec<u8>,
}

fn read_body(wire: &mut Wire) -> io::Result<Vec<u8>> {
    let length = u32::from_be_bytes(wire.array()?).checked_sub(4).ok_or(io::ErrorKind::InvalidData)?;
    wire.take(length as usize)
}

fn with_length(body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32 + 4).to_be_bytes(), body].concat()
}

impl Message {
    pub fn read(wire: &mut Wire) -> io::Result<Self> {
        let [kind] = wire.array()?;
        Ok(Self { kind, body: read_body(wire)? })
    }

    pub fn bytes(&self) -> Vec<u8> {
        [&[self.kind], &with_length(&self.body)[..]].concat()
    }

    /// Of an error: `C` is its code, and `M` its words.
    pub fn field(&self, name: u8) -> String {
        self.body.split(|&it| it == 0).find_map(|it| it.strip_prefix(&[name])).map(text).unwrap_or_default()
    }
}

/// What a client sends first.
#[derive(Clone)]
pub(super) struct Opening {
    /// A version of the protocol, or a request.
    pub code: u32,
    pub rest: Vec<u8>,
}

impl Opening {
    pub fn read(wire: &mut Wire) -> io::Result<Self> {
        let body = read_body(wire)?;
        let (code, rest) = body.split_first_chunk().ok_or(io::ErrorKind::InvalidData)?;
        Ok(Self { code: u32::from_be_bytes(*code), rest: rest.into() })
    }

    pub fn bytes(&self) -> Vec<u8> {
        with_length(&[&self.code.to_be_bytes(), &self.rest[..]].concat())
    }

    pub fn parameter(&self, wanted: &str) -> Option<String> {
        let (mut rest, mut found) = (&self.rest[..], None);
        while let (name @ [_, ..], after) = split_text(rest) {
            let value;
            (value, rest) = split_text(after);
            found = (name == wanted.as_bytes()).then(|| text(value)).or(found);
        }
        found
    }

    /// Of two parameters with one name, the server takes the later.
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.rest.pop();
        self.rest.extend([name, "\0", value, "\0\0"].concat().bytes());
        self
    }
}

/// None is NULL.
type Values<'a> = Vec<Option<&'a [u8]>>;

/// The values of a row or of a statement's parameters, after their count, and what follows them.
pub(super) fn read_values(bytes: &[u8]) -> Option<(Values<'_>, &[u8])> {
    let (count, mut rest) = bytes.split_first_chunk()?;
    let mut values = Vec::new();
    for _ in 0..u16::from_be_bytes(*count) {
        let (length, after) = rest.split_first_chunk()?;
        let length = usize::try_from(i32::from_be_bytes(*length)).ok();
        values.push(length.and_then(|it| after.get(..it)));
        rest = after.get(length.unwrap_or(0)..)?;
    }
    Some((values, rest))
}

/// The same bytes, with each value for which `replace` has another.
pub(super) fn replace_values(bytes: &[u8], replace: impl Fn(&[u8]) -> Option<String>) -> Option<Vec<u8>> {
    let ((values, rest), mut new) = (read_values(bytes)?, bytes[..2].to_vec());
    for value in values {
        let other = value.and_then(&replace);
        let value = other.as_ref().map(String::as_bytes).or(value);
        new.extend(value.map_or(-1, |it| it.len() as i32).to_be_bytes());
        new.extend(value.unwrap_or_default());
    }
    Some([&new, rest].concat())
}
