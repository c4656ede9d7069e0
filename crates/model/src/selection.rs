use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// Which mutants are wanted. Names have been checked against the catalogue.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    pub operators: BTreeSet<String>,
    pub disabled_filters: BTreeSet<String>,
    /// Patterns for the calls that only report.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignored_calls: Vec<String>,
}

impl Selection {
    pub fn has(&self, operator: &str) -> bool {
        self.operators.contains(operator)
    }

    pub fn has_outputs(&self) -> bool {
        self.operators.iter().any(|name| name.starts_with("output-"))
    }

    pub fn filters(&self, filter: &str) -> bool {
        !self.disabled_filters.contains(filter)
    }
}
