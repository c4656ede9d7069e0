//! Gives each mutant its verdict by the cheapest means: the compiler, the trace, a switch, or a build of its own.

use std::collections::HashSet;

use languages::Source;
use model::{Edit, Error, Judgement, Mutant, Result, Verdict};
use native::Request;

use super::digests::{Settled, settle_by_compiling};
use super::schedule::{judge_all, judge_rebuilt};
use super::{Bench, Lane, Record};
use crate::plan::{Change, Job};
use crate::workspace::{Layout, Origin, Workspace};

/// A mutant that waits for a verdict.
pub(crate) struct Case<'a> {
    file: String,
    function: Option<String>,
    edits: Vec<Edit>,
    change: Change<'a>,
    /// The slot that its native function sets when it is entered.
    entry: Option<u32>,
}

impl<'a> Case<'a> {
    pub fn new(mutant: &Mutant, change: Change<'a>, entry: Option<u32>) -> Self {
        let edits = if matches!(change, Change::Built) { mutant.edits.clone() } else { Vec::new() };
        Self { file: mutant.file.clone(), function: mutant.function_id.clone(), edits, change, entry }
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

impl<'a> Docket<'a> {
    pub fn judge(
        &self,
        lanes: &mut Vec<Lane<'a>>,
        give: &mut dyn FnMut(usize, Judgement) -> Result<()>,
    ) -> Result<()> {
        let Settled { verdicts, duplicates } = if self.origin.interpreter.has_pytest {
            let changes: Vec<_> = self.cases.iter().map(|case| case.as_ref().map(|it| it.change)).collect();
            self.bench.clock.time("compiling mutants", || settle_by_compiling(lanes, &changes))?
        } else {
            Settled::default()
        };
        let done: HashSet<&usize> =
            verdicts.iter().map(|(it, _)| it).chain(duplicates.values().flatten()).collect();
        let mut give = |mutant: usize, judgement: Judgement| {
            let twins = duplicates.get(&mutant).into_iter().flatten();
            twins.chain([&mutant]).try_for_each(|&each| give(each, judgement.clone()))
        };
        verdicts.iter().try_for_each(|(mutant, judgement)| give(*mutant, judgement.clone()))?;
        let (mut switched, mut rebuilt) = (Vec::new(), Vec::new());
        for mutant in (0..self.cases.len()).filter(|mutant| !done.contains(mutant)) {
            match self.plan(mutant) {
                Some(Ok(job)) if matches!(job.change, Change::Built) => rebuilt.push(job),
                Some(Ok(job)) => switched.push((mutant, job.route)),
                Some(Err(judgement)) => give(mutant, judgement)?,
                None => {}
            }
        }
        judge_all(
            lanes,
            self.bench.planner,
            self.record,
            switched,
            &|mutant| self.plan(mutant)?.ok(),
            &mut give,
        )?;
        lanes.truncate(1);
        rebuilt.into_iter().try_for_each(|job| give(job.mutant, self.rebuild_and_judge(&mut lanes[0], job)?))
    }

    fn plan(&self, mutant: usize) -> Option<std::result::Result<Job<'a>, Judgement>> {
        let case = self.cases[mutant].as_ref()?;
        Some(self.bench.planner.plan(mutant, &case.file, case.function.as_deref(), case.change))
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
