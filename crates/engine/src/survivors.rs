//! A suspected survivor is final once the whole suite has passed with it, in a pack. Another member could
//! have hidden its effect, so it must pass in two packs whose other members come from different functions.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use model::Result;

use crate::packs::{Member, Pack, deal};
use crate::queue::Task;
use crate::worker::Worker;
use crate::{Job, Outcome, Patience, Ran, Reach, Scheduler, Tests, Until};

/// A failing pack goes on until this many tests have failed: each is a lead to a member that it kills.
const MOST_LEADS: usize = 24;
/// After its partners have kept the suite from reaching it this often, a mutant runs alone.
const MOST_MISSES: usize = 2;
/// Below this, two packs for each would take no fewer runs than one of its own.
pub(crate) const FEWEST_TO_PACK: usize = 6;

#[derive(Default)]
struct Suspect {
    /// The functions of its partners in the packs that have passed.
    met: HashSet<usize>,
    /// Whether the next pass is final, because one has been seen, or no partner has anything to hide.
    needs_one_pass: bool,
    misses: usize,
    /// Its own tests have passed only in a host that had run others before.
    was_only_visited: bool,
    leads_tried: HashSet<usize>,
}

#[derive(Default)]
pub(crate) struct Suspects {
    all: BTreeMap<usize, Suspect>,
    /// The packs that have failed since the last ones were dealt, and their members.
    failed: Vec<Vec<usize>>,
    implicated: HashSet<usize>,
    /// Every test that has failed a pack.
    leads: BTreeSet<usize>,
}

impl Suspects {
    pub fn add(&mut self, mutant: usize) {
        self.all.entry(mutant).or_default();
    }

    pub fn add_visited(&mut self, mutant: usize) {
        self.all.entry(mutant).or_default().was_only_visited = true;
    }

    /// It never differs, or has passed the whole suite alone, so it has nothing for a partner to hide.
    pub fn add_harmless(&mut self, mutant: usize) {
        self.all.entry(mutant).or_default().needs_one_pass = true;
    }

    pub fn remove(&mut self, mutant: usize) {
        self.all.remove(&mutant);
    }
}

impl Scheduler<'_> {
    fn function_if_active(&self, mutant: usize) -> Option<usize> {
        let candidate = self.candidate(mutant);
        (!matches!(candidate.reach, Reach::Nothing)).then_some(candidate.function)
    }

    fn functions_beside(&self, mutant: usize, members: &[usize]) -> HashSet<usize> {
        members.iter().filter(|&&it| it != mutant).filter_map(|&it| self.function_if_active(it)).collect()
    }

    /// Those that need builds have packs of their own, since a build need not keep the others' guards.
    pub(crate) fn queue_packs(&self) {
        self.state().suspects.implicated.clear();
        for needs_a_build in [false, true] {
            self.queue_packs_of(&|mutant| self.candidate(mutant).near_tests.is_some() == needs_a_build);
        }
    }

    /// Rows of a square, and then its columns: about 2√n runs for n suspects.
    fn queue_packs_of(&self, is_of_the_kind: &dyn Fn(usize) -> bool) {
        let mut state = self.state();
        let suspects = &mut state.suspects;
        // Where no member of a failed pack has been found out, each half of it gets a run.
        let unexplained = suspects.failed.extract_if(.., |pack| is_of_the_kind(pack[0]));
        let unexplained: Vec<_> =
            unexplained.filter(|pack| pack.iter().all(|it| suspects.all.contains_key(it))).collect();
        let halves = unexplained.iter().flat_map(|pack| pack.chunks(pack.len().div_ceil(2))).map(Vec::from);
        let busy: HashSet<usize> = unexplained.iter().flatten().copied().collect();
        let free =
            || suspects.all.iter().filter(|(mutant, _)| is_of_the_kind(**mutant) && !busy.contains(mutant));
        let member = |mutant: usize, avoids| Member {
            mutant,
            claims: &self.candidate(mutant).claims,
            function: self.function_if_active(mutant),
            avoids,
        };
        let is_active = |mutant: usize| self.function_if_active(mutant).is_some();
        let active = free().filter(|(mutant, _)| is_active(**mutant)).count();
        let most = if active < FEWEST_TO_PACK { 1 } else { (active as f64).sqrt().ceil() as usize };
        let (mut rows, mut columns): (Vec<Pack>, Vec<Pack>) = Default::default();
        deal(
            &mut rows,
            free().filter(|(_, it)| !it.needs_one_pass).map(|(&mutant, _)| member(mutant, HashSet::new())),
            most,
        );
        let again = rows.iter().filter(|row| row.members.len() > 1).flat_map(|row| {
            row.members.iter().map(|&mutant| member(mutant, self.functions_beside(mutant, &row.members)))
        });
        deal(&mut columns, again, most);
        let last = |is_wanted: bool| {
            let wanted =
                free().filter(move |(mutant, it)| it.needs_one_pass && is_active(**mutant) == is_wanted);
            wanted.map(|(&mutant, it)| member(mutant, it.met.clone()))
        };
        deal(&mut columns, last(true), most);
        // A mutant that differs can steer the suite into one that does not. A pack shows whether it came to
        // code that no test reaches, so such mutants can join any; the others have packs of their own.
        let (reached, unreached): (Vec<_>, Vec<_>) =
            last(false).partition(|it| self.candidate(it.mutant).is_reached);
        let mut packs = Vec::new();
        deal(&mut packs, reached, most);
        packs.splice(..0, rows.into_iter().chain(columns));
        deal(&mut packs, unreached, most);
        let packs: Vec<Vec<usize>> = halves.chain(packs.into_iter().map(|it| it.members)).collect();
        drop(state);
        // All start at one point, so that the workers take them in this order.
        let point = packs.iter().flatten().map(|&it| self.candidate(it).loads_from).min().unwrap_or(0);
        packs.into_iter().for_each(|members| self.push(point, Task::Pack { members }));
    }
}

