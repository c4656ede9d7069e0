//! The guards of one translation unit, and its text with any choice of them in place. A line marker
//! names each guard's own code, so that the compiler's errors say which guard they are about.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::path::Path;

use languages::c::{Change, Findings, Form, IS_ON, Preprocessed, RETURNED, Word};
use model::{Edit, Result};

use super::report::{Fate, Report};
use crate::switch::{self, Slots};

const MARKER: &str = "mutascope-guard-";
/// Complete, so that its size can be asked, only where the first type is the second or refers to one.
const SAME_TYPE: &str = "template <class, class> struct mutascope_same;
template <class T> struct mutascope_same<T, T> {};
template <class T> struct mutascope_same<T &, T> {};
template <class T> struct mutascope_same<const T &, T> {};
";

#[derive(Clone, Debug, PartialEq)]
pub enum State {
    On,
    /// A body that is tried only if better ones fail.
    Held,
    /// Its guard does not compile, or can't be written.
    Off,
    Unviable(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subject {
    /// The guard that notes the entry to a routine, and chooses its body.
    Entry(usize),
    Change(usize),
}

pub struct Guard {
    file: usize,
    pub subject: Subject,
    /// The guard at the entry of the function whose body this replaces.
    pub entry: Option<usize>,
    slot: u32,
    pub state: State,
}

pub struct Guards<'a> {
    text: String,
    preprocessed: &'a Preprocessed<'a>,
    files: Vec<(String, Findings)>,
    refusals: Vec<Report>,
    pub all: Vec<Guard>,
}

impl<'a> Guards<'a> {
    /// `found` has for each file what it holds, or the reason for leaving it out.
    pub fn new(
        text: &str,
        preprocessed: &'a Preprocessed<'a>,
        found: impl Iterator<Item = (String, std::result::Result<Findings, String>)>,
        state: &Path,
    ) -> Result<Self> {
        let mut guards = Self {
            text: text.to_owned(),
            preprocessed,
            files: Vec::new(),
            refusals: Vec::new(),
            all: Vec::new(),
        };
        for definition in &preprocessed.definitions {
            guards.text.replace_range(definition.clone(), &" ".repeat(definition.len()));
        }
        for (file, findings) in found {
            match findings {
                Ok(findings) => guards.files.push((file, findings)),
                Err(reason) => {
                    guards.refusals.push(Report { file, refusal: Some(reason), ..Report::default() })
                }
            }
        }
        let mut slots = Slots::open(state)?;
        for (file, (name, findings)) in guards.files.iter().enumerate() {
            let mut entries = HashMap::new();
            for (index, routine) in findings.routines.iter().enumerate() {
                entries.insert(routine.body.clone(), guards.all.len());
                let slot = slots.allot(&model::digest(&(name, &routine.key)), 2);
                let state = if routine.switchable { State::On } else { State::Off };
                guards.all.push(Guard { file, subject: Subject::Entry(index), entry: None, slot, state });
            }
            for (index, change) in findings.changes.iter().enumerate() {
                let slot = slots.allot(&format!("{name} {}", change.key()), 2);
                let state = match change.form {
                    Form::Body { held: true, .. } => State::Held,
                    _ if change.switchable => State::On,
                    _ => State::Off,
                };
                let entry =
                    entries.get(&change.words).copied().filter(|_| matches!(change.form, Form::Body { .. }));
                guards.all.push(Guard { file, subject: Subject::Change(index), entry, slot, state });
            }
        }
        slots.save()?;
        Ok(guards)
    }

    pub fn change(&self, guard: usize) -> Option<&Change> {
        let Guard { file, subject, .. } = self.all[guard];
        match subject {
            Subject::Change(index) => Some(&self.files[file].1.changes[index]),
            Subject::Entry(_) => None,
        }
    }

    fn words(&self, guard: usize) -> &[Word] {
        let findings = &self.files[self.all[guard].file].1;
        &findings.words[match self.all[guard].subject {
            Subject::Entry(index) => findings.routines[index].body.clone(),
            Subject::Change(index) => findings.changes[index].words.clone(),
        }]
    }

    /// The file, as errors name it, and the lines of the code that a guard stands around.
    pub fn lines(&self, guard: usize) -> (String, Range<usize>) {
        let words = self.words(guard);
        (
            unescape(self.preprocessed.file_of(&words[0]).as_bytes()),
            words[0].line..words[words.len() - 1].line + 1,
        )
    }

