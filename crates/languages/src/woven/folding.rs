//! A draft of generated code, seen as its template's. The copies of a mutant share one switch.

use std::collections::{BTreeMap, HashMap};

use model::{Edit, Family, Function, IdMint, Inventory, Mutant, Verdict};

use super::{Candidate, Draft, Listed, Spelling};
use crate::template::{Expansion, MadeChange, body_for_any_number};

pub struct Folding {
    expansion: Expansion,
    /// For each routine and each candidate, the first of its copies.
    pub(super) first_routines: Vec<usize>,
    pub(super) first_candidates: Vec<usize>,
}

impl Draft {
    /// The draft's source must be the generated text.
    pub fn fold(&mut self, expansion: Expansion) {
        let mut folding = Folding { expansion, first_routines: Vec::new(), first_candidates: Vec::new() };
        let mut firsts = HashMap::new();
        for (index, routine) in self.routines.iter().enumerate() {
            let origin = folding.expansion.piece_at(routine.span.start).map(|it| it.written.start);
            folding.first_routines.push(*firsts.entry(origin).or_insert(index));
        }
        let bodies = self.candidates.iter_mut().filter(|it| it.mutant.family == Family::Extreme);
        for Spelling { edits, description } in bodies.flat_map(|it| &mut it.spellings) {
            if let Some(new) = body_for_any_number(&edits[0].text) {
                *description = description.replace(&edits[0].text, &new);
                edits[0].text = new;
            }
        }
        let change = |it: &Candidate| MadeChange {
            key: (),
            made: Edit::hull(&it.spellings[0].edits),
            written: folding.edits(it),
        };
        let firsts =
            folding.expansion.first_copies(&Vec::from_iter(self.candidates.iter().map(change)), |_| true);
        for (index, (candidate, first)) in self.candidates.iter_mut().zip(firsts).enumerate() {
            candidate.is_wanted = first.is_some();
            folding.first_candidates.push(first.unwrap_or(index));
        }
        self.folding = Some(folding);
    }
}

impl Folding {
    fn edits(&self, candidate: &Candidate) -> Option<Vec<Edit>> {
        let (mut edits, template) =
            (self.expansion.edits(&candidate.spellings[0].edits)?, &self.expansion.template);
        let written = Edit::hull(&edits)?;
        let whole = self.expansion.balanced(written.clone());
        if whole != written {
            // A body goes with all of its branches.
            let body = edits.first_mut().filter(|_| candidate.mutant.family == Family::Extreme)?;
            let indent = template.indent(written.start).strip_prefix(template.indent(whole.start))?;
            *body = Edit::replace(whole, format!("{indent}{}", body.text));
        }
        Some(edits)
    }

    /// From the generated text's inventory, to the template's. Each entry comes with its first copy's place.
    pub(super) fn inventory(&self, draft: &Draft, made: Inventory) -> Listed {
        let (expansion, template) = (&self.expansion, &self.expansion.template);
        let line = |at: usize| expansion.piece_at(at).map_or(1, |it| template.line(it.written.start));
        let mut ids = IdMint::new(&template.file);
        let mut functions = BTreeMap::new();
        for (index, function) in
            made.functions.into_iter().enumerate().filter(|(it, _)| self.first_routines[*it] == *it)
        {
            let span = &draft.routines[index].span;
            let name = self.name(&function.name, span.start);
            let (id, line, end_line) = (ids.mint(&["function", &name]), line(span.start), line(span.end - 1));
            functions.insert(index, Function { id, name, line, end_line: end_line.max(line), ..function });
        }
        let mut copies = BTreeMap::<usize, Vec<usize>>::new();
        for (index, &first) in
            self.first_candidates.iter().enumerate().filter(|(it, _)| draft.candidates[*it].is_wanted)
        {
            copies.entry(first).or_default().push(index);
        }
        let mut mutants = Vec::new();
        for (first, all) in copies {
            let (candidate, own) = (&draft.candidates[first], &made.mutants[first]);
            // The compiler may have refused a spelling in some copies only.
            let agree = |edits: &Vec<Edit>| {
                all.iter().all(|&it| self.edits(&draft.candidates[it]).as_ref() == Some(edits))
            };
            let Some(edits) = self.edits(candidate).filter(agree) else { continue };
            let Some((from, to)) = Edit::hull(&candidate.spellings[0].edits).zip(Edit::hull(&edits)) else {
                continue;
            };
            let verdicts = || all.iter().map(|&it| &made.mutants[it]);
            let decisive = verdicts().find(|it| it.verdict() == Some(Verdict::Unviable));
            let function = candidate.home.routine.map(|it| &functions[&self.first_routines[it]]);
            let description = expansion.reworded(&own.description, from, to.clone());
            let line = template.line(to.start);
            let context = if own.family.is_whole() { "" } else { template.line_text(line).trim() };
            let mutant = Mutant {
                id: ids.mint(&[function.map_or("", |it| &it.id), &description, context]),
                function: function.map(|it| it.name.clone()),
                function_id: function.map(|it| it.id.clone()),
                edits: edits.iter().map(|it| template.on_disk(it)).collect(),
                judgement: decisive
                    .or(verdicts().find(|it| it.judgement.is_none()))
                    .unwrap_or(own)
                    .judgement
                    .clone(),
                line,
                description,
                ..own.clone()
            };
            mutants.push((first, mutant));
        }
        Listed { functions: functions.into_iter().collect(), mutants }
    }

    /// A dotted name as the template spells it. Each part is the last such word up to the function's own.
    fn name(&self, name: &str, at: usize) -> String {
        let (expansion, text) = (&self.expansion, &self.expansion.generated.text);
        let part = |(rank, part): (usize, &str)| {
            let header = || {
                ["class ", "def "]
                    .iter()
                    .filter_map(|it| Some(text[..at].rfind(&format!("{it}{part}"))? + it.len()))
                    .max()
            };
            let written = if rank == 0 { Some(at) } else { header() }
                .and_then(|it| expansion.range(it..it + part.len()));
            written.map_or(part.to_owned(), |it| expansion.template.text[it].to_owned())
        };
        let mut parts = Vec::from_iter(name.rsplit('.').enumerate().map(part));
        parts.reverse();
        parts.join(".")
    }
}
