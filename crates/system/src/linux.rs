use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify, WatchDescriptor};
use nix::unistd::{SysconfVar, sysconf};

use crate::Usage;

/// Makes this process the parent of descendants that lose theirs, so that daemons can be found.
pub(crate) fn adopt_orphans() {
    let _ = nix::sys::prctl::set_child_subreaper(true);
}

fn threads(process: u32) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub fn children(process: u32) -> Vec<u32> {
    threads(process)
        .filter_map(|thread| fs::read_to_string(thread.join("children")).ok())
        .flat_map(|list| list.split_whitespace().filter_map(|id| id.parse().ok()).collect::<Vec<_>>())
        .collect()
}

/// The fields of a `stat` file from the third on: the second is a name that may hold anything.
fn stat_fields(folder: &Path) -> Option<Vec<String>> {
    let stat = fs::read(folder.join("stat")).ok()?;
    Some(String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.split(' ').map(str::to_owned).collect())
}

/// `None` when the process is gone, or the system does not say.
pub fn usage(process: u32) -> Option<Usage> {
    let fields = stat_fields(Path::new(&format!("/proc/{process}")))?;
    let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
    let ticks = (14..=17).map(field).sum::<Option<u64>>()?;
    let mut total = Usage {
        cpu_seconds: ticks as f64 / sysconf(SysconfVar::CLK_TCK).ok()?? as f64,
        resident_bytes: field(24)? * sysconf(SysconfVar::PAGE_SIZE).ok()?? as u64,
        busy: threads(process)
            .filter_map(|thread| stat_fields(&thread))
            .any(|stat| matches!(&*stat[0], "R" | "D")),
    };
    for child in children(process).into_iter().filter_map(usage) {
        total.cpu_seconds += child.cpu_seconds;
        total.resident_bytes += child.resident_bytes;
        total.busy |= child.busy;
    }
    Some(total)
}

/// Whether every thread waits, with no time limit, for a lock that only another of them could release.
pub fn is_deadlocked(process: u32) -> bool {
    let waits_for_ever = |thread: PathBuf| {
        let call = fs::read_to_string(thread.join("syscall")).ok()?;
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
            | AddWatchFlags::IN_ATTRIB
            | AddWatchFlags::IN_CREATE
            | AddWatchFlags::IN_DELETE
            | AddWatchFlags::IN_DELETE_SELF
            | AddWatchFlags::IN_MOVE;
        walkdir::WalkDir::new(root).into_iter().flatten().filter(|entry| entry.file_type().is_dir()).all(
            |entry| {
                let watch = self.inotify.add_watch(entry.path(), writes);
                watch.map(|watch| self.folders.insert(watch, entry.into_path())).is_ok()
            },
        )
    }

    /// The paths written since the last call; an empty path stands for events that were lost.
    pub fn take_changes(&mut self) -> Vec<PathBuf> {
        let mut changes = Vec::new();
        while let Ok(events) = self.inotify.read_events() {
            changes.extend(events.into_iter().map(|event| {
                self.folders.get(&event.wd).cloned().unwrap_or_default().join(event.name.unwrap_or_default())
            }));
        }
        changes
    }
}
