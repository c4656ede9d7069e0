//! Rules on each call. One that would fail anyway is let through, so that it fails as it would for the user.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use super::call::{Call, Ruling};
use super::journal::{Entry, Journal};
use super::limits::Limits;
use super::rights::{HARMLESS_DEVICES, Right, Rights, SHARED_MEMORY, name};
use super::{Fence, Mode, stamp};
use crate::descendants;
use crate::os::{self, O_DIRECTORY, O_NOFOLLOW, can_write, resolve};

const DNS_PORT: u16 = 53;
/// Their files describe the machine as it is now, and hold nobody's data.
const SYSTEM_FOLDERS: [&str; 3] = ["/proc", "/sys", "/dev"];

/// The error is what the process gets in place of the call.
type Ruled = Result<(), Ruling>;

pub(super) struct Guard {
    pub fence: Fence,
    pub rights: Rights,
    limits: Limits,
    journal: Journal,
    stops: File,
    reads: HashSet<(PathBuf, bool)>,
}

impl Guard {
    pub fn new(fence: Fence) -> io::Result<Self> {
        let (journal, stops) =
            (Journal::open(&fence.journal)?, File::options().create(true).append(true).open(&fence.stops)?);
        let limits = Limits::new(fence.own.clone());
        let mut guard =
            Self { fence, rights: Rights::standing(), limits, journal, stops, reads: HashSet::new() };
        guard.catch_up();
        Ok(guard)
    }

