//! Turns what the trace saw of each mutant into the scheduler's guesses about it.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use engine::{Candidate, Killers, Reach, Start};
use model::{Family, Function, Judgement, Mutant, Run, Verdict};
use native::Build;
use project::Launch;
use runner::{Change, Context};

use crate::claims::Claims;
use crate::users::Users;

pub(crate) struct Planner<'a, 'r> {
    context: &'a Context<'a>,
    /// Whether jobs may share processes and runs.
    has_shortcuts: bool,
    /// A number for each function, and for each statement outside any.
    numbers: HashMap<String, usize>,
    /// By function, the slot that is set when it is entered; and by native file, those of its functions.
    entries: HashMap<&'a String, u32>,
    native_entries: HashMap<&'r String, Vec<u32>>,
    /// The tests that set some slots.
    setters: HashMap<Vec<u32>, Arc<[u32]>>,
    /// By file, the place of each Python module.
    modules: HashMap<&'a String, usize>,
    users: Users<'a>,
    claims: Claims<'r>,
}

impl<'a: 'r, 'r> Planner<'a, 'r> {
    /// One for each mutant that needs a run. Those that are to be skipped get their verdict.
    pub fn plan(
        context: &'a Context<'a>,
        build: &'a Build,
        run: &'r mut Run,
        hints: &HashMap<String, usize>,
    ) -> Vec<Option<Candidate<'a>>> {
        let (Run { mutants, functions, invocation, .. }, instrumented) = (run, context.instrumented);
        let mut native_entries: HashMap<_, Vec<u32>> = HashMap::new();
        for (file, slot) in functions.iter().filter_map(|it| Some((&it.file, build.entries.get(&it.id)?))) {
            native_entries.entry(file).or_default().push(*slot);
        }
        let users = Users::new(context);
        let mut planner = Self {
            context,
            has_shortcuts: context.settings.shortcuts && !context.trace.is_blind,
            numbers: HashMap::new(),
            entries: instrumented
                .entries()
                .chain(build.entries.iter().map(|(id, slot)| (id, *slot)))
                .collect(),
            native_entries,
            setters: HashMap::new(),
            modules: instrumented.modules.iter().map(|it| &it.source.file).zip(0..).collect(),
            claims: Claims::new(&context.origin.root, functions, &users.bindings),
            users,
        };
        let functions: HashMap<&String, &Function> = functions.iter().map(|it| (&it.id, it)).collect();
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
                _ if invocation.matrix => Killers::All,
                Family::Extreme | Family::Output if invocation.seeks_checks() => Killers::UntilACheck,
                _ => Killers::First,
            };
            Some(Candidate {
                wanted,
                hint: hints.get(&mutant.id).copied(),
                ..planner.candidate(mutant, function, change)
            })
        };
        mutants.iter_mut().zip(context.changes).map(candidate).collect()
    }

    fn candidate(&mut self, mutant: &Mutant, function: Option<&Function>, change: &Change) -> Candidate<'a> {
        let trace = self.context.trace;
        let (reached, infected) = change.slots();
        let (slot, entry) = (infected.or(reached), function.and_then(|it| self.entries.get(&it.id)).copied());
        let reach = self.reach(mutant, change, entry);
        let before_reading = trace.start_before_reading(&mutant.file);
        let loads_from = match change {
            Change::Built(..) => Start::NewProcess,
            _ if !self.context.settings.shortcuts => Start::NewProcess,
            _ => reached
                .and_then(|it| trace.start_before_setting(it))
                .map_or(before_reading, |it| it.min(before_reading)),
        };
        let in_opaque_tests = trace.opaque.first().map(|&it| trace.start_before_test(it as usize));
        let first_start =
            slot.and_then(|it| trace.start_before_setting(it)).into_iter().chain(in_opaque_tests).min();
        let module = self.modules.get(&mutant.file).copied();
        let statement = match (change, module) {
            (Change::Python { site, .. }, Some(module)) => {
                site.edits.first().and_then(|edit| self.users.bindings[module].statement_at(edit.start))
            }
            _ => None,
        };
        let users = match (reach, change, module) {
            (Reach::AtImport, Change::Python { module: own, site, .. }, Some(module)) => {
                self.users.of(module, statement, site.swappable, &own.source)
            }
            (Reach::AtImport, ..) => {
                self.setters(self.native_entries.get(&mutant.file).cloned().unwrap_or_default())
            }
            // Any native code may read a constant, and in a pack another constant could hide it.
            (Reach::Built, ..) if entry.is_none() => {
                let known = self.setters(self.native_entries.values().flatten().copied().collect());
                // A run of only a header sees no function.
                if known.is_empty() { (0..trace.tests.len() as u32).collect() } else { known }
            }
            _ => self.setters(Vec::from_iter(entry)),
        };
        let place = format!("{}:{}", mutant.file, mutant.line);
        let own = mutant
            .function_id
            .clone()
            .or(statement.map(|it| format!("{} {it}", mutant.file)))
            .unwrap_or(place.clone());
        let next = self.numbers.len();
        let bindings = module.map(|it| &self.users.bindings[it]);
        let setters = |slot: Option<u32>| slot.map_or(&[][..], |it| trace.setters(it));
        let needs_loading = matches!(reach, Reach::AtImport | Reach::Built | Reach::Unknown);
        Candidate {
            function: *self.numbers.entry(own).or_insert(next),
            place,
            reach,
            reaching: setters(reached),
            differing: [setters(slot), &trace.opaque],
            // A module that does not load fails any test. A build is too dear for so little, and is left to a pack.
            users: match users.is_empty() && needs_loading && reach != Reach::Built {
                true => self.first_to_load(&mutant.file),
                false => users,
            },
            readers: trace.readers(&mutant.file),
            loads_from,
            differs_from: first_start.filter(|_| !needs_loading).unwrap_or(loads_from),
            can_swap: self.has_shortcuts
                && !matches!(trace.launch, Launch::Command(_))
                && match change {
                    Change::Python { site, .. } => site.swappable || !needs_loading,
                    Change::Switch(..) => true,
                    Change::Built(..) => false,
                },
            runs_in_fixtures: reached.is_some_and(|it| trace.was_set_in_fixtures(it)),
            is_reached: reached.is_some_and(|slot| trace.was_set(slot)),
            claims: self.claims.of((mutant, function), change, bindings, reach != Reach::Never),
            sides: match (change, bindings) {
                (Change::Python { site, .. }, Some(it)) => self.claims.sides(site, it, reach != Reach::Never),
                _ => Vec::new(),
            },
            wanted: Killers::First,
            if_unnoticed: trace.lost.judgement(mutant).unwrap_or_else(|| self.if_unnoticed(change, entry)),
            hint: None,
        }
    }

    fn first_to_load(&self, file: &str) -> Arc<[u32]> {
        [self.context.trace.first_test_to_need(file) as u32].into()
    }

    fn setters(&mut self, slots: Vec<u32>) -> Arc<[u32]> {
        let trace = self.context.trace;
        let all = |slots: &Vec<u32>| {
            BTreeSet::from_iter(slots.iter().flat_map(|&it| trace.setters(it))).into_iter().copied().collect()
        };
        self.setters.entry(slots).or_insert_with_key(all).clone()
    }

    fn if_unnoticed(&self, change: &Change, entry: Option<u32>) -> Judgement {
        let (trace, (reached, infected)) = (self.context.trace, change.slots());
        let entry = entry.filter(|_| !matches!(change, Change::Python { .. }));
        match () {
            () if trace.is_blind => Judgement::because(Verdict::Survived, Judgement::MAY_BE_UNREACHED),
            () if reached.or(entry).is_some_and(|slot| !trace.was_set(slot)) => {
                Judgement::of(Verdict::NotCovered)
            }
            () if infected.is_some_and(|slot| !trace.was_set(slot)) => Judgement::because(
                Verdict::Survived,
                "tests run it, but never with values for which it differs",
            ),
            () => Judgement::of(Verdict::Survived),
        }
    }

    fn reach(&self, mutant: &Mutant, change: &Change, entry: Option<u32>) -> Reach {
        let (trace, (reached, infected)) = (self.context.trace, change.slots());
        let is_a_command = matches!(trace.launch, Launch::Command(_));
        let is_in_a_body = !matches!(change, Change::Python { site, .. } if !site.swappable);
        match (change, infected.or(reached)) {
            _ if !self.has_shortcuts => Reach::Unknown,
            (Change::Built(.., None), _)
                if !is_a_command && !entry.is_some_and(|it| trace.was_set_outside_tests(it)) =>
            {
                Reach::Built
            }
            (Change::Built(..), _) | (_, None) => Reach::Unknown,
            (_, Some(slot)) if trace.was_set_before_tests(slot) && !is_a_command => Reach::AtImport,
            (_, Some(slot)) if trace.was_set_outside_tests(slot) => Reach::Unknown,
            (_, Some(slot)) if trace.setters(slot).is_empty() && trace.opaque.is_empty() => Reach::Never,
            _ if is_a_command => Reach::Unknown,
            // A test has imported its module.
            (_, Some(slot)) if !is_in_a_body && trace.was_set_on_opening(slot, &mutant.file) => {
                Reach::AtImport
            }
            (_, Some(slot)) if trace.was_set_in_a_wide_fixture(slot) => Reach::InWideFixture,
            _ => Reach::InTests,
        }
    }
}
