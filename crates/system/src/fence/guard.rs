//! Rules on each call. One that would fail anyway is let through, so that it fails as it would for the user.

mod files;
mod network;

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

#[cfg(target_os = "linux")]
pub(super) use self::network::is_own_port;
use super::call::{Call, Ruling};
use super::journal::{Entry, Journal};
use super::limits::Limits;
use super::rights::{Right, Rights, SHARED_MEMORY, name};
use super::undo::Undo;
use super::{Accesses, Fence, Mode, Obstacle, Server, Use, kernel};
use crate::os::{self, resolve};

/// After an obstacle the suite goes on for this long, so that one message can name the others too.
const AFTER_AN_OBSTACLE: Duration = Duration::from_secs(3);

/// The error is what the process gets in place of the call.
type Ruled = Result<(), Ruling>;

pub(super) struct Guard {
    pub fence: Fence,
    pub rights: Rights,
    limits: Limits,
    journal: Journal,
    stops: File,
    accesses: Option<Accesses>,
    reads: HashSet<(PathBuf, bool)>,
    undo: Option<Undo>,
    /// Those that the supervised processes have started, and when that was seen, if it can cease to hold.
    own_servers: HashMap<Server, Option<Instant>>,
    obstructed_since: Option<Instant>,
}

impl Guard {
    pub fn new(fence: Fence) -> io::Result<Self> {
        let (journal, stops) =
            (Journal::open(&fence.journal)?, File::options().create(true).append(true).open(&fence.stops)?);
        let limits = Limits::new(fence.own.clone());
        let mut guard = Self {
            undo: fence.outside.as_ref().map(|it| Undo::new(&it.undo)),
            accesses: fence.accesses.as_deref().map(Accesses::open).transpose()?,
            fence,
            rights: Rights::standing(),
            limits,
            journal,
            stops,
            reads: HashSet::new(),
            own_servers: HashMap::new(),
            obstructed_since: None,
        };
        guard.catch_up();
        Ok(guard)
    }

    fn catch_up(&mut self) {
        for entry in self.journal.news() {
            match entry {
                Entry::Right(right) => drop(self.rights.0.insert(right)),
                Entry::Read { path, is_listed, .. } => drop(self.reads.insert((path.into(), is_listed))),
                Entry::Peak { bytes, processes, threads } => self.limits.allow_for(bytes, processes, threads),
                Entry::Uses(_) | Entry::Shares(_) | Entry::Asks(_) => {}
            }
        }
    }

    pub fn rule(&mut self, process: u32, call: Call) -> Ruling {
        self.check(process, call).err().unwrap_or(Ruling::Allow)
    }

    fn check(&mut self, process: u32, call: Call) -> Ruled {
        let real = |path: &Path, follows| resolve(process, path, follows).ok_or(Ruling::Allow);
        match call {
            Call::Open { path, flags } => self.open(process, &path, flags),
            Call::Look { path } => self.look(process, &path, Use::Look),
            Call::Execute { path } => self.look(process, &path, Use::Execute),
            Call::Make { path } => self.make(&real(&path, false)?),
            Call::Remove { path, is_folder } => self.remove(&real(&path, false)?, Some(is_folder)),
            Call::Rename { from, to } => self.rename(&real(&from, false)?, &real(&to, false)?),
            Call::Link { from, to } => {
                let from = self.target(process, &from, true)?;
                self.link(&from, &real(&to, false)?)
            }
            Call::Describe { path, follows, only_times } => {
                let path = self.target(process, &path, follows)?;
                self.describe(&path, only_times)
            }
            Call::Truncate { path } => self.truncate(process, &path),
            Call::ReadLink { path } => self.pry(&path),
            Call::Connect { server, transport } => self.connect(process, server, transport),
            Call::Bind { server } => self.bind(process, server),
            Call::Mount => self.need_no_confinement(|| "change what is mounted".into()),
            Call::Inspect { target } => self.inspect(target),
            Call::Handle => Ok(()),
            Call::Signal { target, number } => self.signal(target, number),
            Call::Start if self.limits.admits_another() || self.is_within_limits(true) => Ok(()),
            Call::Start => Err(Ruling::Answer(libc::EAGAIN)),
        }
    }

    fn look(&mut self, process: u32, path: &Path, how: Use) -> Ruled {
        self.log(how, process, path);
        self.note_read(process, path, false);
        self.pry(path)
    }

    fn log(&mut self, how: Use, process: u32, path: &Path) {
        if how == Use::Execute || self.fence.own.first().is_some_and(|it| path.starts_with(it)) {
            self.accesses.iter_mut().for_each(|it| it.add(how, process, path));
        }
    }

    /// Much of what `/proc` has of a process is only for those who may trace it.
    fn pry(&mut self, path: &Path) -> Ruled {
        let mut parts = path.strip_prefix("/proc").into_iter().flatten();
        let target = parts.next().and_then(|it| it.to_str()?.parse().ok());
        target.filter(|_| parts.next().is_some()).map_or(Ok(()), |it| self.inspect(it))
    }

