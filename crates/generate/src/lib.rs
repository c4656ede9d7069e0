//! Writes the missing tests. The Python packages in `worker` find them, and plain runs must then prove each one.

mod account;
mod advice;
mod altered_search;
mod amplifying;
mod branches;
mod checking;
mod destination;
mod drafts;
mod formatting;
mod inventing;
mod scripts;
mod search;
mod surroundings;
mod survivors;
mod targets;
mod time_limit;

pub use account::{Generated, NotKilled};
pub use branches::{Covered, cover};
pub use search::Options;
pub use survivors::generate;
pub use time_limit::Stop;
