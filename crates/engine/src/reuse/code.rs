//! For each top-level statement of the project's Python, a digest of all the code that it could lead to.
//!
//! A mutant can take a test into code that the trace never saw it run. So the statements that it did run are
//! only the start: from them, every name is followed to each statement that defines it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::RangeInclusive;

use blake3::{Hash, Hasher};
use languages::Source;
use languages::python::{Piece, Role, pieces, words};
use model::Language;
use petgraph::graph::{DiGraph, NodeIndex};

use super::names::{Names, module_name};
use crate::trace::Suite;
use crate::workspace::Origin;

/// Code that uses one of these can reach any name of its own module, and of the modules that it names.
const OPENS_ITS_MODULE: [&str; 5] = ["globals", "eval", "exec", "f_globals", "modules"];
const OPENS_NAMED_MODULES: [&str; 6] = ["getattr", "vars", "dir", "getmembers", "__dict__", "attrgetter"];
const LOADS_ANY_MODULE: [&str; 6] =
    ["import_module", "__import__", "runpy", "pkgutil", "entry_points", "spec_from_file_location"];

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Key {
    /// With the file, for a name that only that file can use.
    Name(Option<String>, String),
    /// All of the files whose module has this name.
    Module(String),
    /// What matters to every test of a file.
    Implicit(String),
    /// What matters to every test.
    Ambient,
    /// What may have been left in a file while modules loaded, within reach of whatever can see that file.
    Effects(String),
    AllEffects,
    /// What only another process, or a computed import, would run.
    Unloaded,
    Everything,
}

/// Each by its file and its line.
pub(super) type Functions<'f> = HashSet<(&'f str, usize)>;

#[derive(Default)]
pub(super) struct Code {
    /// A statement's node has the digest of its text.
    graph: DiGraph<Option<Hash>, ()>,
    keys: HashMap<Key, NodeIndex>,
    statements: HashMap<String, Vec<(RangeInclusive<usize>, NodeIndex)>>,
    digests: Vec<Hash>,
}

impl Code {
    /// `run_early` has the functions that run while modules load. The bodies of `left_out` count for nothing.
    pub fn read(origin: &Origin, suite: &Suite, run_early: &Functions, left_out: &Functions) -> Self {
        let mut code = Self::default();
        let mut files: Vec<(Source, Vec<Piece>)> = Vec::new();
        for file in &origin.tree.files {
            let Some(language) = Language::of_file(file) else { continue };
            match Source::read(&origin.root, file) {
                Ok(source) if language.is_native() => code.add_native(&source, language),
                Ok(source) => {
                    let pieces = pieces(&source, &|line| left_out.contains(&(file, line)));
                    files.push((source, pieces));
                }
                Err(_) => {
                    let bytes = std::fs::read(origin.root.join(file)).unwrap_or_default();
                    let node = code.graph.add_node(Some(blake3::hash(&bytes)));
                    code.lead(Key::Ambient, node);
                }
            }
        }
        let names = Names::of(&files);
        let tested: HashSet<&String> =
            suite.tests.iter().filter(|it| it.collected.is_function).map(|it| &it.collected.file).collect();
        for (source, pieces) in &files {
            let is_private = tested.contains(&source.file) && !names.is_imported(&source.file);
            let is_loaded = suite.loaded.is_empty() || suite.loaded.contains(&source.file);
            code.add_file(source, pieces, &names, run_early, (is_private, is_loaded));
            let effects = code.node(Key::Effects(source.file.clone()));
            code.lead(Key::AllEffects, effects);
        }
        code.digest_all();
        code
    }

    fn node(&mut self, key: Key) -> NodeIndex {
        *self.keys.entry(key).or_insert_with(|| self.graph.add_node(None))
    }

    fn lead(&mut self, from: Key, to: NodeIndex) {
        let from = self.node(from);
        self.graph.add_edge(from, to, ());
    }

    fn follow(&mut self, from: NodeIndex, to: Key) {
        let to = self.node(to);
        self.graph.add_edge(from, to, ());
    }

    /// Native code calls Python by names in strings; Cython, by any name.
    fn add_native(&mut self, source: &Source, language: Language) {
        let parts = source
            .text
            .split('"')
            .enumerate()
            .filter(|(index, _)| index % 2 == 1 || language == Language::Cython);
        let ambient = self.node(Key::Ambient);
        for word in parts.flat_map(|(_, part)| words(part)).collect::<HashSet<&str>>() {
            self.follow(ambient, Key::Name(None, word.into()));
        }
    }

