use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify, WatchDescriptor};
use procfs::net::TcpState;
use procfs::process::{FDPermissions, FDTarget, Process, Task};

use crate::Usage;

/// Makes this process the parent of descendants that lose theirs, so that daemons can be found.
pub(crate) fn adopt_orphans() {
    let _ = nix::sys::prctl::set_child_subreaper(true);
}

fn threads(process: u32) -> impl Iterator<Item = Task> {
    Process::new(process as i32).and_then(|it| it.tasks()).into_iter().flatten().flatten()
}

pub fn children(process: u32) -> Vec<u32> {
    threads(process).flat_map(|thread| thread.children()).flatten().collect()
}

/// `None` when the process is gone, or the system does not say.
pub fn usage(process: u32) -> Option<Usage> {
    let stat = Process::new(process as i32).and_then(|it| it.stat()).ok()?;
    let ticks = (stat.utime + stat.stime).saturating_add_signed(stat.cutime + stat.cstime);
    let runs = |state: char| matches!(state, 'R' | 'D');
    let mut total = Usage {
        cpu_seconds: ticks as f64 / procfs::ticks_per_second() as f64,
        resident_bytes: stat.rss * procfs::page_size(),
        busy: runs(stat.state)
            || (stat.num_threads > 1 && threads(process).flat_map(|it| it.stat()).any(|it| runs(it.state))),
    };
    for child in children(process).into_iter().filter_map(usage) {
        total.cpu_seconds += child.cpu_seconds;
        total.resident_bytes += child.resident_bytes;
        total.busy |= child.busy;
    }
    Some(total)
}

pub(crate) fn thread_count(process: u32) -> usize {
    threads(process).count()
}

/// The process that a thread belongs to, and that one's parent.
pub(crate) fn process_and_parent(thread: u32) -> Option<(u32, u32)> {
    let status = Process::new(thread as i32).and_then(|it| it.status()).ok()?;
    Some((status.tgid as u32, status.ppid as u32))
}

/// The files that a process has open for writing, those with no name too.
pub(crate) fn files_being_written(process: u32) -> Vec<fs::Metadata> {
    let open = Process::new(process as i32).and_then(|it| it.fd()).into_iter().flatten().flatten();
    let written = open.filter(|it| it.mode().contains(FDPermissions::WRITE));
    written.flat_map(|it| fs::metadata(format!("/proc/{process}/fd/{}", it.fd))).collect()
}

/// Whether what listens on a port of this machine is one of these processes. None if nothing does.
pub(crate) fn is_listener_among(port: u16, processes: &[u32]) -> Option<bool> {
    let open = processes.iter().flat_map(|&it| Process::new(it as i32).and_then(|it| it.fd())).flatten();
    let own: Vec<FDTarget> = open.flatten().map(|it| it.target).collect();
    let sockets = [procfs::net::tcp(), procfs::net::tcp6()].into_iter().flatten().flatten();
    let listeners = sockets.filter(|it| it.state == TcpState::Listen && it.local_address.port() == port);
    listeners
        .map(|it| own.iter().any(|own| matches!(own, FDTarget::Socket(inode) if *inode == it.inode)))
        .max()
}

/// Whether every thread waits, with no time limit, for a lock that only another of them could release.
pub fn is_deadlocked(process: u32) -> bool {
    let waits_for_ever = |thread: Task| {
        let call = fs::read_to_string(format!("/proc/{process}/task/{}/syscall", thread.tid)).ok()?;
        let [number, _lock, operation, _value, limit, ..] = call.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let operation = i32::from_str_radix(operation.strip_prefix("0x")?, 16).ok()?;
        Some(
            number.parse() == Ok(nix::libc::SYS_futex)
                && operation & nix::libc::FUTEX_PRIVATE_FLAG != 0
                && limit == "0x0",
        )
    };
    let all_wait = || threads(process).all(|thread| waits_for_ever(thread) == Some(true));
    children(process).is_empty() && all_wait() && all_wait()
}

/// Notices writes under a folder, by any process, without walking it.
pub struct FolderWatch {
    inotify: Inotify,
    folders: HashMap<WatchDescriptor, PathBuf>,
}

impl FolderWatch {
    /// `None` when the system has no watches left; the caller must then assume changes.
    pub fn new() -> Option<Self> {
        let inotify = Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC).ok()?;
        Some(Self { inotify, folders: HashMap::new() })
    }

    /// Watches `root` and the folders now under it. False if some could not be watched.
    pub fn cover(&mut self, root: &Path) -> bool {
        let writes = AddWatchFlags::IN_MODIFY
            | AddWatchFlags::IN_CLOSE_WRITE
            | AddWatchFlags::IN_ATTRIB
            | AddWatchFlags::IN_CREATE
            | AddWatchFlags::IN_DELETE
            | AddWatchFlags::IN_DELETE_SELF
            | AddWatchFlags::IN_MOVE;
        let entries = walkdir::WalkDir::new(root).follow_root_links(false).into_iter().flatten();
        entries.filter(|entry| entry.file_type().is_dir()).all(|entry| {
            let watch = self.inotify.add_watch(entry.path(), writes);
            watch.map(|watch| self.folders.insert(watch, entry.into_path())).is_ok()
        })
    }

    /// The paths written since the last call; an empty path stands for events that were lost.
    pub fn take_changes(&mut self) -> Vec<PathBuf> {
        let mut changes = Vec::new();
        while let Ok(events) = self.inotify.read_events() {
            let writes = events.into_iter().filter(|event| !event.mask.contains(AddWatchFlags::IN_IGNORED));
            changes.extend(writes.map(|event| {
                self.folders.get(&event.wd).cloned().unwrap_or_default().join(event.name.unwrap_or_default())
            }));
        }
        changes
    }
}
