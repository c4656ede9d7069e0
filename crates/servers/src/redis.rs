//! Redis. The tests may use a database that was empty before the run, and it is emptied again after each process.

use std::collections::{HashMap, HashSet};
use std::io::{self, BufRead};
use std::net::Shutdown;
use std::sync::Mutex;
use std::time::Duration;

use redis::{FromRedisValue, Parser, RedisResult};
use system::fence::{Entry, Obstacle, Server};

use crate::client::Client;
use crate::locked;
use crate::wire::{Wire, text};

/// These leave every database alone.
const WITHOUT_KEYS: &str = "auth hello client ping echo quit info command time readonly readwrite multi exec unwatch \
                            publish subscribe unsubscribe psubscribe punsubscribe pubsub";
/// These change the server itself, unless they only ask.
const ADMINISTRATIVE: &str =
    "acl config debug failover function migrate module replicaof shutdown slaveof cluster";
const EVERY_DATABASE: &str = "*";
/// A command that blocks can keep the server from seeing that its client has gone.
const WINDING_UP: Duration = Duration::from_secs(1);

type Command = Vec<Vec<u8>>;

/// A server, and the number of one of its databases.
type Keyspace = (Server, String);

/// Those that held no key when the tests first asked for them.
#[derive(Default)]
pub(crate) struct Keyspaces(Mutex<HashSet<Keyspace>>);

/// By server and database: how to log in, and a digest of each word that was sent. Only a key that is such a word
/// is deleted, so what another program has added meanwhile stays.
#[derive(Default)]
pub(crate) struct Written(Mutex<HashMap<Keyspace, (Command, HashSet<u64>)>>);

fn digest(word: &[u8]) -> u64 {
    std::hash::BuildHasher::hash_one(
        &std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default(),
        word,
    )
}

fn packed(command: &[impl AsRef<[u8]>]) -> Vec<u8> {
    command.iter().fold(&mut redis::Cmd::new(), |all, it| all.arg(it.as_ref())).get_packed_command()
}

/// A connection of the relay's own.
struct Inspector(Wire, Parser);

impl Inspector {
    fn open(server: &Server, login: &Command) -> RedisResult<Self> {
        let mut inspector = Self(Wire::dial(server)?, Parser::new());
        if !login.is_empty() {
            inspector.ask::<()>(login)?;
        }
        Ok(inspector)
    }

    fn ask<T: FromRedisValue>(&mut self, command: &[impl AsRef<[u8]>]) -> RedisResult<T> {
        self.0.send(&packed(command))?;
        Ok(redis::from_redis_value(self.1.parse_value(&mut self.0.reader)?.extract_error()?)?)
    }

    /// The databases that hold keys.
    fn filled(&mut self) -> RedisResult<Vec<String>> {
        let lines: String = self.ask(&["INFO", "keyspace"])?;
        Ok(lines.lines().filter_map(|it| Some(it.strip_prefix("db")?.split_once(':')?.0.into())).collect())
    }
}

impl Written {
    pub fn delete_all(&self) {
        for ((server, database), (login, words)) in locked(&self.0).drain() {
            let deleted = Inspector::open(&server, &login).and_then(|mut it| {
                it.ask::<()>(&["SELECT", &database])?;
                let keys =
                    it.ask::<Command>(&["KEYS", "*"])?.into_iter().filter(|key| words.contains(&digest(key)));
                let command = Vec::from_iter([b"DEL".into()].into_iter().chain(keys));
                if command.len() > 1 { it.ask(&command) } else { Ok(()) }
            });
            tracing::trace!(?deleted, "the keys of a process");
        }
    }
}

struct Session<'a> {
    client: &'a Client<'a>,
    written: &'a Written,
    login: Command,
    database: String,
    /// Where the connection is if an open transaction is discarded.
    before_transaction: String,
    entered: HashSet<String>,
}

pub(crate) fn relay(client: &Client, written: &Written, mut near: Wire, far: Wire) -> io::Result<()> {
    client.note(Entry::Shares);
    let (mut upstream, replies) = (far.twin(), far.pour_into(near.twin()));
    let (database, before_transaction) = ("0".into(), "0".into());
    let mut session =
        Session { client, written, login: Vec::new(), database, before_transaction, entered: HashSet::new() };
    let mut pass_on = || -> io::Result<()> {
        loop {
            let command = read_command(&mut near)?;
            session.check(&command)?;
            upstream.queue(&packed(&command));
            upstream.flush_if_drained(&near)?;
        }
    };
    let ended = pass_on();
    // The server is to carry out what it has got before the keys are cleared away.
    upstream.socket().shutdown(Shutdown::Write)?;
    let began = std::time::Instant::now();
    while !replies.is_finished() && began.elapsed() < WINDING_UP {
        std::thread::sleep(Duration::from_micros(200));
    }
    upstream.hang_up();
    ended
}

