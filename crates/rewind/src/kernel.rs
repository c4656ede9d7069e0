//! Linux's interface on x86-64, as far as this crate needs it.

#![allow(non_upper_case_globals)]

use core::arch::global_asm;
use core::ffi::CStr;
use core::ops::Range;

/// Numbers, which a test compares with the `libc` crate's.
macro_rules! numbers {
    ($test:ident $(as $list:ident)?: $($name:ident = $value:expr,)*) => {
        $(pub const $name: usize = $value;)*
        numbers!(@list $($list)?: $($name)*);
        #[test]
        fn $test() {
            $(assert_eq!($name, libc::$name as usize, stringify!($name));)*
        }
    };
    (@list : $($name:ident)*) => {};
    (@list $list:ident: $($name:ident)*) => { pub const $list: &[usize] = &[$($name),*]; };
}

// These change nothing of a process but its memory and its descriptors.
numbers! { the_harmless_calls_are_as_in_libc as HARMLESS:
    SYS_read = 0, SYS_write = 1, SYS_open = 2, SYS_stat = 4, SYS_fstat = 5, SYS_lstat = 6, SYS_poll = 7,
    SYS_lseek = 8, SYS_pread64 = 17, SYS_pwrite64 = 18, SYS_readv = 19, SYS_writev = 20, SYS_access = 21,
    SYS_pipe = 22, SYS_select = 23, SYS_sched_yield = 24, SYS_dup = 32, SYS_nanosleep = 35,
    SYS_getitimer = 36, SYS_getpid = 39, SYS_sendfile = 40, SYS_socket = 41, SYS_connect = 42,
    SYS_accept = 43, SYS_sendto = 44, SYS_recvfrom = 45, SYS_shutdown = 48, SYS_bind = 49, SYS_listen = 50,
    SYS_getsockname = 51, SYS_getpeername = 52, SYS_socketpair = 53, SYS_setsockopt = 54, SYS_getsockopt = 55,
    SYS_uname = 63, SYS_fsync = 74, SYS_fdatasync = 75, SYS_truncate = 76, SYS_ftruncate = 77,
    SYS_getcwd = 79, SYS_rename = 82, SYS_mkdir = 83, SYS_rmdir = 84, SYS_link = 86, SYS_unlink = 87,
    SYS_symlink = 88, SYS_readlink = 89, SYS_chmod = 90, SYS_fchmod = 91, SYS_gettimeofday = 96,
    SYS_getrusage = 98, SYS_sysinfo = 99, SYS_times = 100, SYS_getuid = 102, SYS_getgid = 104,
    SYS_geteuid = 107, SYS_getegid = 108, SYS_getppid = 110, SYS_statfs = 137, SYS_fstatfs = 138,
    SYS_gettid = 186, SYS_time = 201, SYS_futex = 202, SYS_sched_getaffinity = 204, SYS_getdents64 = 217,
    SYS_clock_gettime = 228, SYS_clock_getres = 229, SYS_clock_nanosleep = 230, SYS_epoll_wait = 232,
    SYS_epoll_ctl = 233, SYS_openat = 257, SYS_mkdirat = 258, SYS_newfstatat = 262, SYS_unlinkat = 263,
    SYS_renameat = 264, SYS_symlinkat = 266, SYS_readlinkat = 267, SYS_fchmodat = 268, SYS_faccessat = 269,
    SYS_utimensat = 280, SYS_accept4 = 288, SYS_eventfd2 = 290, SYS_epoll_create1 = 291, SYS_pipe2 = 293,
    SYS_getrandom = 318, SYS_statx = 332, SYS_faccessat2 = 439,
}

numbers! { the_other_calls_are_as_in_libc:
    SYS_close = 3, SYS_mmap = 9, SYS_munmap = 11, SYS_brk = 12, SYS_rt_sigaction = 13,
    SYS_rt_sigprocmask = 14, SYS_rt_sigreturn = 15, SYS_ioctl = 16, SYS_mremap = 25, SYS_dup2 = 33,
    SYS_pause = 34, SYS_clone = 56, SYS_kill = 62, SYS_fcntl = 72, SYS_prctl = 157, SYS_exit_group = 231,
    SYS_dup3 = 292, SYS_prlimit64 = 302, SYS_process_vm_readv = 310, SYS_close_range = 436, SYS_sigaltstack = 131,
}

