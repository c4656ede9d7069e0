//! A made-up project: sites that each give a number, and tests that keep those in shared cells.

use model::{Judgement, Verdict};

use crate::{Candidate, Claim, Killers, Point, Reach, Start, Suite, Test};

const CELLS: usize = 6;

/// What a mutant does when its site runs, beside changing that site's number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fate {
    Returns,
    Hangs,
    Crashes,
    IsStopped,
    IsUnviable,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Mutant {
    pub site: usize,
    adds: i64,
    pub fate: Fate,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    Add {
        site: usize,
        cell: usize,
    },
    /// Only the first of these for a site runs it, as with a cache.
    AddOnce {
        site: usize,
        cell: usize,
    },
    /// Checks a site's own number.
    Assert {
        site: usize,
    },
    /// Checks that a cell holds what it does with no mutant.
    Check {
        cell: usize,
    },
    Clear {
        cell: usize,
    },
    /// Keeps a site's number, for a later test to compare with that site's again.
    Issue {
        site: usize,
    },
    Redeem {
        site: usize,
    },
    /// Runs a site each time, keeps only its first number, and may check that the two agree.
    Register {
        site: usize,
        checks: bool,
    },
}

#[derive(Clone, Default)]
pub(super) struct State {
    cells: [i64; CELLS],
    caches: Vec<(usize, i64)>,
    tokens: Vec<(usize, i64)>,
    registered: Vec<(usize, i64)>,
    pub reached: Vec<usize>,
    checked: Vec<i64>,
    /// What has ended the current test.
    pub fate: Option<Fate>,
}

pub(super) struct Program {
    pub loading: Vec<Step>,
    pub tests: Vec<(Vec<Step>, f64)>,
    pub mutants: Vec<Mutant>,
    /// For each test, what its checks see with no mutant.
    expected: Vec<Vec<i64>>,
}

impl Program {
    /// The first point. After it comes one for each test.
    pub const LOADING: Start = Start::Fork(0);

    fn new(loading: Vec<Step>, tests: Vec<(Vec<Step>, f64)>, mutants: Vec<(usize, i64)>) -> Self {
        let mutants =
            mutants.into_iter().map(|(site, adds)| Mutant { site, adds, fate: Fate::Returns }).collect();
        let mut program = Self { loading, tests, mutants, expected: Vec::new() };
        let mut state = program.load(&[]);
        for test in 0..program.tests.len() {
            program.steps(&program.tests[test].0, &[], &mut state);
            program.expected.push(std::mem::take(&mut state.checked));
        }
        program
    }

    pub fn random(chance: &mut fastrand::Rng) -> Self {
        let sites = chance.usize(2..14);
        let step = |chance: &mut fastrand::Rng| {
            let (site, cell) = (chance.usize(..sites), chance.usize(..CELLS));
            match chance.u8(..14) {
                0..4 => Step::Add { site, cell },
                4..6 => Step::AddOnce { site, cell },
                6 => Step::Assert { site },
                7 => Step::Check { cell },
                8 => Step::Clear { cell },
                9 => Step::Issue { site },
                10..12 => Step::Redeem { site },
                _ => Step::Register { site, checks: chance.bool() },
            }
        };
        let loading = Vec::from_iter(chance.bool().then_some(Step::Add { site: 0, cell: 0 }));
        let tests = (0..chance.usize(1..16)).map(|_| {
            let steps = Vec::from_iter((0..chance.usize(..4)).map(|_| step(chance)));
            (steps, [0.0005, 0.02][chance.usize(..2)])
        });
        Self::new(loading, tests.collect(), (0..sites).flat_map(|site| [(site, 1), (site, -1)]).collect())
    }

