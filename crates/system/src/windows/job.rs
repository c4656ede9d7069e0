//! A supervisor's job object. No process leaves it, and all of them end when the supervisor does.

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::{from_mut, from_ref, null, null_mut};

use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, IsProcessInJob, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_BASIC_ACCOUNTING_INFORMATION,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectBasicAccountingInformation, JobObjectBasicProcessIdList,
    JobObjectExtendedLimitInformation, OpenJobObjectW, QueryInformationJobObject, SetInformationJobObject,
};
use windows_sys::Win32::System::ProcessStatus::{GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, PROCESS_QUERY_LIMITED_INFORMATION};

use super::handles::{checked, name, open_process, owned};
use crate::Usage;

const JOB_OBJECT_QUERY: u32 = 4;
/// More than the fence lets a command start.
const MOST_LISTED: usize = 2048;
const SECONDS_PER_TICK: f64 = 1e-7;

/// `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room for its list.
#[repr(C)]
struct ProcessList {
    assigned: u32,
    listed: u32,
    ids: [usize; MOST_LISTED],
}

/// Puts this process, and so all that it starts, in a new job.
pub fn enter() -> io::Result<OwnedHandle> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    // With the second, a crash ends a process at once, and shows no window.
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    // SAFETY: the name and the limits outlive the calls, and the handle is new.
    unsafe {
        let job = owned(CreateJobObjectW(null(), name(std::process::id(), "job").as_ptr()))?;
        let (class, bytes) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        checked(SetInformationJobObject(job.as_raw_handle(), class, from_ref(&limits).cast(), bytes))?;
        checked(AssignProcessToJobObject(job.as_raw_handle(), GetCurrentProcess()))?;
        Ok(job)
    }
}

fn job_of(supervisor: u32) -> io::Result<OwnedHandle> {
    // SAFETY: the name outlives the call, and the handle is new.
    unsafe { owned(OpenJobObjectW(JOB_OBJECT_QUERY, 0, name(supervisor, "job").as_ptr())) }
}

/// `T` is the struct that `class` names.
fn query<T>(supervisor: u32, class: i32, answer: &mut T) -> io::Result<()> {
    let job = job_of(supervisor)?;
    // SAFETY: it writes no more than the bytes that it is told of.
    unsafe {
        checked(QueryInformationJobObject(
            job.as_raw_handle(),
            class,
            from_mut(answer).cast(),
            size_of::<T>() as u32,
            null_mut(),
        ))
    }
}

pub fn descendants(supervisor: u32) -> Vec<u32> {
    let mut list = ProcessList { assigned: 0, listed: 0, ids: [0; MOST_LISTED] };
    // A list that is too long is an error, and is still filled.
    let _ = query(supervisor, JobObjectBasicProcessIdList, &mut list);
    list.ids.iter().take(list.listed as usize).map(|&it| it as u32).filter(|&it| it != supervisor).collect()
}

/// A job does not say which of its processes started which.
pub fn children(_supervisor: u32) -> Vec<u32> {
    Vec::new()
}

/// `None` when the supervisor is gone. Nothing counts as busy, so all of a test's time counts towards a hang.
pub fn usage(supervisor: u32) -> Option<Usage> {
    let mut account = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
    query(supervisor, JobObjectBasicAccountingInformation, &mut account).ok()?;
    Some(Usage {
        cpu_seconds: (account.TotalUserTime + account.TotalKernelTime) as f64 * SECONDS_PER_TICK,
        resident_bytes: descendants(supervisor).into_iter().flat_map(committed_bytes).sum(),
        busy: false,
    })
}

fn committed_bytes(process: u32) -> io::Result<u64> {
    let (process, mut counters) =
        (open_process(process, PROCESS_QUERY_LIMITED_INFORMATION)?, PROCESS_MEMORY_COUNTERS::default());
    // SAFETY: it writes no more than the bytes that it is told of.
    checked(unsafe {
        GetProcessMemoryInfo(
            process.as_raw_handle(),
            &mut counters,
            size_of::<PROCESS_MEMORY_COUNTERS>() as u32,
        )
    })?;
    Ok(counters.PagefileUsage as u64)
}

pub fn is_deadlocked(_supervisor: u32) -> bool {
    false
}

/// Threads are not counted. Each commits memory, so that limit holds them.
pub fn thread_count(_process: u32) -> usize {
    1
}

/// Whether a process is one that the supervised command started.
pub fn is_own_target(target: i32) -> bool {
    // The job's list would not do: it lacks a process that has ended, which its parent may still try to end.
    let (supervisor, mut is_member) = (std::process::id(), 0);
    let asked = open_process(target as u32, PROCESS_QUERY_LIMITED_INFORMATION).and_then(|process| {
        let job = job_of(supervisor)?;
        // SAFETY: both handles are open, and it only sets the flag.
        checked(unsafe { IsProcessInJob(process.as_raw_handle(), job.as_raw_handle(), &mut is_member) })
    });
    asked.is_ok() && is_member != 0 && target as u32 != supervisor
}

/// The `errno` that ending this process would fail with.
pub fn probe(target: i32) -> Result<(), i32> {
    open_process(target as u32, PROCESS_QUERY_LIMITED_INFORMATION).map(drop).map_err(|_| libc::EINVAL)
}
