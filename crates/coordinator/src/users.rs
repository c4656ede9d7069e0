//! The tests that use what code leaves behind as it loads. It goes by names alone, and errs towards more tests.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use languages::Source;
use languages::python::{Bindings, Module};
use runner::{Context, Instrumented, Trace};

pub(crate) struct Users<'a> {
    trace: &'a Trace,
    /// For each mutated module, in order.
    pub bindings: Vec<Bindings>,
    /// By module, the slots that are set when its functions are entered, each with where its definition starts and ends.
    entries: Vec<Vec<(usize, usize, u32)>>,
    /// By name: the statements that use it at import, the slots of the functions that use it, and the test files that do.
    statements: HashMap<String, Vec<(usize, usize)>>,
    functions: HashMap<String, Vec<u32>>,
    test_files: Vec<(HashSet<String>, Vec<u32>)>,
    known: HashMap<(usize, Option<usize>, bool), Arc<[u32]>>,
}

fn entries_of(module: &Module, base: u32) -> Vec<(usize, usize, u32)> {
    let entries =
        module.functions.iter().filter_map(|(it, slot)| Some((it.line, it.end_line, base + (*slot)?)));
    entries.collect()
}

impl<'a> Users<'a> {
    pub fn new(context: &Context<'a>) -> Self {
        let words = |file: &String| {
            let text =
                String::from_utf8_lossy(&std::fs::read(context.origin.root.join(file)).unwrap_or_default())
                    .into_owned();
            text.split(|it: char| !it.is_alphanumeric() && it != '_').map(String::from).collect()
        };
        Self::in_trace(context.trace, context.instrumented, &words)
    }

    /// `words` gives those of a file of tests.
    pub fn in_trace(
        trace: &'a Trace,
        instrumented: &Instrumented,
        words: &dyn Fn(&String) -> HashSet<String>,
    ) -> Self {
        let modules = instrumented.modules;
        let bindings = Vec::from_iter(modules.iter().map(|it| Bindings::of(&it.source)));
        let entries =
            Vec::from_iter(modules.iter().zip(instrumented.bases).map(|(it, &base)| entries_of(it, base)));
        let (mut statements, mut functions): (HashMap<_, Vec<_>>, HashMap<_, Vec<_>>) = Default::default();
        for (module, own) in bindings.iter().enumerate() {
            for (index, statement) in own.statements.iter().enumerate() {
                statement
                    .uses
                    .iter()
                    .for_each(|name| statements.entry(name.clone()).or_default().push((module, index)));
            }
            for (start, names) in &own.bodies {
                let line = modules[module].source.line(*start);
                let before = entries[module].partition_point(|it| it.0 <= line);
                let slot = entries[module][..before].last().filter(|it| line <= it.1).map(|it| it.2);
                names.iter().for_each(|name| functions.entry(name.clone()).or_default().extend(slot));
            }
        }
        let mut by_file: HashMap<&String, Vec<u32>> = HashMap::new();
        trace
            .tests
            .iter()
            .zip(0..)
            .for_each(|(test, index)| by_file.entry(&test.file).or_default().push(index));
        let test_files = by_file.into_iter().map(|(file, tests)| (words(file), tests)).collect();
        Self { trace, bindings, entries, statements, functions, test_files, known: HashMap::new() }
    }

    /// For a statement, or with `is_called` for the body of a function that it defines and that is called at import.
    /// That may leave anything anywhere in its module.
    pub fn of(
        &mut self,
        module: usize,
        statement: Option<usize>,
        is_called: bool,
        source: &Source,
    ) -> Arc<[u32]> {
        if let Some(known) = self.known.get(&(module, statement, is_called)) {
            return known.clone();
        }
        let (mut tests, is_understood) =
            statement.map(|it| self.by_name(module, it, source)).unwrap_or_default();
        if is_called || (tests.is_empty() && !is_understood) {
            tests.extend(self.entries[module].iter().flat_map(|it| self.trace.setters(it.2)));
        }
        let tests: Arc<[u32]> = tests.into_iter().collect();
        self.known.insert((module, statement, is_called), tests.clone());
        tests
    }

    /// The tests that run what a statement defines or use what it binds, and whether there can be no others.
    pub fn by_name(&self, module: usize, statement: usize, source: &Source) -> (BTreeSet<u32>, bool) {
        let bindings = &self.bindings[module];
        let own = &bindings.statements[bindings.owner(statement)];
        let lines = source.line(own.range.start)..=source.line(own.range.end);
        let mut slots = BTreeSet::from_iter(
            self.entries[module].iter().filter(|it| lines.contains(&it.0)).map(|it| it.2),
        );
        let is_special = !own.binds.is_empty() && own.binds.iter().all(|it| it.starts_with("__"));
        let (is_understood, names) = (is_special || !slots.is_empty(), self.made_from(&own.binds));
        slots.extend(names.iter().flat_map(|name| self.functions.get(*name)).flatten());
        let naming =
            self.test_files.iter().filter(|(words, _)| names.iter().any(|name| words.contains(*name)));
        let tests =
            naming.flat_map(|it| &it.1).chain(slots.into_iter().flat_map(|it| self.trace.setters(it)));
        (tests.copied().collect(), is_understood)
    }

    /// These names, and those that statements make from them at import.
    fn made_from<'n>(&'n self, names: &'n [String]) -> HashSet<&'n str> {
        let (mut found, mut open) = (HashSet::new(), Vec::from_iter(names));
        while let Some(name) = open.pop() {
            if found.insert(&**name) {
                let users = self.statements.get(name).into_iter().flatten();
                open.extend(
                    users.flat_map(|&(module, index)| &self.bindings[module].statements[index].binds),
                );
            }
        }
        found
    }
}
