//! What a verdict rests on.

use std::collections::{BTreeSet, HashMap};

use model::{Judgement, Mutant, Verdict};
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::values::Values;
use crate::{Footprint, Footprints, Input, Inputs, Surroundings, TestMap, variables};

/// It is stored with the verdict.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    /// Of its own code and all that every test depends on; of its tests; and of whole files of tests.
    code: Digest,
    tests: Digest,
    files: Digest,
    /// What tests used only with the mutant.
    pub excursion: Vec<Input>,
}

pub struct TestFacts<'a> {
    pub id: &'a str,
    pub file: &'a String,
    /// False for a doctest.
    pub is_function: bool,
    pub is_skipped: bool,
    pub seconds: f64,
}

/// A mutant, and what the trace saw of it.
pub struct Subject<'a> {
    pub mutant: &'a Mutant,
    /// The tests that run it, use what it leaves, or read its file.
    pub tests: BTreeSet<u32>,
    /// Whether those are only a guess, as for code that runs at import.
    pub is_guessed: bool,
    /// Whether more than its first killer was wanted.
    pub has_every_killer: bool,
    /// Its verdict if no test fails.
    pub if_unnoticed: Verdict,
}

/// The digests of one trace.
pub struct Grounds<'a> {
    pub(crate) values: Values<'a>,
    pub(crate) footprints: &'a Footprints,
    pub(crate) tests: Vec<TestFacts<'a>>,
    places: HashMap<&'a str, usize>,
    /// What every test depends on.
    common: BTreeSet<Input>,
    common_sum: Digest,
    pub(crate) test_sums: Vec<Digest>,
}

impl<'a> Grounds<'a> {
    pub fn new(
        inputs: &'a Inputs<'a>,
        footprints: &'a Footprints,
        tests: Vec<TestFacts<'a>>,
        surroundings: Surroundings<'a>,
    ) -> Self {
        let mut values = Values::new(inputs, footprints, surroundings);
        let common = common_inputs(&values, footprints);
        let common_sum = common.iter().map(|it| values.of(it)).sum();
        let places = tests.iter().map(|it| it.id).zip(0..).collect();
        let mut grounds =
            Self { values, footprints, tests, places, common, common_sum, test_sums: Vec::new() };
        grounds.test_sums = grounds.sum_up_tests();
        grounds
    }

    fn sum_up_tests(&mut self) -> Vec<Digest> {
        // By the input's number: its digest, and the file of tests that it is a function of.
        let mut known: HashMap<u32, (Digest, Option<String>)> = HashMap::new();
        let mut sum_up = |values: &mut Values, footprint: &Footprint| {
            let (mut sum, mut files) = (Digest::default(), BTreeSet::new());
            for &(number, count) in &footprint.0 {
                let (digest, file) =
                    known.entry(number).or_insert_with(|| match values.inputs.input(number) {
                        Input::Module(_) | Input::ImportedByName(_) => (Digest::default(), None),
                        ref part @ Input::Part(ref file, _)
                            if values.surroundings.test_files.contains(file) =>
                        {
                            (values.of(part) + values.of(&Input::Effects(file.clone())), Some(file.clone()))
                        }
                        other => (values.of(&other), None),
                    });
                sum += digest.times(count);
                files.extend(file.clone());
            }
            (sum, files)
        };
        let mut sums = Vec::new();
        for (index, test) in self.tests.iter().enumerate() {
            let (mut sum, files) =
                self.footprints.tests.get(index).map(|it| sum_up(&mut self.values, it)).unwrap_or_default();
            let is_seen_by_function = test.is_function && files.contains(test.file);
            if !(test.is_skipped || is_seen_by_function) {
                sum += self.values.of(&Input::File(test.file.clone()));
            }
            sums.push(sum + Digest::of([[u8::from(test.is_skipped)]]));
        }
        for (tests, footprint) in &self.footprints.lasting {
            let (sum, _) = sum_up(&mut self.values, footprint);
            sums[tests.clone()].iter_mut().for_each(|it| *it += sum);
        }
        sums.into_iter().zip(&self.tests).map(|(sum, test)| sum.named(test.id)).collect()
    }

    /// The function or the statement that a mutant lies in.
    fn own_inputs(&self, mutant: &Mutant) -> Vec<Input> {
        let file = &mutant.file;
        if mutant.language.is_native() {
            let is_split = |id: &&String| {
                self.values.surroundings.native.as_ref().is_some_and(|it| it.entries.contains_key(*id))
            };
            return vec![
                mutant
                    .function_id
                    .as_ref()
                    .filter(is_split)
                    .map_or(Input::Build, |it| Input::Native(it.clone())),
            ];
        }
        let parts = self.values.inputs.outline(file).unwrap_or_default();
        let before = parts.partition_point(|it| *it.lines.start() <= mutant.line);
        let own = parts[..before].iter().rev().take_while(|it| it.lines.contains(&mutant.line));
        let own = Vec::from_iter(own.map(|it| Input::Part(file.clone(), it.name.clone())));
        if own.is_empty() { vec![Input::File(file.clone())] } else { own }
    }

    fn tests_behind(&self, subject: &Subject, judgement: &Judgement) -> BTreeSet<usize> {
        let killers = judgement.killed_by.iter().filter_map(|id| self.places.get(&**id).copied());
        let are_all_needed = judgement.verdict != Verdict::Killed || subject.has_every_killer;
        killers.chain(subject.tests.iter().filter(|_| are_all_needed).map(|&it| it as usize)).collect()
    }

