use std::fmt;
use std::net::SocketAddr;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use socket2::Socket;

/// Where a server listens.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Server {
    Port(SocketAddr),
    /// A Unix socket.
    Path(PathBuf),
    /// A Unix socket that has no file, by its name.
    Abstract(String),
}

/// A fenced process's connection to a server, cut in two for the relay.
pub struct Connection {
    pub server: Server,
    /// Whether the process runs unmutated code.
    pub is_learning: bool,
    pub client: Socket,
    pub upstream: Socket,
}

impl Server {
    /// Whether what is sent to it never leaves this machine.
    pub fn is_local(&self) -> bool {
        !matches!(self, Self::Port(it) if !it.ip().is_loopback() && !it.ip().is_unspecified())
    }
}

impl fmt::Display for Server {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Port(address) => address.fmt(out),
            Self::Path(path) => path.display().fmt(out),
            Self::Abstract(name) => write!(out, "@{name}"),
        }
    }
}
