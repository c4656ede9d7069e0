//! seccomp's user notification, as seccomp_unotify(2) describes it. Like Landlock, it needs no rights.

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::{Arc, LazyLock, mpsc};

use nix::errno::Errno;
use nix::libc::{self, sock_filter};

use super::restarting;
use super::syscalls::{self, ARCHITECTURE, Caller, When};
use crate::fence::call::{Call, Ruling};

/// Runs the answer on the caller's core, which makes a round trip several times quicker. From Linux 6.6.
const SYNC_WAKE_UP: libc::c_ulong = 1;

/// A process can have only one listener over it, and a container's runtime may be that one already.
pub fn shows_calls() -> bool {
    static WORKS: LazyLock<bool> = LazyLock::new(|| {
        let scope = std::fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
        let can_read_children =
            !matches!(scope.trim(), "2" | "3") && Caller(std::process::id()).is_readable();
        ARCHITECTURE.is_some() && can_read_children && can_let_a_call_through()
    });
    *WORKS
}

/// Linux 5.0 to 5.4 can show a call, but not let it go on. So a thread makes one, which fails if it goes unanswered.
fn can_let_a_call_through() -> bool {
    let (sender, receiver) = mpsc::channel();
    let caller = std::thread::spawn(move || {
        let is_shown = jump(libc::BPF_JEQ, libc::SYS_getppid as u32, (0, 1));
        let (show, allow) = (give(libc::SECCOMP_RET_USER_NOTIF), give(libc::SECCOMP_RET_ALLOW));
        let listener = listen(&[load(std::mem::offset_of!(libc::seccomp_data, nr)), is_shown, show, allow]);
        listener.is_ok_and(|it| sender.send(it).is_ok()) && nix::unistd::getppid().as_raw() >= 0
    });
    if let Ok(listener) = receiver.recv()
        && let Some(asked) = next_call(&listener)
    {
        answer(&listener, asked.id, &Ruling::Allow);
    }
    caller.join().unwrap_or(false)
}

/// From now on, the calls of this thread and of all that it starts wait for `rule`.
pub fn show_calls(with_looks: bool, rule: impl Fn(u32, Call) -> Ruling + Send + 'static) -> io::Result<()> {
    let (sender, receiver) = mpsc::channel();
    // It starts before the filter is set, or it would wait for itself.
    std::thread::spawn(move || receiver.recv().map(|listener| answer_all(Arc::new(listener), rule)));
    sender.send(listen(&filter(with_looks))?).map_err(io::Error::other)
}

fn statement(code: u32, value: u32, (if_true, if_false): (u8, u8)) -> sock_filter {
    sock_filter { code: code as u16, jt: if_true, jf: if_false, k: value }
}

fn give(action: u32) -> sock_filter {
    statement(libc::BPF_RET | libc::BPF_K, action, (0, 0))
}

fn load(offset: usize) -> sock_filter {
    statement(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset as u32, (0, 0))
}

fn jump(test: u32, value: u32, ways: (u8, u8)) -> sock_filter {
    statement(libc::BPF_JMP | test | libc::BPF_K, value, ways)
}

fn filter(with_looks: bool) -> Vec<sock_filter> {
    let argument = |index: usize| load(std::mem::offset_of!(libc::seccomp_data, args) + 8 * index);
    let (allow, show) = (give(libc::SECCOMP_RET_ALLOW), give(libc::SECCOMP_RET_USER_NOTIF));
    let mut program = vec![
        load(std::mem::offset_of!(libc::seccomp_data, arch)),
        jump(libc::BPF_JEQ, ARCHITECTURE.unwrap_or(0), (1, 0)),
        allow,
        load(std::mem::offset_of!(libc::seccomp_data, nr)),
    ];
    for (number, when, _) in syscalls::all() {
        let body = match when {
            When::Looking | When::LookingByName(_) if !with_looks => continue,
            When::Always | When::Looking => vec![show],
            When::NotZero(index) => vec![argument(index), jump(libc::BPF_JEQ, 0, (1, 0)), show, allow],
            When::LookingByName(index) => {
                vec![argument(index), jump(libc::BPF_JSET, libc::AT_EMPTY_PATH as u32, (1, 0)), show, allow]
            }
        };
        program.push(jump(libc::BPF_JEQ, number as u32, (0, body.len() as u8)));
        program.extend(body);
    }
    program.push(allow);
    program
}