    fn inspect(&mut self, target: i32) -> Ruled {
        if target <= 0 || os::is_own_target(target) || os::probe(target) == Err(libc::ESRCH) {
            return Ok(());
        }
        self.need_no_confinement(|| format!("look into process {target}"))
    }

    /// For what the kernel refuses to any confined process, whatever its rules. A suite that does such a thing
    /// has its mutants held by the guard alone.
    fn need_no_confinement(&mut self, deed: impl FnOnce() -> String) -> Ruled {
        if self.fence.mode == Mode::Enforce && kernel::confines() && !self.rights.hold(&Right::Unconfined) {
            return Err(self.stop(deed(), libc::EPERM));
        }
        self.grant(Right::Unconfined);
        Ok(())
    }

    fn signal(&mut self, target: i32, number: i32) -> Ruled {
        if self.fence.mode != Mode::Enforce || target == 0 || os::is_own_target(target) {
            return Ok(());
        }
        match os::probe(target) {
            Ok(()) if number != 0 => {
                let kind = if target < 0 { "process group" } else { "process" };
                Err(self
                    .stop(format!("send signal {number} to {kind} {}", target.unsigned_abs()), libc::EPERM))
            }
            asked => Err(Ruling::Answer(asked.err().unwrap_or(0))),
        }
    }

    fn is_own(&self, path: &Path) -> bool {
        self.fence.own.iter().any(|it| path.starts_with(it))
    }

    fn is_protected(&self, path: &Path) -> bool {
        self.fence.mode != Mode::Watch && self.fence.protected.iter().any(|it| path.starts_with(it))
    }

    /// Another supervisor may have added the right a moment ago.
    fn may(&mut self, right: &Right, path: &Path) -> bool {
        self.is_own(path) || self.rights.hold(right) || {
            self.catch_up();
            self.rights.hold(right)
        }
    }

    fn need(&mut self, right: Right, verb: &str, path: &Path) -> Ruled {
        if self.is_own(path) {
            return Ok(());
        }
        if self.is_protected(path) || (self.fence.mode == Mode::Enforce && !self.may(&right, path)) {
            return Err(self.stop(format!("{verb} {}", path.display()), libc::EACCES));
        }
        self.note_shared(!path.starts_with(SHARED_MEMORY), || name(path));
        self.grant(right);
        Ok(())
    }

    fn grant(&mut self, right: Right) {
        if !self.rights.hold(&right) {
            self.journal.add(&Entry::Right(right.clone()));
            self.rights.0.insert(right);
        }
    }

    fn stop(&mut self, deed: String, errno: i32) -> Ruling {
        let _ = self.stops.write_all(format!("{}\n", serde_json::json!(deed)).as_bytes());
        Ruling::Answer(errno)
    }

    /// A mutant is only stopped. If the suite itself meets an obstacle, the command ends.
    fn give_up(&mut self, obstacle: Obstacle) -> Ruling {
        match &self.fence.outside {
            Some(outside) if self.fence.mode == Mode::Learn => obstacle.report(&outside.obstacles),
            _ => drop(self.stop(format!("use {}, which can't be protected", obstacle.entry), 0)),
        }
        Ruling::Answer(libc::EACCES)
    }

    fn note_shared(&mut self, is_shared: bool, thing: impl FnOnce() -> String) {
        if is_shared && self.fence.mode != Mode::Enforce {
            self.journal.add(&Entry::Shares(thing()));
        }
    }

    /// Asked many times a second. False once the command is to be ended.
    pub fn may_go_on(&mut self, counts_processes: bool) -> bool {
        self.undo.iter().for_each(Undo::show_signs_of_life);
        let obstacles = self.fence.outside.as_ref().and_then(|it| fs::metadata(&it.obstacles).ok());
        let is_obstructed = obstacles.is_some_and(|it| it.len() > 0)
            && self.obstructed_since.get_or_insert_with(Instant::now).elapsed() > AFTER_AN_OBSTACLE;
        !is_obstructed && self.is_within_limits(counts_processes)
    }

    /// Once the command and all that it started are gone.
    pub fn put_back(&mut self) {
        let Some((undo, outside)) = self.undo.as_mut().zip(self.fence.outside.as_ref()) else { return };
        let obstacles = undo.finish(self.fence.mode == Mode::Learn, &outside.rescued);
        obstacles.iter().for_each(|it| it.report(&outside.obstacles));
    }

    /// `counts_processes` asks for a new count of them, which costs more than the look at the disk.
    fn is_within_limits(&mut self, counts_processes: bool) -> bool {
        let excess = self.limits.measure(counts_processes, &self.rights, self.fence.mode == Mode::Enforce);
        if self.fence.mode == Mode::Learn {
            self.limits.take_peak().iter().for_each(|peak| self.journal.add(peak));
        }
        excess.map(|deed| self.stop(deed, 0)).is_none()
    }
}