impl Worker<'_, '_> {
    pub fn run_pack(&mut self, mut members: Vec<usize>) -> Result<()> {
        {
            let suspects = &self.scheduler.state().suspects;
            members.retain(|it| suspects.all.contains_key(it));
            members.sort_unstable();
            if members.iter().any(|it| suspects.implicated.contains(it)) {
                return Ok(());
            }
        }
        match members[..] {
            [] => return Ok(()),
            [mutant] => {
                self.send_alone(mutant, self.point);
                return Ok(());
            }
            _ => {}
        }
        let job = Job::new("running the suite with packs of survivors", self.point, &members, Tests::Rest);
        // Tests that run on what a failed one has left outside the process can make that worse.
        let leads = if self.scheduler.suite.has_outside_state { 1 } else { MOST_LEADS };
        match self.run(&Job { until: Until::Failures(leads), patience: Patience::Long, ..job })? {
            Outcome::Ran(ran) if ran.failures.is_empty() && ran.is_whole => self.credit(&members, &ran),
            Outcome::Ran(ran) => {
                self.follow_leads(members, ran.failures.iter().filter_map(|it| it.test).collect())
            }
            Outcome::Stopped(_, test) => self.follow_leads(members, Vec::from_iter(test)),
            _ if self.point == crate::NEW_PROCESS => self.follow_leads(members, Vec::new()),
            _ => self.scheduler.push(crate::NEW_PROCESS, Task::Pack { members }),
        }
        Ok(())
    }

    fn credit(&self, members: &[usize], ran: &Ran) {
        let scheduler = self.scheduler;
        let missed = |mutant: &usize| ran.unreached.binary_search(mutant).is_ok();
        let can_differ = |it: &usize| {
            scheduler.function_if_active(*it).is_some()
                || (!scheduler.candidate(*it).is_reached && !missed(it))
        };
        let active: Vec<usize> = members.iter().copied().filter(can_differ).collect();
        for &mutant in members {
            let others = active.iter().filter(|&&it| it != mutant);
            let partners: HashSet<usize> = others.map(|&it| scheduler.candidate(it).function).collect();
            let was_missed = scheduler.candidate(mutant).is_reached && missed(&mutant);
            let mut state = self.scheduler.state();
            let Some(suspect) = state.suspects.all.get_mut(&mutant) else { continue };
            let is_final =
                partners.is_empty() || (suspect.needs_one_pass && suspect.met.is_disjoint(&partners));
            suspect.misses += usize::from(was_missed);
            let gives_up = suspect.misses >= MOST_MISSES;
            if !was_missed && !std::mem::replace(&mut suspect.needs_one_pass, true) {
                suspect.met = partners;
            }
            drop(state);
            if gives_up {
                self.send_alone(mutant, self.point);
            } else if is_final && !was_missed {
                self.give_unnoticed(mutant);
            }
        }
    }

    /// Each member faces the tests that have failed a pack, after those that reach it.
    fn follow_leads(&self, members: Vec<usize>, failed: Vec<usize>) {
        failed.iter().for_each(|&test| self.ask_for_vetting(Some(test)));
        let mut state = self.scheduler.state();
        let Suspects { all, leads, implicated, failed: packs } = &mut state.suspects;
        leads.extend(&failed);
        implicated.extend(&members);
        let mut hunts = Vec::new();
        for &mutant in &members {
            let (candidate, Some(suspect)) = (self.scheduler.candidate(mutant), all.get_mut(&mutant)) else {
                continue;
            };
            let is_untried = |&test: &usize| match candidate.may_differ_in(test) {
                true => suspect.was_only_visited,
                false => candidate.tests().any(|it| it < test) || candidate.is_read_by(Some(test)),
            };
            let new = Vec::from_iter(leads.iter().copied().filter(is_untried));
            let new: Vec<usize> = new.into_iter().filter(|&it| suspect.leads_tried.insert(it)).collect();
            if let Some(&first) = new.first() {
                let before = self.scheduler.suite.point_before(first);
                let from =
                    if let Reach::Tests { from, .. } = candidate.reach { from.min(before) } else { before };
                hunts.push((from, Task::Hunt { mutant, leads: new }));
            }
        }
        packs.push(members);
        drop(state);
        hunts.into_iter().for_each(|(point, hunt)| self.scheduler.push(point, hunt));
    }
}