fn read_command(wire: &mut Wire) -> io::Result<Command> {
    let length = |wire: &mut Wire, mark: char| {
        let mut line = String::new();
        wire.reader.read_line(&mut line)?;
        let length = line.strip_prefix(mark).and_then(|it| it.trim_end().parse::<u32>().ok());
        length.map(|it| it as usize).ok_or(io::Error::from(io::ErrorKind::InvalidData))
    };
    let word = |wire: &mut Wire| {
        let word = length(wire, '$').and_then(|it| wire.take(it))?;
        wire.array::<2>().map(|_| word)
    };
    (0..length(wire, '*')?).map(|_| word(wire)).collect()
}

impl Session<'_> {
    fn check(&mut self, command: &Command) -> io::Result<()> {
        let word = |index: usize| command.get(index).map(|it| text(it).to_lowercase()).unwrap_or_default();
        let (name, is_among) =
            (word(0), |all: &str| all.split(' ').any(|it| it.as_bytes().eq_ignore_ascii_case(&command[0])));
        let after = |keyword: &str| {
            (1..command.len()).rfind(|&it| command[it].eq_ignore_ascii_case(keyword.as_bytes()))
        };
        match &*name {
            "" => {}
            "auth" => self.login.clone_from(command),
            "hello" => {
                self.login = after("auth")
                    .map_or(self.login.clone(), |it| command[it..].iter().take(3).cloned().collect())
            }
            "select" => self.select(word(1)),
            "reset" => self.database = "0".into(),
            "multi" => self.before_transaction.clone_from(&self.database),
            "discard" => self.database.clone_from(&self.before_transaction),
            "flushall" | "swapdb" => self.enter(EVERY_DATABASE.into(), command)?,
            _ if is_among(WITHOUT_KEYS) => {}
            _ if is_among(ADMINISTRATIVE) && word(1) != "get" => {
                self.client.administer(&name, &command.concat())?
            }
            _ => {
                let leaves_its_database = |script: String| {
                    ["select", "flushall", "swapdb"]
                        .iter()
                        .any(|it| script.split(['\'', '"']).any(|text| text == *it))
                };
                let other = match &*name {
                    "move" => Some(word(2)),
                    "copy" => after("db").filter(|&it| it > 2).map(|it| word(it + 1)),
                    "eval" => leaves_its_database(word(1)).then(|| EVERY_DATABASE.into()),
                    "script" => leaves_its_database(word(2)).then(|| EVERY_DATABASE.into()),
                    _ => None,
                };
                other.into_iter().chain([self.database.clone()]).try_for_each(|it| self.enter(it, command))?
            }
        }
        Ok(())
    }

    /// If the server refuses, the connection stays where it was.
    fn select(&mut self, database: String) {
        let is_known =
            locked(&self.client.servers.redis.0).contains(&(self.client.server.clone(), database.clone()));
        let select = |mut it: Inspector| it.ask::<()>(&["SELECT", &database]);
        if is_known || Inspector::open(self.client.server, &self.login).and_then(select).is_ok() {
            self.database = database;
        }
    }

    fn enter(&mut self, database: String, command: &Command) -> io::Result<()> {
        let client = self.client;
        if !self.entered.contains(&database) {
            client.enter(&database)?;
            if !client.may_lose(&database) && !self.require_empty(&database)? {
                return Ok(());
            }
            self.entered.insert(database.clone());
        }
        if database != EVERY_DATABASE && !client.may_lose(&database) {
            let mut written = locked(&self.written.0);
            let (login, words) = written.entry((client.server.clone(), database)).or_default();
            login.clone_from(&self.login);
            words.extend(command.iter().map(|it| digest(it)));
        }
        Ok(())
    }

    /// False if the connection is not logged in, so that the server will refuse the command itself.
    fn require_empty(&self, database: &str) -> io::Result<bool> {
        let (client, server) = (self.client, self.client.server);
        let mut known = locked(&client.servers.redis.0);
        let key = |database: &str| (server.clone(), database.to_owned());
        let was_empty = |it: &str| known.contains(&key(it));
        if was_empty(database) || was_empty(EVERY_DATABASE) {
            return Ok(true);
        }
        let is_in_the_way = |it: &String| {
            (database == EVERY_DATABASE || it == database) && !was_empty(it) && !client.may_lose(it)
        };
        let cause = match Inspector::open(server, &self.login).and_then(|mut it| it.filled()) {
            Err(error) if matches!(error.code(), Some("NOAUTH" | "WRONGPASS")) => return Ok(false),
            Err(error) => {
                format!("The tests use Redis at {server}, which does not say whether it holds keys: {error}.")
            }
            Ok(filled) => match filled.into_iter().find(is_in_the_way) {
                Some(it) => format!(
                    "The tests can change database {it} of Redis at {server}, which holds keys already."
                ),
                None => {
                    known.insert(key(database));
                    return Ok(true);
                }
            },
        };
        Err(client.give_up(
            &format!("use the database {database}"),
            Obstacle { cause, entry: client.entry_for(database) },
        ))
    }
}
