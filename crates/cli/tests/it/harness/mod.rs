//! Runs the real binary on scratch projects, with real interpreters, pytest and compilers.

mod case;
mod environment;
mod padding;
mod project;
mod servers;
mod shop;
mod wine;

pub use case::{check_case, check_case_if_possible, check_case_with};
pub use environment::{must, shared};
pub use padding::PADDING;
pub use project::{Project, contents};
pub use servers::Server;
pub use shop::{shop, verdicts};

pub const COMMIT: &str = "git add -A && git -c user.name=t -c user.email=t@example.com commit -qm change";

/// A test for each `name = "folder/case"` of tests/cases.
macro_rules! cases {
    ($($(#[$attribute:meta])* $name:ident = $case:literal,)*) => {
        $(#[test] $(#[$attribute])* fn $name() { $crate::harness::check_case_if_possible($case); })*
    };
}
pub(crate) use cases;
