use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use model::{Context, Result};

use crate::fence::{Fence, Mode};
use crate::os::{self, Supervision};
use crate::{FarEnd, SUPERVISE_ARGUMENT, git, interrupt, tree};

/// What a process and its descendants use.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub cpu_seconds: f64,
    pub resident_bytes: u64,
    /// Whether any thread is running, or would be if it were given a core.
    pub busy: bool,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.cpu_seconds += other.cpu_seconds;
        self.resident_bytes += other.resident_bytes;
        self.busy |= other.busy;
    }
}

/// A command under a supervisor. Nothing that it starts outlives this value, or this process.
pub struct Process(Child);

impl Process {
    /// The time that a suite gets for its teardown.
    pub const GRACE: Duration = Duration::from_secs(10);

    /// Takes the program, arguments, folder and changes to the environment from `command`, and appends its
    /// output to `log`; with a `channel`, only its errors.
    pub fn spawn(
        command: &Command,
        channel: Option<FarEnd>,
        log: &Path,
        fence: Option<&Fence>,
    ) -> Result<Self> {
        let log = os::append_to(log).cannot(format!("write {}", log.display()))?;
        let mut supervisor = Command::new(std::env::current_exe().cannot("find the mutascope program")?);
        supervisor.arg(SUPERVISE_ARGUMENT).arg(std::process::id().to_string());
        supervisor.arg(serde_json::to_string(&fence).cannot("describe the fence")?);
        git::forget_repository(&mut supervisor);
        supervisor.arg(command.get_program()).args(command.get_args());
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => supervisor.env(name, value),
                None => supervisor.env_remove(name),
            };
        }
        if let Some(folder) = command.get_current_dir() {
            supervisor.current_dir(folder);
        }
        match channel {
            Some(channel) => supervisor.stdin(channel.input).stdout(channel.output),
            None => supervisor.stdin(Stdio::null()).stdout(log.try_clone().cannot("share a log file")?),
        };
        Supervision::prepare(supervisor.stderr(log));
        supervisor.spawn().map(Self).cannot(format!("start {}", command.get_program().display()))
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    /// The process that runs the command. On Windows the supervisor stands for it, and for all that it starts.
    pub fn first(&self) -> u32 {
        os::children(self.id()).first().copied().unwrap_or(self.id())
    }

    /// Interrupts one of its processes, and gives that a while to end by itself.
    pub fn wind_up(&self, process: u32) {
        os::ask_to_end(process);
        let began = Instant::now();
        let is_meant = |it: &u32| *it == process || process == self.id();
        while began.elapsed() < Self::GRACE && os::descendants(self.id()).iter().any(is_meant) {
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// The exit status, or `None` once `give_up` says so; it is asked every few milliseconds.
    pub fn wait(&mut self, mut give_up: impl FnMut() -> bool) -> Result<Option<i32>> {
        let mut pause = Duration::from_millis(1);
        loop {
            interrupt::check()?;
            if let Some(status) = self.0.try_wait().cannot("wait for a process")? {
                return Ok(Some(os::exit_code(status)));
            }
            if give_up() {
                return Ok(None);
            }
            std::thread::sleep(pause);
            pause = (pause * 2).min(Duration::from_millis(10));
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if matches!(self.0.try_wait(), Ok(None)) {
            Supervision::ask_to_stop(&mut self.0);
            let _ = self.0.wait();
        }
    }
}

pub struct Finished {
    pub status: i32,
    /// Standard output and standard error, interleaved.
    pub output: String,
}

/// Runs a command to its end under a supervisor, with no fence. `log` is replaced, and keeps the output.
pub fn run(command: &Command, log: &Path) -> Result<Finished> {
    run_sparing(command, log, Vec::new(), None)
}

/// As [`run`], but the command can't change anything in the `protected` folders, or through the links that
/// a copy `borrows` by.
pub fn run_sparing(
    command: &Command,
    log: &Path,
    protected: Vec<PathBuf>,
    borrows: Option<[PathBuf; 2]>,
) -> Result<Finished> {
    let scratch = tempfile::tempdir().cannot("make a temporary folder")?;
    let [journal, stops, socket] = ["journal", "stops", "socket"].map(|it| scratch.path().join(it));
    [log, &journal]
        .iter()
        .try_for_each(|it| tree::create(it).map(drop))
        .cannot(format!("write {}", log.display()))?;
    let own = Vec::from_iter(log.parent().map(Path::to_owned));
    let fence = (!protected.is_empty() || borrows.is_some()).then_some(Fence {
        mode: Mode::Learn,
        own,
        protected,
        journal,
        stops,
        accesses: None,
        socket,
        disposable: Default::default(),
        borrows,
        outside: None,
    });
    let status = Process::spawn(command, None, log, fence.as_ref())?.wait(|| false)?.unwrap_or(-1);
    let output = std::fs::read(log).cannot(format!("read {}", log.display()))?;
    Ok(Finished { status, output: String::from_utf8_lossy(&output).into_owned() })
}
