//! What is kept between runs: verdicts in SQLite, and the ledger of accepted mutants, which users commit.

mod database;
mod ledger;

pub use database::Store;
pub use ledger::{Acceptance, Evidence, Ledger};