    /// Some of the mutants that only tests run end the process, or do not compile.
    pub fn with_fates(mut self, chance: &mut fastrand::Rng) -> Self {
        let at_loading = self.load(&[]).reached;
        for mutant in self.mutants.iter_mut().filter(|it| !at_loading.contains(&it.site)) {
            let fates = [Fate::Hangs, Fate::Crashes, Fate::IsStopped, Fate::IsUnviable];
            mutant.fate = fates.get(chance.usize(..20)).copied().unwrap_or(Fate::Returns);
        }
        self
    }

    /// Each test runs one site, and checks nothing.
    pub fn unchecked(sites: usize) -> Self {
        let tests =
            (0..sites).map(|site| (vec![Step::Add { site, cell: 0 }], 0.02)).chain([(Vec::new(), 9.0)]);
        Self::new(Vec::new(), tests.collect(), (0..sites).map(|site| (site, 1)).collect())
    }

    /// Each test checks one site.
    pub fn checked(sites: usize) -> Self {
        let tests = (0..sites).map(|site| (vec![Step::Assert { site }], 0.02));
        Self::new(Vec::new(), tests.collect(), (0..sites).map(|site| (site, 1)).collect())
    }

    /// One site runs at loading, and only a test after so many others checks what it has left.
    pub fn checked_last(others: usize) -> Self {
        let tests = (0..others).map(|_| Vec::new()).chain([vec![Step::Check { cell: 0 }]]);
        Self::new(vec![Step::Add { site: 0, cell: 0 }], tests.map(|it| (it, 0.02)).collect(), vec![(0, 1)])
    }

    fn steps(&self, steps: &[Step], mutants: &[usize], state: &mut State) -> bool {
        let own = |site: usize| mutants.iter().map(|&it| self.mutants[it]).filter(move |it| it.site == site);
        let number = |site: usize, state: &mut State| {
            state.reached.push(site);
            state.fate = state.fate.or(own(site).map(|it| it.fate).find(|&it| it != Fate::Returns));
            10 + own(site).map(|it| it.adds).sum::<i64>()
        };
        let kept = |list: &[(usize, i64)], site| list.iter().rfind(|it| it.0 == site).map(|it| it.1);
        let mut passes = true;
        for &step in steps {
            match step {
                Step::Add { site, cell } => state.cells[cell] += number(site, state),
                Step::AddOnce { site, cell } => {
                    let value = kept(&state.caches, site).unwrap_or_else(|| number(site, state));
                    state.caches.push((site, value));
                    state.cells[cell] += value;
                }
                Step::Assert { site } => passes &= number(site, state) == 10,
                Step::Check { cell } => state.checked.push(state.cells[cell]),
                Step::Clear { cell } => state.cells[cell] = 0,
                Step::Issue { site } => {
                    let token = (site, number(site, state));
                    state.tokens.push(token);
                }
                Step::Register { site, checks } => {
                    let now = number(site, state);
                    let first = kept(&state.registered, site).unwrap_or(now);
                    state.registered.push((site, first));
                    passes &= first == now || !checks;
                }
                Step::Redeem { site } => {
                    passes &= kept(&state.tokens, site).is_none_or(|it| it == number(site, state))
                }
            }
        }
        passes
    }

    pub fn load(&self, mutants: &[usize]) -> State {
        let mut state = State::default();
        self.steps(&self.loading, mutants, &mut state);
        state
    }

    pub fn passes(&self, test: usize, mutants: &[usize], state: &mut State) -> bool {
        self.steps(&self.tests[test].0, mutants, state)
            & (std::mem::take(&mut state.checked) == self.expected[test])
    }

    /// By the one rule.
    pub fn killers(&self, mutant: usize) -> Vec<usize> {
        let mut state = self.load(&[mutant]);
        (0..self.tests.len()).filter(|&test| !self.passes(test, &[mutant], &mut state)).collect()
    }

    /// The tests that it would end.
    pub fn deaths(&self, mutant: usize) -> Vec<usize> {
        let mut state = self.load(&[mutant]);
        (0..self.tests.len())
            .filter(|&test| (self.passes(test, &[mutant], &mut state), state.fate.take()).1.is_some())
            .collect()
    }

