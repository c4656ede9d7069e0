//! Everything that is particular to an operating system. `posix` is all that other platforms must
//! replace; `linux` holds what only makes Linux tighter or quicker, and `portable` its stand-ins.

mod base;
pub mod fence;
pub mod git;
pub mod interrupt;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "portable.rs")]
mod platform;
mod posix;
mod process;
mod solver;
mod supervisor;
pub mod tree;

pub use base::Base;
pub use platform::{FolderWatch, children, is_deadlocked, usage};
pub use posix::{
    Channel, FORK_IS_SAFE, SYMBOL_PREFIX, ask_to_end, channel, descendants, is_library, kill_group,
    make_executable, nudge, shell, symlink,
};
pub use process::{Finished, Process, Usage, run, run_sparing};
pub use solver::find_z3;
pub use supervisor::{SUPERVISE_ARGUMENT, supervise};
