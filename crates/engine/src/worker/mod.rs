//! The controller's end of the Python worker in `worker/`.

mod link;
mod protocol;
mod watchdog;

pub(crate) use link::Link;
pub(crate) use protocol::{Collected, Digest, Failure, Order, Reply, Swap, TestReport, Write};
pub(crate) use watchdog::{Limits, Watchdog};
