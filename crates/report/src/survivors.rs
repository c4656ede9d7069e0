//! What the tests miss, sorted for someone who must act on it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use model::{Cause, Class, Family, Function, Mutant, Run, Tag, Verdict};

pub(crate) struct Survivors<'r> {
    /// Their own survivors are folded into them.
    pub pseudo_tested: Vec<&'r Function>,
    /// The other survivors, by function, most important first.
    pub groups: Vec<Vec<&'r Mutant>>,
    /// Those that fail no gate.
    pub incidental: Vec<&'r Mutant>,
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
        let is_incidental = |it: &&Function| by_function[&*it.id].iter().all(|it| !it.fails_gates());
        let (freeing, pseudo_tested): (Vec<&Function>, Vec<_>) = pseudo_tested
            .filter(|it| is_open(it) && !is_incidental(it))
            .partition(|it| it.tags.contains(&Tag::CleanUp) || frees.contains(&it.id));
        let folded: HashSet<&String> = pseudo_tested.iter().chain(&freeing).map(|it| &it.id).collect();
        let survivors =
            run.mutants.iter().filter(|it| matches!(it.verdict(), Some(Verdict::Survived | Verdict::Flaky)));
        let survivors = survivors.filter(|it| !it.function_id.as_ref().is_some_and(|id| folded.contains(id)));
        let survivors = survivors.filter(|it| it.insight.same_code_as.is_none());
        let (clean_up, others): (Vec<&Mutant>, Vec<_>) =
            survivors.partition(|it| it.tags.contains(&Tag::CleanUp));
        let (incidental, others): (_, Vec<_>) =
            others.into_iter().partition(|it| it.tags.contains(&Tag::Incidental));
        Self { pseudo_tested, groups: Self::grouped(others), incidental, clean_up: (freeing, clean_up) }
    }

    pub fn grouped(mutants: impl IntoIterator<Item = &'r Mutant>) -> Vec<Vec<&'r Mutant>> {
        let mut groups: BTreeMap<(&str, Option<&str>), Vec<&Mutant>> = BTreeMap::new();
        for mutant in mutants {
            groups.entry((&mutant.file, mutant.function_id.as_deref())).or_default().push(mutant);
        }
        let mut groups = Vec::from_iter(groups.into_values());
        // A body that survives says more than any small edit, and a function more than a constant.
        groups.sort_by_cached_key(|group| {
            let has_body = group.iter().any(|it| it.family == Family::Extreme);
            (
                Reverse((
                    has_body,
                    group[0].function.is_some(),
                    by_line(group).iter().map(|it| weight(it[0])).sum::<usize>(),
                )),
                &group[0].file,
                group[0].line,
            )
        });
        groups
    }
}

/// A wrong value that got past the tests says more than an input that they lack.
fn weight(mutant: &Mutant) -> usize {
    1 + usize::from(
        mutant.insight.why.as_ref().is_none_or(|it| matches!(it.cause, Cause::Unnoticed | Cause::Unknown)),
    )
}

/// One test is likely to kill all the survivors of a line. The one that says the most leads.
pub(crate) fn by_line<'r>(mutants: &[&'r Mutant]) -> Vec<Vec<&'r Mutant>> {
    let lines = mutants.chunk_by(|a, b| (&a.file, a.line) == (&b.file, b.line)).map(Vec::from);
    let mut lines = Vec::from_iter(lines);
    for line in &mut lines {
        line.sort_by_key(|it| Reverse((it.family == Family::Extreme, weight(it))));
    }
    lines
}

/// Every missed mutant, in groups that one test is likely to kill, most important first.
pub fn ranked(run: &Run) -> Vec<Vec<&Mutant>> {
    let (survivors, by_function) = (Survivors::of(run), run.mutants_by_function());
    let all_in = |function: &&Function| {
        let own = by_function[&*function.id].iter().copied();
        let mut own =
            Vec::from_iter(own.filter(|it| it.is_missed() && it.verdict() != Some(Verdict::NotCovered)));
        own.sort_by_key(|it| it.family != Family::Extreme);
        own
    };
    let uncovered = run.mutants.iter().filter(|it| it.verdict() == Some(Verdict::NotCovered));
    // A test of a function that never runs reaches much of it; of one that does, a branch at a time.
    let uncovered = Survivors::grouped(uncovered).into_iter().flat_map(|mut group| {
        if group.iter().all(|it| it.family != Family::Extreme) {
            return by_line(&group);
        }
        group.sort_by_key(|it| it.family != Family::Extreme);
        vec![group]
    });
    (survivors.pseudo_tested.iter().map(all_in))
        .chain(survivors.groups.iter().flat_map(|it| by_line(it)))
        .chain(uncovered)
        .chain(by_line(&survivors.incidental))
        .chain(survivors.clean_up.0.iter().map(all_in))
        .chain(by_line(&survivors.clean_up.1))
        .filter(|it| !it.is_empty())
        .collect()
}
