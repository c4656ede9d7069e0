//! One record for each test: how far its failures can be believed, and the kills that rest on it.

use std::collections::BTreeSet;

#[derive(Clone, Default)]
struct Standing {
    /// It has been run time after time with no mutant, or is about to be.
    is_checked: bool,
    /// It fails in the kept process with no mutant: it needs earlier tests, or can't run twice.
    needs_history: bool,
    /// It has passed with none of the tests between this one and itself.
    independent_from: Option<usize>,
    /// It has run out of time with some mutant, so another is likely to make it hang too.
    has_hung: bool,
    kills: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct Trust {
    tests: Vec<Standing>,
    /// Tests that fail by chance; and those of them that take the process with them, and so can't run at all.
    pub flaky: BTreeSet<usize>,
    pub fatal: BTreeSet<usize>,
    /// For the scheduler to act on: tests that have been found flaky, and those that have been seen to vary.
    pub newly_flaky: Vec<usize>,
    pub doubted: Vec<usize>,
}

impl Trust {
    pub fn new(tests: usize) -> Self {
        Self { tests: vec![Standing::default(); tests], ..Self::default() }
    }

    /// It has failed with no mutant.
    pub fn distrust(&mut self, test: usize, must_not_run: bool) {
        self.fatal.extend(must_not_run.then_some(test));
        self.newly_flaky.extend(self.flaky.insert(test).then_some(test));
    }

    /// It has failed and then passed, and it is not known why.
    pub fn doubt(&mut self, test: Option<usize>) {
        let is_new = |&test: &usize| !std::mem::replace(&mut self.tests[test].is_checked, true);
        self.doubted.extend(test.filter(is_new));
    }

    pub fn needs_history(&self, test: usize) -> bool {
        self.tests[test].needs_history
    }

    pub fn may_run_aside(&self, test: usize) -> bool {
        !self.needs_history(test) && !self.fatal.contains(&test)
    }

    pub fn note_need_of_history(&mut self, test: usize) {
        self.tests[test].needs_history = true;
    }

    pub fn has_hung(&self, test: usize) -> bool {
        self.tests[test].has_hung
    }

    pub fn note_hang(&mut self, test: usize) {
        self.tests[test].has_hung = true;
    }

    pub fn is_independent_from(&self, test: usize, earlier: usize) -> bool {
        self.tests[test].independent_from.is_some_and(|it| it <= earlier)
    }

    /// These have passed by themselves, in this order.
    pub fn note_pass_without_others(&mut self, tests: &[usize]) {
        for pair in tests.windows(2) {
            let known = &mut self.tests[pair[1]].independent_from;
            *known = Some(known.unwrap_or(usize::MAX).min(pair[0]));
        }
    }

    pub fn note_kill(&mut self, test: usize, mutant: usize) {
        self.tests[test].kills.push(mutant);
    }

    pub fn take_kills(&mut self, test: usize) -> Vec<usize> {
        std::mem::take(&mut self.tests[test].kills)
    }

    /// Whoever asked for those verdicts takes them back now.
    pub fn forget_kills(&mut self) {
        self.tests.iter_mut().for_each(|it| it.kills.clear());
    }
}
