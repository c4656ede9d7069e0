//! A draft of generated code, seen as its template's. The copies of a mutant share one switch.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use model::{Edit, Family, Function, IdMint, Inventory, Mutant, Verdict};

use super::{Candidate, Draft, Listed, Spelling};
use crate::template::Expansion;

/// Bodies for a float that do for an integer too.
const SAME_NUMBER: [(&str, &str); 2] = [("return 0.0", "return 0"), ("return 1.0", "return 1")];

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
        let (mut firsts, mut copies) = (HashMap::new(), HashMap::<usize, Vec<Range<usize>>>::new());
        for (index, candidate) in self.candidates.iter_mut().enumerate() {
            let bodies =
                candidate.spellings.iter_mut().filter(|_| candidate.mutant.family == Family::Extreme);
            for Spelling { edits, description } in bodies {
                if let Some((old, new)) = SAME_NUMBER.iter().find(|(old, _)| edits[0].text == *old) {
                    (edits[0].text, *description) = (new.to_string(), description.replace(old, new));
                }
            }
            let first = *firsts.entry(folding.edits(candidate)).or_insert(index);
            copies.entry(first).or_default().extend(Edit::hull(&candidate.spellings[0].edits));
            folding.first_candidates.push(first);
        }
        for (edits, first) in firsts {
            let written = edits.and_then(|it| Edit::hull(&it));
            if !written.is_some_and(|it| folding.expansion.is_all_of(&it, &copies[&first], |_| true)) {
                copies.remove(&first);
            }
        }
        for (candidate, first) in self.candidates.iter_mut().zip(&folding.first_candidates) {
            candidate.is_wanted = copies.contains_key(first);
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
