use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use model::{Context, Error, How, Result};
use system::fence::Mode;
use system::{Channel, Process};
use workspace::{Excess, Watchdog, Workspace};

use crate::protocol::{Order, Reply};

const LOOK_EVERY: Duration = Duration::from_millis(10);
/// A process that holds much memory takes a while to end.
const LOOKS_TO_DIE: usize = 50;
const MOST_VAIN_CHECKPOINTS: usize = 16;

/// A verdict must not depend on the order of a set.
pub(crate) fn hash_seed() -> std::ffi::OsString {
    std::env::var_os("PYTHONHASHSEED").unwrap_or("1".into())
}

/// A worker process, and the fork of it that runs a job, if there is one.
pub(crate) struct Link {
    supervisor: Process,
    channel: Channel,
    worker: u32,
    fork: Option<u32>,
    /// Whether that has been rewound, and has not begun another job.
    is_fork_waiting: bool,
    /// How many forks in a row were to be rewound, and have ended.
    vain_checkpoints: usize,
    last_order: String,
    /// Whether a mutant has run in the worker itself, and may have broken anything there.
    pub has_held_a_mutant: bool,
    /// While a fork stands in for the worker: the processes that it came from, the nearest last, with their residents.
    trunks: Vec<(u32, Vec<u32>)>,
    /// The supervisor's children when the worker last paused: itself, and the daemons of its past.
    residents: Vec<u32>,
    pub is_alive: bool,
    /// Whether the suite has things outside its workspace to clear away, and so must not just be killed.
    pub leaves_things_behind: bool,
    is_running_tests: bool,
}

