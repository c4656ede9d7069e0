//! PostgreSQL. Each worker has a database of its own for every name that the tests use: a copy, if the server has
//! one of that name. The relay swaps the names as they pass, so the user's databases are only ever read, once.

mod admin;
mod cluster;
mod copies;
mod login;
mod message;
mod renaming;
mod session;

pub(crate) use cluster::Clusters;
pub(crate) use copies::Copies;
pub(crate) use session::relay;
