//! One command of mutascope's own, which goes on between the agent's calls.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};

use project::Project;

const LINES_KEPT: usize = 20;

pub struct Task {
    pub command: &'static str,
    child: Child,
    lines: Receiver<String>,
    /// The last of what it has said.
    pub said: VecDeque<String>,
    readers: Option<(JoinHandle<()>, JoinHandle<Vec<u8>>)>,
    /// What it has written to standard output, once it has ended.
    pub output: Vec<u8>,
    pub is_interrupted: bool,
}

impl Task {
    pub fn start(project: &Project, command: &'static str, arguments: &[String]) -> io::Result<Self> {
        let mut process = Command::new(std::env::current_exe()?);
        process.arg(command).args((!project.is_fenced).then_some("--no-fence")).args(arguments);
        process.current_dir(&project.root).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = process.spawn()?;
        let (mut output, errors) = child.stdout.take().zip(child.stderr.take()).expect("both are piped");
        let (sender, lines) = mpsc::channel();
        let forward =
            move || BufReader::new(errors).lines().map_while(Result::ok).for_each(|it| drop(sender.send(it)));
        let collect = move || {
            let mut bytes = Vec::new();
            output.read_to_end(&mut bytes).map(|_| bytes).unwrap_or_default()
        };
        let readers = Some((thread::spawn(forward), thread::spawn(collect)));
        Ok(Self {
            command,
            child,
            lines,
            said: VecDeque::new(),
            readers,
            output: Vec::new(),
            is_interrupted: false,
        })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// None while it goes on.
    pub fn status(&mut self) -> io::Result<Option<ExitStatus>> {
        let status = self.child.try_wait()?;
        if let Some((errors, output)) = self.readers.take_if(|_| status.is_some()) {
            let _ = errors.join();
            self.output = output.join().unwrap_or_default();
        }
        self.said.extend(self.lines.try_iter());
        // The start of an error names its cause.
        let error = self.said.iter().position(|it| it.starts_with("error: "));
        self.said.drain(..error.unwrap_or(self.said.len().saturating_sub(LINES_KEPT)));
        Ok(status)
    }

    /// It keeps its verdicts so far, as it would at Ctrl-C.
    pub fn interrupt(&mut self) {
        // A second signal would end it before it has stored them.
        if matches!(self.child.try_wait(), Ok(None)) && !std::mem::replace(&mut self.is_interrupted, true) {
            system::ask_to_end(self.child.id());
        }
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.interrupt();
        let _ = self.child.wait();
    }
}