    /// By the one rule, and the fence's.
    pub fn verdict(&self, mutant: usize) -> Option<Verdict> {
        let mut state = self.load(&[mutant]);
        let has_failed = (0..self.tests.len())
            .any(|test| !self.passes(test, &[mutant], &mut state) || state.fate.is_some());
        match state.fate {
            _ if self.mutants[mutant].fate == Fate::IsUnviable => Some(Verdict::Unviable),
            Some(Fate::IsStopped) => Some(Verdict::Skipped),
            _ => has_failed.then_some(Verdict::Killed),
        }
    }

    pub fn suite(&self, last_forkable_test: Option<usize>) -> Suite {
        let forkable = 0..last_forkable_test.map_or(self.tests.len(), |it| it + 1);
        let test = |(test, it): (usize, &(_, f64))| Test {
            seconds: it.1,
            file: test / 4,
            alike: 1,
            ..Test::default()
        };
        let points = [None].into_iter().chain(forkable.map(Some));
        Suite {
            tests: self.tests.iter().enumerate().map(test).collect(),
            points: points.map(|next_test| Point { next_test, is_at_call: false }).collect(),
            is_shared: false,
            start_seconds: 0.1,
        }
    }

    /// The cells that a site's number goes to, as an analysis of the source would find them.
    fn writes(&self, site: usize) -> Vec<usize> {
        let cell = |step: &Step| match *step {
            Step::Add { site: own, cell } | Step::AddOnce { site: own, cell } if own == site => Some(cell),
            _ => None,
        };
        let is_read = |cell: &usize| {
            self.tests
                .iter()
                .flat_map(|it| &it.0)
                .any(|it| matches!(it, Step::Check { cell: own } if own == cell))
        };
        self.tests.iter().flat_map(|it| &it.0).chain(&self.loading).filter_map(cell).filter(is_read).collect()
    }

    /// The trace: for each mutant, the tests that run its site.
    pub fn reach(&self) -> Vec<Vec<u32>> {
        let (mut state, mut reach) = (self.load(&[]), vec![Vec::new(); self.mutants.len()]);
        for test in 0..self.tests.len() {
            state.reached.clear();
            self.passes(test, &[], &mut state);
            let reached =
                self.mutants.iter().zip(&mut reach).filter(|(it, _)| state.reached.contains(&it.site));
            reached.for_each(|(_, tests)| tests.push(test as u32));
        }
        reach
    }

    pub fn candidates<'a>(
        &self,
        suite: &Suite,
        reach: &'a [Vec<u32>],
        wanted: Killers,
    ) -> Vec<Option<Candidate<'a>>> {
        let at_loading = self.load(&[]).reached;
        let candidate = |(&Mutant { site, .. }, tests): (&Mutant, &'a Vec<u32>)| {
            let (reach, differs_from) = match tests.first() {
                _ if at_loading.contains(&site) => (Reach::AtImport, Self::LOADING),
                Some(&first) => (Reach::InTests, suite.fork_before(first as usize)),
                None => (Reach::Never, Self::LOADING),
            };
            let cells = self.writes(site).into_iter().map(|cell| Claim { thing: 1, range: cell..=cell });
            Some(Candidate {
                place: site.to_string(),
                reach,
                reaching: tests,
                differing: [tests, &[]],
                users: [0].into(),
                readers: &[],
                loads_from: Self::LOADING,
                differs_from,
                can_swap: true,
                runs_in_fixtures: false,
                is_reached: reach != Reach::Never,
                sides: Vec::new(),
                claims: cells.chain([Claim { thing: 0, range: site..=site }]).collect(),
                function: site,
                wanted,
                if_unnoticed: Judgement::of(if reach == Reach::Never {
                    Verdict::NotCovered
                } else {
                    Verdict::Survived
                }),
                hint: None,
            })
        };
        self.mutants.iter().zip(reach).map(candidate).collect()
    }
}
