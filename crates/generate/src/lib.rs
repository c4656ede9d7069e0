//! Writes the missing tests. The Python packages in `worker` find them, and plain runs must then prove each one.

mod account;
mod altered_search;
mod amplifying;
mod branches;
mod destination;
mod inventing;
mod replay;
mod search;
mod surroundings;
mod survivors;
mod targets;

pub use account::Generated;
pub use branches::{Covered, cover};
pub use search::Options;
pub use survivors::generate;
