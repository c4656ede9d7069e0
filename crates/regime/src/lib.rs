//! Decides whether a full score on one set of output operators implies a full score on another.
//!
//! It does exactly when each target's footprint is the union of the regime's footprints that lie inside it.

mod answer;
mod condition;
mod demonstration;
mod finite;
mod integers;
mod question;

pub use answer::{Answer, Counterexample};
pub use demonstration::demonstration;
pub use question::{MAX_FILE_BYTES, Question};

pub fn decide(question: &Question) -> model::Result<Answer> {
    match question {
        Question::Finite(question) => finite::decide(question),
        Question::Integers(question) => integers::decide(question),
    }
}
