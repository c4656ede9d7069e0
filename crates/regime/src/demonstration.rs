//! A counterexample as a project that pytest runs.

use serde_json::{Value, json};

use crate::Counterexample;
use crate::question::{Operator, Question};

const PROGRAM: &str = include_str!("demonstration/program.py");
const SUITE: &str = include_str!("demonstration/suite.py");
const SCORES: &str = include_str!("demonstration/scores.py");

/// Each file's name and text. All that the user wrote goes in as data.
pub fn demonstration(question: &Question, counterexample: &Counterexample) -> Vec<(&'static str, String)> {
    let Counterexample { target, value, reachable, suite } = counterexample;
    let (regime, survivor, seen): (Vec<Value>, Value, Vec<Value>) = match question {
        Question::Finite(question) => {
            let values = json!(question.values);
            let place = |value: &Value| {
                values.as_array().and_then(|all| all.iter().position(|it| it == value)).unwrap_or(0)
            };
            let results = |operator: &Operator| {
                let moved = reachable
                    .iter()
                    .map(|it| &values[operator.moves.get(&place(it)).copied().unwrap_or(place(it))]);
                json!([operator.name, Vec::from_iter(moved)])
            };
            let seen = (0..question.values.len()).map(|it| json!([values[it], values[question.seen_as[it]]]));
            let survivor = question.target.iter().find(|it| it.name == *target).map(results);
            (question.regime.iter().map(results).collect(), json!(survivor), seen.collect())
        }
        Question::Integers(question) => {
            let results = |name: &str, moves: &dyn Fn(i64) -> bool| {
                let moved =
                    reachable.iter().filter_map(Value::as_i64).map(|it| if moves(it) { it ^ 1 } else { it });
                json!([name, Vec::from_iter(moved)])
            };
            let regime = question
                .regime
                .named
                .iter()
                .map(|(name, it)| results(name, &|x| it.holds(x.into()) == Some(true)));
            (regime.collect(), results(target, &|x| value.as_i64() == Some(x)), Vec::new())
        }
    };
    let data =
        json!({"reachable": reachable, "suite": suite, "seen": seen, "regime": regime, "target": survivor});
    let files = [("program.py", PROGRAM), ("test_program.py", SUITE), ("test_scores.py", SCORES)];
    files
        .map(|(name, text)| (name, text.into()))
        .into_iter()
        .chain([("counterexample.json", format!("{data:#}\n"))])
        .collect()
}
