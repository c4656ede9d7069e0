//! Which of an earlier run's verdicts stand, and what each new one rests on.

use std::collections::BTreeSet;
use std::path::PathBuf;

use engine::{Candidate, Killers, Reach, Scheduler};
use model::{Cache, Dependency, Judgement, Mutant, Remembered, Run, Verdict};
use reuse::{Basis, Grounds, Input, NativeCode, Subject, Surroundings, TestFacts, TestMap};
use runner::Context;

use crate::session::Session;

pub(crate) struct Standing<'a> {
    grounds: Grounds<'a>,
    context: &'a Context<'a>,
    candidates: &'a [Option<Candidate<'a>>],
}

/// How an earlier run's verdict has fared.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Recalled {
    Unknown,
    /// Nothing at all has changed since it was given.
    Unchanged,
    Untouched,
    Stale,
    /// It has survived, and only its tests have been touched.
    StaleSurvivor,
}

impl<'a> Standing<'a> {
    /// `used` is what the trace has taken from outside the project.
    pub fn new(session: &Session<'a>, settings: String, used: &[Dependency], is_volatile: bool) -> Self {
        let Session { context, build, candidates, .. } = *session;
        let (trace, origin, layout) = (context.trace, context.origin, &context.layout);
        let tests = trace.tests.iter().map(|it| TestFacts {
            id: &it.id,
            file: &it.file,
            is_function: it.is_function,
            is_skipped: it.is_skipped,
            seconds: it.seconds,
        });
        let ours = layout.files.iter().chain(layout.site_files.iter().map(|it| (&it.0, &it.1)));
        let libraries =
            (used.iter().map(|it| &it.name).filter(|it| system::is_library(it)).map(PathBuf::from))
                .chain(ours.filter(|it| system::is_library(it.0)).map(|it| it.1.clone()))
                .chain([origin.interpreter.base_executable.clone()]);
        let is_built = build.artifacts.wheel.is_some() || !build.artifacts.in_place.is_empty();
        let surroundings = Surroundings {
            settings: format!("{settings} {:?} {}", trace.launch, trace.is_blind),
            added: layout.files.iter().filter(|(file, from)| **from != origin.root.join(file)).collect(),
            libraries: BTreeSet::from_iter(libraries).into_iter().collect(),
            native: is_built
                .then_some(NativeCode { functions: &build.inventory.functions, entries: &build.entries }),
            test_files: &trace.test_files,
            modules: &trace.modules,
            is_volatile,
        };
        let grounds =
            Grounds::new(context.instrumented.inputs, &trace.footprints, tests.collect(), surroundings);
        Self { grounds, context, candidates }
    }

    pub fn test_map(&mut self) -> TestMap {
        TestMap::of(&mut self.grounds)
    }

    fn subject<'m>(&self, mutant: &'m Mutant, place: usize, judgement: &Judgement) -> Option<Subject<'m>> {
        let candidate = self.candidates[place].as_ref()?;
        let has_every_killer = candidate.wanted != Killers::First;
        let lists = [candidate.reaching, candidate.differing[1], candidate.readers];
        let is_guessed = matches!(candidate.reach, Reach::AtImport | Reach::Built);
        let tests = match candidate.reach {
            _ if judgement.verdict == Verdict::Killed && !has_every_killer => BTreeSet::new(),
            Reach::Unknown => (0..self.context.names.len() as u32).collect(),
            Reach::Never => lists.concat().into_iter().collect(),
            _ => lists.concat().into_iter().chain(candidate.users.iter().copied()).collect(),
        };
        Some(Subject {
            mutant,
            tests,
            is_guessed,
            has_every_killer,
            if_unnoticed: candidate.if_unnoticed.verdict,
        })
    }

    /// `ran_as` is the place of the mutant whose runs gave the verdict. There is none if another machine's did.
    pub fn basis(
        &mut self,
        mutant: &Mutant,
        place: usize,
        ran_as: Option<usize>,
        judgement: &Judgement,
    ) -> Option<String> {
        let subject = self.subject(mutant, place, judgement)?;
        let is_one_failure = judgement.verdict == Verdict::Killed && !subject.has_every_killer;
        let unseen = || {
            [Input::Project, Input::AllVariables].map(|it| self.context.instrumented.inputs.number(it)).into()
        };
        let excursion = ran_as.map_or_else(unseen, |it| self.context.excursions.of(it, is_one_failure));
        serde_json::to_string(&self.grounds.basis(&subject, judgement, excursion)).ok()
    }

    /// Gives the run's mutants those of their verdicts that stand. `same` is this run's fingerprint, unless the suite
    /// uses something that this does not cover.
    pub fn recall(
        &mut self,
        cache: &Cache,
        earlier: &TestMap,
        same: Option<&String>,
        (run, places): (&mut Run, &[usize]),
        scheduler: &mut Scheduler,
    ) -> Vec<Recalled> {
        let recall = |(mutant, &place): (&mut Mutant, &usize)| {
            let Some(Remembered { judgement, fingerprint, basis }) =
                cache.verdicts.get(&mutant.id).filter(|_| mutant.judgement.is_none())
            else {
                return Recalled::Unknown;
            };
            let basis = basis.as_deref().and_then(|it| serde_json::from_str::<Basis>(it).ok());
            let known = basis.zip(self.subject(mutant, place, judgement));
            let mut recalled = Recalled::Stale;
            let cause = match known {
                _ if matches!(judgement.verdict, Verdict::Flaky | Verdict::Skipped) => {
                    format!("it was {}", judgement.verdict.name())
                }
                _ if judgement.killed_by.iter().any(|test| cache.flaky.contains(test)) => {
                    "its killer is flaky".into()
                }
                None => "what it rested on is not known".into(),
                Some((basis, subject)) => {
                    let is_unchanged = same.is_some() && fingerprint.as_ref() == same;
                    if is_unchanged || self.grounds.holds(&subject, judgement, &basis) {
                        mutant.judgement = Some(judgement.clone());
                        return if is_unchanged { Recalled::Unchanged } else { Recalled::Untouched };
                    }
                    let passed = self.grounds.untouched_tests(&subject, judgement, &basis, earlier);
                    recalled = if passed.is_some() { Recalled::StaleSurvivor } else { recalled };
                    if let Some(passed) = passed.filter(|it| !it.is_empty()) {
                        let numbers = basis
                            .excursion
                            .iter()
                            .map(|it| self.context.instrumented.inputs.number(it.clone()));
                        self.context.excursions.carry_over(place, numbers);
                        scheduler.credit(place, passed);
                    }
                    self.grounds.what_has_changed(&subject, judgement, &basis, earlier)
                }
            };
            mutant.insight.judged_again = Some(cause);
            recalled
        };
        run.mutants.iter_mut().zip(places).map(recall).collect()
    }
}
