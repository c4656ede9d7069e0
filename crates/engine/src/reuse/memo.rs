//! The digest of all that one verdict depends on.

use std::collections::{BTreeSet, HashMap};

use blake3::{Hash, Hasher};
use model::{Decision, Grounds, Memo, Memory, Mutant, Run, Verdict};

use super::code::{Code, Functions, Key};
use super::surroundings::of_surroundings;
use crate::judge::Docket;
use crate::plan::Planner;
use crate::session::{Session, Start};
use crate::trace::{Suite, TracedTest};

pub(crate) struct Reuse {
    code: Code,
    /// Of what matters to every verdict.
    common: Hash,
    /// For each test, of all the code that it could run.
    tests: Vec<Hash>,
    places: HashMap<String, usize>,
}

impl Reuse {
    pub fn new(start: &Start, session: &Session, run: &Run) -> Self {
        let planner = &session.docket.bench.planner;
        let (suite, instrumented) = (planner.suite, session.instrumented);
        let functions = instrumented.modules.iter().zip(instrumented.bases).flat_map(|(module, base)| {
            module
                .functions
                .iter()
                .filter_map(move |(it, entered)| Some((&*it.file, it.line, base + (*entered)?)))
        });
        let those = |run_early: bool| -> Functions {
            let is_one = |&(.., slot): &(_, _, u32)| suite.set_early[slot as usize].is_some() == run_early;
            functions.clone().filter(is_one).map(|(file, line, _)| (file, line)).collect()
        };
        let (early, late) = (those(true), those(false));
        let code = Code::read(&start.origin, suite, &early, &Functions::new());
        // Loading a module can change anything, but not by code that it never ran.
        let loading = Code::read(&start.origin, suite, &early, &late).of(&Key::AllEffects);
        let effects = effects_in_view(&code, start, planner);
        let mut ran: Vec<BTreeSet<[u8; 32]>> =
            suite.tests.iter().map(|test| own_code(&code, suite, test)).collect();
        for (file, line, slot) in functions {
            suite
                .setters_of(slot)
                .for_each(|test| ran[test].extend(code.at(file, line).map(<[u8; 32]>::from)));
        }
        let digest = |(index, parts): (usize, &BTreeSet<[u8; 32]>)| {
            let TracedTest { collected, report, .. } = &suite.tests[index];
            let facts = (&collected.key, report.skipped, suite.is_left_out(index), effects[index]);
            let mut hasher = Hasher::new();
            parts
                .iter()
                .fold(hasher.update(format!("{facts:?}").as_bytes()), |hasher, it| hasher.update(it))
                .finalize()
        };
        let common = (of_surroundings(start, &suite.inputs), code.of(&Key::Ambient), loading);
        Self {
            common: blake3::hash(format!("{common:?}").as_bytes()),
            tests: ran.iter().enumerate().map(digest).collect(),
            places: run.tests[..suite.tests.len()].iter().map(|test| test.id.clone()).zip(0..).collect(),
            code,
        }
    }

    pub fn of_test(&self, test: usize) -> String {
        Hasher::new()
            .update(self.common.as_bytes())
            .update(self.tests[test].as_bytes())
            .finalize()
            .to_string()
    }

    /// Gives the run the verdicts that still hold, and says how many they are.
    pub fn recall(&self, docket: &Docket, mut memory: Memory, run: &mut Run, places: &[usize]) -> usize {
        for (id, digest) in &memory.flaky {
            let test = self.places.get(id).filter(|&&test| self.of_test(test) == *digest);
            test.into_iter().for_each(|&test| docket.record.distrust(test));
        }
        let mut reused = 0;
        for (mutant, &place) in run.mutants.iter_mut().zip(places) {
            let memo = memory.memos.remove(&mutant.id);
            if let Some(memo) =
                memo.filter(|it| self.memo(docket, place, mutant, &it.decision).as_ref() == Some(it))
            {
                mutant.judgement = Some(memo.decision.judgement);
                reused += 1;
            }
        }
        reused
    }

    /// Nothing for a verdict that chance gave, or that costs nothing to give again.
    pub fn memo(&self, docket: &Docket, place: usize, mutant: &Mutant, decision: &Decision) -> Option<Memo> {
        let judgement = &decision.judgement;
        if matches!(judgement.verdict, Verdict::Flaky | Verdict::Skipped) {
            return None;
        }
        let texts: Vec<_> = mutant.edits.iter().map(|edit| (edit.end - edit.start, &edit.text)).collect();
        let mut hasher = Hasher::new();
        hasher.update(
            format!("{:?}", (self.common, self.code.at(&mutant.file, mutant.line), texts)).as_bytes(),
        );
        let is_from_the_compiler = matches!(judgement.verdict, Verdict::Equivalent | Verdict::Unviable);
        match docket.plan(place)? {
            _ if is_from_the_compiler => {}
            Err(from_the_trace) => {
                hasher.update(format!("{from_the_trace:?}").as_bytes());
            }
            Ok(job) => {
                let if_unnoticed = (decision.grounds != Grounds::Killers).then_some(&job.if_unnoticed);
                hasher.update(format!("{:?}", (if_unnoticed, job.early, job.wanted)).as_bytes());
                let killers: Option<Vec<usize>> =
                    judgement.killed_by.iter().map(|id| self.places.get(id).copied()).collect();
                let killers = killers.as_deref().filter(|it| !it.is_empty());
                let tests = docket.bench.planner.witnesses(&job, &decision.grounds, killers);
                for test in tests {
                    hasher.update(self.tests[test].as_bytes());
                }
            }
        }
        Some(Memo { decision: decision.clone(), digest: hasher.finalize().to_hex()[..32].into() })
    }
}

/// For each test, a digest of all that the files which it can see may have set up while they loaded.
fn effects_in_view(code: &Code, start: &Start, planner: &Planner) -> Vec<Hash> {
    let mut hashers = vec![Hasher::new(); planner.suite.tests.len()];
    for file in &start.origin.tree.files {
        let Some(effects) = code.of(&Key::Effects(file.clone())) else { continue };
        let sees = planner.visibility.of(file);
        for (hasher, _) in hashers.iter_mut().zip(sees.iter()).filter(|(_, sees)| **sees) {
            hasher.update(effects.as_bytes());
        }
    }
    hashers.iter().map(Hasher::finalize).collect()
}

/// Where a test starts, other than in the mutated functions that it ran.
fn own_code(code: &Code, suite: &Suite, test: &TracedTest) -> BTreeSet<[u8; 32]> {
    let file = &test.collected.file;
    // A doctest is named by a dotted path, in which one name is a statement of its file.
    let names = test.collected.key.0.split("::").nth(1).unwrap_or_default().split('.');
    let keys = names.flat_map(|name| [Some(file.clone()), None].map(|scope| Key::Name(scope, name.into())));
    let mut parts: Vec<Hash> = keys.filter_map(|key| code.of(&key)).collect();
    if parts.is_empty() || !test.collected.is_function {
        parts.extend(if file.ends_with(".py") { code.of_file(file) } else { code.of(&Key::Everything) });
    }
    parts.extend(code.of(&Key::Implicit(file.clone())));
    parts.extend(test.report.read.iter().filter_map(|file| code.of_file(file)));
    parts.extend(code.of(&Key::Unloaded).filter(|_| test.report.starts_programs));
    parts.extend(code.of(&Key::Everything).filter(|_| test.is_opaque || suite.is_blind));
    parts.into_iter().map(Into::into).collect()
}
