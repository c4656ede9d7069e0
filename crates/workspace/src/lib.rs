//! A private copy of the project, and a fenced environment in which Python imports that copy.

mod bytecode;
mod copy;
mod installed;
mod layout;
mod origin;
mod overlay;
mod places;
mod progress;
mod room;
mod switch;
mod tracker;
mod watchdog;

pub use copy::Workspace;
pub use layout::Layout;
pub use origin::Origin;
pub use overlay::REWIND_LIBRARY;
pub use progress::Progress;
pub use switch::SwitchFile;
pub use watchdog::{Excess, Limits, Runaway, Watchdog};
