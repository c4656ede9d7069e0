//! The system calls that the guard is shown, and what their arguments mean.

use std::ffi::OsStr;
use std::io::IoSliceMut;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use nix::libc::{self, c_long};
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;

use crate::fence::Server;
use crate::fence::call::{Call, Transport};

/// `AUDIT_ARCH_*` from linux/audit.h. Both have 64 bits, and the low byte first.
pub(super) const ARCHITECTURE: Option<u32> = match () {
    () if cfg!(target_arch = "x86_64") => Some(0xC000_003E),
    () if cfg!(all(target_arch = "aarch64", target_endian = "little")) => Some(0xC000_00B7),
    () => None,
};
/// It has one number on all architectures, which the `libc` crate gives for only some.
const SYS_FCHMODAT2: c_long = 452;
const HERE: u64 = libc::AT_FDCWD as u64;
const LEAST_PAGE_BYTES: usize = 4096;
/// Python handles the first in every process, and the worker has calls restarted after the second. pytest imports
/// `readline`, which handles the third, but a worker has no terminal to send it. The others come from the thread's own
/// instructions, and never while it waits.
const HARMLESS_SIGNALS: [i32; 9] = [
    libc::SIGINT,
    libc::SIGURG,
    libc::SIGWINCH,
    libc::SIGSEGV,
    libc::SIGBUS,
    libc::SIGFPE,
    libc::SIGILL,
    libc::SIGTRAP,
    libc::SIGABRT,
];

#[derive(Clone, Copy)]
pub(super) enum When {
    Always,
    /// When the argument with this index is not zero.
    NotZero(usize),
    /// It only asks about a path. There are so many of these that only unmutated code shows them.
    Looking,
    /// The same, unless the flags at this index say that it asks about a descriptor.
    LookingByName(usize),
}

type Reader = fn(Caller, [u64; 6]) -> Option<Call>;

