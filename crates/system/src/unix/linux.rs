//! What `/proc` tells of processes.

use std::fs;
use std::net::{IpAddr, SocketAddr};

use procfs::net::TcpState;
use procfs::process::{FDPermissions, FDTarget, Process, Task};

use crate::Usage;

/// Makes this process the parent of descendants that lose theirs, so that daemons can be found.
pub(super) fn adopt_orphans() {
    let _ = nix::sys::prctl::set_child_subreaper(true);
}

/// What is left of all that this process has started.
pub(super) fn orphans() -> Vec<u32> {
    children(std::process::id())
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
    children(process).into_iter().filter_map(usage).for_each(|child| total += child);
    Some(total)
}

pub(crate) fn thread_count(process: u32) -> usize {
    threads(process).count()
}

/// The process that a thread belongs to, and that one's parent.
pub(super) fn process_and_parent(thread: u32) -> Option<(u32, u32)> {
    let status = Process::new(thread as i32).and_then(|it| it.status()).ok()?;
    Some((status.tgid as u32, status.ppid as u32))
}

/// The files that a process has open for writing, those with no name too.
pub(crate) fn files_being_written(process: u32) -> Vec<fs::Metadata> {
    let open = Process::new(process as i32).and_then(|it| it.fd()).into_iter().flatten().flatten();
    let written = open.filter(|it| it.mode().contains(FDPermissions::WRITE));
    written.flat_map(|it| fs::metadata(format!("/proc/{process}/fd/{}", it.fd))).collect()
}

/// Whether what listens at an address of this machine is one of these processes. None if nothing does.
pub(crate) fn is_listener_among(address: SocketAddr, is_stream: bool, processes: &[u32]) -> Option<bool> {
    let takes = |local: SocketAddr| {
        let hosts = [local.ip().to_canonical(), address.ip()];
        local.port() == address.port() && (hosts[0] == hosts[1] || hosts.iter().any(IpAddr::is_unspecified))
    };
    let listeners: Vec<u64> = if is_stream {
        let sockets = [procfs::net::tcp(), procfs::net::tcp6()].into_iter().flatten().flatten();
        sockets
            .filter(|it| it.state == TcpState::Listen && takes(it.local_address))
            .map(|it| it.inode)
            .collect()
    } else {
        let sockets = [procfs::net::udp(), procfs::net::udp6()].into_iter().flatten().flatten();
        sockets.filter(|it| takes(it.local_address)).map(|it| it.inode).collect()
    };
    let open = processes.iter().flat_map(|&it| Process::new(it as i32).and_then(|it| it.fd())).flatten();
    let mut own = open.flatten().map(|it| it.target);
    (!listeners.is_empty())
        .then(|| own.any(|it| matches!(it, FDTarget::Socket(inode) if listeners.contains(&inode))))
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
