//! What the user's own compiler can tell of Python mutants with no test.

use std::collections::{BTreeMap, HashMap};
use std::sync::mpsc::Sender;
use std::sync::{Mutex, PoisonError};

use model::{Judgement, Result, Verdict};

use super::Lane;
use super::schedule::in_each_lane;
use crate::plan::Change;
use crate::worker::{Digest, Order, Reply};

/// Units go to a worker in messages of about this size.
const MESSAGE_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct Settled {
    pub verdicts: Vec<(usize, Judgement)>,
    /// For a mutant, the later ones that compile to the same code.
    pub duplicates: HashMap<usize, Vec<usize>>,
}

pub(crate) fn settle_by_compiling<'c>(
    lanes: &mut [Lane],
    changes: impl Iterator<Item = (usize, Change<'c>)>,
) -> Result<Settled> {
    let mut units = BTreeMap::new();
    for (mutant, change) in changes {
        if let Change::Python { module, site, .. } = change {
            units
                .entry((&module.source.file, site.unit))
                .or_insert((module, Vec::new()))
                .1
                .push((mutant, site));
        }
    }
    let units = Mutex::new(units.into_iter());
    let work = |lane: &mut Lane, sender: &Sender<Vec<(usize, Digest, Digest)>>| {
        let Some(((_, unit), (module, sites))) = units.lock().unwrap_or_else(PoisonError::into_inner).next()
        else {
            return Ok(false);
        };
        let text = |edits| module.units[unit].text(&module.source, edits);
        let original = text(&[]);
        let mut compiled = Vec::new();
        for chunk in sites.chunks(MESSAGE_BYTES / original.len() + 1) {
            let texts: Vec<String> =
                chunk.iter().map(|(_, site)| text(&site.edits)).chain([original.clone()]).collect();
            // A unit that the compiler dies on is left to the tests.
            if let Reply::Digests { mut units } = lane.root()?.ask(&Order::Digest { texts: &texts }, None)?
                && let Some(original) = units.pop()
            {
                compiled.extend(
                    chunk.iter().zip(units).map(|((mutant, _), own)| (*mutant, own, original.clone())),
                );
            }
        }
        Ok(sender.send(compiled).is_ok())
    };
    let mut settled = Settled::default();
    in_each_lane(lanes, work, |unit| {
        let mut first_with: HashMap<String, usize> = HashMap::new();
        for (mutant, own, original) in unit {
            match (own, original) {
                (_, Digest::Error(_)) => {}
                (Digest::Error(error), _) => {
                    settled.verdicts.push((mutant, Judgement::because(Verdict::Unviable, error)))
                }
                (Digest::Digest(own), Digest::Digest(original)) if own == original => {
                    settled.verdicts.push((
                        mutant,
                        Judgement::because(Verdict::Equivalent, "it compiles to the same code"),
                    ));
                }
                (Digest::Digest(own), _) => match *first_with.entry(own).or_insert(mutant) {
                    first if first == mutant => {}
                    first => settled.duplicates.entry(first).or_default().push(mutant),
                },
            }
        }
        Ok(())
    })?;
    Ok(settled)
}
