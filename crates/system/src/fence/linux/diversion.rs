//! Puts the controller's relay between a process and a server, by giving the process another socket.

use std::io::{self, IoSlice, IoSliceMut};
use std::net::{Ipv4Addr, Ipv6Addr, TcpListener, TcpStream};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{self, UnixListener, UnixStream};
use std::time::Duration;

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::libc;
use nix::sys::socket::{
    ControlMessage, ControlMessageOwned, MsgFlags, getsockopt, recvmsg, sendmsg, sockopt,
};
use socket2::Socket;

use crate::fence::call::{Diversion, Ruling};
use crate::fence::guard::is_own_port;
use crate::fence::{Connection, Obstacle, Server};

/// The caller can't be interrupted meanwhile, so this is less than the system's own limit.
const CONNECTING: Duration = Duration::from_secs(5);
const LONGEST_MESSAGE: usize = 8192;

/// A new connection to a server.
pub fn dial(server: &Server) -> io::Result<Socket> {
    Ok(match server {
        Server::Port(address) => without_delay(TcpStream::connect_timeout(address, CONNECTING)?)?,
        Server::Path(path) => UnixStream::connect(path)?.into(),
        Server::Abstract(name) => {
            UnixStream::connect_addr(&net::SocketAddr::from_abstract_name(name)?)?.into()
        }
    })
}

fn without_delay(stream: TcpStream) -> io::Result<Socket> {
    stream.set_nodelay(true).map(|()| stream.into())
}

/// Two ends of a connection of the server's kind, since a driver sets options that only that kind has.
fn pair_like(server: &Server) -> io::Result<(Socket, Socket)> {
    let Server::Port(address) = server else { return UnixStream::pair().map(|(a, b)| (a.into(), b.into())) };
    let listener = match address.is_ipv6() {
        true => TcpListener::bind((Ipv6Addr::LOCALHOST, 0))?,
        false => TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?,
    };
    let near = TcpStream::connect(listener.local_addr()?)?;
    loop {
        let (far, peer) = listener.accept()?;
        if peer == near.local_addr()? {
            return Ok((without_delay(near)?, without_delay(far)?));
        }
    }
}

impl Diversion {
    /// `replace` puts a socket in the place of the caller's, and is told whether that closes on `exec`.
    pub(super) fn carry_out(&self, caller: u32, replace: impl Fn(RawFd, bool) -> io::Result<()>) -> Ruling {
        let upstream = match dial(&self.server) {
            Ok(upstream) => upstream,
            // It takes datagrams.
            Err(error) if error.raw_os_error() == Some(libc::EPROTOTYPE) => return Ruling::Allow,
            Err(error) => return Ruling::Answer(error.raw_os_error().unwrap_or(libc::ETIMEDOUT)),
        };
        let hand_over = |socket: &Socket| {
            let flags = flags_of(caller, self.descriptor)?;
            fcntl(socket, FcntlArg::F_SETFL(flags & OFlag::O_NONBLOCK))?;
            replace(socket.as_raw_fd(), flags.contains(OFlag::O_CLOEXEC))
        };
        // The suite's own server may have begun to listen since the guard looked.
        let result = match self.server {
            Server::Port(address) if is_own_port(address, true) == Some(true) => hand_over(&upstream),
            _ => pair_like(&self.server)
                .and_then(|(near, far)| hand_over(&near).and_then(|()| self.send(&far, &upstream))),
        };
        let errno = result.err().map_or(0, |it| it.raw_os_error().unwrap_or(libc::EIO));
        if errno == libc::EINVAL {
            Obstacle::no_relay(&self.server).report(&self.obstacles);
        }
        Ruling::Answer(errno)
    }

    fn send(&self, client: &Socket, upstream: &Socket) -> io::Result<()> {
        let relay = dial(&Server::Abstract(self.relay.clone()))?;
        let (words, sockets) = (
            serde_json::to_vec(&(&self.server, self.is_learning))?,
            [client.as_raw_fd(), upstream.as_raw_fd()],
        );
        let rights = [ControlMessage::ScmRights(&sockets)];
        Ok(sendmsg::<()>(relay.as_raw_fd(), &[IoSlice::new(&words)], &rights, MsgFlags::empty(), None)
            .map(drop)?)
    }
}

fn flags_of(process: u32, descriptor: i32) -> io::Result<OFlag> {
    let facts = std::fs::read_to_string(format!("/proc/{process}/fdinfo/{descriptor}"))?;
    let flags = facts.lines().find_map(|it| i32::from_str_radix(it.strip_prefix("flags:")?.trim(), 8).ok());
    Ok(OFlag::from_bits_retain(flags.unwrap_or(0)))
}

/// The relay's end: where supervisors hand in connections.
pub struct Inlet {
    name: String,
    listener: UnixListener,
}

impl Inlet {
    pub fn open(name: &str) -> io::Result<Self> {
        let listener = UnixListener::bind_addr(&net::SocketAddr::from_abstract_name(name)?)?;
        Ok(Self { name: name.into(), listener })
    }

    /// Waits for the next. None if what has come is no connection, as after [`Self::wake`].
    pub fn receive(&self) -> Option<Connection> {
        let (sender, _) = self.listener.accept().ok()?;
        // An abstract socket has no permissions of its own.
        getsockopt(&sender, sockopt::PeerCredentials)
            .ok()
            .filter(|it| it.uid() == nix::unistd::geteuid().as_raw())?;
        let (mut words, mut room) = ([0; LONGEST_MESSAGE], nix::cmsg_space!([RawFd; 2]));
        let mut parts = [IoSliceMut::new(&mut words)];
        let message =
            recvmsg::<()>(sender.as_raw_fd(), &mut parts, Some(&mut room), MsgFlags::MSG_CMSG_CLOEXEC)
                .ok()?;
        let (length, ControlMessageOwned::ScmRights(sockets)) =
            (message.bytes, message.cmsgs().ok()?.next()?)
        else {
            return None;
        };
        // SAFETY: the kernel has just made these descriptors, and nothing else owns them.
        let mut sockets = sockets.into_iter().map(|it| Socket::from(unsafe { OwnedFd::from_raw_fd(it) }));
        let (client, upstream) = (sockets.next()?, sockets.next()?);
        let (server, is_learning) = serde_json::from_slice(&words[..length]).ok()?;
        Some(Connection { server, is_learning, client, upstream })
    }

    pub fn wake(&self) {
        let _ = dial(&Server::Abstract(self.name.clone()));
    }
}
