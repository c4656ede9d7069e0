//! Lines to a child's standard input, and from its standard output.

use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

pub struct Channel {
    input: Option<PipeWriter>,
    output: Receiver<Vec<u8>>,
}

/// The child's end.
pub struct FarEnd {
    pub(crate) input: PipeReader,
    pub(crate) output: PipeWriter,
}

pub fn channel() -> io::Result<(Channel, FarEnd)> {
    let ((their_input, input), (reader, their_output)) = (io::pipe()?, io::pipe()?);
    let (sender, output) = mpsc::channel();
    // Only a thread can wait on a pipe for a limited time on every system.
    let lines = BufReader::new(reader).split(b'\n').map_while(Result::ok);
    std::thread::Builder::new()
        .spawn(move || lines.filter(|it| !it.is_empty()).try_for_each(|it| sender.send(it)))?;
    Ok((Channel { input: Some(input), output }, FarEnd { input: their_input, output: their_output }))
}

impl Channel {
    /// If the child is gone, [`Self::receive`] says so.
    pub fn send(&mut self, line: &str) {
        if let Some(input) = &mut self.input {
            let _ = input.write_all(format!("{line}\n").as_bytes());
        }
    }

    pub fn receive(&self, time_limit: Duration) -> Result<Vec<u8>, RecvTimeoutError> {
        self.output.recv_timeout(time_limit)
    }

    /// Ends the child's input, and waits for the end of its output for as long as more keeps coming.
    pub fn close(&mut self, time_limit: Duration) {
        self.input = None;
        while self.receive(time_limit).is_ok() {}
    }
}
