//! Writes the missing tests. `worker/mutascope_search` finds them, and plain pytest must then prove each one.

mod branches;
mod destination;
mod replay;
mod search;
mod survivors;

pub use branches::{Covered, cover};
pub use search::Options;
pub use survivors::{Generated, generate};