    /// Any new test may turn out to be the one that looks at what code has left at import.
    fn files_behind(&self, subject: &Subject, judgement: &Judgement) -> Vec<Input> {
        let is_open =
            subject.is_guessed && (judgement.verdict != Verdict::Killed || subject.has_every_killer);
        self.values
            .surroundings
            .test_files
            .iter()
            .filter(|_| is_open)
            .map(|it| Input::File(it.clone()))
            .collect()
    }

    fn basis_with(&mut self, subject: &Subject, judgement: &Judgement, excursion: Vec<Input>) -> Basis {
        let tests = self.tests_behind(subject, judgement).into_iter().map(|it| self.test_sums[it]).sum();
        let files = self.files_behind(subject, judgement).iter().map(|it| self.values.of(it)).sum();
        let own: Digest =
            self.own_inputs(subject.mutant).iter().chain(&excursion).map(|it| self.values.of(it)).sum();
        let reach = (judgement.verdict != Verdict::Killed).then(|| subject.if_unnoticed.name());
        Basis { code: self.common_sum + own + Digest::of(reach), tests, files, excursion }
    }

    /// `excursion` has the numbers of the inputs that tests used only with the mutant.
    pub fn basis(&mut self, subject: &Subject, judgement: &Judgement, excursion: BTreeSet<u32>) -> Basis {
        let has_a_killer = judgement.killed_by.iter().any(|id| self.places.contains_key(&**id));
        let is_a_failure_to_load = judgement.verdict == Verdict::Killed && !has_a_killer;
        let counts = |input: &Input| match input {
            Input::Module(file) => is_a_failure_to_load || !self.values.is_loaded(file),
            Input::ImportedByName(_) => false,
            other => !self.common.contains(other),
        };
        let excursion =
            Vec::from_iter(excursion.into_iter().map(|it| self.values.inputs.input(it)).filter(counts));
        self.basis_with(subject, judgement, excursion)
    }

    pub fn holds(&mut self, subject: &Subject, judgement: &Judgement, basis: &Basis) -> bool {
        self.basis_with(subject, judgement, basis.excursion.clone()) == *basis
    }

    /// For a survivor that no longer stands only because of some tests: the others, which it need not face again.
    pub fn untouched_tests(
        &mut self,
        subject: &Subject,
        judgement: &Judgement,
        basis: &Basis,
        earlier: &TestMap,
    ) -> Option<BTreeSet<usize>> {
        if judgement.verdict != Verdict::Survived
            || self.basis_with(subject, judgement, basis.excursion.clone()).code != basis.code
        {
            return None;
        }
        let tests = self.tests_behind(subject, judgement).into_iter();
        let known = Vec::from_iter(tests.filter_map(|it| Some((it, *earlier.sums.get(self.tests[it].id)?))));
        // The verdict may be older than the last trace.
        let has_passed_them = known.iter().map(|it| it.1).sum::<Digest>() == basis.tests;
        let untouched =
            known.into_iter().filter(|(test, sum)| has_passed_them && self.test_sums[*test] == *sum);
        Some(untouched.map(|it| it.0).collect())
    }

    /// In words, for a verdict that no longer holds.
    pub fn what_has_changed(
        &mut self,
        subject: &Subject,
        judgement: &Judgement,
        basis: &Basis,
        earlier: &TestMap,
    ) -> String {
        let inputs = self.values.inputs;
        let tests = self.tests_behind(subject, judgement);
        let nearest = [self.own_inputs(subject.mutant), self.common.iter().cloned().collect()].concat();
        let by_tests = tests.iter().take(TESTS_LOOKED_INTO).flat_map(|&test| {
            let used = self.footprints.of(test).flat_map(Footprint::inputs).map(|it| inputs.input(it));
            used.chain([Input::Effects(self.tests[test].file.clone())])
        });
        let farthest = [basis.excursion.clone(), self.files_behind(subject, judgement)].concat();
        let mut all = nearest.into_iter().chain(by_tests).chain(farthest);
        let values = &mut self.values;
        match all.find(|it| earlier.values.get(it).is_some_and(|old| *old != values.of(it))) {
            Some(input) => input.to_string(),
            None if judgement.killed_by.iter().any(|id| !self.places.contains_key(&**id)) => {
                "its killer is gone".into()
            }
            None => "the suite no longer runs just as it did".into(),
        }
    }
}

/// An explanation is not worth a look into each of thousands.
const TESTS_LOOKED_INTO: usize = 20;

fn common_inputs(values: &Values, footprints: &Footprints) -> BTreeSet<Input> {
    let Surroundings { test_files, libraries, native, .. } = &values.surroundings;
    let is_common = |input: &Input| match input {
        Input::Module(_) | Input::ImportedByName(_) | Input::Presence(_) => false,
        Input::Part(file, _) => !test_files.contains(file),
        _ => true,
    };
    let outside = footprints.outside.inputs().map(|it| values.inputs.input(it)).filter(is_common);
    let source =
        values.names.files.iter().filter(|it| !it.holds_tests).map(|it| Input::Effects(it.file.clone()));
    let names = Vec::from_iter(values.inputs.snapshot.variables.keys());
    let variables = variables::read_natively(&names, libraries).into_iter().cloned().map(Input::Variable);
    let build = native.as_ref().map(|_| Input::Build);
    outside.chain(source).chain(variables).chain(build).chain([Input::Settings]).collect()
}
