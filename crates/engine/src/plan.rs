//! From the trace to a job for each mutant, and to the tests that each job needs. No process runs here.

use std::collections::{BTreeSet, HashSet};
use std::sync::OnceLock;

use languages::python::{Module, Site};
use model::{Grounds, Judgement, Verdict};
use native::Switch;

use crate::trace::{LastingFixture, Phase, Suite, Visibility};

/// Up to this many tests, every survivor faces the whole suite in a process of its own: it costs little.
const SMALL_SUITE: usize = 30;
/// Native state can't be seen, so in a suite this quick a native survivor faces every test that is not slow.
const QUICK_NATIVE_SUITE_SECONDS: f64 = 10.0;
const SLOW_TEST_SECONDS: f64 = 0.05;
/// Fixtures that are quicker than this, all together, are set up for each trial.
const SLOW_FIXTURE_SECONDS: f64 = 0.1;
/// If this many tests leave state behind, and take this long together, they can't all run before each trial.
const MANY_WRITERS: usize = 100;
const SLOW_WRITERS_SECONDS: f64 = 2.0;
const SLOW_LOADING_SECONDS: f64 = 2.0;

#[derive(Clone, Copy)]
pub(crate) enum Change<'a> {
    Python {
        module: &'a Module,
        site: &'a Site,
        base: u32,
    },
    /// An output guard is only hit when its value is returned, so it has the slot of its function's entry too.
    Switch(Switch, Option<u32>),
    /// The lane's own build has it.
    Built,
}

impl Change<'_> {
    /// The slots that are set when its code runs, and when it would have changed a value, where there are any.
    pub fn slots(self) -> (Option<u32>, Option<u32>) {
        match self {
            Self::Python { site, base, .. } => {
                (site.reached.map(|it| base + it), site.infected.as_ref().map(|it| base + it.slot))
            }
            Self::Switch(switch, None) => (Some(switch.hit), None),
            Self::Switch(switch, entry) => (entry, Some(switch.hit)),
            Self::Built => (None, None),
        }
    }
}

/// How far a process is from the user's own. Each is slower than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Route {
    /// A fork of a process that has collected the tests.
    Warm,
    /// A fork of a process that has not loaded the mutated code.
    Cold,
    /// A new process.
    Fresh,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scope {
    Tests(Vec<usize>),
    /// Whatever tests these files have with the mutant.
    Files(BTreeSet<String>),
    All,
}

#[derive(Clone)]
pub(crate) struct Job<'a> {
    /// An index into the run's mutants.
    pub mutant: usize,
    pub file: &'a str,
    /// Mutants of one function tend to have the same killers.
    pub function: Option<&'a str>,
    pub change: Change<'a>,
    /// The tests that the mutant can affect directly, in order.
    pub tests: Vec<usize>,
    pub early: Option<Phase>,
    pub route: Route,
    /// The verdict if no test fails.
    pub if_unnoticed: Judgement,
    pub wanted: Killers,
    /// Tests that read its file, whose lines would not be those of the code in a warm process.
    pub misled: Vec<usize>,
}

/// Which of a mutant's killers to find.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Killers {
    First,
    /// Until one fails by a check of its own.
    UntilACheck,
    All,
}

impl Job<'_> {
    pub fn is_native(&self) -> bool {
        !matches!(self.change, Change::Python { .. })
    }
}

pub(crate) struct Planner<'a> {
    pub suite: &'a Suite,
    pub visibility: &'a Visibility,
    pub shortcuts: bool,
    pub import_time: bool,
    /// The least that any mutant needs.
    pub first_route: Route,
    /// Tests that may reach anything, tests that read source, and tests that leave something behind.
    opaque: Vec<usize>,
    readers: Vec<usize>,
    pub writers: Vec<usize>,
    /// The files of the tests that draw at random.
    drawing_files: HashSet<&'a str>,
    is_quick: bool,
    /// Whether a test runs after the earlier writers of its own file only.
    pub has_short_context: bool,
    /// What warm forks share, and the slots that setting it up and ending it sets.
    pub lasting: Vec<&'a LastingFixture>,
    lasting_slots: HashSet<u32>,
    /// For each test, the time of the earlier ones that must run before it.
    context_seconds: Vec<OnceLock<f64>>,
}