numbers! { the_arguments_are_as_in_libc:
    PROT_READ = 1, PROT_WRITE = 2, MAP_SHARED = 1, MAP_FIXED = 0x10, MAP_ANONYMOUS = 0x20, MREMAP_MAYMOVE = 1,
    CLONE_FILES = 0x400, CLONE_PARENT = 0x8000, PR_SET_PTRACER = 0x5961_6D61, SIGSYS = 31, SIG_SETMASK = 2,
    SA_SIGINFO = 4, SA_RESTART = 0x1000_0000, SA_NODEFER = 0x4000_0000, F_DUPFD = 0, F_SETFL = 4,
    F_DUPFD_CLOEXEC = 1030, TCGETS = 0x5401, TCGETS2 = 0x802C_542A, TIOCGWINSZ = 0x5413, FIONBIO = 0x5421,
    FIONCLEX = 0x5450, FIOCLEX = 0x5451,
}

pub const PAGE_BYTES: usize = 4096;
pub const SIGNALS: usize = 64;
pub const SIGNAL_MASK_BYTES: usize = 8;
pub const SA_RESTORER: usize = 0x0400_0000;
pub const PR_SET_SYSCALL_USER_DISPATCH: usize = 59;
pub const DISPATCH_ON: usize = 1;
pub const DISPATCH_ALLOW: u8 = 0;
pub const DISPATCH_BLOCK: u8 = 1;
pub const SYS_USER_DISPATCH: i32 = 2;

#[derive(Default)]
#[repr(C)]
pub struct SignalAction {
    pub handler: usize,
    pub flags: usize,
    pub restorer: usize,
    pub mask: u64,
}

/// `stack_t`.
pub type SignalStack = [usize; 3];

/// The start of `siginfo_t`.
#[repr(C)]
pub struct SignalCause {
    signal_and_error: [i32; 2],
    pub code: i32,
}

/// The start of `ucontext_t`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SignalContext {
    flags_and_link: [usize; 2],
    pub stack: SignalStack,
    pub r8: usize,
    pub r9: usize,
    pub r10: usize,
    r11_to_r15: [usize; 5],
    pub rdi: usize,
    pub rsi: usize,
    rbp_and_rbx: [usize; 2],
    pub rdx: usize,
    pub rax: usize,
    rcx_and_rsp: [usize; 2],
    pub rip: usize,
}

// The gate: the only code whose calls are never dispatched. The kernel goes by the address after the instruction.
global_asm!(
    ".globl system_call, return_from_handler, end_of_gate",
    ".hidden system_call, return_from_handler, end_of_gate",
    "system_call: mov rax, rdi; mov r11, rsi",
    "mov rdi, [r11]; mov rsi, [r11 + 8]; mov rdx, [r11 + 16]; mov r10, [r11 + 24]; mov r8, [r11 + 32]; mov r9, [r11 + 40]",
    "syscall; ret",
    "return_from_handler: mov eax, {sigreturn}; syscall; ud2",
    "end_of_gate:",
    sigreturn = const SYS_rt_sigreturn,
);

unsafe extern "C" {
    fn system_call(number: usize, arguments: &[usize; 6]) -> isize;
    pub fn return_from_handler();
    fn end_of_gate();
}

pub fn gate() -> Range<usize> {
    system_call as *const () as usize..end_of_gate as *const () as usize
}

/// An error is its number, negated.
pub unsafe fn call<const COUNT: usize>(number: usize, arguments: [usize; COUNT]) -> isize {
    // SAFETY: as far as the call itself is safe.
    unsafe { system_call(number, &core::array::from_fn(|at| arguments.get(at).copied().unwrap_or(0))) }
}

/// For reading. If that fails, so does each use of the result.
pub fn open(path: &CStr) -> usize {
    // SAFETY: the kernel only reads the path.
    unsafe { call(SYS_open, [path.as_ptr() as usize]) as usize }
}

pub fn signal_bit(signal: usize) -> u64 {
    1 << (signal - 1)
}

/// Gives the mask that it replaces.
pub fn set_signal_mask(mask: u64) -> u64 {
    let mut old = 0;
    // SAFETY: both masks have the size that is given.
    unsafe {
        call(
            SYS_rt_sigprocmask,
            [SIG_SETMASK, &raw const mask as usize, &raw mut old as usize, SIGNAL_MASK_BYTES],
        )
    };
    old
}

pub fn exit(status: isize) -> ! {
    loop {
        // SAFETY: nothing runs after it.
        unsafe { call(SYS_exit_group, [status as usize]) };
    }
}
