//! One connection of the tests', from its opening to its end.

use std::collections::HashSet;
use std::io;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use system::fence::Entry;

use super::copies::{Copies, Names};
use super::login::{Failure, PASSWORD, WRONG_PASSWORD, log_in};
use super::message::{ASKS_FOR_GSS, ASKS_FOR_TLS, CANCEL, Message, Opening, replace_values};
use super::renaming::{Reading, Role};
use crate::client::Client;
use crate::wire::{Wire, split_text, text};

const NOT_ALLOWED_IN: &str = "28000";

static PRIVATE_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("mutascope_[0-9a-f]{8}_[0-9]+").expect("it is a pattern"));

/// Whether the server would encrypt the connection, if it were asked like this.
fn would_encrypt(client: &Client, request: &Opening) -> io::Result<bool> {
    let mut wire = Wire::dial(client.server)?;
    wire.send(&request.bytes())?;
    Ok(wire.array()? != *b"N")
}

/// The relay declines to encrypt, which drivers accept by default. That must not send in the clear what would
/// else have crossed a network under TLS. Also gives the request that was declined.
fn read_opening(client: &Client, near: &mut Wire) -> io::Result<(Opening, Option<Opening>)> {
    let mut declined = None;
    loop {
        match (Opening::read(near), &declined) {
            (Ok(request @ Opening { code: ASKS_FOR_TLS | ASKS_FOR_GSS, .. }), _) => {
                if !client.server.is_local() && would_encrypt(client, &request)? {
                    return Err(client.cannot_read_tls());
                }
                near.send(b"N")?;
                declined = Some(request);
            }
            (Err(_), Some(request)) if would_encrypt(client, request)? => {
                return Err(client.cannot_read_tls());
            }
            (opening, _) => return Ok((opening?, declined)),
        }
    }
}

pub(crate) fn relay(client: &Client, copies: &Copies, mut near: Wire, mut far: Wire) -> io::Result<()> {
    client.note(Entry::Uses);
    let (opening, declined) = read_opening(client, &mut near)?;
    if opening.code == CANCEL {
        return far.send(&opening.bytes()).and_then(|()| far.array::<1>().map(drop));
    }
    let (names, database) = match connect(client, copies, &opening, &mut near, &mut far) {
        Ok(connected) => connected,
        Err(Failure::Refused(error)) => {
            let needs_tls = error.field(b'C') == NOT_ALLOWED_IN
                && error.field(b'M').contains("pg_hba.conf")
                && declined.is_some_and(|it| would_encrypt(client, &it).unwrap_or(false));
            return if needs_tls { Err(client.cannot_read_tls()) } else { near.send(&error.bytes()) };
        }
        Err(Failure::Broken(error)) if error.kind() == io::ErrorKind::Unsupported => {
            return Err(client.cannot_read("with a kind of login that mutascope can't take part in"));
        }
        Err(Failure::Broken(error)) => return Err(error),
    };
    let (mut to_client, mut to_server, names) = (near.twin(), far.twin(), &names);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let _ = pass_replies(names, &mut far, &mut to_client);
            let _ = to_client.flush();
            to_client.hang_up();
        });
        let mut requests = Requests { names, database, about_databases: HashSet::new(), has_written: false };
        let ended = requests.pass_on(&mut near, &mut to_server);
        to_server.hang_up();
        ended
    })
}

/// Logs in to the worker's own database, and tells the client that it is in. Gives that database's name.
fn connect<'a>(
    client: &'a Client,
    copies: &'a Copies,
    opening: &Opening,
    near: &mut Wire,
    far: &mut Wire,
) -> Result<(Names<'a>, String), Failure> {
    let user = opening.parameter("user").unwrap_or_default();
    let known_as = opening.parameter("database").filter(|it| !it.is_empty()).unwrap_or(user.clone());
    let mut known: Option<Vec<u8>> = None;
    // A proof of the password would be good for one login, and the relay needs more.
    let mut password = || {
        if known.is_none() {
            near.send(&Message { kind: b'R', body: PASSWORD.to_be_bytes().into() }.bytes())?;
            known = Some(split_text(&Message::read(near)?.body).0.into());
        }
        Ok(known.clone().unwrap_or_default())
    };
    let names = Names {
        client,
        copies,
        cluster: client.servers.postgres.find(client, [&user, &known_as], &mut password)?,
    };
    let is_new = names.private(&known_as).is_none();
    let database = names.resolve(&known_as)?;
    if is_new {
        // The server does not wait for as long as a copy can take.
        *far = Wire::dial(client.server)?;
    }
    let settings = names.settings(&database, &user);
    let own_options = opening.parameter("options").unwrap_or_default();
    let settings = settings.iter().filter_map(|it| it.split_once('='));
    let settings =
        settings.filter(|(name, _)| opening.parameter(name).is_none() && !own_options.contains(name));
    let private =
        settings.fold(opening.clone().with("database", &database), |all, (name, it)| all.with(name, it));
    match log_in(far, &private, &mut password) {
        Ok(said) => near.send(&Vec::from_iter(said.iter().flat_map(Message::bytes)))?,
        // A pooler, or a line of pg_hba.conf, may know only the original's name.
        Err(failure @ Failure::Refused(_))
            if failure.code() != WRONG_PASSWORD
                && (names.is_a_copy(&database) || failure.code() == NOT_ALLOWED_IN)
                && log_in(&mut Wire::dial(client.server)?, opening, &mut password).is_ok() =>
        {
            return Err(names.cannot_copy(&known_as, &failure).into());
        }
        Err(Failure::Refused(error)) => return Err(Failure::Refused(as_the_tests_know_it(&names, error))),
        Err(broken) => return Err(broken),
    }
    Ok((names, database))
}

