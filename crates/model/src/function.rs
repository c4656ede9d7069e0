use serde::{Deserialize, Serialize};

use crate::{Family, Judgement, Language, Mutant, Outputs, Tag, TestPlaces, Verdict};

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
    /// The class that some replacements give, if they were all judged and tests ran them.
    pub(crate) fn of(replacements: &[&Mutant], is_noticed: fn(&Mutant) -> bool) -> Option<Self> {
        let ran = |it: &&&Mutant| {
            matches!(
                it.verdict(),
                Some(Verdict::Killed | Verdict::Survived | Verdict::Flaky | Verdict::Accepted)
            )
        };
        let (noticed, missed): (Vec<&Mutant>, Vec<_>) =
            replacements.iter().filter(ran).partition(|it| is_noticed(it));
        match (noticed.len(), missed.len()) {
            _ if !replacements.iter().all(|it| it.is_judged()) => None,
            (0, 0) => None,
            // A flaky test may well notice them; nobody can tell.
            (0, _) if missed.iter().all(|it| it.verdict() == Some(Verdict::Flaky)) => None,
            (_, 0) => Some(Self::Tested),
            (0, _) => Some(Self::PseudoTested),
            _ => Some(Self::PartiallyTested),
        }
    }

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
    /// The class if only the tests' own checks count, where the run looked for those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class_by_checks: Option<Class>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outputs: Option<Outputs>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<Tag>,
    /// The first tests that run it; no more than [`Function::TESTS_NAMED`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reached_by: Vec<String>,
    #[serde(default)]
    pub reached_by_count: usize,
    /// All of them, if they are more than those named.
    #[serde(default, skip_serializing_if = "TestPlaces::is_empty")]
    pub test_places: TestPlaces,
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
            class_by_checks: None,
            outputs: None,
            reason: None,
            tags: Vec::new(),
            reached_by: Vec::new(),
            reached_by_count: 0,
            test_places: TestPlaces::default(),
            is_implicit: false,
        }
    }

    pub fn unclass(&mut self, reason: impl Into<String>) {
        self.class = Some(Class::Unclassed);
        self.reason = Some(reason.into());
    }

    /// Gives the function its class from its own mutants, unless it already has one.
    pub(crate) fn classify(&mut self, mutants: &[&Mutant], knows_checks: bool) {
        let bodies: Vec<&Mutant> = mutants
            .iter()
            .copied()
            .filter(|mutant| mutant.family == Family::Extreme && !mutant.tags.contains(&Tag::AlwaysRaises))
            .collect();
        self.outputs.iter_mut().for_each(|outputs| outputs.classify(mutants));
        self.class_by_checks = Class::of(&bodies, Mutant::is_killed_by_a_check).filter(|_| knows_checks);
        if self.class.is_some() {
            return;
        }
        let has = |verdict| bodies.iter().any(|body| body.verdict() == Some(verdict));
        let reason = bodies.iter().find_map(|body| body.judgement.as_ref()?.reason.clone());
        let may_be_unreached = reason.as_deref() == Some(Judgement::MAY_BE_UNREACHED)
            && !mutants.iter().any(|it| it.is_killed());
        self.class = Some(match Class::of(&bodies, Mutant::is_killed) {
            Some(Class::PseudoTested) if may_be_unreached => {
                self.class_by_checks = None;
                return self.unclass(Judgement::MAY_BE_UNREACHED);
            }
            Some(class) => class,
            _ if bodies.is_empty() => return self.unclass("its extreme mutants were not selected"),
            _ if !bodies.iter().all(|body| body.is_judged()) => {
                return self.unclass(reason.unwrap_or_else(|| "not every body was judged".into()));
            }
            _ if has(Verdict::Flaky) => {
                return self.unclass("only failures by chance were seen with its body replaced");
            }
            _ if has(Verdict::NotCovered) => Class::NotCovered,
            _ if has(Verdict::NotBuilt) => Class::NotBuilt,
            _ if has(Verdict::Equivalent) => Class::Trivial,
            _ => return self.unclass(reason.unwrap_or_else(|| "no replacement body compiles".into())),
        });
    }
}
