//! On the integers a footprint is a condition, and Z3 answers each question about one.

use std::collections::BTreeSet;

use model::{Error, Result};
use proof::Z3;
use serde_json::{Value, json};

use crate::answer::{Answer, Counterexample, verify};
use crate::condition::Condition;
use crate::question::Integers;

const GUARDS_NAMED: usize = 10;
/// A value near zero is easier to read, so each of these bounds is tried in turn.
const BOUNDS: [&str; 5] =
    ["(<= 0 x 2)", "(<= (- 10) x 10)", "(<= (- 1000) x 1000)", "(< (abs x) 9223372036854775807)", "true"];

struct Solver(Z3);

impl Solver {
    /// For each formula, an `x` for which it holds, if there is one.
    fn solve_all(&self, formulas: &[String]) -> Result<Vec<Option<i128>>> {
        let ask = |formula: &String| {
            let tries =
                BOUNDS.map(|bound| format!("(push) (assert {bound}) (check-sat) (get-value (x)) (pop)\n"));
            format!("(push) (assert {formula})\n{}(pop)\n", tries.concat())
        };
        let said =
            self.0.ask(&format!("(declare-const x Int)\n{}", String::from_iter(formulas.iter().map(ask))))?;
        let lines: Vec<&str> = said.lines().collect();
        let undecided = || {
            Error::CannotJudge(format!(
                "Z3 gave no answer within {} s; simplify the conditions. It ended with: {}",
                Z3::MOST_SECONDS,
                lines.last().unwrap_or(&"")
            ))
        };
        let read = |answers: &[&str]| match answers.chunks(2).find(|it| it[0] == "sat") {
            Some(found) => {
                found[1].replace(['(', ')', ' ', 'x'], "").parse().map(Some).map_err(|_| too_large())
            }
            None if answers[answers.len() - 2] == "unsat" => Ok(None),
            None => Err(undecided()),
        };
        if lines.len() != 2 * BOUNDS.len() * formulas.len() {
            return Err(undecided());
        }
        lines.chunks(2 * BOUNDS.len()).map(read).collect()
    }

    fn solve(&self, formula: String) -> Result<Option<i128>> {
        Ok(self.solve_all(&[formula])?[0])
    }
}

fn too_large() -> Error {
    Error::Usage("a counterexample needs a number of more than 64 bits; use smaller constants".into())
}

fn only(value: i128) -> Result<Condition> {
    Ok(Condition::one_of(vec![value.try_into().map_err(|_| too_large())?]))
}

fn none_of<'c>(conditions: impl IntoIterator<Item = &'c Condition>) -> String {
    format!("(not (or false {}))", Vec::from_iter(conditions.into_iter().map(Condition::formula)).join(" "))
}

pub(crate) fn decide(question: &Integers) -> Result<Answer> {
    if question.regime.has_guards {
        return Ok(Answer::new(None, Vec::new(), false));
    }
    let solver = Solver(Z3::find("a regime on the integers")?);
    let regime: Vec<&Condition> = question.regime.named.iter().map(|(_, condition)| condition).collect();
    // For each of the regime's footprints, a value of it that the target does not move.
    let outside = |target: &Condition| {
        solver.solve_all(&Vec::from_iter(
            regime.iter().map(|it| format!("(and {} (not {}))", it.formula(), target.formula())),
        ))
    };
    let mut gaps: Vec<(Option<&(String, Condition)>, String)> = Vec::new();
    for target in &question.target.named {
        let inside = regime.iter().zip(outside(&target.1)?).filter(|(_, beyond)| beyond.is_none());
        gaps.push((
            Some(target),
            format!("(and {} {})", target.1.formula(), none_of(inside.map(|(it, _)| *it))),
        ));
    }
    if question.target.has_guards {
        let mut guards = Vec::new();
        for (&operator, value) in
            regime.iter().zip(solver.solve_all(&Vec::from_iter(regime.iter().map(|it| it.formula())))?)
        {
            let others =
                |value| only(value).map(|it| format!("(and {} (not {}))", operator.formula(), it.formula()));
            if value.map(|value| solver.solve(others(value)?)).transpose()?.flatten().is_none() {
                guards.push(operator);
            }
        }
        gaps.push((None, none_of(guards)));
    }
    let formulas: Vec<String> = gaps.iter().map(|(_, formula)| formula.clone()).collect();
    let mut found = gaps
        .iter()
        .zip(solver.solve_all(&formulas)?)
        .filter_map(|((target, _), value)| Some((*target, value?)));
    let Some((target, value)) = found.next() else { return Ok(Answer::new(None, Vec::new(), false)) };
    let (name, target) = target.cloned().unwrap_or((format!("guard {value}"), only(value)?));
    let movers =
        regime.iter().zip(outside(&target)?).filter(|(operator, _)| operator.holds(value) == Some(true));
    let suite: BTreeSet<i128> = movers.filter_map(|(_, beyond)| beyond).collect();
    let moves = |operator: &Condition| {
        suite
            .iter()
            .chain([&value])
            .map(|&it| operator.holds(it))
            .collect::<Option<Vec<_>>>()
            .ok_or_else(too_large)
    };
    verify(regime.iter().map(|it| moves(it)).collect::<Result<Vec<_>>>()?, moves(&target)?)?;

    let mut missing = vec![value];
    while missing.len() <= GUARDS_NAMED {
        let named = missing.iter().map(|&it| only(it)).collect::<Result<Vec<_>>>()?;
        let Some(next) = solver.solve(format!("(and (or {}) {})", formulas.join(" "), none_of(&named)))?
        else {
            break;
        };
        missing.push(next);
    }
    let has_more = missing.len() > GUARDS_NAMED;
    let shown = |values: BTreeSet<i128>| {
        values
            .into_iter()
            .map(|it| i64::try_from(it).map(Value::from).map_err(|_| too_large()))
            .collect::<Result<Vec<_>>>()
    };
    let counterexample = Counterexample::new(name, json!(shown([value].into())?[0]), shown(suite)?);
    Ok(Answer::new(Some(counterexample), shown(missing.into_iter().take(GUARDS_NAMED).collect())?, has_more))
}
