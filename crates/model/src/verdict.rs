use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Killed,
    Survived,
    NotCovered,
    Flaky,
    Equivalent,
    Accepted,
    Unviable,
    NotBuilt,
    Skipped,
}

impl Verdict {
    pub fn counts_against(self) -> bool {
        matches!(self, Self::Survived | Self::NotCovered | Self::Flaky)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Killed => "killed",
            Self::Survived => "survived",
            Self::NotCovered => "not-covered",
            Self::Flaky => "flaky",
            Self::Equivalent => "equivalent",
            Self::Accepted => "accepted",
            Self::Unviable => "unviable",
            Self::NotBuilt => "not-built",
            Self::Skipped => "skipped",
        }
    }
}

/// The way in which the suite failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum How {
    Assertion,
    Exception,
    Import,
    Crash,
    Timeout,
    Memory,
}

impl How {
    pub fn name(self) -> &'static str {
        match self {
            Self::Assertion => "assertion",
            Self::Exception => "exception",
            Self::Import => "import",
            Self::Crash => "crash",
            Self::Timeout => "timeout",
            Self::Memory => "memory",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub how: Option<How>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default)]
    pub killed_by: Vec<String>,
    /// The killers in which one of the test's own checks failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checked_by: Vec<String>,
}

impl Judgement {
    /// The reason of a survivor in a project whose tests can't be traced.
    pub const MAY_BE_UNREACHED: &str = "it is not known whether a test runs it";

    pub fn of(verdict: Verdict) -> Self {
        Self { verdict, how: None, reason: None, killed_by: Vec::new(), checked_by: Vec::new() }
    }

    pub fn because(verdict: Verdict, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..Self::of(verdict) }
    }

    pub fn killed(how: How, by: impl IntoIterator<Item = String>) -> Self {
        Self { how: Some(how), killed_by: by.into_iter().collect(), ..Self::of(Verdict::Killed) }
    }
}