fn listen(program: &[sock_filter]) -> io::Result<OwnedFd> {
    nix::sys::prctl::set_no_new_privs()?;
    let program = libc::sock_fprog { len: program.len() as u16, filter: program.as_ptr().cast_mut() };
    // The second flag keeps older kernels from slowing a filtered process against side channels.
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // SAFETY: the kernel only reads the program, which outlives the call.
    let set = |flags: libc::c_ulong| {
        Errno::result(unsafe {
            libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program)
        })
    };
    // From Linux 5.19, a signal does not interrupt a call while the guard rules on it.
    let listener = set(flags | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| set(flags))?;
    // SAFETY: the descriptor is new, and nothing else owns it.
    Ok(unsafe { OwnedFd::from_raw_fd(listener as i32) })
}

/// None once no call can come any more.
fn next_call(listener: &OwnedFd) -> Option<libc::seccomp_notif> {
    loop {
        // SAFETY: it holds only integers, and the kernel wants them zero.
        let mut asked: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: the request's number says how much the kernel writes, which is the size of `asked`.
        match Errno::result(unsafe {
            libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut asked)
        }) {
            Ok(_) => return Some(asked),
            Err(Errno::EINTR | Errno::ENOENT) => {}
            Err(_) => return None,
        }
    }
}

fn answer(listener: &OwnedFd, id: u64, ruling: &Ruling) {
    let (error, flags) = match ruling {
        Ruling::Answer(errno) => (-errno, 0),
        _ => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
    };
    let mut answer = libc::seccomp_notif_resp { id, val: 0, error, flags };
    // SAFETY: the kernel reads `answer`, whose size the request's number gives. A caller that has died is no fault.
    unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &mut answer) };
}

/// Puts one of this process's descriptors in the place of one of the caller's. From Linux 5.9.
fn replace(listener: &OwnedFd, id: u64, ours: i32, theirs: i32, closes_on_exec: bool) -> io::Result<()> {
    let mut request = libc::seccomp_notif_addfd {
        id,
        flags: libc::SECCOMP_ADDFD_FLAG_SETFD as u32,
        srcfd: ours as u32,
        newfd: theirs as u32,
        newfd_flags: if closes_on_exec { libc::O_CLOEXEC as u32 } else { 0 },
    };
    // SAFETY: the kernel reads `request`, whose size the request's number gives.
    Errno::result(unsafe {
        libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut request)
    })?;
    Ok(())
}

fn answer_all(listener: Arc<OwnedFd>, rule: impl Fn(u32, Call) -> Ruling) {
    let readers = syscalls::all();
    // SAFETY: this request takes its flags by value.
    unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
    while let Some(asked) = next_call(&listener) {
        let reader = readers.iter().find(|(number, ..)| *number == libc::c_long::from(asked.data.nr));
        let call = reader.and_then(|(.., read)| read(Caller(asked.pid), asked.data.args));
        if matches!(call, Some(Call::Handle)) {
            restarting::attach(asked.pid);
        }
        match call.map_or(Ruling::Allow, |call| rule(asked.pid, call)) {
            // A server may be slow to answer, and other calls must not wait for it.
            Ruling::Relay(diversion) => {
                let listener = listener.clone();
                std::thread::spawn(move || {
                    let swap =
                        |ours, closes| replace(&listener, asked.id, ours, diversion.descriptor, closes);
                    answer(&listener, asked.id, &diversion.carry_out(asked.pid, swap));
                });
            }
            ruling => answer(&listener, asked.id, &ruling),
        }
    }
}