pub(super) fn all() -> Vec<(c_long, When, Reader)> {
    use When::{Always, Looking, LookingByName, NotZero};
    let look: Reader = |it, [folder, path, ..]| Some(Call::Look { path: it.path(folder, path)? });
    let make: Reader = |it, [folder, path, ..]| Some(Call::Make { path: it.path(folder, path)? });
    let rename: Reader =
        |it, [a, from, b, to, ..]| Some(Call::Rename { from: it.path(a, from)?, to: it.path(b, to)? });
    let describe_here: Reader = |it, [path, ..]| it.describe(HERE, path, 0, false);
    let describe_link: Reader =
        |it, [path, ..]| it.describe(HERE, path, libc::AT_SYMLINK_NOFOLLOW as u64, false);
    let describe_open: Reader = |it, [file, ..]| it.describe(file, 0, 0, false);
    let signal: Reader =
        |_, [target, number, ..]| Some(Call::Signal { target: target as i32, number: number as i32 });
    let start: Reader = |_, _| Some(Call::Start);
    let mount: Reader = |_, _| Some(Call::Mount);
    let inspect: Reader = |_, [target, ..]| Some(Call::Inspect { target: target as i32 });
    let send_message: Reader = |it, [_, message, ..]| it.send(it.word(message)?, it.word(message + 8)?);
    let everywhere: [(c_long, When, Reader); _] = [
        (libc::SYS_openat, Always, |it, [folder, path, flags, ..]| it.open(folder, path, flags)),
        (libc::SYS_openat2, Always, |it, [folder, path, how, ..]| it.open(folder, path, it.word(how)?)),
        (libc::SYS_newfstatat, LookingByName(3), look),
        (libc::SYS_statx, LookingByName(2), look),
        (libc::SYS_faccessat, Looking, look),
        (libc::SYS_faccessat2, Looking, look),
        (libc::SYS_execve, Always, |it, [path, ..]| Some(Call::Execute { path: it.path(HERE, path)? })),
        (libc::SYS_truncate, Always, |it, [path, ..]| Some(Call::Truncate { path: it.path(HERE, path)? })),
        (libc::SYS_ftruncate, Always, |it, [file, ..]| Some(Call::Truncate { path: it.path(file, 0)? })),
        (libc::SYS_readlinkat, Always, |it, [folder, path, ..]| {
            Some(Call::ReadLink { path: it.path(folder, path)? })
        }),
        (libc::SYS_mkdirat, Always, make),
        (libc::SYS_mknodat, Always, make),
        (libc::SYS_symlinkat, Always, |it, [_, folder, path, ..]| {
            Some(Call::Make { path: it.path(folder, path)? })
        }),
        (libc::SYS_unlinkat, Always, |it, [folder, path, flags, ..]| {
            Some(Call::Remove {
                path: it.path(folder, path)?,
                is_folder: flags as i32 & libc::AT_REMOVEDIR != 0,
            })
        }),
        (libc::SYS_renameat, Always, rename),
        (libc::SYS_renameat2, Always, rename),
        (libc::SYS_linkat, Always, |it, [a, from, b, to, ..]| {
            Some(Call::Link { from: it.path(a, from)?, to: it.path(b, to)? })
        }),
        (libc::SYS_fchmod, Always, describe_open),
        (libc::SYS_fchown, Always, describe_open),
        (libc::SYS_fsetxattr, Always, describe_open),
        (libc::SYS_fremovexattr, Always, describe_open),
        (libc::SYS_setxattr, Always, describe_here),
        (libc::SYS_removexattr, Always, describe_here),
        (libc::SYS_lsetxattr, Always, describe_link),
        (libc::SYS_lremovexattr, Always, describe_link),
        (libc::SYS_fchmodat, Always, |it, [folder, path, ..]| it.describe(folder, path, 0, false)),
        (SYS_FCHMODAT2, Always, |it, [folder, path, _, flags, ..]| it.describe(folder, path, flags, false)),
        (libc::SYS_fchownat, Always, |it, [folder, path, _, _, flags, _]| {
            it.describe(folder, path, flags, false)
        }),
        (libc::SYS_utimensat, Always, |it, [folder, path, _, flags, ..]| {
            it.describe(folder, path, flags, true)
        }),
        (libc::SYS_connect, Always, |it, [socket, address, length, ..]| {
            Some(Call::Connect { server: it.server(address, length)?, transport: it.transport(socket)? })
        }),
        (libc::SYS_sendto, NotZero(5), |it, [.., address, length]| it.send(address, length)),
        (libc::SYS_sendmsg, Always, send_message),
        (libc::SYS_sendmmsg, Always, send_message),
        (libc::SYS_bind, Always, |it, [_, address, length, ..]| {
            Some(Call::Bind { server: it.server(address, length)? })
        }),
        (libc::SYS_mount, Always, mount),
        (libc::SYS_umount2, Always, mount),
        (libc::SYS_move_mount, Always, mount),
        (libc::SYS_pivot_root, Always, mount),
        (libc::SYS_ptrace, Always, |_, [_, target, ..]| Some(Call::Inspect { target: target as i32 })),
        (libc::SYS_process_vm_readv, Always, inspect),
        (libc::SYS_process_vm_writev, Always, inspect),
        (libc::SYS_rt_sigaction, NotZero(1), |it, [signal, action, ..]| {
            let (handler, flags) = (it.word(action)?, it.word(action + 8)?);
            let interrupts = handler > libc::SIG_IGN as u64 && flags & libc::SA_RESTART as u64 == 0;
            (interrupts && !HARMLESS_SIGNALS.contains(&(signal as i32))).then_some(Call::Handle)
        }),
        (libc::SYS_kill, Always, signal),
        (libc::SYS_tkill, Always, signal),
        (libc::SYS_rt_sigqueueinfo, Always, signal),
        (libc::SYS_tgkill, Always, |_, [target, _, number, ..]| {
            Some(Call::Signal { target: target as i32, number: number as i32 })
        }),
        (libc::SYS_pidfd_send_signal, Always, |it, [file, number, ..]| {
            Some(Call::Signal { target: it.process_behind(file)?, number: number as i32 })
        }),
        (libc::SYS_clone, Always, start),
        (libc::SYS_clone3, Always, start),
    ];
    #[cfg(target_arch = "x86_64")]
    let look_here: Reader = |it, [path, ..]| Some(Call::Look { path: it.path(HERE, path)? });
    #[cfg(target_arch = "x86_64")]
    let older: [(c_long, When, Reader); _] = [
        (libc::SYS_open, Always, |it, [path, flags, ..]| it.open(HERE, path, flags)),
        (libc::SYS_creat, Always, |it, [path, ..]| {
            it.open(HERE, path, (libc::O_WRONLY | libc::O_CREAT) as u64)
        }),
        (libc::SYS_readlink, Always, |it, [path, ..]| Some(Call::ReadLink { path: it.path(HERE, path)? })),
        (libc::SYS_stat, Looking, look_here),
        (libc::SYS_lstat, Looking, look_here),
        (libc::SYS_access, Looking, look_here),
        (libc::SYS_mkdir, Always, |it, [path, ..]| Some(Call::Make { path: it.path(HERE, path)? })),
        (libc::SYS_mknod, Always, |it, [path, ..]| Some(Call::Make { path: it.path(HERE, path)? })),
        (libc::SYS_symlink, Always, |it, [_, path, ..]| Some(Call::Make { path: it.path(HERE, path)? })),
        (libc::SYS_unlink, Always, |it, [path, ..]| {
            Some(Call::Remove { path: it.path(HERE, path)?, is_folder: false })
        }),
        (libc::SYS_rmdir, Always, |it, [path, ..]| {
            Some(Call::Remove { path: it.path(HERE, path)?, is_folder: true })
        }),
        (libc::SYS_rename, Always, |it, [from, to, ..]| {
            Some(Call::Rename { from: it.path(HERE, from)?, to: it.path(HERE, to)? })
        }),
        (libc::SYS_link, Always, |it, [from, to, ..]| {
            Some(Call::Link { from: it.path(HERE, from)?, to: it.path(HERE, to)? })
        }),
        (libc::SYS_chmod, Always, describe_here),
        (libc::SYS_chown, Always, describe_here),
        (libc::SYS_lchown, Always, describe_link),
        (libc::SYS_utime, Always, |it, [path, ..]| it.describe(HERE, path, 0, true)),
        (libc::SYS_utimes, Always, |it, [path, ..]| it.describe(HERE, path, 0, true)),
        (libc::SYS_fork, Always, start),
        (libc::SYS_vfork, Always, start),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let older = [];
    everywhere.into_iter().chain(older).collect()
}

/// A thread that waits in a call. Where its memory can't be read, the call is left to the kernel.
#[derive(Clone, Copy)]
pub(super) struct Caller(pub u32);

impl Caller {
    fn bytes(self, at: u64, length: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; length];
        let theirs = [RemoteIoVec { base: at as usize, len: length }];
        let read =
            process_vm_readv(Pid::from_raw(self.0 as i32), &mut [IoSliceMut::new(&mut bytes)], &theirs);
        (read == Ok(length)).then_some(bytes)
    }

    pub fn is_readable(self) -> bool {
        self.bytes("a".as_ptr() as u64, 1).is_some()
    }

    fn word(self, at: u64) -> Option<u64> {
        Some(u64::from_ne_bytes(self.bytes(at, 8)?.try_into().ok()?))
    }

    /// A page at a time, since the next one may not be mapped.
    fn text(self, at: u64) -> Option<Vec<u8>> {
        let mut text = Vec::new();
        while !text.contains(&0) && text.len() < libc::PATH_MAX as usize {
            let next = at + text.len() as u64;
            text.extend(self.bytes(next, LEAST_PAGE_BYTES - next as usize % LEAST_PAGE_BYTES)?);
        }
        text.truncate(text.iter().position(|&byte| byte == 0)?);
        Some(text)
    }

    fn whole(self, folder: u64, name: &[u8]) -> PathBuf {
        let name = Path::new(OsStr::from_bytes(name));
        if name.is_absolute() {
            return name.into();
        }
        let link = match folder as i32 {
            libc::AT_FDCWD => format!("/proc/{}/cwd", self.0),
            descriptor => format!("/proc/{}/fd/{descriptor}", self.0),
        };
        std::fs::read_link(&link).ok().filter(|it| it.is_absolute()).unwrap_or(link.into()).join(name)
    }

    /// With no name, it is the descriptor's own file.
    fn path(self, folder: u64, name: u64) -> Option<PathBuf> {
        Some(self.whole(folder, &if name == 0 { Vec::new() } else { self.text(name)? }))
    }

    fn open(self, folder: u64, name: u64, flags: u64) -> Option<Call> {
        Some(Call::Open { path: self.path(folder, name)?, flags: flags as i32 })
    }

    fn describe(self, folder: u64, name: u64, flags: u64, only_times: bool) -> Option<Call> {
        let follows = flags as i32 & libc::AT_SYMLINK_NOFOLLOW == 0;
        Some(Call::Describe { path: self.path(folder, name)?, follows, only_times })
    }

    fn send(self, address: u64, length: u64) -> Option<Call> {
        Some(Call::Connect { server: self.server(address, length)?, transport: Transport::Datagram })
    }

    /// Older kernels give all Unix sockets one name, so each is taken for a stream until its server says otherwise.
    fn transport(self, socket: u64) -> Option<Transport> {
        let protocol =
            xattr::get_deref(format!("/proc/{}/fd/{}", self.0, socket as i32), "system.sockprotoname");
        let is_datagram =
            |name: Vec<u8>| ["UDP", "PING", "RAW"].iter().any(|it| name.starts_with(it.as_bytes()));
        Some(match is_datagram(protocol.ok()??) {
            true => Transport::Datagram,
            false => Transport::Stream { descriptor: Some(socket as i32) },
        })
    }

    fn server(self, address: u64, length: u64) -> Option<Server> {
        let bytes = self.bytes(address, (length as u32 as usize).min(size_of::<libc::sockaddr_storage>()))?;
        let (family, rest) = bytes.split_first_chunk()?;
        let host: IpAddr = match i32::from(u16::from_ne_bytes(*family)) {
            libc::AF_INET => (*rest.get(2..)?.first_chunk::<4>()?).into(),
            libc::AF_INET6 => (*rest.get(6..)?.first_chunk::<16>()?).into(),
            libc::AF_UNIX => {
                return Some(match rest.split_first()? {
                    (0, name) => Server::Abstract(String::from_utf8_lossy(name).into()),
                    _ => Server::Path(self.whole(HERE, rest.split(|&byte| byte == 0).next()?)),
                });
            }
            _ => return None,
        };
        Some(Server::Port(SocketAddr::new(host, u16::from_be_bytes(*rest.first_chunk()?))))
    }

    fn process_behind(self, descriptor: u64) -> Option<i32> {
        let facts = std::fs::read_to_string(format!("/proc/{}/fdinfo/{descriptor}", self.0)).ok()?;
        facts.lines().find_map(|line| line.strip_prefix("Pid:")?.trim().parse().ok()).filter(|&id| id > 0)
    }
}
