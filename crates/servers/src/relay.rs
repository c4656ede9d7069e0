//! Takes the connections of one workspace's processes, and finds out what each speaks.

use std::io;
use std::net::Shutdown;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use socket2::Socket;
use system::fence::{Connection, Inlet};

use crate::client::Client;
use crate::wire::Wire;
use crate::{Servers, locked, mysql, postgres, redis};

const LONGEST_PAUSE: Duration = Duration::from_millis(20);
const TLS_HANDSHAKE: u8 = 0x16;

pub struct Relay {
    name: String,
    shared: Arc<Shared>,
    /// None on a system where no connection can be handed over.
    receiver: Option<(Arc<Inlet>, JoinHandle<()>)>,
}

struct Shared {
    servers: Arc<Servers>,
    stops: PathBuf,
    is_closing: AtomicBool,
    /// The process's end of each connection, and the thread that serves it.
    open: Mutex<Vec<(Arc<Socket>, JoinHandle<()>)>>,
    copies: postgres::Copies,
    databases: mysql::Made,
    keys: redis::Written,
}

impl Relay {
    /// What is stopped is named in `stops`, as the fence names it.
    pub fn start(servers: Arc<Servers>, stops: PathBuf) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name = format!("{}-{}", servers.prefix, COUNT.fetch_add(1, Ordering::Relaxed));
        let (is_closing, open, copies, databases, keys) = Default::default();
        let shared = Arc::new(Shared { servers, stops, is_closing, open, copies, databases, keys });
        let receiver = Inlet::open(&name).ok().map(Arc::new).map(|inlet| {
            let (own, shared) = (inlet.clone(), shared.clone());
            let receive = move || {
                while !shared.is_closing.load(Ordering::Relaxed) {
                    own.receive().into_iter().for_each(|it| shared.admit(it));
                }
            };
            (inlet, std::thread::spawn(receive))
        });
        Self { name, shared, receiver }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Ends every connection. The next ones find each database as it was before the run.
    pub fn reset(&self) {
        for (socket, thread) in std::mem::take(&mut *locked(&self.shared.open)) {
            let _ = socket.shutdown(Shutdown::Both);
            let _ = thread.join();
        }
        self.shared.copies.discard_changed();
        self.shared.databases.drop_all();
        self.shared.keys.delete_all();
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.shared.is_closing.store(true, Ordering::Relaxed);
        if let Some((inlet, thread)) = self.receiver.take() {
            inlet.wake();
            let _ = thread.join();
        }
        self.reset();
    }
}

impl Shared {
    fn admit(self: &Arc<Self>, Connection { server, is_learning, client, upstream }: Connection) {
        let (shared, socket) = (self.clone(), Arc::new(client));
        let (near, far) = (Wire::new(socket.clone()), Wire::new(Arc::new(upstream)));
        let mut open = locked(&self.open);
        let serve = move || {
            let client =
                Client { servers: &shared.servers, server: &server, is_learning, stops: &shared.stops };
            let ends = near.socket();
            let ended = shared.serve(&client, near, far);
            tracing::trace!(%server, ?ended, "a connection has ended");
            let _ = ends.shutdown(Shutdown::Both);
        };
        open.retain(|(_, thread)| !thread.is_finished());
        open.push((socket, std::thread::spawn(serve)));
    }

    fn serve(&self, client: &Client, mut near: Wire, mut far: Wire) -> io::Result<()> {
        let mut pause = Duration::from_micros(500);
        let is_greeted = loop {
            if near.has_spoken(pause)? {
                break false;
            } else if far.has_spoken(Duration::from_micros(1))? {
                break true;
            }
            pause = LONGEST_PAUSE.min(pause * 2);
        };
        match (is_greeted, near.unread(), far.unread()) {
            // It only wanted to know whether the server is up.
            (_, [], []) => Ok(()),
            (true, _, [_, _, 0, 0, 10 | 0xFF, ..]) => mysql::relay(client, &self.databases, near, far),
            (false, [0, 0, _, _, 0, 3, ..] | [0, 0, _, _, 0x04, 0xD2, ..], _) => {
                postgres::relay(client, &self.copies, near, far)
            }
            (false, [b'*', b'0'..=b'9', ..], _) => redis::relay(client, &self.keys, near, far),
            (false, [TLS_HANDSHAKE, ..], _) => Err(client.cannot_read_tls()),
            _ => Err(client.cannot_read("in a protocol that mutascope does not read")),
        }
    }
}