    /// The guard whose own code an error's file stands for.
    pub fn named(file: &str) -> Option<usize> {
        file.strip_prefix(MARKER)?.parse().ok()
    }

    /// `code` under a guard's marker, after which lines are counted again as they were at `word`.
    fn marked(&self, code: &[(usize, String)], word: &Word) -> String {
        let marked: String =
            code.iter().map(|(guard, code)| format!("\n# 1 \"{MARKER}{guard}\"\n{code}")).collect();
        format!("{marked}\n# {} \"{}\"\n", word.line, self.preprocessed.file_of(word))
    }

    pub fn text_with(&self, on: &BTreeSet<usize>) -> String {
        let mut bodies: HashMap<usize, Vec<usize>> = HashMap::new();
        for &guard in on {
            self.all[guard].entry.inspect(|&entry| bodies.entry(entry).or_default().push(guard));
        }
        let mut insertions = Vec::new();
        for &guard in on.iter().filter(|&&guard| self.all[guard].entry.is_none()) {
            let words = self.words(guard);
            let (first, last) = (&words[0], &words[words.len() - 1]);
            let (inside, [before, after]) = match self.change(guard) {
                Some(change) => {
                    (first.start..last.start + last.text.len(), self.around_change(guard, change))
                }
                None => (
                    first.start + 1..last.start,
                    self.around_body(guard, bodies.get(&guard).map_or(&[], Vec::as_slice)),
                ),
            };
            // Where several meet, those that end come first, and the longer stands outside the shorter.
            let length = inside.len() as isize + 1 + isize::from(self.change(guard).is_none());
            insertions.push(((inside.start, 1, -length, guard as isize), self.marked(&before, first)));
            insertions.push(((inside.end, 0, length, -(guard as isize)), self.marked(&after, last)));
            if let Some(Form::Label { default: Some(colon) }) = self.change(guard).map(|it| it.form) {
                let colon = &self.files[self.all[guard].file].1.words[colon];
                let label = self.marked(&[(guard, format!("mutascope_default_{guard}: ;"))], colon);
                insertions.push(((colon.start + 1, 0, isize::MAX, 0), label));
            }
        }
        insertions.sort_by_key(|(order, _)| *order);
        let edits: Vec<Edit> =
            insertions.into_iter().map(|((at, ..), text)| Edit::insert(at, text)).collect();
        let same_type = if self.preprocessed.defines("__cplusplus") { SAME_TYPE } else { "" };
        format!("# 1 \"mutascope-switch\"\n{}{same_type}{}", switch::c_runtime(), self.spliced(&edits))
    }

    /// The text with mutants that don't overlap written in as plain edits.
    pub fn text_with_bare(&self, bare: &BTreeSet<usize>) -> String {
        let marked = |&guard: &usize| {
            let edit = self.bare_edit(guard)?;
            let text = self.marked(&[(guard, edit.text.clone())], self.words(guard).last()?);
            Some(Edit { text, ..edit })
        };
        self.spliced(&Vec::from_iter(bare.iter().filter_map(marked)))
    }

    /// None for a mutant of a function as a whole.
    fn bare_edit(&self, guard: usize) -> Option<Edit> {
        let (change, words) = (self.change(guard)?, self.words(guard));
        let code = match change.form {
            Form::Expression { .. } | Form::Condition => format!("( {} )", change.code),
            Form::Statement | Form::Label { .. } => format!("{{ {} }}", change.code),
            Form::Body { .. } | Form::Result => return None,
        };
        let last = words.last()?;
        Some(Edit::replace(words[0].start..last.start + last.text.len(), code))
    }

    /// The text with no guard, and by its state's offset the edits of each small mutant that has one.
    pub fn plain(&self) -> (String, BTreeMap<u32, Vec<Edit>>) {
        let mut edits: BTreeMap<u32, Vec<Edit>> = BTreeMap::new();
        for guard in (0..self.all.len()).filter(|&it| self.all[it].state == State::On) {
            self.bare_edit(guard)
                .into_iter()
                .for_each(|edit| edits.entry(self.all[guard].slot).or_default().push(edit));
        }
        (self.text.clone(), edits)
    }

