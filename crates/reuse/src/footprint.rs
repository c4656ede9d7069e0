//! What each test ran and read in the trace, and what else it did with a mutant.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The numbers of some inputs, in order, each with how often it was called.
#[derive(Clone, Debug, Default)]
pub struct Footprint(pub(crate) Vec<(u32, u32)>);

impl Footprint {
    pub fn has(&self, input: u32) -> bool {
        self.0.binary_search_by_key(&input, |it| it.0).is_ok()
    }

    pub fn inputs(&self) -> impl Iterator<Item = u32> {
        self.0.iter().map(|it| it.0)
    }

    pub fn insert(&mut self, input: u32) {
        self.join(Self(vec![(input, 0)]));
    }

    fn join(&mut self, other: Self) {
        let mut counts = BTreeMap::from_iter(self.0.drain(..));
        for (input, count) in other.0 {
            counts.entry(input).and_modify(|it| *it = it.wrapping_add(count)).or_insert(count);
        }
        self.0 = counts.into_iter().collect();
    }
}

#[derive(Clone, Debug, Default)]
pub struct Footprints {
    /// Before the first test and after the last.
    pub outside: Footprint,
    pub(crate) tests: Vec<Footprint>,
    /// Of the fixtures that serve several tests.
    pub(crate) lasting: Vec<(RangeInclusive<usize>, Footprint)>,
}

impl Footprints {
    pub fn add(&mut self, test: Option<usize>, lasts_to: Option<usize>, footprint: Footprint) {
        let Some(test) = test else { return self.outside.join(footprint) };
        self.tests.resize_with(self.tests.len().max(test + 1), Footprint::default);
        match lasts_to {
            Some(last) if !footprint.0.is_empty() => self.lasting.push((test..=last, footprint)),
            _ => self.tests[test].join(footprint),
        }
    }

    /// For a test that ran to its end only in another pass.
    pub fn take_over(&mut self, test: usize, other: &Self) {
        self.add(Some(test), None, other.tests.get(test).cloned().unwrap_or_default());
    }

    /// Its own, and those of the wide fixtures that it lives with.
    pub fn of(&self, test: usize) -> impl Iterator<Item = &Footprint> {
        let lasting = self.lasting.iter().filter(move |it| it.0.contains(&test)).map(|it| &it.1);
        self.tests.get(test).into_iter().chain(lasting)
    }
}

#[derive(Default)]
struct Excursion {
    /// In the run that failed last, and in those that passed.
    failing: BTreeSet<u32>,
    passing: BTreeSet<u32>,
}

/// For each mutant, the inputs that tests used with it and not in the trace.
#[derive(Default)]
pub struct Excursions(Mutex<HashMap<usize, Excursion>>);

impl Excursions {
    fn all(&self) -> MutexGuard<'_, HashMap<usize, Excursion>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `tests` are those whose own footprints the verdict will rest on anyway.
    pub fn note(
        &self,
        mutants: &[usize],
        has_failed: bool,
        seen: &Footprint,
        (trace, tests): (&Footprints, &[usize]),
    ) {
        let own = || tests.iter().filter_map(|&test| trace.tests.get(test));
        let beyond = BTreeSet::from_iter(seen.inputs().filter(|&it| !own().any(|own| own.has(it))));
        for &mutant in mutants {
            let mut all = self.all();
            let excursion = all.entry(mutant).or_default();
            match has_failed {
                true => excursion.failing.clone_from(&beyond),
                false => excursion.passing.extend(&beyond),
            }
        }
    }

    /// For a mutant that keeps some of its passes from an earlier run.
    pub fn carry_over(&self, mutant: usize, inputs: impl Iterator<Item = u32>) {
        self.all().entry(mutant).or_default().passing.extend(inputs);
    }

    /// One failure is all that a plain kill rests on.
    pub fn of(&self, mutant: usize, is_one_failure: bool) -> BTreeSet<u32> {
        let all = self.all();
        let Some(Excursion { failing, passing }) = all.get(&mutant) else { return BTreeSet::new() };
        if is_one_failure { failing.clone() } else { failing | passing }
    }
}
