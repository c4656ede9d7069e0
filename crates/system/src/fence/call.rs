use std::path::PathBuf;

use serde::Deserialize;

use super::Server;

/// What a process asks of the system. Paths are absolute, and may still lead through links.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Call {
    Open {
        path: PathBuf,
        flags: i32,
    },
    /// Asks about a path.
    Look {
        path: PathBuf,
    },
    Execute {
        path: PathBuf,
    },
    /// A folder, a link, a pipe or a socket.
    Make {
        path: PathBuf,
    },
    Remove {
        path: PathBuf,
        is_folder: bool,
    },
    Rename {
        from: PathBuf,
        to: PathBuf,
    },
    Link {
        from: PathBuf,
        to: PathBuf,
    },
    /// Sets permissions, an owner, extended attributes or times.
    Describe {
        path: PathBuf,
        follows: bool,
        only_times: bool,
    },
    Truncate {
        path: PathBuf,
    },
    ReadLink {
        path: PathBuf,
    },
    Connect {
        server: Server,
        transport: Transport,
    },
    Bind {
        server: Server,
    },
    /// Changes what is mounted.
    Mount,
    /// Traces a process, or reads its memory.
    Inspect {
        target: i32,
    },
    /// `target` is as for `kill`: a process, or a group if negative.
    Signal {
        target: i32,
        number: i32,
    },
    /// A new process or thread.
    Start,
    /// Installs a signal handler that interrupts calls.
    Handle,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Transport {
    Datagram,
    /// With the caller's socket, if another can be put in its place.
    Stream {
        descriptor: Option<i32>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Ruling {
    Allow,
    /// The call is not made, and gives this `errno`; 0 is success.
    Answer(i32),
    Relay(Box<Diversion>),
}

/// A connection that is to go through the relay.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Diversion {
    pub server: Server,
    /// The caller's socket.
    pub descriptor: i32,
    pub relay: String,
    pub obstacles: PathBuf,
    pub is_learning: bool,
}
