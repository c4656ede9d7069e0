//! Gives each mutant its verdict by the cheapest means: the compiler, the trace, a switch, or a build of its own.

use std::collections::{HashMap, HashSet};

use languages::Source;
use model::{Decision, Edit, Error, Family, Grounds, Invocation, Judgement, Mutant, Result, Verdict};
use native::Request;

use super::digests::{Settled, settle_by_compiling};
use super::schedule::{judge_all, judge_rebuilt, settle_controls};
use super::{Bench, Lane, Record};
use crate::plan::{Change, Job, Killers, Route};
use crate::workspace::{Layout, Origin, Workspace};

/// Takes the decision on a mutant, which is named by its place in the run.
pub(crate) type Give<'g> = &'g mut dyn FnMut(usize, Decision) -> Result<()>;

/// A mutant that waits for a verdict.
pub(crate) struct Case<'a> {
    file: String,
    function: Option<String>,
    edits: Vec<Edit>,
    pub change: Change<'a>,
    /// The slot that its native function sets when it is entered.
    entry: Option<u32>,
    wanted: Killers,
}

impl<'a> Case<'a> {
    pub fn new(mutant: &Mutant, change: Change<'a>, entry: Option<u32>, invocation: &Invocation) -> Self {
        let edits = if matches!(change, Change::Built) { mutant.edits.clone() } else { Vec::new() };
        let wanted = match mutant.family {
            _ if invocation.matrix => Killers::All,
            Family::Extreme | Family::Output if invocation.seeks_checks() => Killers::UntilACheck,
            _ => Killers::First,
        };
        Self { file: mutant.file.clone(), function: mutant.function_id.clone(), edits, change, entry, wanted }
    }
}

pub(crate) struct Docket<'a> {
    pub bench: &'a Bench<'a>,
    pub record: &'a Record,
    pub origin: &'a Origin,
    pub request: Option<&'a Request>,
    /// One for each mutant of the run.
    pub cases: &'a [Option<Case<'a>>],
}

/// The mutants that only tests can decide, in the best order, and for each the ones that compile to its code.
pub(crate) struct Triage {
    pub mutants: Vec<usize>,
    pub twins: HashMap<usize, Vec<usize>>,
}

impl<'a> Docket<'a> {
    /// Gives the verdicts that need no test.
    pub fn triage(&self, lanes: &mut [Lane<'a>], mutants: &[usize], give: Give) -> Result<Triage> {
        let Settled { verdicts, duplicates } = if self.origin.interpreter.has_pytest {
            let changes = mutants.iter().filter_map(|&it| Some((it, self.cases[it].as_ref()?.change)));
            self.bench.clock.time("compiling mutants", || settle_by_compiling(lanes, changes))?
        } else {
            Settled::default()
        };
        let mut done: HashSet<usize> = duplicates.values().flatten().copied().collect();
        for (mutant, judgement) in verdicts {
            done.insert(mutant);
            give(mutant, Decision { judgement, grounds: Grounds::Killers })?;
        }
        let mut left = Vec::new();
        for &mutant in mutants.iter().filter(|mutant| !done.contains(mutant)) {
            match self.plan(mutant) {
                Some(Ok(job)) => left.push((matches!(job.change, Change::Built), job.route, mutant)),
                Some(Err(judgement)) => {
                    let mut all = duplicates.get(&mutant).into_iter().flatten().chain([&mutant]);
                    all.try_for_each(|&each| give(each, Decision::untried(judgement.clone())))?;
                }
                None => {}
            }
        }
        left.sort();
        Ok(Triage { mutants: left.into_iter().map(|(.., mutant)| mutant).collect(), twins: duplicates })
    }

    pub fn judge(&self, lanes: &mut [Lane<'a>], mutants: &[usize], give: Give) -> Result<()> {
        let (mut switched, mut rebuilt): (Vec<(usize, Route)>, _) = (Vec::new(), Vec::new());
        for &mutant in mutants {
            match self.plan(mutant) {
                Some(Ok(job)) if matches!(job.change, Change::Built) => rebuilt.push(job),
                Some(Ok(job)) => switched.push((mutant, job.route)),
                Some(Err(judgement)) => give(mutant, Decision::untried(judgement))?,
                None => {}
            }
        }
        judge_all(lanes, self.bench.planner, self.record, switched, &|mutant| self.plan(mutant)?.ok(), give)?;
        for job in rebuilt {
            let (mutant, judgement) = (job.mutant, self.rebuild_and_judge(&mut lanes[0], job)?);
            give(mutant, Decision { judgement, grounds: Grounds::Suite })?;
        }
        settle_controls(lanes, self.bench.planner, self.record)
    }

    /// A job, or the verdict if the trace is enough to give it; nothing for a mutant that had one from the start.
    pub fn plan(&self, mutant: usize) -> Option<std::result::Result<Job<'a>, Judgement>> {
        let case = self.cases[mutant].as_ref()?;
        let planned = self.bench.planner.plan(mutant, &case.file, case.function.as_deref(), case.change);
        Some(planned.map(|job| Job { wanted: case.wanted, ..job }))
    }

    fn rebuild_and_judge(&self, lane: &mut Lane<'a>, job: Job<'a>) -> Result<Judgement> {
        let (Some(request), Some(case)) = (self.request, &self.cases[job.mutant]) else {
            return Err(Error::Internal("a mutant needs a build, and the project has none".into()));
        };
        let edited =
            Source::read(&self.origin.root, &case.file).map_err(Error::CannotJudge)?.apply(&case.edits);
        let built = self
            .bench
            .clock
            .time("rebuilding for one mutant", || native::plain_build(request, Some((&case.file, &edited))));
        let layout = match built? {
            Ok(artifacts) => Layout::new(self.origin, Some(&artifacts)),
            Err(said) => {
                let error = said.lines().find(|line| line.contains("error")).unwrap_or("it does not compile");
                return Ok(Judgement::because(Verdict::Unviable, error.trim()));
            }
        };
        let mut rebuilt =
            Lane::new(self.bench, Workspace::create("rebuilt", self.origin, layout.into(), 1)?, None)?;
        let judgement = judge_rebuilt(lane, &mut rebuilt, self.bench.planner, self.record, job)?;
        let suite = self.bench.planner.suite;
        let never_ran = !suite.is_blind && case.entry.is_some_and(|slot| !suite.was_set(slot));
        Ok(if never_ran && judgement.verdict == Verdict::Survived {
            Judgement::of(Verdict::NotCovered)
        } else {
            judgement
        })
    }
}
