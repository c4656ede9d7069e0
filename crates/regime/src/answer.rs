use model::{Error, Result};
use serde::Serialize;
use serde_json::Value;

/// The program is the identity on `reachable`, and the tests observe `suite`.
#[derive(Debug, Serialize)]
pub struct Counterexample {
    /// The operator that survives, and the value that it moves.
    pub target: String,
    pub value: Value,
    pub reachable: Vec<Value>,
    pub suite: Vec<Value>,
}

#[derive(Debug, Serialize)]
pub struct Answer {
    pub schema: u32,
    pub sufficient: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<Counterexample>,
    /// The values whose guards would close the gap: all of them, or the first few.
    pub missing_guards: Vec<Value>,
    pub more_guards_missing: bool,
}

/// The definition: a full score on the regime, and a target that is neither equivalent nor killed. Each operator
/// is given as whether it moves each reachable value; the last of those is the one outside the suite.
pub(crate) fn verify(regime: impl IntoIterator<Item = Vec<bool>>, target: Vec<bool>) -> Result<()> {
    let survives = |moves: Vec<bool>| moves.contains(&true) && !moves[..moves.len() - 1].contains(&true);
    if regime.into_iter().any(survives) || !survives(target) {
        return Err(Error::Internal("a counterexample does not meet the definition".into()));
    }
    Ok(())
}

impl Counterexample {
    pub(crate) fn new(target: String, value: Value, suite: Vec<Value>) -> Self {
        Self { target, reachable: suite.iter().chain([&value]).cloned().collect(), value, suite }
    }
}

impl Answer {
    pub(crate) fn new(
        counterexample: Option<Counterexample>,
        missing_guards: Vec<Value>,
        more_guards_missing: bool,
    ) -> Self {
        Self {
            schema: model::SCHEMA,
            sufficient: counterexample.is_none(),
            counterexample,
            missing_guards,
            more_guards_missing,
        }
    }

    pub fn text(&self) -> String {
        let Some(Counterexample { target, value, reachable, suite }) = &self.counterexample else {
            return "Sufficient: a full score on the regime implies one on the target, for every program and suite.\n".into();
        };
        let list = |values: &[Value]| Vec::from_iter(values.iter().map(Value::to_string)).join(", ");
        format!(
            "Not sufficient. Take a function that can return {}, with tests that observe {}.\n\
             Every mutant of the regime is killed or equivalent, yet `{target}`, which moves {value}, survives.\n\
             Guards for these values would close the gap: {}{}.\n",
            list(reachable),
            if suite.is_empty() { "nothing".into() } else { list(suite) },
            list(&self.missing_guards),
            if self.more_guards_missing { ", and more; `guards = true` adds them all" } else { "" },
        )
    }
}
