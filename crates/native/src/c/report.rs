//! What the wrapper found of one file in one translation unit.

use std::ops::Range;

use languages::c::{Change, Routine};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fate {
    /// With the offset of its state byte.
    Switched(u32),
    Rebuild,
    /// With the compiler's words.
    Unviable(String),
    NotBuilt,
    /// A listing has no build to ask.
    Unknown,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub file: String,
    /// The reason for leaving the file out.
    pub refusal: Option<String>,
    pub cpp: bool,
    /// The written tokens that reach the compiler, in order.
    pub built: Vec<Range<usize>>,
    /// Each with the byte that it sets when it is entered.
    pub routines: Vec<(Routine, Option<u32>)>,
    pub changes: Vec<(Change, Fate)>,
}

impl Report {
    pub fn has_built(&self, token: usize) -> bool {
        self.built
            .get(self.built.partition_point(|run| run.end <= token))
            .is_some_and(|run| run.contains(&token))
    }
}
