//! MySQL and MariaDB. The tests may change only the databases that they create, which are dropped after each process.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::Mutex;
use std::thread::JoinHandle;

use system::fence::{Entry, Obstacle, Server};

use crate::client::Client;
use crate::locked;
use crate::sql::{self, Dialect, Token};
use crate::wire::{Wire, split_text, text};

// Capabilities.
const WITH_DATABASE: u32 = 1 << 3;
const TLS: u32 = 1 << 11;
const LONG_PASSWORDS: u32 = 1 << 21;
const NO_EOF_PACKETS: u32 = 1 << 24;
/// Two kinds of compression, optional metadata and attributes of queries, each of which changes the packets.
const NOT_READ: u32 = 1 << 5 | 1 << 25 | 1 << 26 | 1 << 27;

// The first bytes of packets.
const OK: u8 = 0;
const QUIT: u8 = 0x01;
const USE: u8 = 0x02;
const QUERY: u8 = 0x03;
const DROP_DATABASE: u8 = 0x06;
const CHANGE_USER: u8 = 0x11;
const PREPARE: u8 = 0x16;
const RESET: u8 = 0x1F;
const EOF: u8 = 0xFE;
const ERROR: u8 = 0xFF;
/// After this the server goes on by itself.
const FAST_LOGIN: [u8; 2] = [1, 3];
const LONGEST_PACKET: usize = 0xFF_FFFF;

/// They only describe the server.
const VIEWS: [&str; 2] = ["information_schema", "performance_schema"];

/// What is known of one server's databases.
#[derive(Default)]
struct Catalog {
    /// Those that were there before the run, in lower case, since the server may not tell cases apart.
    older: HashSet<String>,
    /// Those that the suite has made, or has dropped to make them anew.
    own: HashSet<String>,
    /// Each user sees other databases.
    listed_for: HashSet<String>,
}

#[derive(Default)]
pub(crate) struct Catalogs(Mutex<HashMap<Server, Catalog>>);

/// The connections that have made databases. The relay has no password, so it keeps them to drop those again.
#[derive(Default)]
pub(crate) struct Made(Mutex<Vec<Maker>>);

/// A connection, the thread that reads its replies, and the databases that were made on it.
type Maker = (Wire, JoinHandle<()>, Vec<String>);

impl Made {
    pub fn drop_all(&self) {
        for (mut wire, replies, databases) in locked(&self.0).drain(..) {
            for name in databases {
                let statement = format!("DROP DATABASE IF EXISTS `{}`", name.replace('`', "``"));
                wire.queue(&packet(0, &[&[QUERY], statement.as_bytes()].concat()));
            }
            let _ = wire.send(&packet(0, &[QUIT]));
            let _ = replies.join();
        }
    }
}

fn packet(number: u8, payload: &[u8]) -> Vec<u8> {
    [&(payload.len() as u32).to_le_bytes()[..3], &[number], payload].concat()
}

fn read_packet(wire: &mut Wire) -> io::Result<(u8, Vec<u8>)> {
    let [a, b, c, number] = wire.array()?;
    Ok((number, wire.take(u32::from_le_bytes([a, b, c, 0]) as usize)?))
}

fn malformed() -> io::Error {
    io::ErrorKind::InvalidData.into()
}

/// Takes capabilities out of the server's greeting, and gives those that it had.
fn withhold(greeting: &mut [u8], capabilities: u32) -> Option<u32> {
    let low = 1 + split_text(greeting.get(1..)?).0.len() + 14;
    let places = [low, low + 1, low + 5, low + 6];
    let offered = u32::from_le_bytes([0, 1, 2, 3].map(|it| greeting.get(places[it]).copied().unwrap_or(0)));
    for (place, byte) in places.into_iter().zip((offered & !capabilities).to_le_bytes()) {
        *greeting.get_mut(place)? = byte;
    }
    Some(offered)
}

/// The user, and the database after the proof of the password.
fn read_login(bytes: &[u8], capabilities: u32) -> Option<(String, String)> {
    let (user, rest) = split_text(bytes);
    let rest = match *rest {
        [0xFC, low, high, ..] if capabilities & LONG_PASSWORDS != 0 => {
            rest.get(3 + usize::from(u16::from_le_bytes([low, high]))..)?
        }
        _ => rest.get(1 + usize::from(*rest.first()?)..)?,
    };
    Some((text(user), text(if capabilities & WITH_DATABASE == 0 { b"" } else { split_text(rest).0 })))
}

