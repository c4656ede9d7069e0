//! Answers `worker/mutascope_worker/hooks.py`, which asks about a call on a connection of its own.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::time::Duration;

use super::call::{Call, Ruling};

/// A process that is stopped half way through a question must not hold up the others.
const PATIENCE: Duration = Duration::from_secs(5);

pub(super) fn serve(socket: &Path, rule: impl Fn(u32, Call) -> Ruling + Send + 'static) -> io::Result<()> {
    let listener = UnixListener::bind(socket)?;
    let answer = move |mut asker: UnixStream| -> io::Result<()> {
        let mut line = String::new();
        asker.set_read_timeout(Some(PATIENCE))?;
        BufReader::new(&asker).read_line(&mut line)?;
        let (process, call) = serde_json::from_str(&line)?;
        match rule(process, call) {
            Ruling::Allow => write!(asker, "0"),
            Ruling::Answer(errno) => write!(asker, "{errno}"),
        }
    };
    std::thread::spawn(move || listener.incoming().flatten().for_each(|asker| drop(answer(asker))));
    Ok(())
}
