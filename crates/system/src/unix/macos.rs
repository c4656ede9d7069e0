//! What libproc tells of processes.

use std::io::Read;
use std::mem::MaybeUninit;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use mach2::mach_time::{mach_timebase_info, mach_timebase_info_data_t};
use nix::unistd::{Pid, getsid};

use crate::Usage;

/// libproc counts time in the processor's ticks, which are nanoseconds only on Intel's.
static SECONDS_PER_TICK: LazyLock<f64> = LazyLock::new(|| {
    let mut base = mach_timebase_info_data_t { numer: 1, denom: 1 };
    // SAFETY: it only fills the struct.
    unsafe { mach_timebase_info(&mut base) };
    f64::from(base.numer) / f64::from(base.denom) / 1e9
});

/// macOS has no way to. Orphans go to launchd, and are found by their session.
pub(super) fn adopt_orphans() {}

/// What is left of all that this process has started, but for those that have made a session of their own.
pub(super) fn orphans() -> Vec<u32> {
    // SAFETY: it writes no more than the bytes that it is told of.
    let all = listed(|buffer, bytes| unsafe { libc::proc_listallpids(buffer, bytes) });
    let is_left =
        |it: &u32| *it != std::process::id() && getsid(Some(Pid::from_raw(*it as i32))) == Ok(Pid::this());
    all.into_iter().filter(is_left).collect()
}

/// `list` fills a buffer of so many bytes, and gives the number of processes in it.
fn listed(list: impl Fn(*mut libc::c_void, i32) -> i32) -> Vec<u32> {
    let mut found = vec![0u32; 256];
    loop {
        let count = list(found.as_mut_ptr().cast(), size_of_val(&found[..]) as i32).max(0) as usize;
        if count < found.len() {
            // The kernel's own number would mean this process to `getsid` and `kill`.
            return found.into_iter().take(count).filter(|&it| it != 0).collect();
        }
        found.resize(4 * count, 0);
    }
}

pub fn children(process: u32) -> Vec<u32> {
    // SAFETY: as above.
    listed(|buffer, bytes| unsafe { libc::proc_listchildpids(process as i32, buffer, bytes) })
}

/// `T` is the struct that `flavor` names.
fn info<T>(process: u32, flavor: i32) -> Option<T> {
    let (mut info, bytes) = (MaybeUninit::<T>::uninit(), size_of::<T>() as i32);
    // Without this, a process that has ended and is not yet reaped is not found, though it can be signalled.
    let finds_the_ended = u64::from(flavor == libc::PROC_PIDTBSDINFO);
    // SAFETY: the struct is read only if the call says that it has filled all of it.
    unsafe {
        (libc::proc_pidinfo(process as i32, flavor, finds_the_ended, info.as_mut_ptr().cast(), bytes)
            == bytes)
            .then(|| info.assume_init())
    }
}

fn task(process: u32) -> Option<libc::proc_taskinfo> {
    info(process, libc::PROC_PIDTASKINFO)
}

/// `None` when the process is gone.
pub fn usage(process: u32) -> Option<Usage> {
    let (task, mut record) = (task(process)?, MaybeUninit::<libc::rusage_info_v2>::uninit());
    // SAFETY: it fills the struct of the version that it is asked for, or fails.
    let record = unsafe {
        (libc::proc_pid_rusage(process as i32, libc::RUSAGE_INFO_V2, record.as_mut_ptr().cast()) == 0)
            .then(|| record.assume_init())
    }?;
    let ticks =
        record.ri_user_time + record.ri_system_time + record.ri_child_user_time + record.ri_child_system_time;
    let mut total = Usage {
        cpu_seconds: ticks as f64 * *SECONDS_PER_TICK,
        // Unlike the resident size, this counts memory that the system has compressed.
        resident_bytes: record.ri_phys_footprint,
        busy: task.pti_numrunning > 0,
    };
    children(process).into_iter().filter_map(usage).for_each(|child| total += child);
    Some(total)
}

/// The system does not say what a thread waits for, so a deadlock is waited out as any hang is.
pub fn is_deadlocked(_process: u32) -> bool {
    false
}

pub(crate) fn thread_count(process: u32) -> usize {
    task(process).map_or(0, |it| it.pti_threadnum as usize)
}

pub(super) fn process_and_parent(process: u32) -> Option<(u32, u32)> {
    info::<libc::proc_bsdinfo>(process, libc::PROC_PIDTBSDINFO).map(|it| (it.pbi_pid, it.pbi_ppid))
}

/// Only files that have a name are counted here.
pub(crate) fn files_being_written(_process: u32) -> Vec<std::fs::Metadata> {
    Vec::new()
}

/// Whether what listens on a port is one of these processes. Another user's can't be seen, so it is never `None`.
pub(crate) fn is_listener_among(
    address: std::net::SocketAddr,
    is_stream: bool,
    processes: &[u32],
) -> Option<bool> {
    let port = is_stream.then_some(address.port())?;
    let listed = Vec::from_iter(processes.iter().map(u32::to_string)).join(",");
    let mut lsof = Command::new("/usr/sbin/lsof");
    lsof.args(["-t", "-a", "-p", &listed, &format!("-iTCP:{port}"), "-sTCP:LISTEN"]);
    // The supervisor reaps all its children in one place, so waiting for this one would fail.
    let output = lsof.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok().and_then(|it| it.stdout);
    Some(output.is_some_and(|mut it| it.read_exact(&mut [0]).is_ok()))
}
