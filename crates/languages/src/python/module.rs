//! What the analysis of one Python file found.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use model::{Edit, Family, Function, IdMint, Language, Mutant, Tag};

use super::bodies::Shape;
use super::output::Returning;
use super::{Infected, Probes, RETURN_KINDS, Unit};
use crate::Source;

/// Where a mutant is, in terms that the engine can act on.
#[derive(Clone, Debug)]
pub struct Site {
    /// The slot that is set when its code runs. A docstring has none: it is there once the module loads.
    pub reached: Option<u32>,
    pub infected: Option<Infected>,
    /// An index into [`Module::units`].
    pub unit: usize,
    /// Whether it is in the body of a function, so that its unit is all that must be compiled.
    pub swappable: bool,
    /// The mutant's edits, with offsets into the decoded text.
    pub edits: Vec<Edit>,
}

/// A body that is replaced once its function's return type is known.
#[derive(Clone, Debug)]
pub(super) struct Body {
    pub function: usize,
    pub range: Range<usize>,
    pub shape: Shape,
    /// The first of the slots, one for each of [`RETURN_KINDS`], that record what it returned.
    pub returned: Option<u32>,
    pub entered: u32,
    pub unit: usize,
    pub is_incidental: bool,
}

#[derive(Clone, Debug)]
pub struct Module {
    pub source: Source,
    /// Each with the slot that is set when it is entered.
    pub functions: Vec<(Function, Option<u32>)>,
    pub units: Vec<Unit>,
    pub probes: Probes,
    /// The first lines of the statements that are too large to be mutated.
    pub too_large: Vec<usize>,
    pub(super) small_mutants: Vec<(Mutant, Site)>,
    pub(super) bodies: Vec<Body>,
    pub(super) returnings: Vec<Returning>,
    /// For each line, from 1, whether a pragma covers it.
    pub(crate) unmutated_lines: Vec<bool>,
}

impl Module {
    /// Every mutant but the output ones, in the order of the file. `was_set` tells which slots the trace saw set.
    pub fn mutants(&self, was_set: impl Fn(u32) -> bool) -> Vec<(Mutant, Site)> {
        let mut mint = IdMint::new(&self.source.file);
        let mut mutants = Vec::new();
        for body in &self.bodies {
            let kinds = 0..RETURN_KINDS.len() as u32;
            let seen = kinds.filter(|kind| body.returned.is_some_and(|first| was_set(first + kind)));
            for text in body.shape.bodies(seen.fold(0, |all, kind| all | 1 << kind)) {
                let id = mint.mint(&[&self.functions[body.function].0.id, "body", &text]);
                let edits = vec![Edit::replace(body.range.clone(), &text)];
                mutants.push(self.of_whole(
                    body,
                    id,
                    (Family::Extreme, "body"),
                    format!("body → `{text}`"),
                    edits,
                ));
            }
        }
        mutants.extend(self.small_mutants.iter().cloned());
        mutants.sort_by_key(|(mutant, _)| mutant.line);
        mutants
    }

    /// The file with these mutants, whose edits do not meet. With a `base`, each has the probe of its own reach.
    pub fn with_mutants(&self, sites: &[&Site], base: Option<u32>) -> Vec<u8> {
        self.source
            .apply(&Vec::from_iter(self.edits(sites, base).iter().map(|edit| self.source.on_disk(edit))))
    }

    /// The edits that make it so, with offsets into the decoded text.
    pub fn edits(&self, sites: &[&Site], base: Option<u32>) -> Vec<Edit> {
        let own = || sites.iter().flat_map(|site| site.edits.iter().cloned());
        let slots: BTreeSet<u32> = sites.iter().filter_map(|site| site.reached).collect();
        let mut probes: Vec<[Edit; 2]> =
            slots.into_iter().filter_map(|slot| self.probes.reach(slot, base?)).collect();
        let replaced: BTreeMap<usize, usize> =
            own().filter(|it| it.start < it.end).map(|it| (it.start, it.end)).collect();
        let is_replaced =
            |it: &Edit| replaced.range(..it.start).next_back().is_some_and(|(_, &end)| it.start < end);
        probes.retain(|pair| !pair.iter().any(|it| !it.text.is_empty() && is_replaced(it)));
        // A statement's probe, which has nothing to close, comes before one that wraps its first expression.
        probes.sort_by_key(|[_, close]| !close.text.is_empty());
        let opens = probes.iter().map(|[open, _]| open.clone());
        let closes = probes.iter().map(|[_, close]| close.clone()).filter(|it| !it.text.is_empty());
        opens.chain(own()).chain(closes).collect()
    }

    /// A mutant of a function as a whole.
    pub(super) fn of_whole(
        &self,
        body: &Body,
        id: String,
        (family, operator): (Family, &str),
        description: String,
        edits: Vec<Edit>,
    ) -> (Mutant, Site) {
        let function = &self.functions[body.function].0;
        let mutant = Mutant {
            id,
            file: function.file.clone(),
            line: self.source.line(body.range.start),
            language: Language::Python,
            function: Some(function.name.clone()),
            function_id: Some(function.id.clone()),
            family,
            operator: operator.into(),
            description,
            edits: edits.iter().map(|edit| self.source.on_disk(edit)).collect(),
            tags: Vec::from_iter(body.is_incidental.then_some(Tag::Incidental)),
            judgement: None,
            insight: Default::default(),
        };
        (
            mutant,
            Site { reached: Some(body.entered), infected: None, unit: body.unit, swappable: true, edits },
        )
    }
}