fn as_the_tests_know_it(names: &Names, message: Message) -> Message {
    let known_as = |it: &Captures| names.known_as(&it[0]).map_or(it[0].to_vec(), String::into_bytes);
    let body = match message.kind {
        b'E' | b'N' => PRIVATE_NAME.replace_all(&message.body, known_as).into_owned(),
        b'D' if PRIVATE_NAME.is_match(&message.body) => {
            replace_values(&message.body, |it| names.known_as(it)).unwrap_or(message.body)
        }
        _ => message.body,
    };
    Message { body, kind: message.kind }
}

fn pass_replies(names: &Names, far: &mut Wire, near: &mut Wire) -> io::Result<()> {
    loop {
        near.queue(&as_the_tests_know_it(names, Message::read(far)?).bytes());
        near.flush_if_drained(far)?;
    }
}

struct Requests<'a> {
    names: &'a Names<'a>,
    database: String,
    /// The prepared statements whose parameters may be the names of databases.
    about_databases: HashSet<Vec<u8>>,
    has_written: bool,
}

impl Requests<'_> {
    fn pass_on(&mut self, near: &mut Wire, far: &mut Wire) -> io::Result<()> {
        loop {
            let Message { kind, body } = Message::read(near)?;
            let body = match kind {
                b'Q' => [&self.rename(b"", split_text(&body).0)?[..], b"\0"].concat(),
                b'P' => {
                    let (statement, rest) = split_text(&body);
                    let (sql, types) = split_text(rest);
                    [statement, b"\0", &self.rename(statement, sql)?, b"\0", types].concat()
                }
                b'B' => self.rename_parameters(&body).unwrap_or(body),
                b'F' => (self.names.mark_changed(&self.database), body).1,
                _ => body,
            };
            far.queue(&Message { kind, body }.bytes());
            far.flush_if_drained(near)?;
        }
    }

    fn rename(&mut self, statement: &[u8], sql: &[u8]) -> io::Result<Vec<u8>> {
        let (reading, names) = (Reading::of(sql), self.names);
        reading.administers.iter().try_for_each(|verb| names.client.administer(verb, sql))?;
        if reading.may_write && !std::mem::replace(&mut self.has_written, true) {
            names.mark_changed(&self.database);
        }
        match reading.is_about_databases {
            true => self.about_databases.insert(statement.into()),
            false => self.about_databases.remove(statement),
        };
        let (mut new, mut done) = (Vec::new(), 0);
        for (range, known_as, role) in reading.names {
            let private = match role {
                Role::Target => Some(names.resolve(&known_as)?).inspect(|it| names.mark_changed(it)),
                Role::Template => names.private(&known_as),
                Role::Literal => names.private(&known_as).map(|it| format!("'{it}'")),
            };
            if let Some(private) = private.filter(|it| *it != known_as && range.start >= done) {
                new.extend([&sql[done..range.start], private.as_bytes()].concat());
                done = range.end;
            }
        }
        Ok([&new, &sql[done..]].concat())
    }

    fn rename_parameters(&self, bind: &[u8]) -> Option<Vec<u8>> {
        let (statement, rest) = split_text(split_text(bind).1);
        let formats = rest.first_chunk().filter(|_| self.about_databases.contains(statement))?;
        let values = rest.get(2 + 2 * usize::from(u16::from_be_bytes(*formats))..)?;
        let renamed = replace_values(values, |it| self.names.private(&text(it)))?;
        Some([&bind[..bind.len() - values.len()], &renamed].concat())
    }
}
