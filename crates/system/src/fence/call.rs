use std::net::SocketAddr;
use std::path::PathBuf;

use serde::Deserialize;

/// What a process asks of the system. Paths are absolute, and may still lead through links.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Call {
    Open {
        path: PathBuf,
        flags: i32,
    },
    /// Asks about a path, or runs the program there.
    Look {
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
    Connect {
        address: SocketAddr,
    },
    ConnectLocally {
        path: PathBuf,
    },
    Bind {
        port: u16,
    },
    /// `target` is as for `kill`: a process, or a group if negative.
    Signal {
        target: i32,
        number: i32,
    },
    /// A new process or thread.
    Start,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Ruling {
    Allow,
    /// The call is not made, and gives this `errno`; 0 is success.
    Answer(i32),
}
