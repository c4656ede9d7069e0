//! What keeps a mutant from harming anything. The kernel, or else Python's audit hooks, shows each call that
//! could to the supervisor, whose guard rules on it by what the unmutated suite did.

mod call;
mod guard;
mod hooks;
mod journal;
mod keeper;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod kernel;
mod limits;
mod rights;
mod settings;
mod stamp;

pub use journal::{Entry, Journal};
pub(crate) use keeper::Keeper;
pub use settings::{Fence, Mode, sees_reads, shortfall};
pub use stamp::stamp;
