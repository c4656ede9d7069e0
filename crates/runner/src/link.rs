use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::time::Duration;

use model::{Context, Error, How, Result};
use system::fence::Mode;
use system::{Channel, Process};
use workspace::{Watchdog, Workspace};

use crate::protocol::{Order, Reply};

const LOOK_EVERY: Duration = Duration::from_millis(10);

/// A worker process, and the fork of it that runs a job, if there is one.
pub(crate) struct Link {
    supervisor: Process,
    channel: BufReader<Channel>,
    worker: u32,
    fork: Option<u32>,
    /// The supervisor's children when the worker last paused: itself, and the daemons of its past.
    residents: Vec<u32>,
    pub is_alive: bool,
    /// Whether the suite has things outside its workspace to clear away, and so must not just be killed.
    pub leaves_things_behind: bool,
    is_running_tests: bool,
    /// Whether the worker has such things to clear away even while it waits.
    pub owns_things_outside: bool,
}

impl Drop for Link {
    fn drop(&mut self) {
        if self.is_alive && self.is_running_tests {
            self.wind_up();
        }
        if self.is_alive && self.owns_things_outside {
            self.supervisor.wind_up(self.worker);
        }
    }
}

impl Link {
    /// The worker then waits at its start. The inner error is the status of one that did not get there.
    pub fn start(
        workspace: &Workspace,
        mode: Mode,
        watchdog: Option<&mut Watchdog>,
    ) -> Result<std::result::Result<Self, Reply>> {
        let (channel, theirs) = system::channel().cannot("open a socket to a worker")?;
        channel.set_read_timeout(Some(LOOK_EVERY)).cannot("set up a socket")?;
        let mut command = workspace.python();
        command.args(["-m", "mutascope_worker"]);
        // A verdict must not depend on the order of a set.
        command.env("PYTHONHASHSEED", std::env::var_os("PYTHONHASHSEED").unwrap_or("1".into()));
        // Only what unmutated code prints is ever shown, and a mutant may print without end.
        let log = if mode == Mode::Learn { workspace.log() } else { "/dev/null".into() };
        let supervisor = workspace.spawn(&command, theirs, &log, mode)?;
        let (worker, channel) = (supervisor.id(), BufReader::new(channel));
        let mut link = Self {
            supervisor,
            channel,
            worker,
            fork: None,
            residents: Vec::new(),
            is_alive: true,
            leaves_things_behind: mode == Mode::Learn,
            is_running_tests: false,
            owns_things_outside: false,
        };
        Ok(match link.receive(watchdog)? {
            Reply::Paused { .. } => {
                link.worker = system::children(worker).first().copied().unwrap_or(worker);
                Ok(link)
            }
            other => Err(other),
        })
    }

    fn wind_up(&self) {
        if self.leaves_things_behind {
            self.supervisor.wind_up(self.fork.unwrap_or(self.worker));
        }
    }

    pub fn usage(&self) -> system::Usage {
        system::usage(self.worker).unwrap_or_default()
    }

    pub fn note_residents(&mut self) {
        self.residents = system::children(self.supervisor.id());
    }

    /// If the worker is gone, the next reply says so.
    pub fn send(&mut self, order: &Order) -> Result<()> {
        let line = serde_json::to_string(order).map_err(|error| Error::Internal(error.to_string()))?;
        self.is_running_tests = matches!(order, Order::Run(_) | Order::Advance { .. });
        let _ = self.channel.get_mut().write_all(format!("{line}\n").as_bytes());
        Ok(())
    }

    pub fn receive(&mut self, mut watchdog: Option<&mut Watchdog>) -> Result<Reply> {
        let (mut line, mut stopped) = (Vec::new(), None);
        loop {
            system::interrupt::check()?;
            match self.channel.read_until(b'\n', &mut line) {
                Ok(1..) => match serde_json::from_slice(&std::mem::take(&mut line)) {
                    Ok(Reply::Fault { traceback }) => return Err(Error::Internal(traceback)),
                    Ok(Reply::Endless) => {
                        stopped = Some(Reply::Stopped { how: How::Timeout, is_certain: true })
                    }
                    Ok(Reply::Forked { pid }) => self.fork = Some(pid),
                    Ok(ended @ Reply::Ended { .. }) => {
                        (self.fork, self.is_running_tests) = (None, false);
                        let children = system::children(self.supervisor.id()).into_iter();
                        children.filter(|it| !self.residents.contains(it)).for_each(system::kill_group);
                        return Ok(stopped.unwrap_or(ended));
                    }
                    Ok(reply) if stopped.is_none() => {
                        self.is_running_tests &= !matches!(reply, Reply::Paused { .. });
                        return Ok(reply);
                    }
                    _ => {}
                },
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                    let running = self.fork.unwrap_or(self.worker);
                    if let Some((how, is_certain)) =
                        watchdog.as_mut().and_then(|watchdog| watchdog.look(running))
                    {
                        if stopped.is_none() {
                            self.wind_up();
                        }
                        // A mutant can stop its parent too, which then never says that it has ended.
                        let process =
                            if stopped.is_some() && !self.usage().busy { self.worker } else { running };
                        system::kill_group(process);
                        stopped.get_or_insert(Reply::Stopped { how, is_certain });
                    } else if watchdog.as_mut().is_some_and(|it| it.is_due_an_inspection()) {
                        system::nudge(running);
                    }
                }
                Ok(0) | Err(_) => {
                    self.is_alive = false;
                    let id = self.worker;
                    let is_overdue = || {
                        stopped = stopped.take().or_else(|| {
                            watchdog
                                .as_mut()?
                                .look(id)
                                .map(|(how, is_certain)| Reply::Stopped { how, is_certain })
                        });
                        stopped.is_some()
                    };
                    let status = self.supervisor.wait(is_overdue)?.unwrap_or(-1);
                    return Ok(stopped.unwrap_or(Reply::Ended { status }));
                }
            }
        }
    }
}
