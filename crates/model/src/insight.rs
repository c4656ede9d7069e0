//! What is known of a mutant beside its verdict.

use serde::{Deserialize, Serialize};

use crate::{OutputChange, TestPlaces};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    NotReached,
    /// Tests reach it, but its value is always the original's.
    NeverDiffers,
    /// A test was seen to give it another value, and passed.
    Unnoticed,
    /// Tests run it, and it is not known whether any gives it another value.
    Unknown,
}

/// What the sanitizers saw with a mutant, and not without it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sanitized {
    /// It uses memory that is not its own.
    Overruns,
    /// Any other behaviour that the language leaves undefined.
    Undefined,
    Leaks,
    Clean,
}

/// Why the tests miss a mutant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Why {
    pub cause: Cause,
    pub text: String,
    pub nearest_test: Option<String>,
    /// The first tests that run its code, of `test_count`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<String>,
    #[serde(default)]
    pub test_count: usize,
    /// All of them, if they are more than those named.
    #[serde(default, skip_serializing_if = "TestPlaces::is_empty")]
    pub test_places: TestPlaces,
}

impl Why {
    pub const TESTS_NAMED: usize = 5;
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Insight {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<Why>,
    /// With a matrix or sanitizers, the tests that run its code, by their place in the run's tests.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reached_by: Vec<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<OutputChange>,
    /// The id of an earlier survivor whose object code is the same.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub same_code_as: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sanitizers: Option<Sanitized>,
    /// It has no verdict: no test that reaches it fails, and the time ran out before the whole suite had run with it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub suspect: bool,
    /// Why an earlier run's verdict did not stand.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judged_again: Option<String>,
}
