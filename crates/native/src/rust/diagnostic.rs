//! What `rustc --error-format=json` prints.

use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use system::RealPath;

/// Lints that stop a user's build, whatever the project says about warnings.
const FATAL_LINTS: [&str; 3] = ["overflowing_literals", "unconditional_panic", "arithmetic_overflow"];
/// An operator that the types lack, and patterns that are empty or leave a case out.
const INTRINSIC_ERRORS: [&str; 7] = ["E0277", "E0368", "E0369", "E0600", "E0004", "E0030", "E0579"];

#[derive(Deserialize)]
pub struct Diagnostic {
    message: String,
    code: Option<Code>,
    level: String,
    spans: Vec<Span>,
    children: Vec<Diagnostic>,
}

#[derive(Deserialize)]
struct Code {
    code: String,
}

#[derive(Deserialize)]
struct Span {
    file_name: PathBuf,
    byte_start: usize,
    byte_end: usize,
    is_primary: bool,
    expansion: Option<Box<Expansion>>,
}

#[derive(Deserialize)]
struct Expansion {
    span: Span,
}

/// An error, as the wrapper hands it to the build.
#[derive(Debug, Serialize, Deserialize)]
pub struct Failure {
    pub message: String,
    pub intrinsic: bool,
    /// Real paths and ranges of bytes, the main ones first.
    pub places: Vec<(PathBuf, Range<usize>)>,
}

impl Diagnostic {
    fn code(&self) -> &str {
        self.code.as_ref().map_or("", |code| &code.code)
    }

    pub fn is_warning(&self) -> bool {
        self.level == "warning"
    }

    /// Whether it stops the build. Only the first report of a lint says where the lint's level is from.
    pub fn is_fatal(&self, all: &[&Self]) -> bool {
        let is_default = |other: &&Self| {
            other.code() == self.code()
                && other.children.iter().any(|note| note.message.ends_with("on by default"))
        };
        self.level.starts_with("error") || (FATAL_LINTS.contains(&self.code()) && all.iter().any(is_default))
    }

    pub fn failure(&self) -> Failure {
        let mut spans: Vec<&Span> = self.spans.iter().collect();
        spans.sort_by_key(|span| !span.is_primary);
        let with_call_sites = spans.into_iter().flat_map(|span| {
            std::iter::successors(Some(span), |span| span.expansion.as_ref().map(|expansion| &expansion.span))
        });
        let place = |span: &Span| Some((span.file_name.real().ok()?, span.byte_start..span.byte_end));
        Failure {
            message: self.message.clone(),
            intrinsic: INTRINSIC_ERRORS.contains(&self.code()) || FATAL_LINTS.contains(&self.code()),
            places: with_call_sites.filter_map(place).collect(),
        }
    }
}
