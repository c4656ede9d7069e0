//! The rules that hold on every kind of server. An error from one of them ends the connection.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use system::fence::{Entry, Obstacle, Server};

use crate::{Servers, locked};

/// A suite may make up a name for each run.
static RANDOM_PART: LazyLock<Regex> = LazyLock::new(|| Regex::new("[0-9a-f]{6,}").expect("it is a pattern"));

/// A fenced process, on one connection.
pub(crate) struct Client<'a> {
    pub servers: &'a Servers,
    pub server: &'a Server,
    /// Whether it runs unmutated code.
    pub is_learning: bool,
    pub stops: &'a Path,
}

impl Client<'_> {
    /// How the `disposable` setting names one database.
    pub fn entry_for(&self, database: &str) -> String {
        format!("{}/{database}", self.server)
    }

    pub fn may_lose(&self, database: &str) -> bool {
        self.servers.disposable.covers(&self.entry_for(database))
    }

    pub fn note(&self, entry: fn(String) -> Entry) {
        if self.is_learning {
            locked(&self.servers.journal).add(&entry(format!("the server at {}", self.server)));
        }
    }

    pub fn stop(&self, deed: &str) -> io::Error {
        let line = format!("{}\n", serde_json::json!(format!("{deed} on the server at {}", self.server)));
        let _ =
            File::options().append(true).open(self.stops).and_then(|mut it| it.write_all(line.as_bytes()));
        io::ErrorKind::PermissionDenied.into()
    }

    /// A mutant is only stopped. If the suite itself meets an obstacle, the command ends.
    pub fn give_up(&self, deed: &str, obstacle: Obstacle) -> io::Error {
        if !self.is_learning {
            return self.stop(deed);
        }
        obstacle.report(&self.servers.obstacles);
        io::ErrorKind::PermissionDenied.into()
    }

    pub fn cannot_read(&self, how: &str) -> io::Error {
        let cause = format!("The tests talk to the server at {} {how}.", self.server);
        self.give_up(&format!("talk {how}"), Obstacle { cause, entry: self.server.to_string() })
    }

    pub fn cannot_read_tls(&self) -> io::Error {
        self.cannot_read("over TLS, which mutascope can't read")
    }

    fn needs(&self, right: String, deed: &str) -> io::Result<()> {
        let (mut learned, right) = (locked(&self.servers.learned), (self.server.clone(), right));
        match self.is_learning {
            true => drop(learned.insert(right)),
            false if !learned.contains(&right) => return Err(self.stop(deed)),
            false => {}
        }
        Ok(())
    }

    /// For a database that was there before the run.
    pub fn enter(&self, database: &str) -> io::Result<()> {
        let deed = format!("use the database {database}");
        self.needs(deed.clone(), &deed)
    }

    /// For a statement that changes the server as a whole, such as its users. Only its `verb` is ever shown,
    /// since the rest may hold a password.
    pub fn administer(&self, verb: &str, statement: &[u8]) -> io::Result<()> {
        self.note(Entry::Shares);
        let shape = RANDOM_PART.replace_all(&String::from_utf8_lossy(statement), "").into_owned();
        self.needs(shape, &format!("run a {} that the suite does not", verb.to_uppercase()))
    }
}
