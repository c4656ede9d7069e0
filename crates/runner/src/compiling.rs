//! What the user's own compiler can tell of Python mutants with no test.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, PoisonError};

use languages::python::{Module, Site};
use model::{Judgement, Result, Verdict};
use system::fence::Mode;

use crate::link::Link;
use crate::protocol::{Digest, Order, Reply};
use crate::{Change, Runner};

/// Units go to a worker in messages of about this size.
const MESSAGE_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Compiled {
    pub verdicts: Vec<(usize, Judgement)>,
    /// For a mutant, the later ones that compile to the same code.
    pub twins: HashMap<usize, Vec<usize>>,
}

/// A unit of a module, and its mutants.
type Unit<'c> = (&'c Module, usize, Vec<(usize, &'c Site)>);

pub fn compile_mutants<'c>(
    runners: &mut [Runner],
    changes: impl Iterator<Item = (usize, &'c Change<'c>)>,
) -> Result<Compiled> {
    let mut units: BTreeMap<_, Unit> = BTreeMap::new();
    for (mutant, change) in changes {
        if let Change::Python { module, site, .. } = *change {
            units
                .entry((&module.source.file, site.unit))
                .or_insert((module, site.unit, Vec::new()))
                .2
                .push((mutant, site));
        }
    }
    let (units, compiled) = (&Mutex::new(units.into_values()), Mutex::new(Compiled::default()));
    let work = |runner: &mut Runner| {
        let mut link = None;
        while let Some(unit) = { units.lock().unwrap_or_else(PoisonError::into_inner).next() } {
            let digests = digests(runner, &mut link, &unit)?;
            compiled.lock().unwrap_or_else(PoisonError::into_inner).add(digests);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads = Vec::from_iter(runners.iter_mut().map(|runner| scope.spawn(|| work(runner))));
        threads.into_iter().map(|it| it.join()?).fold(Ok(()), Result::and)
    })?;
    Ok(compiled.into_inner().unwrap_or_else(PoisonError::into_inner))
}

/// For each mutant, its digest and the original's. A unit that the compiler dies on is left to the tests.
fn digests(
    runner: &Runner,
    link: &mut Option<Link>,
    (module, unit, sites): &Unit,
) -> Result<Vec<(usize, Digest, Digest)>> {
    let text = |edits| module.units[*unit].text(&module.source, edits);
    let (original, mut all) = (text(&[]), Vec::new());
    for chunk in sites.chunks(MESSAGE_BYTES / original.len() + 1) {
        if link.as_ref().is_none_or(|it| !it.is_alive) {
            *link = Link::start(&runner.workspace, Mode::Enforce, None)?.ok();
        }
        let Some(link) = link else { break };
        let texts: Vec<String> =
            chunk.iter().map(|(_, site)| text(&site.edits)).chain([original.clone()]).collect();
        link.send(&Order::Digest { texts: &texts })?;
        if let Reply::Digests { mut units } = link.receive(None)?
            && let Some(original) = units.pop()
        {
            all.extend(chunk.iter().zip(units).map(|((mutant, _), own)| (*mutant, own, original.clone())));
        }
    }
    Ok(all)
}

impl Compiled {
    fn add(&mut self, unit: Vec<(usize, Digest, Digest)>) {
        let mut first_with: HashMap<String, usize> = HashMap::new();
        for (mutant, own, original) in unit {
            match (own, original) {
                (_, Digest::Error(_)) => {}
                (Digest::Error(error), _) => {
                    self.verdicts.push((mutant, Judgement::because(Verdict::Unviable, error)))
                }
                (Digest::Digest(own), Digest::Digest(original)) if own == original => {
                    self.verdicts.push((
                        mutant,
                        Judgement::because(Verdict::Equivalent, "it compiles to the same code"),
                    ));
                }
                (Digest::Digest(own), _) => match *first_with.entry(own).or_insert(mutant) {
                    first if first == mutant => {}
                    first => self.twins.entry(first).or_default().push(mutant),
                },
            }
        }
    }
}