    fn spliced(&self, edits: &[Edit]) -> String {
        String::from_utf8(model::splice(self.text.as_bytes(), edits, |text| text.into()))
            .expect("edits lie between tokens")
    }

    fn site(&self, guard: usize) -> String {
        format!("mutascope_site({})", self.all[guard].slot)
    }

    fn around_change(&self, guard: usize, change: &Change) -> [Vec<(usize, String)>; 2] {
        let (site, code) = (self.site(guard), &change.code);
        let parts = match change.form {
            Form::Condition => [format!("({site} ? ({code}) : ("), ") ? 1 : 0)".into()],
            Form::Statement => [format!("{{ if ({site}) {{ {code} }} else {{"), "} }".into()],
            // What falls through from the case before goes around the guard.
            Form::Label { default } => {
                let leave = default.map_or("break".into(), |_| format!("goto mutascope_default_{guard}"));
                ["if (0) {".into(), format!("if ({site}) {leave}; }}")]
            }
            _ => self.around_expression(guard, change),
        };
        parts.map(|part| vec![(guard, part)])
    }

    fn around_expression(&self, guard: usize, change: &Change) -> [String; 2] {
        let mut condition = self.site(guard);
        if let (Form::Result, Some((before, after))) = (change.form, change.code.split_once(RETURNED)) {
            return [before.into(), after.replace(IS_ON, &condition)];
        }
        if change.form == (Form::Expression { keeps_type: true }) {
            // `?:` would quietly convert the original to the mutant's type.
            let (mutant, original) = (&change.code, languages::c::joined(self.words(guard)));
            condition += &if self.preprocessed.defines("__cplusplus") {
                format!(" && sizeof(mutascope_same<__decltype(({mutant})), __decltype(({original}))>)")
            } else {
                format!(
                    " && sizeof(char[__builtin_types_compatible_p(__typeof__({mutant}), __typeof__({original})) ? 1 : -1])"
                )
            };
        }
        [format!("({condition} ? ({}) : (", change.code), "))".into()]
    }

    /// The original comes first, so that it is the one from which a return type is deduced.
    fn around_body(&self, entry: usize, bodies: &[usize]) -> [Vec<(usize, String)>; 2] {
        let Some((&last, others)) = bodies.split_last() else {
            return [vec![(entry, format!("{};", self.site(entry)))], Vec::new()];
        };
        let choice: String = bodies.iter().map(|&body| format!("{} ? {body} : ", self.site(body))).collect();
        let before =
            format!("int mutascope_body = ({}, {choice}-1); if (mutascope_body < 0) {{", self.site(entry));
        let code = |body: usize| self.change(body).map_or("", |change| &change.code);
        let mut after = vec![(entry, "}".to_owned())];
        after.extend(
            others
                .iter()
                .map(|&body| (body, format!("else if (mutascope_body == {body}) {{ {} }}", code(body)))),
        );
        after.push((last, format!("else {{ {} }}", code(last))));
        [vec![(entry, before)], after]
    }

    pub fn reports(self) -> Vec<Report> {
        let start = |(name, findings): &(String, Findings)| Report {
            file: name.clone(),
            cpp: findings.cpp,
            built: findings.built.clone(),
            ..Report::default()
        };
        let mut reports: Vec<Report> = self.files.iter().map(start).collect();
        for Guard { file, subject, slot, state, .. } in self.all {
            let (findings, report) = (&self.files[file].1, &mut reports[file]);
            let fate = match state {
                State::Held => continue,
                State::On => Fate::Switched(slot),
                State::Off => Fate::Rebuild,
                State::Unviable(reason) => Fate::Unviable(reason),
            };
            match subject {
                Subject::Entry(index) => report
                    .routines
                    .push((findings.routines[index].clone(), (fate != Fate::Rebuild).then_some(slot + 1))),
                Subject::Change(index) => report.changes.push((findings.changes[index].clone(), fate)),
            }
        }
        reports.into_iter().chain(self.refusals).collect()
    }
}

/// The path for a name in a line marker, where a backslash comes before itself, a quote, or octal digits.
pub fn unescape(mut name: &[u8]) -> String {
    let mut bytes = Vec::new();
    loop {
        let (byte, rest) = match name {
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', rest @ ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | c & 7, rest)
            }
            [b'\\', b't', rest @ ..] => (b'\t', rest),
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => (*byte, rest),
        };
        bytes.push(byte);
        name = rest;
    }
}
