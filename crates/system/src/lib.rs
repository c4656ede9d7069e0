//! Everything that is particular to an operating system. `posix` is all that other platforms must
//! replace; `linux` holds what only makes Linux tighter or quicker, and `portable` its stand-ins.

pub mod interrupt;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "portable.rs")]
mod platform;
mod posix;
mod process;
mod solver;
pub mod tree;

pub use platform::{FolderWatch, children, is_deadlocked, usage};
pub use posix::{
    Channel, FORK_IS_SAFE, SUPERVISE_ARGUMENT, SYMBOL_PREFIX, channel, is_library, kill_group,
    make_executable, nudge, shell, supervise, symlink,
};
pub use process::{Finished, Process, Usage, run};
pub use solver::find_z3;
