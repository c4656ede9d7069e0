//! What the agent is told of a run. The project's text is only ever the value of a field.

use std::collections::BTreeMap;

use model::{Mutant, Run, Score, TestStatus};
use report::Sources;
use serde_json::{Value, json};

const MOST_NAMED: usize = 20;

pub fn totals(run: &Run) -> Value {
    let mut verdicts: BTreeMap<&str, usize> = BTreeMap::new();
    for mutant in &run.mutants {
        *verdicts.entry(report::verdict_name(mutant)).or_default() += 1;
    }
    let failing = run.tests.iter().filter(|it| matches!(it.status, TestStatus::Failing | TestStatus::Flaky));
    json!({
        "complete": run.complete,
        "score": Score::of(&run.mutants).percent(),
        "estimate": run.estimate,
        "verdicts": verdicts,
        "tests_that_fail_with_no_mutant": Vec::from_iter(failing.take(MOST_NAMED).map(|it| &it.id)),
        "notes": run.notes,
    })
}

pub fn mutant(mutant: &Mutant) -> Value {
    json!({
        "id": mutant.id,
        "file": mutant.file,
        "line": mutant.line,
        "function": mutant.function,
        "change": mutant.description,
        "verdict": mutant.verdict(),
        "why": report::why(mutant),
        "nearest_test": mutant.insight.why.as_ref().map(|it| &it.nearest_test),
    })
}

/// The survivor that leads a group, with the ids of those that the same test is likely to kill.
pub fn group(mutants: &[&Mutant]) -> Value {
    let mut lead = mutant(mutants[0]);
    lead["group_size"] = mutants.len().into();
    lead["others"] = mutants[1..].iter().take(MOST_NAMED).map(|it| it.id.clone()).collect();
    lead
}

pub fn explanation(sources: &Sources, of: &Mutant) -> Value {
    let mut whole = mutant(of);
    whole["diff"] = report::diff(sources, of).into();
    whole["killed_by"] = json!(of.judgement.as_ref().map(|it| &it.killed_by));
    if let Some(why) = &of.insight.why {
        (whole["cause"], whole["tests"], whole["test_count"]) =
            (json!(why.cause), json!(why.tests), why.test_count.into());
    }
    whole
}
