//! What the analysis of one Python file found.

use std::ops::Range;

use model::{Edit, Family, Function, IdMint, Language, Mutant};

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
}

#[derive(Clone, Debug)]
pub struct Module {
    pub source: Source,
    /// Each with the slot that is set when it is entered.
    pub functions: Vec<(Function, Option<u32>)>,
    pub units: Vec<Unit>,
    pub probes: Probes,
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
            tags: Vec::new(),
            judgement: None,
            insight: Default::default(),
        };
        (
            mutant,
            Site { reached: Some(body.entered), infected: None, unit: body.unit, swappable: true, edits },
        )
    }
}