impl<'a> Planner<'a> {
    pub fn new(suite: &'a Suite, visibility: &'a Visibility, settings: &crate::Settings) -> Self {
        let those = |is: fn(&crate::trace::TracedTest) -> bool| {
            (0..suite.tests.len())
                .filter(|&test| !suite.is_left_out(test) && is(&suite.tests[test]))
                .collect()
        };
        let first_route = match () {
            () if !settings.shortcuts || settings.test_command.is_some() || !system::FORK_IS_SAFE => {
                Route::Fresh
            }
            () if suite.is_blind || !suite.can_fork_collected => Route::Cold,
            () => Route::Warm,
        };
        let mut planner = Self {
            suite,
            visibility,
            shortcuts: settings.shortcuts && settings.test_command.is_none(),
            import_time: settings.import_time,
            first_route,
            opaque: those(|test| test.is_opaque),
            readers: those(|test| !test.report.read.is_empty()),
            writers: those(|test| !test.report.wrote.is_empty()),
            drawing_files: suite
                .tests
                .iter()
                .filter(|it| it.report.draws)
                .map(|it| &*it.collected.file)
                .collect(),
            is_quick: suite.seconds() <= QUICK_NATIVE_SUITE_SECONDS,
            has_short_context: false,
            lasting: Vec::new(),
            lasting_slots: HashSet::new(),
            context_seconds: vec![OnceLock::new(); suite.tests.len()],
        };
        let writing: f64 = planner.writers.iter().map(|&test| suite.tests[test].report.seconds).sum();
        planner.has_short_context = planner.writers.len() > MANY_WRITERS && writing > SLOW_WRITERS_SECONDS;
        // A fixture that is set up ahead misses what earlier tests leave, and later fixtures may need it.
        let is_fit = |it: &&LastingFixture| {
            !suite.is_left_out(it.first_user) && planner.with_context(&[it.first_user]).len() == 1
        };
        let lasting: Vec<_> = suite.lasting_fixtures.iter().take_while(is_fit).collect();
        if lasting.iter().map(|it| it.seconds).sum::<f64>() > SLOW_FIXTURE_SECONDS {
            planner.lasting_slots = lasting.iter().flat_map(|it| &it.slots).copied().collect();
            planner.lasting = lasting;
        }
        planner
    }

