use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::path::PathBuf;
use std::time::Duration;

use model::{Context, Error, How, Result};
use serde::Serialize;
use system::{Channel, Process};

use super::{Limits, Order, Reply, Watchdog};
use crate::workspace::Workspace;

const LOOK_EVERY: Duration = Duration::from_millis(10);

/// A worker and the stack of its forks. Orders go to the deepest.
pub(crate) struct Link {
    process: Process,
    channel: BufReader<Channel>,
    /// The process at each depth, with the daemons that there were when it began.
    stack: Vec<(u32, Vec<u32>)>,
    progress_file: PathBuf,
}

impl Link {
    pub fn start(workspace: &Workspace) -> Result<Self> {
        let (channel, theirs) = system::channel().cannot("open a socket to a worker")?;
        channel.set_read_timeout(Some(LOOK_EVERY)).cannot("set up a socket")?;
        let mut command = workspace.python();
        command.args(["-m", "mutascope_worker"]);
        // A verdict must not depend on the order of a set.
        command.env("PYTHONHASHSEED", std::env::var_os("PYTHONHASHSEED").unwrap_or("1".into()));
        let process = Process::spawn(&command, theirs, &workspace.log())?;
        let progress_file = workspace.progress_file();
        let mut link = Self { process, channel: BufReader::new(channel), stack: Vec::new(), progress_file };
        match link.receive(None)? {
            Reply::Forked { pid } => link.stack.push((pid, Vec::new())),
            _ => {
                let said = std::fs::read(workspace.log()).unwrap_or_default();
                return Err(Error::CannotJudge(format!(
                    "pytest 7 or later does not start in this environment:\n{}",
                    String::from_utf8_lossy(&said).trim_end()
                )));
            }
        }
        Ok(link)
    }

    /// How many processes are alive; 0 once the first has ended.
    pub fn depth(&self) -> usize {
        self.stack.len()
    }

    pub fn deepest(&self) -> u32 {
        self.stack.last().map_or(self.process.id(), |(process, _)| *process)
    }

    /// Sends an order and waits for its answer. A process that ends or is stopped leaves the stack.
    pub fn ask(&mut self, order: &Order, limits: Option<Limits>) -> Result<Reply> {
        #[derive(Serialize)]
        struct Addressed<'a> {
            depth: usize,
            #[serde(flatten)]
            order: &'a Order<'a>,
        }
        let addressed = Addressed { depth: self.depth().saturating_sub(1), order };
        let line = serde_json::to_string(&addressed).map_err(|error| Error::Internal(error.to_string()))?;
        // If the worker is gone, the answer says so.
        let _ = self.channel.get_mut().write_all(format!("\n{line}\n").as_bytes());
        self.receive(limits)
    }

    pub fn fork(&mut self) -> Result<()> {
        let daemons = system::children(self.process.id());
        match self.ask(&Order::Fork, None)? {
            Reply::Forked { pid } => self.stack.push((pid, daemons)),
            other => return Err(other.unexpected()),
        }
        Ok(())
    }

    /// Kills the deepest processes until `depth` are left.
    pub fn unwind(&mut self, depth: usize) -> Result<()> {
        while self.depth() > depth {
            let before = self.depth();
            system::kill_group(self.deepest());
            while self.depth() == before {
                self.receive(None)?;
            }
        }
        Ok(())
    }

    fn receive(&mut self, limits: Option<Limits>) -> Result<Reply> {
        let progress_file = self.progress_file.clone();
        let mut watchdog = limits.map(|limits| Watchdog::new(limits, &progress_file));
        let mut line = Vec::new();
        loop {
            system::interrupt::check()?;
            match self.channel.read_until(b'\n', &mut line) {
                Ok(1..) => match serde_json::from_slice(&std::mem::take(&mut line)) {
                    Ok(Reply::Fault { traceback }) => return Err(Error::Internal(traceback)),
                    Ok(Reply::Ended { depth, status }) => return Ok(self.ended(depth, status)),
                    Ok(Reply::Endless) => {
                        self.unwind(self.depth().saturating_sub(1))?;
                        return Ok(Reply::Stopped { how: How::Timeout, is_endless: true });
                    }
                    Ok(reply) => return Ok(reply),
                    Err(_) => {}
                },
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                    if let Some((how, is_endless)) =
                        watchdog.as_mut().and_then(|watchdog| watchdog.look(self.deepest()))
                    {
                        self.unwind(self.depth().saturating_sub(1))?;
                        return Ok(Reply::Stopped { how, is_endless });
                    }
                    if watchdog.as_mut().is_some_and(Watchdog::is_due_an_inspection) {
                        system::nudge(self.deepest());
                    }
                }
                Ok(0) | Err(_) => {
                    let status = self.process.wait(|| false)?.unwrap_or(-1);
                    self.stack.clear();
                    return Ok(Reply::Ended { depth: 0, status });
                }
            }
        }
    }

    fn ended(&mut self, depth: usize, status: i32) -> Reply {
        if let Some((_, daemons)) = self.stack.get(depth) {
            let is_new = |daemon: &u32| !daemons.contains(daemon) && *daemon != self.stack[0].0;
            system::children(self.process.id()).into_iter().filter(is_new).for_each(system::kill_group);
        }
        self.stack.truncate(depth);
        Reply::Ended { depth, status }
    }
}

impl Reply {
    pub fn unexpected(&self) -> Error {
        Error::Internal(format!("a worker answered {self:?}"))
    }
}
