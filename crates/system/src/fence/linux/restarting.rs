//! Keeps a signal from failing a call that only waits for the guard.
//!
//! Until the supervisor has picked a call up, a signal whose handler lacks `SA_RESTART` ends it with `EINTR`,
//! which `mkdir` or `fork` never give otherwise. Python installs all its handlers so. A process that installs one
//! is therefore traced, and such a call is marked to start again after the handler.

use std::os::unix::fs::FileTypeExt;
use std::sync::LazyLock;
use std::sync::mpsc::{self, Sender};

use nix::libc::{self, c_long, c_uint};

use super::syscalls::{self, Caller, When};
use crate::fence::call::Call;

/// The kernel's own codes for an interrupted call, from linux/errno.h.
const ERESTARTSYS: i64 = 512;
const ERESTARTNOINTR: i64 = 513;

enum Request {
    Attach { thread: u32, done: Sender<()> },
    Resume { thread: i32, status: i32 },
}

/// Only the thread that has attached may act on a process.
static TRACER: LazyLock<Sender<Request>> = LazyLock::new(|| {
    let (sender, requests) = mpsc::channel();
    std::thread::spawn(move || requests.into_iter().for_each(serve));
    sender
});

/// Traces the process that a thread belongs to, and its forks until they run another program.
pub(super) fn attach(thread: u32) {
    let (done, wait) = mpsc::channel();
    let _ = TRACER.send(Request::Attach { thread, done });
    let _ = wait.recv();
}

/// For a traced thread that `waitpid` has found stopped.
pub fn resume(thread: i32, status: i32) {
    let _ = TRACER.send(Request::Resume { thread, status });
}

fn ptrace(request: c_uint, thread: i32, data: usize) -> c_long {
    // SAFETY: where `data` is an address, it is that of the structure which the request reads or fills.
    unsafe { libc::syscall(libc::SYS_ptrace, request, thread, 0_usize, data) }
}

fn serve(request: Request) {
    match request {
        Request::Attach { thread, done } => {
            let options = libc::PTRACE_O_TRACECLONE | libc::PTRACE_O_TRACEFORK | libc::PTRACE_O_TRACEEXEC;
            let threads = std::fs::read_dir(format!("/proc/{thread}/task")).into_iter().flatten().flatten();
            // This fails for one that is traced already.
            for thread in threads.filter_map(|it| it.file_name().to_str()?.parse().ok()) {
                ptrace(libc::PTRACE_SEIZE as c_uint, thread, options as usize);
            }
            let _ = done.send(());
        }
        Request::Resume { thread, status } => {
            let (request, signal) = match (status >> 16, libc::WSTOPSIG(status)) {
                (0, signal) => {
                    restart_if_it_only_waited(thread);
                    (libc::PTRACE_CONT, signal)
                }
                (libc::PTRACE_EVENT_STOP, signal) if signal != libc::SIGTRAP => (libc::PTRACE_LISTEN, 0),
                (libc::PTRACE_EVENT_EXEC, _) => (libc::PTRACE_DETACH, 0),
                _ => (libc::PTRACE_CONT, 0),
            };
            ptrace(request as c_uint, thread, signal as usize);
        }
    }
}

#[cfg(target_arch = "x86_64")]
fn restart_if_it_only_waited(thread: i32) {
    // SAFETY: it holds only integers.
    let mut it: libc::user_regs_struct = unsafe { std::mem::zeroed() };
    if ptrace(libc::PTRACE_GETREGS as c_uint, thread, &raw mut it as usize) == 0
        && it.rax as i64 == -ERESTARTSYS
        && never_blocks(thread, it.orig_rax as c_long, [it.rdi, it.rsi, it.rdx, it.r10, it.r8, it.r9])
    {
        it.rax = -ERESTARTNOINTR as u64;
        ptrace(libc::PTRACE_SETREGS as c_uint, thread, &raw mut it as usize);
    }
}

/// On ARM the kernel has settled the call's fate before a tracer is asked.
#[cfg(not(target_arch = "x86_64"))]
fn restart_if_it_only_waited(_thread: i32) {}

/// Whether the guard is shown a call, and it would not have waited with no fence.
#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
fn never_blocks(thread: i32, number: c_long, arguments: [u64; 6]) -> bool {
    let is_pipe = |path| std::fs::metadata(path).is_ok_and(|it| it.file_type().is_fifo());
    syscalls::all().into_iter().find(|it| it.0 == number).is_some_and(|(_, when, read)| match when {
        When::NotZero(index) if arguments[index] == 0 => false,
        _ => !matches!(read(Caller(thread as u32), arguments), Some(Call::Open { path, .. }) if is_pipe(path.clone())),
    })
}
