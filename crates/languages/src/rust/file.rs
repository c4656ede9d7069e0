use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use model::Language;

use super::results::Closure;
use crate::Source;
use crate::woven::{Draft, Owner, ResultGuard, Results, Weave};

/// Where a function's guards go.
pub struct Entry {
    pub span: Range<usize>,
    pub start: usize,
    pub bodies: Vec<usize>,
    pub results: Option<Results<Closure>>,
}

/// An expression that is chosen among its mutated copies.
struct Site {
    /// A `match` or an `if` can be a statement with no semicolon, so what replaces it must be a block too.
    is_block: bool,
    candidates: Vec<usize>,
}

pub struct RustFile {
    pub draft: Draft,
    /// One for each of the draft's routines.
    pub(super) entries: Vec<Entry>,
    sites: BTreeMap<(usize, usize), Site>,
}

/// Something to write at an offset. At one offset, they are written in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Mark {
    SiteEnd { start: Reverse<usize> },
    RoutineEnd(Reverse<usize>),
    StatementsEnd(usize),
    Entry(usize),
    RoutineStart,
    SiteStart { end: Reverse<usize> },
}

impl RustFile {
    pub(super) fn new(source: Source) -> Self {
        Self { draft: Draft::new(source, Language::Rust), entries: Vec::new(), sites: BTreeMap::new() }
    }

    pub(super) fn add_to_site(&mut self, extent: Range<usize>, is_block: bool, candidate: usize) {
        let site = self.sites.entry((extent.start, extent.end));
        site.or_insert(Site { is_block, candidates: Vec::new() }).candidates.push(candidate);
    }

    /// The file with its guards, which use the switch from `base` on. Its lines keep their numbers unless a
    /// copied expression has several.
    pub fn weave(&self, base: u32) -> Weave {
        let draft = &self.draft;
        let guarded =
            |all: &[usize]| all.iter().copied().filter(|&one| draft.is_guarded(one)).collect::<Vec<_>>();
        let is_on = |candidate| format!("if mutascope_switch::on({})", base + draft.state_offset(candidate));
        let mut weave = Weave::default();
        let mut done = 0;
        for (at, mark) in self.marks() {
            weave.push(&draft.source.text[std::mem::replace(&mut done, at)..at]);
            match mark {
                Mark::RoutineStart => weave.open(),
                Mark::RoutineEnd(Reverse(routine)) => weave.close(Owner::Routine(routine)),
                Mark::Entry(routine) => {
                    if draft.routines[routine].probed {
                        weave.push(&format!(
                            "mutascope_switch::on({}); ",
                            base + self.draft.entry_offset(routine)
                        ));
                    }
                    for body in guarded(&self.entries[routine].bodies) {
                        let value = &draft.candidates[body].spellings[0].edits[0].text;
                        weave.push(&is_on(body));
                        weave.push_copy(body, &format!(" {{ return {value}; }}; "));
                    }
                    if let Some(results) = self.results(routine) {
                        weave.push(&format!("match (|| -> {} {{ ", results.place.written_type));
                    }
                }
                Mark::StatementsEnd(routine) => {
                    weave.push(" })() { ");
                    for ResultGuard { candidate, from, to } in
                        self.results(routine).iter().flat_map(|it| it.guards(draft))
                    {
                        weave.push_copy(*candidate, &format!("{from} {} => {to}, ", is_on(*candidate)));
                    }
                    weave.push("other => other }");
                }
                Mark::SiteStart { end: Reverse(end) } => {
                    let site = &self.sites[&(at, end)];
                    weave.open();
                    weave.push(if site.is_block { "{" } else { "(" });
                    for candidate in guarded(&site.candidates) {
                        weave.push(&is_on(candidate));
                        weave.push_copy(candidate, &format!(" {{ {} }}", draft.mutated(at..end, candidate)));
                        weave.push(" else ");
                    }
                    weave.push("{ ");
                }
                Mark::SiteEnd { start: Reverse(start) } => {
                    let site = &self.sites[&(start, at)];
                    weave.push(if site.is_block { " }}" } else { " })" });
                    weave.close(Owner::Site(guarded(&site.candidates)));
                }
            }
        }
        weave.push(&draft.source.text[done..]);
        // The compiler lists the variables that it was asked for, and is only asked where `cfg` allows.
        for (index, condition) in draft.conditions.iter().enumerate() {
            weave.push(&format!(
                "\n{condition}const _: Option<&str> = option_env!(\"{}\");",
                draft.marker(index)
            ));
        }
        weave
    }

    fn results(&self, routine: usize) -> Option<&Results<Closure>> {
        let results = self.entries[routine].results.as_ref();
        results.filter(|it| !it.guards(&self.draft).is_empty())
    }

    fn marks(&self) -> Vec<(usize, Mark)> {
        let mut marks = Vec::new();
        for (routine, entry) in self.entries.iter().enumerate() {
            marks.push((entry.span.start, Mark::RoutineStart));
            marks.push((entry.start, Mark::Entry(routine)));
            marks.extend(self.results(routine).map(|it| (it.place.end, Mark::StatementsEnd(routine))));
            marks.push((entry.span.end, Mark::RoutineEnd(Reverse(routine))));
        }
        for (&(start, end), site) in &self.sites {
            if site.candidates.iter().any(|&candidate| self.draft.is_guarded(candidate)) {
                marks.push((start, Mark::SiteStart { end: Reverse(end) }));
                marks.push((end, Mark::SiteEnd { start: Reverse(start) }));
            }
        }
        marks.sort();
        marks
    }
}
