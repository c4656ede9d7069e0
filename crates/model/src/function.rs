use serde::{Deserialize, Serialize};

use crate::{Family, Language, Mutant, Tag, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    PseudoTested,
    PartiallyTested,
    Tested,
    NotCovered,
    Trivial,
    NotBuilt,
    Unclassed,
}

impl Class {
    pub fn name(self) -> &'static str {
        match self {
            Self::PseudoTested => "pseudo-tested",
            Self::PartiallyTested => "partially-tested",
            Self::Tested => "tested",
            Self::NotCovered => "not-covered",
            Self::Trivial => "trivial",
            Self::NotBuilt => "not-built",
            Self::Unclassed => "unclassed",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    pub id: String,
    pub file: String,
    /// The line of the function's name.
    pub line: usize,
    pub end_line: usize,
    pub name: String,
    pub language: Language,
    /// Set early where no test is needed to know it (trivial, not built); otherwise after judging.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class: Option<Class>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<Tag>,
    /// The tests that run it, quickest first; no more than [`Function::TESTS_NAMED`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reached_by: Vec<String>,
    #[serde(default)]
    pub reached_by_count: usize,
    /// Whether it can run without its name being written, as a trait's method can.
    #[serde(skip)]
    pub is_implicit: bool,
}

impl Function {
    pub const TESTS_NAMED: usize = 20;

    pub fn new(id: String, file: &str, language: Language, name: String, lines: (usize, usize)) -> Self {
        Self {
            id,
            file: file.to_owned(),
            line: lines.0,
            end_line: lines.1,
            name,
            language,
            class: None,
            reason: None,
            tags: Vec::new(),
            reached_by: Vec::new(),
            reached_by_count: 0,
            is_implicit: false,
        }
    }

    pub fn unclass(&mut self, reason: impl Into<String>) {
        self.class = Some(Class::Unclassed);
        self.reason = Some(reason.into());
    }

    /// Gives the function its class from its own mutants, unless it already has one.
    pub fn classify(&mut self, mutants: &[&Mutant]) {
        if self.class.is_some() {
            return;
        }
        let bodies: Vec<&Mutant> = mutants
            .iter()
            .copied()
            .filter(|mutant| mutant.family == Family::Extreme && !mutant.tags.contains(&Tag::AlwaysRaises))
            .collect();
        let count = |wanted: &[Verdict]| {
            bodies.iter().filter(|body| body.verdict().is_some_and(|got| wanted.contains(&got))).count()
        };
        let killed = count(&[Verdict::Killed]);
        let missed = count(&[Verdict::Survived, Verdict::Flaky, Verdict::Accepted]);
        let reason = bodies.iter().find_map(|body| body.judgement.as_ref()?.reason.clone());
        self.class = Some(match (killed, missed) {
            _ if bodies.is_empty() => return self.unclass("its extreme mutants were not selected"),
            _ if count(&[Verdict::Skipped]) > 0 || bodies.iter().any(|body| body.judgement.is_none()) => {
                return self.unclass(reason.unwrap_or_else(|| "not every body was judged".into()));
            }
            (1.., 0) => Class::Tested,
            (1.., 1..) => Class::PartiallyTested,
            (0, 1..) => Class::PseudoTested,
            _ if count(&[Verdict::NotCovered]) > 0 => Class::NotCovered,
            _ if count(&[Verdict::NotBuilt]) > 0 => Class::NotBuilt,
            _ if count(&[Verdict::Equivalent]) > 0 => Class::Trivial,
            _ => return self.unclass(reason.unwrap_or_else(|| "no replacement body compiles".into())),
        });
    }
}
