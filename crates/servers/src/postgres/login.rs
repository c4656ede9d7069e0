//! Logs in to a server as the tests' user. The password stays in memory, and only a proof of it is sent on.

use std::io;

use bytes::BytesMut;
use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{ChannelBinding, SCRAM_SHA_256, ScramSha256};
use postgres_protocol::message::frontend;

use super::message::{Message, Opening};
use crate::wire::Wire;

// The kinds of request for a login.
const IS_IN: u32 = 0;
pub(super) const PASSWORD: u32 = 3;
const MD5: u32 = 5;
const SCRAM: u32 = 10;
const SCRAM_GOES_ON: u32 = 11;
const SCRAM_ENDS: u32 = 12;

pub(super) const WRONG_PASSWORD: &str = "28P01";

#[derive(Debug)]
pub(super) enum Failure {
    /// The server's error.
    Refused(Message),
    Broken(io::Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Broken(error)
    }
}

impl Failure {
    pub fn code(&self) -> String {
        if let Self::Refused(error) = self { error.field(b'C') } else { String::new() }
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Refused(error) => out.write_str(&error.field(b'M')),
            Self::Broken(error) => error.fmt(out),
        }
    }
}

/// Gives what the server has said, but for its requests, up to the moment at which it takes queries.
pub(super) fn log_in(
    wire: &mut Wire,
    opening: &Opening,
    password: &mut dyn FnMut() -> io::Result<Vec<u8>>,
) -> Result<Vec<Message>, Failure> {
    wire.send(&opening.bytes())?;
    let (mut said, mut scram) = (Vec::new(), None);
    loop {
        let (message, mut answer) = (Message::read(wire)?, BytesMut::new());
        let request = message.body.split_first_chunk().map(|(kind, rest)| (u32::from_be_bytes(*kind), rest));
        match (message.kind, request, &mut scram) {
            (b'E', ..) => return Err(Failure::Refused(message)),
            (b'R', Some((PASSWORD, _)), _) => frontend::password_message(&password()?, &mut answer)?,
            (b'R', Some((MD5, &[a, b, c, d])), _) => {
                let user = opening.parameter("user").unwrap_or_default();
                let hash = md5_hash(user.as_bytes(), &password()?, [a, b, c, d]);
                frontend::password_message(hash.as_bytes(), &mut answer)?
            }
            (b'R', Some((SCRAM, _)), _) => {
                let first =
                    scram.insert(ScramSha256::new(&password()?, ChannelBinding::unsupported())).message();
                frontend::sasl_initial_response(SCRAM_SHA_256, first, &mut answer)?
            }
            (b'R', Some((SCRAM_GOES_ON, data)), Some(scram)) => {
                scram.update(data).and_then(|()| frontend::sasl_response(scram.message(), &mut answer))?
            }
            (b'R', Some((SCRAM_ENDS, data)), Some(scram)) => scram.finish(data)?,
            (b'R', Some((kind, _)), _) if kind != IS_IN => {
                return Err(io::Error::from(io::ErrorKind::Unsupported).into());
            }
            (kind, ..) => {
                said.push(message);
                if kind == b'Z' {
                    return Ok(said);
                }
            }
        }
        wire.send(&answer)?;
    }
}