    /// A job, or the verdict if the trace is enough to give it.
    pub fn plan(
        &self,
        mutant: usize,
        file: &'a str,
        function: Option<&'a str>,
        change: Change<'a>,
    ) -> Result<Job<'a>, Judgement> {
        let suite = self.suite;
        let (reached, infected) = change.slots();
        let early = reached.map_or(Some(Phase::Configuring), |slot| suite.set_early[slot as usize]);
        if early.is_some() && !self.import_time {
            return Err(Judgement::because(Verdict::Skipped, "its code runs while modules load"));
        }
        let is_covered = suite.is_blind || reached.is_none_or(|slot| suite.was_set(slot));
        let is_inert = !suite.is_blind && infected.is_some_and(|slot| !suite.was_set(slot));
        let if_unnoticed = match () {
            () if !is_covered => Judgement::of(Verdict::NotCovered),
            () if is_inert => Judgement::because(
                Verdict::Survived,
                "tests run it, but never with values for which it differs",
            ),
            () => Judgement::of(Verdict::Survived),
        };
        let readers = self
            .readers
            .iter()
            .copied()
            .filter(|&test| suite.tests[test].report.read.iter().any(|it| it == file));
        let readers: Vec<usize> = readers.collect();
        let setters = infected
            .filter(|_| self.shortcuts)
            .or(reached)
            .into_iter()
            .flat_map(|slot| suite.setters_of(slot));
        let tests: BTreeSet<usize> = setters.chain(self.opaque.iter().chain(&readers).copied()).collect();
        let early = if suite.is_blind { Some(Phase::Configuring) } else { early };
        let needs_no_run = !is_covered || (is_inert && !self.is_small());
        if tests.is_empty() && needs_no_run && self.shortcuts {
            return Err(if_unnoticed);
        }
        // Code that reads a file by line number must agree with the code that was loaded from it.
        let moves_lines = matches!(change, Change::Python { module, site, .. }
            if site.edits.iter().any(|edit| module.source.line(edit.start) != module.source.line(edit.end)));
        let is_in_a_fixture = infected.or(reached).is_some_and(|slot| self.lasting_slots.contains(&slot));
        let is_cold = early.is_some() || is_in_a_fixture;
        let misled = if moves_lines { readers } else { Vec::new() };
        let route = if is_cold || self.first_route > Route::Warm {
            self.first_route.max(self.loading_route(file))
        } else {
            Route::Warm
        };
        Ok(Job {
            mutant,
            file,
            function,
            change,
            tests: Vec::from_iter(tests),
            early,
            route,
            if_unnoticed,
            wanted: Killers::First,
            misled,
        })
    }

    /// The quickest route that loads the mutated file itself.
    pub fn loading_route(&self, file: &str) -> Route {
        if self.suite.loaded_starting.contains(file) { Route::Fresh } else { Route::Cold }
    }

    pub fn includes(&self, scope: &Scope, test: usize) -> bool {
        match scope {
            Scope::Tests(tests) => tests.contains(&test),
            Scope::Files(files) => files.contains(&self.suite.tests[test].collected.file),
            Scope::All => true,
        }
    }

    /// A hunt that finds nothing has loaded the project in vain, which is not worth it if loading is slow.
    pub fn is_worth_a_hunt(&self, job: &Job) -> bool {
        let loading_is_slow = self.suite.start_seconds > SLOW_LOADING_SECONDS.max(self.suite.seconds() / 2.0);
        job.route == Route::Warm || (job.route == Route::Cold && !loading_is_slow)
    }

    pub fn leaves_nothing(&self, scope: &Scope) -> bool {
        matches!(scope, Scope::Tests(tests) if tests.iter().all(|&test| self.suite.tests[test].report.wrote.is_empty()))
    }

    /// A test can draw unseen, from a copy of the generator or only with the mutant, so its neighbours vouch too.
    pub fn may_draw(&self, test: usize) -> bool {
        self.drawing_files.contains(&*self.suite.tests[test].collected.file)
    }

    pub fn is_small(&self) -> bool {
        self.suite.tests.len() <= SMALL_SUITE
    }

    /// Whether nothing less than the whole suite can show that the mutant survives.
    pub fn needs_whole_suite(&self, job: &Job) -> bool {
        !self.shortcuts || self.is_small() || (job.is_native() && (self.is_quick || job.early.is_some()))
    }

    /// The slow tests that a warm run of the whole suite can pass over.
    pub fn slow_bystanders(&self, job: &Job) -> Vec<usize> {
        let is_slow = |test: &usize| self.suite.tests[*test].report.seconds > SLOW_TEST_SECONDS;
        let is_needed = |test: &usize| job.tests.binary_search(test).is_ok() || self.writers.contains(test);
        (0..self.suite.tests.len())
            .filter(|test| !self.is_small() && is_slow(test) && !is_needed(test))
            .collect()
    }

    pub fn context_seconds(&self, test: usize) -> f64 {
        let seconds = |&test: &usize| self.suite.tests[test].report.seconds;
        *self.context_seconds[test].get_or_init(|| {
            self.with_context(&[test]).iter().filter(|&&other| other != test).map(seconds).sum()
        })
    }

    /// The tests, with the earlier ones whose leavings they can see, in order.
    pub fn with_context(&self, tests: &[usize]) -> Vec<usize> {
        let mut all: BTreeSet<usize> = tests.iter().copied().collect();
        let file = |test: usize| &self.suite.tests[test].collected.file;
        let files: HashSet<&String> =
            tests.iter().filter(|_| self.has_short_context).map(|&test| file(test)).collect();
        for &writer in
            self.writers.iter().rev().filter(|&&it| !self.has_short_context || files.contains(file(it)))
        {
            let is_seen = |owner: &String| {
                let sees = self.visibility.of(owner);
                all.range(writer + 1..).any(|&test| sees[test])
            };
            if self.suite.tests[writer].report.wrote.iter().any(is_seen) {
                all.insert(writer);
            }
        }
        Vec::from_iter(all)
    }

    /// The tests that the mutant can affect, directly or through state that an affected test wrote. `tainted`
    /// has the owners of state that it is known to change, and gains those that no sweep could compare.
    pub fn affected(&self, job: &Job, tainted: &mut BTreeSet<String>) -> Vec<usize> {
        let tests = &self.suite.tests;
        let mut views: Vec<_> = tainted.iter().map(|owner| self.visibility.of(owner)).collect();
        let neighbours: BTreeSet<&str> =
            job.tests.iter().filter(|_| job.is_native()).map(|&it| &*tests[it].collected.file).collect();
        let mut direct = job.tests.iter().copied().peekable();
        let mut affected = Vec::new();
        for test in job.tests.first().copied().unwrap_or(tests.len())..tests.len() {
            let is_direct = direct.next_if_eq(&test).is_some();
            let is_near =
                views.iter().any(|sees| sees[test]) || neighbours.contains(&*tests[test].collected.file);
            if is_direct || (is_near && !self.suite.is_left_out(test)) {
                affected.push(test);
                let leaves_files = tests[test].report.wrote_files && (is_direct || !self.has_short_context);
                if leaves_files && tainted.insert(String::new()) {
                    views.push(self.visibility.of(""));
                }
            }
        }
        affected
    }

    /// The tests that can see the mutated module, whose import may have made anything in it differ.
    pub fn seeing(&self, job: &Job) -> Vec<usize> {
        let sees = self.visibility.of(if job.is_native() { "" } else { job.file });
        let seeing = |test: &usize| {
            (sees[*test] || job.tests.binary_search(test).is_ok()) && !self.suite.is_left_out(*test)
        };
        (0..sees.len()).filter(seeing).collect()
    }

    /// The tests that a verdict on these grounds rests on. `killers` is none if one is no test of the trace.
    pub fn witnesses(&self, job: &Job, grounds: &Grounds, killers: Option<&[usize]>) -> Vec<usize> {
        let within =
            |scope: Scope| (0..self.suite.tests.len()).filter(|&test| self.includes(&scope, test)).collect();
        match (grounds, killers) {
            (Grounds::Killers, Some(killers)) => self.with_context(killers),
            (Grounds::Affected(owners), _) => self.with_context(&self.affected(job, &mut owners.clone())),
            (Grounds::Killers | Grounds::Seeing, _) => within(self.files_of(&self.seeing(job))),
            (Grounds::Suite, _) => within(Scope::All),
        }
    }

    /// The tests that could fail with the mutant for a reason of their own.
    pub fn candidates(&self, job: &Job) -> Vec<usize> {
        if job.early.is_some() { self.seeing(job) } else { job.tests.clone() }
    }

    pub fn files_of(&self, tests: &[usize]) -> Scope {
        let file = |test: usize| &self.suite.tests[test].collected.file;
        let files: BTreeSet<&String> = self.with_context(tests).into_iter().map(file).collect();
        let is_all = files.is_empty() || (0..self.suite.tests.len()).all(|test| files.contains(file(test)));
        if is_all { Scope::All } else { Scope::Files(files.into_iter().cloned().collect()) }
    }
}
