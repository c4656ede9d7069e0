//! One end of a connection, with buffers.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use socket2::Socket;
use system::fence::{self, Server};

const BUFFER_BYTES: usize = 1 << 16;

/// The threads of the two directions share a socket.
pub(crate) struct Shared(Arc<Socket>);

impl Read for Shared {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&*self.0).read(buffer)
    }
}

pub(crate) struct Wire {
    pub reader: BufReader<Shared>,
    unsent: Vec<u8>,
}

impl Wire {
    pub fn new(socket: Arc<Socket>) -> Self {
        Self { reader: BufReader::with_capacity(BUFFER_BYTES, Shared(socket)), unsent: Vec::new() }
    }

    pub fn dial(server: &Server) -> io::Result<Self> {
        fence::dial(server).map(|it| Self::new(Arc::new(it)))
    }

    pub fn socket(&self) -> Arc<Socket> {
        self.reader.get_ref().0.clone()
    }

    /// For writing to it from another thread than the one that reads.
    pub fn twin(&self) -> Self {
        Self::new(self.socket())
    }

    /// Whether it has sent something, or has hung up.
    pub fn has_spoken(&mut self, patience: Duration) -> io::Result<bool> {
        self.socket().set_read_timeout(Some(patience))?;
        let filled = self.reader.fill_buf().map(drop);
        self.socket().set_read_timeout(None)?;
        match filled {
            Err(it) if matches!(it.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) => {
                Ok(false)
            }
            other => other.map(|()| true),
        }
    }

    pub fn unread(&self) -> &[u8] {
        self.reader.buffer()
    }

    /// Memory is taken only as the bytes come, whatever length was announced.
    pub fn take(&mut self, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length.min(BUFFER_BYTES));
        let read = self.reader.by_ref().take(length as u64).read_to_end(&mut bytes)?;
        if read == length { Ok(bytes) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }

    pub fn array<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.reader.read_exact(&mut bytes).map(|()| bytes)
    }

    pub fn queue(&mut self, bytes: &[u8]) {
        self.unsent.extend(bytes);
    }

    pub fn flush(&mut self) -> io::Result<()> {
        let sent = (&*self.reader.get_ref().0).write_all(&self.unsent);
        self.unsent.clear();
        sent
    }

    pub fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.queue(bytes);
        self.flush()
    }

    /// Messages that came together go on together.
    pub fn flush_if_drained(&mut self, source: &Self) -> io::Result<()> {
        if source.unread().is_empty() || self.unsent.len() > BUFFER_BYTES { self.flush() } else { Ok(()) }
    }

    pub fn hang_up(&self) {
        let _ = self.socket().shutdown(Shutdown::Both);
    }

    /// Passes on all that it sends until it hangs up, and then hangs up on `to`. If that has gone, the rest is dropped.
    pub fn pour_into(mut self, mut to: Self) -> JoinHandle<()> {
        std::thread::spawn(move || {
            while let Ok(bytes @ [_, ..]) = self.reader.fill_buf() {
                let (length, _) = (bytes.len(), to.send(bytes));
                self.reader.consume(length);
            }
            to.hang_up();
        })
    }
}

/// The bytes before the first zero, and those after it.
pub(crate) fn split_text(bytes: &[u8]) -> (&[u8], &[u8]) {
    let end = bytes.iter().position(|&it| it == 0).unwrap_or(bytes.len());
    (&bytes[..end], bytes.get(end + 1..).unwrap_or_default())
}

pub(crate) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
