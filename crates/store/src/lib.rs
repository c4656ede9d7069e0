//! The last run and its verdicts, in SQLite.

mod database;

pub use database::Store;