    /// No other file uses the names of a private one.
    fn add_file(
        &mut self,
        source: &Source,
        pieces: &[Piece],
        names: &Names,
        run_early: &Functions,
        (is_private, is_loaded): (bool, bool),
    ) {
        let (file, module) = (&source.file, module_name(&source.file));
        let name = |is_local: bool, name: &str| Key::Name(is_local.then(|| file.clone()), name.into());
        let mut times_defined: HashMap<Option<&String>, usize> = HashMap::new();
        let imports: Vec<&Piece> = pieces.iter().filter(|it| it.mentions.contains("import")).collect();
        for piece in pieces {
            // Of two definitions the later one wins, and effects happen in order.
            let turn = times_defined.entry(piece.defines.first()).and_modify(|turn| *turn += 1).or_default();
            let text = format!("{file}\0{turn}\0{}", piece.text);
            let node = self.graph.add_node(Some(blake3::hash(text.as_bytes())));
            self.statements
                .entry(file.clone())
                .or_default()
                .extend(piece.lines.clone().map(|lines| (lines, node)));
            let has_effects = piece.role == Role::Effect
                || piece.calls.iter().any(|it| names.is_defined(it))
                || piece.lines.clone().into_iter().flatten().any(|line| run_early.contains(&(file, line)));
            let mut ways = vec![Key::Module(module.into()), Key::Everything];
            match piece.role {
                _ if !is_loaded => ways.extend([Key::Unloaded, name(false, module)]),
                Role::Program => ways.extend([Key::Unloaded, name(false, "runpy")]),
                _ if has_effects || file.ends_with("conftest.py") => {
                    let touched = names.files_touched(piece, &imports).into_iter().chain([file.as_str()]);
                    ways.extend(touched.map(|it| Key::Effects(it.into())));
                }
                Role::Implicit if is_private => ways.push(Key::Implicit(file.clone())),
                Role::Implicit => ways.push(Key::Effects(file.clone())),
                _ => {}
            }
            let is_local = is_private || !is_loaded;
            ways.extend(piece.defines.iter().map(|it| name(is_local, it)));
            ways.extend(
                piece.joins.iter().filter(|it| names.is_defined(it) && is_loaded).map(|it| name(false, it)),
            );
            ways.into_iter().for_each(|way| self.lead(way, node));
            self.add_mentions(node, piece, file);
        }
    }

    fn add_mentions(&mut self, node: NodeIndex, piece: &Piece, file: &str) {
        let uses = |names: &[&str]| names.iter().any(|name| piece.mentions.contains(*name));
        let mut keys = vec![Key::Implicit(file.into())];
        keys.extend(uses(&OPENS_ITS_MODULE).then(|| Key::Module(module_name(file).into())));
        keys.extend(uses(&LOADS_ANY_MODULE).then_some(Key::Unloaded));
        let opens_modules = uses(&OPENS_NAMED_MODULES);
        // What `from a import b, c` leads to depends on which of the two is used, and that is followed by name.
        let is_followed = |word: &&String| piece.role != Role::Import || !piece.defines.contains(*word);
        for word in piece.mentions.iter().filter(is_followed) {
            keys.extend([Key::Name(None, word.clone()), Key::Name(Some(file.into()), word.clone())]);
            keys.extend(opens_modules.then(|| Key::Module(word.clone())));
        }
        keys.into_iter().for_each(|key| self.follow(node, key));
    }

    /// Statements that lead to each other share a digest, so each edge is looked at once.
    fn digest_all(&mut self) {
        let nothing = Hash::from_bytes([0; 32]);
        self.digests = vec![nothing; self.graph.node_count()];
        for circle in petgraph::algo::kosaraju_scc(&self.graph) {
            let beyond =
                circle.iter().flat_map(|&node| self.graph.neighbors(node)).map(|it| self.digests[it.index()]);
            let parts =
                circle.iter().filter_map(|&node| self.graph[node]).chain(beyond).filter(|it| *it != nothing);
            let parts: BTreeSet<[u8; 32]> = parts.map(Into::into).collect();
            if !parts.is_empty() {
                let digest =
                    parts.iter().fold(&mut Hasher::new(), |hasher, part| hasher.update(part)).finalize();
                circle.iter().for_each(|node| self.digests[node.index()] = digest);
            }
        }
    }

    fn statement(&self, file: &str, line: usize) -> Option<NodeIndex> {
        let statements = self.statements.get(file)?;
        let (lines, node) = statements.get(statements.partition_point(|(lines, _)| *lines.end() < line))?;
        lines.contains(&line).then_some(*node)
    }

    /// Of the statement that has this line.
    pub fn at(&self, file: &str, line: usize) -> Option<Hash> {
        self.statement(file, line).map(|node| self.digests[node.index()])
    }

    pub fn of(&self, key: &Key) -> Option<Hash> {
        self.keys.get(key).map(|node| self.digests[node.index()]).filter(|it| *it.as_bytes() != [0; 32])
    }

    pub fn of_file(&self, file: &str) -> Option<Hash> {
        self.of(&Key::Module(module_name(file).into()))
    }
}
