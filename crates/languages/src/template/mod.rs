//! Templates. Mutants are found in what a template generates, and kept if one edit of the template makes them
//! in every copy.

mod copies;
mod expansion;
mod placeholders;
pub mod tempita;

pub(crate) use copies::{MadeChange, body_for_any_number};
pub use expansion::Expansion;
pub(crate) use expansion::Piece;
pub(crate) use placeholders::stand_in;
