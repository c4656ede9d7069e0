//! Answers `worker/mutascope_worker/hooks.py`, which asks about a call on a connection of its own.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use interprocess::local_socket::traits::ListenerExt;
use interprocess::local_socket::{GenericFilePath, ListenerOptions, Stream, ToFsName};

use super::call::{Call, Ruling};

/// On Windows the file at `socket` holds the name of a pipe, since Python has no local sockets there.
pub(super) fn serve(
    socket: &Path,
    rule: impl Fn(u32, Call) -> Ruling + Clone + Send + 'static,
) -> io::Result<()> {
    let pipe = format!(r"\\.\pipe\mutascope-fence-{}", std::process::id());
    let address = if cfg!(windows) { PathBuf::from(&pipe) } else { socket.into() };
    let listener = ListenerOptions::new().name(address.to_fs_name::<GenericFilePath>()?).create_sync()?;
    if cfg!(windows) {
        std::fs::write(socket, pipe)?;
    }
    let answer = move |mut asker: Stream| -> io::Result<()> {
        let mut line = String::new();
        BufReader::new(&asker).read_line(&mut line)?;
        let (process, call) = serde_json::from_str(&line)?;
        let errno = if let Ruling::Answer(errno) = rule(process, call) { errno } else { 0 };
        asker.write_all(errno.to_string().as_bytes())
    };
    std::thread::spawn(move || {
        for asker in listener.incoming().flatten() {
            // A process that is stopped half way through a question must not hold up the others.
            let answer = answer.clone();
            std::thread::spawn(move || answer(asker));
        }
    });
    Ok(())
}
