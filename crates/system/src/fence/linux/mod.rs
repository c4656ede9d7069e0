//! Landlock refuses in silence, and can't name a file that does not exist yet, an address, or a change of
//! permissions. So seccomp shows each such call to the guard first, and Landlock holds whatever that misses.

mod confinement;
mod monitor;
mod syscalls;

pub(super) use confinement::{Confinement, confines};
pub(super) use monitor::{show_calls, shows_calls};
