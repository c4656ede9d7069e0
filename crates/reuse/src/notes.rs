//! Turns what the worker and the fence saw into inputs. `worker/mutascope_worker/footprint.py` writes the notes.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use languages::Source;
use languages::python::{Part, outline};
use system::fence::{Access, Use};
use system::{Base, RealPath};

use crate::{Footprint, Input, Snapshot};

/// All that was seen of one stretch of a run.
pub struct Sightings<'a> {
    /// None if some were lost.
    pub notes: Option<String>,
    /// Of the Python interpreters that tests have started: that each has, and the variables that they have read.
    pub children_notes: String,
    pub accesses: Vec<Access>,
    /// The slots that were set.
    pub hits: &'a [u32],
    /// The copy that it ran in, and a folder of links into that.
    pub copy: &'a Base,
    pub links: PathBuf,
    /// Outside the tests, pytest and the import system ask about every file that there is.
    pub is_in_a_test: bool,
}

#[derive(Default)]
struct Known {
    inputs: Vec<Input>,
    numbers: HashMap<Input, u32>,
    by_note: HashMap<String, Vec<u32>>,
    outlines: HashMap<String, Option<Arc<[Part]>>>,
}

/// Gives each input a number, which is the same in the trace and in every job.
pub struct Inputs<'a> {
    pub(crate) snapshot: &'a Snapshot,
    /// By the slot that is set when it is entered, each native function's id.
    native: HashMap<u32, &'a String>,
    known: Mutex<Known>,
}

impl<'a> Inputs<'a> {
    pub fn new(snapshot: &'a Snapshot, entries: &'a HashMap<String, u32>) -> Self {
        Self {
            snapshot,
            native: entries.iter().map(|(id, slot)| (*slot, id)).collect(),
            known: Mutex::default(),
        }
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn has_native_code(&self) -> bool {
        !self.native.is_empty()
    }

    pub fn number(&self, input: Input) -> u32 {
        let known = &mut *self.known();
        *known.numbers.entry(input).or_insert_with_key(|input| {
            known.inputs.push(input.clone());
            known.inputs.len() as u32 - 1
        })
    }

    pub fn input(&self, number: u32) -> Input {
        self.known().inputs[number as usize].clone()
    }

    /// None for a file that is not Python, or that has been saved since the run began.
    pub(crate) fn outline(&self, file: &str) -> Option<Arc<[Part]>> {
        let parse = || {
            let bytes = self.snapshot.read(file).filter(|_| file.ends_with(".py"))?;
            outline(&Source::decode(file, bytes).ok()?).map(Arc::from)
        };
        if let Some(known) = self.known().outlines.get(file) {
            return known.clone();
        }
        // Syntax trees are walked by recursion, and a worker's thread has a small stack.
        let parts = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(system::STACK_BYTES);
            thread.spawn_scoped(scope, parse).ok()?.join().ok()?
        });
        self.known().outlines.insert(file.into(), parts.clone());
        parts
    }

    pub fn footprint(&self, seen: Sightings) -> Footprint {
        let (mut counts, mut workers) = (BTreeMap::<u32, u32>::new(), Vec::new());
        let mut interpreters = Vec::new();
        let notes = [seen.notes.as_deref().unwrap_or("*"), &seen.children_notes];
        for note in notes.into_iter().flat_map(|it| it.split_terminator('\0')) {
            let (count, note) = match note.split_at_checked(1) {
                Some(("p", id)) => {
                    workers.extend(id.parse::<u32>());
                    continue;
                }
                Some(("k", id)) => {
                    interpreters.extend(id.parse::<u32>());
                    continue;
                }
                Some(("c", call)) => {
                    call.split_once(' ').map_or((0, note), |it| (it.0.parse().unwrap_or(0), it.1))
                }
                _ => (0, note),
            };
            let known = self.known().by_note.get(note).cloned();
            let numbers = known.unwrap_or_else(|| {
                let numbers = Vec::from_iter(self.read_note(note).into_iter().map(|it| self.number(it)));
                self.known().by_note.insert(note.into(), numbers.clone());
                numbers
            });
            for number in numbers {
                let total = counts.entry(number).or_default();
                *total = total.wrapping_add(count);
            }
        }
        let accessed =
            seen.accesses.iter().flat_map(|it| self.read_access(it, &seen, !workers.contains(&it.by)));
        let entered =
            seen.hits.iter().filter_map(|it| self.native.get(it)).map(|&id| Input::Native(id.clone()));
        // Any other program may read any variable.
        let is_another_program = |it: &&Access| {
            let known =
                interpreters.iter().position(|&id| id == it.by).map(|at| interpreters.swap_remove(at));
            known.is_none()
        };
        let started = seen.accesses.iter().filter(|it| it.how == Use::Execute && !workers.contains(&it.by));
        let unseen = started.filter(is_another_program).map(|_| Input::AllVariables);
        accessed.chain(entered).chain(unseen).for_each(|it| _ = counts.entry(self.number(it)).or_default());
        Footprint(counts.into_iter().collect())
    }

    fn read_note(&self, note: &str) -> Vec<Input> {
        let (kind, text) = note.split_at_checked(1).unwrap_or_default();
        match kind {
            "v" => vec![Input::Variable(text.into())],
            "V" => vec![Input::VariableNames],
            "r" => vec![Input::File(text.into())],
            "l" => vec![Input::Folder(text.into())],
            "i" => vec![Input::ImportedByName(text.into())],
            _ => self.read_call(note).unwrap_or(vec![Input::Project, Input::AllVariables]),
        }
    }

    fn read_call(&self, note: &str) -> Option<Vec<Input>> {
        let mut fields = note.splitn(3, ' ');
        let (line, name, file): (usize, _, _) =
            (fields.next()?.parse().ok()?, fields.next()?, fields.next()?);
        let Some(parts) = self.outline(file) else { return Some(vec![Input::File(file.into())]) };
        if name == "<module>" {
            return Some(vec![Input::Module(file.into())]);
        }
        let defining = |line: Option<usize>| {
            let is_it = |it: &(String, usize)| it.0 == name && line.is_none_or(|line| line == it.1);
            let own = parts.iter().filter(|part| part.functions.iter().any(is_it));
            Vec::from_iter(own.map(|part| Input::Part(file.into(), part.name.clone())))
        };
        // A mutant may have moved the lines below it.
        Some(Some(defining(Some(line))).filter(|it| !it.is_empty()).unwrap_or_else(|| defining(None)))
    }

    fn read_access(&self, access: &Access, seen: &Sightings, is_by_another: bool) -> Option<Input> {
        let real = access.path.starts_with(&seen.links).then(|| access.path.real().ok()).flatten();
        let file = seen.copy.name(real.as_ref().unwrap_or(&access.path));
        let file = file.filter(|it| !Path::new(it).iter().any(|part| part == "__pycache__"));
        file.and_then(|file| {
            let (path, is_code) = (self.snapshot.base.path(&file), file.ends_with(".py"));
            match access.how {
                // The worker notes those of its own uses of these that are not imports.
                _ if !is_by_another && is_code => None,
                Use::Open if path.is_dir() => is_by_another.then_some(Input::Folder(file)),
                Use::Look if !seen.is_in_a_test && path.exists() => None,
                Use::Look if !seen.is_in_a_test || path.is_dir() => Some(Input::Presence(file)),
                _ => Some(Input::File(file)),
            }
        })
    }
}
