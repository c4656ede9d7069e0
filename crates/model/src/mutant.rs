use serde::{Deserialize, Serialize};

use crate::{Edit, Function, Insight, Judgement, Language, LeftOut, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    /// A function's whole body is replaced.
    Extreme,
    Classic,
    /// Small mutants too noisy to be on by default.
    Noisy,
    /// The body runs, and another value is returned.
    Output,
}

impl Family {
    /// Whether its mutants are of a function as a whole.
    pub fn is_whole(self) -> bool {
        matches!(self, Self::Extreme | Self::Output)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Extreme => "extreme",
            Self::Classic => "classic",
            Self::Noisy => "noisy",
            Self::Output => "output",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tag {
    /// Code that only frees memory: the test that it lacks is a leak test.
    CleanUp,
    /// A body that raises whatever the tests assert (`NULL` for a `PyObject *`), so it decides no class.
    AlwaysRaises,
    /// A function whose name appears nowhere else in the project's source.
    Unreferenced,
    /// Code that no test need pin, such as wording and clean-up, whose survivors are listed last and fail no gate.
    Incidental,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mutant {
    pub id: String,
    pub file: String,
    pub line: usize,
    pub language: Language,
    pub function: Option<String>,
    pub function_id: Option<String>,
    pub family: Family,
    pub operator: String,
    /// One short line for people: "`<` → `<=`", or "body → `return 0`".
    pub description: String,
    pub edits: Vec<Edit>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<Tag>,
    #[serde(flatten)]
    pub judgement: Option<Judgement>,
    #[serde(flatten)]
    pub insight: Insight,
}

impl Mutant {
    pub fn verdict(&self) -> Option<Verdict> {
        self.judgement.as_ref().map(|judgement| judgement.verdict)
    }

    pub fn is_judged(&self) -> bool {
        self.verdict().is_some_and(|verdict| verdict != Verdict::Skipped)
    }

    pub fn is_killed(&self) -> bool {
        self.verdict() == Some(Verdict::Killed)
    }

    pub fn is_killed_by_a_check(&self) -> bool {
        self.judgement.as_ref().is_some_and(|it| !it.checked_by.is_empty())
    }

    /// Whether it counts against the score.
    pub fn is_missed(&self) -> bool {
        self.verdict().is_some_and(Verdict::counts_against)
    }

    pub fn is_suspect(&self) -> bool {
        self.insight.suspect && self.judgement.is_none()
    }

    /// Whether a gate holds it against the tests.
    pub fn fails_gates(&self) -> bool {
        (self.is_missed() || self.is_suspect()) && !self.tags.contains(&Tag::Incidental)
    }
}

/// What some source files hold.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inventory {
    pub functions: Vec<Function>,
    pub mutants: Vec<Mutant>,
    pub left_out: Vec<LeftOut>,
}

impl Inventory {
    pub fn extend(&mut self, other: Self) {
        self.functions.extend(other.functions);
        self.mutants.extend(other.mutants);
        self.left_out.extend(other.left_out);
    }
}