    fn catch_up(&mut self) {
        for entry in self.journal.news() {
            match entry {
                Entry::Right(right) => drop(self.rights.0.insert(right)),
                Entry::Read { path, is_listed, .. } => drop(self.reads.insert((path.into(), is_listed))),
                Entry::Peak { bytes, processes, threads } => self.limits.allow_for(bytes, processes, threads),
                Entry::Shares(_) | Entry::Asks(_) => {}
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
            Call::Look { path } => {
                self.note_read(process, &path, false);
                Ok(())
            }
            Call::Make { path } => self.make(&real(&path, false)?),
            Call::Remove { path, is_folder } => self.remove(&real(&path, false)?, Some(is_folder)),
            Call::Rename { from, to } => {
                let (from, to) = (real(&from, false)?, real(&to, false)?);
                let is_folder = fs::symlink_metadata(&from).map_err(|_| Ruling::Allow)?.is_dir();
                self.remove(&to, Some(is_folder))?;
                self.remove(&from, None)?;
                self.make(&to)
            }
            Call::Link { from, to } => {
                let from = real(&from, true)?;
                // A second name would be a way in. Programs copy instead when they get this answer.
                if self.fence.mode != Mode::Watch
                    && from.exists()
                    && !self.may(&Right::Own(name(&from)), &from)
                {
                    return Err(Ruling::Answer(libc::EXDEV));
                }
                self.make(&real(&to, false)?)
            }
            Call::Describe { path, follows, only_times } => match real(&path, follows)? {
                path if fs::symlink_metadata(&path).is_err() || is_harmless_device(&path) => Ok(()),
                // git touches each borrowed object that it would have written, and writes its own if it can't.
                path if only_times && self.is_protected(&path) => Err(Ruling::Answer(libc::EACCES)),
                path => self.need(Right::Describe(name(&path)), "change the attributes of", &path),
            },
            Call::Connect { address } => self.connect(address),
            Call::ConnectLocally { path } => match real(&path, true)? {
                path if !fs::metadata(&path).is_ok_and(|it| !it.is_file() && !it.is_dir()) => {
                    self.note_read(process, &path, false);
                    Ok(())
                }
                path => self.need(Right::ConnectLocally(name(&path)), "connect to", &path),
            },
            Call::Bind { port } => {
                self.note_shared(port != 0, || format!("port {port}"));
                Ok(())
            }
            Call::Signal { target, number } => self.signal(target, number),
            Call::Start if self.limits.admits_another() || self.is_within_limits(true) => Ok(()),
            Call::Start => Err(Ruling::Answer(libc::EAGAIN)),
        }
    }

    fn open(&mut self, process: u32, path: &Path, flags: i32) -> Ruled {
        let has = |flag: i32| flag != 0 && flags & flag == flag;
        if flags & (libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC) == 0 {
            self.note_read(process, path, true);
            return Ok(());
        }
        let must_be_new = has(libc::O_CREAT | libc::O_EXCL);
        let path = resolve(process, path, !must_be_new && !has(O_NOFOLLOW)).ok_or(Ruling::Allow)?;
        if self.is_own(&path) || is_harmless_device(&path) || path.starts_with(format!("/proc/{process}")) {
            return Ok(());
        }
        match fs::symlink_metadata(&path) {
            Err(_) if has(libc::O_CREAT) => self.make(&path),
            // With this flag and the right to write, it asks for a file that has no name.
            Ok(it) if it.is_dir() && has(O_DIRECTORY) && can_write(&path) => {
                self.need(Right::AddTo(name(&path)), "write in", &path)
            }
            Ok(it) if !it.is_dir() && !it.is_symlink() && !must_be_new && can_write(&path) => {
                let right =
                    if has(libc::O_APPEND) && !has(libc::O_TRUNC) { Right::Append } else { Right::Write };
                self.need(right(name(&path)), "write", &path)
            }
            _ => Ok(()),
        }
    }

    fn make(&mut self, path: &Path) -> Ruled {
        let folder = path.parent().ok_or(Ruling::Allow)?;
        if self.is_own(path) || fs::symlink_metadata(path).is_ok() || !can_write(folder) {
            return Ok(());
        }
        self.need(Right::AddTo(name(folder)), "create", path)?;
        self.grant(Right::Own(name(path)));
        Ok(())
    }

    /// `as_folder` says what the call takes it for; none for a move, which takes anything, and all under it.
    fn remove(&mut self, path: &Path, as_folder: Option<bool>) -> Ruled {
        let Some((folder, there)) = path.parent().zip(fs::symlink_metadata(path).ok()) else { return Ok(()) };
        let is_full = || fs::read_dir(path).is_ok_and(|mut it| it.next().is_some());
        let fails = |is_folder: bool| is_folder != there.is_dir() || (is_folder && is_full());
        if self.is_own(path) || !can_write(folder) || as_folder.is_some_and(fails) {
            return Ok(());
        }
        self.need(Right::Own(name(path)), "remove", path)?;
        if self.fence.mode == Mode::Learn {
            self.grant(Right::AddTo(name(folder)));
        }
        Ok(())
    }

    fn connect(&mut self, address: SocketAddr) -> Ruled {
        let (host, port) = (address.ip().to_canonical(), address.port());
        let address = SocketAddr::new(host, port);
        let is_local = host.is_loopback() || host.is_unspecified();
        if self.fence.mode != Mode::Enforce && port != DNS_PORT && port != 0 {
            let server = format!("the server at {address}");
            match if is_local {
                os::is_listener_among(port, &descendants(std::process::id()))
            } else {
                Some(false)
            } {
                Some(is_own) => self.note_shared(!is_own, || server),
                None => self.journal.add(&Entry::Asks(server)),
            }
        }
        if is_local || self.may(&Right::Connect(address), Path::new("")) {
            return Ok(());
        }
        if self.fence.mode == Mode::Enforce {
            let purpose = if port == DNS_PORT { ", to look up a name" } else { "" };
            return Err(self.stop(format!("connect to {address}{purpose}"), libc::EACCES));
        }
        self.grant(Right::Connect(address));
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

    fn note_shared(&mut self, is_shared: bool, thing: impl FnOnce() -> String) {
        if is_shared && self.fence.mode != Mode::Enforce {
            self.journal.add(&Entry::Shares(thing()));
        }
    }

    fn note_read(&mut self, process: u32, path: &Path, is_opened: bool) {
        let path = source_of_bytecode(path).unwrap_or_else(|| path.to_owned());
        if !self.reads.insert((path.clone(), is_opened)) {
            return;
        }
        // A link elsewhere stays in the path, so that a new target is a change.
        let may_lead_out = self.is_own(&path) || path.starts_with("/proc");
        let Some(path) = (if may_lead_out { resolve(process, &path, true) } else { Some(path) }) else {
            return;
        };
        if !self.is_own(&path) && !SYSTEM_FOLDERS.iter().any(|it| path.starts_with(it)) {
            self.journal.add(&Entry::Read {
                stamp: stamp(&path, is_opened),
                path: name(&path),
                is_listed: is_opened,
            });
        }
    }

    /// `counts_processes` asks for a new count of them, which costs more than the look at the disk.
    pub fn is_within_limits(&mut self, counts_processes: bool) -> bool {
        let excess = self.limits.measure(counts_processes, &self.rights, self.fence.mode == Mode::Enforce);
        if self.fence.mode == Mode::Learn {
            self.limits.take_peak().iter().for_each(|peak| self.journal.add(peak));
        }
        excess.map(|deed| self.stop(deed, 0)).is_none()
    }
}

fn is_harmless_device(path: &Path) -> bool {
    HARMLESS_DEVICES.iter().any(|it| path.starts_with(it))
}

/// Python reads a module's bytecode in place of its source, having only asked for the source's time.
fn source_of_bytecode(path: &Path) -> Option<PathBuf> {
    let cache = path.parent().filter(|it| it.ends_with("__pycache__"))?;
    Some(cache.with_file_name(path.file_prefix()?).with_extension("py"))
}