pub(crate) fn relay(client: &Client, made: &Made, mut near: Wire, mut far: Wire) -> io::Result<()> {
    client.note(Entry::Shares);
    let mut session = Session { client, databases: HashSet::new(), made: Vec::new() };
    session.log_in(&mut near, &mut far)?;
    let (mut upstream, replies) = (far.twin(), far.pour_into(near.twin()));
    let mut pass_on = || -> io::Result<()> {
        loop {
            let mut parts = vec![read_packet(&mut near)?];
            while parts.last().is_some_and(|it| it.1.len() == LONGEST_PACKET) {
                parts.push(read_packet(&mut near)?);
            }
            // Only a command has the number 0. Anything else goes on with one, as the data of a file does.
            match &parts[0] {
                (0, payload) if payload[..] == [QUIT] => return Ok(()),
                (0, _) => session.check(&Vec::from_iter(parts.iter().flat_map(|it| it.1.iter().copied())))?,
                _ => {}
            }
            parts.iter().for_each(|(number, payload)| upstream.queue(&packet(*number, payload)));
            upstream.flush_if_drained(&near)?;
        }
    };
    let ended = pass_on();
    near.hang_up();
    if session.made.is_empty() {
        let _ = upstream.send(&packet(0, &[QUIT]));
        upstream.hang_up();
    } else {
        // This ends its transaction and frees its locks, as closing it would.
        upstream.send(&packet(0, &[RESET]))?;
        locked(&made.0).push((upstream, replies, session.made));
    }
    ended
}

struct Session<'a> {
    client: &'a Client<'a>,
    /// Those that may be the current one. The relay does not read whether a `USE` has worked, unless it must have.
    databases: HashSet<String>,
    made: Vec<String>,
}

