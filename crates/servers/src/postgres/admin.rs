//! A session of the relay's own, in which it makes and drops databases.

use std::io;

use system::fence::Server;

use super::login::{Failure, log_in};
use super::message::{Message, Opening, VERSION, read_values};
use crate::wire::{Wire, text};

pub(super) struct Admin {
    pub user: String,
    server: Server,
    opening: Opening,
    password: Vec<u8>,
    wire: Wire,
}

impl Admin {
    /// `application` shows other commands that this one is still at work.
    pub fn open(
        server: &Server,
        [user, database, application]: [&str; 3],
        ask_for_password: &mut dyn FnMut() -> io::Result<Vec<u8>>,
    ) -> Result<Self, Failure> {
        let parameters = [
            ("user", user),
            ("database", database),
            ("application_name", application),
            ("client_encoding", "UTF8"),
            // The user's own defaults may be too strict for a copy.
            ("statement_timeout", "0"),
            ("default_transaction_read_only", "off"),
        ];
        let opening = parameters
            .iter()
            .fold(Opening { code: VERSION, rest: vec![0] }, |all, (name, it)| all.with(name, it));
        let (mut wire, mut password) = (Wire::dial(server)?, Vec::new());
        log_in(&mut wire, &opening, &mut || ask_for_password().inspect(|it| password.clone_from(it)))?;
        Ok(Self { user: user.into(), server: server.clone(), opening, password, wire })
    }

    /// A test may have ended every session on the server, this one too.
    pub fn query(&mut self, sql: &str) -> Result<Vec<Vec<String>>, Failure> {
        if let result @ (Ok(_) | Err(Failure::Refused(_))) = self.query_once(sql) {
            return result;
        }
        self.wire = Wire::dial(&self.server)?;
        log_in(&mut self.wire, &self.opening, &mut || Ok(self.password.clone()))?;
        self.query_once(sql)
    }

    fn query_once(&mut self, sql: &str) -> Result<Vec<Vec<String>>, Failure> {
        self.wire.send(&Message { kind: b'Q', body: [sql, "\0"].concat().into() }.bytes())?;
        let mut result = Ok(Vec::new());
        loop {
            let message = Message::read(&mut self.wire)?;
            match (message.kind, &mut result) {
                (b'Z', _) => return result,
                (b'E', _) => result = Err(Failure::Refused(message)),
                (b'D', Ok(rows)) => {
                    let values = read_values(&message.body).unwrap_or_default().0;
                    rows.push(values.into_iter().map(|it| text(it.unwrap_or_default())).collect())
                }
                _ => {}
            }
        }
    }

    /// The first value of each row.
    pub fn column(&mut self, sql: &str) -> Result<Vec<String>, Failure> {
        Ok(self.query(sql)?.into_iter().filter_map(|it| it.into_iter().next()).collect())
    }
}

impl Drop for Admin {
    /// It waits for the session's end, since a database that has one can't be copied.
    fn drop(&mut self) {
        let _ = self.wire.send(&Message { kind: b'X', body: Vec::new() }.bytes());
        let _ = Message::read(&mut self.wire);
    }
}
