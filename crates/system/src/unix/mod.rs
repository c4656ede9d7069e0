//! Linux and macOS.

mod files;
mod links;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod processes;
mod programs;
mod signals;
mod supervision;

pub use files::*;
pub use links::resolve;
pub use processes::{children, is_deadlocked, usage};
pub(crate) use processes::{files_being_written, is_listener_among, thread_count};
pub use programs::*;
pub use signals::*;
pub use supervision::Supervision;

pub const CAN_FORK: bool = true;
