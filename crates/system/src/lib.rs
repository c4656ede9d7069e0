//! Everything that is particular to an operating system. `unix` and `windows` offer the same names, and the
//! other modules are written in terms of those.

mod base;
mod channel;
pub mod fence;
pub mod git;
pub mod interrupt;
mod news;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod os;
mod paths;
mod process;
mod scratch;
mod solver;
mod supervisor;
pub mod tree;
#[cfg_attr(target_os = "linux", path = "watch/inotify.rs")]
#[cfg_attr(not(target_os = "linux"), path = "watch/none.rs")]
mod watch;

pub use base::Base;
pub use channel::{Channel, FarEnd, channel};
pub use news::{STACK_BYTES, with_news};
pub use os::{
    CAN_FORK, NOWHERE, SCRIPTS, ask_to_end, can_hold_programs, children, descendants, free_bytes,
    is_deadlocked, kill_group, nudge, run_if_shim, shell, symlink, usage, write_shim,
};
pub use paths::{RealPath, is_library, python_in, slashed};
pub use process::{Finished, Process, Usage, run, run_sparing};
pub use scratch::Scratch;
pub use solver::find_z3;
pub use supervisor::{SUPERVISE_ARGUMENT, supervise};
pub use watch::FolderWatch;
