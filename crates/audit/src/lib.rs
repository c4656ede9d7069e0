//! What is checked the slow way: edit a new copy, rebuild, and run the user's own command.

mod address;
mod evidence;
mod faults;
mod plain;
mod sanitizing;
mod verdicts;

pub use address::Address;
pub use evidence::check_evidence;
pub use faults::{FaultFinding, check_faults};
pub use plain::{Copy, Exit, Plain};
pub use sanitizing::sanitize;
pub use verdicts::{Audit, Finding, audit};