impl Session<'_> {
    fn with_catalog<T>(&self, work: impl FnOnce(&mut Catalog) -> T) -> T {
        work(locked(&self.client.servers.mysql.0).entry(self.client.server.clone()).or_default())
    }

    fn log_in(&mut self, near: &mut Wire, far: &mut Wire) -> io::Result<()> {
        let (number, mut greeting) = read_packet(far)?;
        // On one machine TLS protects nothing, and most drivers do without it if it is not offered.
        let withheld = if self.client.server.is_local() { NOT_READ | TLS } else { NOT_READ };
        let offered =
            (greeting[0] != ERROR).then(|| withhold(&mut greeting, withheld)).flatten().unwrap_or(0);
        near.send(&packet(number, &greeting))?;
        let lacks_tls =
            |error| if offered & withheld & TLS == 0 { error } else { self.client.cannot_read_tls() };
        let (number, response) = read_packet(near)?;
        let capabilities = u32::from_le_bytes(*response.first_chunk().ok_or_else(malformed)?);
        if capabilities & TLS != 0 {
            return Err(self.client.cannot_read_tls());
        }
        let (user, database) =
            response.get(32..).and_then(|it| read_login(it, capabilities)).ok_or_else(malformed)?;
        far.send(&packet(number, &response))?;
        let (number, welcome) = loop {
            let (number, payload) = read_packet(far)?;
            if payload.first() == Some(&OK) {
                break (number, payload);
            }
            near.send(&packet(number, &payload))?;
            match payload[..] {
                // The server takes only secure connections.
                [ERROR, 0x57, 0x0C, ..] => return Err(lacks_tls(malformed())),
                [ERROR, ..] => return Err(malformed()),
                _ if payload == FAST_LOGIN => {}
                _ => read_packet(near)
                    .map_err(lacks_tls)
                    .and_then(|(number, it)| far.send(&packet(number, &it)))?,
            }
        };
        if !self.with_catalog(|it| it.listed_for.contains(&user)) {
            let names = list_databases(far, capabilities & offered & NO_EOF_PACKETS != 0)
                .map_err(|_| self.client.cannot_read("as a user who may not list its databases"))?;
            self.with_catalog(|it| {
                it.older.extend(
                    names.into_iter().filter(|name| !it.own.contains(name) && !VIEWS.contains(&&**name)),
                );
                it.listed_for.insert(user)
            });
        }
        self.enter(&database)?;
        near.send(&packet(number, &welcome))
    }

    fn is_older(&self, database: &str) -> bool {
        self.with_catalog(|it| it.older.contains(&database.to_lowercase()))
    }

    fn enter(&mut self, database: &str) -> io::Result<()> {
        if self.is_older(database) {
            self.client.enter(database)?;
            self.databases.insert(database.into());
        } else if self.with_catalog(|it| it.own.contains(&database.to_lowercase()))
            && self.made.iter().any(|it| it == database)
        {
            self.databases.clear();
        }
        Ok(())
    }

    fn touch(&self, database: &str) -> io::Result<()> {
        let client = self.client;
        if !self.is_older(database) {
            return Ok(());
        }
        client.enter(database)?;
        let cause = format!(
            "The tests use the MySQL database {database} at {}, which was there before the run.",
            client.server
        );
        match client.may_lose(database) {
            true => Ok(()),
            false => Err(client.give_up(
                &format!("use the database {database}"),
                Obstacle { cause, entry: client.entry_for(database) },
            )),
        }
    }

    fn check(&mut self, command: &[u8]) -> io::Result<()> {
        match command {
            [USE, name @ ..] => self.enter(&text(name)),
            [DROP_DATABASE, name @ ..] => self.touch(&text(name)),
            [CHANGE_USER, login @ ..] => {
                self.enter(&read_login(login, WITH_DATABASE).ok_or_else(malformed)?.1)
            }
            [QUERY | PREPARE, sql @ ..] => self.check_sql(sql),
            _ => Ok(()),
        }
    }

    fn check_sql(&mut self, sql: &[u8]) -> io::Result<()> {
        sql::statements(&sql::tokens(sql, Dialect::MySql)).try_for_each(|it| self.check_statement(sql, it))
    }

    fn check_statement(&mut self, sql: &[u8], statement: &[Token]) -> io::Result<()> {
        let name = |it: &Token| it.name(Dialect::MySql);
        let has = |words: &str| statement.iter().any(|it| it.is(words));
        let whole = &sql[statement[0].range.start..statement[statement.len() - 1].range.end];
        match statement {
            [verb, database] if verb.is("use") => self.enter(&name(database).unwrap_or_default()),
            [verb, noun, rest @ ..]
                if verb.is("create drop alter")
                    && (noun.is("database schema") || (noun.is("or") && has("database schema"))) =>
            {
                let mut rest = rest.iter().skip_while(|it| it.is("if not exists replace database schema"));
                let (drops, creates) = (verb.is("drop") || noun.is("or"), verb.is("create"));
                self.define(&rest.next().and_then(name).unwrap_or_default(), drops, creates)
            }
            // It is not known what a variable holds.
            [verb, .., text] if verb.is("prepare") || (verb.is("execute") && has("immediate")) => {
                match text.kind {
                    sql::Kind::Text | sql::Kind::QuotedName => self.check_sql(text.inner),
                    _ => self.client.administer("prepare", whole),
                }
            }
            [verb, noun, ..]
                if verb.is("grant revoke shutdown purge reset install uninstall")
                    || (verb.is("create drop alter rename set")
                        && noun.is("user role password global persist")) =>
            {
                self.client.administer(&text(verb.inner), whole)
            }
            [verb, ..] if verb.is("show begin start commit rollback") => Ok(()),
            [verb, ..] => {
                let qualifiers =
                    statement.windows(2).filter(|it| it[1].is(".")).filter_map(|it| name(&it[0]));
                let qualifiers = Vec::from_iter(qualifiers);
                let asks_the_server = verb.is("select set")
                    && (!has("from") || qualifiers.iter().any(|it| VIEWS.contains(&&*it.to_lowercase())));
                let current = self.databases.iter().filter(|_| !asks_the_server);
                // In a query, what comes before a dot may be a table that has a database's name.
                let is_a_table = |name: &&String| {
                    let is_named = |it: &Token| it.name(Dialect::MySql).as_ref() == Some(*name);
                    (0..statement.len()).any(|at| {
                        is_named(&statement[at]) && statement.get(at + 1).is_none_or(|it| !it.is("."))
                    }) && !statement.windows(3).any(|it| {
                        it[0].is("from join into update table truncate exists using to")
                            && is_named(&it[1])
                            && it[2].is(".")
                    })
                };
                current
                    .chain(qualifiers.iter().filter(|it| self.is_older(it) && !is_a_table(it)))
                    .try_for_each(|it| self.touch(it))
            }
            [] => Ok(()),
        }
    }

    /// A database that the unmutated suite drops is the suite's own, left over from an earlier run of it.
    fn define(&mut self, database: &str, drops: bool, creates: bool) -> io::Result<()> {
        let key = database.to_lowercase();
        if drops && self.client.is_learning {
            self.with_catalog(|it| it.older.remove(&key));
        }
        match self.is_older(database) {
            true if creates && !drops => self.client.enter(database),
            true => self.touch(database),
            false => {
                self.with_catalog(|it| it.own.insert(key));
                self.made.retain(|it| it != database || !drops);
                self.made.extend(creates.then(|| database.into()));
                Ok(())
            }
        }
    }
}

/// On the client's own connection, before the client is told that it is in.
fn list_databases(far: &mut Wire, has_no_eof_packets: bool) -> io::Result<Vec<String>> {
    far.send(&packet(0, &[&[QUERY], &b"SHOW DATABASES"[..]].concat()))?;
    let (mut names, before_the_rows) = (Vec::new(), if has_no_eof_packets { 2 } else { 3 });
    for index in 0.. {
        match &read_packet(far)?.1[..] {
            [ERROR, ..] => return Err(malformed()),
            _ if index < before_the_rows => {}
            [EOF, ..] | [] => break,
            [_, name @ ..] => names.push(text(name).to_lowercase()),
        }
    }
    Ok(names)
}
