//! Landlock refuses in silence, and can't name a file that does not exist yet, an address, or a change of
//! permissions. So seccomp shows each such call to the guard first, and Landlock holds whatever that misses.

mod confinement;
mod diversion;
mod monitor;
mod restarting;
mod syscalls;
mod writers;

pub(super) use confinement::{Confinement, confines};
pub use diversion::{Inlet, dial};
pub(super) use monitor::{show_calls, shows_calls};
pub use restarting::resume;
pub(super) use writers::Writers;
