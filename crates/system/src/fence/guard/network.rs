//! Rules on connections. A server that the command has started is its own; any other must be one that the
//! unmutated suite reached, and is spoken to through the relay.

use std::fs;
use std::net::{SocketAddr, TcpStream, UdpSocket};
use std::path::Path;
use std::time::{Duration, Instant};

use super::{Guard, Ruled};
use crate::fence::call::{Diversion, Ruling, Transport};
use crate::fence::journal::Entry;
use crate::fence::rights::{Right, name};
use crate::fence::{Mode, Obstacle, Server};
use crate::{descendants, os};

const DNS_PORT: u16 = 53;
/// The C library asks these for the names of users and hosts. They keep nothing that a question could change.
const NAME_SERVICES: [&str; 6] = [
    "/run/nscd",
    "/run/nslcd",
    "/run/systemd/resolve",
    "/run/systemd/userdb",
    "/run/avahi-daemon",
    "/var/lib/sss/pipes",
];
/// Finding who listens takes milliseconds, and a suite may connect thousands of times.
const OWNERSHIP_LASTS: Duration = Duration::from_millis(200);
const KNOCK: Duration = Duration::from_secs(1);

/// Whether one of the supervised processes listens there. None if nothing on this machine is seen to.
pub(in crate::fence) fn is_own_port(address: SocketAddr, is_stream: bool) -> Option<bool> {
    let is_this_machine = Server::Port(address).is_local() || UdpSocket::bind((address.ip(), 0)).is_ok();
    is_this_machine.then(|| os::is_listener_among(address, is_stream, &descendants(std::process::id())))?
}

impl Guard {
    pub(super) fn bind(&mut self, process: u32, server: Server) -> Ruled {
        match server {
            Server::Port(address) => {
                self.note_shared(address.port() != 0, || format!("port {}", address.port()))
            }
            Server::Path(path) => self.make(&os::resolve(process, &path, false).ok_or(Ruling::Allow)?)?,
            Server::Abstract(_) => drop(self.own_servers.insert(server, None)),
        }
        Ok(())
    }

    pub(super) fn connect(&mut self, process: u32, server: Server, transport: Transport) -> Ruled {
        let is_stream = transport != Transport::Datagram;
        let server = match server {
            Server::Port(it) => Server::Port(SocketAddr::new(it.ip().to_canonical(), it.port())),
            Server::Path(path) => Server::Path(os::resolve(process, &path, true).ok_or(Ruling::Allow)?),
            other => other,
        };
        if self
            .own_servers
            .get(&server)
            .is_some_and(|seen| seen.is_none_or(|it| it.elapsed() < OWNERSHIP_LASTS))
        {
            return Ok(());
        }
        let is_own = match &server {
            Server::Port(address) => is_own_port(*address, is_stream),
            Server::Path(path) if !fs::metadata(path).is_ok_and(|it| !it.is_file() && !it.is_dir()) => {
                self.note_read(process, path, false);
                return Ok(());
            }
            Server::Path(path) if NAME_SERVICES.iter().any(|it| path.starts_with(it)) => return Ok(()),
            Server::Path(path) => Some(self.may(&Right::Own(name(path)), path)),
            Server::Abstract(_) => None,
        };
        match is_own {
            Some(true) => self.own_servers.insert(server, Some(Instant::now())),
            None if server.is_local() && !is_stream => return Ok(()),
            _ => return self.reach(server, transport, is_own.is_some()),
        };
        Ok(())
    }

    /// `is_seen` if something on this machine listens there.
    fn reach(&mut self, server: Server, transport: Transport, is_seen: bool) -> Ruled {
        let (right, is_disposable) =
            (Right::Connect(server.clone()), self.fence.disposable.covers(&server.to_string()));
        let is_lookup = matches!(server, Server::Port(it) if it.port() == DNS_PORT || it.port() == 0);
        if self.fence.mode == Mode::Enforce && !is_disposable && !self.may(&right, Path::new("")) {
            if server.is_local() && !is_seen {
                return Err(Ruling::Answer(libc::ECONNREFUSED));
            }
            let purpose = if is_lookup { ", to look up a name" } else { "" };
            return Err(self.stop(format!("connect to {server}{purpose}"), libc::EACCES));
        }
        self.grant(right);
        if is_lookup {
            return Ok(());
        }
        if self.fence.mode != Mode::Enforce {
            self.journal.add(&Entry::Asks(format!("the server at {server}")));
        }
        match (transport, &self.fence.outside) {
            (Transport::Datagram, _) => {}
            (Transport::Stream { descriptor: Some(descriptor) }, Some(outside)) if !is_disposable => {
                return Err(Ruling::Relay(Box::new(Diversion {
                    server,
                    descriptor,
                    relay: outside.relay.clone(),
                    obstacles: outside.obstacles.clone(),
                    is_learning: self.fence.mode == Mode::Learn,
                })));
            }
            (_, Some(_)) if !is_disposable && answers(&server) => {
                return Err(self.give_up(Obstacle::no_relay(&server)));
            }
            _ => self.note_shared(is_seen || !server.is_local(), || format!("the server at {server}")),
        }
        Ok(())
    }
}

fn answers(server: &Server) -> bool {
    !matches!(server, Server::Port(address) if TcpStream::connect_timeout(address, KNOCK).is_err())
}

impl Obstacle {
    pub(in crate::fence) fn no_relay(server: &Server) -> Self {
        let cause = format!(
            "The tests use the server at {server}, and only Linux 5.9 or later lets mutascope stand in between."
        );
        Self { cause, entry: server.to_string() }
    }
}
