//! A module's output mutants, from what its functions were seen to return.

use model::{Family, IdMint, Judgement, Mutant, OutputChange, OutputValue, Outputs, Verdict};

use super::value::{Observed, Value};
use super::{Returning, constant, guard, swap};
use crate::python::bodies::Shape;
use crate::python::node::abridge;
use crate::python::{Module, Site};

impl Module {
    /// Gives each function its list of values too. `observed` is asked by the first slot of a function's returns.
    pub fn output_mutants<'o>(
        &self,
        observed: impl Fn(u32) -> Option<&'o Observed>,
        mut describe: impl FnMut(usize, Outputs),
    ) -> Vec<(Mutant, Site)> {
        let nothing = Observed::default();
        let mut mutants = Vec::new();
        for returning in &self.returnings {
            let observed = returning.body.returned.and_then(&observed).unwrap_or(&nothing);
            describe(returning.body.function, self.add_outputs(returning, observed, &mut mutants));
        }
        mutants
    }

    fn add_outputs(
        &self,
        returning: &Returning,
        observed: &Observed,
        mutants: &mut Vec<(Mutant, Site)>,
    ) -> Outputs {
        let Returning { body, selection, literals, .. } = returning;
        let function = &self.functions[body.function].0;
        let all = guard::all_values(returning.declared.as_deref(), literals.as_deref(), observed);
        let declared = if let Shape::Returns(kinds) = body.shape { kinds } else { 0 };
        let constant = constant::choose(observed, declared, all.as_deref());
        let guarded = all.as_deref().filter(|_| selection.has(guard::NAME));
        let mut changes: Vec<(&str, Option<&Value>, &Value)> = Vec::new();
        changes.extend(
            guarded.into_iter().flat_map(guard::pairs).map(|(from, to)| (guard::NAME, Some(from), to)),
        );
        if let Some(constant) = &constant {
            let is_a_guard = |from: &Value| {
                changes.iter().any(|it| it.1.is_some_and(|it| it.label == from.label) && it.2 == constant)
            };
            let mut swapped = swap::choose(observed, constant, &function.id);
            swapped.retain(|from| selection.has(swap::NAME) && !is_a_guard(from));
            changes.extend(swapped.into_iter().map(|from| (swap::NAME, Some(from), constant)));
            changes.extend(selection.has(constant::NAME).then_some((constant::NAME, None, constant)));
        }
        let mut mint = IdMint::new(&self.source.file);
        for &(operator, from, to) in &changes {
            let label = from.map_or("", |it| &it.label);
            // White space matters in a value, and the mint ignores it.
            let id =
                mint.mint(&[&function.id, operator, &label.replace(' ', "·"), &to.label.replace(' ', "·")]);
            let result = from.map_or("any result".into(), |_| format!("result `{}`", abridge(label)));
            let description = format!("{result} → `{}`", abridge(&to.label));
            let edits = returning.edits(from, to, returning.calls_itself || observed.is_reentered);
            let (mut mutant, site) = self.of_whole(body, id, (Family::Output, operator), description, edits);
            mutant.insight.output =
                Some(OutputChange { from: from.map(|it| it.label.clone()), to: to.label.clone() });
            if from.is_some() && literals.as_ref().is_some_and(|all| all.iter().all(|it| it.label != label)) {
                let reason = format!("each `return` has a literal, and none is `{label}`");
                mutant.judgement = Some(Judgement::because(Verdict::Equivalent, reason));
            }
            mutants.push((mutant, site));
        }
        let listed: Vec<&Value> = match &all {
            Some(all) => all.iter().collect(),
            None => changes.iter().filter_map(|it| it.1).collect(),
        };
        let value = |value: &Value| OutputValue {
            value: value.label.clone(),
            seen: observed.values.iter().any(|it| it.label == value.label),
            status: None,
            status_by_checks: None,
        };
        Outputs {
            finite: all.is_some(),
            seen_count: observed.values.len(),
            stable: !observed.is_unstable,
            always_none: !observed.is_unstable && observed.values.iter().all(|it| it.label == "None"),
            values: listed.into_iter().map(value).collect(),
            ..Outputs::default()
        }
    }
}
