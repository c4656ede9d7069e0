//! What the user's own compiler can tell of Python mutants with no test.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use languages::python::{Module, Site};
use model::{Judgement, Result, Verdict};
use system::fence::Mode;

use crate::link::Link;
use crate::protocol::{Digest, Order, Reply};
use crate::{Change, LazyRunner, Runner};

/// Units go to a worker in messages of about this size.
const MESSAGE_BYTES: usize = 1 << 19;

#[derive(Default)]
pub struct Compiled {
    pub verdicts: Vec<(usize, Judgement)>,
    /// For a mutant, the later ones that compile to the same code.
    pub twins: HashMap<usize, Vec<usize>>,
    /// The mutants that the deadline has left no time for.
    pub postponed: Vec<usize>,
}

/// A unit of a module, and its mutants.
type Unit<'c> = (&'c Module, usize, Vec<(usize, &'c Site)>);

pub fn compile_mutants<'c>(
    runners: &mut [LazyRunner],
    changes: impl Iterator<Item = (usize, &'c Change<'c>)>,
    deadline: Instant,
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
    let in_messages = units.values().flat_map(|(module, unit, sites)| {
        let bytes = module.units[*unit].text(&module.source, &[]).len();
        sites.chunks(MESSAGE_BYTES / bytes + 1).map(|it| (*module, *unit, it.to_vec()))
    });
    let (units, compiled) =
        (Mutex::new(Vec::from_iter(in_messages).into_iter()), Mutex::new(Compiled::default()));
    let work = |runner: &mut LazyRunner| {
        let mut link = None;
        let mut is_in_time = true;
        while let Some(unit) =
            is_in_time.then(|| units.lock().unwrap_or_else(PoisonError::into_inner).next()).flatten()
        {
            let digests = digests(runner.get()?, &mut link, &unit)?;
            is_in_time = Instant::now() < deadline;
            compiled.lock().unwrap_or_else(PoisonError::into_inner).add(digests);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads = Vec::from_iter(runners.iter_mut().map(|runner| scope.spawn(|| work(runner))));
        threads.into_iter().map(|it| it.join()?).fold(Ok(()), Result::and)
    })?;
    let postponed = units
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner)
        .flat_map(|it| it.2)
        .map(|it| it.0)
        .collect();
    Ok(Compiled { postponed, ..compiled.into_inner().unwrap_or_else(PoisonError::into_inner) })
}

/// For each mutant, its digest and the original's. A unit that the compiler dies on is left to the tests.
fn digests(
    runner: &Runner,
    link: &mut Option<Link>,
    (module, unit, sites): &Unit,
) -> Result<Vec<(usize, Digest, Digest)>> {
    let text = |edits| module.units[*unit].text(&module.source, edits);
    if link.as_ref().is_none_or(|it| !it.is_alive) {
        *link = Link::start(&runner.workspace, Mode::Enforce, None)?.ok();
    }
    let Some(link) = link else { return Ok(Vec::new()) };
    let texts = Vec::from_iter(sites.iter().map(|(_, site)| text(&site.edits)).chain([text(&[])]));
    link.send(&Order::Digest { texts: &texts })?;
    let Reply::Digests { mut units } = link.receive(None)? else { return Ok(Vec::new()) };
    let original = units.pop();
    Ok(sites
        .iter()
        .zip(units)
        .filter_map(|((mutant, _), own)| Some((*mutant, own, original.clone()?)))
        .collect())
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
