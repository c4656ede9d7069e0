//! Windows. It has no forks and no signals: a supervisor's job object holds all that a command starts, and
//! the supervisor's process id stands for them all.

mod events;
mod files;
mod handles;
mod job;
mod ports;
mod programs;
mod supervision;

pub use events::{ask_to_end, kill_group, nudge, when_asked_to_end};
pub use files::*;
pub use job::{children, descendants, is_deadlocked, is_own_target, probe, thread_count, usage};
pub use ports::is_listener_among;
pub use programs::*;
pub use supervision::Supervision;

pub const CAN_FORK: bool = false;
