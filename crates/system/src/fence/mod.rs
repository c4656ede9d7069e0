//! What keeps a mutant from harming anything. The kernel, or else Python's audit hooks, shows each call that
//! could to the supervisor, whose guard rules on it by what the unmutated suite did.

mod accesses;
mod call;
mod disposable;
mod guard;
mod hooks;
mod journal;
mod keeper;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod kernel;
mod limits;
mod obstacle;
mod rights;
mod server;
mod settings;
mod stamp;
mod undo;
#[cfg(not(target_os = "linux"))]
mod unseen;

pub use accesses::{Access, Accesses, Use};
pub use disposable::Disposable;
pub use journal::{Entry, Journal};
pub(crate) use keeper::Keeper;
#[cfg(unix)]
pub(crate) use kernel::resume;
pub use kernel::{Inlet, dial};
pub use obstacle::Obstacle;
pub use server::{Connection, Server};
pub use settings::{Fence, Mode, Outside, sees_reads, shortfall};
pub use stamp::stamp;
pub use undo::recover;
