//! Turns what the trace saw of each mutant into the scheduler's guesses about it.

use std::collections::HashMap;

use engine::{Candidate, Claim, Killers, NEW_PROCESS, Reach};
use model::{Family, Function, Judgement, Mutant, Run, Verdict};
use native::Build;
use runner::{Change, Context};

/// Claims on the switch file, which no source file's number clashes with.
const SWITCH: usize = usize::MAX;

pub(crate) struct Planner<'a> {
    context: &'a Context<'a>,
    build: &'a Build,
    /// Whether jobs may share forks and runs.
    has_shortcuts: bool,
    /// A number for each file and for each function.
    numbers: HashMap<String, usize>,
    /// For each native file, the slots that its functions set when they are entered.
    entries: HashMap<String, Vec<u32>>,
}

impl<'a> Planner<'a> {
    /// One for each mutant that needs a run. Those that are to be skipped get their verdict.
    pub fn plan(
        context: &'a Context<'a>,
        build: &'a Build,
        run: &mut Run,
        hints: &HashMap<String, usize>,
    ) -> Vec<Option<Candidate<'a>>> {
        let mut entries: HashMap<String, Vec<u32>> = HashMap::new();
        for (file, slot) in run.functions.iter().filter_map(|it| Some((&it.file, build.entries.get(&it.id)?)))
        {
            entries.entry(file.clone()).or_default().push(*slot);
        }
        let mut planner = Self {
            context,
            build,
            has_shortcuts: context.settings.shortcuts,
            numbers: HashMap::new(),
            entries,
        };
        let functions: HashMap<&String, &Function> = run.functions.iter().map(|it| (&it.id, it)).collect();
        let candidate = |(mutant, change): (&mut Mutant, &'a Option<Change>)| {
            let change = change.as_ref()?;
            if !context.settings.import_time
                && change.slots().0.is_none_or(|it| context.trace.was_set_before_tests(it))
            {
                mutant.judgement =
                    Some(Judgement::because(Verdict::Skipped, "its code runs while modules load"));
                return None;
            }
            let function = mutant.function_id.as_ref().and_then(|id| functions.get(id)).copied();
            let wanted = match mutant.family {
                _ if run.invocation.matrix => Killers::All,
                Family::Extreme | Family::Output if run.invocation.seeks_checks() => Killers::UntilACheck,
                _ => Killers::First,
            };
            Some(Candidate {
                wanted,
                hint: hints.get(&mutant.id).copied(),
                ..planner.candidate(mutant, function, change)
            })
        };
        run.mutants.iter_mut().zip(context.changes).map(candidate).collect()
    }

    fn number(&mut self, name: &str) -> usize {
        let next = self.numbers.len();
        self.numbers.get(name).copied().unwrap_or_else(|| *self.numbers.entry(name.into()).or_insert(next))
    }

    fn candidate(&mut self, mutant: &Mutant, function: Option<&Function>, change: &Change) -> Candidate<'a> {
        let trace = self.context.trace;
        let (reached, infected) = change.slots();
        let entry = function.and_then(|it| self.build.entries.get(&it.id)).copied();
        let is_covered = trace.is_blind || reached.or(entry).is_none_or(|slot| trace.was_set(slot));
        let if_unnoticed = match () {
            () if !is_covered => Judgement::of(Verdict::NotCovered),
            () if trace.is_blind => Judgement::because(Verdict::Survived, Judgement::MAY_BE_UNREACHED),
            () if infected.is_some_and(|slot| !trace.was_set(slot)) => Judgement::because(
                Verdict::Survived,
                "tests run it, but never with values for which it differs",
            ),
            () => Judgement::of(Verdict::Survived),
        };
        let before_reading = trace.point_before_reading(&mutant.file);
        let loads_from = match (change, reached) {
            _ if !self.has_shortcuts => NEW_PROCESS,
            (Change::Built(..), _) => NEW_PROCESS,
            (_, slot) => slot
                .and_then(|it| trace.point_before_setting(it))
                .map_or(before_reading, |it| it.min(before_reading)),
        };
        let place = format!("{}:{}", mutant.file, mutant.line);
        let near_tests =
            matches!(change, Change::Built(.., None)).then(|| self.near_tests(&mutant.file, entry)).flatten();
        // Constants outside functions would else all be of one kind, and could share no second pack.
        let outside_functions = if near_tests.is_some() { &place } else { &mutant.file };
        Candidate {
            function: self.number(mutant.function_id.as_ref().unwrap_or(outside_functions)),
            place,
            reach: self.reach(&mutant.file, change),
            loads_from,
            readers: trace.readers(&mutant.file),
            is_reached: reached.is_some_and(|slot| trace.was_set(slot)),
            is_steady: !matches!(change, Change::Python { site, .. } if !site.swappable)
                && reached.into_iter().chain(infected).all(|slot| trace.is_steady(slot)),
            claims: self.claims(mutant, function, change),
            wanted: Killers::First,
            if_unnoticed,
            hint: None,
            near_tests,
        }
    }

    /// Those that enter its function, or with none, any function of its file.
    fn near_tests(&self, file: &str, entry: Option<u32>) -> Option<Vec<&'a [u32]>> {
        let trace = self.context.trace;
        let slots = entry.as_ref().map(std::slice::from_ref).or(self.entries.get(file).map(Vec::as_slice))?;
        let has_tests = !trace.is_blind && !matches!(trace.launch, project::Launch::Command(_));
        let is_seen = has_tests && !entry.is_some_and(|it| trace.was_set_outside_tests(it));
        (self.has_shortcuts && is_seen).then(|| slots.iter().map(|&it| trace.setters(it)).collect())
    }

    fn reach(&self, file: &str, change: &Change) -> Reach<'a> {
        let trace = self.context.trace;
        let (reached, infected) = change.slots();
        let Some(slot) = infected
            .or(reached)
            .filter(|_| self.has_shortcuts && !trace.is_blind && !matches!(change, Change::Built(..)))
        else {
            return Reach::Everything;
        };
        let is_in_a_body = !matches!(change, Change::Python { site, .. } if !site.swappable);
        let tests = [trace.setters(slot), &trace.opaque];
        let starts = [
            trace.point_before_setting(slot),
            trace.opaque.first().map(|&it| trace.point_before_test(it as usize)),
        ];
        match starts.into_iter().flatten().min() {
            _ if trace.was_set_outside_tests(slot)
                || (!is_in_a_body && trace.was_set_on_opening(slot, file)) =>
            {
                Reach::Everything
            }
            Some(_) if tests.iter().all(|it| it.is_empty()) => Reach::Nothing,
            Some(_) if matches!(trace.launch, project::Launch::Command(_)) => Reach::Everything,
            Some(from) => Reach::Tests { from, tests },
            None => Reach::Nothing,
        }
    }

    fn claims(&mut self, mutant: &Mutant, function: Option<&Function>, change: &Change) -> Vec<Claim> {
        let thing = self.number(&mutant.file);
        match change {
            Change::Python { module, site, .. } => {
                let lines = site
                    .edits
                    .iter()
                    .flat_map(|edit| [edit.start, edit.end])
                    .map(|at| module.source.line(at));
                vec![Claim { thing, range: lines.clone().min().unwrap_or(0)..=lines.max().unwrap_or(0) }]
            }
            Change::Switch(switch, _) => {
                let whole = function.filter(|_| mutant.family.is_whole());
                let range = whole.map_or(mutant.line..=mutant.line, |it| it.line..=it.end_line);
                vec![
                    Claim { thing, range },
                    Claim { thing: SWITCH, range: switch.state as usize..=switch.state as usize },
                ]
            }
            Change::Built(_, edits, _) => {
                Vec::from_iter(edits.iter().map(|it| Claim { thing, range: it.start..=it.end }))
            }
        }
    }
}
