//! What the tests miss, sorted for someone who must act on it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use model::{Cause, Class, Family, Function, Mutant, Run, Tag, Verdict};

pub(crate) struct Survivors<'r> {
    /// Their own survivors are folded into them.
    pub pseudo_tested: Vec<&'r Function>,
    /// The other survivors, by function, most important first.
    pub groups: Vec<Vec<&'r Mutant>>,
    /// Pseudo-tested functions and survivors that only free memory.
    pub clean_up: (Vec<&'r Function>, Vec<&'r Mutant>),
}

impl<'r> Survivors<'r> {
    pub fn of(run: &'r Run) -> Self {
        let frees =
            run.mutants.iter().filter(|it| it.family == Family::Extreme && it.tags.contains(&Tag::CleanUp));
        let frees: HashSet<&String> = frees.flat_map(|it| &it.function_id).collect();
        let pseudo_tested = run.functions.iter().filter(|it| it.class == Some(Class::PseudoTested));
        let by_function = run.mutants_by_function();
        // One whose bodies have all been accepted asks for nothing.
        let is_open = |it: &&Function| {
            by_function[&*it.id].iter().any(|it| it.family == Family::Extreme && it.is_missed())
        };
        let (freeing, pseudo_tested): (Vec<&Function>, Vec<_>) = pseudo_tested
            .filter(is_open)
            .partition(|it| it.tags.contains(&Tag::CleanUp) || frees.contains(&it.id));
        let folded: HashSet<&String> = pseudo_tested.iter().chain(&freeing).map(|it| &it.id).collect();
        let survivors =
            run.mutants.iter().filter(|it| matches!(it.verdict(), Some(Verdict::Survived | Verdict::Flaky)));
        let survivors = survivors.filter(|it| !it.function_id.as_ref().is_some_and(|id| folded.contains(id)));
        let (clean_up, others): (Vec<&Mutant>, Vec<_>) =
            survivors.partition(|it| it.tags.contains(&Tag::CleanUp));
        Self { pseudo_tested, groups: Self::grouped(others), clean_up: (freeing, clean_up) }
    }

    pub fn grouped(mutants: impl IntoIterator<Item = &'r Mutant>) -> Vec<Vec<&'r Mutant>> {
        let mut groups: BTreeMap<(&str, Option<&str>), Vec<&Mutant>> = BTreeMap::new();
        for mutant in mutants {
            groups.entry((&mutant.file, mutant.function_id.as_deref())).or_default().push(mutant);
        }
        let mut groups = Vec::from_iter(groups.into_values());
        // A body that survives says more than any small edit, a function more than a constant, and a wrong value
        // that got past the tests more than an input that they lack.
        let weight = |it: &&Mutant| {
            1 + usize::from(it.insight.why.as_ref().is_none_or(|it| it.cause == Cause::Unnoticed))
        };
        groups.sort_by_key(|group| {
            let has_body = group.iter().any(|it| it.family == Family::Extreme);
            (
                Reverse((has_body, group[0].function.is_some(), group.iter().map(weight).sum::<usize>())),
                &group[0].file,
                group[0].line,
            )
        });
        groups
    }
}
