//! What output mutants show of the values that a function returns.

use serde::{Deserialize, Serialize};

use crate::{Class, Mutant, Verdict};

/// Values are written as in the source's language.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutputChange {
    /// None for a constant, which replaces every value.
    pub from: Option<String>,
    pub to: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ValueStatus {
    Checked,
    PartlyChecked,
    /// The tests make the function return it, and notice no replacement.
    Unchecked,
    /// It was never seen, and may or may not be possible.
    Unresolved,
    /// It is proved that the function never returns it.
    Impossible,
}

impl ValueStatus {
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Checked => "checked: a test fails whatever is returned in its place",
            Self::PartlyChecked => "partly checked: tests notice some values in its place, but not all",
            Self::Unchecked => "returned but unchecked: tests pass with another value in its place",
            Self::Unresolved => "never seen (unresolved): no test makes the function return it",
            Self::Impossible => "impossible: no `return` gives it",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutputValue {
    pub value: String,
    pub seen: bool,
    /// None until all of its replacements are judged.
    pub status: Option<ValueStatus>,
    /// The same, if only the tests' own checks count.
    pub status_by_checks: Option<ValueStatus>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outputs {
    /// Whether `values` is all that the type has. Otherwise it is a sample of those seen.
    pub finite: bool,
    /// How many different values the tests made it return.
    pub seen_count: usize,
    /// Whether each of those had the same `repr` in two runs.
    pub stable: bool,
    pub always_none: bool,
    pub values: Vec<OutputValue>,
    /// From its constant: `tested` if that is killed, and `pseudo-tested` if it survives.
    pub class: Option<Class>,
    pub class_by_checks: Option<Class>,
}

impl Outputs {
    /// `mutants` are the function's own.
    pub(crate) fn classify(&mut self, mutants: &[&Mutant]) {
        let moving = |value: Option<&String>| -> Vec<&Mutant> {
            let moves = |it: &&Mutant| it.insight.output.as_ref().is_some_and(|it| it.from.as_ref() == value);
            mutants.iter().copied().filter(moves).collect()
        };
        let replacements = if self.finite { self.values.len() - 1 } else { 1 };
        for value in &mut self.values {
            let own = moving(Some(&value.value));
            let status =
                |is_noticed: fn(&Mutant) -> bool| match own.iter().filter(|it| is_noticed(it)).count() {
                    _ if own.is_empty() || !own.iter().all(|it| it.is_judged()) => None,
                    _ if own.iter().all(|it| it.verdict() == Some(Verdict::Equivalent)) => {
                        Some(ValueStatus::Impossible)
                    }
                    0 if value.seen => Some(ValueStatus::Unchecked),
                    0 => Some(ValueStatus::Unresolved),
                    noticed if noticed < replacements => Some(ValueStatus::PartlyChecked),
                    _ => Some(ValueStatus::Checked),
                };
            (value.status, value.status_by_checks) =
                (status(Mutant::is_killed), status(Mutant::is_killed_by_a_check));
        }
        let constants = moving(None);
        self.class = Class::of(&constants, Mutant::is_killed);
        self.class_by_checks = Class::of(&constants, Mutant::is_killed_by_a_check);
    }
}
