//! Puts a job's mutants in the files and in the switch, and takes them out again.

use std::collections::{BTreeMap, HashSet};

use engine::Job;
use languages::python::{Module, Site};
use model::{Context as _, Result};

use super::Runner;
use crate::Change;
use crate::protocol::Swap;

type Sites<'a> = BTreeMap<&'a String, (&'a Module, u32, Vec<&'a Site>)>;

impl<'a> Runner<'a> {
    fn sites(&self, job: &Job) -> Sites<'a> {
        let mut by_file = Sites::new();
        for &mutant in &job.mutants {
            if let Change::Python { module, site, base } = *self.context.change(mutant) {
                by_file.entry(&module.source.file).or_insert((module, base, Vec::new())).2.push(site);
            }
        }
        by_file
    }

    pub(super) fn has_probes(&self, job: &Job) -> bool {
        job.watches && !self.context.trace.is_blind
    }

    /// For each of the job's mutants that can be seen to run, the slot that it then sets.
    pub(super) fn watched(&self, job: &Job) -> Vec<(usize, u32)> {
        let slot = |&mutant: &usize| Some((mutant, self.context.change(mutant).slots().0?));
        job.mutants.iter().filter(|_| job.watches).filter_map(slot).collect()
    }

    /// The code that the job's mutants give to live functions.
    pub(super) fn swaps(&self, job: &Job) -> Vec<Swap<'a>> {
        let mut swaps = Vec::new();
        for (file, (module, base, mut sites)) in self.sites(job).into_iter().filter(|_| job.may_swap) {
            if !sites.iter().all(|it| it.swappable) {
                swaps.push(Swap { file, text: None, first_line: 0 });
                continue;
            }
            sites.sort_by_key(|it| it.unit);
            for own in sites.chunk_by(|a, b| a.unit == b.unit) {
                let (unit, edits) =
                    (&module.units[own[0].unit], module.edits(own, self.has_probes(job).then_some(base)));
                swaps.push(Swap {
                    file,
                    text: Some(unit.text(&module.source, &edits)),
                    first_line: unit.first_line,
                });
            }
        }
        swaps
    }

    /// Gives the files that it has edited.
    pub(super) fn place(&mut self, job: &Job) -> Result<Vec<&'a str>> {
        if job.watches {
            if !job.start.is_in_place() {
                self.workspace.switch.take_hits()?;
            }
            self.offer_probes()?;
        }
        for &mutant in &job.mutants {
            if let Change::Switch(switch, _) = self.context.change(mutant) {
                self.workspace.switch.set(switch.state, switch.value)?;
            }
        }
        let sites = self.sites(job);
        for (file, (module, base, sites)) in &sites {
            self.workspace.write(file, &module.with_mutants(sites, self.has_probes(job).then_some(*base)))?;
        }
        Ok(sites.into_keys().map(String::as_str).collect())
    }

    /// From then on the interpreters that tests start have the name that a probe calls.
    fn offer_probes(&mut self) -> Result<()> {
        if !std::mem::replace(&mut self.offers_probes, true) {
            system::tree::write(&self.workspace.watches_file(), "").cannot("write in .mutascope")?;
        }
        Ok(())
    }

    /// A run that decides has nothing of the probes, unless it needs them.
    pub(super) fn withhold_probes(&mut self) -> Result<()> {
        if std::mem::take(&mut self.offers_probes) {
            system::tree::remove(&self.workspace.watches_file()).cannot("write in .mutascope")?;
        }
        Ok(())
    }

    pub(super) fn withdraw(&mut self, job: &Job) -> Result<()> {
        let mut files = HashSet::new();
        for &mutant in &job.mutants {
            match *self.context.change(mutant) {
                Change::Python { module, .. } if files.insert(&module.source.file) => {
                    self.workspace.write(&module.source.file, &module.source.bytes)?
                }
                Change::Switch(switch, _) => self.workspace.switch.set(switch.state, 0)?,
                _ => {}
            }
        }
        Ok(())
    }
}