impl Drop for Link {
    fn drop(&mut self) {
        if self.is_running_tests && self.is_alive {
            self.wind_up();
            // One that has outlasted its grace gets no second.
            self.is_alive = false;
        }
        // At the end of its orders a worker that waits ends its session, as at Ctrl-C.
        if self.is_alive && self.leaves_things_behind {
            self.channel.close(Process::GRACE);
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
        let (channel, theirs) = system::channel().cannot("open a pipe to a worker")?;
        let mut command = workspace.python();
        command.args(["-m", "mutascope_worker"]);
        command.env("PYTHONHASHSEED", hash_seed());
        // Only what unmutated code prints is ever shown, and a mutant may print without end.
        let log = if mode == Mode::Learn { workspace.log() } else { system::NOWHERE.into() };
        let supervisor = workspace.spawn(&command, Some(theirs), &log, mode)?;
        let mut link = Self {
            worker: supervisor.id(),
            supervisor,
            channel,
            fork: None,
            is_fork_waiting: false,
            vain_checkpoints: 0,
            last_order: String::new(),
            has_held_a_mutant: false,
            trunks: Vec::new(),
            residents: Vec::new(),
            is_alive: true,
            leaves_things_behind: mode == Mode::Learn,
            is_running_tests: false,
        };
        Ok(match link.receive(watchdog)? {
            Reply::Paused { .. } => {
                link.worker = link.supervisor.first();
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

    fn end_orphans(&self) {
        let children = system::children(self.supervisor.id()).into_iter();
        children.filter(|it| !self.residents.contains(it)).for_each(system::kill_group);
    }

    pub fn depth(&self) -> usize {
        self.trunks.len()
    }

    /// Has a branch that lies deeper end, and waits until its trunk takes orders again, or is gone too.
    pub fn leave_to(&mut self, depth: usize, watchdog: &mut Watchdog) -> Result<()> {
        self.dismiss_fork()?;
        if self.is_alive && self.depth() > depth {
            match self.leaves_things_behind {
                true => self.send(&Order::Leave)?,
                false => system::kill_group(self.worker),
            }
        }
        while self.is_alive && self.depth() > depth {
            self.receive(Some(watchdog))?;
        }
        Ok(())
    }

    pub fn note_residents(&mut self) {
        self.residents = system::children(self.supervisor.id());
    }

    /// Whether the next fork is to be rewound. Some suites do what can't be undone in each test, such as setting a timer.
    pub fn tries_rewinding(&mut self) -> bool {
        self.vain_checkpoints += 1;
        self.vain_checkpoints <= MOST_VAIN_CHECKPOINTS
            || self.vain_checkpoints.is_multiple_of(MOST_VAIN_CHECKPOINTS)
    }

    /// Ends a fork that waits for a job, so that its parent takes the orders again.
    fn dismiss_fork(&mut self) -> Result<()> {
        if let (true, Some(fork)) = (std::mem::take(&mut self.is_fork_waiting), self.fork) {
            system::kill_group(fork);
            self.receive(None)?;
        }
        Ok(())
    }

    /// If the worker is gone, the next reply says so.
    pub fn send(&mut self, order: &Order) -> Result<()> {
        if !matches!(order, Order::Run(run) if run.rewinds) {
            self.dismiss_fork()?;
        }
        self.last_order = serde_json::to_string(order).map_err(|error| Error::Internal(error.to_string()))?;
        self.is_running_tests = matches!(order, Order::Run(_) | Order::Advance { .. } | Order::InPlace(_));
        self.channel.send(&self.last_order);
        Ok(())
    }

    pub fn receive(&mut self, mut watchdog: Option<&mut Watchdog>) -> Result<Reply> {
        let (mut stopped, mut looks_since_stop, mut is_declined) = (None, 0, false);
        loop {
            system::interrupt::check()?;
            match self.channel.receive(LOOK_EVERY) {
                Ok(line) => match serde_json::from_slice(&line) {
                    // It then exits, which counts as any other death does.
                    Ok(Reply::Fault { traceback }) if self.has_held_a_mutant => tracing::debug!(traceback),
                    Ok(Reply::Fault { traceback }) => return Err(Error::Internal(traceback)),
                    Ok(Reply::Endless) => {
                        stopped = Some(Reply::Stopped(Excess {
                            how: How::Timeout,
                            is_certain: true,
                            is_asleep: false,
                        }))
                    }
                    Ok(Reply::Looping { function, turn_seconds }) => {
                        watchdog.iter_mut().for_each(|it| it.note_loop(function.clone(), turn_seconds))
                    }
                    Ok(Reply::Forked { pid }) => (self.fork, self.is_fork_waiting) = (Some(pid), false),
                    Ok(Reply::Rewound { status }) if stopped.is_none() => {
                        (self.is_fork_waiting, self.is_running_tests, self.vain_checkpoints) =
                            (true, false, 0);
                        tracing::trace!(fork = self.fork, "rewound");
                        return Ok(Reply::Ended { status });
                    }
                    Ok(Reply::Declined) => is_declined = true,
                    // It has not begun the job. Unless it has read the order, its parent now does.
                    Ok(Reply::Ended { .. }) if self.is_fork_waiting && stopped.is_none() => {
                        (self.fork, self.is_fork_waiting) = (None, false);
                        if is_declined {
                            self.channel.send(&self.last_order);
                        }
                    }
                    Ok(Reply::Branched { pid }) => {
                        self.trunks.push((std::mem::replace(&mut self.worker, pid), self.residents.clone()));
                        return Ok(Reply::Branched { pid });
                    }
                    Ok(Reply::Returned { status, pid }) => {
                        self.has_held_a_mutant = false;
                        // A mutant may have killed a trunk, and then the one before that answers.
                        let place = self.trunks.iter().position(|it| it.0 == pid).unwrap_or(0);
                        let trunk = self.trunks.drain(place..).next();
                        trunk.into_iter().for_each(|it| (self.worker, self.residents) = it);
                        (self.fork, self.is_fork_waiting, self.is_running_tests) = (None, false, false);
                        self.end_orphans();
                        return Ok(stopped.unwrap_or(Reply::Ended { status }));
                    }
                    Ok(ended @ Reply::Ended { .. }) => {
                        (self.is_running_tests, self.is_fork_waiting) = (false, false);
                        if self.fork.take().is_some() {
                            self.end_orphans();
                        }
                        return Ok(stopped.unwrap_or(ended));
                    }
                    Ok(reply) if stopped.is_none() => {
                        self.is_running_tests &= !matches!(
                            reply,
                            Reply::Paused { .. }
                                | Reply::RanInPlace { .. }
                                | Reply::NotLoaded
                                | Reply::Unavailable
                        );
                        return Ok(reply);
                    }
                    _ => {}
                },
                Err(RecvTimeoutError::Timeout) => {
                    let running = self.fork.unwrap_or(self.worker);
                    if let Some(excess) = watchdog.as_mut().and_then(|watchdog| watchdog.look(running)) {
                        if stopped.is_none() {
                            self.wind_up();
                        }
                        // A mutant can stop its parent too, which then never says that it has ended.
                        looks_since_stop += 1;
                        let process = if looks_since_stop > LOOKS_TO_DIE && !self.usage().busy {
                            self.trunks.last().filter(|_| self.fork.is_none()).map_or(self.worker, |it| it.0)
                        } else {
                            running
                        };
                        system::kill_group(process);
                        stopped.get_or_insert(Reply::Stopped(excess));
                    } else if watchdog.as_mut().is_some_and(|it| it.is_due_an_inspection()) {
                        system::nudge(running);
                    }
                }
                Err(RecvTimeoutError::Disconnected) => {
                    self.is_alive = false;
                    let id = self.worker;
                    let is_overdue = || {
                        stopped = stopped.take().or_else(|| watchdog.as_mut()?.look(id).map(Reply::Stopped));
                        stopped.is_some()
                    };
                    let status = self.supervisor.wait(is_overdue)?.unwrap_or(-1);
                    return Ok(stopped.unwrap_or(Reply::Ended { status }));
                }
            }
        }
    }
}
